"""Which of a grid's rows and columns are in use, which are text, and whether the rest are sound."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ..annotations.frames import MISSING
from ..annotations.lineage import rank_columns
from ..ids import pattern
from ..wording import counted, listed, quoted, remedy
from .grid import Grid
from .vocabulary import are_measurements

_REMARK = pattern(r"taxonomy|lineage|description|notes?|comments?|remarks?")
_STAND_INS = frozenset(["-", "–", "--", ".", "?", "ND", "nd", "n.d.", "n.a.", "failed", "#DIV/0!"])


def in_use(grid: Grid, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Masks without blank rows and columns, remarks, and repeats of the header."""
    n, width = grid.numbers.shape
    by_row, by_column = grid.blanks(np.ones(n, bool), np.ones(width, bool))
    rows = by_row < width
    columns = (by_column < n) | np.array([bool(name) for name in grid.names])
    if not rows.any():
        raise InputError("There are no rows under the header. Bring a table of counts.")
    first = grid.column(int(np.argmax(columns)))
    alone = rows & (by_row == width - 1) & (first != "") & (columns.sum() > 1)
    # Where people leave zeros blank, a name alone on its row is a row of zeros.
    gaps = (by_row[rows & ~alone] > (by_column == n).sum()).mean() if (rows & ~alone).any() else 1
    inner = np.arange(n) < n - np.argmax((rows & ~alone)[::-1])
    remarks = alone & ((grid.lengths == 1) | ((gaps < 0.1) & ~inner))
    for i in np.flatnonzero(rows & (by_row > 0)):
        remarks[i] |= first[i].startswith("#") and (alone[i] or grid.lengths[i] != width)
    lines = [*grid.header.skipped, *first[remarks]]
    if lines := [line for line in lines if not line.startswith(("#", "sep="))]:
        notes.append(f"Skipped lines that are not part of the table: {listed(lines, 3)}.")
    if grid.header.names:
        for i in np.flatnonzero(first == grid.names[int(np.argmax(columns))])[:1000]:
            remarks[i] |= list(grid.row(i)) == grid.names
    return rows & ~remarks, columns


def text_columns(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Columns of words. A few words among numbers are mistakes, and do not make one."""
    mine, width = rows[grid.word_rows], len(columns)
    words = np.bincount(grid.word_columns[mine], minlength=width)
    numbers = rows.sum() - words - grid.blanks(rows, columns)[1]
    text = (words > 0) & (numbers == 0)
    mixed = mine & ((words > numbers) & ~text)[grid.word_columns] & ~_among(grid, MISSING)
    codes = pc.dictionary_encode(grid.words.filter(mixed)).indices.to_numpy().astype(np.int64)
    kinds = pd.unique(codes * width + grid.word_columns[mixed]) % width
    text |= np.bincount(kinds, minlength=width) > numbers
    for j in np.flatnonzero(numbers == 0):
        name = grid.names[j]
        text[j] |= bool(not grid.header.names or rank_columns([name]) or _REMARK.fullmatch(name))
    return text & columns


def _among(grid: Grid, words: frozenset[str]) -> np.ndarray:
    return pc.is_in(grid.words, pa.array(words)).to_numpy(zero_copy_only=False)


def text_rows(grid: Grid, rows: np.ndarray, counts: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Rows above or below the counts that have only words, such as each sample's group."""
    mine = counts[grid.word_columns]
    words = np.bincount(grid.word_rows[mine], minlength=len(rows))
    # A named row of nothing but dashes is a sample or feature whose counts are missing.
    stand_ins = _among(grid, _STAND_INS) & (ids != "")[grid.word_rows]
    real = np.bincount(
        grid.word_rows[mine & ~_among(grid, MISSING) & ~stand_ins], minlength=len(rows)
    )
    wordy = rows & (real > 0) & (words + grid.blanks(rows, counts)[0] == counts.sum())
    idle = wordy | ~rows
    at_edges = np.logical_and.accumulate(idle) | np.logical_and.accumulate(idle[::-1])[::-1]
    return wordy & at_edges & (words > 1)


def check_cells(
    grid: Grid, rows: np.ndarray, columns: np.ndarray, ids: np.ndarray, notes: list[str]
) -> None:
    stray = rows[grid.word_rows] & columns[grid.word_columns]
    if stray.any():
        at = int(np.argmax(stray))
        i, j = grid.word_rows[at], grid.word_columns[at]
        row = (
            f"Row {quoted(ids[i])} (line {grid.lines[i]:,})" if ids[i] else f"Line {grid.lines[i]}"
        )
        column = quoted(grid.names[j]) if grid.names[j] else j + 1
        advice = remedy(are_measurements(np.array(grid.names, dtype=object)[columns]))
        raise InputError(
            f"{row}, column {column} holds {quoted(grid.words[at])} among numbers. {advice}"
        )
    blanks = int(grid.blanks(rows, columns)[0].sum())
    short = rows & (grid.lengths <= np.flatnonzero(columns)[-1])
    absent = (columns.sum() - np.cumsum(columns)[grid.lengths[short] - 1]).sum()
    # Rows may stop early where zeros are left blank; elsewhere the file was cut short.
    if short.any() and blanks == absent:
        i = np.argmax(short)
        raise InputError(
            f"Line {grid.lines[i]:,} has only {grid.lengths[i]:,} of {len(columns):,} cells. "
            "Fill in the rest, or copy the file again if it was cut short."
        )
    if blanks:
        notes.append(f"Read {counted(blanks, 'blank cell')} as 0.")
