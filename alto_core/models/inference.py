"""Memberships of new samples in topics that stay as they are."""

from typing import Any

import numpy as np
from scipy import sparse

from .parallel import Checkpoint, carry_on
from .scale import rescaled
from .settings import FitSettings
from .solver import normalised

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
    model_type = FitSettings(**settings).model_type
    known = beta.any(axis=0)
    counts = counts if known.all() else counts[:, known]
    if len(beta) == 1 or not counts.data.any():
        return np.full((counts.shape[0], len(beta)), 1 / len(beta))
    values = counts.data if model_type.needs_counts else rescaled(counts, each=True)
    # numba compiles a kernel for each set of dtypes, so the arrays always get the same ones.
    arrays = (
        values.astype(np.float32, copy=False),
        counts.indices.astype(np.int32, copy=False),
        counts.indptr.astype(np.int32, copy=False),
    )
    topics = np.maximum(beta[:, known], _FLOOR)
    counts = sparse.csr_array(arrays, shape=counts.shape)
    solver = model_type.solver(checkpoint)(counts, topics, None)
    solver.infer_gamma()
    return np.where(np.diff(counts.indptr)[:, None] > 0, normalised(solver.gamma), 1 / len(beta))
