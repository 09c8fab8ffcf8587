"""The matrices and data frames in R objects, phyloseq, Bioconductor and Seurat among them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
from scipy import sparse

from ...errors import InputError
from .. import limits
from ..annotations.frames import beside, text_frame
from ..block import Block, Request
from ..ids import as_ids
from ..items import Item, from_cells
from ..matrices import compressed, to_sparse
from ..table import all_whole
from .cells import from_frame
from .r_objects import Value, read_r


def r_items(path: Path) -> list[Item]:
    items = [item for name, value in read_r(path).items() for item in _walk(name, value, [], 0)]
    if not items:
        raise InputError(
            "It holds no matrix, data frame or phyloseq object. Save the counts with saveRDS."
        )
    return items


def _walk(name: str, value: Value, siblings: list[Value], depth: int) -> Iterator[Item]:
    if value.inherits("phyloseq"):
        yield _counts(name, value["otu_table"], format="phyloseq object")
        for slot, role in (("sam_data", "metadata"), ("tax_table", "taxonomy")):
            if (frame := _frame(value[slot])) is not None:
                yield Item(f"{name}@{slot}", frame=partial(text_frame, frame), role=role, of=name)
    elif value["meta.data"].data and value["assays"].data:
        yield from _seurat(name, value)
    elif assays := value["assays"]["data"]["listData"].elements():
        ranges = value["rowRanges"]
        genes = [value["NAMES"], ranges["partitioning"]["NAMES"], ranges["ranges"]["NAMES"]]
        about = [_frame(value["elementMetadata"]), _frame(ranges["elementMetadata"])]
        for key, assay in assays.items():
            yield _counts(
                _within(name, key),
                assay,
                format="SummarizedExperiment",
                samples_in="columns",
                rows=next((_names(names) for names in genes if names.data), None),
                columns=_names(value["colData"]["rownames"]),
                row_data=beside(*about),
                column_data=beside(_frame(value["colData"])),
            )
    elif _is_matrix(value):
        yield _counts(name, value, siblings)
    elif (frame := _frame(value)) is not None:
        if not frame.index.equals(pd.RangeIndex(len(frame))):
            frame = frame.reset_index(names="", allow_duplicates=True)
        item = from_cells(name, from_frame(frame), "R data frame", named=True)
        yield replace(item, frame=partial(text_frame, frame))
    elif depth < 3:
        elements = value.elements()
        for key, element in elements.items():
            yield from _walk(_within(name, key), element, list(elements.values()), depth + 1)


def _seurat(name: str, value: Value) -> Iterator[Item]:
    cells = _frame(value["meta.data"])
    for key, assay in value["assays"].elements().items():
        layers = {"counts": assay["counts"]} | assay["layers"].elements()
        for layer, matrix in layers.items():
            if layer.startswith("counts") and _is_matrix(matrix) and all(_shape(matrix)):
                yield _counts(
                    _within(name, f"{key}${layer}"),
                    matrix,
                    format="Seurat object",
                    samples_in="columns",
                    rows=_members(assay["features"], layer),
                    columns=_members(assay["cells"], layer),
                )
    if cells is not None:
        yield Item(f"{name}@meta.data", frame=partial(text_frame, cells), role="metadata")


def _members(logical: Value, layer: str) -> pd.Index | None:
    """The names that a Seurat 5 assay lists for one of its layers."""
    if logical.data is None:
        return None
    names, layers = logical["dimnames"].data
    flags = np.asarray(logical.data).reshape(len(layers.data), -1)[layers.data.index(layer)]
    return as_ids(names.data)[flags]


def _within(name: str, key: str) -> str:
    return f"{name}${key}" if name else key


def _shape(value: Value) -> tuple[int, ...]:
    if value.inherits("simple_triplet_matrix"):
        return int(value["nrow"].data[0]), int(value["ncol"].data[0])
    sizes = value.slots.get("Dim", value.slots.get("dim"))
    return () if sizes is None else tuple(int(size) for size in sizes.data)


def _is_matrix(value: Value) -> bool:
    general = value.inherits("dgCMatrix", "dgRMatrix", "dgTMatrix", "dgeMatrix", "dfm")
    dense = isinstance(value.data, np.ndarray) and len(_shape(value)) == 2
    return general or dense or value.inherits("simple_triplet_matrix")


def _counts(name: str, value: Value, siblings: list[Value] | None = None, **known: Any) -> Item:
    """A matrix as a candidate. `known` holds what its container says about it."""
    if not _is_matrix(value):
        raise InputError("The object holds no count matrix. Save the counts with saveRDS.")
    numbers = next(v.data for v in (value["x"], value["v"], value) if v.data is not None)
    some = np.ma.filled(numbers[:: len(numbers) // 2**16 + 1], 0)
    whole = all_whole(some[~np.isnan(some)]) and not (some < 0).any()

    def read(request: Request) -> Block:
        block = _block(value)
        block = replace(block, **{key: v for key, v in known.items() if v is not None})
        return _with_siblings(block, siblings or [])

    return Item(name, read, strength=2 if whole else 1, columns=min(_shape(value)))


def _block(value: Value) -> Block:
    shape, x = _shape(value), value["x"].data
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
    return Block(values, _names(rows), _names(columns), "R matrix", samples_in)


def _with_siblings(block: Block, siblings: list[Value]) -> Block:
    """Attach the list's frames that have no IDs to join by, and a row for each row or column."""
    n, v = block.values.shape
    for frame in map(_frame, siblings if n != v else []):
        if frame is None or len(frame) not in (n, v) or not isinstance(frame.index, pd.RangeIndex):
            continue
        names, side = (block.rows, "row") if len(frame) == n else (block.columns, "column")
        columns = [] if names is None else [as_ids(column) for _, column in frame.items()]
        if getattr(block, f"{side}_data") is None and not any(c.isin(names).any() for c in columns):
            note = f"The list's data frame of {len(frame):,} rows was joined in row order."
            block = replace(block, notes=(*block.notes, note), **{f"{side}_data": frame})
    return block


def _names(value: Value) -> pd.Index | None:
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


def _frame(value: Value) -> pd.DataFrame | None:
    """A data frame, a Bioconductor DataFrame or a matrix of text."""
    shape = _shape(value)
    if len(shape) == 2 and isinstance(value.data, list) and not value.elements():
        rows, columns = value["dimnames"].data or (Value(), Value())
        cells = np.array(value.data, dtype=object).reshape(shape, order="F")
        names = _names(columns)
        names = [f"Rank{j + 1}" for j in range(shape[1])] if names is None else names
        return pd.DataFrame(cells, index=_names(rows), columns=names)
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
        if column.data is not None and not column.elements() and len(_shape(column)) < 2
    ]
    if not plain:
        return None
    frame = pd.DataFrame(dict(enumerate(column for _, column in plain)))
    frame = frame.set_axis([name for name, _ in plain], axis=1)
    # R numbers unnamed rows itself, and stores only how many there are.
    automatic = isinstance(rows.data, np.ndarray) and (
        np.ma.is_masked(rows.data) or np.array_equal(rows.data, np.arange(len(frame)) + 1)
    )
    return frame if automatic or rows.data is None else frame.set_axis(_names(rows))
