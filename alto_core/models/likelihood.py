"""How well a model explains counts."""

import numpy as np
from scipy import sparse

from .batches import Batches, topic_scales

# Small enough to stay in the cache.
_BLOCK_VALUES = 50_000


def fitted_probabilities(
    counts: sparse.csr_array, gamma: np.ndarray, beta: np.ndarray, batches: Batches | None = None
) -> np.ndarray:
    """gamma · beta at each stored cell of `counts`, in the order of `counts.data`.

    With `batches`, these are the probabilities in each sample's own batch.
    """
    columns = np.ascontiguousarray(beta.T)
    fitted = np.empty(counts.nnz)
    rows = np.repeat(np.arange(counts.shape[0], dtype=np.int32), np.diff(counts.indptr))
    step = _BLOCK_VALUES // len(beta)
    for start in range(0, counts.nnz, step):
        cells = slice(start, start + step)
        pair = gamma.take(rows[cells], axis=0), columns.take(counts.indices[cells], axis=0)
        fitted[cells] = np.einsum("jk,jk->j", *pair)
    if batches is not None:
        sums = (gamma * topic_scales(beta, batches.factors)[batches.codes]).sum(axis=1)
        fitted *= batches.factors[batches.codes[rows], counts.indices] / sums[rows]
    return fitted


def log_likelihood(counts: sparse.csr_array, gamma: np.ndarray, beta: np.ndarray) -> float:
    """Σ x log(gamma · beta) / Σ x: the log-likelihood per count. Higher is better."""
    logs = np.log(fitted_probabilities(counts, gamma, beta))
    return float(np.average(logs, weights=counts.data.astype(np.float64)))
