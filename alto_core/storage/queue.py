"""The job queue, kept as files that any process can read.

A job is a list of tasks. A worker computes a task while it holds a lease: a file lock, which the
operating system releases as soon as its holder dies. A task is done when its result exists. The
state of a job therefore survives a reload, a killed worker or a restart, and the next worker
continues it.
"""

import glob
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from threading import Lock

import msgspec
from cachetools import LRUCache, cached
from filelock import FileLock, Timeout

from ..analysis.files import digest, patiently, remove, write_json
from ..analysis.task import QUEUES, Task, TaskKind
from ..analysis.tasks import kind_named
from ..errors import InputError
from . import damage
from .record import Record
from .result_cache import ResultCache

# After a worker has been requested, wait this long for it to start before requesting another.
_WAKE_SECONDS = 4.0
# A job that has waited this long behind other owners' tasks gets a spare worker. Each needs memory
# of its own, so a queue has only so many.
_PATIENCE_SECONDS, _MAX_SPARES = 0.5, 3
_MAX_JOBS, _MAX_JOBS_EACH = 200, 20
MAX_TRIES = 3
DISK_FULL = "The server's disk is full. Free some space, then try again."
_NO_REASON = "The reason was not saved, which usually means that the server's disk is full."


class Job(msgspec.Struct, frozen=True, rename={"tasks": "units"}):
    """`record` is the analysis when the job was queued. Job files call tasks "units"."""

    id: str
    record: Record
    tasks: list[Task]
    created: float

    @property
    def kind(self) -> TaskKind:
        """The kind of its first task, which decides the job's queue and priority."""
        return kind_named(self.tasks[0].kind)


@dataclass(frozen=True)
class Attempt:
    """How many times a task was started without finishing, and the progress of the latest try."""

    tries: int = 0
    fraction: float = 0.0


@dataclass(frozen=True)
class JobStatus:
    """`tasks` maps labels to "done", "running" or "waiting". `ahead` counts jobs in front."""

    fraction: float
    tasks: dict[str, str]
    ahead: int
    has_worker: bool


