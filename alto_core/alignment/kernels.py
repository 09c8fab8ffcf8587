"""The compiled inner loops of alignment. They release the GIL, so threads use all cores."""

import numpy as np
from numba import njit

from ..models.kernel_cache import allow_temporary_cache

allow_temporary_cache()
# Sums may be reordered, which lets the compiler vectorise them.
_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

_ROOT_2 = np.sqrt(2)
# log((1 + s) / (1 - s)) / s as a polynomial in s², up to the largest s that occurs. It interpolates
# at Chebyshev's points, which makes the logarithm right to 2e-14.
_NODES = (3 - 2 * _ROOT_2) * np.sqrt((1 + np.cos(np.pi * np.arange(6) / 5.5)) / 2)
_SERIES = tuple(np.polynomial.polynomial.polyfit(_NODES**2, 2 * np.arctanh(_NODES) / _NODES, 5))
# This many topics stay in the processor's cache while all later ones pass by.
_TILE_TOPICS = 16

_TOLERANCE = 1e-12  # on each row sum of a plan
_RIDGE = 1e-13  # the Hessian is singular: scaling all rows alike changes nothing
_SINKHORN_STEPS, _MAX_NEWTON_STEPS = 40, 1000


@_kernel
def add_mixed_entropies(rows: np.ndarray, logs: np.ndarray, sums: np.ndarray) -> None:
    """Add Σ (p + q) log((p + q) / √2) to `sums[i, j]`, where p is row i and q is row j.

    `logs` are the logarithms of `rows`. The mixture is within a factor of √2 of √2 max(p, q), so a
    short series gives its logarithm. Unlike a call of `log`, that is vectorised.
    """
    c0, c1, c2, c3, c4, c5 = _SERIES
    for top in range(0, len(sums), _TILE_TOPICS):
        for j in range(len(rows)):
            for i in range(top, min(top + _TILE_TOPICS, len(sums))):
                total = 0.0
                for v in range(rows.shape[1]):
                    p, q, log_p, log_q = rows[i, v], rows[j, v], logs[i, v], logs[j, v]
                    near = _ROOT_2 * (p if p > q else q)
                    s = (p + q - near) / (p + q + near)
                    z = s * s
                    series = c0 + c1 * z + z * z * (c2 + c3 * z + z * z * (c4 + c5 * z))
                    total += (p + q) * ((log_p if log_p > log_q else log_q) + s * series)
                sums[i, j] += total


@_kernel
def scale_to_sums(plan: np.ndarray, a: np.ndarray, b: np.ndarray) -> bool:
    """Scale the rows and columns of `plan` until they sum to `a` and `b`, which are positive.

    Returns whether that converged. Sinkhorn's iteration alone can need 100,000 steps on
    well-separated topics, so Newton's method on the dual takes over from it.
    """
    n, m = plan.shape
    u, v, sums = np.empty(n), np.empty(m), np.empty(n)
    step, hessian, scaled = np.empty(n), np.empty((n, n)), np.empty((n, m))
    for i in range(n):
        u[i] = a[i]
    for turn in range(_SINKHORN_STEPS + _MAX_NEWTON_STEPS):
        _fit_columns(plan, u, b, v)
        worst = 0.0
        for i in range(n):
            sums[i] = u[i] * _dot(plan[i], v, m)
            step[i] = a[i] - sums[i]
            worst = max(worst, abs(step[i]))
        if turn < _SINKHORN_STEPS or worst < _TOLERANCE:
            # The tolerance is absolute, so a last step rescales topics with less mass than that.
            for i in range(n):
                u[i] *= a[i] / sums[i]
        else:
            _fill_hessian(plan, u, v, b, scaled, hessian)
            _solve(hessian, step)
            low = high = step[0]
            for i in range(n):
                low, high = min(low, step[i]), max(high, step[i])
            # Along a step of spread s, curvature grows by at most exp(s). Damping by
            # log(1 + s) / s therefore always improves the dual, with no line search.
            damping = np.log1p(high - low) / (high - low)
            for i in range(n):
                u[i] *= np.exp(damping * (step[i] - (low + high) / 2))
        if worst < _TOLERANCE:
            _fit_columns(plan, u, b, v)
            for i in range(n):
                for j in range(m):
                    plan[i, j] *= u[i] * v[j]
            return True
    return False


