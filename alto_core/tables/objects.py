"""Tables that are already in memory: arrays, sparse matrices, DataFrames and AnnData."""

from typing import Any

import pandas as pd

from .block import Block, Request, to_table
from .formats.anndata import from_anndata
from .ids import numbered
from .layout.frame import read_data_frame
from .layout.trim import trim
from .matrices import to_sparse
from .table import CountTable


def from_object(
    data: Any, as_metadata: tuple[str, ...], as_features: tuple[str, ...], part: str | None
) -> CountTable:
    """A checked table from an object with samples in rows. The object is left as it was."""
    request = Request(as_metadata=as_metadata, as_features=as_features)
    if isinstance(data, pd.DataFrame):
        return to_table(trim(read_data_frame(data, request), request, "rows"))
    if hasattr(data, "obs") and hasattr(data, "layers"):
        return to_table(trim(from_anndata(data, part), request, "rows"))
    values = to_sparse(data)
    n, v = values.shape
    return to_table(Block(values, numbered("Sample", n), numbered("Feature", v), "array"))
