"""Compressed files and archives, unpacked within limits."""

import bz2
import errno
import gzip
import lzma
import re
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from ...errors import AmbiguousInput, InputError, NoCounts, NoRoom
from ...tables import limits
from ...tables.wording import quoted
from .kinds import EXTRAS, find_kind, not_a_table

_OPENERS: dict[str, Any] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zstd": lambda path: pa.input_stream(str(path), compression="zstd"),
}
_QIIME_ABOUT = re.compile(r"[0-9a-f-]{36}/metadata\.yaml")
_QIIME_TABLES = {"FeatureTable": "feature-table.biom", "FeatureData[Taxonomy]": "taxonomy.tsv"}
_QIIME_TYPES = {
    "Phylogeny": "a phylogeny",
    "FeatureData[Sequence]": "sequences",
    "DistanceMatrix": "a distance matrix",
    "Visualization": "a QIIME 2 visualisation",
}


@dataclass(frozen=True)
class File:
    """An unpacked file at `path`.

    `name` is what the user calls it, and `artifact` says that it came from a QIIME 2 artifact.
    `folder` is where it lay in its archive.
    """

    name: str
    path: Path
    kind: str
    artifact: bool = False
    folder: str = ""


@contextmanager
def blame(name: str) -> Iterator[None]:
    """Put the file's name in any error that is raised within.

    Libraries raise exceptions of every type on a damaged file, so all become an InputError.
    """
    try:
        yield
    except (NoCounts, NoRoom, KeyboardInterrupt, SystemExit):
        raise
    except InputError as error:
        if not isinstance(error, AmbiguousInput) and not str(error).startswith(f"{name}: "):
            error.args = (f"{name}: {error}",)
        error.about(name)
        raise
    except UnicodeError:
        raise in_file(name, "Its text cannot be decoded. Save it as UTF-8.") from None
    except MemoryError:
        raise in_file(name, "It does not fit in memory. Bring a smaller table.") from None
    except BaseException as error:  # A panic in a Rust library is no Exception.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise NoRoom(
                error.errno,
                f"There is no room to unpack {name}: the disk of the temporary folder is full. "
                "Free some space there, or set TMPDIR to a folder on another disk.",
            ) from error
        raise in_file(
            name,
            "The file is damaged, cut short, or laid out in a way that cannot be read. "
            "Export or copy it again.",
        ) from error


def in_file(name: str, message: str) -> InputError:
    return InputError(f"{name}: {message}").about(name)


