"""The two formats that Scanpy writes: AnnData (.h5ad) and Loom."""

import html
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..block import Block
from ..ids import as_ids
from ..matrices import to_sparse
from .anndata import from_layers
from .hdf5 import small, sparse_group


def from_h5ad(file: Any, part: str | None) -> Block:
    from anndata.io import read_elem

    def frame(key: str) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore"):  # Older layouts read well, but warn.
            value: Any = read_elem(small(file[key]))
        if isinstance(value, pd.DataFrame):
            return value
        # Before anndata 0.7: a record array, with each category's names kept apart.
        old = pd.DataFrame(value).set_index(value.dtype.names[0])
        for name in old:
            if (levels := file.get(f"uns/{name}_categories")) is not None:
                old[name] = np.append(as_ids(small(levels)[:]), "")[old[name]]
        return old

    def layer(key: str, var: str) -> tuple[Any, pd.DataFrame]:
        node = file[key]
        if hasattr(node, "keys"):
            layout = node.attrs.get("encoding-type", node.attrs.get("h5sparse_format"))
            shape = node.attrs.get("shape", node.attrs.get("h5sparse_shape"))
            node = sparse_group(node, shape, as_ids([layout])[0][:3])
        return node, frame(var)

    places = {"X": ("X", "var")} | {k: (f"layers/{k}", "var") for k in file.get("layers", ())}
    places["raw.X"] = ("raw.X", "raw.var") if "raw.X" in file else ("raw/X", "raw/var")
    layers = {
        name: partial(layer, key, var)
        for name, (key, var) in places.items()
        if key in file and getattr(file[key], "shape", True)
    }
    return from_layers(layers, frame("obs"), part)


def from_loom(file: Any, part: str | None) -> Block:
    genes = _attributes(file["row_attrs"], ["Gene", "var_names", "Accession"])
    cells = _attributes(file["col_attrs"], ["CellID", "obs_names"])

    def layer(node: Any) -> tuple[Any, pd.DataFrame]:
        return to_sparse(node).T, genes

    nodes = {"X": file["matrix"], **file.get("layers", {})}
    layers = {name: partial(layer, node) for name, node in nodes.items()}
    return replace(from_layers(layers, cells, part), format="Loom")


def _attributes(group: Any, usual: Sequence[str]) -> pd.DataFrame:
    """One side's attributes, indexed by the usual one for IDs, or else by any that could be."""
    frame = pd.DataFrame({name: data[:] for name, data in small(group).items() if data.ndim == 1})
    text = [name for name in frame if frame[name].dtype.kind in "OS"]
    for name in text:  # Loom writes ê as &#234;.
        frame[name] = as_ids(
            html.unescape(cell) if "&#" in cell else cell for cell in as_ids(frame[name])
        )
    keys = [*(name for name in usual if name in frame), *(n for n in text if frame[n].is_unique)]
    return frame.set_index(keys[0]) if keys else frame
