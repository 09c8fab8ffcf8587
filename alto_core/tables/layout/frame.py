"""A DataFrame's rows and columns sorted into IDs, annotations and counts."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...errors import InputError
from ..annotations.frames import MISSING
from ..block import Block, Request, keep, transposed
from ..ids import as_ids, as_text
from ..matrices import to_sparse
from ..wording import listed, quoted, remedy
from .facts import find_facts
from .vocabulary import are_measurements, is_id_name


def read_data_frame(frame: pd.DataFrame, request: Request) -> Block:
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
        return sparse.csr_array(numeric.sparse.to_coo())
    if len(kinds) == 1 and all(isinstance(k, np.dtype) and k.kind != "O" for k in kinds):
        return to_sparse(numeric.to_numpy())
    return to_sparse(numeric.to_numpy(dtype=float, na_value=np.nan))