class Unpacker:
    """Unpacks archives and compressed files into a temporary folder.

    The files are given numbers for names, so that no archive entry can be written elsewhere. If
    `lenient`, a file that is not a table, such as a phylogeny, is no error: `left_out` lists its
    name and what it holds.
    """

    def __init__(self, folder: Path, lenient: bool = False) -> None:
        self._folder, self._lenient = folder, lenient
        self.left_out: list[tuple[str, str]] = []
        self._bytes = self._files = 0

    def open(self, path: Path) -> list[File]:
        """The file, or the files in it if it is an archive."""
        with blame(path.name):
            if not path.is_file():
                raise InputError("There is no such file. Check its name and folder.")
            limits.check_bytes(path.stat().st_size, limits.MAX_UNPACKED_BYTES, "The file")
            return self._open(path.name, path, depth=0)

    def new_path(self) -> Path:
        self._files += 1
        limits.check_count(self._files, 2 * limits.MAX_ARCHIVE_FILES, "or more files to unpack")
        return self._folder / str(self._files)

    def _open(self, name: str, path: Path, depth: int) -> list[File]:
        kind = find_kind(path)
        if kind in EXTRAS:
            return self._leave_out(name, kind)
        if kind not in (*_OPENERS, "zip", "tar"):
            return [File(name, path, kind)]
        if depth > 3:
            raise InputError("It holds archives within archives. Unpack it first.")
        if kind in _OPENERS:
            return self._entry(name, _OPENERS[kind](path), depth)
        files = self._tar(path, depth) if kind == "tar" else self._zip(name, path, depth)
        if not files and not self.left_out:
            raise InputError("The archive holds no files.")
        return files

    def _leave_out(self, name: str, held: str) -> list[File]:
        if not self._lenient:
            raise InputError(not_a_table(held))
        self.left_out.append((name, held))
        return []

    def _entry(self, name: str, stream: IO[bytes] | Any, depth: int) -> list[File]:
        with stream:
            place = PurePosixPath(name)
            files = self._open(place.name, self._save(stream), depth + 1)
        return [replace(file, folder=str(place.parent / file.folder)) for file in files]

    def _tar(self, path: Path, depth: int) -> list[File]:
        files = []
        with tarfile.open(path, "r:") as archive:
            for count, entry in enumerate(archive, 1):
                limits.check_count(count, limits.MAX_ARCHIVE_FILES, "or more files in the archive")
                if entry.isfile() and _wanted(entry.name):
                    self._reserve(entry.size)
                    files += self._entry(entry.name, archive.extractfile(entry), depth)
        return files

    def _zip(self, name: str, path: Path, depth: int) -> list[File]:
        with zipfile.ZipFile(path) as archive:
            entries, names = archive.infolist(), archive.namelist()
            limits.check_count(len(entries), limits.MAX_ARCHIVE_FILES, "files in the archive")
            size = sum(entry.file_size for entry in entries)
            self._reserve(size)
            if "xl/workbook.xml" in names:
                limits.check_bytes(size, limits.MAX_DOCUMENT_BYTES, "Unpacked, the workbook")
                return [File(name, path, "workbook")]
            if {"[Content_Types].xml", "content.xml"} & set(names):
                raise InputError("This kind of office file is not read. Save it as .xlsx or CSV.")
            if top := next(filter(_QIIME_ABOUT.fullmatch, names), None):
                return self._artifact(name, archive, top, depth)
            files = []
            for entry in entries:
                is_link = entry.external_attr >> 28 == 0o12
                if not entry.is_dir() and not is_link and _wanted(entry.filename):
                    if entry.flag_bits & 1:
                        raise InputError("The archive has a password. Unpack it first.")
                    files += self._entry(entry.filename, archive.open(entry), depth)
            return files

    def _artifact(self, name: str, archive: zipfile.ZipFile, about: str, depth: int) -> list[File]:
        """The table in a QIIME 2 artifact, whose type is in the file `about`."""
        with archive.open(about) as stream:
            kind = re.findall(r"(?m)^type: *(.*?)\s*$", stream.read(4096).decode())[0]
        if not (inner := _by_type(_QIIME_TABLES, kind)):
            return self._leave_out(
                name, _by_type(_QIIME_TYPES, kind) or f"QIIME 2's {quoted(kind)}"
            )
        stream = archive.open(about.replace("metadata.yaml", f"data/{inner}"))
        return [replace(file, artifact=True) for file in self._entry(name, stream, depth)]

    def _reserve(self, size: int) -> None:
        limits.check_bytes(self._bytes + size, limits.MAX_UNPACKED_BYTES, "Unpacked, the file")

    def _save(self, stream: IO[bytes]) -> Path:
        path = self.new_path()
        with path.open("wb") as out:
            while block := stream.read(2**22):
                self._reserve(len(block))
                self._bytes += out.write(block)
        return path


@contextmanager
def unpacking(*, lenient: bool = False) -> Iterator[Unpacker]:
    with tempfile.TemporaryDirectory(prefix="alto-", ignore_cleanup_errors=True) as folder:
        yield Unpacker(Path(folder), lenient)


def _wanted(name: str) -> bool:
    base = PurePosixPath(name).name
    return "__MACOSX" not in name and not base.lower().startswith((".", "readme", "license"))


def _by_type(words: dict[str, str], kind: str) -> str | None:
    return next((word for start, word in words.items() if kind.startswith(start)), None)
