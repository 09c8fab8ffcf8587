"""Simulated annealing of a fit, by swapping two topics within one sample or one feature.

In a table with few samples, a topic learns the features of each of its own samples, and EM can then
never move a sample out of it. A swap moves the sample's counts and the topics' share of them
together. It leaves the sample's mix of topics as even as it was, so only the topics' own likelihood
changes, and that is quick to work out for every choice of the second topic at once.
"""

from typing import Any

import numpy as np
from numba import njit
from scipy import sparse

from .kernels import kernel
from .simd import aligned_zeros, load, log, maximum, store, total, width_for, zeros

# Features are kept this much colder than samples, or they scatter over all topics.
_FEATURE_HEAT = 0.2
# A cell is left out of a swap's gain if its count is under this share of the temperature, and also
# under `_FAINT_IN_ROW` of its row.
_FAINT, _FAINT_IN_ROW = 0.1, 0.005
_PSEUDOCOUNT = 0.01


class Annealer:
    """Anneals fits of K topics to float32 CSR `counts`, under the Poisson likelihood.

    `step_work` is the cost of one step, in the units of `Solver.work`.
    """

    def __init__(self, counts: sparse.csr_array, k: int, rng: np.random.Generator) -> None:
        self._k, self._width, self._rng = k, width_for(k), rng
        numbers = np.arange(counts.nnz, dtype=np.int32)
        by_sample = sparse.csr_array((numbers, counts.indices, counts.indptr), shape=counts.shape)
        self._by_sample, self._by_feature = (
            tuple(part.astype(np.int32) for part in (rows.indptr, rows.indices, rows.data))
            for rows in (by_sample, by_sample.T.tocsr())
        )
        self._counts, self._parts = counts.data, aligned_zeros(counts.nnz, len(self._width))
        self.step_work = 10.0 * counts.nnz + 400 * counts.shape[0] + 20 * counts.shape[1]
        self._depth = counts.data.sum(dtype=np.float64) / counts.shape[0]

    def run(
        self, gamma: np.ndarray, beta: np.ndarray, temperatures: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """gamma and beta after a step at each temperature, given in nats per count of a sample."""
        k, width = self._k, self._width
        samples, features = (aligned_zeros(len(rows), len(width)) for rows in (gamma, beta.T))
        samples[:, :k], features[:, :k] = gamma, beta.T
        cells = self._by_sample, self._by_feature, self._counts, self._parts
        _anneal(*cells, samples, features, k, temperatures * self._depth, self._rng, width)
        gamma, beta = samples[:, :k], features[:, :k].T
        return gamma / gamma.sum(axis=1, keepdims=True), beta / beta.sum(axis=1, keepdims=True)


@kernel
def _anneal(
    by_sample: Any,
    by_feature: Any,
    counts: np.ndarray,
    parts: np.ndarray,
    samples: np.ndarray,
    features: np.ndarray,
    k: int,
    heats: np.ndarray,
    rng: np.random.Generator,
    width: tuple[int, ...],
) -> None:
    """`samples` and `features` hold each one's counts from each topic, and `parts` each cell's."""
    beta = np.empty_like(features)
    for heat in heats:
        for _ in range(2):
            _divide_counts(by_sample, counts, parts, samples, features, beta, width)
        for _ in range(2):
            swap_topics(by_sample, counts, parts, samples, features, k, heat, 1.0, rng, width)
        swap_topics(
            by_feature, counts, parts, features, samples, k, heat, _FEATURE_HEAT, rng, width
        )


@kernel
def _divide_counts(
    by_sample: Any,
    counts: np.ndarray,
    parts: np.ndarray,
    samples: np.ndarray,
    features: np.ndarray,
    beta: np.ndarray,
    width: tuple[int, ...],
) -> None:
    """A plain step of EM that keeps each cell's counts from each topic. `beta` is scratch space."""
    indptr, indices, _ = by_sample
    sizes = maximum(_column_sums(features, width), _PSEUDOCOUNT)
    for v in range(len(features)):
        store(beta, v, load(features, v, width) / sizes)
        store(features, v, zeros(width) + _PSEUDOCOUNT)
    for i in range(len(samples)):
        shares, row = load(samples, i, width), zeros(width)
        for j in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
            feature = np.uint32(indices[j])
            part = shares * load(beta, feature, width)
            part = part * (counts[j] / total(part))
            store(parts, j, part)
            store(features, feature, load(features, feature, width) + part)
            row = row + part
        # Unused topics stay at zero.
        store(samples, i, row + shares / maximum(shares, 1e-30) * _PSEUDOCOUNT)


@kernel
def swap_topics(
    by_row: Any,
    counts: np.ndarray,
    parts: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    k: int,
    heat: float,
    cooling: float,
    rng: np.random.Generator,
    width: tuple[int, ...],
) -> None:
    """Offer each row a swap: one of its topics, drawn by size, for any other, drawn by the gain.

    `by_row` is CSR with the cells' numbers as its values. Rows with fewer counts than `heat` would
    swap at random, and are left to EM.
    """
    indptr, indices, cells = by_row
    scratch = np.empty((2, len(width)), np.float32)
    sizes, odds = scratch[0], scratch[1, :k]
    store(scratch, 0, _column_sums(columns, width))
    for i in range(len(rows)):
        mass = total(load(rows, i, width))
        if mass < heat or indptr[i + 1] - indptr[i] < 2:
            continue
        a, faint = _draw(rows[i, :k], rng), min(_FAINT * heat, _FAINT_IN_ROW * mass)
        gains = zeros(width) - _gains(scratch, 0, rows, i, a, width)
        for j in range(indptr[i], indptr[i + 1]):
            if counts[cells[j]] >= faint:
                gains = gains + _gains(columns, indices[j], parts, cells[j], a, width)
        store(scratch, 1, gains / (heat * cooling))
        most = odds.max()
        for t in range(k):
            odds[t] = np.exp(odds[t] - most) if odds[t] > most - 12 else 0
        b = _draw(odds, rng)
        if b != a:
            for j in range(indptr[i], indptr[i + 1]):
                _swap(columns[indices[j]], parts[cells[j]], a, b)
            _swap(sizes, rows[i], a, b)


@njit(inline="always")
def _gains(
    sums: np.ndarray, at: int, parts: np.ndarray, row: int, a: int, width: tuple[int, ...]
) -> Any:
    """How Σ c log c over `sums[at]` changes if `parts[row]` swaps topic `a` with each topic."""
    change, others = load(parts, row, width) - parts[row, a], load(sums, at, width)
    own = zeros(width) + sums[at, a]
    return (_x_log_x(own + change) - _x_log_x(own)) + (_x_log_x(others - change) - _x_log_x(others))


@njit(inline="always")
def _x_log_x(values: Any) -> Any:
    return values * log(maximum(values, _PSEUDOCOUNT))


@njit(inline="always")
def _swap(sums: np.ndarray, part: np.ndarray, a: int, b: int) -> None:
    change = part[b] - part[a]
    part[a], part[b] = part[b], part[a]
    # Rounding could take a sum to zero or below.
    sums[a], sums[b] = max(sums[a] + change, _PSEUDOCOUNT), max(sums[b] - change, _PSEUDOCOUNT)


@njit(inline="always")
def _column_sums(rows: np.ndarray, width: tuple[int, ...]) -> Any:
    sums = zeros(width)
    for i in range(len(rows)):
        sums = sums + load(rows, i, width)
    return sums


@kernel
def _draw(odds: np.ndarray, rng: np.random.Generator) -> int:
    pick, left = 0, rng.random() * odds.sum()
    while pick < len(odds) - 1 and left > odds[pick]:
        left -= odds[pick]
        pick += 1
    return pick
