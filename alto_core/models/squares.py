"""One start of NMF under squared error: alternating coordinate descent (HALS) with momentum."""

from collections.abc import Callable

import numpy as np
from numba import njit
from scipy import sparse

from .climb import Start, normalised

_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
_MAX_SWEEPS = 8
_SETTLED, _MAX_PASSES = 1e-8, 1000
# Nothing is ever quite zero, so a topic that no sample uses can return, and logarithms exist.
_FLOOR = 1e-12


class Descent(Start):
    """Minimises ‖X − W H‖² over W, H ≥ 0, and never forms W H.

    `counts` is float32 CSR, and `beta` (K × V) is where H starts. `objective` is minus the squared
    error. All else is float64, since the error is a small difference between large sums.
    """

    def __init__(
        self, counts: sparse.csr_array, beta: np.ndarray, checkpoint: Callable[[], None]
    ) -> None:
        super().__init__(checkpoint)
        self._counts = counts
        self._squares = float(np.einsum("j,j->", counts.data, counts.data, dtype=np.float64))
        # H is stored V × K with columns of length 1, so W carries the table's scale.
        self._h = np.ascontiguousarray(beta.T / np.linalg.norm(beta, axis=1), dtype=np.float64)
        self._w = np.zeros((counts.shape[0], len(beta)))
        self._w_ahead, self._h_ahead = self._w.copy(), self._h.copy()

    @property
    def gamma(self) -> np.ndarray:
        return normalised(self._w * self._h.sum(axis=0))

    @property
    def beta(self) -> np.ndarray:
        return normalised(self._h.T)

    def settle(self) -> None:
        self.advance(_MAX_PASSES, tolerance=_SETTLED, move_topics=False)

    def _step(self, move_topics: bool) -> float:
        w, h, counts = self._w_ahead, self._h_ahead, self._counts
        cross = update_weights(counts.indptr, counts.indices, counts.data, w, h, _gram(h))
        gram = _gram(w)
        if move_topics:
            update_rows(h, cross, gram)
        error = self._squares - 2 * (h * cross).sum() + (gram * _gram(h)).sum()
        # Gains are judged against what is left to explain, which can be a millionth of the table.
        gain = (-error - self.objective) / max(error, 1e-6 * self._squares)
        self.objective = -error
        lengths = np.linalg.norm(h, axis=0)
        w, h = w * lengths, h / lengths
        self._streak = self._streak + 1 if gain >= 0 else 0
        self._w_ahead = np.maximum(w + self._momentum * (w - self._w), 0)
        self._h_ahead = np.maximum(h + self._momentum * (h - self._h), _FLOOR)
        self._w, self._h = w, h
        return gain


@_kernel
def _gram(rows: np.ndarray) -> np.ndarray:
    """rowsᵀ rows. BLAS would start threads of its own, and round by their number."""
    k = rows.shape[1]
    gram = np.zeros((k, k))
    for i in range(len(rows)):
        for a in range(k):
            value = rows[i, a]
            for b in range(k):
                gram[a, b] += value * rows[i, b]
    return gram


@njit(inline="always")
def _descend(row: np.ndarray, cross: np.ndarray, gram: np.ndarray, floor: float) -> None:
    """Move `row` towards the least of row·gram·row − 2 row·cross, until the steps grow small."""
    first = 0.0
    for _ in range(_MAX_SWEEPS):
        moved = 0.0
        for a in range(len(row)):
            slope = cross[a]
            for b in range(len(row)):
                slope -= gram[a, b] * row[b]
            new = max(row[a] + slope / gram[a, a], floor)
            moved += (new - row[a]) ** 2 * gram[a, a]
            row[a] = new
        first = max(first, moved)
        if moved <= 0.01 * first:
            break


@_kernel
def update_weights(
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    w: np.ndarray,
    h: np.ndarray,
    gram: np.ndarray,
) -> np.ndarray:
    """One pass over a CSR matrix X: improves `w` (N × K) in place, and returns Xᵀ w.

    `h` is V × K, and `gram` is hᵀ h.
    """
    cross, own = np.zeros_like(h), np.empty(h.shape[1])
    for i in range(len(w)):
        own[:] = 0
        for j in range(indptr[i], indptr[i + 1]):
            feature, value = np.uint32(indices[j]), values[j]
            for a in range(len(own)):
                own[a] += value * h[feature, a]
        _descend(w[i], own, gram, _FLOOR * own.max() + 1e-60)
        for j in range(indptr[i], indptr[i + 1]):
            feature, value = np.uint32(indices[j]), values[j]
            for a in range(len(own)):
                cross[feature, a] += value * w[i, a]
    return cross


@_kernel
def update_rows(h: np.ndarray, cross: np.ndarray, gram: np.ndarray) -> None:
    """Improves `h` (V × K) in place. `cross` is Xᵀ w, and `gram` is wᵀ w."""
    for v in range(len(h)):
        _descend(h[v], cross[v], gram, _FLOOR)
