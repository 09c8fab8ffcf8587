"""Fit one model: race several starts on a sketch, then run the winner on the whole table."""

from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np
from scipy import sparse

from .climb import Climb, Start
from .settings import FitSettings
from .starts import sketch, starting_topics

_PASSES_PER_HEAT = 14
_MAX_PASSES = 500
# A fit ends when a pass gains less than this for each count,
_TOLERANCE = 2e-6
# or this for each membership. In shallow samples, smaller gains only fit sampling noise: they take
# three times as long, and predict held-out counts worse.
_MEMBERSHIP_TOLERANCE = 2e-3


def solve(
    counts: sparse.csr_array,
    k: int,
    settings: FitSettings,
    rng: np.random.Generator,
    checkpoint: Callable[[], None],
) -> tuple[np.ndarray, np.ndarray]:
    """gamma (N × K) and beta (K × V) of float32 CSR `counts` that has no empty row or column."""
    if k == 1:
        return np.ones((counts.shape[0], 1)), pooled_shares(counts)[None]
    climb = partial(
        Climb,
        gamma_prior=settings.gamma_prior,
        beta_prior=settings.beta_prior,
        checkpoint=checkpoint,
    )
    depth = counts.data.sum(dtype=np.float64) / counts.shape[0]
    tolerance = max(_TOLERANCE, _MEMBERSHIP_TOLERANCE * k / depth)
    beta = race(counts, sketch(counts, k, rng), k, settings.starts, climb, rng, tolerance)
    final = climb(counts, beta)
    climb_from(final, tolerance)
    final.settle()
    return final.gamma, final.beta


def race(
    counts: sparse.csr_array,
    sketched: tuple[sparse.csr_array, np.ndarray],
    k: int,
    starts: int,
    begin: Callable[[sparse.csr_array, np.ndarray], Start],
    rng: np.random.Generator,
    tolerance: float = _TOLERANCE,
) -> np.ndarray:
    """The topics (K × V) of the best start on a sketch of `counts`. Each heat halves the field."""
    small, columns = sketched
    field = [begin(small, beta) for beta in islice(starting_topics(small, k, rng), starts)]
    while len(field) > 1:
        for start in field:
            start.advance(_PASSES_PER_HEAT)
        field = sorted(field, key=lambda start: -start.objective)[: len(field) // 2]
    field[0].advance(_MAX_PASSES, tolerance=10 * tolerance)
    # The sketch knows nothing of the features that it lost, so each topic gets a little of all.
    beta = np.tile(0.01 * pooled_shares(counts), (k, 1))
    beta[:, columns] += 0.99 * field[0].beta
    return beta


def climb_from(start: Start, tolerance: float) -> Start:
    """Run a start that has good topics to convergence."""
    # Memberships start flat, and would blur the topics if those moved at once.
    start.advance(4, move_topics=False)
    start.advance(_MAX_PASSES, tolerance=tolerance)
    return start


def pooled_shares(counts: sparse.csr_array) -> np.ndarray:
    # Asked for a dtype, SciPy 1.18 first converts a copy of the whole table.
    totals = counts.sum(axis=0).astype(np.float64)
    return totals / totals.sum()
