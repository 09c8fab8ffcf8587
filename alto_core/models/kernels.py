"""The compiled inner loops of the solver. Each has a plain NumPy twin in the tests.

Matrices are float32 with a row of topics per sample or per feature, padded with unused topics to
`len(width)` columns. Cost follows the non-zero cells, whatever their counts.
"""

from typing import Any

import numpy as np
from numba import njit

from .simd import load, log, prefetch, store, total, zeros

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
# Keeps 0/0 out of the padding.
FLOOR = np.float32(1e-30)
_TOLERANCE, _MAX_STEPS = 1e-4, 2000
_MAX_MOMENTUM = 0.97
# The topics of a wide table do not fit in the cache, so their rows are asked for this many cells
# ahead. That halves the time of a pass over 60,000 features.
_LOOKAHEAD, _CACHED_VALUES = np.uint64(16), 32_768
# The E step is made for this many samples before any is updated. An update is a chain of divisions,
# and the processor overlaps those of several samples only if nothing lies between them.
_BLOCK = 64


@njit(inline="always")
def _log_sum(values: np.ndarray) -> float:
    result = 0.0
    for j in range(len(values)):
        result += float(log(values[j]))
    return result


@kernel
def log_posterior(
    indptr: np.ndarray,
    indices: np.ndarray,
    counts: np.ndarray,
    gamma: np.ndarray,
    beta: np.ndarray,
    gamma_prior: float,
    beta_prior: float,
    width: tuple[int, ...],
) -> float:
    """Σ x log(gamma · beta) + gamma_prior Σ log gamma + beta_prior Σ log beta.

    The padding adds a constant to the priors' terms, which is the same in every fit of one K.
    """
    result = gamma_prior * _log_sum(gamma.ravel()) + beta_prior * _log_sum(beta.ravel())
    fitted = np.empty(len(beta), np.float32)
    for i in range(len(indptr) - 1):
        start, stop = np.uint64(indptr[i]), np.uint64(indptr[i + 1])
        shares = load(gamma, i, width)
        for j in range(start, stop):
            fitted[j - start] = total(shares * load(beta, np.uint32(indices[j]), width))
        for j in range(stop - start):
            result += counts[start + j] * log(fitted[j])
    return result


@njit(inline="always")
def _overshoot(new: Any, old: Any, momentum: float) -> Any:
    """new × (new / old)^momentum, by a Padé form that needs no power and stays bounded."""
    more, less = np.float32(1 + momentum), np.float32(1 - momentum)
    return new * ((new * more + old * less) / (new * less + old * more + FLOOR))


@kernel
def run_em(
    indptr: np.ndarray,
    indices: np.ndarray,
    counts: np.ndarray,
    gamma: np.ndarray,
    gamma_ahead: np.ndarray,
    beta: np.ndarray,
    beta_ahead: np.ndarray,
    gradient: np.ndarray,
    gamma_prior: np.ndarray,
    beta_prior: float,
    passes: int,
    streak: int,
    move_topics: bool,
    width: tuple[int, ...],
) -> tuple[int, float]:
    """Make `passes` EM steps with momentum over a CSR matrix, in place.

    Each step starts from the `_ahead` point. It writes its result to `gamma` and `beta` (features
    × topics), and the result plus momentum to the `_ahead` arrays. Momentum grows with `streak`,
    the number of steps since it last pointed downhill. `gradient` is scratch space that is left at
    zero. `gamma_prior` is one row, zero in the padding.

    Returns the new streak, and the share of the average sample that changed topic.
    """
    before, block = gamma.ravel().copy(), np.empty((_BLOCK, len(width)), np.float32)
    for _ in range(passes):
        momentum = momentum_after(streak)
        uphill = zeros(width)
        for first in range(0, len(gamma), _BLOCK):
            stop = min(first + _BLOCK, len(gamma))
            for i in range(first, stop):
                shares = load(gamma_ahead, i, width)
                expected = expected_counts(
                    indptr, indices, counts, i, shares, beta_ahead, gradient, width
                )
                store(block, i - first, expected + load(gamma_prior, 0, width))
            for i in range(first, stop):
                expected = load(block, i - first, width)
                uphill = uphill + update_sample(gamma, gamma_ahead, i, expected, momentum, width)
        if move_topics:
            uphill = uphill + update_topics(beta, beta_ahead, gradient, beta_prior, momentum, width)
        else:
            for v in range(len(gradient)):
                store(gradient, v, zeros(width))
        streak = streak + 1 if total(uphill) >= 0 else 0
    return streak, share_moved(before, gamma)


