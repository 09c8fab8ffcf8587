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
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from ..analysis.files import digest, write_json
from ..analysis.task import Task, TaskKind
from ..analysis.tasks import kind_named
from ..errors import InputError
from .record import Record
from .result_cache import ResultCache

# After a worker has been requested, wait this long for it to start before requesting another.
_WAKE_SECONDS = 4.0
_MAX_JOBS, _MAX_JOBS_EACH = 200, 20
DISK_FULL = "The server's disk is full. Free some space, then try again."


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
                (self._jobs / f"{id}.{ending}").unlink(missing_ok=True)
        return id

    def check_room(self, record: Record) -> None:
        jobs = self.jobs()
        if sum(job.record.owner == record.owner for job in jobs) >= _MAX_JOBS_EACH:
            raise InputError(f"You have {_MAX_JOBS_EACH} jobs waiting. Let some finish first.")
        if len(jobs) >= _MAX_JOBS:
            raise InputError("The server's queue is full. Try again in a few minutes.")

    def is_queued(self, id: str) -> bool:
        return (self._jobs / f"{id}.json").exists()

    def jobs(self, prefix: str = "") -> list[Job]:
        """The queued jobs whose ids start with `prefix`, oldest first."""
        found = []
        for path in self._jobs.glob(f"{prefix}*.json"):
            with suppress(FileNotFoundError):
                found.append(msgspec.json.decode(path.read_bytes(), type=Job))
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
        with suppress(FileNotFoundError):
            os.utime(self._jobs / f"{job.id}.json", ns=(time.time_ns(),) * 2)

    def cancel(self, prefix: str) -> None:
        """Cancel one job, or all jobs of an analysis.

        Workers notice within one pass of the solver.
        """
        for path in self._jobs.glob(f"{glob.escape(prefix)}*"):
            path.unlink(missing_ok=True)

    def fail(self, job: Job, reason: str) -> None:
        if self.is_queued(job.id):
            with suppress(OSError):
                write_json(self._jobs / f"{job.id}.reason", reason)
            # A rename needs no free space, so even a full disk can record that the job failed.
            with suppress(FileNotFoundError):
                (self._jobs / f"{job.id}.json").replace(self._jobs / f"{job.id}.failed")

    def failure(self, id: str) -> str | None:
        if not (self._jobs / f"{id}.failed").exists():
            return None
        try:
            return msgspec.json.decode((self._jobs / f"{id}.reason").read_bytes(), type=str)
        except FileNotFoundError:
            return DISK_FULL

    def remaining(self, job: Job) -> list[Task]:
        results = ResultCache(self._root / "results" / str(job.record.shelf))
        return [task for task in job.tasks if task.name not in results]

    def status(self, job: Job) -> JobStatus:
        tasks = dict.fromkeys((task.label for task in job.tasks), "done")
        undone = 0.0
        for task in self.remaining(job):
            attempt = self.attempt(job, task)
            # A killed worker leaves its attempt file behind, so check that the lease is still held.
            is_running = attempt.tries and _is_held(self._task_file(job, task, "lock"))
            tasks[task.label] = "running" if is_running else "waiting"
            undone += 1 - attempt.fraction if is_running else 1
        ids = [other.id for other in self.in_turn(job.kind.queue)]
        ahead = ids.index(job.id) if job.id in ids else 0
        return JobStatus(1 - undone / len(job.tasks), tasks, ahead, self.has_worker(job.kind.queue))

    def lease(self, job: Job, task: Task) -> FileLock:
        """Return a task's file lock. One thread may acquire it and another release it."""
        return FileLock(self._task_file(job, task, "lock"), blocking=False, thread_local=False)

    def attempt(self, job: Job, task: Task) -> Attempt:
        try:
            return msgspec.json.decode(self._task_file(job, task, "try").read_bytes(), type=Attempt)
        except FileNotFoundError:
            return Attempt()

    def note_attempt(self, job: Job, task: Task, attempt: Attempt | None) -> None:
        path = self._task_file(job, task, "try")
        if attempt is None:
            path.unlink(missing_ok=True)
        else:
            write_json(path, attempt)

    @contextmanager
    def worker(self, queue_name: str, machine: str) -> Iterator[None]:
        """Take the lock that allows one worker per queue on a machine.

        Raises `Timeout` if another worker holds it.
        """
        with FileLock(self._run / f"worker-{queue_name}-{machine}.lock", timeout=0.1):
            (self._run / f"wake-{queue_name}").unlink(missing_ok=True)
            yield

    def has_worker(self, queue_name: str) -> bool:
        return any(map(_is_held, self._run.glob(f"worker-{queue_name}-*.lock")))

    def queues_to_wake(self, older_than: float = 0) -> list[str]:
        """Return the queues that have jobs and no worker.

        The caller must start a worker for each, because other callers are not told about these
        queues for the next `_WAKE_SECONDS`.
        """
        queue_names = {
            job.kind.queue for job in self.jobs() if time.time() - job.created >= older_than
        }
        return [
            queue_name
            for queue_name in queue_names
            if not self.has_worker(queue_name) and self._claim_wake(queue_name)
        ]

    def _claim_wake(self, queue_name: str) -> bool:
        sent = self._run / f"wake-{queue_name}"
        with suppress(FileNotFoundError):
            if time.time() - sent.stat().st_mtime < _WAKE_SECONDS:
                return False
        sent.touch()
        return True

    def _task_file(self, job: Job, task: Task, suffix: str) -> Path:
        return self._run / f"{job.record.shelf}-{task.name}.{suffix}"


def _is_held(lock: Path) -> bool:
    with suppress(Timeout), FileLock(lock, blocking=False):
        return False
    return True
