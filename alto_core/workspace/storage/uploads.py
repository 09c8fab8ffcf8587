"""Files that arrive in chunks."""

import re
import shutil
from pathlib import Path
from typing import IO

from ...errors import InputError
from ...tables.limits import MAX_UPLOAD_BYTES, check_bytes
from .store import Store

# Where files can be sent, besides to the draft of the count table.
PLACES = ("models", "reference", "second", "new")


def folder(store: Store, id: str, place: str | None = None) -> Path:
    if place not in (None, *PLACES):
        raise InputError("Files cannot be sent there.")
    # No upload's name starts with a dot, so these folders cannot clash with one.
    return store.folder(id) / "files" / (f".{place}" if place else "")


def uploaded(store: Store, id: str, place: str) -> list[Path]:
    return sorted(folder(store, id, place).glob("[!.]*"))


def receive_chunk(
    store: Store, id: str, place: str | None, name: str, size: int, offset: int, chunk: IO[bytes]
) -> Path | None:
    """Store one chunk of a file of `size` bytes. Returns the file once it is whole."""
    path = folder(store, id, place) / _safe_name(name)
    partial = path.with_name(f".{path.name}.partial")
    others = (other for other in folder(store, id).rglob("*") if other not in (path, partial))
    total = size + sum(other.stat().st_size for other in others)
    check_bytes(total, MAX_UPLOAD_BYTES, f"With {path.name}, the upload")
    path.parent.mkdir(exist_ok=True)
    if offset and not partial.exists() and path.exists() and path.stat().st_size == size:
        return None  # The last chunk again: its answer was lost.
    try:
        with partial.open("ab") as file:
            if not 0 <= offset <= file.tell():
                raise InputError(f"Part of {path.name} did not arrive. Upload it again.")
            file.truncate(offset)  # A chunk may be sent twice after a dropped connection.
            shutil.copyfileobj(chunk, file)
    except OSError:
        partial.unlink(missing_ok=True)  # Or it would keep a full disk full.
        raise
    received = partial.stat().st_size
    if received > size:
        partial.unlink()
        raise InputError(f"{path.name} changed while it was being uploaded. Upload it again.")
    return partial.replace(path) if received == size else None


def _safe_name(name: str) -> str:
    plain = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).encode()[-200:].decode(errors="ignore")
    return plain.strip(". ") or "upload"