@njit(inline="always")
def momentum_after(streak: int) -> float:
    return min(streak / (streak + 3), _MAX_MOMENTUM)


@njit(inline="always")
def expected_counts(
    indptr: np.ndarray,
    indices: np.ndarray,
    counts: np.ndarray,
    i: int,
    shares: Any,
    beta: np.ndarray,
    gradient: np.ndarray,
    width: tuple[int, ...],
) -> Any:
    """The E step for sample `i`: its counts from each topic. It also adds to beta's gradient."""
    pull, last = zeros(width), np.uint64(len(indices) - 1)
    for j in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
        if beta.size > _CACHED_VALUES:
            coming = np.uint32(indices[min(j + _LOOKAHEAD, last)])
            prefetch(beta, coming, width)
            prefetch(gradient, coming, width)
        feature = np.uint32(indices[j])
        column = load(beta, feature, width)
        ratio = counts[j] / total(shares * column)
        pull = pull + column * ratio
        store(gradient, feature, load(gradient, feature, width) + shares * ratio)
    return shares * pull


@njit(inline="always")
def update_sample(
    gamma: np.ndarray,
    gamma_ahead: np.ndarray,
    i: int,
    expected: Any,
    momentum: float,
    width: tuple[int, ...],
) -> Any:
    """The EM step for one row of gamma. Returns the objective's slope along it, topic by topic."""
    shares, old, size = load(gamma_ahead, i, width), load(gamma, i, width), total(expected)
    new = expected / size
    ahead = _overshoot(new, old, momentum)
    store(gamma, i, new)
    store(gamma_ahead, i, ahead / total(ahead))
    return (new - shares) * (new - old) * size / (shares + FLOOR)


@njit(inline="always")
def share_moved(before: np.ndarray, gamma: np.ndarray) -> float:
    after, moved = gamma.ravel(), 0.0
    for j in range(len(after)):
        moved += abs(after[j] - before[j])
    return moved / (2 * len(gamma))


@kernel
def infer_memberships(
    indptr: np.ndarray,
    indices: np.ndarray,
    counts: np.ndarray,
    gamma: np.ndarray,
    beta: np.ndarray,
    prior: np.ndarray,
    width: tuple[int, ...],
) -> None:
    """Bring each row of `gamma` to its optimum under fixed topics, in place.

    Where topics are alike, a few samples need a hundred times the steps of the rest, and add too
    little to the likelihood to keep a whole fit going.
    """
    for i in range(len(indptr) - 1):
        shares = ahead = load(gamma, i, width)
        streak = 0
        for _ in range(_MAX_STEPS):
            pull = zeros(width)
            for j in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
                column = load(beta, np.uint32(indices[j]), width)
                pull = pull + column * (counts[j] / total(ahead * column))
            new = ahead * pull + load(prior, 0, width)
            new = new / total(new)
            # Relative, since a share that is about to grow starts from almost nothing.
            change = (new - ahead) / (ahead + FLOOR)
            streak = streak + 1 if total(change * (new - shares)) > 0 else 0
            ahead, shares = _overshoot(new, shares, streak / (streak + 3)), new
            ahead = ahead / total(ahead)
            if total(change * change) < _TOLERANCE**2:
                break
        store(gamma, i, shares)


@njit(inline="always")
def update_topics(
    beta: np.ndarray,
    beta_ahead: np.ndarray,
    gradient: np.ndarray,
    prior: float,
    momentum: float,
    width: tuple[int, ...],
) -> Any:
    """The EM step for beta. Returns the objective's slope along the step, topic by topic."""
    sizes = zeros(width)
    for v in range(len(beta)):
        sizes = sizes + load(beta_ahead, v, width) * load(gradient, v, width) + prior
    ahead_sums, uphill = zeros(width), zeros(width)
    for v in range(len(beta)):
        shares, old = load(beta_ahead, v, width), load(beta, v, width)
        new = (shares * load(gradient, v, width) + prior) / sizes
        uphill = uphill + (new - shares) * (new - old) / (shares + FLOOR)
        ahead = _overshoot(new, old, momentum)
        store(gradient, v, zeros(width))
        store(beta, v, new)
        store(beta_ahead, v, ahead)
        ahead_sums = ahead_sums + ahead
    for v in range(len(beta)):
        store(beta_ahead, v, load(beta_ahead, v, width) / ahead_sums)
    return uphill * sizes
