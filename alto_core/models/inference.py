"""Memberships of new samples in topics that stay as they are."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from .batches import Batches, topic_scales
from .model_types import ModelType
from .parallel import Checkpoint, carry_on
from .scale import rescaled
from .settings import FitSettings
from .solver import WINDOW, normalised

# Keeps a feature that some topic lacks from having no probability in float32.
_FLOOR = 1e-20


def infer_gamma(
    counts: sparse.csr_array,
    beta: np.ndarray,
    *,
    refit_passes: int = 0,
    checkpoint: Checkpoint = carry_on,
    **settings: Any,
) -> np.ndarray:
    """gamma (N × K) of CSR `counts` (N × V) under `beta` (K × V).

    `settings` are the fields of `FitSettings`: pass those that `beta` was fitted with.
    Features that no topic has are ignored. A sample with no other counts gets equal shares.
    With `refit_passes`, the topics too are fitted to `counts`, for that many passes from `beta`.
    """
    model_type = FitSettings(**settings).model_type
    known = beta.any(axis=0)
    counts = counts if known.all() else counts[:, known]
    if len(beta) == 1 or not counts.data.any():
        return np.full((counts.shape[0], len(beta)), 1 / len(beta))
    counts, topics = _for_kernels(counts, model_type), np.maximum(beta[:, known], _FLOOR)
    solver = model_type.solver(checkpoint)(counts, topics, None)
    if refit_passes:
        solver.advance(WINDOW, move_topics=False)
        solver.converge(0, refit_passes)
    else:
        solver.infer_gamma()
    return np.where(np.diff(counts.indptr)[:, None] > 0, normalised(solver.gamma), 1 / len(beta))


def infer_in_batches(
    counts: sparse.csr_array,
    beta: np.ndarray,
    new: Batches,
    fitted: Batches,
    *,
    checkpoint: Checkpoint = carry_on,
    **settings: Any,
) -> tuple[np.ndarray, Batches]:
    """`infer_gamma` for samples in the batches `new`. It also returns those, with their factors.

    A batch that is among the `fitted` ones has its factors from there. Those of any other are
    estimated from its own samples.
    """
    gamma, factors = (
        np.empty((counts.shape[0], len(beta))),
        np.ones((len(new.names), beta.shape[1])),
    )

    def infer(part: sparse.csr_array, topics: np.ndarray) -> np.ndarray:
        return infer_gamma(part, topics, checkpoint=checkpoint, **settings)

    for batch in np.unique(new.codes):
        rows = np.flatnonzero(new.codes == batch)
        own = counts[rows]
        if (name := new.names[batch]) in fitted.names:
            factors[batch] = fitted.factors[fitted.names.get_loc(name)]
        else:
            model_type = FitSettings(**settings).model_type
            factors[batch] = _new_factors(own, beta, infer(own, beta), model_type, checkpoint)
        # These are the topics' shares of the counts, which the factors have changed.
        shares = infer(own, normalised(beta * factors[batch]))
        gamma[rows] = normalised(shares / topic_scales(beta, factors[[batch]]))
    return gamma, replace(new, factors=factors)


def _new_factors(
    counts: sparse.csr_array,
    beta: np.ndarray,
    gamma: np.ndarray,
    model_type: ModelType,
    checkpoint: Checkpoint,
) -> np.ndarray:
    """The factors of one batch under fixed topics, starting from memberships that ignore it."""
    factors, known = np.ones(beta.shape[1]), beta.any(axis=0)
    counts = counts[:, known]
    if (rows := np.diff(counts.indptr) > 0).any():
        new_solver = model_type.solver(checkpoint, np.zeros(rows.sum(), int))
        topics = np.maximum(beta[:, known], _FLOOR)
        solver = new_solver(_for_kernels(counts[rows], model_type), topics, gamma[rows])
        factors[known] = solver.infer_factors()[0]
    return factors


def _for_kernels(counts: sparse.csr_array, model_type: ModelType) -> sparse.csr_array:
    """numba compiles a kernel for each set of dtypes, so the arrays always get the same ones."""
    values = counts.data if model_type.needs_counts else rescaled(counts, each=True)
    arrays = (
        values.astype(np.float32, copy=False),
        counts.indices.astype(np.int32, copy=False),
        counts.indptr.astype(np.int32, copy=False),
    )
    return sparse.csr_array(arrays, shape=counts.shape)
