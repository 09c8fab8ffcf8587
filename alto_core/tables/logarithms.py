"""Recognising log-transformed counts by their values."""

from collections.abc import Sequence
from typing import Any

import numpy as np

LOGARITHMS = (
    "The values are logarithms, not counts. Bring the raw counts, from before normalisation: "
    "Scanpy users often keep them in a layer called 'counts', and R users in the counts assay."
)
# To save time, only `_ROWS` rows are examined, and at most `ROW_LENGTH` values of each. Two of the
# checks use only a row's `_LEVELS` lowest distinct values.
_ROWS, ROW_LENGTH, _LEVELS = 32, 2**17, 12


def spaced_positions(count: int) -> np.ndarray:
    """A few positions out of `count`, evenly spaced."""
    return np.unique(np.linspace(0, count - 1, min(count, _ROWS)).astype(int))


def sparse_rows(data: Any, pointers: np.ndarray) -> list[np.ndarray]:
    """The values in a few non-empty rows of a CSR matrix. `data` may be on disk."""
    filled = np.flatnonzero(np.diff(pointers) > 0)
    ends = [(int(pointers[i]), int(pointers[i + 1])) for i in filled[spaced_positions(len(filled))]]
    return [data[start : min(stop, start + ROW_LENGTH)] for start, stop in ends]


def are_logarithms(rows: Sequence[np.ndarray]) -> bool:
    """Whether these samples' values are log(1 + x) of counts or of normalised counts.

    Undoing the logarithm, in base e, 2 or 10, must reveal a regularity that the values lack as
    they stand: whole numbers, multiples of one unit in each sample, or one total for all samples.
    """
    rows = [row[row > 0].astype(float) for row in rows if (row % 1 > 0).any()]
    if not rows or max(row.max() for row in rows) > 40:
        return False
    levels = [np.unique(row)[:_LEVELS] for row in rows]
    levels = [low for low in levels if (low % 1).any()]
    fractions = [low[low % 1 > 0] for low in levels]
    checks = (
        (_distance_from_whole, fractions, 0.02),
        (_distance_from_multiples, levels, 0.03),
        (_spread_of_totals, rows, 1e-3),
    )
    for misfit, values, limit in checks:
        best = min(misfit([base**row - 1 for row in values]) for base in (np.e, 2.0, 10.0))
        if best < limit < misfit(values) / 3:
            return True
    return False


def _distance_from_whole(rows: Sequence[np.ndarray]) -> float:
    """The mean distance of the values from whole numbers.

    Arbitrary values give about 0.25, which is also returned if there are too few to judge.
    """
    values = np.concatenate([[], *rows])
    values = values[values < 1e6]  # Larger floats can look whole only because they lack precision.
    return float(np.abs(values - np.rint(values)).mean()) if len(values) >= 6 else 0.25


def _distance_from_multiples(levels: Sequence[np.ndarray]) -> float:
    """How far the steps between each sample's sorted values are from multiples of the smallest."""
    steps = [np.sort(np.diff(low, prepend=0)) for low in levels]
    return _distance_from_whole([step[1:] / step[0] for step in steps if step[0] > 0])


def _spread_of_totals(rows: Sequence[np.ndarray]) -> float:
    totals = np.array([row.sum() for row in rows])
    return float(np.ptp(totals) / totals.max()) if len(rows) > 2 and totals.any() else 1.0
