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
    # Most cells of a count table are "0", and need no more work.
    filled = np.flatnonzero(mask(pc.not_equal(flat, "0")))
    text = flat.take(filled)
    # Up to nine digits always fit in 32 bits. Longer integers are read as floats below.
    whole = mask(pc.ascii_is_decimal(text)) & (pc.binary_length(text).to_numpy() < 10)
    integers = text.filter(whole).cast(pa.int32()).to_numpy()
    nonzero = integers != 0

    rest, text = filled[~whole], pc.utf8_trim_whitespace(text.filter(~whole))
    size = pc.binary_length(text).to_numpy()
    number = mask(pc.equal(pc.ascii_trim(text, "0123456789"), ".")) & (size > 1)
    if not is_decimal:
        pointed = text.filter(number & (rest % width > 0))
        is_decimal = not all(matches(some, DOTTED).all() for some in (pointed[:99], pointed))
    unsure = ~number & (size > 0)
    number &= is_decimal
    number[unsure] = matches(text.filter(unsure), NUMBER)
    n = len(flat) // width
    numbers = _sparse(integers[nonzero], filled[whole][nonzero], n, width)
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
