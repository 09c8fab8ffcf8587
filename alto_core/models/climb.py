"""One start of the solver: EM with momentum, from given topics to the nearest optimum."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy import sparse

from .kernels import log_sum, settle_samples, update_samples, update_topics

_MAX_MOMENTUM = 0.9
_SETTLE_ROWS = 5000


class Start(ABC):
    """What a race needs of a solver. A higher `objective` is better."""

    def __init__(self, checkpoint: Callable[[], None]) -> None:
        self._checkpoint = checkpoint
        self._streak = 0
        self.objective = -np.inf

    @property
    @abstractmethod
    def gamma(self) -> np.ndarray: ...

    @property
    @abstractmethod
    def beta(self) -> np.ndarray: ...

    @abstractmethod
    def settle(self) -> None:
        """Finish: keep the topics, and bring every sample's memberships to their optimum."""

    def advance(self, passes: int, *, tolerance: float = 0.0, move_topics: bool = True) -> None:
        """Make up to `passes` passes, until three in a row gain under `tolerance`."""
        quiet = 0
        for _ in range(passes):
            self._checkpoint()
            quiet = quiet + 1 if abs(self._step(move_topics)) < tolerance else 0
            if quiet == 3:
                break

    @property
    def _momentum(self) -> float:
        """It builds up while the objective rises."""
        return min(self._streak / (self._streak + 3), _MAX_MOMENTUM)

    @abstractmethod
    def _step(self, move_topics: bool) -> float:
        """Make one pass, and return its gain in units that do not depend on the table's size."""


class Climb(Start):
    """Maximises Σ x log(gamma · beta) + gamma_prior Σ log gamma + beta_prior Σ log beta.

    That is LDA's posterior mode in softmax coordinates, where any positive prior is proper.
    `counts` is float32 CSR, and `beta` (K × V) is where the topics start. `checkpoint` is
    called before each pass, and may raise to end the fit. Gains are per count.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        beta: np.ndarray,
        gamma_prior: float,
        beta_prior: float,
        checkpoint: Callable[[], None],
    ) -> None:
        super().__init__(checkpoint)
        n, v = counts.shape
        self._k = k = len(beta)
        # A kernel is compiled for each width. 24 lanes run at half the speed of 32.
        self._width = (0,) * (8 if k <= 8 else 16 * -(-k // 16))
        self._counts = counts
        self._total = float(counts.data.sum(dtype=np.float64))
        self.set_priors(gamma_prior, beta_prior)
        self._gamma, self._gamma_ahead = self._rows(n, 1 / k), self._rows(n, 1 / k)
        self._beta, self._beta_ahead = self._rows(v, beta.T), self._rows(v, beta.T)
        self._gradient = self._rows(v, 0)
        self._fitted = np.empty(v, np.float32)

    @property
    def gamma(self) -> np.ndarray:
        return normalised(self._gamma[:, : self._k])

    @property
    def beta(self) -> np.ndarray:
        return normalised(self._beta[:, : self._k].T)

    def set_priors(self, gamma_prior: float, beta_prior: float) -> None:
        self._gamma_prior, self._beta_prior = float(gamma_prior), float(beta_prior)
        self._prior_row = self._rows(1, gamma_prior)
        self.objective = -np.inf

    def settle(self) -> None:
        counts = self._counts
        for start in range(0, counts.shape[0], _SETTLE_ROWS):
            self._checkpoint()
            indptr, gamma = counts.indptr[start:][: _SETTLE_ROWS + 1], self._gamma[start:]
            settle_samples(
                indptr, counts.indices, counts.data, gamma, self._beta, self._prior_row, self._width
            )

    def _step(self, move_topics: bool) -> float:
        momentum = self._momentum
        # The padding adds a constant to the prior's terms, the same in every start.
        objective = self._gamma_prior * log_sum(self._gamma_ahead.ravel())
        objective += self._beta_prior * log_sum(self._beta_ahead.ravel())
        objective += update_samples(
            self._counts.indptr,
            self._counts.indices,
            self._counts.data,
            self._gamma,
            self._gamma_ahead,
            self._beta_ahead,
            self._gradient,
            self._fitted,
            self._prior_row,
            momentum,
            self._width,
        )
        if move_topics:
            update_topics(
                self._beta,
                self._beta_ahead,
                self._gradient,
                self._beta_prior,
                momentum,
                self._width,
            )
        else:
            self._gradient.fill(0)
        gain, self.objective = (objective - self.objective) / self._total, objective
        self._streak += 1
        if gain < 0:
            self._streak = 0
            self._gamma_ahead[:], self._beta_ahead[:] = self._gamma, self._beta
        return gain

    def _rows(self, n: int, values: np.ndarray | float) -> np.ndarray:
        """An n × width matrix whose rows never straddle a cache line, zero in the padding."""
        size = n * len(self._width)
        memory = np.zeros(size + 16, np.float32)
        skip = -memory.ctypes.data % 64 // 4
        rows = memory[skip : skip + size].reshape(n, -1)
        rows[:, : self._k] = values
        return rows


def normalised(rows: np.ndarray) -> np.ndarray:
    rows = np.array(rows, dtype=np.float64, order="C")
    return rows / rows.sum(axis=1, keepdims=True)
