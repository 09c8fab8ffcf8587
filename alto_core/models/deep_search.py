"""The search on a small table, where single samples decide the optima and there are very many.

It begins as two short, independent searches. If they end in different fits, their optima become a
population that is bred and annealed. docs/models.md describes it.
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .agreement import pair_topics
from .annealing import Annealer
from .search import Optimum, Search, best_first, is_same
from .solver import WINDOW, Solver

# The budget does not go far enough on a larger table, or with more topics. A sample or a feature
# costs as much as three cells.
_MOST_CELLS, _MOST_TOPICS = 40_000, 16
# The effort of each short search. There is no second if this many starts reached the first's best.
_EFFORT, _CONFIRMATIONS = 0.4, 4
# Breeding ends after this many rounds without a better fit, or this much `Solver.work`.
_PATIENCE, _MOST_WORK = 80, 1.2e9
# Of two fits that differ by less than this share of the average sample, only the better one breeds.
# Otherwise small variations of one fit soon make up the whole population.
_NEAR = 0.08
# Temperatures, in nats per count of the average sample. Every trial ends with `_QUENCH`.
_FROM_HOT, _QUENCH = np.geomspace(0.3, 0.01, 40), np.geomspace(3e-3, 3e-5, 3)
_REHEAT = np.geomspace(0.3, 0.03, 15)


def is_affordable(counts: sparse.csr_array, k: int) -> bool:
    return k <= _MOST_TOPICS and counts.nnz + 3 * sum(counts.shape) <= _MOST_CELLS


class DeepSearch(Search):
    """A `Search` under the Poisson likelihood."""

    def run_until_settled(self) -> list[Optimum]:
        """The best few optima, best first."""
        first = self._short_search()
        if first[0].found >= _CONFIRMATIONS:
            return first
        second = self._short_search()
        if is_same(first[0], second[0]):
            return max(first, second, key=lambda optima: optima[0].objective)
        for optimum in *first, *second:
            self._reheat(optimum, ())
        self._breed()
        return self._optima

    def _short_search(self) -> list[Optimum]:
        parts = self._counts, self._k, self._new_solver, self._power, self._starts, self._rng
        return Search(*parts).run(None, _EFFORT)

    def _breed(self) -> None:
        rounds = idle = 0
        while self._work < _MOST_WORK and idle < _PATIENCE:
            best = self._optima[0]
            if rounds % 2:
                mate = self._optima[self._rng.integers(len(self._optima))]
            else:
                mate = self._anneal(self._start(rounds // 2), _FROM_HOT)
            self._cross(mate)
            self._swap()
            self._swap()
            self._reheat(self._parent(), _REHEAT * 0.01 ** self._rng.random())
            rounds, idle = rounds + 1, idle + 1 if is_same(best, self._optima[0]) else 0

    def _reheat(self, optimum: Optimum, temperatures: ArrayLike) -> None:
        self._anneal(self._new_solver(self._counts, optimum.beta, optimum.gamma), temperatures)

    def _converge(self, solver: Solver) -> Optimum:
        return self._anneal(solver, ())

    def _anneal(self, solver: Solver, temperatures: ArrayLike) -> Optimum:
        solver.advance(WINDOW)
        steps = np.r_[temperatures, _QUENCH]
        gamma, beta = self._annealer.run(solver.gamma, solver.beta, steps)
        self._work += solver.work + len(steps) * self._annealer.step_work
        return super()._converge(self._new_solver(self._counts, beta, gamma))

    @cached_property
    def _annealer(self) -> Annealer:
        return Annealer(self._starts.counts, self._k, self._rng)

    def _parent(self) -> Optimum:
        """Any of the population, and more often the better ones."""
        return self._optima[int(len(self._optima) * self._rng.random() ** 2)]

    def _keep(self, new: Optimum) -> Optimum:
        near = [old for old in self._optima if pair_topics(old.gamma, new.gamma)[1] < _NEAR]
        if near and near[0].objective > new.objective:
            return near[0]
        self._optima = best_first([*(old for old in self._optima if old not in near), new])
        return new
