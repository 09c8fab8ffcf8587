"""Whether a data folder can do its work."""

import tempfile
from pathlib import Path

from . import members
from .repair import losses
from .store import FOLDERS, Store

_STALLED_SECONDS = 120


def problems(store: Store) -> list[str]:
    """What stops everyone's work. Anyone may read these, so they name no path or analysis."""
    folders = {f"The data folder's {name}/": store.root / name for name in FOLDERS}
    found = [
        f"{name} cannot be written to: {reason}."
        for name, folder in {**folders, "The temporary folder": None}.items()
        if (reason := _why_unwritable(folder))
    ]
    return found or [
        f"Jobs are waiting in the {name} queue, and no worker has started."
        for name in store.queue.stalled(_STALLED_SECONDS)
    ]


def count_damaged(store: Store) -> int:
    """How many analyses and accounts lack something that is not yet, or cannot be, made again."""
    records, unreadable = store.survey()
    lacking = sum(bool(losses(store, record)) for record in records)
    return len(unreadable) + lacking + members.count_unreadable(store)


def _why_unwritable(folder: Path | None) -> str:
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"x")
    except OSError as error:
        return str(error.strerror).partition(" in [")[0]
    return ""
