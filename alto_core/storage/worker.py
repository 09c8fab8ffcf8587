"""Drain the queue: claim a task, compute it, store it, until the queue is empty."""

import errno
import logging
import time
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress

from filelock import FileLock, Timeout
from joblib import cpu_count

from ..analysis.task import Task
from ..errors import InputError, NoRoom
from .queue import DISK_FULL, MAX_TRIES, Attempt, Job
from .repair import mend_tables
from .runs import extend_range, lost_models
from .sharing import catch_up
from .store import Store

_CHECK_SECONDS = 0.25
_IDLE_SECONDS = 0.05
_OUT_OF_MEMORY = "The server ran out of memory. Filter the table, or lower the largest K."
_KEEPS_DYING = (
    f"This was cut off {MAX_TRIES} times, which usually means that the server ran out of memory. "
    "Try again, filter the table, or lower the largest K."
)

log = logging.getLogger(__name__)


def drain(store: Store, queue_name: str, machine: str = "local") -> None:
    """Work until the queue has no jobs. Returns at once if `machine` already has a worker on it."""
    threads = cpu_count() if queue_name == "fit" else 1
    running: set[Future[None]] = set()
    with (
        suppress(Timeout),
        store.queue.worker(queue_name, machine),
        ThreadPoolExecutor(threads) as pool,
    ):
        _try_suspects(store, queue_name)
        while (jobs := store.queue.in_turn(queue_name)) or running:
            if len(running) < threads and (claim := _claim(store, jobs)):
                running.add(pool.submit(_compute, store, *claim))
            elif running:
                ended, running = wait(running, _IDLE_SECONDS, FIRST_COMPLETED)
                for future in ended:
                    future.result()
            else:
                time.sleep(_IDLE_SECONDS)


def work(store: Store, queue_name: str) -> None:
    """Be the worker that a queue has called for: its first on this machine, or else a spare one."""
    drain(store, queue_name)
    if store.queue.needs_spare(queue_name):
        stand_in(store, queue_name)


def stand_in(store: Store, queue_name: str) -> None:
    """Serve the owners who have no task running, one task at a time, until there are none.

    A task cannot be paused, so a long one would otherwise hold up everybody else. Call this in a
    process of its own: some tasks, such as UMAP, keep the interpreter lock for long stretches.
    """
    with suppress(Timeout), store.queue.spare_worker(queue_name):
        while jobs := store.queue.unattended(queue_name):
            if claim := _claim(store, jobs):
                _compute(store, *claim)
            else:
                time.sleep(_IDLE_SECONDS)


def _try_suspects(store: Store, queue_name: str) -> None:
    """Run each task that is on its last try by itself.

    It then has all the memory, and if it crashes the worker, no other task is interrupted.
    """
    for job in store.queue.in_turn(queue_name):
        for task in store.queue.remaining(job):
            if store.queue.attempt(job, task).tries >= MAX_TRIES - 1:
                with suppress(Timeout):
                    (lease := store.queue.lease(job, task)).acquire()
                    _compute(store, job, task, lease)


def _claim(store: Store, jobs: list[Job]) -> tuple[Job, Task, FileLock] | None:
    """Lease the next task that no worker holds. Finished jobs are removed along the way."""
    for job in jobs:
        if not (remaining := store.queue.remaining(job)):
            _retire(store, job)
        # The largest K first, so that no core is left with a long fit at the end.
        for task in reversed(remaining):
            with suppress(Timeout):
                (lease := store.queue.lease(job, task)).acquire()
                store.queue.note_turn(job)
                return job, task, lease
    return None


def _retire(store: Store, job: Job) -> None:
    """Remove a finished job from the queue.

    Its follow-up work is done first, so that none of it is lost if the worker is killed.
    """
    try:
        if job.kind.may_extend_range:
            extend_range(store, job.record.id)
        catch_up(store, job.record.id)
    except Exception as error:
        store.queue.fail(job, explain(error))
    else:
        store.queue.cancel(job.id)


def _compute(store: Store, job: Job, task: Task, lease: FileLock) -> None:
    try:
        if store.queue.is_queued(job.id) and task.name not in store.result_cache(
            str(job.record.shelf)
        ):
            _attempt(store, job, task)
    finally:
        lease.release()


def _attempt(store: Store, job: Job, task: Task) -> None:
    queue = store.queue
    tries = queue.attempt(job, task).tries + 1
    checked = time.monotonic()

    def checkpoint(fraction: float = 0.0) -> None:
        nonlocal checked
        if time.monotonic() - checked > _CHECK_SECONDS:
            checked = time.monotonic()
            if not queue.is_queued(job.id):
                raise CancelledError
            if fraction:
                queue.note_attempt(job, task, Attempt(tries, float(fraction)))

    try:
        if tries > MAX_TRIES:
            raise InputError(_KEEPS_DYING)
        queue.note_attempt(job, task, Attempt(tries))
        if lost := lost_models(store, job.record, [task]):
            raise lost[0]
        mend_tables(store, job.record)
        store.open(job.record).compute(task, checkpoint)
    except CancelledError:
        pass
    except Exception as error:
        queue.fail(job, explain(error))
    finally:
        queue.note_attempt(job, task, None)
        if not store.folder(job.record.id).exists():
            # The analysis was deleted while this result was being written.
            store.release({str(job.record.shelf)})


def explain(error: Exception) -> str:
    """Return the message to show for an error. Errors that the user cannot fix are logged."""
    if isinstance(error, InputError | NoRoom):
        return str(error)
    if isinstance(error, MemoryError):
        return _OUT_OF_MEMORY
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    log.error("Unexpected error", exc_info=error)
    return "Something went wrong in Alto. The server's log has the details."
