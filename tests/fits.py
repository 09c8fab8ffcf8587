"""A fit that tests can catch part-way, however fast or busy the machine is."""

from contextlib import contextmanager
from functools import cache, partial

import numpy as np

import alto_core as alto
from tests.servers import Server, wait_until

KS = range(1, 9)
# As from a terminal of its own: on Linux its workers then yield to it, not to every other test.
serve = partial(Server, own_session=True)


@cache
def table():
    drawn = alto.simulate(n_samples=300, n_features=400, k=4, depth=2000, seed=0).table
    return alto.prepare(drawn)


@cache
def _undisturbed():
    return alto.fit_models(table(), KS)


def assert_whole(store, record):
    """The stored models are, bit for bit, those of a fit that nothing disturbed."""
    models = store.open(store.record(record.id)).models
    for model, expected in zip(models, _undisturbed(), strict=True):
        np.testing.assert_array_equal(model.gamma, expected.gamma)
        np.testing.assert_array_equal(model.beta, expected.beta)


def finished(store, record):
    """Each finished model's file, with what would change if it were written again."""
    files = store.result_cache(record.shelf).folder.glob("model-*.npz")
    return {(path.name, path.stat().st_mtime_ns) for path in files}


@contextmanager
def held(store, record, ks=(1,)):
    """Keep every worker from some models, so that the run cannot end."""
    (job,) = store.queue.jobs(record.id)
    leases = [store.queue.lease(job, task) for task in job.tasks if task.params["k"] in ks]
    for lease in leases:
        lease.acquire(blocking=True)
    try:
        yield
    finally:
        for lease in leases:
            lease.release()


def leased_by(process):
    """The tasks that a process is computing."""
    paths = [file.path for file in process.open_files()]
    return [path for path in paths if "-model-" in path and path.endswith(".lock")]


def wait_for_a_model(store, record):
    return wait_until(lambda: finished(store, record))
