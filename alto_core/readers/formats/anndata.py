"""The matrices of an AnnData, in memory or in a file."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...tables.ids import as_ids
from ...tables.logarithms import ROW_LENGTH, spaced_positions, sparse_rows
from ...tables.matrices import to_sparse
from ...tables.metadata.frames import beside
from ..block import Block
from .containers import Layer, read_container
from .embeddings import from_obsm


def from_anndata(data: Any, part: str | None = None) -> Block:
    matrices = {"X": (data.X, data.var)} if data.X is not None else {}
    if data.raw is not None:
        matrices["raw.X"] = data.raw.X, data.raw.var
    matrices |= {name: (data.layers[name], data.var) for name in filter(None, data.layers)}
    layers = [
        layer(name, partial(peek, matrix), partial(cells_by_genes, matrix, data.obs, var), data.uns)
        for name, (matrix, var) in matrices.items()
    ]
    block = read_container(layers, part)
    return replace(block, embeddings=from_obsm(data.obsm, block.rows))


def layer(name: str, peek: Callable[[], Any], read: Callable[[], Block], uns: Any) -> Layer:
    """A Layer for one matrix. X holds logarithms if Scanpy has recorded `log1p` in `uns`."""
    return Layer(name, peek, read, is_logged=name == "X" and "log1p" in uns)


def peek(matrix: Any) -> list[np.ndarray]:
    """The values in a few rows of a matrix, or in a few columns if it is stored by column."""
    matrix = getattr(matrix, "group", matrix)  # A sparse matrix that AnnData left on disk.
    if sparse.issparse(matrix):
        matrix = matrix if hasattr(matrix, "indptr") else matrix.tocsr()
        return sparse_rows(matrix.data, matrix.indptr)
    if hasattr(matrix, "keys"):
        return sparse_rows(matrix["data"], matrix["indptr"][:])
    return [
        to_sparse(matrix[i : i + 1, :ROW_LENGTH]).data for i in spaced_positions(matrix.shape[0])
    ]


def cells_by_genes(matrix: Any, obs: pd.DataFrame, var: pd.DataFrame) -> Block:
    names = [None if isinstance(f.index, pd.RangeIndex) else as_ids(f.index) for f in (obs, var)]
    block = partial(Block, row_data=beside(obs), column_data=beside(var))
    return block(to_sparse(matrix), names[0], names[1], "AnnData", "rows")
