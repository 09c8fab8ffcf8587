"""The same jobs, through a real Redis and two `alto worker`s."""

import os
import shutil
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest

from components.server.background import manager_for
from components.server.settings import Settings
from tests import fits
from tests.browser.test_failures import expect_flow, is_alive
from tests.resources import missing
from tests.servers import Server, from_the_hosting_page, wait_until

REDIS = ["redis-server", "--bind", "127.0.0.1", "--port", "{port}", "--save", ""]


@pytest.fixture
def redis_url(tmp_path):
    if not shutil.which("redis-server"):
        missing("redis-server")
    with Server(tmp_path, REDIS, cwd=tmp_path) as redis:
        yield f"redis://127.0.0.1:{redis.port}/0"


@pytest.fixture
def start_worker(store, redis_url, tmp_path):
    workers = []
    ours = {"/mnt/alto": str(store.root), "redis://:password@redis-host:6379/0": redis_url}
    command = from_the_hosting_page("alto worker", tmp_path, ours)
    assert redis_url in command[-1]
    # One core each, so that neither can take all the models that are left.
    env = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}

    def start():
        workers.append(psutil.Popen(command, env=env, start_new_session=True))
        return workers[-1]

    yield start
    for worker in filter(is_alive, workers):
        worker.terminate()
    for worker in workers:
        worker.wait(60)


def freeze_mid_fit(worker):
    worker.suspend()
    if not (leases := fits.leased_by(worker)):
        worker.resume()
    return leases


def test_a_short_job_does_not_wait_for_anothers_long_task(
    store, study, redis_url, start_worker, add_analysis
):
    def endless(table, owner):
        """A job whose task never ends, as it opens a pipe in place of its table."""
        record = add_analysis(store, table, [2], owner=owner, fit=False)
        store.table_path(record.table).unlink()
        os.mkfifo(store.table_path(record.table))
        return store.queue.jobs(record.id)[0]

    def is_running(job):
        return store.queue.status(job).tasks == {"K2": "running"}

    long = endless(fits.table(), "ann")
    worker = start_worker()
    manager_for(Settings(redis_url=redis_url), store).wake("fit")
    wait_until(lambda: is_running(long))
    short = add_analysis(store, study, [2], owner="bob", fit=False)
    wait_until(lambda: not store.queue.jobs(short.id))
    assert len(fits.finished(store, short)) == 1
    assert is_running(long)
    # A spare worker ends with the worker that started it, so that another can take its task.
    spares = endless(replace(study, metadata=None, counts=study.counts * 2), "eve")
    wait_until(lambda: is_running(spares))
    children = worker.children(recursive=True)
    worker.terminate()
    left = psutil.wait_procs(children, 20)[1]
    for process in (left := list(filter(is_alive, left))):
        process.kill()
    assert not left


def test_two_workers_share_an_ensemble_and_outlast_a_kill(
    store, redis_url, start_worker, add_analysis, new_page
):
    record = add_analysis(store, fits.table(), fits.KS, fit=False)
    with Server(store.root, redis_url=redis_url) as server:
        page = new_page()
        with fits.held(store, record):
            with fits.held(store, record, range(2, 9)):
                with page.expect_response(
                    lambda reply: (
                        "_dash-update" in reply.url and "wake-fit" in reply.request.post_data
                    )
                ) as called:
                    page.goto(f"{server.url}a/{record.id}")
                assert "job" in called.value.json()
                # Only now. The server also sends for workers, for a job that is a few seconds old,
                # and a page that finds one at work has no reason to make the call awaited above.
                first, second = start_worker(), start_worker()
                wait_until(lambda: len(list(store.root.glob("run/worker-fit-*"))) == 2)
            # With the second worker still, the first one's models are known to be its own.
            second.suspend()
            kept = fits.wait_for_a_model(store, record)
            wait_until(lambda: freeze_mid_fit(first))
            second.resume()
            for process in [*first.children(recursive=True), first]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            assert len(fits.finished(store, record)) < 7
            wait_until(lambda: len(fits.finished(store, record)) == 7)
            # A worker that starts late joins in, and one that is asked to stop does not linger.
            third = start_worker()
            wait_until(lambda: list(store.root.glob(f"run/worker-fit-*-{third.pid}.lock")))
            second.terminate()
            second.wait(20)
        expect_flow(page)
        assert len(server.process.children(recursive=True)) == 1  # Nothing was fitted there.
    assert kept <= fits.finished(store, record)
    fits.assert_whole(store, record)
