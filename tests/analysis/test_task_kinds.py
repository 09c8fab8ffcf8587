"""The registry of task kinds."""

import pkgutil
import subprocess
import sys

import pytest

from alto_core.analysis import tasks
from alto_core.analysis.task import KINDS, QUEUES, TaskKind, register

# Job files and the names of stored results hold these.
STORED = [
    "crossvalidation",
    "imported",
    "map",
    "misfit",
    "model",
    "projection",
    "refit",
    "side",
    "stability",
]


@pytest.mark.parametrize("module", ["storage.queue", "analysis.archive"])
def test_code_that_reads_stored_names_knows_every_kind(module):
    code = f"import alto_core.{module}, alto_core.analysis.task as t; print(*t.KINDS)"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert set(printed.split()) == set(KINDS) >= set(STORED)


def test_every_task_module_is_listed_and_registers_its_kind():
    for module in pkgutil.iter_modules(tasks.__path__):
        assert module.name in tasks.__all__
        kinds = [v for v in vars(getattr(tasks, module.name)).values() if isinstance(v, TaskKind)]
        assert kinds and all(KINDS[kind.name] is kind for kind in kinds)


def test_every_kind_has_a_queue_and_a_name_that_the_alto_file_can_hold():
    for name, kind in KINDS.items():
        assert kind.queue in QUEUES
        assert name.isascii() and name.isalpha() and name.islower()


def test_a_name_cannot_be_registered_twice():
    with pytest.raises(ValueError, match="already"):
        register(TaskKind("map", print))
