"""Files by what they hold, whatever they are called, unpacked within limits."""

import bz2
import gzip
import lzma
import re
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from ...errors import AmbiguousInput, InputError
from .. import limits
from ..wording import quoted

_KINDS = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d1AY",
    "xz": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "zip": rb"PK\x03\x04",
    "tar": rb".{257}ustar[\0 ]",
    "hdf5": rb"\x89HDF",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "r": rb"RDX[23]\n|X\n\0\0\0[\x02\x03]",
    "mtx": rb"(\xef\xbb\xbf)?%%MatrixMarket",
    "json": rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])',
    "a pickle, which could run code if it were opened": rb"\x80[\x02-\x05]",
    "an R file saved with ascii = TRUE": rb"RDA[23]\r?\n|A\r?\n[23]\r?\n\d{6}",
    "a Parquet, Feather or NumPy file": rb"PAR1\x15|ARROW1\0|\x93NUMPY",
    "a Git LFS pointer, not the file itself": rb"version https://git-lfs",
}
# What pipelines write beside their tables.
_EXTRAS = {
    "a PDF or an image": rb"%PDF|\x89PNG|\xff\xd8\xff",
    "a web page or XML": rb"(?i:\s*<(!doctype|html|\?xml))",
    "sequences": rb"[>@][^\n]*\n[ACGTUNacgtun]{20}",
    "a phylogeny": rb"\(+[^\t\n,;():]+:[\d.eE-]+,|#NEXUS",
}
_OPENERS: dict[str, Any] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zstd": lambda path: pa.input_stream(str(path), compression="zstd"),
}
_QIIME_TABLES = {"FeatureTable": "feature-table.biom", "FeatureData[Taxonomy]": "taxonomy.tsv"}
_QIIME_TYPES = {
    "Phylogeny": "a phylogeny",
    "FeatureData[Sequence]": "sequences",
    "DistanceMatrix": "a distance matrix",
    "Visualization": "a visualization",
}


@dataclass(frozen=True)
class File:
    """Unpacked bytes at `path`. `name` is what the user calls them."""

    name: str
    path: Path
    kind: str
    artifact: bool = False


@contextmanager
def blame(name: str) -> Iterator[None]:
    """Name the file in any error. Libraries meet damage with errors of every type."""
    try:
        yield
    except (AmbiguousInput, KeyboardInterrupt, SystemExit):
        raise
    except InputError as error:
        if str(error).startswith(f"{name}: "):
            raise
        raise InputError(f"{name}: {error}") from None
    except MemoryError:
        raise InputError(f"{name}: It does not fit in memory. Bring a smaller table.") from None
    except BaseException as error:  # A panic in a Rust library is no Exception.
        raise InputError(
            f"{name}: The file is damaged, cut short, or laid out in a way that cannot be read. "
            "Export or copy it again."
        ) from error


class Unpacker:
    """Unpacks into a folder of its own, under names of its own, so no entry can point elsewhere.

    If `lenient`, a tree or the like is no error: `left_out` lists its name and what it holds.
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
        with path.open("rb") as stream:
            start = stream.read(1024)
        forms = (_KINDS | _EXTRAS).items()
        kind = next((k for k, form in forms if re.match(form, start, re.DOTALL)), "text")
        if kind in _EXTRAS:
            self._leave_out(name, kind)
            return []
        if " " in kind:
            raise InputError(f"This is {kind}. Bring the table as CSV.")
        if kind not in (*_OPENERS, "zip", "tar"):
            return [File(name, path, kind)]
        if depth > 3:
            raise InputError("It holds archives within archives. Unpack it first.")
        if kind in _OPENERS:
            with _OPENERS[kind](path) as stream:
                return self._open(name, self._save(stream), depth + 1)
        members = self._tar(path) if kind == "tar" else self._zip(name, path)
        files = []
        for member in members:
            inner = self._open(member.name, member.path, depth + 1) if not member.kind else [member]
            files += [File(f.name, f.path, f.kind, f.artifact or member.artifact) for f in inner]
        if not files and not self.left_out:
            raise InputError("The archive holds no files.")
        return files

    def _leave_out(self, name: str, held: str) -> None:
        if not self._lenient:
            raise InputError(not_a_table(held))
        self.left_out.append((name, held))

    def _tar(self, path: Path) -> Iterator[File]:
        with tarfile.open(path, "r:") as archive:
            for count, entry in enumerate(archive, 1):
                limits.check_count(count, limits.MAX_ARCHIVE_FILES, "or more files in the archive")
                if entry.isfile() and _wanted(entry.name):
                    self._reserve(entry.size)
                    saved = self._save(archive.extractfile(entry))
                    yield File(PurePosixPath(entry.name).name, saved, "")

    def _zip(self, name: str, path: Path) -> Iterator[File]:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            limits.check_count(len(entries), limits.MAX_ARCHIVE_FILES, "files in the archive")
            size, names = sum(entry.file_size for entry in entries), archive.namelist()
            self._reserve(size)
            if {"xl/workbook.bin", "content.xml", "word/document.xml"} & set(names):
                raise InputError("This kind of office file is not read. Save it as .xlsx or CSV.")
            if "xl/workbook.xml" in names:
                limits.check_bytes(size, limits.MAX_DOCUMENT_BYTES, "Unpacked, the workbook")
                yield File(name, path, "workbook")
            elif top := [n for n in names if re.fullmatch(r"[0-9a-f-]{36}/metadata\.yaml", n)]:
                with archive.open(top[0]) as stream:
                    kind = re.findall(r"(?m)^type: *(.*?)\s*$", stream.read(4096).decode())[0]
                if not (inner := _by_type(_QIIME_TABLES, kind)):
                    self._leave_out(name, _by_type(_QIIME_TYPES, kind) or quoted(kind))
                    return
                with archive.open(f"{top[0][:36]}/data/{inner}") as stream:
                    yield File(name, self._save(stream), "", artifact=True)
            else:
                for entry in entries:
                    is_link = entry.external_attr >> 28 == 0o12
                    if not entry.is_dir() and not is_link and _wanted(entry.filename):
                        if entry.flag_bits & 1:
                            raise InputError("The archive has a password. Unpack it first.")
                        with archive.open(entry) as stream:
                            yield File(PurePosixPath(entry.filename).name, self._save(stream), "")

    def _reserve(self, size: int) -> None:
        limits.check_bytes(self._bytes + size, limits.MAX_UNPACKED_BYTES, "Unpacked, the file")

    def _save(self, stream: IO[bytes] | Any) -> Path:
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


def not_a_table(held: str) -> str:
    return (
        f"This file holds {held}, not a feature table. Bring the counts as CSV or, from QIIME 2, "
        "the FeatureTable[Frequency] artifact, often called table.qza."
    )


def _by_type(words: dict[str, str], kind: str) -> str | None:
    return next((word for start, word in words.items() if kind.startswith(start)), None)
