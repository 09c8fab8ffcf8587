"""Open HDF5 files safely: they may not refer to other files, or exceed the size limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from ...errors import InputError
from ...tables import limits
from ...tables.ids import as_ids
from ...tables.matrices import compressed


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    with h5py.File(path, "r", locking=False) as file:
        # Listing links does not follow them, and they are all checked before any object is opened.
        kinds: list[int] = []
        file.id.links.visit(lambda _, link: kinds.append(link.type), info=True)
        outside = not set(kinds) <= {h5py.h5l.TYPE_HARD, h5py.h5l.TYPE_SOFT}
        datasets = [] if outside else _datasets(file)
        if outside or any(data.is_virtual or data.external for data in datasets):
            raise InputError(
                "It points to data in other files, which are never opened. "
                "Save it again as one self-contained file."
            )
        for data in datasets:
            chunk = np.prod(data.chunks or 1, dtype=float) * data.dtype.itemsize
            limits.check_bytes(int(chunk), limits.MAX_DOCUMENT_BYTES, "One of its chunks")
        yield file


def check_size(node: Any) -> Any:
    """Check that a group or dataset of annotations is small enough to read whole, and return it."""
    datasets = _datasets(node) if isinstance(node, h5py.Group) else [node]
    size = sum(data.nbytes for data in datasets)
    limits.check_bytes(size, limits.MAX_DOCUMENT_BYTES, "Unpacked, its annotation")
    for data in datasets:
        limits.check_shape(data.shape or (0,))
    return node


def names(data: h5py.Dataset) -> pd.Index:
    return as_ids(check_size(data)[:])


def sparse_group(group: h5py.Group, shape: Any, layout: str) -> Any:
    """The CSR or CSC matrix in a group's `data`, `indices` and `indptr`."""
    shape = tuple(int(size) for size in shape)
    data, indices = group["data"], group["indices"]
    limits.check_shape(shape, max(data.size, indices.size))
    limits.check_bytes(data.nbytes + indices.nbytes, limits.MAX_UNPACKED_BYTES, "The matrix")
    return compressed(data[:], indices[:], check_size(group["indptr"])[:], shape, layout)


def _datasets(group: h5py.Group) -> list[h5py.Dataset]:
    """Every dataset that reading the group could reach, through soft links too."""
    found, seen, waiting = [], {group.id}, [group]
    while waiting:
        for node in waiting.pop().values():
            if isinstance(node, h5py.Dataset):
                found.append(node)
            elif isinstance(node, h5py.Group) and node.id not in seen:
                seen.add(node.id)
                waiting.append(node)
    return found
