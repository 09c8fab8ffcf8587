"""A sheet or a matrix read from start to end: guess, correct, ask about any doubt, and apply."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from ...errors import AmbiguousInput, DoubtfulLines, InputError
from ...tables.preview import Line, Preview
from ..block import Block, Request
from ..formats.cells import Cells
from .apply import Window, apply_layout, apply_to_matrix, matrix_window
from .grid import read_grid
from .guess import guess_layout, guess_matrix
from .header import Header, choose_header
from .long import read_long
from .lookalikes import refuse_distances
from .roles import CHOSEN, Layout, Lines, Mark, correct

_FIRST, _LAST, _MOST_SHOWN, _MOST_NAMES, _LONGEST = 4, 1, 60, 100_000, 60
_MOST_LETTERS = 2_000_000


def read_sheet(cells: Cells, header: Header | None, request: Request) -> Block:
    """The sheet's counts.

    For a long table, or one of several files to be merged, the user's corrections are not yet
    applied: the caller must pass the result on to `read_matrix`.
    """
    with errors_with_preview(_top(cells.head)):
        grid = read_grid(cells, header or choose_header(cells.head, request.known, request.header))
        if block := read_long(grid):
            return block
        layout = guess_layout(grid, request)
    if request.is_one_sample:
        return apply_layout(grid, layout)
    with errors_with_preview(_preview(layout, grid.window)):
        layout = correct(layout, request)
    with errors_with_preview(sheet := _preview(layout, grid.window)):
        if layout.rows.counts.any() and layout.columns.counts.any():
            _ask_if_unclear(grid.numbers, layout, request, sheet)
        return replace(apply_layout(grid, layout), sheet=sheet)


def read_matrix(block: Block, request: Request) -> Block:
    frames = {"row_data": block.row_data, "column_data": block.column_data}
    held = {name: frame for name, frame in frames.items() if frame is not None}
    others = {name for frame in held.values() for name in frame.columns} - {*request.as_features}
    layout = correct(guess_matrix(block, request), request, others)
    sheet = _with_names(_preview(layout, partial(matrix_window, block.values)))
    with errors_with_preview(sheet):
        _ask_if_unclear(block.values, layout, request, sheet)
    kept = {name: frame.loc[:, ~frame.columns.isin(request.ignore)] for name, frame in held.items()}
    return replace(apply_to_matrix(replace(block, **kept), layout), sheet=sheet)


@contextmanager
def errors_with_preview(sheet: Preview | None) -> Iterator[None]:
    """Attach this preview to any InputError that is raised within and has none."""
    try:
        yield
    except InputError as error:
        error.sheet = error.sheet or sheet
        raise


def _ask_if_unclear(values: object, layout: Layout, request: Request, sheet: Preview) -> None:
    sides = {"rows": layout.rows, "columns": layout.columns}
    corner = [row[:6] for row in sheet.cells[:6]]
    if not (request.samples_in or request.is_counts):
        refuse_distances(values, layout)
    if not layout.samples_in:
        choices = {
            side: f"{one.counts.sum():,} samples, such as {one.title(_first(one))[:30]}"
            for side, one in sides.items()
        }
        question = "Are the samples in the rows or in the columns?"
        raise AmbiguousInput(question, "samples_in", choices, corner)
    doubts = {
        layout.address(lines, i): lines.marks[i].reason
        for lines in sides.values()
        for i in lines.having("doubtful")[:_MOST_SHOWN]
    }
    if doubts:
        raise DoubtfulLines(doubts, corner)


def _first(lines: Lines) -> int:
    return int(lines.counts.argmax())


def _preview(layout: Layout, window: Window) -> Preview:
    """The corners of the counts, and the rows and columns that are not plain counts."""
    sides = layout.rows, layout.columns
    # If several columns are marked, show fewer columns of counts, to leave room for them.
    is_crowded = len(layout.columns.marks) > 2
    places = _worth_showing(sides[0], _FIRST), _worth_showing(sides[1], 2 if is_crowded else _FIRST)
    rows, columns = (
        tuple(
            Line(i + 1, _short(lines.names[i]), *lines.marks.get(i, Mark("counts", ""))[:2])
            for i in shown
        )
        for lines, shown in zip(sides, places, strict=True)
    )
    cells = tuple(tuple(map(_short, row)) for row in window(*places))
    shape = len(layout.rows.names), len(layout.columns.names)
    names = _searchable(layout.rows), _searchable(layout.columns)
    row_roles, column_roles = (
        {int(i) + 1: mark.role for i, mark in lines.marks.items() if mark.role != "counts"}
        for lines in sides
    )
    return Preview(rows, columns, cells, shape, *names, row_roles, column_roles)


def _searchable(lines: Lines) -> tuple[str, ...]:
    """The names for the preview's search.

    They are shortened only if there is no room, because a correction needs a whole name.
    """
    names = lines.names[:_MOST_NAMES]
    longest = max(_LONGEST, _MOST_LETTERS // max(len(names), 1))
    return tuple(_short(name, longest) for name in names)


def _worth_showing(lines: Lines, first: int) -> list[int]:
    counts, seen = np.flatnonzero(lines.counts).tolist(), Counter[Mark]()
    shown = {*counts[:first], *counts[-_LAST:]}
    for i, mark in sorted(lines.marks.items()):
        seen[mark] += 1
        is_wanted = mark.role in ("doubtful", "metadata", "taxonomy", "total")
        # A format may set aside thousands of rows for one reason. Five are enough to show what they
        # are.
        if seen[mark] <= (_MOST_SHOWN if is_wanted or mark.reason == CHOSEN else 5):
            shown.add(i)
    return sorted(shown)


def _with_names(sheet: Preview) -> Preview:
    """Add a row and a column of names to a matrix's preview, so that it looks like a sheet."""
    names = (Line(0, "", "names"),)
    top = ("", *(column.name for column in sheet.columns))
    cells = (top, *((row.name, *rest) for row, rest in zip(sheet.rows, sheet.cells, strict=True)))
    return replace(sheet, rows=names + sheet.rows, columns=names + sheet.columns, cells=cells)


def _top(head: list[list[str]]) -> Preview:
    """The first rows as they stand, for a sheet that has no layout yet."""
    width = max(map(len, head), default=0)
    cells = tuple(tuple(map(_short, (row[:8] + [""] * 8)[: min(width, 8)])) for row in head[:12])
    rows = tuple(Line(i + 1, "", "") for i in range(len(cells)))
    columns = tuple(Line(j + 1, "", "") for j in range(min(width, 8)))
    return Preview(rows, columns, cells, (len(head), width))


def _short(text: str, longest: int = _LONGEST) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
