"""Metadata and taxonomy frames: one type a column, and NaN for what is missing."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError
from ..column_types import value_texts, with_type
from ..ids import as_text, distinct
from ..levels import natural_order
from .parsing import (
    MAX_SORTED_LEVELS,
    Conventions,
    UndecidedDates,
    about,
    guess,
    numbers_or_text,
    spelling_notes,
    to_numbers,
    unparsed_notes,
)
from .parsing import MISSING as MISSING


@dataclass(frozen=True, eq=False)
class TypedMetadata:
    """Metadata with a type for each column, and notes on how it was read.

    `text` keeps the original cells of the columns where parsing changed how they are written.
    """

    metadata: pd.DataFrame | None = None
    text: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()


def text_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame as text. Its index becomes the first column, unless it only numbers the rows."""
    columns = [(as_text(name), values) for name, values in frame.items()]
    if not frame.index.equals(pd.RangeIndex(len(frame))) or frame.index.name:
        columns.insert(0, (as_text(frame.index.name), frame.index))
    text = pd.DataFrame(
        {i: [as_text(value) for value in values] for i, (_, values) in enumerate(columns)},
        dtype=object,
    )
    for i, (_, values) in enumerate(columns):
        if isinstance(factor := values.dtype, pd.CategoricalDtype):
            levels = dict.fromkeys([*map(as_text, factor.categories), ""])
            text[i] = pd.Categorical(text[i], list(levels), ordered=factor.ordered)
    return text.set_axis([name for name, _ in columns], axis=1)


def type_metadata(
    frame: pd.DataFrame | None, index: pd.Index, declared: Mapping[str, str] | None = None
) -> TypedMetadata:
    """The frame's rows under `index`, with each column's type guessed and empty columns left out.

    `declared` holds the types that QIIME 2's directive gives.
    """
    columns, declared = _columns(frame, index), declared or {}
    texts = {
        name: as_labels(column, keep_na=declared.get(name) == "categorical")
        for name, column in columns.items()
        if not _is_numeric(column)
    }
    conventions, written, notes = Conventions(list(texts.values())), {}, []
    for name, text in texts.items():
        # Clusters and subjects are often numbered, so numbers stay labels if the file says that the
        # column is categorical.
        is_factor = columns[name].dtype == "category" or declared.get(name) == "categorical"
        try:
            values = guess(text, conventions, may_be_number=not is_factor)
        except UndecidedDates as question:
            values = value_texts(text).astype("string")
            notes.append(str(question))
        if declared.get(name) == "numeric":
            with suppress(InputError):
                values = with_type(to_numbers(text, conventions), "number")
        if kept := [level for level in text.cat.categories if level in MISSING]:
            notes.append(f"{about(name)} {kept[0]} is a level, as in QIIME 2. Blank is missing.")
        if values.dtype.kind == "O":
            notes += spelling_notes(text)
        columns[name] = values
        if values.dtype.kind in "iufM" and not value_texts(values).equals(value_texts(text)):
            written[name] = text
            notes += unparsed_notes(text, values)
    return TypedMetadata(_frame(columns, index), _frame(written, index), tuple(notes))


def tidy(frame: pd.DataFrame | None, index: pd.Index) -> pd.DataFrame | None:
    """A taxonomy's rows under `index`, as numbers or text, without empty columns."""
    columns = _columns(frame, index)
    for name, column in columns.items():
        if not _is_numeric(column):
            text = as_labels(column, in_order=False)
            columns[name] = (
                value_texts(text) if column.dtype == "category" else numbers_or_text(text)
            )
    return _frame(columns, index)


def as_labels(column: pd.Series, *, keep_na: bool = False, in_order: bool = True) -> pd.Series:
    """A column as categories of text.

    A factor keeps the order of its levels, unless it is unordered and they are merely alphabetical.
    """
    factor = column.dtype if isinstance(column.dtype, pd.CategoricalDtype) else None
    try:
        codes, cells = pd.factorize(column, sort=factor is not None)
    except TypeError:  # Cells that hold lists.
        codes, cells = pd.factorize(column.map(as_text))
    words = [as_text(cell) for cell in cells]
    levels = [w for w in dict.fromkeys(words) if w and (keep_na or w not in MISSING)]
    is_ordered = bool(factor is not None and factor.ordered)
    is_own = factor is not None and levels not in (sorted(levels), sorted(levels, key=str.casefold))
    if in_order and not (is_ordered or is_own) and len(levels) <= MAX_SORTED_LEVELS:
        levels = natural_order(levels)
    places = pd.Index([*levels], dtype=object).get_indexer(pd.Index([*words, ""], dtype=object))
    values = pd.Categorical.from_codes(places[codes], pd.Index(levels, dtype=object), is_ordered)
    return pd.Series(values, column.index, name=column.name)


def beside(*frames: pd.DataFrame | None) -> pd.DataFrame | None:
    """Frames with the same rows, side by side."""
    present = [f.reset_index(drop=True) for f in frames if f is not None and f.shape[1]]
    return pd.concat(present, axis=1) if present else None


def _is_numeric(column: pd.Series) -> bool:
    return isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"


def _columns(frame: pd.DataFrame | None, index: pd.Index) -> dict[str, pd.Series]:
    if frame is None:
        return {}
    names = distinct(as_text(name) or f"Column {i + 1}" for i, name in enumerate(frame.columns))
    return {name: frame.iloc[:, i].set_axis(index).rename(name) for i, name in enumerate(names)}


def _frame(columns: dict[str, pd.Series], index: pd.Index) -> pd.DataFrame | None:
    kept = {name: column for name, column in columns.items() if column.count()}
    return pd.DataFrame(kept, index=index) if kept else None
