"""Tables that are already in memory: arrays, sparse matrices, DataFrames and AnnData."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from . import limits
from .annotations.frames import MISSING
from .block import Block, Request, choose, keep, to_table, transposed
from .ids import as_ids, as_text, numbered, pattern
from .layout.dialects import are_measurements
from .layout.facts import find_facts
from .layout.header import is_id_name
from .layout.trim import trim
from .table import CountTable, all_whole
from .wording import listed, quoted, remedy

_COUNTS_LAYER = pattern(r"count|umi|^raw$")


def from_object(
    data: Any, as_metadata: tuple[str, ...], as_features: tuple[str, ...]
) -> CountTable:
    """A checked table from an object with samples in rows. The object is left as it was."""
    request = Request(as_metadata=as_metadata, as_features=as_features)
    if isinstance(data, pd.DataFrame):
        return to_table(trim(_from_frame(data, request), request, "rows"))
    if hasattr(data, "obs") and hasattr(data, "layers"):
        layers = {"X": lambda: (data.X, data.var)} if data.X is not None else {}
        for name in filter(None, data.layers):
            layers[name] = partial(lambda key: (data.layers[key], data.var), name)
        if data.raw is not None:
            layers["raw.X"] = lambda: (data.raw.X, data.raw.var)
        return to_table(trim(from_layers(layers, data.obs, None), request, "rows"))
    values = to_sparse(data)
    n, v = values.shape
    return to_table(Block(values, numbered("Sample", n), numbered("Feature", v), "array"))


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
    step, slabs, nonzero = max(2**22 // max(v, 1), 1), [], 0
    for start in range(0, max(n, 1), step):
        slabs.append(sparse.csr_array(_numeric(data[start : start + step], start)))
        nonzero += slabs[-1].nnz
        limits.check_shape((n, v), nonzero)
    return slabs[0] if len(slabs) == 1 else sparse.vstack(slabs, format="csr")


def from_layers(
    layers: Mapping[str, Callable[[], tuple[Any, pd.DataFrame]]],
    obs: pd.DataFrame,
    part: str | None,
) -> Block:
    """The layer of an AnnData that holds counts. Each layer loads as its matrix and `var`."""
    names = sorted(layers, key=lambda name: (not _COUNTS_LAYER.search(name), name != "X"))
    if "X" in names and "raw.X" in names:
        names.remove("raw.X")
        names.insert(names.index("X") + 1, "raw.X")
    chosen, faults = choose(part, names), {}
    for name in [chosen] if chosen else names:
        matrix, var = layers[name]()
        values = to_sparse(matrix)
        some = values.data[: 2**20]
        if (some < 0).any():
            faults[name] = "is scaled (it has negative values)"
        elif not all_whole(some[~np.isnan(some)]):
            faults[name] = "is normalised (it has fractions)"
        # Corrected counts have fractions too, so a layer that is named or alone is accepted.
        if name not in faults or chosen or len(names) == 1 or _COUNTS_LAYER.search(name):
            notes = () if name == "X" else (f"The counts were taken from {quoted(name)}, not X.",)
            return Block(
                *(values, as_ids(obs.index), as_ids(var.index), "AnnData", "rows"),
                row_data=obs,
                column_data=var,
                notes=notes,
                part=name,
                parts=tuple(names) if len(names) > 1 else (),
            )
    found = "; ".join(f"{name} {fault}" for name, fault in faults.items()) or "it has no matrix"
    raise InputError(
        f"The AnnData holds no counts: {found}. Save the raw counts in a layer called 'counts', "
        "or name a layer with the part option to use it as it is."
    )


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


def _from_frame(frame: pd.DataFrame, request: Request) -> Block:
    """The frame's counts, apart from the rows and columns that a file's would be apart from."""
    rows, columns = as_ids(frame.index), as_ids(frame.columns)
    parsed = {
        j: _numbers(frame.iloc[:, j]) for j, t in enumerate(frame.dtypes) if t.kind not in "biuf"
    }
    text = np.zeros(len(columns), dtype=bool)
    for j, (cells, numbers) in parsed.items():
        words = cells[numbers.isna() & ~cells.isin(MISSING)]
        # A column of percentages among counts describes them.
        is_share = cells.str.endswith("%").any() and 2 * len(parsed) <= len(columns)
        text[j] = is_share or not numbers.count() or words.nunique() > numbers.count()
    used = np.ones(len(columns), dtype=bool)
    if isinstance(frame.index, pd.RangeIndex) and len(columns) > 1:
        first = as_ids(frame.iloc[:, 0])
        says_id = is_id_name(columns[0]) and columns[0].lower() != "x"
        is_index = columns[0] == "Unnamed: 0"
        if first.is_unique and (text[0] or is_index or (says_id and not is_id_name(columns[1]))):
            rows, used[0] = first, False
    names, labels = columns.to_numpy(object), rows.to_numpy(object)
    counts = (
        used & ~text & ~find_facts(names, used, text, request, are_features=True, others=labels)
    )
    numeric = frame if counts.all() and not parsed else frame.loc[:, counts].copy(deep=False)
    for place, j in enumerate(np.flatnonzero(counts).tolist()):
        if j in parsed:
            cells, numbers = parsed[j]
            if numbers.isna().any():
                i = int(numbers.isna().argmax())
                advice = remedy(are_measurements(names[counts]))
                raise InputError(
                    f"Row {quoted(rows[i])}, column {quoted(columns[j])} holds "
                    f"{quoted(cells.iloc[i])} among numbers. {advice}"
                )
            numeric.isetitem(place, numbers.to_numpy())
    block = Block(_values(numeric), rows, columns[counts], "DataFrame")
    if (side := used & ~counts).any():
        note = f"Columns taken as descriptions, not counts: {listed(names[side])}."
        block = replace(block, row_data=frame.loc[:, side], notes=(note,))
    every = np.ones(len(rows), dtype=bool)
    facts = find_facts(
        labels, every, ~every, request, are_features=False, others=names, strict=True
    )
    if not facts.any():
        return block
    note = f"Rows taken as descriptions, not counts: {listed(labels[facts])}."
    about = pd.DataFrame(transposed(keep(block, facts)).values.toarray(), columns=labels[facts])
    return replace(keep(block, ~facts), column_data=about, notes=(*block.notes, note))


def _numbers(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """A column as text, and as numbers where it has them. Among percentages, only 0 is bare."""
    cells = column.astype(object).map(as_text).astype(object)
    numbers = pd.to_numeric(cells.str.removesuffix("%"), errors="coerce")
    shares = cells.str.endswith("%") & numbers.notna()
    return cells, numbers.where(shares | (numbers == 0)) / 100 if shares.any() else numbers


def _values(numeric: pd.DataFrame) -> Any:
    kinds = set(numeric.dtypes)
    if kinds and all(isinstance(k, pd.SparseDtype) and k.fill_value == 0 for k in kinds):
        return numeric.sparse.to_coo()
    if len(kinds) == 1 and all(isinstance(k, np.dtype) and k.kind != "O" for k in kinds):
        return to_sparse(numeric.to_numpy())
    return to_sparse(numeric.to_numpy(dtype=float, na_value=np.nan))
