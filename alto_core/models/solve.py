"""Fit one model: search a sketch of the table, then refine the best optima on the whole table."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from .batches import batch_totals, divided_by_means, mean_factors
from .deep_search import DeepSearch, is_affordable
from .model_types import BatchCodes
from .search import Optimum, Search, tolerance_for
from .settings import FitSettings
from .sketch import random_part, whole
from .solver import WINDOW, Solver, SolverFactory, normalised
from .starts import Starts, pooled_shares

# The second-best optimum is also refined on the whole table if its log-likelihood per count is
# within `_CLOSE` of the best, and a pass costs less than `_CHEAP_PASS` units of work.
_CLOSE, _CHEAP_PASS = 3e-3, 1e6
# The final run's tolerance is this many times smaller than that of a random start.
_FINAL_PRECISION = 10
# It makes at most as many passes as this work allows, within these bounds.
_FINAL_WORK, _FINAL_PASSES = 6e8, (60, 3000)
# A table with over four times this many cells and samples is first fitted on a random part that has
# at least so many. That leaves so little to change that one window of passes ends the fit.
_PART_CELLS, _PART_SAMPLES = 16_000_000, 50_000
# The share of the pooled table in each topic that comes from a sketch, and from such a part.
_SKETCH_BLEND, _PART_BLEND = 1e-2, 1e-5


def solve(
    counts: sparse.csr_array,
    k: int,
    settings: FitSettings,
    rng: np.random.Generator,
    checkpoint: Callable[[], None],
    effort: float = 1.0,
    batches: BatchCodes = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Fit float32 CSR `counts` that has no empty row or column.

    Returns gamma (N × K), beta (K × V) and, if there are `batches`, their factors.
    """
    model_type = settings.model_type
    if k == 1 and model_type.one_topic_is_pooled:
        factors = None if batches is None else mean_factors(batch_totals(counts, batches))
        return np.ones((counts.shape[0], 1)), pooled_shares(counts)[None], factors
    own_solver = model_type.solver(checkpoint, batches)
    n = counts.shape[0]
    if batches is None and n > 4 * (size := max(n * _PART_CELLS // counts.nnz, _PART_SAMPLES)):
        part = random_part(counts, size, rng)
        beta = solve(part.counts, k, settings, rng, checkpoint, effort)[1]
        solver = own_solver(counts, _widened(counts, beta, part.columns, _PART_BLEND), None)
        solver.advance(WINDOW, move_topics=False)
        solver.advance(WINDOW)
        return _result(solver)
    new_solver = model_type.search_solver(checkpoint, batches) or own_solver
    deep = model_type.anneals and not settings.starts and effort >= 1 and is_affordable(counts, k)
    small, rows, columns = whole(counts) if deep else model_type.sketch(counts, k, rng)

    def on_whole(optimum: Optimum) -> Solver:
        if small is counts:
            return new_solver(counts, optimum.beta, optimum.gamma)
        return _from_sketch(counts, optimum.beta, columns, new_solver)

    drawn = None if batches is None else batches[rows]
    on_sketch = model_type.search_solver(checkpoint, drawn) or model_type.solver(checkpoint, drawn)
    starts = Starts(small if drawn is None else divided_by_means(small, drawn), rng)
    parts = small, k, on_sketch, model_type.merge_power, starts, rng
    if deep:
        best, *others = DeepSearch(*parts).run_until_settled()
    else:
        best, *others = Search(*parts).run(settings.starts, effort)
    solver, tolerance = on_whole(best), tolerance_for(counts)
    bar = best.objective - _CLOSE * small.data.sum(dtype=np.float64)
    if others and others[0].objective > bar and solver.pass_work < effort * _CHEAP_PASS:
        finalists = solver, on_whole(others[0])
        for finalist in finalists:
            _finish(finalist, tolerance / 5 if small is counts else tolerance)
        solver = max(finalists, key=lambda finalist: finalist.objective())
    tolerance /= max(1, effort * _FINAL_PRECISION)
    _finish(solver, tolerance)
    if new_solver is not own_solver:
        solver = own_solver(counts, solver.beta, solver.gamma)
        _finish(solver, tolerance)
    return _result(solver)


def _result(solver: Solver) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    solver.infer_gamma()
    return normalised(solver.gamma), normalised(solver.beta), solver.factors


def _widened(
    counts: sparse.csr_array, beta: np.ndarray, columns: np.ndarray, blend: float
) -> np.ndarray:
    """Topics of some `columns` know nothing of the other features, so each gets a little of all."""
    topics = np.tile(blend * pooled_shares(counts), (len(beta), 1))
    topics[:, columns] += (1 - blend) * beta
    return topics


def _from_sketch(
    counts: sparse.csr_array, beta: np.ndarray, columns: np.ndarray, new_solver: SolverFactory
) -> Solver:
    """A run on the whole table, from topics that were found on some of its `columns`."""
    solver = new_solver(counts, _widened(counts, beta, columns, _SKETCH_BLEND), None)
    # Memberships start flat, and would blur the topics if those moved at once.
    solver.advance(4, move_topics=False)
    return solver


def _finish(solver: Solver, tolerance: float) -> None:
    solver.converge(tolerance, solver.passes_for(_FINAL_WORK, _FINAL_PASSES))
