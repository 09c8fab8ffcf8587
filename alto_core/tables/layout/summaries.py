"""Rows that their values show to be no counts: totals, means, and fractions among whole numbers.

Each finder takes a block with named rows, and gives the rows' places.
"""

import numpy as np
import pandas as pd

from .. import ids
from ..block import Block
from ..matrices import sums
from .vocabulary import TOTAL

_MOST_FRACTIONAL = 3


def find_totals(block: Block, names: pd.Index) -> list[int]:
    """A row called a total that is the largest, or a first or last one that sums the rest."""
    n = len(names)
    searched = [0, n - 1] if block.samples_in and n > 1000 else _containing(names, "total", "sum")
    called = [i for i in searched if TOTAL.fullmatch(names[i])]
    # A format that fixes its own layout has no unnamed totals.
    ends = [] if block.samples_in or n < 2 else [i for i in (0, n - 1) if _could_be_sum(block, i)]
    if n < 2 or not (called or ends):
        return []
    sizes = sums(block.values, axis=1)
    totals = []
    for i in sorted({*called[:5], *ends}):
        is_sum = sizes[i] > 0 and np.isclose(2 * sizes[i], sizes.sum(), rtol=1e-6)
        if is_sum and i not in called:
            row = _row(block, i)
            is_sum = np.allclose(2 * row, sums(block.values, axis=0), rtol=1e-6)
            is_sum = is_sum and np.count_nonzero(row) > 3 and np.count_nonzero(sizes) > 3
        # In a vocabulary, "total" is a word like any other, and no larger than the rest.
        if is_sum or (i in called and (sizes[i] >= sizes.max() or (i == n - 1 and not sizes[i]))):
            totals.append(i)
    return totals


def find_means(block: Block, names: pd.Index) -> list[int]:
    """A first or last row that is the mean of the rest, exactly or to two decimal places."""
    n = len(names)
    suspects = [i for i in (0, n - 1) if n > 3 and _stands_out(names, i)]
    if block.samples_in or not suspects:
        return []
    sizes = sums(block.values, axis=0)
    means = []
    for i in suspects:
        row = _row(block, i)
        # Rounding would excuse any row of small proportions.
        slack = 0.00501 if row.max(initial=0) > 1 else 0
        is_mean = np.allclose(row, (sizes - row) / (n - 1), rtol=1e-6, atol=slack)
        is_varied = len(np.unique(row[row > 0])) > 2
        if is_mean and is_varied and not np.allclose(row, _row(block, 1), atol=slack):
            means.append(i)
    return means


def find_fractions(block: Block, names: pd.Index) -> list[int]:
    """The few rows that are mostly fractions, where every other cell is a whole number."""
    (n, width), data = block.values.shape, block.values.data
    if block.samples_in or n < 4 or data.dtype.kind != "f":
        return []
    most, count = min(_MOST_FRACTIONAL, n // 4), 0
    for piece in np.array_split(data, len(data) // 2**16 + 1):
        count += int(np.count_nonzero(piece != np.rint(piece)))
        if count > most * width:
            return []
    if not count:
        return []
    cells = block.values.tocoo()
    rows, counts = np.unique(
        cells.row[np.abs(cells.data - np.rint(cells.data)) > 0], return_counts=True
    )
    are_few = len(rows) <= most and (counts > max(width / 2, 1)).all()
    return rows.tolist() if are_few and all(_stands_out(names, i) for i in rows) else []


def _could_be_sum(block: Block, i: int) -> bool:
    """Whether an end row outweighs its neighbours, which spares most tables a pass over them."""
    start = max(i - 99, 0)
    corner = block.values[start : i + 100, :100].toarray().astype(float)
    return bool(2.001 * corner[i - start].sum() >= corner.sum())


def _containing(names: pd.Index, *words: str) -> list[int]:
    """One search of all the names together usually settles it."""
    every = names.tolist()
    letters = "".join(every).lower()
    present = [word for word in words if word in letters]
    return [i for word in present for i, name in enumerate(every) if word in name.lower()]


def _stands_out(names: pd.Index, i: int) -> bool:
    """Whether a name is not one of a series, as `S4` is beside `S3`."""
    near = [ids.stem(name) for name in names[max(i - 3, 0) : i + 4]]
    return near.count(ids.stem(names[i])) == 1


def _row(block: Block, i: int) -> np.ndarray:
    return block.values[i : i + 1].toarray()[0].astype(float)
