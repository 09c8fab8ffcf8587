"""Sparse matrices, built within the limits and without needless copies."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from . import limits
from .wording import quoted


class RowStacker:
    """Builds one CSR matrix from blocks of rows.

    Its buffers grow in place, whereas `vstack` would hold the blocks and the result at once.
    """

    def __init__(self, width: int) -> None:
        self.nnz, self._width = 0, width
        self._kind = np.dtype(bool)
        self._data, self._indices = bytearray(), bytearray()
        self._pointers = [np.zeros(1, np.int32)]

    def add(self, slab: sparse.csr_array) -> None:
        if (kind := np.result_type(self._kind, slab.dtype)) != self._kind:
            self._data = bytearray(np.frombuffer(self._data, self._kind).astype(kind).data)
            self._kind = kind
        limits.check_count(self.nnz + slab.nnz, limits.MAX_NONZERO_CELLS, "or more non-zero cells")
        self._data += slab.data.astype(kind, copy=False).data
        self._indices += slab.indices.astype(np.int32, copy=False).data
        self._pointers.append(slab.indptr[1:].astype(np.int32) + self.nnz)
        self.nnz += slab.nnz

    def matrix(self) -> sparse.csr_array:
        pointers = np.concatenate(self._pointers)
        data, indices = (
            np.frombuffer(self._data, self._kind),
            np.frombuffer(self._indices, np.int32),
        )
        return sparse.csr_array((data, indices, pointers), shape=(len(pointers) - 1, self._width))


def sums(values: Any, axis: int) -> np.ndarray:
    """A sparse matrix's sums along `axis`, in double precision.

    It works a block at a time, because SciPy would first convert a copy of the whole matrix.
    """
    if values.format != "csr":
        return sums(values.T.tocsr(), 1 - axis)
    n, v = values.shape
    total = np.zeros(v if axis == 0 else n)
    step = max(max(2**18, v) * n // max(values.nnz, 1), 1)
    for start in range(0, n, step):
        pointers = values.indptr[start : start + step + 1]
        cells = slice(pointers[0], pointers[-1])
        parts = values.data[cells].astype(np.float64), values.indices[cells], pointers - pointers[0]
        slab = sparse.csr_array(parts, shape=(len(pointers) - 1, v))
        total[slice(None) if axis == 0 else slice(start, start + step)] += slab.sum(axis=axis)
    return total


def all_whole(values: np.ndarray) -> bool:
    pieces = np.array_split(values, len(values) // 2**18 + 1)
    return values.dtype.kind != "f" or all((piece == np.rint(piece)).all() for piece in pieces)


def take(values: Any, rows: np.ndarray, columns: np.ndarray) -> Any:
    """The submatrix at these rows and columns, which must be in increasing order.

    If the only rows dropped are empty, as they often are, the data are not copied.
    """
    if values.shape == (len(rows), len(columns)):
        return values
    if values.format == "csc":
        return take(values.T, columns, rows).T
    values = values.tocsr()
    if np.diff(values.indptr)[rows].sum() == values.nnz:
        parts = values.data, values.indices, np.append(values.indptr[rows], values.indptr[-1:])
        values = sparse.csr_array(parts, shape=(len(rows), values.shape[1]))
    else:
        values = values[rows]
    return values[:, columns] if len(columns) < values.shape[1] else values


def compressed(data: Any, indices: Any, pointers: Any, shape: tuple[int, ...], layout: str) -> Any:
    """A CSR or CSC matrix from a file's arrays.

    The indices are checked first, because SciPy would write out of bounds if they were wrong.
    """
    limits.check_shape(shape, len(data))
    if indices.dtype.kind not in "iu" or indices.dtype.itemsize < 4:
        indices = indices.astype(np.int64)
    kind = {"csr": sparse.csr_array, "csc": sparse.csc_array}[layout]
    # As unsigned numbers, negative indices are too large, so one pass finds both faults.
    largest = indices.view(indices.dtype.str.replace("i", "u")).max(initial=0)
    is_ordered = pointers[-1] <= len(indices) and (pointers[1:] >= pointers[:-1]).all()
    if not is_ordered or (len(indices) and largest >= shape[layout == "csr"]):
        raise ValueError("indices outside the matrix")
    indices, pointers = indices.astype(np.int32, copy=False), pointers.astype(np.int32)
    return kind((data, indices, pointers), shape=shape)


def to_sparse(data: Any) -> Any:
    """Any matrix as a sparse one. A dense one, in memory or on disk, is read a slab at a time."""
    if hasattr(data, "to_memory"):
        data = data.to_memory()
    if not hasattr(data, "dtype"):
        try:
            data = np.asarray(data)
        except ValueError:
            raise InputError("The rows of the counts must all have the same length.") from None
    if len(data.shape) != 2:
        raise InputError(
            "Counts must be a table of samples × features: a two-dimensional array, a sparse "
            "matrix, a DataFrame or an AnnData. To read a file, use read_counts."
        )
    if sparse.issparse(data):
        return data
    n, v = data.shape
    limits.check_shape((n, v))
    limits.check_count(n * v, limits.MAX_DENSE_CELLS, "cells")
    step, stack = max(2**22 // max(v, 1), 1), RowStacker(v)
    for start in range(0, max(n, 1), step):
        stack.add(sparse.csr_array(_numeric(data[start : start + step], start)))
    return stack.matrix()


def _numeric(slab: Any, start: int) -> np.ndarray:
    if np.ma.is_masked(slab):
        slab = slab.astype(float).filled(np.nan)
    slab = np.asarray(slab)
    if slab.dtype.kind in "biufc":
        native = np.float32 if slab.dtype.itemsize < 4 else slab.dtype.newbyteorder("=")
        return slab.astype(native, copy=False)
    numbers = pd.to_numeric(pd.Series(slab.ravel(), dtype=object), errors="coerce")
    if numbers.isna().any():
        row, column = np.unravel_index(numbers.isna().argmax(), slab.shape)
        raise InputError(
            f"Row {start + row + 1}, column {column + 1} holds {quoted(slab[row, column])}, "
            "which is not a number. Put a count there."
        )
    return numbers.to_numpy(float).reshape(slab.shape)
