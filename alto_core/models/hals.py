"""The solver of NMF under squared error: alternating coordinate descent (HALS) with momentum."""

from collections.abc import Callable

import numpy as np
from numba import njit
from scipy import sparse

from .kernels import kernel
from .solver import Solver, normalised

_MAX_SWEEPS = 8
_MAX_MOMENTUM = 0.9
_TOLERANCE, _MAX_PASSES = 1e-6, 1000
# Nothing is ever quite zero, so a topic that no sample uses can return, and logarithms exist.
_FLOOR = 1e-12


class HALSSolver(Solver):
    """Minimises ‖X − W H‖² over W, H ≥ 0, and never forms W H.

    `counts` is float32 CSR. H starts at `beta` (K × V), and W at `gamma` (N × K) times each
    sample's total, or at zero if there is no `gamma`. All else is float64, since the error is a
    small difference between large sums.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        beta: np.ndarray,
        gamma: np.ndarray | None = None,
        *,
        checkpoint: Callable[[], None],
    ) -> None:
        k, rows = len(beta), sum(counts.shape)
        super().__init__(40_000 + counts.nnz * (4 + k / 2) + rows * k * (20 + k), checkpoint)
        self._counts = counts
        self._squares = float(np.einsum("j,j->", counts.data, counts.data, dtype=np.float64))
        self._total = float(counts.data.sum(dtype=np.float64))
        # H is stored V × K with columns of length 1, so W carries the table's scale.
        lengths = np.linalg.norm(beta, axis=1)
        self._h = np.ascontiguousarray(beta.T / lengths, dtype=np.float64)
        self._w = np.zeros((counts.shape[0], k))
        if gamma is not None:
            self._w += gamma * counts.sum(axis=1)[:, None] * lengths
        self._w_ahead, self._h_ahead = self._w.copy(), self._h.copy()
        self._error, self._streak = np.inf, 0

    @property
    def gamma(self) -> np.ndarray:
        return normalised(self._w * self._h.sum(axis=0) + 1e-300)

    @property
    def beta(self) -> np.ndarray:
        return normalised(self._h.T)

    def objective(self) -> float:
        # Errors are compared by their ratio, since they can be a millionth of the table.
        return -self._total * float(np.log(max(self._error, 1e-12 * self._squares)))

    def infer_gamma(self) -> None:
        for _ in range(_MAX_PASSES // 2):
            if self.advance(2, move_topics=False) < _TOLERANCE:
                break

    def _advance(self, passes: int, move_topics: bool) -> float:
        before = self.gamma
        for _ in range(passes):
            self._step(move_topics)
        return float(np.abs(self.gamma - before).sum(axis=1).mean() / 2)

    def _step(self, move_topics: bool) -> None:
        w, h, counts = self._w_ahead, self._h_ahead, self._counts
        cross = update_weights(counts.indptr, counts.indices, counts.data, w, h, _gram(h))
        gram = _gram(w)
        if move_topics:
            update_rows(h, cross, gram)
        error = self._squares - 2 * (h * cross).sum() + (gram * _gram(h)).sum()
        self._streak = self._streak + 1 if error <= self._error else 0
        self._error = error
        momentum = min(self._streak / (self._streak + 3), _MAX_MOMENTUM)
        lengths = np.linalg.norm(h, axis=0)
        w, h = w * lengths, h / lengths
        self._w_ahead = np.maximum(w + momentum * (w - self._w), 0)
        self._h_ahead = np.maximum(h + momentum * (h - self._h), _FLOOR)
        self._w, self._h = w, h


@kernel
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


@kernel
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


@kernel
def update_rows(h: np.ndarray, cross: np.ndarray, gram: np.ndarray) -> None:
    """Improves `h` (V × K) in place. `cross` is Xᵀ w, and `gram` is wᵀ w."""
    for v in range(len(h)):
        _descend(h[v], cross[v], gram, _FLOOR)
