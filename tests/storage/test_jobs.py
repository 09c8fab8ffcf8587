import errno
import io
import threading
from dataclasses import replace

import numpy as np
import pytest

from alto_core.analysis.task import KINDS, QUEUES, Pending, TaskKind
from alto_core.errors import InputError
from alto_core.models.ensemble import Fitter
from alto_core.models.settings import FitSettings
from alto_core.storage import drafts, runs
from alto_core.storage.attachments import attach, detach
from alto_core.storage.queue import DISK_FULL, Attempt
from alto_core.storage.store import NotFound, Store
from alto_core.storage.worker import drain, stand_in, work


@pytest.fixture
def fitted(monkeypatch):
    """The K of every model that is fitted, on one thread."""
    ks, kind = [], KINDS["model"]
    noting = replace(kind, compute=lambda a, p, stop: ks.append(p["k"]) or kind.compute(a, p, stop))
    monkeypatch.setitem(KINDS, "model", noting)
    monkeypatch.setattr("alto_core.storage.worker.cpu_count", lambda: 1)
    return ks


def rerun(store, record, **changes):
    record = runs.run(store, record, record.source, replace(record.plan, **changes))
    drain(store, "fit")
    return record


def test_models_are_pending_until_a_worker_has_run(store, study, add_analysis):
    record = add_analysis(store, study, fit=False)
    with pytest.raises(Pending):
        store.open(record).alignment()
    (job,) = store.queue.jobs()
    assert set(store.queue.status(job).tasks.values()) == {"waiting"}
    drain(store, "fit")
    assert [model.name for model in store.open(record).models] == ["K1", "K2", "K3", "K4", "K5"]
    assert store.queue.jobs() == []


def test_only_models_that_do_not_exist_are_fitted(store, study, add_analysis, fitted):
    record = add_analysis(store, study, range(1, 4))
    add_analysis(store, replace(study, metadata=None), range(1, 4))
    record = rerun(store, record, method="transport")
    assert sorted(fitted) == [1, 2, 3]
    record = rerun(store, record, ks=(1, 2, 3, 4))
    assert fitted[3:] == [4]
    rerun(store, record, fit=FitSettings(seed=1))
    assert sorted(fitted[4:]) == [1, 2, 3, 4]


def test_one_owners_fits_tell_another_nothing(store, study, add_analysis):
    add_analysis(store, study, owner="a")
    with pytest.raises(Pending):
        store.open(add_analysis(store, study, owner="b", fit=False)).alignment()


def test_owners_take_turns(store, study, add_analysis, fitted):
    add_analysis(store, study, [6, 7, 8], owner="a", fit=False)
    add_analysis(store, study, [2, 3], owner="b")
    assert fitted == [8, 3, 7, 2, 6]


def test_a_place_in_the_queue_is_the_order_of_service(store, study, add_analysis, fitted):
    for owner, k in (("a", 2), ("a", 3), ("a", 4), ("b", 5), ("c", 6), ("b", 7)):
        add_analysis(store, study, [k], owner=owner, fit=False)
    places = {job.record.plan.ks[0]: store.queue.status(job).ahead for job in store.queue.jobs()}
    drain(store, "fit")
    assert sorted(places, key=places.get) == fitted


def test_the_queue_is_bounded_for_each_owner_and_for_all(store, study, add_analysis, monkeypatch):
    monkeypatch.setattr("alto_core.storage.queue._MAX_JOBS_EACH", 2)
    monkeypatch.setattr("alto_core.storage.queue._MAX_JOBS", 3)
    first, _ = (add_analysis(store, study, owner="a", fit=False) for _ in range(2))
    with pytest.raises(InputError, match="You have 2 jobs waiting"):
        add_analysis(store, study, owner="a", fit=False)
    with pytest.raises(InputError, match="You have 2 jobs waiting"):
        store.queue.submit(first, store.open(first).model_tasks[:1])
    add_analysis(store, study, owner="b", fit=False)
    with pytest.raises(InputError, match="queue is full"):
        add_analysis(store, study, owner="c", fit=False)
    store.queue.cancel(first.id)
    add_analysis(store, study, owner="c", fit=False)
    assert len(store.queue.jobs()) == 3


def test_a_run_over_the_memory_limit_is_refused_beforehand(tmp_path, study, add_analysis):
    store = Store(tmp_path, memory_limit=2**27)
    with pytest.raises(InputError, match="keep fewer features"):
        add_analysis(store, study)
    assert store.queue.jobs() == []


