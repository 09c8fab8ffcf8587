"""Clear what was abandoned. Nothing that a run analysis uses is ever touched."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from .store import Store
from .uploads import PLACES

_HOUR = 3600
_DAY = 24 * _HOUR
_DRAFT_SECONDS = 7 * _DAY


def sweep(store: Store) -> None:
    """Remove uploads never run, files cut off part-way, and what a crash left unreferenced."""
    now = time.time()

    def older(paths: str, seconds: float) -> list[Path]:
        found = []
        for path in store.root.glob(paths):
            with suppress(FileNotFoundError):
                found += [path] * (now - path.stat().st_mtime > seconds)
        return found

    with store.lock():
        for record in store.records():
            if record.shelf is None and now - record.updated > _DRAFT_SECONDS:
                store.delete(record.id)
        for folder in older("analyses/*", _HOUR):
            if folder.is_dir() and not (folder / "record.json").exists():
                shutil.rmtree(folder)
        store.release(
            {path.stem for kind in ("tables/*.zip", "results/*") for path in older(kind, _HOUR)}
        )
    # Model files stay with their set-up. The other places only hold a table until it is attached.
    staged = [f"analyses/*/files/.{place}/*" for place in PLACES if place != "models"]
    litter = [path for paths in ("**/.*.partial", *staged) for path in older(paths, _DAY)]
    if not store.queue.jobs():  # Leases and attempts: however old, a job may be using them.
        litter += older("run/*-*-*.*", _DAY)
    for path in litter:
        path.unlink(missing_ok=True)
