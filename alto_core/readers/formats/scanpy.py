"""The two formats that Scanpy writes: AnnData (.h5ad) and Loom."""

import html
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from ...tables.ids import as_ids
from ...tables.logarithms import ROW_LENGTH, spaced_positions
from ...tables.matrices import to_sparse
from ..block import Block
from .anndata import cells_by_genes, layer, peek
from .containers import Layer, read_container
from .embeddings import from_obsm
from .hdf5 import check_size, sparse_group


def from_h5ad(file: Any, part: str | None) -> Block:
    places = {"X": ("X", "var")}
    places["raw.X"] = ("raw.X", "raw.var") if "raw.X" in file else ("raw/X", "raw/var")
    places |= {name: (f"layers/{name}", "var") for name in file.get("layers", ())}
    frame = cache(partial(_frame, file))

    def look(node: Any) -> list[np.ndarray]:
        if hasattr(node, "keys"):
            check_size(node["indptr"])
        return peek(node)

    def read(node: Any, var: str) -> Block:
        if hasattr(node, "keys"):
            layout = node.attrs.get("encoding-type", node.attrs.get("h5sparse_format"))
            shape = node.attrs.get("shape", node.attrs.get("h5sparse_shape"))
            node = sparse_group(node, shape, as_ids([layout])[0][:3])
        return cells_by_genes(node, frame("obs"), frame(var))

    layers = [
        layer(name, partial(look, file[key]), partial(read, file[key], var), file.get("uns", ()))
        for name, (key, var) in places.items()
        if key in file and getattr(file[key], "shape", True)
    ]
    block = read_container(layers, part)
    return replace(block, embeddings=from_obsm(_obsm(file), block.rows))


def _obsm(file: Any) -> Any:
    obsm = file.get("obsm", {})
    if hasattr(obsm, "keys"):
        return obsm
    # Before anndata 0.7, it was one record array.
    records = check_size(obsm)[()]
    return {name: records[name] for name in records.dtype.names or ()}


def _frame(file: Any, key: str) -> pd.DataFrame:
    from anndata.io import read_elem

    with warnings.catch_warnings(action="ignore"):  # Older layouts read well, but warn.
        value: Any = read_elem(check_size(file[key]))
    if isinstance(value, pd.DataFrame):
        return value
    # Before anndata 0.7, a frame was a record array, and its categories' names were in `uns`.
    old = pd.DataFrame(value).set_index(value.dtype.names[0])
    for name in old:
        if (levels := file.get(f"uns/{name}_categories")) is not None:
            old[name] = np.append(as_ids(check_size(levels)[:]), "")[old[name]]
    return old


def from_loom(file: Any, part: str | None) -> Block:
    genes = _attributes(file["row_attrs"], ["Gene", "var_names", "Accession"])
    cells = _attributes(file["col_attrs"], ["CellID", "obs_names"])

    def look(node: Any) -> list[np.ndarray]:
        return [node[:ROW_LENGTH, j] for j in spaced_positions(node.shape[1])]

    def read(node: Any) -> Block:
        return replace(cells_by_genes(to_sparse(node).T, cells, genes), format="Loom")

    nodes = {"X": file["matrix"], **file.get("layers", {})}
    layers = [Layer(name, partial(look, node), partial(read, node)) for name, node in nodes.items()]
    return read_container(layers, part)


def _attributes(group: Any, usual: Sequence[str]) -> pd.DataFrame:
    """Loom's row or column attributes as a frame.

    The index is the first of the `usual` attributes that exists, or else any with unique text.
    """
    frame = pd.DataFrame(
        {name: data[:] for name, data in check_size(group).items() if data.ndim == 1}
    )
    text = [name for name in frame if frame[name].dtype.kind in "OS"]
    for name in text:  # Loom writes ê as &#234;.
        frame[name] = as_ids(
            html.unescape(cell) if "&#" in cell else cell for cell in as_ids(frame[name])
        )
    keys = [*(name for name in usual if name in frame), *(n for n in text if frame[n].is_unique)]
    return frame.set_index(keys[0]) if keys else frame
