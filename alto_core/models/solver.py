"""What the search needs of a solver, which goes from given topics to the nearest optimum."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy import sparse

# Convergence is judged, and a fit can be cancelled, after every so many passes.
WINDOW = 10


class Solver(ABC):
    """One run on one table. `checkpoint` is called now and then, and may raise to end the run.

    `work` estimates the nanoseconds spent so far, from `pass_work` for each pass. The search is
    budgeted in it and not by the clock, so that a seed gives the same fit on a busy machine.
    """

    def __init__(self, pass_work: float, checkpoint: Callable[[], None]) -> None:
        self.pass_work, self.work = pass_work, 0.0
        self._checkpoint = checkpoint

    @property
    @abstractmethod
    def gamma(self) -> np.ndarray:
        """Memberships, N × K. Rows sum to 1 within the solver's precision."""

    @property
    @abstractmethod
    def beta(self) -> np.ndarray:
        """Topics, K × V. Rows sum to 1 within the solver's precision."""

    @property
    def factors(self) -> np.ndarray | None:
        """What each batch multiplies each feature by, batches × V, if the fit has batches."""
        return None

    @abstractmethod
    def objective(self) -> float:
        """Higher is better. It compares runs of one K on one table, in units of about a count."""

    @abstractmethod
    def infer_gamma(self) -> None:
        """Keep the topics, and bring every sample's memberships to their optimum."""

    def infer_factors(self) -> np.ndarray:
        """Keep the topics, and return each batch's best factors under them."""
        return np.ones((1, self.beta.shape[1]))

    def advance(self, passes: int, *, move_topics: bool = True) -> float:
        """Make `passes` passes. Returns the share of the average sample that changed topic."""
        self._checkpoint()
        self.work += passes * self.pass_work
        return self._advance(passes, move_topics)

    def converge(self, tolerance: float, max_passes: int) -> None:
        """Go on until a window of passes moves less than `tolerance` of the average sample."""
        for _ in range(max_passes // WINDOW):
            if self.advance(WINDOW) < tolerance:
                break

    def passes_for(self, work: float, bounds: tuple[int, int]) -> int:
        """How many passes this much work pays for, kept within `bounds`."""
        return int(np.clip(work / self.pass_work, *bounds))

    @abstractmethod
    def _advance(self, passes: int, move_topics: bool) -> float: ...


# Makes a solver from the counts, beta and, if they are known, the memberships.
SolverFactory = Callable[[sparse.csr_array, np.ndarray, np.ndarray | None], Solver]


def normalised(rows: np.ndarray) -> np.ndarray:
    rows = np.array(rows, dtype=np.float64, order="C")
    rows /= rows.sum(axis=1, keepdims=True)
    return rows
