"""EM for a table whose batches each multiply every feature by a factor of their own."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from .batch_kernels import run_batch_em
from .batches import FACTOR_PRIOR, batch_totals, mean_factors, topic_scales
from .em import EMSolver
from .solver import WINDOW

# With the topics fixed, a run ends when a window of passes moves less than this share of the
# average sample, or after this many windows.
_TOLERANCE, _MAX_WINDOWS = 2e-4, 20


class BatchEMSolver(EMSolver):
    """Fits x_ij ~ Poisson(s_i · factor[batch(i), j] · Σ_k gamma_ik beta_kj), under the same priors.

    `batches` numbers each sample's batch from 0. The factors start at each batch's composition over
    that of the whole table, and move whenever the topics do.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        beta: np.ndarray,
        gamma: np.ndarray | None = None,
        *,
        batches: np.ndarray,
        gamma_prior: float,
        beta_prior: float,
        checkpoint: Callable[[], None],
    ) -> None:
        super().__init__(
            counts,
            beta,
            gamma,
            gamma_prior=gamma_prior,
            beta_prior=beta_prior,
            checkpoint=checkpoint,
        )
        self._batches, self._depths = batches.astype(np.int32), counts.sum(axis=1)
        totals = batch_totals(counts, batches)
        self._observed = np.ascontiguousarray(totals.T, np.float32)
        self._factors = np.ascontiguousarray(mean_factors(totals).T, np.float32)
        self._frees_factors = False
        self.pass_work += totals.size * len(self._width) / 5

    @property
    def factors(self) -> np.ndarray:
        return self._factors.T.astype(np.float64)

    def objective(self) -> float:
        factors, prior = self.factors, self._gamma_prior
        scales = topic_scales(self.beta, factors)[self._batches]
        sizes = np.log((self.gamma * scales).sum(axis=1))
        return float(
            super().objective()
            + ((self._observed.T + FACTOR_PRIOR) * np.log(factors) - FACTOR_PRIOR * factors).sum()
            - ((self._depths + self._k * prior) * sizes).sum()
            + prior * np.log(scales).sum()
        )

    def infer_gamma(self) -> None:
        for _ in range(_MAX_WINDOWS):
            if self.advance(WINDOW, move_topics=False) < _TOLERANCE:
                break

    def infer_factors(self) -> np.ndarray:
        self._frees_factors = True
        self.infer_gamma()
        return self.factors

    def _run(self, *arguments: Any) -> tuple[int, float]:
        terms = self._batches, self._depths, self._observed, self._factors, FACTOR_PRIOR
        arguments += (*terms, self._frees_factors)
        return run_batch_em(*arguments)
