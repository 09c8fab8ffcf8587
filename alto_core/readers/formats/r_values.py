"""Convert R's matrices, vectors and data frames to those of SciPy and pandas."""

from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
from scipy import sparse

from ...tables import limits
from ...tables.ids import as_ids
from ...tables.logarithms import sparse_rows
from ...tables.matrices import compressed, to_sparse
from ..block import Block
from .r_objects import Value


def shape_of(value: Value) -> tuple[int, ...]:
    if value.inherits("simple_triplet_matrix"):
        return int(value["nrow"].data[0]), int(value["ncol"].data[0])
    sizes = value.slots.get("Dim", value.slots.get("dim"))
    return () if sizes is None else tuple(int(size) for size in sizes.data)


def is_matrix(value: Value) -> bool:
    general = value.inherits("dgCMatrix", "dgRMatrix", "dgTMatrix", "dgeMatrix", "dfm")
    dense = isinstance(value.data, np.ndarray) and len(shape_of(value)) == 2
    return general or dense or value.inherits("simple_triplet_matrix")


def peek(value: Value) -> list[np.ndarray]:
    """The values in a few columns of a matrix."""
    x = next(v.data for v in (value["x"], value["v"], value) if v.data is not None)
    if value["p"].data is not None:
        return sparse_rows(x, value["p"].data)
    return sparse_rows(x, np.arange(0, len(x) + 1, max(shape_of(value)[0], 1)))


def to_block(value: Value) -> Block:
    shape, x = shape_of(value), value["x"].data
    limits.check_shape(shape)
    if value.inherits("simple_triplet_matrix"):
        places = (value["i"].data - 1, value["j"].data - 1)
        values = sparse.coo_array((value["v"].data, places), shape=shape)
    elif value.inherits("dgTMatrix"):
        values = sparse.coo_array((x, (value["i"].data, value["j"].data)), shape=shape)
    elif value["p"].data is not None:
        index, layout = ("j", "csr") if value.inherits("dgRMatrix") else ("i", "csc")
        values = compressed(x, value[index].data, value["p"].data, shape, layout)
    else:
        values = to_sparse((value.data if x is None else x).reshape(shape[::-1])).T
    rows, columns = value["Dimnames"].data or value["dimnames"].data or (Value(), Value())
    samples_in = None
    if value["taxa_are_rows"].data is not None:
        samples_in = "columns" if value["taxa_are_rows"].data[0] else "rows"
    elif value.inherits("DocumentTermMatrix", "TermDocumentMatrix", "dfm"):
        samples_in = "columns" if value.inherits("TermDocumentMatrix") else "rows"
    return Block(values, names_of(rows), names_of(columns), "R matrix", samples_in)


def names_of(value: Value) -> pd.Index | None:
    if value.data is None or not len(value.data):
        return None
    return as_ids("NA" if pd.isna(name) else name for name in _column(value))


def _column(value: Value) -> Any:
    data = value.data
    if not isinstance(data, np.ndarray):
        return np.array(data, dtype=object)
    if value.inherits("factor"):
        levels = np.array([None, *value["levels"].data], dtype=object)
        return pd.Categorical(levels[np.ma.filled(data, 0)])
    if data.dtype.kind == "b":
        return np.array(["FALSE", "TRUE", None])[np.ma.filled(data.astype(int), 2)]
    numbers = np.ma.filled(data.astype(float), np.nan)
    if value.inherits("Date", "POSIXct"):
        times = pd.to_datetime(numbers, unit="D" if value.inherits("Date") else "s")
        if (zone := (value["tzone"].data or [""])[0]) and zone in available_timezones():
            times = times.tz_localize("UTC").tz_convert(zone).tz_localize(None)
        return as_ids(times).to_numpy(dtype=object)
    return numbers


def to_frame(value: Value) -> pd.DataFrame | None:
    """A data frame, a Bioconductor DataFrame or a matrix of text."""
    shape = shape_of(value)
    if len(shape) == 2 and isinstance(value.data, list) and not value.elements():
        rows, columns = value["dimnames"].data or (Value(), Value())
        cells = np.array(value.data, dtype=object).reshape(shape, order="F")
        names = names_of(columns)
        names = [f"Rank{j + 1}" for j in range(shape[1])] if names is None else names
        return pd.DataFrame(cells, index=names_of(rows), columns=names)
    if value.inherits("DFrame", "DataFrame"):
        value, rows = value["listData"], value["rownames"]
    elif value.inherits("data.frame"):
        rows = value.slots.get("row.names", Value())
    else:
        return None
    plain = [
        (name or "", _column(column))
        for name, column in zip(
            value.slots.get("names", Value()).data or [], value.data or [], strict=False
        )
        if column.data is not None and not column.elements() and len(shape_of(column)) < 2
    ]
    if not plain:
        return None
    frame = pd.DataFrame(dict(enumerate(column for _, column in plain)))
    frame = frame.set_axis([name for name, _ in plain], axis=1)
    # R numbers unnamed rows itself, and stores only how many there are.
    automatic = isinstance(rows.data, np.ndarray) and (
        np.ma.is_masked(rows.data) or np.array_equal(rows.data, np.arange(len(frame)) + 1)
    )
    return frame if automatic or rows.data is None else frame.set_axis(names_of(rows))
