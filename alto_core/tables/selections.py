"""Named sets of samples, as metadata columns whose values are "selected" and "not selected"."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from ..errors import InputError
from .table import CountTable
from .wording import quoted

Selections = Mapping[str, tuple[str, ...]]
SELECTED = "selected"
_LEVELS = (f"not {SELECTED}", SELECTED)


def with_selections(table: CountTable, selections: Selections) -> CountTable:
    """The table with a column for each selection. A column that it already has is left alone."""
    metadata = pd.DataFrame(index=table.samples) if table.metadata is None else table.metadata
    new = {name: _column(table, ids) for name, ids in selections.items() if name not in metadata}
    if not new:
        return table
    return replace(table, metadata=pd.concat([metadata, pd.DataFrame(new)], axis=1))


def without_selections(table: CountTable, selections: Selections) -> CountTable:
    """Undo `with_selections`."""
    return without_columns(table, [n for n, ids in selections.items() if _holds(table, n, ids)])


def without_columns(table: CountTable, names: Collection[str]) -> CountTable:
    if table.metadata is None or not names:
        return table
    rest = table.metadata.drop(columns=list(names), errors="ignore")
    return replace(table, metadata=rest if rest.shape[1] else None)


def selected_ids(table: CountTable, names: Collection[str]) -> dict[str, tuple[str, ...]]:
    """The selections that these columns hold, with only the samples that the table has."""
    if (metadata := table.metadata) is None:
        return {}
    return {n: tuple(table.samples[metadata[n] == SELECTED]) for n in names if n in metadata}


def check_names(table: CountTable, selections: Selections) -> None:
    """Refuse a selection that has the name of one of the table's own columns."""
    for name, ids in selections.items():
        if table.metadata is not None and name in table.metadata and not _holds(table, name, ids):
            raise InputError(
                f"{quoted(name)} names both a metadata column and a selection of samples. "
                "Rename the column in its file, or remove the selection."
            )


def _column(table: CountTable, ids: tuple[str, ...]) -> pd.Series:
    codes = table.samples.isin(ids).astype(int)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(_LEVELS)), table.samples)


def _holds(table: CountTable, name: str, ids: tuple[str, ...]) -> bool:
    if table.metadata is None or name not in table.metadata:
        return False
    return table.metadata[name].tolist() == _column(table, ids).tolist()