def test_a_killed_workers_task_is_not_shown_as_running(store, study, add_analysis):
    add_analysis(store, study, [2], fit=False)
    (job,) = store.queue.jobs()
    store.queue.note_attempt(job, job.tasks[0], Attempt(1, 0.5))
    with store.queue.worker("fit", "another"):
        assert store.queue.status(job).tasks == {"K2": "waiting"}
        with store.queue.lease(job, job.tasks[0]):
            assert store.queue.status(job).tasks == {"K2": "running"}


def test_a_tasks_last_try_runs_before_any_other(store, study, add_analysis, fitted):
    add_analysis(store, study, fit=False)
    (job,) = store.queue.jobs()
    store.queue.note_attempt(job, job.tasks[1], Attempt(tries=2))
    drain(store, "fit")
    assert fitted == [2, 5, 4, 3, 1]


def test_every_core_works_on_a_run_that_follows_a_cancel(store, study, add_analysis, monkeypatch):
    record = add_analysis(store, study, [2], fit=False)
    fit, together = Fitter.fit, threading.Barrier(2, timeout=30)

    def replace_the_run(self, k, *rest):
        if k == 2:
            store.queue.cancel(record.id)
            add_analysis(store, study, [3, 4], fit=False)
        else:
            together.wait()
        return fit(self, k)

    monkeypatch.setattr("alto_core.storage.worker.cpu_count", lambda: 2)
    monkeypatch.setattr(Fitter, "fit", replace_the_run)
    drain(store, "fit")
    assert len(store.result_cache(record.shelf)) == 3


def test_deleting_during_a_fit_leaves_nothing(store, study, add_analysis, fitted, monkeypatch):
    record, fit = add_analysis(store, study, fit=False), Fitter.fit
    monkeypatch.setattr(Fitter, "fit", lambda self, k, *_: store.delete(record.id) or fit(self, k))
    drain(store, "fit")
    assert fitted == [5]
    assert [path for path in store.root.glob("*/*") if path.parent.name != "run"] == []


def test_cancel_keeps_finished_models_and_resume_fits_the_rest(
    store, study, add_analysis, fitted, monkeypatch
):
    record = add_analysis(store, study, fit=False)
    fit = Fitter.fit

    def cancel_at_four(self, k, *rest):
        model = fit(self, k, *rest)
        if k == 4:
            store.queue.cancel(record.id)
        return model

    monkeypatch.setattr(Fitter, "fit", cancel_at_four)
    drain(store, "fit")
    assert fitted == [5, 4]
    runs.resume(store, record)
    drain(store, "fit")
    assert fitted == [5, 4, 3, 2, 1]


def test_a_task_that_keeps_killing_its_worker_fails_the_job(store, study, add_analysis):
    add_analysis(store, study, fit=False)
    (job,) = store.queue.jobs()
    store.queue.note_attempt(job, job.tasks[-1], Attempt(tries=3))
    drain(store, "fit")
    assert "memory" in store.queue.failure(job.id)


def test_a_failed_write_leaves_no_file_and_says_why(store, study, add_analysis, monkeypatch):
    def fill_disk(file, *_, **__):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    record = add_analysis(store, study, fit=False)
    (job,) = store.queue.jobs()
    monkeypatch.setattr(np, "save", fill_disk)
    drain(store, "fit")
    assert store.queue.failure(job.id) == DISK_FULL
    assert list(store.result_cache(record.shelf).folder.iterdir()) == []


def test_an_upload_that_fills_the_disk_is_not_read_and_can_be_sent_again(store, monkeypatch):
    def fill_disk(chunk, file):
        file.write(chunk.read(15))
        raise OSError(errno.ENOSPC, "No space left on device")

    id, text = store.create("local").id, b"id,a,b\nx,10,20\ny,30,40\nz,50,60\n"
    with monkeypatch.context() as patch:
        patch.setattr("shutil.copyfileobj", fill_disk)
        with pytest.raises(OSError, match="No space"):
            drafts.receive(store, id, "counts.csv", len(text), 0, io.BytesIO(text))
    assert store.record(id).draft.uploads == ()
    drafts.receive(store, id, "counts.csv", len(text), 0, io.BytesIO(text))
    assert [file.name for file in store.record(id).draft.uploads] == ["counts.csv"]
    assert [path.read_bytes() for path in store.folder(id).glob("files/**/*.*")] == [text]


def test_refitting_leaves_named_topics_with_their_models(store, study, add_analysis):
    record = add_analysis(store, study, topic_names={"K2/1": "Mine"})
    assert rerun(store, record, ks=(1, 2, 6)).id == record.id
    refitted = rerun(store, record, fit=FitSettings(seed=5))
    assert refitted.id != record.id
    assert refitted.plan.topic_names == {}
    assert store.open(store.record(record.id)).key()["name"][1] == "Mine"


