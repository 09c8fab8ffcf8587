"""Where a random start begins: samples picked by k-means++ under Hellinger distance."""

import numpy as np
from scipy import sparse

from .kernels import kernel

# The part of a starting topic that is the pooled table, so that no feature starts at zero.
_POOLED_SHARE = 0.1


class Starts:
    """Draws of starting topics from float32 CSR `counts` that has no empty row."""

    def __init__(self, counts: sparse.csr_array, rng: np.random.Generator) -> None:
        self.counts, self._rng = counts, rng
        self.depths = counts.sum(axis=1).astype(np.float64)
        self.pooled = pooled_shares(counts)
        self._roots = np.sqrt(counts.data)

    def draw(self, k: int) -> np.ndarray:
        """K × V topics."""
        counts, picks = self.counts, np.zeros((k, len(self.pooled)), np.float32)
        _pick(counts.indptr, counts.indices, self._roots, self.depths, self._rng.random(k), picks)
        noise = self.pooled * self._rng.uniform(0.5, 1.5, picks.shape)
        topics = (1 - _POOLED_SHARE) * picks**2 + _POOLED_SHARE * noise
        return topics / topics.sum(axis=1, keepdims=True)


def pooled_shares(counts: sparse.csr_array) -> np.ndarray:
    # Asked for a dtype, SciPy 1.18 first converts a copy of the whole table.
    totals = counts.sum(axis=0).astype(np.float64)
    return totals / totals.sum()


@kernel
def _pick(
    indptr: np.ndarray,
    indices: np.ndarray,
    roots: np.ndarray,
    depths: np.ndarray,
    uniforms: np.ndarray,
    picks: np.ndarray,
) -> None:
    """Fill each row of `picks` with the square roots of a randomly picked sample's shares.

    `roots` are the square roots of the counts. A sample's odds of being picked are its depth times
    its distance from the nearest earlier pick.
    """
    odds = depths.copy()
    for p in range(len(picks)):
        row, left = 0, uniforms[p] * odds.sum() - odds[0]
        while left > 0 and row < len(odds) - 1:
            row += 1
            left -= odds[row]
        for j in range(indptr[row], indptr[row + 1]):
            picks[p, indices[j]] = roots[j] / np.sqrt(depths[row])
        for i in range(len(odds)):
            overlap = np.float32(0)
            for j in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
                overlap += roots[j] * picks[p, np.uint32(indices[j])]
            odds[i] = min(odds[i], depths[i] * max(1 - overlap / np.sqrt(depths[i]), 1e-9))
