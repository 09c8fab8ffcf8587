"""A batch of cells sorted into numbers, words and blanks, with no Python object for each."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ...tables.numbers import DOTTED, NUMBER, mask, matches


class Piece(NamedTuple):
    """A batch's words and blanks. `places` count along the rows of the whole grid."""

    words: pa.Array
    places: np.ndarray
    blank: np.ndarray
    is_decimal: bool


def sort_cells(
    flat: pa.Array, width: int, above: int, is_decimal: bool
) -> tuple[sparse.csr_array, Piece]:
    """Sort cells into numbers, words and blanks. The cheapest tests come first and settle most.

    Until a point is known to be a decimal point, numbers such as 1.200 wait among the words.
    """
    values, whole = short_integers(flat)
    rest = np.flatnonzero(~whole)
    text = flat.take(rest)
    longer = mask(pc.ascii_is_decimal(text)) & (pc.binary_length(text).to_numpy() < 10)
    values[rest[longer]] = text.filter(longer).cast(pa.uint32()).to_numpy()
    at = np.flatnonzero(values != 0)

    rest, text = rest[~longer], pc.utf8_trim_whitespace(text.filter(~longer))
    size = pc.binary_length(text).to_numpy()
    number = mask(pc.equal(pc.ascii_trim(text, "0123456789"), ".")) & (size > 1)
    if not is_decimal:
        pointed = text.filter(number & (rest % width > 0))
        is_decimal = not all(matches(some, DOTTED).all() for some in (pointed[:99], pointed))
    unsure = ~number & (size > 0)
    number &= is_decimal
    number[unsure] = matches(text.filter(unsure), NUMBER)
    n = len(flat) // width
    numbers = _sparse(values.take(at).view(np.int32), at, n, width)
    if number.any():
        others = text.filter(number).cast(pa.float64()).to_numpy()
        numbers = numbers + _sparse(others, rest[number], n, width)
        numbers.eliminate_zeros()

    blank = np.zeros(len(flat), dtype=bool)
    blank[rest[size == 0]] = True
    word = ~number & (size > 0)
    words = text.filter(word).cast(pa.large_string())
    bits = np.packbits(blank.reshape(n, width), axis=1)
    return numbers, Piece(words, rest[word] + above * width, bits, is_decimal)


def _sparse(values: np.ndarray, at: np.ndarray, n: int, width: int) -> sparse.csr_array:
    starts = np.arange(n + 1, dtype=np.int32) * np.int32(width)
    pointers = np.searchsorted(at, starts).astype(np.int32)
    columns = at.astype(np.int32) - np.repeat(starts[:-1], np.diff(pointers))
    return sparse.csr_array((values, columns, pointers), shape=(n, width))


def short_integers(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The values of the cells that are one to four digits (0 elsewhere), and a mask of them.

    Each cell's last four bytes are handled as one number, several times faster than Arrow's cast.
    """
    offsets = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)
    start, sizes = offsets[0], np.diff(offsets).view(np.uint32)
    letters = b"0000" + memoryview(cells.buffers()[2] or b"")[start : offsets[-1]]
    windows = np.ndarray(len(letters) - 3, "<u4", letters, strides=(1,))
    digits = windows.take(offsets[1:] - start)
    digits ^= 0x30303030  # "0" to "9" become 0 to 9.
    spare = (4 - sizes) << 3
    digits >>= spare
    digits <<= spare
    whole = (((digits + 0x76767676) | digits) & 0x80808080 == 0) & (spare < 32)
    # Neighbouring digits join into pairs, and then the pairs join.
    digits *= 10 * 2**8 + 1
    digits >>= 8
    digits &= 0x00FF00FF
    digits *= 100 * 2**16 + 1
    digits >>= 16
    digits *= whole
    return digits, whole