class Queue:
    def __init__(self, root: Path) -> None:
        self._root, self._jobs, self._run = root, root / "queue", root / "run"

    @staticmethod
    def job_id(record: Record, tasks: list[Task]) -> str:
        return f"{record.id}-{digest(record.shelf, [task.name for task in tasks])[:12]}"

    def submit(self, record: Record, tasks: list[Task]) -> str:
        """Queue tasks, unless they are queued already. A failed job is tried again."""
        id = self.job_id(record, tasks)
        if not self.is_queued(id):
            self.check_room(record)
            write_json(self._jobs / f"{id}.json", Job(id, record, tasks, time.time()))
            for ending in ("failed", "reason"):
                remove(self._jobs / f"{id}.{ending}")
        return id

    def check_room(self, record: Record) -> None:
        jobs = self.jobs()
        if sum(job.record.owner == record.owner for job in jobs) >= _MAX_JOBS_EACH:
            raise InputError(f"You have {_MAX_JOBS_EACH} jobs waiting. Let some finish first.")
        if len(jobs) >= _MAX_JOBS:
            raise InputError("The server's queue is full. Try again in a few minutes.")

    def is_queued(self, id: str) -> bool:
        return (self._jobs / f"{id}.json").exists()

    def was_damaged(self, id: str) -> bool:
        """Whether a job is out of the queue only because its file was damaged."""
        path = self._jobs / f"{id}.json"
        return not damage.read_json(path, Job) and bool(damage.set_aside_from(path))

    def jobs(self, prefix: str = "") -> list[Job]:
        """The queued jobs whose ids start with `prefix`, oldest first."""
        found = []
        for path in self._jobs.glob(f"{prefix}*.json"):
            if job := damage.read(path, lambda file: _parsed(file.read())):
                found.append(job)
        return sorted(found, key=lambda job: job.created)

    def in_turn(self, queue_name: str) -> list[Job]:
        """A queue's jobs, in the order in which they are served.

        Owners take turns, task by task. Each owner's jobs are ordered by their kind's priority,
        and then by age.
        """
        jobs = [job for job in self.jobs() if job.kind.queue == queue_name]
        served: dict[str, int] = {}
        places, count = {}, Counter[str]()
        for job in sorted(jobs, key=lambda job: -job.kind.priority):
            owner = job.record.owner
            count[owner] += 1
            places[job.id] = count[owner]
            with suppress(FileNotFoundError):
                touched = (self._jobs / f"{job.id}.json").stat().st_mtime_ns
                served[owner] = max(served.get(owner, 0), touched)
        return sorted(jobs, key=lambda job: (places[job.id], served.get(job.record.owner, 0)))

    def note_turn(self, job: Job) -> None:
        """Move a job's owner to the back of the line. Workers on every machine see the change."""
        with suppress(FileNotFoundError, PermissionError):
            os.utime(self._jobs / f"{job.id}.json", ns=(time.time_ns(),) * 2)

    def cancel(self, prefix: str) -> None:
        """Cancel one job, or all jobs of an analysis.

        Workers notice within one pass of the solver.
        """
        for path in self._jobs.glob(f"{glob.escape(prefix)}*"):
            remove(path)

    def fail(self, job: Job, reason: str) -> None:
        if self.is_queued(job.id):
            with suppress(OSError):
                write_json(self._jobs / f"{job.id}.reason", reason)
            # A rename needs no free space, so even a full disk can record that the job failed.
            with suppress(FileNotFoundError):
                path = self._jobs / f"{job.id}.json"
                patiently(path.replace, path.with_suffix(".failed"))

    def failure(self, id: str) -> str | None:
        if not (self._jobs / f"{id}.failed").exists():
            return None
        return damage.read_json(self._jobs / f"{id}.reason", str) or _NO_REASON

    def remaining(self, job: Job) -> list[Task]:
        results = ResultCache(self._root / "results" / str(job.record.shelf))
        return [task for task in job.tasks if task.name not in results]

    def status(self, job: Job) -> JobStatus:
        tasks = dict.fromkeys((task.label for task in job.tasks), "done")
        undone = 0.0
        for task in self.remaining(job):
            attempt = self._running(job, task)
            tasks[task.label] = "running" if attempt else "waiting"
            undone += 1 - attempt.fraction if attempt else 1
        ids = [other.id for other in self.in_turn(job.kind.queue)]
        ahead = ids.index(job.id) if job.id in ids else 0
        return JobStatus(1 - undone / len(job.tasks), tasks, ahead, self.has_worker(job.kind.queue))

    def unattended(self, queue_name: str) -> list[Job]:
        """The jobs, in turn, of the owners who have no task running in a queue while others do.

        There are none while a task is due its last try, for which it must have all the memory.
        """
        if not (jobs := self.in_turn(queue_name)):
            return []
        # Every waiting page asks this, so the attempts are listed once and not looked up by task.
        started = {path.stem for path in self._run.glob("*.try")}
        tried = [(job, task) for job in jobs for task in job.tasks if _stem(job, task) in started]
        running = [job for job, task in tried if self._running(job, task)]
        if not running or any(self.attempt(*it).tries >= MAX_TRIES - 1 for it in tried):
            return []
        return [job for job in jobs if all(job.record.owner != it.record.owner for it in running)]

    def lease(self, job: Job, task: Task) -> FileLock:
        """Return a task's file lock. One thread may acquire it and another release it."""
        return FileLock(self._task_file(job, task, "lock"), blocking=False, thread_local=False)

    def attempt(self, job: Job, task: Task) -> Attempt:
        return damage.read_json(self._task_file(job, task, "try"), Attempt) or Attempt()

    def note_attempt(self, job: Job, task: Task, attempt: Attempt | None) -> None:
        path = self._task_file(job, task, "try")
        if attempt is None:
            remove(path)
        else:
            write_json(path, attempt)

    @contextmanager
    def worker(self, queue_name: str, machine: str) -> Iterator[None]:
        """Take the lock that allows one worker per queue on a machine.

        Raises `Timeout` if another worker holds it.
        """
        with FileLock(self._run / f"worker-{queue_name}-{machine}.lock", timeout=0.1):
            remove(self._run / f"wake-{queue_name}")
            yield

    @contextmanager
    def spare_worker(self, queue_name: str) -> Iterator[None]:
        """Take one of a queue's places for spare workers. Raises `Timeout` if it is not free."""
        places = self._spare_places(queue_name)
        with FileLock(next(filterfalse(_is_held, places), places[0]), timeout=0.1):
            remove(self._run / f"wake-{queue_name}")
            yield

    def needs_spare(self, queue_name: str) -> bool:
        """Whether other owners' tasks are holding up a job, and a spare worker could take it."""
        overdue = time.time() - _PATIENCE_SECONDS
        return (
            any(job.created <= overdue for job in self.unattended(queue_name))
            and self.has_worker(queue_name)
            and not all(map(_is_held, self._spare_places(queue_name)))
        )

    def has_worker(self, queue_name: str) -> bool:
        return any(map(_is_held, self._run.glob(f"worker-{queue_name}-*.lock")))

    def queues_to_wake(self, older_than: float = 0) -> list[str]:
        """Return the queues that have jobs and no worker, or that need a spare one.

        The caller must start a worker for each, because other callers are not told about these
        queues for the next `_WAKE_SECONDS`.
        """
        names = [*self.stalled(older_than), *filter(self.needs_spare, QUEUES)]
        return [name for name in names if self._claim_wake(name)]

    def stalled(self, seconds: float) -> list[str]:
        """The queues that have no worker, and a job that was queued at least `seconds` ago."""
        names = {job.kind.queue for job in self.jobs() if time.time() - job.created >= seconds}
        return [name for name in sorted(names) if not self.has_worker(name)]

    def _claim_wake(self, queue_name: str) -> bool:
        sent = self._run / f"wake-{queue_name}"
        with suppress(FileNotFoundError):
            if time.time() - sent.stat().st_mtime < _WAKE_SECONDS:
                return False
        sent.touch()
        return True

    def _running(self, job: Job, task: Task) -> Attempt | None:
        attempt = self.attempt(job, task)
        # A killed worker leaves its attempt file behind, so check that the lease is still held.
        return attempt if attempt.tries and _is_held(self._task_file(job, task, "lock")) else None

    def _spare_places(self, queue_name: str) -> list[Path]:
        return [self._run / f"spare-{queue_name}-{place}.lock" for place in range(_MAX_SPARES)]

    def _task_file(self, job: Job, task: Task, suffix: str) -> Path:
        return self._run / f"{_stem(job, task)}.{suffix}"


def _stem(job: Job, task: Task) -> str:
    return f"{job.record.shelf}-{task.name}"


def _json_size(job: Job) -> int:
    return len(msgspec.json.encode(job))


# Each waiting page reads the whole queue several times a second, and names every task. The room is
# in bytes of JSON, since a job holds its plan's selections, which can list a million IDs.
@cached(LRUCache(2**24, getsizeof=_json_size), lock=Lock())
def _parsed(content: bytes) -> Job:
    return msgspec.json.decode(content, type=Job)


def _is_held(lock: Path) -> bool:
    with suppress(Timeout), FileLock(lock, blocking=False):
        return False
    return True
