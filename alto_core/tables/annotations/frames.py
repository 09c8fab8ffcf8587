"""Metadata and taxonomy frames: one type a column, and NaN for what is missing."""

import re
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd

from ..ids import as_text, distinct, pattern
from ..numbers import all_numbers

MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "NULL", "null"])
# INSDC's terms and a spreadsheet's errors. Among words they may be levels; among numbers, gaps.
_GAP = pattern(
    r"not (applicable|collected|provided)|missing(: .*)?|restricted access|#(DIV/0|VALUE|NUM|REF)!"
)
# Leading zeros, more digits than a float holds, or a well such as 1E5.
_CODE = re.compile(r"0\d+|\d{16,}|\d+E\d{1,2}")


def text_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame as text, with an index that says anything as its first column."""
    columns = [(as_text(name), values) for name, values in frame.items()]
    if not frame.index.equals(pd.RangeIndex(len(frame))) or frame.index.name:
        columns.insert(0, (as_text(frame.index.name), frame.index))
    text = pd.DataFrame(
        {i: [as_text(value) for value in values] for i, (_, values) in enumerate(columns)},
        dtype=object,
    )
    factors = [i for i, (_, values) in enumerate(columns) if values.dtype == "category"]
    return text.astype(dict.fromkeys(factors, "category")).set_axis(
        [name for name, _ in columns], axis=1
    )


def tidy(frame: pd.DataFrame | None, index: pd.Index) -> pd.DataFrame | None:
    """The frame's rows under `index`, typed, without empty columns; None if nothing is left."""
    if frame is None:
        return None
    names = distinct(as_text(name) or f"Column {i + 1}" for i, name in enumerate(frame.columns))
    columns = {name: _typed(frame.iloc[:, i]) for i, name in enumerate(names)}
    kept = {name: values for name, values in columns.items() if not pd.isna(values).all()}
    return pd.DataFrame(kept, index=index) if kept else None


def beside(*frames: pd.DataFrame | None) -> pd.DataFrame | None:
    """Frames with the same rows, side by side."""
    present = [f.reset_index(drop=True) for f in frames if f is not None and f.shape[1]]
    return pd.concat(present, axis=1) if present else None


def _typed(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return column.to_numpy()
    try:
        codes, levels = pd.factorize(column)
    except TypeError:  # Cells that hold lists.
        codes, levels = pd.factorize(column.map(as_text))
    words = [as_text(level) for level in levels]
    present = [word for word in words if word not in MISSING]
    filled = list(filterfalse(_GAP.fullmatch, present))
    # Clusters and subjects are often numbered. A file that calls them categories is believed.
    is_text = column.dtype == "category" or not filled or any(map(_CODE.fullmatch, filled))
    numbers = None if is_text else all_numbers(filled)
    known: dict[str, Any] = (
        {word: word for word in present}
        if numbers is None
        else dict(zip(filled, numbers, strict=True))
    )
    values = np.array(
        [known.get(word, np.nan) for word in [*words, ""]], object if numbers is None else float
    )[codes]
    whole = numbers is not None and (np.abs(values) < 2**53).all() and (values % 1 == 0).all()
    return values.astype(np.int64) if whole else values
