"""The type of a metadata column: number, date, category, ordered category or identifier.

A column carries its type in its dtype, so the type follows it through filters and files. Dates are
datetime64, categories are Categoricals, identifiers are "string" and numbers are "Float64". Plain
numbers and plain text stay as they are wherever `type_of` gives them the right type.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .column_names import is_id
from .levels import natural_order
from .wording import number_text

TYPES = ("number", "date", "category", "ordered", "identifier")
# Numbers that repeat, with no more distinct values than this, are labels: batch 1, 2, 3.
FEW_NUMBERS = 6
# A column of labels in which more than this share are distinct holds IDs or descriptions, even if a
# few happen to repeat.
DISTINCT = 0.9


def type_of(column: pd.Series) -> str:
    """Which of the `TYPES` a metadata column has."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return "ordered" if dtype.ordered else "category"
    if is_marked_identifier(column):
        return "identifier"
    if isinstance(dtype, pd.Float64Dtype):
        return "number"
    if dtype.kind == "M":
        return "date"
    distinct, filled = column.nunique(), column.count()
    if dtype.kind in "iuf" and not is_id(column.name):
        return "category" if distinct <= FEW_NUMBERS and distinct < filled else "number"
    return "identifier" if distinct > DISTINCT * filled else "category"


def is_marked_identifier(column: pd.Series) -> bool:
    """Whether the column has the "string" dtype that marks identifiers.

    From pandas 3, plain text is a StringDtype too, but its missing value is NaN rather than NA.
    """
    return isinstance(column.dtype, pd.StringDtype) and column.dtype.na_value is pd.NA


def with_type(column: pd.Series, kind: str) -> pd.Series:
    """The same values in a dtype that has the type `kind`. Nothing is parsed."""
    if type_of(column) == kind:
        return column
    if kind == "number":
        return column.astype("Float64")
    if kind == "identifier":
        return value_texts(column).astype("string")
    return labels(column).cat.as_ordered() if kind == "ordered" else labels(column)


def take_rows(metadata: pd.DataFrame | None, rows: np.ndarray) -> pd.DataFrame | None:
    """Some rows of the metadata.

    A column of numbers keeps its type, even if so few values remain that it looks like a category.
    """
    if metadata is None:
        return None
    part = metadata[rows].copy()
    for name, column in metadata.items():
        if column.dtype.kind in "iuf" and type_of(column) == "number":
            part[name] = with_type(part[name], "number")
    return part


def is_quantity(column: pd.Series) -> bool:
    """Whether a column from `variable` is a number or a date."""
    return column.dtype.kind in "fM"


def variable(column: pd.Series) -> pd.Series:
    """A metadata column as it is tested and drawn: floats, dates, or categories of text."""
    kind = type_of(column)
    if kind == "date":
        return column.dt.tz_localize(None)
    return column.astype(float) if kind == "number" else labels(column)


def to_days(column: pd.Series) -> pd.Series:
    """Dates as days since 1970. Any other column is returned as it is."""
    if column.dtype.kind != "M":
        return column
    return (column - pd.Timestamp(0)) / pd.Timedelta(days=1)


def to_dates(days: np.ndarray | pd.Series) -> pd.Series:
    """The reverse of `to_days`, to the second."""
    # pd.to_datetime(unit="s") sometimes overflows on NaN.
    seconds = np.round(np.asarray(days, float) * 86_400).astype("datetime64[s]")
    return pd.Series(
        seconds.astype("datetime64[ns]"), days.index if isinstance(days, pd.Series) else None
    )


def labels(column: pd.Series, first: Sequence[str] = ()) -> pd.Series:
    """A column as categories of text, in its own order or else the natural one.

    Any levels that are listed in `first` are moved to the front.
    """
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    codes, distinct = pd.factorize(column, sort=is_categorical)
    texts = [value_text(value) for value in distinct]
    present = dict.fromkeys(texts if is_categorical else natural_order(texts))
    order = list(dict.fromkeys(level for level in (*first, *present) if level in present))
    places = {level: place for place, level in enumerate(order)}
    codes = np.array([*(places[text] for text in texts), -1])[codes]
    values = pd.Categorical.from_codes(codes, order, is_categorical and column.dtype.ordered)
    return pd.Series(values, column.index, name=column.name, copy=False)


def summary(column: pd.Series) -> str:
    """A column's range or first levels, and how many of its values are missing."""
    values, missing = variable(column), int(column.isna().sum())
    if is_quantity(values):
        words = f"{short_text(values.min())} to {short_text(values.max())}"
    else:
        levels = values.cat.categories
        words = (" < " if values.cat.ordered else ", ").join(level[:30] for level in levels[:6])
        words += f" and {len(levels) - 6:,} more" if len(levels) > 6 else ""
    return f"{words}; {missing:,} missing" if missing else words


def short_text(value: Any, digits: int = 6) -> str:
    """A number to this many digits, or a date without its time."""
    return f"{value:%Y-%m-%d}" if isinstance(value, pd.Timestamp) else number_text(value, digits)


def value_texts(column: pd.Series) -> pd.Series:
    """A metadata column as people write it. Missing values stay missing."""
    codes, distinct = pd.factorize(column)
    texts = np.array([*map(value_text, distinct), np.nan], dtype=object)
    return pd.Series(texts[codes], column.index, object, column.name)


def value_text(value: object) -> str:
    """A value as people write it: "7" for 7.0, and "2021-09-02" for midnight on that day."""
    if isinstance(value, str):
        return value
    return f"{value:.15g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
