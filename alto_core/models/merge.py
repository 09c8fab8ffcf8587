"""Take a fit down to fewer topics, by merging the pairs whose merging loses the least fit."""

import numpy as np

from .kernels import kernel

# The costs are estimates, so each is scaled at random (by this SD of its logarithm) to let
# different starts try different merges.
_COST_NOISE = 0.25


def merge_topics(
    gamma: np.ndarray,
    beta: np.ndarray,
    depths: np.ndarray,
    merges: int,
    power: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """gamma and beta with `merges` pairs of topics made one. No topic is in two pairs.

    A merge loses little if either topic is small, if the two hold the same features, or if the same
    samples hold them. Likeness is the cosine of the values raised to `power`.
    """
    k = len(beta)
    amounts = np.multiply(gamma.T, (depths / depths.sum())[None], dtype=np.float32, order="C")
    beta = np.array(beta, np.float32, order="C")
    masses = amounts.sum(axis=1) + 1e-30
    grams = [_gram(rows if power == 1 else np.sqrt(rows)) for rows in (amounts, beta)]
    a, b = np.triu_indices(k, 1)
    sizes = np.diag(grams[0]) * np.diag(grams[1])
    both = sizes[a] + sizes[b]
    costs = sizes[a] * np.log(both / sizes[a]) + sizes[b] * np.log(both / sizes[b])
    for gram in grams:
        costs *= np.maximum(1 - gram[a, b] ** 2 / (gram[a, a] * gram[b, b]), 1e-9)
    order = np.argsort(costs * rng.lognormal(0, _COST_NOISE, len(costs)))
    gamma, kept, used = gamma.copy(), list(range(k)), set[int]()
    for one, other in zip(a[order].tolist(), b[order].tolist(), strict=True):
        if one not in used and other not in used:
            used |= {one, other}
            beta[one] += masses[other] / (masses[one] + masses[other]) * (beta[other] - beta[one])
            gamma[:, one] += gamma[:, other]
            kept.remove(other)
            if len(kept) == k - merges:
                break
    return gamma[:, kept], beta[kept]


@kernel
def _gram(rows: np.ndarray) -> np.ndarray:
    """rows rowsᵀ, never quite zero. BLAS would start threads, and round by their number."""
    gram = np.empty((len(rows), len(rows)))
    for a in range(len(rows)):
        for b in range(a + 1):
            product = np.float32(0)
            for j in range(rows.shape[1]):
                product += rows[a, j] * rows[b, j]
            gram[a, b] = gram[b, a] = product + 1e-60
    return gram
