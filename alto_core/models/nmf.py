"""Non-negative matrix factorisation, as gamma and beta, for values of any scale."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from .climb import Climb, Start
from .settings import FitSettings
from .solver import climb_from, pooled_shares, race
from .squares import Descent
from .starts import sketch, sketch_by_size

# Poisson NMF is LDA without priors. This stand-in for none only keeps float32 from underflowing.
NO_PRIOR = 1e-8
# A share that EM has driven to nothing takes many passes to return, so the search has priors.
_GAMMA_PRIOR, _BETA_PRIOR = FitSettings.gamma_prior, FitSettings.beta_prior
_MAX_PASSES = 1000
_TOLERANCE = 1e-6


def solve(
    values: sparse.csr_array,
    k: int,
    settings: FitSettings,
    rng: np.random.Generator,
    checkpoint: Callable[[], None],
) -> tuple[np.ndarray, np.ndarray]:
    """gamma (N × K) and beta (K × V) of `rescaled` values that have no empty row or column."""
    final: Start
    if settings.loss == "squared":
        descend = partial(Descent, checkpoint=checkpoint)
        beta = race(values, sketch_by_size(values, k, rng), k, settings.starts, descend, rng)
        final = climb_from(descend(values, beta), _TOLERANCE)
    elif k == 1:
        return np.ones((values.shape[0], 1)), pooled_shares(values)[None]
    else:
        climb = partial(
            Climb, gamma_prior=_GAMMA_PRIOR, beta_prior=_BETA_PRIOR, checkpoint=checkpoint
        )
        final = climb(values, race(values, sketch(values, k, rng), k, settings.starts, climb, rng))
        climb_from(final, 10 * _TOLERANCE)
        final.set_priors(NO_PRIOR, NO_PRIOR)
        final.advance(_MAX_PASSES, tolerance=_TOLERANCE)
    final.settle()
    return final.gamma, final.beta
