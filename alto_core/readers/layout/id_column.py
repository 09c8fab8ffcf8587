"""Which column of a count table names its rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...tables.ids import as_channels, pattern, stem
from ..vocabulary import FEATURE_WORD, SAMPLE_WORD, is_id_name
from .dialects import Dialect, key
from .grid import Grid

_ROW_NUMBER = pattern(r"|(?-i:X)|index|unnamed: 0|\.\.\.1|#|no\.?|row")


def find_ids(
    grid: Grid,
    dialect: Dialect,
    rows: np.ndarray,
    columns: np.ndarray,
    text: np.ndarray,
    known: frozenset[str],
) -> tuple[list[int], np.ndarray | None]:
    """The columns that hold IDs, with the main one first, and every row's ID."""
    names = grid.names
    if dialect.ids:
        j = [key(name) for name in names].index(dialect.ids)
        return [j], grid.column(j)
    first, *rest = np.flatnonzero(columns).tolist()
    ids = grid.column(first)
    if rest and text[first] and text[rest[0]] and rows.sum() <= 192:
        pairs = ids + " " + grid.column(rest[0])
        if as_channels(pairs[rows]) is not None:
            return [first, rest[0]], pairs

    def is_unique(j: int) -> bool:
        # Some blanks are allowed, since a row of totals or metadata may be labelled in another
        # column.
        filled = pd.Index(grid.column(j)[rows & (grid.column(j) != "")])
        return filled.is_unique and len(filled) > 0.6 * rows.sum()

    def says_id(j: int) -> bool:
        return bool(SAMPLE_WORD.fullmatch(names[j]) or FEATURE_WORD.fullmatch(names[j]))

    others = [j for j in rest if text[j] or (j in grid.exact_text and says_id(j))][:20]
    if text[first] or _numbers_are_ids(grid, first, rest, ids[rows], known):
        numbering = is_row_number(names[first], ids[rows])
        if numbering and others and others[0] == rest[0] and is_unique(rest[0]):
            return [rest[0], first], grid.column(rest[0])
        # If the first column repeats, as a group or a phylum does, look for a unique column that is
        # named like IDs. Repeats in a column called "sample" stay, and are reported later.
        better = [] if key(names[first]).startswith("sample") else list(filter(says_id, others))
        for j in filter(is_unique, better if better and not is_unique(first) else []):
            return [j], grid.column(j)
        return [first], ids
    for j in filter(is_unique, others):
        return [j], grid.column(j)
    return [], None


def is_row_number(name: str, values: Sequence[str] | np.ndarray) -> bool:
    """Whether a column only numbers the rows, as R and pandas write by default."""
    if not _ROW_NUMBER.fullmatch(name) or not len(values) or values[0] not in ("0", "1"):
        return False
    return all(value == str(i) for i, value in enumerate(values, int(values[0])))


def _numbers_are_ids(
    grid: Grid, j: int, rest: list[int], values: np.ndarray, known: frozenset[str]
) -> bool:
    name = grid.names[j]
    if not rest:
        return False
    if grid.header.names:
        if is_id_name(name):
            return True
        if stem(name) in {stem(grid.names[k]) for k in rest[:20]}:
            return False
    if not pd.Index(values).is_unique:
        return False
    if any(len(value) > 1 and value[0] == "0" and value.isdigit() for value in values):
        return True
    if grid.header.names and sum(value in known for value in values) > 0.8 * len(values):
        return True
    numbers = pd.to_numeric(values, errors="coerce")
    return len(values) > 4 and bool((np.diff(numbers) > 0).all())
