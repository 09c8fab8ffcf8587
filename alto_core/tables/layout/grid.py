"""Rows of text as sparse numbers, without ever holding every cell."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ...errors import InputError
from .. import limits
from ..annotations.frames import DECIMAL_COMMA, GROUPED, NUMBER, SPACED
from ..formats.text import Cells, short_integers
from ..ids import as_text
from .dialects import SAMPLE_FACT
from .header import LOOSE_NUMBER, Header, is_id_name, too_long

_DOTTED = r"[1-9]\d{0,2}(\.\d{3})+"
_PERCENTAGE = "(\\d+|\\d*[.,]\\d+)[ \xa0\u202f]?%"


@dataclass(frozen=True, eq=False)
class Grid:
    """The cells under a header. Each is a number, a word or blank.

    Words are listed by row and column. `blank` has a bit a cell. `spelled` keeps the exact text of
    the columns that may not be counts. `lengths` and `lines` are each row's size and line number.
    """

    header: Header
    numbers: sparse.csr_array
    words: pa.Array
    word_rows: np.ndarray
    word_columns: np.ndarray
    blank: np.ndarray
    spelled: dict[int, pa.Array]
    lengths: np.ndarray
    lines: np.ndarray
    notes: tuple[str, ...]

    @cached_property
    def names(self) -> list[str]:
        return self.header.names or [""] * self.header.width

    def blanks(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The blank cells of each row and of each column, within two masks."""
        by_row, by_column = np.zeros(len(rows), int), np.zeros(len(columns), int)
        some = np.flatnonzero(rows & self.blank.any(axis=1))
        for slab in np.array_split(some, len(some) * len(columns) // 2**24 + 1):
            bits = np.unpackbits(self.blank[slab], axis=1, count=len(columns)) & columns
            by_row[slab] = bits.sum(axis=1)
            by_column += bits.sum(axis=0, dtype=int)
        return by_row, by_column

    def column(self, j: int) -> np.ndarray:
        """A column as text."""
        if j in self.spelled:
            coded = pc.dictionary_encode(self.spelled[j])
            return coded.dictionary.to_numpy(zero_copy_only=False)[coded.indices.to_numpy()]
        blank = self.blank[:, j // 8] & (128 >> j % 8) > 0
        return self._text(self.numbers[:, [j]], blank, self.word_columns == j, self.word_rows)

    def row(self, i: int) -> np.ndarray:
        """A row as text."""
        blank = np.unpackbits(self.blank[i], count=self.header.width) > 0
        return self._text(self.numbers[[i]], blank, self.word_rows == i, self.word_columns)

    def _text(
        self, numbers: sparse.csr_array, blank: np.ndarray, mine: np.ndarray, places: np.ndarray
    ) -> np.ndarray:
        levels, codes = np.unique(numbers.toarray().ravel(), return_inverse=True)
        text = np.array([as_text(level) for level in levels], dtype=object)[codes]
        text[blank] = ""
        text[places[mine]] = self.words.filter(mine).to_pylist()
        return text


class _Piece(NamedTuple):
    """A batch's cells. `places` are its words', counted along the rows of the whole grid."""

    numbers: sparse.csr_array
    words: pa.Array
    places: np.ndarray
    blank: np.ndarray
    is_decimal: bool


def read_grid(cells: Cells, header: Header) -> Grid:
    """Stream the rows under the header into a Grid."""
    width, names = header.width, header.names or []
    named = [j for j, name in enumerate(names) if is_id_name(name) or SAMPLE_FACT.fullmatch(name)]
    last = cells.head[-1][:width]
    wordy = [j for j, cell in enumerate(last) if cell and not LOOSE_NUMBER.fullmatch(cell)]
    keep = {*range(min(width, 3)), *named[:20], *wordy[:50]}
    spelled: dict[int, list[pa.Array]] = {j: [] for j in keep}
    pieces: list[_Piece] = []
    lengths, lines = [], []
    count = nonzero = 0
    # Arrow and NumPy let go of the interpreter, so cells are sorted while the next are being cut.
    with ThreadPoolExecutor(2) as pool:
        waiting: deque[Future[_Piece]] = deque()
        for flat, length, line in _rectangles(cells, header):
            for j, kept in spelled.items():
                kept.append(pc.utf8_trim_whitespace(flat.take(np.arange(j, len(flat), width))))
            waiting.append(pool.submit(_sort_cells, flat, width, count, cells.has_fractions))
            lengths.append(length)
            lines.append(line)
            count += len(line)
            if len(waiting) > 2:
                pieces.append(waiting.popleft().result())
                nonzero += pieces[-1].numbers.nnz + len(pieces[-1].words)
            limits.check_count(count, limits.MAX_LINES, "or more lines")
            limits.check_count(nonzero, limits.MAX_NONZERO_CELLS, "or more non-zero cells")
            limits.check_count(count * width, limits.MAX_DENSE_CELLS, "or more cells")
        pieces += [future.result() for future in waiting]
    numbers = _stacked([piece.numbers for piece in pieces])
    text = pa.concat_arrays([piece.words for piece in pieces])
    row, column = np.divmod(np.concatenate([piece.places for piece in pieces]), width)
    blank = np.concatenate([piece.blank for piece in pieces])
    is_decimal = any(piece.is_decimal for piece in pieces)
    del pieces
    semicolons = cells.separator == ";"
    # 2.100 is a count where the other counts have no point and stop short of a thousand.
    is_dotted = not is_decimal and _mask(pc.match_substring(text, "."))[column > 0].any()
    is_grouping = bool(is_dotted and (semicolons or _stay_small(numbers)))
    found, values, notes = _local_numbers(text, column, semicolons, is_grouping)
    if found.any():
        numbers = numbers + sparse.csr_array((values, (row[found], column[found])), numbers.shape)
        text, row, column = text.filter(~found), row[~found], column[~found]
    found = _matches(text, _PERCENTAGE)
    # A few percentages among counts describe them, and stay text.
    if found.sum() > numbers.nnz:
        places = row[found], column[found]
        numbers = _with_shares(numbers, text.filter(found), places, np.concatenate(lines))
        notes += (f"Percentages such as {text.filter(found)[0]} were read as proportions.",)
        text, row, column = text.filter(~found), row[~found], column[~found]
    return Grid(
        *(header, numbers, text, row, column, blank),
        {j: pa.concat_arrays(kept) for j, kept in spelled.items()},
        *(np.concatenate(lengths), np.concatenate(lines), notes),
    )


def _rectangles(cells: Cells, header: Header) -> Iterator[tuple[pa.Array, np.ndarray, np.ndarray]]:
    """Each batch's cells, row by row at the header's width, with its rows' lengths and lines."""
    seen, width = 0, header.width
    for whole in cells.batches:
        skip = min(max(header.start - seen, 0), len(whole))
        step = max(2**22 // width, 1)
        for start in range(skip, max(len(whole), skip + 1), step):
            batch = whole.slice(start, step)
            lines = np.arange(len(batch), dtype=np.int32) + seen + start + 1
            flat, lengths = batch.flatten(), pc.list_value_length(batch).to_numpy()
            if (lengths != width).any():
                starts = np.cumsum(lengths) - lengths
                for i in np.flatnonzero(lengths > width):
                    extra = flat.slice(starts[i] + width, lengths[i] - width).to_pylist()
                    if "".join(extra).strip() and not flat[starts[i]].as_py().startswith("#"):
                        raise too_long(lines[i], lengths[i], width)
                places = (starts[:, None] + np.arange(width)).ravel()
                absent = (np.arange(width) >= lengths[:, None]).ravel()
                flat = flat.take(pa.array(places, mask=absent)).fill_null("")
            yield flat, lengths, lines
        seen += len(whole)


def _sort_cells(flat: pa.Array, width: int, above: int, is_decimal: bool) -> _Piece:
    """Sort cells into numbers, words and blanks. The cheapest tests come first and settle most.

    Until a point is known to be a decimal point, numbers such as 1.200 wait among the words.
    """
    values, whole = short_integers(flat)
    rest = np.flatnonzero(~whole)
    text = flat.take(rest)
    longer = _mask(pc.ascii_is_decimal(text)) & (pc.binary_length(text).to_numpy() < 10)
    values[rest[longer]] = text.filter(longer).cast(pa.uint32()).to_numpy()
    at = np.flatnonzero(values != 0)

    rest, text = rest[~longer], pc.utf8_trim_whitespace(text.filter(~longer))
    size = pc.binary_length(text).to_numpy()
    number = _mask(pc.equal(pc.ascii_trim(text, "0123456789"), ".")) & (size > 1)
    if not is_decimal:
        pointed = text.filter(number & (rest % width > 0))
        is_decimal = not all(_matches(some, _DOTTED).all() for some in (pointed[:99], pointed))
    unsure = ~number & (size > 0)
    number &= is_decimal
    number[unsure] = _matches(text.filter(unsure), NUMBER)
    n = len(flat) // width
    values = values.take(at).astype(np.min_scalar_type(values.max(initial=0)))
    numbers = _sparse(values, at, n, width)
    if number.any():
        others = text.filter(number).cast(pa.float64()).to_numpy()
        numbers = numbers + _sparse(others, rest[number], n, width)
        numbers.eliminate_zeros()

    blank = np.zeros(len(flat), dtype=bool)
    blank[rest[size == 0]] = True
    word = ~number & (size > 0)
    words = text.filter(word).cast(pa.large_string())
    bits = np.packbits(blank.reshape(n, width), axis=1)
    return _Piece(numbers, words, rest[word] + above * width, bits, is_decimal)


def _sparse(values: np.ndarray, at: np.ndarray, n: int, width: int) -> sparse.csr_array:
    starts = np.arange(n + 1, dtype=np.int32) * np.int32(width)
    pointers = np.searchsorted(at, starts).astype(np.int32)
    columns = at.astype(np.int32) - np.repeat(starts[:-1], np.diff(pointers))
    return sparse.csr_array((values, columns, pointers), shape=(n, width))


def _stacked(parts: list[sparse.csr_array]) -> sparse.csr_array:
    """As `vstack`, but the values become floats as they are copied."""
    data = np.concatenate([part.data for part in parts], dtype=np.float64)
    indices = np.concatenate([part.indices for part in parts])
    sizes = np.concatenate([[0], *(np.diff(part.indptr) for part in parts)])
    shape = (len(sizes) - 1, parts[0].shape[1])
    return sparse.csr_array((data, indices, sizes.cumsum(dtype=np.int32)), shape=shape)


def _with_shares(
    numbers: sparse.csr_array, text: pa.Array, places: tuple[np.ndarray, ...], lines: np.ndarray
) -> sparse.csr_array:
    """The numbers with percentages added, as proportions."""
    rows, columns = numbers.nonzero()
    if (bare := np.isin(rows, places[0]) & np.isin(columns, places[1])).any():
        raise InputError(
            f"Line {lines[rows[bare][0]]:,}, column {columns[bare][0] + 1} has no % sign, unlike "
            "the cells around it. Write every cell the same way."
        )
    digits = pc.replace_substring(pc.utf8_rtrim(text, "% \xa0\u202f"), ",", ".")
    return numbers + sparse.csr_array(
        (digits.cast(pa.float64()).to_numpy() / 100, places), numbers.shape
    )


def _stay_small(numbers: sparse.csr_array) -> bool:
    large = numbers.indices[numbers.data >= 1000]
    return bool(numbers.indices.any() and not large.any())


def _local_numbers(
    words: pa.Array, columns: np.ndarray, semicolons: bool, is_grouping: bool
) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
    """Which words are numbers with separators in them, their values, and how they were read."""
    found = _matches(words, "|".join([NUMBER, GROUPED, DECIMAL_COMMA, SPACED, _DOTTED]))
    text = pc.replace_substring_regex(words.filter(found), r"[^\d.,eE+-]", "")
    # The first column is usually IDs, which say nothing of how numbers are written.
    evidence = text.filter(columns[found] > 0)
    commas = evidence.filter(pc.match_substring(evidence, ","))
    dots = evidence.filter(pc.match_substring(evidence, "."))
    grouped = _matches(commas, GROUPED).all() and (
        not semicolons or not _matches(commas, DECIMAL_COMMA).all()
    )
    notes = []
    if len(commas):
        meaning = "separating thousands" if grouped else "decimal commas"
        notes.append(f"Commas in numbers such as {commas[0]} were read as {meaning}.")
    if is_grouping and len(dots) and _matches(dots, _DOTTED + r"(,\d+)?").all():
        notes.append(f"Points in numbers such as {dots[0]} were read as separating thousands.")
        text = pc.replace_substring(text, ".", "")
    text = pc.replace_substring(text, ",", "" if grouped else ".")
    valid = _matches(text, NUMBER)
    found[found] = valid
    return found, text.filter(valid).cast(pa.float64()).to_numpy(), tuple(notes)


def _matches(text: pa.Array, form: str) -> np.ndarray:
    return _mask(pc.match_substring_regex(text, f"^(?:{form})$"))


def _mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False, writable=True)
