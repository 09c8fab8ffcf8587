"""Delete abandoned files. Nothing is deleted that an analysis which has run still uses."""

import shutil
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..analysis.files import remove
from .record import Record
from .runs import is_finished
from .sharing import catch_up
from .store import Store

_HOUR = 3600
_DAY = 24 * _HOUR


def expiry(record: Record) -> float | None:
    """When a draft that was never run is deleted: sooner if none of its files could be read."""
    if record.has_run:
        return None
    return record.updated + (7 if record.draft.auto_name else 1) * _DAY


def sweep(store: Store) -> None:
    """Remove uploads never run, files cut off part-way, and what a crash left unreferenced."""
    now = time.time()

    def older(paths: str, seconds: float) -> list[Path]:
        found = []
        for path in store.root.glob(paths):
            with suppress(FileNotFoundError):
                if now - path.stat().st_mtime > seconds:
                    found.append(path)
        return found

    with store.lock():
        for record in store.records():
            if now > (expiry(record) or now):
                store.delete(record.id)
                continue
            if record.previous and is_finished(store, record):
                record = store.update(record.id, lambda old: replace(old, previous=None))
            for path in older(f"analyses/{record.id}/files/*/*", _DAY):
                name = f"{path.parent.name}/{path.name}"
                if name not in record.upload_paths and path.suffix != ".damaged":
                    remove(path)
        for folder in older("analyses/*", _HOUR):
            if folder.is_dir() and not any(folder.glob("record*")):
                shutil.rmtree(folder, ignore_errors=True)
        kinds = ("tables/*.zip", "results/*", "shares/*")
        store.release({path.stem for kind in kinds for path in older(kind, _HOUR)})
    # A job that failed, or a full queue, can leave visitors on an earlier run.
    for record in store.records():
        catch_up(store, record.id)
    litter = older("**/.*.partial", _DAY) + older("run/request-*", _DAY)
    # Delete leases and attempts only when there are no jobs, since a job may use even old ones.
    if not store.queue.jobs():
        litter += older("run/*-*-*.*", _DAY)
    for path in litter:
        remove(path)
