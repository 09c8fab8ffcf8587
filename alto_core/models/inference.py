"""Memberships of new samples in topics that stay as they are."""

from typing import Any

import numpy as np
from scipy import sparse

from .parallel import Checkpoint, carry_on
from .scale import rescaled
from .settings import FitSettings
from .solver import Solver, normalised

# Keeps a feature that some topic lacks from having no probability in float32.
_FLOOR = 1e-20


def infer_gamma(
    counts: sparse.csr_array,
    beta: np.ndarray,
    *,
    checkpoint: Checkpoint = carry_on,
    **settings: Any,
) -> np.ndarray:
    """gamma (N × K) of CSR `counts` (N × V) under `beta` (K × V).

    `settings` are the fields of `FitSettings`: pass those that `beta` was fitted with.
    Features that no topic has are ignored. A sample with no other counts gets equal shares.
    """
    from .em import NO_PRIOR, EMSolver  # numba takes a third of a second to import.
    from .hals import HALSSolver

    fit = FitSettings(**settings)
    known = beta.any(axis=0)
    counts = counts if known.all() else counts[:, known]
    if len(beta) == 1 or not counts.data.any():
        return np.full((counts.shape[0], len(beta)), 1 / len(beta))
    values = rescaled(counts, each=True) if fit.model == "nmf" else counts.data
    # One set of types means one compiled kernel.
    arrays = (
        values.astype(np.float32, copy=False),
        counts.indices.astype(np.int32, copy=False),
        counts.indptr.astype(np.int32, copy=False),
    )
    topics = np.maximum(beta[:, known], _FLOOR)
    counts = sparse.csr_array(arrays, shape=counts.shape)
    solver: Solver
    if fit.loss == "squared":
        solver = HALSSolver(counts, topics, checkpoint=checkpoint)
    else:
        prior = NO_PRIOR if fit.model == "nmf" else fit.gamma_prior
        solver = EMSolver(counts, topics, gamma_prior=prior, beta_prior=0, checkpoint=checkpoint)
    solver.infer_gamma()
    return np.where(np.diff(counts.indptr)[:, None] > 0, normalised(solver.gamma), 1 / len(beta))
