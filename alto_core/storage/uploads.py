"""Files that arrive in chunks. A whole one is stored by its content, and never changed."""

import filecmp
import hashlib
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from ..analysis.file_names import unused_name
from ..analysis.files import digest, patiently
from ..errors import InputError
from ..tables.limits import MAX_UPLOAD_BYTES, check_bytes
from . import damage
from .record import Upload
from .store import Store

# The folders in which an uploaded table is kept until it is attached to the analysis.
PLACES = ("reference", "second", "new", "sets")


def folder(store: Store, id: str, place: str | None = None) -> Path:
    if place not in (None, *PLACES):
        raise InputError("Files cannot be sent there.")
    # No upload's name starts with a dot, so these folders cannot clash with one.
    return store.folder(id) / "files" / (f".{place}" if place else "")


def uploaded(store: Store, id: str, place: str) -> list[Path]:
    return sorted(folder(store, id, place).glob("[!.]*"))


def receive_chunk(
    store: Store, id: str, name: str, size: int, offset: int, chunk: IO[bytes], token: str = ""
) -> Path | None:
    """Store one chunk of a file of `size` bytes. Returns its temporary file once it is whole.

    `token` keeps apart files of one name that are sent at the same time.
    """
    files = folder(store, id)
    partial = files / f".{digest(name, token)}.partial"
    stored = [path for path in files.rglob("*") if path.is_file() and path != partial]
    is_stored = any(path.name == name and path.stat().st_size == size for path in stored)
    if offset and is_stored and not partial.exists():
        # The browser sent the last chunk again, because it did not receive the response.
        return None
    # Files that only the finished run still needs do not count towards the limit, because the user
    # cannot remove them.
    record = store.record(id)
    kept = record.upload_paths - {file.path for file in record.draft.uploads}
    total = size + sum(path.stat().st_size for path in set(stored) - {files / p for p in kept})
    # A saved analysis can be far larger than its table, and any that was fitted here must open.
    room = int(store.memory_limit) if name.lower().endswith(".alto") else 0
    check_bytes(
        total, max(MAX_UPLOAD_BYTES, room), f"With {name} and the files before it, the upload"
    )
    try:
        with partial.open("ab") as file:
            if not 0 <= offset <= file.tell():
                raise InputError(f"Part of {name} did not arrive. Upload it again.")
            file.truncate(offset)  # A chunk may be sent twice after a dropped connection.
            shutil.copyfileobj(chunk, file)
    except OSError:
        # Remove the partial file, which would otherwise keep a full disk full.
        partial.unlink(missing_ok=True)
        raise
    received = partial.stat().st_size
    if received > size:
        partial.unlink()
        raise InputError(f"{name} changed while it was being uploaded. Upload it again.")
    return partial if received == size else None


def content_path(whole: Path, name: str) -> str:
    """Where a file belongs, within the `files` folder."""
    with whole.open("rb") as file:
        return f"{_checksum(file)}/{name}"


def put(whole: Path, path: Path) -> None:
    """Move a file to its `content_path`, unless the same bytes are there."""
    path.parent.mkdir(exist_ok=True)
    if path.exists() and filecmp.cmp(path, whole, shallow=False):
        whole.unlink()
    else:
        patiently(whole.replace, path)


def checked(store: Store, id: str, files: Iterable[Upload]) -> list[Path]:
    """The paths of uploads that are as they came. A cut text file would read as a smaller table."""
    paths = []
    for file in files:
        paths.append(folder(store, id) / file.path)
        if not damage.read(paths[-1], _verifier(file.path.partition("/")[0])):
            raise lost(id, file)
    return paths


def lost(id: str, file: Upload) -> damage.Lost:
    path = f"analyses/{id}/files/{file.path}"
    return damage.Lost(f"The stored {file.name}", path, "Upload it again on Set-up, or remove it.")


def _verifier(checksum: str) -> damage.Parser[bool]:
    def verify(file: IO[bytes]) -> bool:
        # Uploads of format 1 are not stored by their content.
        if re.fullmatch("[0-9a-f]{32}", checksum) and _checksum(file) != checksum:
            raise ValueError("Its checksum has changed.")
        return True

    return verify


def _checksum(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def stage(whole: Path, place: Path, name: str) -> None:
    """Move a file to one of the PLACES, beside any other file of its name."""
    place.mkdir(exist_ok=True)
    taken = {path.name for path in place.iterdir() if not filecmp.cmp(path, whole, shallow=False)}
    patiently(whole.replace, place / unused_name(name, taken))


def safe_name(name: str) -> str:
    plain = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).encode()[-200:].decode(errors="ignore")
    return plain.strip(". ") or "upload"
