import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import alto_core as alto
from alto_core.analysis.plan import Plan
from alto_core.analysis.tasks import crossvalidation
from alto_core.storage import runs
from alto_core.storage.record import Draft
from alto_core.storage.store import Store
from alto_core.storage.worker import drain
from tests.resources import missing
from tests.stored import FIXTURES, WHOLE

settings.register_profile("alto", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("alto")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        missing("the public data folder ../shared, which is not part of the project")
    return folder


@pytest.fixture(scope="session")
def study():
    """A small study with a taxonomy and metadata, and names that must stay text."""
    table = alto.simulate(n_samples=60, n_features=40, k=3, depth=800, seed=3).table
    rng = np.random.default_rng(3)
    metadata = table.metadata.assign(
        Subject=[f"P{i // 4}" for i in range(60)],
        Week=np.tile([1.0, 5.0, 9.0, 13.0], 15) + rng.integers(3, size=60),
        **{"<b>Arm</b>": np.repeat(["=1+1", "<b>x</b>", "placebo"], 20)},
    )
    genera = ["<b>x</b>", "=1+1", "Prevotella", "Sneathia", "Gardnerella"] * 8
    taxonomy = pd.DataFrame(
        {"Family": [f"Family {v % 5 % 2}" for v in range(40)], "Genus": genera},
        index=table.features,
    )
    return replace(table, metadata=metadata, taxonomy=taxonomy)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "data")


@pytest.fixture
def old_store(tmp_path, monkeypatch):
    """A lab's data folder from Alto 0.1.0, a day later: cookies and unrun drafts do not last."""
    shutil.unpack_archive(FIXTURES / "hosted.zip", tmp_path / "hosted")
    clock, shift = time.time, WHOLE["made"] + 24 * 3600 - time.time()
    monkeypatch.setattr(time, "time", lambda: clock() + shift)
    return Store(tmp_path / "hosted")


@pytest.fixture(scope="session")
def add_analysis():
    """Put a table in a store and run it. Returns the record, fitted unless `fit` is false.

    The held-out scores take longer than the models, so they are left out unless `scored`.
    """

    def add(store, table, ks=range(1, 6), *, owner="local", fit=True, scored=False, **plan):
        source = store.put_table(table)
        record = store.create(owner, draft=Draft(base=source, source=source))
        record = runs.run(store, record, source, Plan(**{"name": "Study", "ks": tuple(ks), **plan}))
        if not scored:
            scores = crossvalidation.task(store.open(record))
            store.queue.cancel(store.queue.job_id(record, [scores]))
        if fit:
            drain(store, "fit")
        return record

    return add


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes hold the time, and parallel workers must give each test the same name."""
    return argname if isinstance(val, bytes) else None
