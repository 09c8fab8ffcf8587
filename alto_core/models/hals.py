"""The solver of NMF under squared error: alternating coordinate descent (HALS) with momentum."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse

from .hals_kernels import (
    BLOCK,
    PANEL,
    Cells,
    cell_sums,
    descend,
    fill_blocks,
    gram,
    multiply,
    run_hals,
    unblock,
    update_shares,
)
from .simd import aligned_zeros, width_for
from .solver import Solver, SolverFactory, normalised

# A pass spends about this share of its products' cost on sweeps of descent, within these bounds.
_SWEEPING, _SWEEPS = 0.5, (3, 30)
_SWEEPS_TO_SETTLE = 3000
_BLOCKS_PER_CHECKPOINT = 25
# Starts agree sooner under squared error, so work counts this many times against a search's budget.
_THRIFT = 4
# A table is multiplied densely if this share of it is filled, and it has at most this many cells.
_DENSE_SHARE, _DENSE_CELLS = 1 / 3, 5_000_000


class Layout:
    """Float32 CSR `counts`, laid out for the kernels."""

    def __init__(self, counts: sparse.csr_array) -> None:
        size = counts.shape[0] * counts.shape[1]
        self.counts, self.is_dense = counts, size <= min(counts.nnz / _DENSE_SHARE, _DENSE_CELLS)
        dense = counts.toarray() if self.is_dense else np.empty((0, 0))
        panels = _in_panels(dense), _in_panels(dense.T)
        self.cells = Cells(counts.indptr, counts.indices, counts.data, *panels)

    @cached_property
    def depths(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    def product_work(self, k: int) -> float:
        """The work of a pass's two products with K topics."""
        if self.is_dense:
            return self.cells.by_sample.size * (k + 2) / 32
        return self.counts.nnz * (0.5 + len(width_for(k)) / 16)


class HALSSolver(Solver):
    """Minimises ‖X − W H‖² over W, H ≥ 0, and never forms W H.

    H starts at `beta` (K × V), and W at `gamma` (N × K) times each sample's total, or at zero if
    there is no `gamma`.
    """

    def __init__(
        self,
        table: Layout,
        beta: np.ndarray,
        gamma: np.ndarray | None = None,
        *,
        checkpoint: Callable[[], None],
    ) -> None:
        (self._n, self._v), k = table.counts.shape, len(beta)
        self._width = width_for(k)
        cells, rows = table.product_work(k), self._n + self._v
        sweep = rows * k * (k + 8) / 40
        self._sweeps = int(np.clip(_SWEEPING * cells / sweep, *_SWEEPS))
        super().__init__(_THRIFT * (5000 + cells + (self._sweeps + 2) * sweep), checkpoint)
        self._cells = table.cells
        # H's topics have length 1, so W carries the table's scale.
        lengths = np.linalg.norm(beta, axis=1)
        w = np.zeros((self._n, k)) if gamma is None else gamma * table.depths[:, None]
        self._w, self._h = _in_blocks(w, lengths), _in_blocks(beta.T, 1 / lengths)
        self._w_rows = aligned_zeros(self._w.shape[1] * BLOCK, len(self._width))
        self._h_rows = aligned_zeros(self._h.shape[1] * BLOCK, len(self._width))
        self._shares, self._streak = np.zeros_like(self._w[0]), 0
        self._update_shares()

    @property
    def gamma(self) -> np.ndarray:
        return _in_rows(self._shares, self._n)

    @property
    def beta(self) -> np.ndarray:
        return normalised(_in_rows(self._h[0], self._v).T)

    def objective(self) -> float:
        # The error is a small difference between large sums, which float32 would lose.
        w, h = _in_rows(self._w[0], self._n), _in_rows(self._h[0], self._v)
        total, squares, cross = cell_sums(self._cells, w, h)
        fitted = (np.einsum("ia,ib->ab", w, w) * np.einsum("va,vb->ab", h, h)).sum()
        # Errors are compared by their ratio, since they can be a millionth of the table.
        return -total * float(np.log(max(squares - 2 * cross + fitted, 1e-12 * squares)))

    def infer_gamma(self) -> None:
        unblock(self._h[0], self._h_rows)
        multiply(self._cells, self._h_rows, self._w_rows, self._w.shape[2], self._width)
        topics = gram(self._h[0])
        for start in range(0, self._w.shape[1], _BLOCKS_PER_CHECKPOINT):
            self._checkpoint()
            blocks = self._w[0, start : start + _BLOCKS_PER_CHECKPOINT]
            descend(blocks, blocks, self._w_rows[start * BLOCK :], topics, _SWEEPS_TO_SETTLE)
        self._update_shares()

    def _advance(self, passes: int, move_topics: bool) -> float:
        factors = self._w, self._h, self._w_rows, self._h_rows
        self._streak = run_hals(
            self._cells, *factors, passes, self._sweeps, self._streak, move_topics, self._width
        )
        return self._update_shares()

    def _update_shares(self) -> float:
        return update_shares(self._w[0], self._h[0], self._shares, self._n)


def hals_solvers(checkpoint: Callable[[], None]) -> SolverFactory:
    """A factory that lays a table out only once for a search's many runs."""
    table: Layout | None = None

    def new_solver(counts: sparse.csr_array, beta: np.ndarray, gamma: np.ndarray | None) -> Solver:
        nonlocal table
        if table is None or table.counts is not counts:
            table = Layout(counts)
        return HALSSolver(table, beta, gamma, checkpoint=checkpoint)

    return new_solver


def _in_panels(matrix: np.ndarray) -> np.ndarray:
    n, v = matrix.shape
    panels = aligned_zeros(-(-n // PANEL) * v, PANEL).reshape(-(-n // PANEL), v, PANEL)
    for panel, start in zip(panels, range(0, n, PANEL), strict=True):
        panel[:, : n - start] = matrix[start : start + PANEL].T
    return panels


def _in_blocks(rows: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """A factor as the kernels take it: twice, for the last result and the point ahead of it."""
    blocks, k = -(-len(rows) // BLOCK), rows.shape[1]
    both = aligned_zeros(2 * blocks * k, BLOCK).reshape(2, blocks, k, BLOCK)
    fill_blocks(np.ascontiguousarray(rows, np.float64), scales.astype(np.float64), both[0])
    both[1] = both[0]
    return both


def _in_rows(blocks: np.ndarray, n: int) -> np.ndarray:
    rows = np.array(blocks.transpose(0, 2, 1), np.float64, order="C")
    return rows.reshape(-1, blocks.shape[1])[:n]