def test_deleting_removes_only_what_nothing_else_uses(store, study, add_analysis):
    first, second = add_analysis(store, study), add_analysis(store, study)
    store.delete(first.id)
    assert len(store.result_cache(second.shelf)) == 5
    store.delete(second.id)
    assert [
        path for kind in ("analyses", "tables", "results") for path in (store.root / kind).iterdir()
    ] == []


@pytest.mark.parametrize("id", ["0" * 32, "../secret", "", None])
def test_an_unknown_id_is_not_found(store, id):
    with pytest.raises(NotFound):
        store.record(id)


def test_progress_may_be_a_numpy_number(store, study, add_analysis, monkeypatch):
    fit = Fitter.fit

    def reporting(self, k, restart, checkpoint):
        checkpoint(np.float64(0.5))
        return fit(self, k, restart)

    monkeypatch.setattr(Fitter, "fit", reporting)
    monkeypatch.setattr("alto_core.storage.worker._CHECK_SECONDS", -1)
    assert len(store.open(add_analysis(store, study)).models) == 5


def test_detaching_a_table_does_not_break_a_queued_job(store, study, add_analysis):
    record = add_analysis(store, study, fit=False)
    store.queue.cancel(record.id)
    runs.resume(store, attach(store, record.id, "new", replace(study, notes=("Other",)), "Other"))
    detach(store, record.id, "new")
    drain(store, "fit")
    assert len(store.open(store.record(record.id)).models) == 5


@pytest.fixture
def blocked(store, study, add_analysis, monkeypatch):
    """Given a queue, this fills its worker with tasks that last until the test ends."""
    started, released, workers = threading.Semaphore(0), threading.Event(), []

    def compute(_analysis, params, _checkpoint):
        if params["long"]:
            started.release()
            assert released.wait(120)
        return {"done": np.ones(1)}

    def block(queue_name):
        kind = TaskKind("waiting", compute, queue=queue_name)
        monkeypatch.setitem(KINDS, kind.name, kind)
        records = {owner: add_analysis(store, study, [1], owner=owner) for owner in "ab"}

        def submit(owner, long, count=1):
            tasks = [kind.task({"long": long, "n": n}, str(n)) for n in range(count)]
            return store.queue.submit(records[owner], tasks)

        submit("a", True, 3)
        workers.append(threading.Thread(target=drain, args=(store, queue_name)))
        workers[0].start()
        for _ in range(2 if queue_name == "fit" else 1):
            assert started.acquire(timeout=120)
        return submit

    monkeypatch.setattr("alto_core.storage.worker.cpu_count", lambda: 2)
    monkeypatch.setattr("alto_core.storage.queue._PATIENCE_SECONDS", 0)
    yield block
    released.set()
    workers[0].join()


@pytest.mark.parametrize("queue_name", QUEUES)
def test_a_short_job_does_not_wait_for_anothers_long_task(store, blocked, queue_name):
    submit = blocked(queue_name)
    own = submit("a", False)
    assert store.queue.queues_to_wake() == []
    short = submit("b", False, 2)
    assert store.queue.queues_to_wake() == [queue_name]
    work(store, queue_name)
    assert not store.queue.is_queued(short)
    assert store.queue.failure(short) is None
    # The spare worker gave the first owner no more than their share, and has left.
    assert [len(store.queue.remaining(job)) for job in store.queue.jobs()] == [3, 1]
    assert store.queue.is_queued(own)
    assert store.queue.queues_to_wake() == []


def test_a_worker_between_two_tasks_needs_no_spare(store, study, add_analysis, monkeypatch):
    """One owner would otherwise get more tasks at once than the memory check allowed for."""
    monkeypatch.setattr("alto_core.storage.queue._PATIENCE_SECONDS", 0)
    add_analysis(store, study, fit=False)
    with store.queue.worker("fit", "local"):
        assert store.queue.queues_to_wake() == []


def test_spare_workers_are_limited_and_leave_a_last_try_alone(store, blocked, monkeypatch):
    monkeypatch.setattr("alto_core.storage.queue._MAX_SPARES", 1)
    short = blocked("map")("b", False)
    with store.queue.spare_worker("map"):
        assert not store.queue.needs_spare("map")
        stand_in(store, "map")
    assert store.queue.needs_spare("map")
    long = store.queue.jobs()[0]
    store.queue.note_attempt(long, long.tasks[-1], Attempt(tries=3))
    assert not store.queue.needs_spare("map")
    stand_in(store, "map")
    assert store.queue.is_queued(short)
