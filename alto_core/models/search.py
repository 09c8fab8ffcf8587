"""Look for the best optimum of one K, so that every seed finds the same one.

A topic model has many local optima, and a random start usually gets most topics right and a few
wrong. Different starts get different ones wrong, so the search combines each new start with the
best fit so far. docs/models.md describes it.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from .agreement import pair_topics
from .merge import merge_topics
from .solver import Solver, SolverFactory
from .starts import Starts

# Two fits are the same optimum if less than this share of the average sample moves between them.
_SAME = 0.02
# The search ends when this many starts have reached the best optimum by themselves, and one more
# for each rival optimum that it knows.
_CONFIRMATIONS = 4
# Otherwise it makes two starts for each 1% by which the runners-up differ from the best fit, within
# these bounds.
_STARTS_PER_SHARE, _LEAST_STARTS, _MOST_STARTS = 200, 6, 64
# The search also has a minimum and a maximum budget, in units of `Solver.work` (about a
# nanosecond). Tables with few samples have more optima, because single samples decide them, so the
# minimum is `_LEAST_WORK` divided by the number of samples, kept within the bounds.
_LEAST_WORK, _LEAST_WORK_BOUNDS, _MOST_WORK = 8e10, (4e7, 2e8), 4e8
_KEPT = 8
# How often the second trial of a round replaces one topic, instead of swapping with another fit.
_REPLACING = 0.5
_MAX_SURPLUS = 8
_PASSES_BEFORE_MERGING, _PASSES_BETWEEN_MERGES = 12, 5
# A trial makes at most as many passes as this work allows, within these bounds. With few counts for
# each feature, a fit would creep on for many hundreds of passes, and learn only noise.
_TRIAL_WORK, _TRIAL_PASSES = 2e8, (200, 1000)
# A start has converged when a window of passes moves less than a share of the average sample.
# Tables with few cells have long flat ridges, and can afford to follow them further.
_TOLERANCE_PER_CELL, _TOLERANCES = 4e-7, (5e-4, 1e-2)


@dataclass(eq=False)
class Optimum:
    """A local optimum. `found` counts the random starts that reached it without being combined."""

    gamma: np.ndarray = field(repr=False)
    beta: np.ndarray = field(repr=False)
    objective: float
    found: int = 0


def tolerance_for(counts: sparse.csr_array) -> float:
    return float(np.clip(_TOLERANCE_PER_CELL * counts.nnz, *_TOLERANCES))


class Search:
    """The search for K topics in float32 CSR `counts`, which has no empty row or column.

    Topics are merged by the likeness of their values raised to `power`, as suits the solver's loss.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        k: int,
        new_solver: SolverFactory,
        power: float,
        starts: Starts,
        rng: np.random.Generator,
    ) -> None:
        self._counts, self._k, self._new_solver, self._rng = counts, k, new_solver, rng
        self._power, self._starts = power, starts
        self._optima: list[Optimum] = []
        self._work = 0.0

    def run(self, starts: int | None, effort: float) -> list[Optimum]:
        """The best few distinct optima, best first, after `starts` starts or as many as needed."""
        for number in range(starts or max(3, round(effort * _MOST_STARTS))):
            new = self._converge(self._start(number))
            new.found += 1
            confirms = new is self._optima[0] and new.found > 1
            if len(self._optima) > 1 and not confirms:
                self._cross(new)
                if self._work < effort * _MOST_WORK:
                    self._swap()
            if not starts and self._is_done(number + 1, effort):
                break
        return self._optima

    def _is_done(self, starts: int, effort: float) -> bool:
        best, *others = self._optima
        if self._work > effort * _MOST_WORK:
            return best.found > 1 or starts >= 3 * effort
        if best.found >= effort * (_CONFIRMATIONS + len(others)) and best.found > 1:
            return True
        least = np.clip(_LEAST_WORK / self._counts.shape[0], *_LEAST_WORK_BOUNDS)
        if starts < effort * _LEAST_STARTS or self._work < effort * least or not others:
            return False
        spread = np.mean([pair_topics(best.gamma, one.gamma)[1] for one in others[:3]])
        return bool(starts >= effort * _STARTS_PER_SHARE * spread)

    def _start(self, number: int) -> Solver:
        """Begin a random start. Two starts in three begin with extra topics, and merge them.

        Extra topics help on tables of distinct communities, and do harm on smooth gradients.
        """
        surplus = min((0, (self._k + 1) // 2, self._k)[number % 3], _MAX_SURPLUS)
        solver = self._new_solver(self._counts, self._starts.draw(self._k + surplus), None)
        if surplus:
            solver.advance(_PASSES_BEFORE_MERGING)
            self._work += solver.work
            solver = self._merge_down(solver.gamma, solver.beta)
        return solver

    def _cross(self, new: Optimum) -> None:
        """Pool the best fit's topics with a new start's, and merge them down to K again."""
        best = self._parent()
        other = self._rivals(best)[0] if new is best else new
        gamma, beta = np.hstack([best.gamma, other.gamma]) / 2, np.vstack([best.beta, other.beta])
        self._converge(self._merge_down(gamma, beta))

    def _swap(self) -> None:
        """Give the best fit half of another good fit's topics, or one newly drawn topic."""
        best = self._parent()
        rivals = self._rivals(best)
        other = rivals[self._rng.integers(len(rivals))]
        if self._rng.random() < _REPLACING:
            beta = 0.97 * best.beta + 0.03 * self._starts.pooled
            beta[self._rng.integers(self._k)] = self._starts.draw(2)[1]
        else:
            partners = other.beta[pair_topics(best.gamma, other.gamma)[0]]
            beta = np.where(self._rng.random((self._k, 1)) < 0.5, best.beta, partners)
        self._converge(self._new_solver(self._counts, beta, None))

    def _parent(self) -> Optimum:
        """The fit that a trial tries to improve."""
        return self._optima[0]

    def _rivals(self, optimum: Optimum) -> list[Optimum]:
        return [one for one in self._optima if one is not optimum] or [optimum]

    def _merge_down(self, gamma: np.ndarray, beta: np.ndarray) -> Solver:
        """Halve the surplus of topics, with a few passes between, until there are K."""
        while True:
            surplus = len(beta) - self._k
            merges = max(1, surplus // 2, surplus - _MAX_SURPLUS)
            gamma, beta = merge_topics(
                gamma, beta, self._starts.depths, merges, self._power, self._rng
            )
            solver = self._new_solver(self._counts, beta, gamma)
            if len(beta) == self._k:
                return solver
            solver.advance(_PASSES_BETWEEN_MERGES)
            self._work += solver.work
            gamma, beta = solver.gamma, solver.beta

    def _converge(self, solver: Solver) -> Optimum:
        """Run to an optimum, and keep it among the best few. A known optimum is not kept twice."""
        solver.converge(tolerance_for(self._counts), solver.passes_for(_TRIAL_WORK, _TRIAL_PASSES))
        self._work += solver.work
        return self._keep(Optimum(solver.gamma, solver.beta, solver.objective()))

    def _keep(self, new: Optimum) -> Optimum:
        known = next((old for old in self._optima if is_same(old, new)), None)
        if known is None:
            self._optima.append(new)
        elif new.objective > known.objective:
            known.gamma, known.beta, known.objective = new.gamma, new.beta, new.objective
        self._optima = best_first(self._optima)
        return known or new


def best_first(optima: list[Optimum]) -> list[Optimum]:
    return sorted(optima, key=lambda one: -one.objective)[:_KEPT]


def is_same(one: Optimum, other: Optimum) -> bool:
    return pair_topics(one.gamma, other.gamma)[1] < _SAME
