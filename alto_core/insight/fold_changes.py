"""Regress every feature on the memberships, and compare each topic with the others.

The mean of count x[i, v] is depth[i] × Σ_k gamma[i, k] × beta[k, v]. Least squares with weights
1 / depth gives each beta as a weighted sum of a feature's counts, with weights that are the same
for all features. So estimates and their errors are products of the sparse table with thin matrices.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import stdtr, stdtrit

CONFIDENCE = 0.95
# Relative to a topic's counts. It keeps the regression solvable when a topic is empty, or when its
# only subject is left out. That topic's errors are then huge, as they should be.
_RIDGE = 1e-9
_TINY = 1e-200
_BLOCK_CELLS = 2**18


@dataclass(frozen=True)
class FoldChanges:
    """log2 fold changes with their intervals and two-sided p-values, each features × topics."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray

    def checked_by(self, other: "FoldChanges") -> "FoldChanges":
        """These estimates, with the larger p-value and an interval that covers both."""
        p = np.where(self.estimate * other.estimate > 0, np.maximum(self.p, other.p), 1)
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return FoldChanges(self.estimate, low, high, p)

    def agreeing_with(self, fitted: np.ndarray) -> "FoldChanges":
        """These results, with the `fitted` change and p = 1 where it is twofold the other way."""
        agrees = np.sign(self.estimate) * fitted > -1
        estimate = np.where(agrees, self.estimate, fitted)
        low, high = np.minimum(self.low, estimate), np.maximum(self.high, estimate)
        return FoldChanges(estimate, low, high, np.where(agrees, self.p, 1))


class _Regression:
    """`contrasts` turns a feature's K shares into its share of each topic, then of each one's rest.

    `weights` gives the same from its counts.
    """

    def __init__(self, counts: sparse.csr_array, depths: np.ndarray, gamma: np.ndarray) -> None:
        k, sizes = gamma.shape[1], depths @ gamma
        self.counts, self.depths, self.gamma = counts, depths, gamma
        self.design = depths[:, None] * gamma
        self.gram = gamma.T @ self.design + np.diag(_RIDGE * (sizes + 1))
        self.inverse = np.linalg.inv(self.gram)
        others = (1 - np.eye(k)) * (sizes + _RIDGE)[:, None]
        self.contrasts = np.hstack([np.eye(k), others / others.sum(axis=0)])
        self.sums = counts.T @ gamma
        self.beta = self.sums @ self.inverse
        self.weights = gamma @ self.inverse @ self.contrasts
        # One count in a topic of average size, which keeps every fold change finite.
        self.pseudocount = k / depths.sum()

    def own_and_rest(self, beta: np.ndarray) -> list[np.ndarray]:
        return np.split(np.maximum(beta @ self.contrasts, 0) + self.pseudocount, 2, axis=1)

    @property
    def influences(self) -> np.ndarray:
        """How much of the variance of each contrast comes from each sample."""
        return (self.weights * self.depths[:, None]) ** 2


def fold_changes(
    counts: sparse.csr_array, depths: np.ndarray, gamma: np.ndarray, subjects: np.ndarray
) -> FoldChanges:
    """Each feature's share of each topic, over its share of the other topics together.

    `counts` may hold only some of the features that make up `depths`, which must be positive.
    `subjects` numbers the samples' subjects from 0, without gaps.
    """
    fit = _Regression(counts, depths, gamma)
    own, rest = fit.own_and_rest(fit.beta)
    covariance = _covariance(fit)
    df = _degrees_of_freedom(fit.influences.sum(axis=0), (fit.influences**2).sum(axis=0))
    t = np.abs(own - rest) / np.sqrt(np.maximum(_of_difference(covariance), _TINY))
    margins = _t_quantiles(df) ** 2 * covariance
    # Neither share can be under the pseudocount, which closes an interval that would be unbounded.
    smallest = fit.pseudocount / (rest + np.sqrt(np.maximum(margins[1], 0)))
    largest = (own + np.sqrt(np.maximum(margins[0], 0))) / fit.pseudocount

    def result(low: np.ndarray, high: np.ndarray, p: np.ndarray) -> FoldChanges:
        low, high = np.clip(low, smallest, own / rest), np.clip(high, own / rest, largest)
        return FoldChanges(np.log2(own / rest), np.log2(low), np.log2(high), p)

    found = result(*_fieller_limits(own, rest, margins), 2 * stdtr(df, -t))
    if subjects.max() + 1 == len(subjects):
        return found
    return found.checked_by(result(*_across_subjects(fit, subjects)))


