"""A task is one result that is computed once, in the background, and kept."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import InputError
from ..models.parallel import Checkpoint
from .files import digest

Arrays = dict[str, np.ndarray]
# Each queue has its own worker process, so a slow map never holds up a fit.
QUEUES = ("fit", "map")


@dataclass(frozen=True)
class Task:
    """`kind` is the name of a `TaskKind`, and `params` are its JSON arguments.

    `label` is what the progress display calls the task.
    """

    kind: str
    params: dict[str, Any]
    label: str

    @cached_property
    def name(self) -> str:
        """The name under which its result is stored."""
        return f"{self.kind}-{digest(self.params)[:16]}"

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True)
class TaskKind:
    """Everything that differs between kinds of task.

    Attributes
    ----------
    name
        Lower-case letters. It is stored in job files and in results' names, so it never changes.
    compute
        `compute(analysis, params, checkpoint)` returns the arrays to store.
    queue
        One of `QUEUES`.
    priority
        Among one owner's jobs in a queue, those with a higher priority are served first.
    open_to_visitors
        Given a task's params, whether someone with a read-only link may always start it.
    may_extend_range
        Whether the end of such a job is a moment to see if the K range should be extended.
    is_saved
        Whether every result of this kind goes into the .alto file. Analyses of one table share a
        result cache, so this is False if a result could reveal another analysis's work.
    own_tasks
        If not `is_saved`: given an analysis, the tasks that are its own, whose results are saved.
    """

    name: str
    compute: Callable[[Any, dict[str, Any], Checkpoint], Arrays]
    queue: str = "fit"
    priority: int = 0
    open_to_visitors: Callable[[dict[str, Any]], bool] = lambda _params: False
    may_extend_range: bool = False
    is_saved: bool = True
    own_tasks: Callable[[Any], Iterable[Task]] = lambda _analysis: ()

    def task(self, params: dict[str, Any], label: str) -> Task:
        return Task(self.name, params, label)


KINDS: dict[str, TaskKind] = {}


def register(kind: TaskKind) -> TaskKind:
    """Add a kind to `KINDS`, so that a worker can find it by the name in a job file."""
    if KINDS.setdefault(kind.name, kind) is not kind:
        raise ValueError(f"There is already a kind of task called {kind.name!r}.")
    return kind


def kind_named(name: str) -> TaskKind:
    """A registered kind. An unknown name, from an old job file, gives one whose tasks fail."""
    return KINDS.get(name) or TaskKind(name, _refuse)


def _refuse(_analysis: object, _params: dict[str, Any], _checkpoint: Checkpoint) -> Arrays:
    raise InputError("An earlier Alto asked for this result, which is no longer used.")


class Pending(Exception):
    """A result was asked for that these tasks have yet to compute."""

    def __init__(self, tasks: list[Task]) -> None:
        super().__init__(tasks)
        self.tasks = tasks
