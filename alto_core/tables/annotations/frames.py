"""Metadata and taxonomy frames: one type a column, and NaN for what is missing."""

import re

import numpy as np
import pandas as pd

from ..ids import as_text, distinct

MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "NULL", "null"])
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
GROUPED = r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"
DECIMAL_COMMA = r"[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+([eE][+-]?\d+)?"
SPACED = "[1-9]\\d{0,2}([ '’\xa0\u202f\u2009]\\d{3})+([.,]\\d+)?"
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
    return text.set_axis([name for name, _ in columns], axis=1)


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
    numbers = _numbers(present)
    known = dict(zip(present, present if numbers is None else numbers, strict=True))
    values = np.array(
        [known.get(word, np.nan) for word in [*words, ""]], object if numbers is None else float
    )[codes]
    whole = numbers is not None and (np.abs(values) < 2**53).all() and (values % 1 == 0).all()
    return values.astype(np.int64) if whole else values


def _numbers(words: list[str]) -> list[float] | None:
    plain, spaced = re.compile(NUMBER).fullmatch, re.compile(SPACED).fullmatch
    words = [re.sub(r"[^\d.,]", "", word) if spaced(word) else word for word in words]
    if any(_CODE.fullmatch(word) or not (plain(word) or "," in word) for word in words):
        return None
    commas = [word for word in words if "," in word]
    if all(re.fullmatch(GROUPED, word) for word in commas):
        return [float(word.replace(",", "")) for word in words]
    if all(re.fullmatch(DECIMAL_COMMA, word) for word in commas):
        return [float(w.replace(".", "").replace(",", ".") if "," in w else w) for w in words]
    return None