def fitted_changes(beta: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The log2 fold changes (features × topics) of topics that hold `sizes` counts each."""
    others = (1 - np.eye(len(sizes))) * (sizes + _RIDGE)
    rest, pseudocount = others @ beta / others.sum(axis=1)[:, None], len(sizes) / sizes.sum()
    return np.log2((beta + pseudocount) / (rest + pseudocount)).T


def _products(pairs: np.ndarray) -> np.ndarray:
    """From the columns (own, rest), the columns (own², rest², own × rest)."""
    own, rest = np.split(pairs, 2, axis=1)
    return np.hstack([own * own, rest * rest, own * rest])


def _of_difference(covariance: np.ndarray) -> np.ndarray:
    return covariance[0] + covariance[1] - 2 * covariance[2]


def _covariance(fit: _Regression) -> np.ndarray:
    """The variances of own and rest and their covariance, as 3 × features × topics."""
    robust, depths, k = _robust_covariance(fit), fit.depths, len(fit.gram)
    # Residuals show no variance where a rare feature has no counts. So the variance of the
    # difference is raised, if need be, to what it would be with equal noise in all topics.
    squares = fit.counts.power(2).T @ (1 / depths) - (fit.sums * fit.beta).sum(axis=1)
    noise = np.maximum(squares / (len(depths) - k), fit.sums.sum(axis=1) / depths.sum())
    classical = noise[:, None] * (depths @ _products(fit.weights)).reshape(3, 1, k)
    shortfall = 1 - _of_difference(robust) / np.maximum(_of_difference(classical), _TINY)
    return robust + np.maximum(shortfall, 0) * classical


def _robust_covariance(fit: _Regression) -> np.ndarray:
    """Σ over samples of weight² × (x − mean)², corrected for leverage (HC3).

    (x − mean)² is mean² + x (x − 2 mean). The first term sums to a quadratic form in beta, and the
    second is zero wherever the table is.
    """
    counts, design, beta = fit.counts, fit.design, fit.beta
    leverage = ((fit.gamma @ fit.inverse) * design).sum(axis=1)
    products = _products(fit.weights / np.maximum(1 - leverage, _RIDGE)[:, None])
    forms = (beta @ (design.T * column @ design) for column in products.T)
    total = np.column_stack([np.einsum("vk,vk->v", form, beta) for form in forms])
    step = max(_BLOCK_CELLS * len(design) // max(counts.nnz, 1), 1)
    for start in range(0, len(design), step):
        rows = slice(start, start + step)
        block = counts[rows]
        at_cells = np.repeat(design[rows], np.diff(block.indptr), axis=0)
        means = np.einsum("ck,ck->c", at_cells, beta.take(block.indices, axis=0))
        excess = (block.data * (block.data - 2 * means), block.indices, block.indptr)
        total += sparse.csr_array(excess, shape=block.shape).T @ products[rows]
    return np.stack(np.split(total, 3, axis=1))


def _across_subjects(fit: _Regression, subjects: np.ndarray) -> tuple[np.ndarray, ...]:
    """The ratio's limits and p-value, from how it changes as each subject is left out.

    The jackknife is of (own − rest) / (own + rest). Unlike the difference, that is the same in a
    subject who has more of a feature in every topic. Unlike the logarithm, it is stable near zero.
    """

    def balance(beta: np.ndarray) -> np.ndarray:
        own, rest = fit.own_and_rest(beta)
        return (own - rest) / (own + rest)

    estimate, influences = balance(fit.beta), fit.influences
    variance = np.zeros_like(estimate)
    parts, squares = np.zeros((2, len(estimate), influences.shape[1]))
    order = np.argsort(subjects, kind="stable")
    for rows in np.split(order, np.cumsum(np.bincount(subjects))[:-1]):
        sums, gram = fit.counts[rows].T @ fit.gamma[rows], fit.gamma[rows].T @ fit.design[rows]
        variance += (balance((fit.sums - sums) @ np.linalg.inv(fit.gram - gram)) - estimate) ** 2
        # A subject who lacks a feature says nothing about which topic it belongs to.
        expected = np.maximum(fit.beta, 0) @ gram.sum(axis=0)
        part = np.outer((sums.sum(axis=1) + 1) / (expected + 1), influences[rows].sum(axis=0))
        parts += part
        squares += part**2
    df = _degrees_of_freedom(parts, squares)
    error = np.sqrt(np.maximum(variance * (1 - 1 / (subjects.max() + 1)), _TINY))
    margin = _t_quantiles(df) * error
    low, high = (np.clip(estimate + by, -1, 1 - 1e-15) for by in (-margin, margin))
    return (1 + low) / (1 - low), (1 + high) / (1 - high), 2 * stdtr(df, -np.abs(estimate) / error)


def _degrees_of_freedom(sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """One less than the effective number of units in each topic or in its rest, if that is fewer.

    The arguments are the sums of the units' influences, and of their squares.
    """
    own, rest = np.split(sums**2 / np.maximum(squares, _TINY), 2, axis=-1)
    return np.maximum(np.floor(10 * np.minimum(own, rest)) / 10 - 1, 1)


def _t_quantiles(df: np.ndarray) -> np.ndarray:
    distinct, places = np.unique(df, return_inverse=True)
    return stdtrit(distinct, (1 + CONFIDENCE) / 2)[places].reshape(df.shape)


def _fieller_limits(
    own: np.ndarray, rest: np.ndarray, margins: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fieller's interval for own / rest. `margins` is their covariance times t²."""
    # The limits solve a r² − 2 b r + c = 0.
    a, b, c = rest**2 - margins[1], own * rest - margins[2], own**2 - margins[0]
    with np.errstate(divide="ignore", invalid="ignore"):
        root = b + np.sqrt(b * b - a * c)
        low = np.where((c > 0) & (root > 0), c / root, 0)
        return low, np.where((a > 0) & (root > 0), root / a, np.inf)
