"""The second step of reading: the counts that a layout describes. Nothing is guessed here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...tables.matrices import take
from ...tables.metadata.frames import beside
from ...tables.wording import quoted
from ..block import Block
from .grid import Grid, as_cells
from .guess import FORMAT
from .masks import TEXT, check_cells
from .roles import Layout, Lines

# A function that gives, as text, the cells where some rows and some columns cross.
Window = Callable[[Any, Any], np.ndarray]
_MOST_DESCRIPTIONS = 1000


def apply_layout(grid: Grid, layout: Layout) -> Block:
    """The grid's counts and their annotations, oriented as in the file."""
    rows, columns = layout.rows, layout.columns
    if not columns.counts.any():
        seen = f" Its cells hold text such as {quoted(grid.words[-1])}." if len(grid.words) else ""
        raise InputError(f"No column holds counts.{seen} Bring a table of plain numbers.")
    if not rows.counts.any():
        raise InputError("No row holds counts. Bring a table of numbers, samples by features.")
    if (first := rows.counts.argmax()) < grid.header.start:
        raise InputError(f"Row {first + 1} is above the header, so it cannot be counts.")
    notes = check_cells(grid, rows.counts, columns.counts, rows.names)
    layout = replace(layout, notes=(*layout.notes, *notes))
    return apply_to_matrix(Block(grid.numbers, None, None, layout.format), layout, grid.window)


def apply_to_matrix(block: Block, layout: Layout, window: Window | None = None) -> Block:
    rows, columns = layout.rows, layout.columns
    window = window or partial(matrix_window, block.values)
    top, side = rows.having("metadata", "taxonomy"), columns.having("metadata", "taxonomy")
    if len(top) + len(side) > _MOST_DESCRIPTIONS:
        raise InputError("Most of this table is text. Bring the counts in a file of their own.")
    i, j = np.flatnonzero(rows.counts), np.flatnonzero(columns.counts)
    moved = [
        lines.title(k)
        for lines, places in ((columns, side), (rows, top))
        for k in places
        if lines.marks[k].reason not in (TEXT.reason, FORMAT.reason)
    ]
    return replace(
        block,
        values=take(block.values, i, j),
        rows=rows.ids if rows.marks or block.rows is None else block.rows,
        columns=columns.ids if columns.marks or block.columns is None else block.columns,
        row_data=_annotations(block.row_data, rows, columns, side, lambda: window(i, side)),
        column_data=_annotations(block.column_data, columns, rows, top, lambda: window(top, j).T),
        format=layout.format,
        samples_in=layout.samples_in,
        can_flip=layout.can_flip,
        notes=(*rows.notes(), *columns.notes(), *layout.notes),
        part=layout.part,
        parts=layout.parts,
        moved=tuple(moved),
    )


def matrix_window(values: Any, rows: Any, columns: Any) -> np.ndarray:
    return as_cells(take(values, np.asarray(rows, int), np.asarray(columns, int)))


def _annotations(
    held: pd.DataFrame | None, lines: Lines, others: Lines, aside: list[int], cells: Callable
) -> pd.DataFrame | None:
    """The annotations of those `lines` that are counts.

    They are the format's own, `held`, and a column for each of the `others` that is listed in
    `aside`. `cells` gives the text of those.
    """
    held = held if held is None or lines.counts.all() else held[lines.counts]
    if not aside:
        return held
    return beside(held, pd.DataFrame(cells(), columns=[others.title(k) for k in aside]))
