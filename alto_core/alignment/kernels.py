"""The compiled inner loops of alignment. They release the GIL, so threads use all cores."""

from typing import Any

import numpy as np
from numba import njit

from ..models.simd import load, maximum, minimum, store, zeros, zeros_for

# Sums may be reordered, which lets the compiler vectorise them.
_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

# Topics are compared with this many others at once.
PANEL = 32
_PANEL_LANES = (0,) * PANEL
# Sums in float32 cover this many features, and are then added up in float64.
_FEATURES_PER_SUM = 16
# (1 + t) log(1 + t) / t from 0 to 1, as a polynomial that is right to 5e-8.
_SERIES = tuple(
    np.polynomial.Chebyshev.interpolate(lambda t: (1 + t) * np.log1p(t) / t, 7, domain=[0, 1])
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)
# The small matrices' rows are padded to a multiple of this.
_PAD = 16
_PAD_LANES = (0,) * _PAD

_TOLERANCE = 1e-12  # on each row sum of a plan
_RIDGE = 1e-13  # the Hessian is singular: scaling all rows alike changes nothing
_SINKHORN_STEPS, _MAX_NEWTON_STEPS = 50, 1000
_OVERSHOOT = 0.9


@_kernel
def add_overlaps(panels: np.ndarray, logs: np.ndarray, first: int, sums: np.ndarray) -> None:
    """Add Σ (p + q) log(p + q) − p log p − q log q to `sums[i, j]`, counting topics from `first`.

    `panels[n, v]` is feature v of the n-th `PANEL` topics, and `logs` are its logarithms. If p < q
    and t = p / q, a term is p ((1 + t) log(1 + t) / t + log q − log p). Nothing cancels in that, so
    float32 is enough, and a short series takes the place of `log`, which is not vectorised.
    """
    n_features, part, whole = panels.shape[1], np.empty(PANEL, np.float32), np.empty(PANEL)
    for panel in range(first // PANEL, len(panels)):
        shift, others, other_logs = panel * PANEL - first, panels[panel], logs[panel]
        for i in range(len(sums)):
            home, lane = divmod(np.uint64(first + i), np.uint64(PANEL))
            whole[:] = 0
            for start in range(0, n_features, _FEATURES_PER_SUM):
                total, stop = zeros(_PANEL_LANES), min(start + _FEATURES_PER_SUM, n_features)
                for v in range(np.uint64(start), np.uint64(stop)):
                    p, q = panels[home, v, lane], load(others, v, _PANEL_LANES)
                    gap = load(other_logs, v, _PANEL_LANES) - logs[home, v, lane]
                    lesser = minimum(q, p)
                    series = _series(lesser / maximum(q, p))
                    total = total + lesser * (series + maximum(gap, gap * -1))
                store(part, 0, total)
                for j in range(PANEL):
                    whole[j] += part[j]
            for j in range(max(shift, 0), min(shift + PANEL, sums.shape[1])):
                sums[i, np.uint64(j)] += whole[np.uint64(j - shift)]


@njit(inline="always")
def _series(t: Any) -> Any:
    """(1 + t) log(1 + t) / t, for t from 0 to 1."""
    c0, c1, c2, c3, c4, c5, c6, c7 = _SERIES
    return ((((((t * c7 + c6) * t + c5) * t + c4) * t + c3) * t + c2) * t + c1) * t + c0


@_kernel
def overlaps_to_bits(strip: np.ndarray, own: np.ndarray) -> None:
    """Turn overlaps into divergences, given each topic's overlap with itself."""
    for i in range(len(strip)):
        for j in range(len(own)):
            strip[i, j] = min(max(((own[i] + own[j]) / 2 - strip[i, j]) / np.log(4), 0.0), 1.0)


@_kernel
def _padded(rows: int, columns: int) -> np.ndarray:
    """Zeros, with room for `columns` in each row, and aligned as `simd.aligned_zeros` are."""
    width = -(-columns // _PAD) * _PAD
    memory = np.zeros(rows * width + 8)
    skip = (64 - np.int64(memory.ctypes.data) % 64) // 8
    return memory[skip : skip + rows * width].reshape(rows, width)


@njit(inline="always")
def _combine(weights: np.ndarray, rows: np.ndarray, n: int, first: int, out: np.ndarray) -> None:
    """out = weights[:n] @ rows[:n], at least from column `first` on. Rows and `out` are padded.

    BLAS would start threads of its own, which cost more than so small a product.
    """
    parts = rows.shape[1] // _PAD
    for part in range(first // _PAD, parts):
        # Two sums, so that each addition need not wait for the one before.
        one = other = zeros_for(rows, _PAD_LANES)
        for r in range(n):
            one, other = (
                other,
                one + load(rows, r * parts + part, _PAD_LANES) * weights[np.uint64(r)],
            )
        store(out, part, one + other)


@_kernel
def scale_to_sums(plan: np.ndarray, a: np.ndarray, b: np.ndarray) -> bool:
    """Scale the rows and columns of `plan` until they sum to `a` and `b`, which are positive.

    Returns whether that converged. Sinkhorn's iteration alone can need 100,000 steps on
    well-separated topics, so Newton's method on the dual takes over from it.
    """
    n, m = plan.shape
    rows, columns, hessian = _padded(n, m), _padded(m, n), _padded(n, n)
    for i in range(n):
        for j in range(m):
            rows[i, j] = columns[j, i] = plan[i, j]
    u, v, step = a.copy(), np.ones(m), np.empty(n)
    row_sums, column_sums = _padded(1, n)[0], _padded(1, m)[0]
    for turn in range(_SINKHORN_STEPS):
        overshoot = _OVERSHOOT if turn else 0.0
        _rescale(v, b, u, rows, column_sums, overshoot)
        _rescale(u, a, v, columns, row_sums, overshoot)
    for _ in range(_MAX_NEWTON_STEPS):
        _rescale(v, b, u, rows, column_sums, 0.0)
        _combine(v, columns, m, 0, row_sums)
        worst = 0.0
        for i in range(n):
            step[i] = a[i] - u[i] * row_sums[i]
            worst = max(worst, abs(step[i]))
        if worst < _TOLERANCE:
            # The tolerance is absolute, so a last step rescales topics with less mass than that.
            _rescale(u, a, v, columns, row_sums, 0.0)
            _rescale(v, b, u, rows, column_sums, 0.0)
            for i in range(n):
                for j in range(m):
                    plan[i, j] *= u[i] * v[j]
            return True
        _fill_hessian(rows, columns, u, v, b, hessian)
        _solve(hessian, step)
        low = high = step[0]
        for i in range(n):
            low, high = min(low, step[i]), max(high, step[i])
        # Along a step of spread s, curvature grows by at most exp(s). Damping by log(1 + s) / s
        # therefore always improves the dual, with no line search.
        damping = np.log1p(high - low) / (high - low)
        for i in range(n):
            u[i] *= np.exp(damping * (step[i] - (low + high) / 2))
    return False


@_kernel
def _rescale(
    scales: np.ndarray,
    targets: np.ndarray,
    others: np.ndarray,
    plan: np.ndarray,
    sums: np.ndarray,
    overshoot: float,
) -> None:
    """Set the `scales` at which the columns sum to `targets`, if the rows' scales are `others`.

    With `overshoot` they go on by that share of the way, which always improves the dual too, and
    halves the steps left to Newton's method. `plan` is padded, and `sums` is scratch space.
    """
    _combine(others, plan, len(others), 0, sums)
    for j in range(len(scales)):
        new = targets[j] / sums[j]
        scales[j] = new * (1 + overshoot * (new - scales[j]) / max(new, scales[j]))


@_kernel
def _fill_hessian(
    rows: np.ndarray,
    columns: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    b: np.ndarray,
    hessian: np.ndarray,
) -> None:
    """The upper triangle of the dual's Hessian, whose rows sum to 0."""
    n, m = len(u), len(b)
    ratios, weights = v[:m] / b, np.empty(m)
    shared, above = np.empty(hessian.shape[1]), np.zeros(n)
    for i in range(n):
        for j in range(m):
            weights[j] = u[i] * rows[i, j] * ratios[j] * v[j]
        _combine(weights, columns, m, i + 1, shared)
        beside = 0.0
        for other in range(np.uint64(i + 1), np.uint64(n)):
            value = shared[other] * u[other]
            hessian[i, other] = -value
            above[other] += value
            beside += value
        hessian[i, i] = _RIDGE + above[i] + beside


@_kernel
def _solve(upper: np.ndarray, x: np.ndarray) -> None:
    """Solve a positive definite system in place, by Cholesky's method."""
    n = len(x)
    column, known = np.empty(n), np.empty(upper.shape[1])
    for i in range(n):
        for r in range(i):
            column[r] = upper[r, i]
        _combine(column, upper, i, i, known)
        inverse = 1 / np.sqrt(upper[i, i] - known[i])
        solved = x[i] = x[i] * inverse
        for j in range(np.uint64(i + 1), np.uint64(n)):
            value = upper[i, j] = (upper[i, j] - known[j]) * inverse
            x[j] -= value * solved
        upper[i, i] = inverse
    for i in range(n - 1, -1, -1):
        rest = x[i]
        for j in range(np.uint64(i + 1), np.uint64(n)):
            rest -= upper[i, j] * x[j]
        x[i] = rest * upper[i, i]


@_kernel
def savings(link: np.ndarray, order: np.ndarray) -> np.ndarray:
    """A matrix whose [v, u] is the crossing saved by moving column u from above v to below it.

    `order` is the display order of the rows of `link`.
    """
    n, k = link.shape
    # Each column's weight above each place, less its weight below it.
    balance, running = _padded(n, k), np.zeros(k)
    for place in range(n):
        row = np.uint64(order[place])
        for u in range(k):
            weight, above = link[row, u], running[u]
            balance[row, u], running[u] = 2 * above + weight, above + weight
    for place in range(n):
        for u in range(k):
            balance[place, u] -= running[u]
    result, line = np.empty((k, k)), np.empty(balance.shape[1])
    for v in range(k):
        _combine(link[:, v], balance, n, v + 1, line)
        for u in range(np.uint64(v + 1), np.uint64(k)):
            result[v, u] = -line[u]
        for u in range(v):
            result[v, u] = -result[u, v]
        result[v, v] = 0
    return result


@_kernel
def crossing(link: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> float:
    """The sum, over the pairs of weights that cross in these orders, of their product."""
    above, total = np.zeros(len(columns)), 0.0
    for row in rows:
        passed = 0.0
        for column in columns[::-1]:
            total += link[row, column] * passed
            passed += float(above[column])
            above[column] += link[row, column]
    return total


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
