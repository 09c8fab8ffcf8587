"""Change the types of a table's metadata columns, and the order of their levels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from ..errors import InputError
from .column_types import (
    TYPES,
    is_marked_identifier,
    labels,
    type_of,
    value_text,
    value_texts,
    with_type,
)
from .metadata.dates import ORDERS
from .metadata.frames import type_metadata
from .metadata.parsing import (
    Conventions,
    UndecidedDates,
    about,
    holds_dates,
    to_dates,
    to_numbers,
    unparsed_notes,
)
from .table import CountTable
from .wording import listed, quoted

SETTABLE = (*TYPES, *(f"date-{order}" for order in ORDERS))


def column_types(table: CountTable) -> dict[str, str]:
    """Each metadata column's type: "number", "date", "category", "ordered" or "identifier"."""
    metadata = table.metadata
    return {} if metadata is None else {str(n): type_of(c) for n, c in metadata.items()}


def set_types(
    table: CountTable,
    types: Mapping[str, str] | None = None,
    *,
    orders: Mapping[str, Sequence[str]] | None = None,
) -> CountTable:
    """A copy of the table with other types for some metadata columns.

    Each column is read again from the text of its file, so any change can be undone.

    Parameters
    ----------
    table : CountTable
        The table, with metadata.
    types : dict, optional
        Maps a column to "number", "date", "category", "ordered" or "identifier". Where a date such
        as 02/09/2021 can be read in two ways, use "date-dmy", "date-mdy" or "date-ymd".
    orders : dict, optional
        Maps a column to its levels, in order. Levels that are left out come last. The column
        becomes an ordered category, unless `types` says "category".
    """
    types, orders = types or {}, orders or {}
    if not (names := list(dict.fromkeys([*types, *orders]))):
        return table
    for name in names:
        check_column(table, name)
    assert table.metadata is not None
    columns = dict(table.metadata.items())
    texts = {} if table.metadata_text is None else dict(table.metadata_text.items())
    notes, conventions = list(table.notes), _conventions(table)
    for name in names:
        text, kind = written(table, name), types.get(name, "ordered")
        values = _convert(columns[name], text, kind, conventions)
        if name in orders:
            values = _in_order(values, [value_text(level) for level in orders[name]])
        columns[name], texts[name] = values, text
        notes = [note for note in notes if not note.startswith(about(name))]
        notes += unparsed_notes(text, values)
    return replace(
        table,
        metadata=pd.DataFrame(columns, table.samples),
        metadata_text=pd.DataFrame(texts, table.samples),
        notes=tuple(notes),
    )


def check_column(table: CountTable, name: str) -> None:
    if table.metadata is None or name not in table.metadata:
        known = "" if table.metadata is None else f" It has {listed(table.metadata, 20)}."
        raise InputError(f"The metadata has no column {quoted(name)}.{known}")


def written(table: CountTable, name: str) -> pd.Series:
    """A metadata column as its file wrote it, as categories of text."""
    assert table.metadata is not None
    text = table.metadata_text
    if text is not None and name in text and table.samples.isin(text.index).all():
        return labels(text[name].loc[table.samples])
    return labels(table.metadata[name])


def undecided_dates(table: CountTable) -> dict[str, UndecidedDates]:
    """The columns of dates that are unused until the user says how to read them."""
    questions = {}
    for name, column in () if table.metadata is None else table.metadata.items():
        if is_marked_identifier(column) and holds_dates(text := labels(column)):
            try:
                to_dates(text, Conventions([]))
            except UndecidedDates as question:
                questions[str(name)] = question
            except InputError:
                continue
    return questions


def guess_text_columns(table: CountTable) -> CountTable:
    """Give types to a table stored by Alto 0.1.0, which kept all but plain numbers as text."""
    if table.metadata is None:
        return table
    text = table.metadata.select_dtypes(exclude="number")
    # If 0.1.0 stored numbers as text, the column was an R factor or was declared categorical, so it
    # stays text.
    factors = [n for n, c in text.items() if pd.to_numeric(c, errors="coerce").count() == c.count()]
    typed = type_metadata(text.drop(columns=factors), table.samples)
    metadata = table.metadata.copy()
    for name, column in () if typed.metadata is None else typed.metadata.items():
        metadata[name] = column
    notes = (*table.notes, *typed.notes)
    return replace(table, metadata=metadata, metadata_text=typed.text, notes=notes)


def _conventions(table: CountTable) -> Conventions:
    return Conventions(
        [] if table.metadata_text is None else [c for _, c in table.metadata_text.items()]
    )


def _convert(column: pd.Series, text: pd.Series, kind: str, conventions: Conventions) -> pd.Series:
    if kind not in SETTABLE:
        raise InputError(f"A column's type is one of {', '.join(SETTABLE)}, not {quoted(kind)}.")
    before = type_of(column)
    if kind == "identifier":
        return value_texts(text).astype("string")
    if kind == "number":
        return with_type(
            column if column.dtype.kind in "iuf" else to_numbers(text, conventions), kind
        )
    if kind.startswith("date"):
        return column if before == kind else to_dates(text, conventions, kind[5:])
    levels = labels(column) if before in ("category", "ordered") else text
    if before == "date":
        levels = labels(text, text[column.sort_values().index].dropna().unique().tolist())
    return levels.cat.as_ordered() if kind == "ordered" else levels.cat.as_unordered()


def _in_order(values: pd.Series, order: list[str]) -> pd.Series:
    if values.dtype != "category":
        raise InputError(f"{about(values.name)} levels have an order only if it is a category.")
    if unknown := [level for level in order if level not in values.cat.categories]:
        raise InputError(
            f"{about(values.name)} there is no level {quoted(unknown[0])}. "
            f"It holds {listed(values.cat.categories, 20)}."
        )
    return labels(values, order)
