"""Zips of arrays in the data folder, whose largest arrays are mapped into memory, not copied.

Every web and worker process opens the same table and models. For a million cells those are three
gigabytes, which mapping lets the processes share, and lets the system drop when memory is short.
"""

import mmap
import os
import struct
import threading
import zipfile
import zlib
from collections.abc import Mapping
from typing import IO, Any
from weakref import WeakSet

import numpy as np

from ..analysis.files import Members, write_member

# Each mapped array keeps a file open, so only large ones are mapped. Windows cannot delete or
# replace a file that is mapped.
_MAPPED_BYTES = 2**25 if os.name == "posix" else float("inf")
_ALIGNMENT = 64
# A member's header in a zip: fixed fields, which end with the lengths of the name and of the extra
# fields that follow. We write two of those, one for 64-bit sizes and one to pad.
_HEADER, _ZIP64_BYTES = struct.Struct("<26xHH"), 20
_PADDING, _PADDING_ID = struct.Struct("<HH"), 0xD935


class _Maps:
    """This process's maps. Reading one whose file has been cut short would end the process."""

    def __init__(self) -> None:
        self._whole, self._cuts, self._lock = WeakSet[mmap.mmap](), 0, threading.Lock()

    def open(self, file: IO[bytes]) -> mmap.mmap:
        new = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        with self._lock:
            self._whole.add(new)
        return new

    def cuts(self) -> int:
        """How many have been cut. Whatever was read before this last rose is not safe to use."""
        with self._lock:
            cut = set(filter(_is_cut, self._whole))
            self._whole -= cut
            self._cuts += len(cut)
            return self._cuts


MAPS = _Maps()


def write_aligned(file: IO[bytes], members: Mapping[str, Any]) -> None:
    """Write a zip that is not compressed, with each member at an offset that can be mapped."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, value in members.items():
            info = zipfile.ZipInfo(name)
            used = file.tell() + _HEADER.size + len(name.encode()) + _ZIP64_BYTES + _PADDING.size
            gap = -used % _ALIGNMENT
            info.extra = _PADDING.pack(_PADDING_ID, gap) + bytes(gap)
            write_member(archive, info, value)


def read_mapped(file: IO[bytes]) -> Members:
    """Read a zip's members. Changing a mapped array changes only this process's copy."""
    with np.load(file, allow_pickle=False) as archive:
        found = {info.filename: _mapped(file, archive.zip, info) for info in archive.zip.infolist()}
        return {name: archive[name] if array is None else array for name, array in found.items()}


def _is_cut(whole: mmap.mmap) -> bool:
    try:
        return whole.size() < len(whole)
    except OSError:  # On a network disk, another machine may have removed the file.
        return True


def _mapped(file: IO[bytes], archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> np.ndarray | None:
    if not info.filename.endswith(".npy") or info.file_size < _MAPPED_BYTES or info.compress_type:
        return None
    whole = MAPS.open(file)
    start = info.header_offset + _HEADER.size + sum(_HEADER.unpack_from(whole, info.header_offset))
    if start % _ALIGNMENT:
        return None
    content = memoryview(whole)[start : start + info.file_size]
    if zlib.crc32(content) != info.CRC:
        raise zipfile.BadZipFile(f"Bad CRC-32 for {info.filename}")
    with archive.open(info) as member:
        np.lib.format.read_magic(member)
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(member)
        values = np.frombuffer(content, dtype, offset=member.tell())
    return values.reshape(shape, order="F" if is_fortran else "C")
