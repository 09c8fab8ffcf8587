"""Parse rows of text into a sparse matrix, without holding every cell in memory at once."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ...errors import InputError
from ...tables import limits
from ...tables.ids import as_text
from ...tables.matrices import RowStacker, take
from ...tables.numbers import LOOSE_NUMBER, local_numbers, mask, matches
from ..formats.cells import Cells
from ..vocabulary import SAMPLE_METADATA, is_id_name
from .header import Header, too_long
from .scan import Piece, sort_cells

_PERCENTAGE = "(\\d+|\\d*[.,]\\d+)[ \xa0\u202f]?%"


@dataclass(frozen=True, eq=False)
class Grid:
    """A sheet's cells, each of which is a number, a word or blank.

    The header and the rows above it count as blank. `words` are the cells of text, at `word_rows`
    and `word_columns`. `blank` has one bit for each cell. `exact_text` keeps the columns that may
    not be counts as they were written, so that an ID such as 007 survives. `lengths` gives each
    row's number of cells.
    """

    header: Header
    numbers: sparse.csr_array
    words: pa.Array
    word_rows: np.ndarray
    word_columns: np.ndarray
    blank: np.ndarray
    exact_text: dict[int, pa.Array]
    lengths: np.ndarray
    notes: tuple[str, ...]
    _columns: dict[int, np.ndarray] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        return self.header.names or [""] * self.header.width

    def blanks(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The number of blank cells in each row and in each column, within these two masks."""
        by_row, by_column = np.zeros(len(rows), int), np.zeros(len(columns), int)
        some = np.flatnonzero(rows & self.blank.any(axis=1))
        for slab in np.array_split(some, len(some) * len(columns) // 2**24 + 1):
            bits = np.unpackbits(self.blank[slab], axis=1, count=len(columns)) & columns
            by_row[slab] = bits.sum(axis=1)
            by_column += bits.sum(axis=0, dtype=int)
        return by_row, by_column

    def column(self, j: int) -> np.ndarray:
        """A column as text."""
        if j not in self._columns:
            self._columns[j] = self.window(np.arange(len(self.lengths)), [j])[:, 0]
        return self._columns[j]

    def row(self, i: int) -> np.ndarray:
        """A row as text."""
        return self.window([i], np.arange(self.header.width))[0]

    def window(self, rows: Any, columns: Any) -> np.ndarray:
        """The cells, as text, where some rows and some columns cross. Both are in order."""
        rows, columns = np.asarray(rows, int), np.asarray(columns, int)
        text = np.empty((len(rows), len(columns)), object)
        has_exact_text = np.isin(columns, list(self.exact_text))
        for k in np.flatnonzero(has_exact_text):
            # A long table has few columns and repeats its IDs, so share the repeated strings.
            cells = self.exact_text[columns[k]].take(rows)
            text[:, k] = cells.to_pandas(deduplicate_objects=self.header.width < 50).to_numpy(
                object
            )
        if not has_exact_text.all():
            text[:, ~has_exact_text] = self._written_out(rows, columns[~has_exact_text])
        top = [*self.header.above, self.names]
        for place, i in enumerate(rows[rows < self.header.start]):
            text[place] = [top[i][j] if j < len(top[i]) else "" for j in columns]
        return text

    def _written_out(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        text = as_cells(take(self.numbers, rows, columns))
        text[self.blank[np.ix_(rows, columns // 8)] & (128 >> columns % 8) > 0] = ""
        mine = np.isin(self.word_rows, rows) & np.isin(self.word_columns, columns)
        places = (
            rows.searchsorted(self.word_rows[mine]),
            columns.searchsorted(self.word_columns[mine]),
        )
        text[places] = self.words.filter(mine).to_numpy(zero_copy_only=False)
        return text


def as_cells(values: Any) -> np.ndarray:
    """A sparse matrix as text."""
    levels, codes = np.unique(values.toarray().ravel(), return_inverse=True)
    return np.array(list(map(as_text, levels.tolist())), object)[codes].reshape(values.shape)


def read_grid(cells: Cells, header: Header) -> Grid:
    """Stream the rows under the header into a Grid."""
    width, names = header.width, header.names or []
    worded = {j: name for j, name in enumerate(names) if not name[-1:].isdigit()}
    named = [j for j, name in worded.items() if is_id_name(name) or SAMPLE_METADATA.fullmatch(name)]
    last = cells.head[-1][:width]
    wordy = [j for j, cell in enumerate(last) if cell and not LOOSE_NUMBER.fullmatch(cell)]
    keep = {*range(min(width, 3)), *named[:20], *wordy[:50]}
    exact_text: dict[int, list[pa.Array]] = {j: [] for j in keep}
    stack = RowStacker(width)
    pieces: list[Piece] = []
    lengths = []
    count = n_words = 0
    # Arrow and NumPy release the GIL, so one batch is parsed while the next is being split.
    with ThreadPoolExecutor(2) as pool:
        waiting: deque[Future[tuple[sparse.csr_array, Piece]]] = deque()

        def collect(leaving: int) -> None:
            nonlocal n_words
            while len(waiting) > leaving:
                slab, piece = waiting.popleft().result()
                stack.add(slab)
                pieces.append(piece)
                n_words += len(piece.words)
                limits.check_count(n_words, limits.MAX_NONZERO_CELLS, "or more cells of text")

        for flat, length in _rectangles(cells, header):
            for j, kept in exact_text.items():
                kept.append(pc.utf8_trim_whitespace(flat.take(np.arange(j, len(flat), width))))
            waiting.append(pool.submit(sort_cells, flat, width, count, cells.has_fractions))
            lengths.append(length)
            count += len(length)
            limits.check_count(count, limits.MAX_LINES, "or more lines")
            limits.check_count(count * width, limits.MAX_DENSE_CELLS, "or more cells")
            collect(leaving=2)
        collect(leaving=0)
    numbers = stack.matrix()
    text = pa.concat_arrays([piece.words for piece in pieces])
    row, column = np.divmod(np.concatenate([piece.places for piece in pieces]), width)
    blank = np.concatenate([piece.blank for piece in pieces])
    is_decimal = any(piece.is_decimal for piece in pieces)
    del pieces[:]
    semicolons = cells.separator == ";"
    # A point separates thousands, as in 2.100, if the file has semicolons or if all the counts
    # without a point are below 1000.
    is_dotted = not is_decimal and mask(pc.match_substring(text, "."))[column > 0].any()
    is_grouping = bool(is_dotted and (semicolons or _all_below_thousand(numbers)))
    # The first column is usually IDs, which say nothing of how numbers are written.
    found, values, notes = local_numbers(
        text, column > 0, semicolons=semicolons, is_grouping=is_grouping
    )
    if found.any():
        numbers = numbers + sparse.csr_array((values, (row[found], column[found])), numbers.shape)
        text, row, column = text.filter(~found), row[~found], column[~found]
    found = matches(text, _PERCENTAGE)
    # Percentages are the data only if they outnumber the plain numbers. Otherwise they stay text.
    if found.sum() > numbers.nnz:
        places = row[found], column[found]
        numbers = _with_percentages(numbers, text.filter(found), places)
        notes += (f"Percentages such as {text.filter(found)[0]} were read as proportions.",)
        text, row, column = text.filter(~found), row[~found], column[~found]
    return Grid(
        *(header, numbers, text, row, column, blank),
        {j: pa.concat_arrays(kept) for j, kept in exact_text.items()},
        *(np.concatenate(lengths), notes),
    )


def _rectangles(cells: Cells, header: Header) -> Iterator[tuple[pa.Array, np.ndarray]]:
    """Each batch's cells, row by row at the header's width, with its rows' lengths."""
    seen, width = 0, header.width
    yield pa.repeat("", header.start * width), np.full(header.start, width, np.int32)
    for whole in cells.batches:
        skip = min(max(header.start - seen, 0), len(whole))
        step = max(2**22 // width, 1)
        for start in range(skip, max(len(whole), skip + 1), step):
            batch = whole.slice(start, step)
            flat, lengths = batch.flatten(), pc.list_value_length(batch).to_numpy()
            if (lengths != width).any():
                starts = np.cumsum(lengths) - lengths
                for i in np.flatnonzero(lengths > width):
                    extra = flat.slice(starts[i] + width, lengths[i] - width).to_pylist()
                    if "".join(extra).strip() and not flat[starts[i]].as_py().startswith("#"):
                        raise too_long(seen + start + int(i) + 1, lengths[i], width)
                places = (starts[:, None] + np.arange(width)).ravel()
                absent = (np.arange(width) >= lengths[:, None]).ravel()
                flat = flat.take(pa.array(places, mask=absent)).fill_null("")
            yield flat, lengths
        seen += len(whole)


def _with_percentages(
    numbers: sparse.csr_array, text: pa.Array, places: tuple[np.ndarray, ...]
) -> sparse.csr_array:
    """The numbers with percentages added, as proportions."""
    rows, columns = numbers.nonzero()
    if (bare := np.isin(rows, places[0]) & np.isin(columns, places[1])).any():
        raise InputError(
            f"Line {rows[bare][0] + 1:,}, column {columns[bare][0] + 1} has no % sign, unlike "
            "the cells around it. Write every cell the same way."
        )
    digits = pc.replace_substring(pc.utf8_rtrim(text, "% \xa0\u202f"), ",", ".")
    return numbers + sparse.csr_array(
        (digits.cast(pa.float64()).to_numpy() / 100, places), numbers.shape
    )


def _all_below_thousand(numbers: sparse.csr_array) -> bool:
    large = numbers.indices[numbers.data >= 1000]
    return bool(numbers.indices.any() and not large.any())
