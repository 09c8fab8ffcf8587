"""Fit one model: search a sketch of the table, then run the best finds on the whole of it."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from .em import NO_PRIOR, EMSolver
from .hals import HALSSolver
from .search import Begin, Optimum, Search, tolerance_for
from .settings import FitSettings
from .sketch import sketch, sketch_by_size
from .solver import Solver, normalised
from .starts import pooled_shares

# The search's runner-up gets a second look on the whole table if it is within this of the best for
# each count, and a pass takes less than this work.
_CLOSE, _CHEAP_PASS = 3e-3, 1e6
# The last run goes on until it moves this many times less than a start may.
_FINAL_PRECISION = 10
# It makes at most as many passes as this work allows, within these bounds.
_FINAL_WORK, _FINAL_PASSES = 2e9, (60, 3000)


def solve(
    counts: sparse.csr_array,
    k: int,
    settings: FitSettings,
    rng: np.random.Generator,
    checkpoint: Callable[[], None],
    effort: float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """gamma (N × K) and beta (K × V) of float32 CSR `counts` that has no empty row or column."""
    begin: Begin
    if squared := settings.loss == "squared":
        begin = partial(HALSSolver, checkpoint=checkpoint)
    elif k == 1:
        return np.ones((counts.shape[0], 1)), pooled_shares(counts)[None]
    else:
        # Poisson NMF is searched under LDA's default priors, which its settings hold: a share that
        # EM has driven to nothing takes many passes to return.
        begin = _em(settings.gamma_prior, settings.beta_prior, checkpoint)
    small, columns = (sketch_by_size if squared else sketch)(counts, k, rng)

    def on_whole(optimum: Optimum) -> Solver:
        if small is counts:
            return begin(counts, optimum.beta, optimum.gamma)
        return _from_sketch(counts, optimum.beta, columns, begin)

    search = Search(small, k, begin, 1.0 if squared else 0.5, rng)
    best, *others = search.run(settings.starts, effort)
    solver, tolerance = on_whole(best), tolerance_for(counts)
    bar = best.objective - _CLOSE * small.data.sum(dtype=np.float64)
    if others and others[0].objective > bar and solver.pass_work < effort * _CHEAP_PASS:
        finalists = solver, on_whole(others[0])
        for finalist in finalists:
            _finish(finalist, tolerance / 5 if small is counts else tolerance)
        solver = max(finalists, key=lambda finalist: finalist.objective())
    tolerance /= max(1, effort * _FINAL_PRECISION)
    _finish(solver, tolerance)
    if settings.model == "nmf" and not squared:
        solver = _em(NO_PRIOR, NO_PRIOR, checkpoint)(counts, solver.beta, solver.gamma)
        _finish(solver, tolerance)
    solver.infer_gamma()
    return normalised(solver.gamma), normalised(solver.beta)


def _em(gamma_prior: float, beta_prior: float, checkpoint: Callable[[], None]) -> Begin:
    return partial(EMSolver, gamma_prior=gamma_prior, beta_prior=beta_prior, checkpoint=checkpoint)


def _from_sketch(
    counts: sparse.csr_array, beta: np.ndarray, columns: np.ndarray, begin: Begin
) -> Solver:
    """A run on the whole table, from topics that were found on some of its `columns`."""
    # The sketch knows nothing of the features that it lost, so each topic gets a little of all.
    topics = np.tile(0.01 * pooled_shares(counts), (len(beta), 1))
    topics[:, columns] += 0.99 * beta
    solver = begin(counts, topics, None)
    # Memberships start flat, and would blur the topics if those moved at once.
    solver.advance(4, move_topics=False)
    return solver


def _finish(solver: Solver, tolerance: float) -> None:
    solver.converge(tolerance, int(np.clip(_FINAL_WORK / solver.pass_work, *_FINAL_PASSES)))
