"""The solver of LDA and of Poisson NMF: expectation-maximisation (EM) with momentum."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from .kernels import infer_memberships, log_posterior, run_em
from .simd import aligned_zeros, width_for
from .solver import Solver

# Poisson NMF is LDA without priors. This stand-in for none only keeps float32 from underflowing.
NO_PRIOR = 1e-8
_ROWS_PER_CHECKPOINT = 5000


class EMSolver(Solver):
    """Maximises Σ x log(gamma · beta) + gamma_prior Σ log gamma + beta_prior Σ log beta.

    That is LDA's posterior mode in softmax coordinates, where any positive prior is proper.
    `counts` is float32 CSR. The run starts at `beta` (K × V) and `gamma` (N × K), or at equal
    memberships if there is no `gamma`.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        beta: np.ndarray,
        gamma: np.ndarray | None = None,
        *,
        gamma_prior: float,
        beta_prior: float,
        checkpoint: Callable[[], None],
    ) -> None:
        n, v = counts.shape
        self._k = k = len(beta)
        self._width = width_for(k)
        cells = 1000 + counts.nnz + 3 * (n + v)
        super().__init__(cells * (1 + len(self._width) / 32), checkpoint)
        self._cells = counts.indptr, counts.indices, counts.data
        self._gamma_prior, self._beta_prior = float(gamma_prior), float(beta_prior)
        self._prior_row = self._rows(1, gamma_prior)
        shares = 1 / k if gamma is None else gamma
        self._gamma, self._gamma_ahead = self._rows(n, shares), self._rows(n, shares)
        self._beta, self._beta_ahead = self._rows(v, beta.T), self._rows(v, beta.T)
        self._gradient = self._rows(v, 0)
        self._streak = 0

    @property
    def gamma(self) -> np.ndarray:
        return self._gamma[:, : self._k].copy()

    @property
    def beta(self) -> np.ndarray:
        return self._beta[:, : self._k].T.copy()

    def objective(self) -> float:
        priors = self._gamma_prior, self._beta_prior
        return log_posterior(*self._cells, self._gamma, self._beta, *priors, self._width)

    def infer_gamma(self) -> None:
        indptr, indices, data = self._cells
        for start in range(0, len(self._gamma), _ROWS_PER_CHECKPOINT):
            self._checkpoint()
            rows, gamma = indptr[start:][: _ROWS_PER_CHECKPOINT + 1], self._gamma[start:]
            infer_memberships(rows, indices, data, gamma, self._beta, self._prior_row, self._width)

    def _advance(self, passes: int, move_topics: bool) -> float:
        self._streak, moved = self._run(
            *self._cells,
            self._gamma,
            self._gamma_ahead,
            self._beta,
            self._beta_ahead,
            self._gradient,
            self._prior_row,
            self._beta_prior,
            passes,
            self._streak,
            move_topics,
            self._width,
        )
        return moved

    def _run(self, *arguments: Any) -> tuple[int, float]:
        return run_em(*arguments)

    def _rows(self, n: int, values: np.ndarray | float) -> np.ndarray:
        """An n × width matrix whose rows never straddle a cache line, zero in the padding."""
        rows = aligned_zeros(n, len(self._width))
        rows[:, : self._k] = values
        return rows
