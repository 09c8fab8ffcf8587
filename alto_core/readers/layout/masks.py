"""Find a grid's unused lines and its lines of text, and check that the rest hold only numbers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ...tables.ids import pattern, stem
from ...tables.lineage import rank_columns
from ...tables.metadata.frames import MISSING
from ...tables.wording import counted, quoted, remedy
from ..vocabulary import are_measurements
from .grid import Grid
from .names import series
from .roles import WORDS, Finding, Lines, Mark

_REMARK = pattern(r"taxonomy|lineage|description|notes?|comments?|remarks?")
_PLACEHOLDERS = frozenset(
    ["-", "–", "--", ".", "?", "ND", "nd", "n.d.", "n.a.", "failed", "#DIV/0!"]
)
TEXT = Mark("metadata", WORDS)
BLANK = Mark("ignored", "empty", False)
_TITLE = Mark("ignored", "a title or a remark")
_COMMENT = Mark("ignored", "a comment", False)


def in_use(grid: Grid) -> tuple[Lines, Lines]:
    """The rows and columns, with marks on blanks, titles, the header and repeats of the header."""
    n, width = grid.numbers.shape
    by_row, by_column = grid.blanks(np.ones(n, bool), np.ones(width, bool))
    if (by_row == width).all():
        raise InputError("There are no rows under the header. Bring a table of counts.")
    names = np.array(grid.names, dtype=object)
    columns = Lines("column", names, is_named=bool(grid.header.names))
    columns = columns.marked([((by_column == n) & (names == ""), BLANK)])
    left = int(np.argmax(columns.counts))
    first = grid.column(left)
    rows = Lines("row", first).marked([*_above(grid), (by_row == width, BLANK)])
    alone = rows.counts & (by_row == width - 1) & (first != "") & (columns.counts.sum() > 1)
    comments = [i for i in np.flatnonzero(rows.counts & (by_row > 0)) if first[i][:1] == "#"]
    comments = [i for i in comments if alone[i] or grid.lengths[i] != width]
    alike = np.flatnonzero(first == names[left])[:1000].tolist() if grid.header.names else []
    repeats = [i for i in alike if rows.counts[i] and list(grid.row(i)) == grid.names]
    findings = [(comments, _COMMENT), (repeats, Mark("ignored", "the header again", False))]
    return rows.marked([*findings, (_remarks(grid, rows, alone), _TITLE)]), columns


def _above(grid: Grid) -> Iterator[Finding]:
    if grid.header.names:
        yield [grid.header.start - 1], Mark("names", "the header", False)
    for i, row in enumerate(grid.header.above):
        if row and row[0].startswith(("#", "sep=")):
            yield [i], _COMMENT
        elif (filled := sum(map(bool, row))) > max(0.6 * grid.header.width, 2):
            yield [i], Mark("metadata", "above the header")
        elif filled:
            yield [i], _TITLE


def _remarks(grid: Grid, rows: Lines, alone: np.ndarray) -> list[int]:
    """Of the rows that hold only a name, those that are remarks rather than rows of zeros.

    Such a row is taken as zeros if its name belongs to a numbered series, or if the table leaves
    its zeros blank. A row with no separator at all is always a remark.
    """
    if not alone.any():
        return []
    rest, every = rows.counts & ~alone, np.ones(grid.header.width, bool)
    shares = grid.blanks(rest, every)[1] / max(rest.sum(), 1)
    shares = shares[(shares < 1) & ~text_columns(grid, rest, every)]
    are_zeros, stems = not len(shares) or np.median(shares) > 0.15, series(rows)
    return [
        i
        for i in np.flatnonzero(alone).tolist()
        if grid.lengths[i] == 1 or not (are_zeros or stem(rows.names[i]) in stems)
    ]


def text_columns(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A mask of the columns of text.

    A column of numbers with a few words in it is not one: those are reported as mistakes.
    """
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


def text_rows(grid: Grid, rows: Lines, counts: np.ndarray) -> list[int]:
    """Rows that have only words, such as each sample's group."""
    mine, n = counts[grid.word_columns], len(rows.names)
    words = np.bincount(grid.word_rows[mine], minlength=n)
    # A row of dashes, or of words under a serial name such as S5, is not text: it is a row of
    # counts that are missing.
    placeholders = _among(grid, _PLACEHOLDERS) & (rows.names != "")[grid.word_rows]
    real = np.bincount(grid.word_rows[mine & ~_among(grid, MISSING) & ~placeholders], minlength=n)
    is_full = words + grid.blanks(rows.counts, counts)[0] == counts.sum()
    found, stems = np.flatnonzero(is_full & (real > 0) & (words > 1)).tolist(), series(rows)
    return [i for i in found if stem(rows.names[i]) not in stems]


def check_cells(grid: Grid, rows: np.ndarray, columns: np.ndarray, ids: np.ndarray) -> list[str]:
    """Refuse words among the counts and rows that were cut short. Give a note on any blanks."""
    stray = rows[grid.word_rows] & columns[grid.word_columns]
    if stray.any():
        at = int(np.argmax(stray))
        i, j = grid.word_rows[at], grid.word_columns[at]
        row = f"Row {quoted(ids[i])} (line {i + 1:,})" if ids[i] else f"Line {i + 1:,}"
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
            f"Line {i + 1:,} has only {grid.lengths[i]:,} of {len(columns):,} cells. "
            "Fill in the rest, or copy the file again if it was cut short."
        )
    return [f"Read {counted(blanks, 'blank cell')} as 0."] if blanks else []
