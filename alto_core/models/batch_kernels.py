"""The compiled loop of a fit around batches, built from the steps in kernels.py.

numba's disk cache watches only this file: after editing those steps, delete
`__pycache__/batch_kernels.*`.
"""

import numpy as np
from numba import njit

from .kernels import (
    FLOOR,
    expected_counts,
    kernel,
    momentum_after,
    share_moved,
    update_sample,
    update_topics,
)
from .simd import load, store, total, zeros


@kernel
def run_batch_em(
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
    batches: np.ndarray,
    depths: np.ndarray,
    observed: np.ndarray,
    factors: np.ndarray,
    factor_prior: float,
    move_factors: bool,
) -> tuple[int, float]:
    """`run_em` for counts that each batch multiplies by its own factor for each feature.

    `batches` numbers each sample's batch. `observed` (features × batches) holds the batches' total
    counts, and `factors`, of the same shape, is updated in place if the topics move or with
    `move_factors`. The factor cancels in the sparse pass, so only the normalisers of the two
    updates differ from those of `run_em`.
    """
    before = gamma.ravel().copy()
    # For each batch and topic: what the factors multiply the topic's sum by, and its counts.
    scales = np.zeros((factors.shape[1], len(width)), np.float32)
    amounts = np.zeros_like(scales)
    _batch_scales(beta_ahead, factors, scales, width)
    for _ in range(passes):
        momentum = momentum_after(streak)
        if move_topics or move_factors:
            amounts[:] = 0
            for i in range(len(gamma)):
                shares, batch = load(gamma_ahead, i, width), batches[i]
                size = depths[i] / total(shares * load(scales, batch, width))
                store(amounts, batch, load(amounts, batch, width) + shares * size)
            _update_factors(
                beta_ahead, amounts, observed, factors, factor_prior, move_topics, width
            )
            _batch_scales(beta_ahead, factors, scales, width)
        uphill = zeros(width)
        amounts[:] = 0
        for i in range(len(gamma)):
            shares, batch = load(gamma_ahead, i, width), batches[i]
            expected = expected_counts(
                indptr, indices, counts, i, shares, beta_ahead, gradient, width
            )
            expected = (expected + load(gamma_prior, 0, width)) / load(scales, batch, width)
            store(amounts, batch, load(amounts, batch, width) + expected)
            uphill = uphill + update_sample(gamma, gamma_ahead, i, expected, momentum, width)
        whole = zeros(width) + FLOOR
        for batch in range(len(amounts)):
            whole = whole + load(amounts, batch, width)
        for v in range(len(gradient)):
            exposure = zeros(width) + FLOOR
            for batch in range(len(amounts)):
                exposure = exposure + load(amounts, batch, width) * factors[v, batch]
            scaled = load(gradient, v, width) * whole / exposure
            store(gradient, v, scaled if move_topics else zeros(width))
        if move_topics:
            uphill = uphill + update_topics(beta, beta_ahead, gradient, beta_prior, momentum, width)
        streak = streak + 1 if total(uphill) >= 0 else 0
    return streak, share_moved(before, gamma)


@njit(inline="always")
def _batch_scales(
    beta: np.ndarray, factors: np.ndarray, scales: np.ndarray, width: tuple[int, ...]
) -> None:
    scales[:] = FLOOR
    for v in range(len(beta)):
        column = load(beta, v, width)
        for batch in range(len(scales)):
            store(scales, batch, load(scales, batch, width) + column * factors[v, batch])


@njit(inline="always")
def _update_factors(
    beta: np.ndarray,
    amounts: np.ndarray,
    observed: np.ndarray,
    factors: np.ndarray,
    prior: float,
    centre: bool,
    width: tuple[int, ...],
) -> None:
    """Set each factor to observed over expected counts, both with `prior` added.

    A feature's factors could all double while its share of every topic halved. `centre` rules that
    out: it keeps their mean at 1, so that the topics are those of the average batch.
    """
    weights = amounts.sum(axis=1) / amounts.sum()
    for v in range(len(beta)):
        column, mean = load(beta, v, width), np.float32(0)
        for batch in range(len(amounts)):
            expected = total(load(amounts, batch, width) * column)
            factors[v, batch] = (observed[v, batch] + prior) / (expected + prior)
            mean += weights[batch] * factors[v, batch]
        if centre:
            for batch in range(len(amounts)):
                factors[v, batch] /= mean
