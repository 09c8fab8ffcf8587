"""How every file of the data folder is read, so that damage to one stays local.

`read` sets a damaged file aside, after which it is simply missing. Whoever needs a missing file
makes it again if that is possible, and otherwise raises `Lost`.
"""

import errno
import glob
import logging
import os
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import IO, TypeVar

import msgspec
from filelock import BaseFileLock

from ..analysis.files import atomic, patiently, remove
from ..errors import InputError

Value = TypeVar("Value")
Parser = Callable[[IO[bytes]], Value]

log = logging.getLogger(__name__)


class Lost(InputError):
    """A file that cannot be made again. `path` is within the data folder."""

    def __init__(self, what: str, path: str, remedy: str = "") -> None:
        self.path = path
        restore = f"Whoever runs this Alto can restore {path} from a backup."
        super().__init__(f"{what} is damaged or missing. {remedy} {restore}".replace("  ", " "))


def read(path: Path, parse: Parser[Value]) -> Value | None:
    """Return `parse(file)`, or None if the file is missing or has just been set aside.

    An error that says nothing about the file's bytes, such as a lack of memory, is raised instead.
    """
    try:
        file = patiently(path.open, "rb")
    except FileNotFoundError:
        return None
    with file:
        opened = os.fstat(file.fileno())
        try:
            return parse(file)
        # zipfile, NumPy, Arrow and msgspec each raise their own errors for a damaged file.
        except Exception as error:
            is_system = isinstance(error, OSError) and error.errno not in (None, errno.EINVAL)
            if is_system or isinstance(error, InputError | MemoryError | ImportError):
                raise
            reason = repr(error)[:200]
    with suppress(FileNotFoundError):
        # Another process may have put a whole file there meanwhile.
        if os.path.samestat(opened, path.stat()):
            set_aside(path, reason)
    return None


def read_json(path: Path, kind: type[Value]) -> Value | None:
    return read(path, json_parser(kind))


def json_parser(kind: type[Value]) -> Parser[Value]:
    return lambda file: msgspec.json.decode(file.read(), type=kind)


def has_zip(path: Path) -> bool:
    """Whether a zip file is there to its end. To be quick, this reads only its list of members."""
    try:
        now = patiently(path.stat)
    except FileNotFoundError:
        return False
    return _has_zip(path, now.st_ino, now.st_size, now.st_mtime_ns)


@lru_cache(2**14)
def _has_zip(path: Path, *_version: int) -> bool:
    return read(path, zipfile.ZipFile) is not None


@lru_cache(2**14)
def log_once(path: Path, what: str) -> None:
    """Log a loss, which every visit would otherwise log again."""
    log.error("%s: %s", path, what)


def set_aside(path: Path, reason: str) -> None:
    """Rename a file to `<name>.damaged`. That needs no free space, and keeps it with its owner."""
    names = (f"{path.name}{f'.{n}' if n else ''}.damaged" for n in count())
    name = next(name for name in names if not path.with_name(name).exists())
    with suppress(FileNotFoundError):
        patiently(path.rename, path.with_name(name))
        log.warning("%s is damaged (%s). It is set aside as %s.", path, reason, name)


def set_aside_from(path: Path) -> list[Path]:
    return list(path.parent.glob(f"{glob.escape(path.name)}*.damaged"))


def spare(path: Path) -> Path:
    return path.with_name(f"{path.name}.spare")


def write_twice(path: Path, content: bytes) -> None:
    """Write a small file that nothing could replace, and a spare copy of it."""
    for target in (spare(path), path):
        with atomic(target) as file:
            file.write(content)


def remove_both(path: Path) -> None:
    for file in (*set_aside_from(path), spare(path), path):
        remove(file)


def read_or_restore(
    path: Path, parse: Parser[Value], lock: Callable[[], BaseFileLock]
) -> Value | None:
    """Read a file from `write_twice`. `lock` gives the lock that its writers hold."""
    if (value := read(path, parse)) is not None or not spare(path).exists():
        return value
    with lock():
        if (value := read(path, parse)) is None and (value := read(spare(path), parse)) is not None:
            with suppress(OSError), atomic(path) as file:  # The spare serves even on a full disk.
                file.write(spare(path).read_bytes())
                log.warning("%s is restored from its spare copy.", path)
    return value


def renew_spare(path: Path) -> None:
    """Make the spare equal to the file. Hold the writers' lock, and read the file first."""
    with suppress(OSError):
        content = path.read_bytes()
        if not spare(path).exists() or spare(path).read_bytes() != content:
            with atomic(spare(path)) as file:
                file.write(content)
