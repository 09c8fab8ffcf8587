"""The solver of NMF under squared error: alternating coordinate descent (HALS) with momentum."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from .hals_kernels import BLOCK, FLOOR, cell_sums, descend, gram, multiply, run_hals, unblock
from .simd import aligned_zeros, width_for
from .solver import Solver, normalised

# A pass spends about this share of its products' cost on sweeps of descent, within these bounds.
_SWEEPING, _SWEEPS = 0.5, (3, 30)
_SWEEPS_TO_SETTLE = 3000
_BLOCKS_PER_CHECKPOINT = 50
# Starts agree sooner under squared error, so work counts this many times against a search's budget.
_THRIFT = 4


class HALSSolver(Solver):
    """Minimises ‖X − W H‖² over W, H ≥ 0, and never forms W H.

    `counts` is float32 CSR. H starts at `beta` (K × V), and W at `gamma` (N × K) times each
    sample's total, or at zero if there is no `gamma`.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        beta: np.ndarray,
        gamma: np.ndarray | None = None,
        *,
        checkpoint: Callable[[], None],
    ) -> None:
        (self._n, self._v), k = counts.shape, len(beta)
        self._width = width_for(k)
        cells, rows = counts.nnz * (0.5 + len(self._width) / 16), self._n + self._v
        sweep = rows * k * (k + 8) / 40
        self._sweeps = int(np.clip(_SWEEPING * cells / sweep, *_SWEEPS))
        super().__init__(_THRIFT * (5000 + cells + (self._sweeps + 2) * sweep), checkpoint)
        self._cells = counts.indptr, counts.indices, counts.data
        # H's topics have length 1, so W carries the table's scale.
        lengths = np.linalg.norm(beta, axis=1)
        w = np.zeros((self._n, k)) if gamma is None else gamma * counts.sum(axis=1)[:, None]
        self._w, self._h = _in_blocks(w * lengths), _in_blocks(beta.T / lengths)
        self._w_rows = aligned_zeros(self._w.shape[1] * BLOCK, len(self._width))
        self._h_rows = aligned_zeros(self._h.shape[1] * BLOCK, len(self._width))
        self._streak = 0

    @property
    def gamma(self) -> np.ndarray:
        return _in_rows(self._shares(), self._n)

    @property
    def beta(self) -> np.ndarray:
        return normalised(_in_rows(self._h[0], self._v).T)

    def objective(self) -> float:
        # The error is a small difference between large sums, which float32 would lose.
        w, h = _in_rows(self._w[0], self._n), _in_rows(self._h[0], self._v)
        total, squares, cross = cell_sums(*self._cells, w, h)
        fitted = (np.einsum("ia,ib->ab", w, w) * np.einsum("va,vb->ab", h, h)).sum()
        # Errors are compared by their ratio, since they can be a millionth of the table.
        return -total * float(np.log(max(squares - 2 * cross + fitted, 1e-12 * squares)))

    def infer_gamma(self) -> None:
        unblock(self._h[0], self._h_rows)
        multiply(*self._cells, self._h_rows, self._w_rows, self._width)
        topics = gram(self._h[0])
        for start in range(0, self._w.shape[1], _BLOCKS_PER_CHECKPOINT):
            self._checkpoint()
            blocks = self._w[0, start : start + _BLOCKS_PER_CHECKPOINT]
            descend(blocks, blocks, self._w_rows[start * BLOCK :], topics, _SWEEPS_TO_SETTLE)

    def _advance(self, passes: int, move_topics: bool) -> float:
        before, factors = self._shares(), (self._w, self._h, self._w_rows, self._h_rows)
        self._streak = run_hals(
            *self._cells, *factors, passes, self._sweeps, self._streak, move_topics, self._width
        )
        moved = np.abs(self._shares() - before).sum(axis=1).ravel()[: self._n]
        return float(moved.mean() / 2)

    def _shares(self) -> np.ndarray:
        """gamma, in blocks."""
        amounts = self._w[0] * self._h[0].sum(axis=0).sum(axis=1, keepdims=True)
        return amounts / amounts.sum(axis=1, keepdims=True)


def _in_blocks(rows: np.ndarray) -> np.ndarray:
    """A factor as the kernels take it: twice, for the last result and the point ahead of it."""
    blocks, k = -(-len(rows) // BLOCK), rows.shape[1]
    padded = np.full((blocks * BLOCK, k), FLOOR)
    padded[: len(rows)] = np.maximum(rows, FLOOR)
    both = aligned_zeros(2 * blocks * k, BLOCK).reshape(2, blocks, k, BLOCK)
    both[:] = padded.reshape(blocks, BLOCK, k).transpose(0, 2, 1)
    return both


def _in_rows(blocks: np.ndarray, n: int) -> np.ndarray:
    rows = np.array(blocks.transpose(0, 2, 1), np.float64, order="C")
    return rows.reshape(-1, blocks.shape[1])[:n]