@_kernel
def _dot(one: np.ndarray, other: np.ndarray, length: int) -> float:
    total = 0.0
    for j in range(length):
        total += one[j] * other[j]
    return total


@_kernel
def _fit_columns(plan: np.ndarray, u: np.ndarray, b: np.ndarray, v: np.ndarray) -> None:
    """Set the columns' scales `v` so that, with the rows' scales `u`, the columns sum to `b`."""
    for j in range(len(v)):
        v[j] = 0.0
    for i in range(len(u)):
        scale = u[i]
        for j in range(len(v)):
            v[j] += scale * plan[i, j]
    for j in range(len(v)):
        v[j] = b[j] / v[j]


@_kernel
def _fill_hessian(
    plan: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    b: np.ndarray,
    scaled: np.ndarray,
    hessian: np.ndarray,
) -> None:
    """The lower triangle of the dual's Hessian, whose rows sum to 0. `scaled` is scratch space."""
    roots = np.empty(len(v))
    for j in range(len(v)):
        roots[j] = v[j] / np.sqrt(b[j])
    for i in range(len(u)):
        scale = u[i]
        for j in range(len(v)):
            scaled[i, j] = scale * plan[i, j] * roots[j]
        hessian[i, i] = _RIDGE
        for other in range(i):
            shared = _dot(scaled[i], scaled[other], len(v))
            hessian[i, other] = -shared
            hessian[i, i] += shared
            hessian[other, other] += shared


@_kernel
def _solve(lower: np.ndarray, x: np.ndarray) -> None:
    """Solve a positive definite system in place, by Cholesky's method.

    LAPACK would start threads of its own, which cost more than so small a system.
    """
    for i in range(len(x)):
        for j in range(i):
            lower[i, j] = (lower[i, j] - _dot(lower[i], lower[j], j)) / lower[j, j]
        lower[i, i] = np.sqrt(lower[i, i] - _dot(lower[i], lower[i], i))
        x[i] = (x[i] - _dot(lower[i], x, i)) / lower[i, i]
    for i in range(len(x) - 1, -1, -1):
        x[i] /= lower[i, i]
        for j in range(i):
            x[j] -= lower[i, j] * x[i]


# Sums are not reordered here, so that every processor breaks ties alike.
@njit(cache=True, nogil=True)
def sift(saving: np.ndarray, order: np.ndarray, least: float) -> bool:
    """Make the best move of one topic in `order` until none saves `least`. True if any was made.

    `saving[v, u]` is saved by moving topic u from above topic v to below it.
    """
    n, has_moved = len(order), False
    # passed[gap, u] is the saving from moving u from the top into the gap above that position.
    passed, most, gains = np.empty((n + 1, n)), np.empty(n), np.empty(n)
    while True:
        for u in range(n):
            passed[0, u] = most[u] = 0.0
        for place in range(n):
            v = order[place]
            for u in range(n):
                total = passed[place, u] + saving[v, u]
                passed[place + 1, u] = total
                most[u] = total if total > most[u] else most[u]
        for place in range(n):
            gains[place] = most[order[place]] - passed[place, order[place]]
        source = gains.argmax()
        gain = gains[source]
        if gain < least:
            return has_moved
        u, gap, has_moved = order[source], 0, True
        while passed[gap, u] - passed[source, u] < gain:
            gap += 1
        target, direction = (gap - 1, 1) if gap > source else (gap, -1)
        for place in range(source, target, direction):
            order[place] = order[place + direction]
        order[target] = u
