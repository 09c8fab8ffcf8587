"""A grid's rows and columns sorted into IDs, annotations and counts."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from ...errors import InputError
from ..block import Block, Request, choose
from ..wording import listed, quoted
from .dialects import PLAIN, Dialect, find_dialect, key
from .facts import find_facts, likely_side
from .grid import Grid
from .id_column import find_ids
from .lookalikes import refuse_descriptions, refuse_reports
from .masks import check_cells, in_use, text_columns, text_rows


def read_wide(grid: Grid, request: Request) -> Block:
    """The counts of a table that has a row or a column for each sample. The grid is used up."""
    dialect = find_dialect(grid.names)
    refuse_reports(grid, dialect)
    names = np.array(grid.names, dtype=object)
    notes = list(grid.notes)
    rows, columns = in_use(grid, notes)
    part, parts = _one_layer(grid, dialect, request, rows, columns, notes)
    columns &= np.array([key(name) not in dialect.ignored for name in names])
    text = text_columns(grid, rows, columns)
    where, ids = find_ids(grid, dialect, rows, columns, text, request.known)
    columns[where] = False
    labels = ids if ids is not None else np.full(len(rows), "", dtype=object)

    corner = names[where[0]] if where else ""
    lean = likely_side(corner, labels, names, request.samples_in or dialect.samples_in)
    facts = find_facts(names, columns, text, request, are_features=lean != "columns", others=labels)
    marks = np.array([key(name) in dialect.marks for name in names])
    facts |= marks
    if dialect.counts:
        facts &= np.array([not re.fullmatch(dialect.counts, name) for name in names])
    counts = columns & ~text & ~facts
    if dialect.counts:
        found = [re.fullmatch(dialect.counts, name) for name in names]
        others = counts & np.array([match is None for match in found])
        if (counts & ~others).any():
            notes += [f"Set aside as not counts: {listed(names[others])}."] * int(others.any())
            columns, counts = columns & ~others, counts & ~others
            names = np.array([m[1] if m else n for m, n in zip(found, names, strict=True)], object)
    if dialect is PLAIN and not (request.samples_in or request.as_features):
        refuse_descriptions(grid, counts, columns & ~counts, lean)
    if not counts.any():
        seen = f" Its cells hold text such as {quoted(grid.words[-1])}." if len(grid.words) else ""
        raise InputError(f"No column holds counts.{seen} Bring a table of plain numbers.")

    wordy = text_rows(grid, rows, counts, labels)
    row_facts = find_facts(
        labels, rows, wordy, request, are_features=lean != "rows", others=names, strict=True
    )
    body = rows & ~wordy & ~row_facts
    if not body.any():
        raise InputError("No row holds counts. Bring a table of numbers, samples by features.")
    check_cells(grid, body, counts, labels, notes)
    side = np.flatnonzero(columns & ~counts).tolist()
    top = [i for i in np.flatnonzero(rows & ~body).tolist() if not labels[i].startswith("#q2:")]
    if len(side) + len(top) > 1000:
        raise InputError("Most of this table is text. Bring the counts in a file of their own.")
    titles = [names[j] or f"Column {j + 1}" for j in side]
    for kind, aside in (("Columns", titles), ("Rows", list(labels[top]))):
        if aside:
            notes.append(f"{kind} taken as descriptions, not counts: {listed(aside)}.")
    row_data = _frame([grid.column(j)[body] for j in side], titles)
    column_data = _frame([grid.row(i)[counts] for i in top], labels[top])
    values = grid.numbers if body.all() else grid.numbers[np.flatnonzero(body)]
    return Block(
        _take_columns(values, np.flatnonzero(counts)),
        None if ids is None else pd.Index(ids[body], dtype=str),
        pd.Index(names[counts], dtype=str) if grid.header.names else None,
        dialect.name,
        dialect.samples_in,
        corner=corner,
        row_data=row_data,
        column_data=column_data,
        notes=tuple(notes),
        part=part,
        parts=parts,
        moved=(*names[columns & facts & ~text & ~marks], *labels[row_facts & ~wordy]),
    )


def _take_columns(values: sparse.csr_array, kept: np.ndarray) -> sparse.csr_array:
    """Usually only columns of text go, and then the numbers are moved, not copied."""
    first, last, places = int(kept[0]), int(kept[-1]), values.indices
    is_run = last - first + 1 == len(kept)
    if not is_run or places.min(initial=first) < first or places.max(initial=last) > last:
        return values[:, kept]
    shape = (values.shape[0], len(kept))
    places -= first
    return sparse.csr_array((values.data, places, values.indptr), shape=shape)


def _frame(columns: list[np.ndarray], names: Sequence[str] | np.ndarray) -> pd.DataFrame | None:
    return pd.DataFrame(np.column_stack(columns), columns=list(names)) if columns else None


def _one_layer(
    grid: Grid,
    dialect: Dialect,
    request: Request,
    rows: np.ndarray,
    columns: np.ndarray,
    notes: list[str],
) -> tuple[str | None, tuple[str, ...]]:
    """Narrow the masks to one of several stacked tables, which count the same reads."""
    if not dialect.stacked:
        return None, ()
    labels = grid.column([key(name) for name in grid.names].index(dialect.stacked))
    parts = tuple(part for part in pd.unique(labels[rows]) if part != dialect.stacked)
    part = choose(request.part, parts) or parts[0]
    rows &= labels == part
    columns &= grid.blanks(rows, columns)[1] < rows.sum()
    if len(parts) == 1:
        return part, ()
    notes.append(f"Of the file's {len(parts)} labels, only {quoted(part)} was read.")
    return part, parts
