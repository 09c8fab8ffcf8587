"""The compiled inner loops of squared-error NMF. Each has a plain NumPy twin in the tests.

X ≈ W Hᵀ, and both factors are float32 with a row per sample or per feature. Coordinate descent goes
from topic to topic, so it is vectorised over rows: a factor is stored in *blocks*, as an array of
shape (blocks, K, BLOCK). Products with X take and give rows, padded to a SIMD width.
"""

from typing import NamedTuple

import numpy as np

from .kernels import kernel
from .simd import load, maximum, prefetch, store, total, zeros

BLOCK, PANEL = 64, 32
_LANES, _PANEL_LANES = (0,) * BLOCK, (0,) * PANEL
# Nothing is ever quite zero, so a topic that no sample uses can return, and logarithms exist.
FLOOR = np.float32(1e-12)
# A block's descent ends early if a sweep's squared steps, each relative to its row, sum to this.
_SETTLED = 1e-12
_BLOCKS_PER_SUM = 16
_MAX_MOMENTUM = 0.9
# A factor with more values than fit in the cache has its rows asked for this many cells ahead.
_CACHED_VALUES, _LOOKAHEAD = 200_000, np.uint64(24)


class Cells(NamedTuple):
    """X as the three arrays of a CSR matrix. The panels are empty unless X is also held densely.

    `by_sample[p, v]` is feature v in the p-th `PANEL` samples, and `by_feature` is the same of Xᵀ.
    """

    indptr: np.ndarray
    indices: np.ndarray
    values: np.ndarray
    by_sample: np.ndarray
    by_feature: np.ndarray


@kernel
def run_hals(
    x: Cells,
    w: np.ndarray,
    h: np.ndarray,
    w_rows: np.ndarray,
    h_rows: np.ndarray,
    passes: int,
    sweeps: int,
    streak: int,
    move_topics: bool,
    width: tuple[int, ...],
) -> int:
    """Make `passes` steps with momentum, in place, and return the new streak.

    `w` and `h` each stack two factors: the last result, and the point ahead of it from which the
    next step starts. Momentum grows with `streak`, the number of steps since it last pointed
    uphill. `w_rows` and `h_rows` are scratch space.
    """
    k = w.shape[2]
    for _ in range(passes):
        unblock(h[1], h_rows)
        multiply(x, h_rows, w_rows, k, width)
        downhill = descend(w[1], w[0], w_rows, gram(h[1]), sweeps)
        if move_topics:
            unblock(w[1], w_rows)
            multiply_transposed(x, w_rows, h_rows, k, width)
            downhill += descend(h[1], h[0], h_rows, gram(w[1]), sweeps)
        streak = streak + 1 if downhill >= 0 else 0
        momentum, lengths = min(streak / (streak + 3), _MAX_MOMENTUM), _lengths(h[1])
        extrapolate(w[1], w[0], lengths, momentum)
        extrapolate(h[1], h[0], 1 / lengths, momentum)
    return streak


@kernel
def multiply(x: Cells, h_rows: np.ndarray, out: np.ndarray, k: int, width: tuple[int, ...]) -> None:
    """out = X H."""
    if len(x.by_sample):
        _multiply_panels(x.by_sample, h_rows, out, k)
        return
    indptr, indices, values = x.indptr, x.indices, x.values
    for i in range(len(indptr) - 1):
        # Four sums, so that each addition need not wait for the one before.
        a = b = c = d = zeros(width)
        for j in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
            a, b, c, d = b, c, d, a + load(h_rows, np.uint32(indices[j]), width) * values[j]
        store(out, i, a + b + c + d)


@kernel
def multiply_transposed(
    x: Cells, w_rows: np.ndarray, out: np.ndarray, k: int, width: tuple[int, ...]
) -> None:
    """out = Xᵀ W."""
    if len(x.by_feature):
        _multiply_panels(x.by_feature, w_rows, out, k)
        return
    indptr, indices, values = x.indptr, x.indices, x.values
    is_wide, last = out.size > _CACHED_VALUES, np.uint64(len(indices) - 1)
    for v in range(len(out)):
        store(out, v, zeros(width))
    for i in range(len(indptr) - 1):
        weights = load(w_rows, i, width)
        for j in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
            if is_wide:
                prefetch(out, np.uint32(indices[min(j + _LOOKAHEAD, last)]), width)
            feature = np.uint32(indices[j])
            store(out, feature, load(out, feature, width) + weights * values[j])


@kernel
def _multiply_panels(panels: np.ndarray, rows: np.ndarray, out: np.ndarray, k: int) -> None:
    """The product of a dense table with a factor's padded `rows`, four topics at a time."""
    sums = np.empty((4, PANEL), np.float32)
    for panel in range(len(panels)):
        for first in range(0, k, 4):
            a = b = c = d = zeros(_PANEL_LANES)
            for j in range(len(panels[panel])):
                cells = load(panels, panel * panels.shape[1] + j, _PANEL_LANES)
                row = rows[j, first:]
                a, b = a + cells * row[0], b + cells * row[1]
                c, d = c + cells * row[2], d + cells * row[3]
            for topic, lanes in enumerate((a, b, c, d)):
                store(sums, topic, lanes)
            for lane in range(PANEL):
                target = out[panel * PANEL + lane, first:]
                for topic in range(4):
                    target[topic] = sums[topic, lane]


@kernel
def fill_blocks(rows: np.ndarray, scales: np.ndarray, blocks: np.ndarray) -> None:
    """Copy a factor's `rows`, times each topic's scale, to `blocks`."""
    for block in range(len(blocks)):
        part = rows[block * BLOCK :]
        for a in range(len(scales)):
            for lane in range(BLOCK):
                value = part[lane, a] * scales[a] if lane < len(part) else 0.0
                blocks[block, a, lane] = max(value, FLOOR)


@kernel
def update_shares(w: np.ndarray, h: np.ndarray, shares: np.ndarray, n: int) -> float:
    """Set `shares` to gamma, in blocks. Returns the share of the average sample that moved."""
    k, moved = w.shape[1], 0.0
    sizes, steps = np.empty(k, np.float32), np.empty(BLOCK, np.float32)
    for a in range(k):
        size = zeros(_LANES)
        for block in range(len(h)):
            size = size + load(h, block * k + a, _LANES)
        sizes[a] = total(size)
    for block in range(len(w)):
        amount = step = zeros(_LANES)
        for a in range(k):
            amount = amount + load(w, block * k + a, _LANES) * sizes[a]
        for a in range(k):
            new = load(w, block * k + a, _LANES) * sizes[a] / amount
            step = step + maximum(new - load(shares, block * k + a, _LANES), 0)
            store(shares, block * k + a, new)
        store(steps, 0, step)
        for lane in range(min(BLOCK, n - block * BLOCK)):
            moved += steps[lane]
    return moved / n


@kernel
def unblock(blocks: np.ndarray, rows: np.ndarray) -> None:
    """Copy a factor to the first K columns of `rows`."""
    for block in range(len(blocks)):
        for a in range(blocks.shape[1]):
            for lane in range(BLOCK):
                rows[np.uint64(block * BLOCK + lane), a] = blocks[block, a, lane]


@kernel
def gram(blocks: np.ndarray) -> np.ndarray:
    """Fᵀ F of a factor. BLAS would start threads of its own, and round by their number."""
    k = blocks.shape[1]
    result = np.zeros((k, k))
    for first in range(0, len(blocks), _BLOCKS_PER_SUM):
        for a in range(k):
            for b in range(a + 1):
                sums = zeros(_LANES)
                for at in range(first * k, min(first + _BLOCKS_PER_SUM, len(blocks)) * k, k):
                    sums = sums + load(blocks, at + a, _LANES) * load(blocks, at + b, _LANES)
                result[a, b] = result[b, a] = result[a, b] + total(sums)
    return result


@kernel
def descend(
    blocks: np.ndarray, last: np.ndarray, cross: np.ndarray, others: np.ndarray, sweeps: int
) -> float:
    """Move each row f of a factor towards the least of f·others·f − 2 f·cross, in place.

    `cross` has padded rows, and `others` is the other factor's Gram matrix. The result is positive
    if the steps agree with the whole move from `last`, so that momentum pointed downhill.
    """
    k, downhill = blocks.shape[1], 0.0
    lengths, inverses = np.empty(k, np.float32), np.empty(k, np.float32)
    overlaps = np.empty((k, k), np.float32)
    for a in range(k):
        lengths[a], inverses[a] = np.sqrt(others[a, a]), 1 / others[a, a]
        for b in range(k):
            overlaps[a, b] = 0 if a == b else others[a, b]
    targets, start = np.empty((k, BLOCK), np.float32), np.empty((k, BLOCK), np.float32)
    for block in range(len(blocks)):
        at, sizes = block * k, zeros(_LANES) + FLOOR
        for a in range(k):
            for lane in range(BLOCK):
                targets[a, lane] = cross[np.uint64(block * BLOCK + lane), a]
        for a in range(k):
            store(start, a, load(blocks, at + a, _LANES))
            sizes = maximum(sizes, load(targets, a, _LANES) * (lengths[a] * inverses[a]))
        for _ in range(sweeps):
            moved = zeros(_LANES)
            for a in range(k):
                rest = load(targets, a, _LANES)
                for b in range(k):
                    rest = rest - load(blocks, at + b, _LANES) * overlaps[a, b]
                new = maximum(rest * inverses[a], FLOOR)
                step = (new - load(blocks, at + a, _LANES)) * lengths[a]
                moved = moved + step * step
                store(blocks, at + a, new)
            if total(moved / (sizes * sizes)) < _SETTLED:
                break
        for a in range(k):
            new = load(blocks, at + a, _LANES)
            agreement = (new - load(start, a, _LANES)) * (new - load(last, at + a, _LANES))
            downhill += float(total(agreement)) * others[a, a]
    return downhill


@kernel
def _lengths(blocks: np.ndarray) -> np.ndarray:
    """The length of each topic's column. A topic that has just returned would overflow float32."""
    squares = np.zeros(blocks.shape[1])
    for block in range(len(blocks)):
        for a in range(len(squares)):
            part = 0.0
            for lane in range(BLOCK):
                part += np.float64(blocks[block, a, lane]) ** 2
            squares[a] += part
    return np.sqrt(squares)


@kernel
def extrapolate(ahead: np.ndarray, last: np.ndarray, scales: np.ndarray, momentum: float) -> None:
    """`last` becomes `ahead` times each topic's scale, and `ahead` goes on past it."""
    for block in range(len(ahead)):
        for a in range(len(scales)):
            at = block * len(scales) + a
            new = maximum(load(ahead, at, _LANES) * scales[a], FLOOR)
            store(ahead, at, maximum(new + (new - load(last, at, _LANES)) * momentum, FLOOR))
            store(last, at, new)


@kernel
def cell_sums(x: Cells, w: np.ndarray, h: np.ndarray) -> tuple[float, float, float]:
    """Σ x, Σ x² and Σ x (w · h) over the cells, from plain float64 rows."""
    indptr, indices, values = x.indptr, x.indices, x.values
    whole = squares = cross = 0.0
    for i in range(len(indptr) - 1):
        for j in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
            value, feature, fitted = np.float64(values[j]), np.uint32(indices[j]), 0.0
            for a in range(w.shape[1]):
                fitted += w[i, a] * h[feature, a]
            whole, squares, cross = whole + value, squares + value * value, cross + value * fitted
    return whole, squares, cross


@kernel
def feature_sums(indices: np.ndarray, values: np.ndarray, v: int) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's sum of squares and number of cells. `np.bincount` would copy the table."""
    squares, cells = np.zeros(v), np.zeros(v, np.int64)
    for j in range(len(values)):
        squares[np.uint32(indices[j])] += np.float64(values[j]) ** 2
        cells[np.uint32(indices[j])] += 1
    return squares, cells


@kernel
def large_cells(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, least: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values, indices and indptr of the cells that reach their feature's `least`."""
    ends = np.zeros(len(indptr), np.int32)
    for i in range(len(indptr) - 1):
        count = 0
        for j in range(np.uint64(indptr[i]), np.uint64(indptr[i + 1])):
            count += values[j] >= least[np.uint32(indices[j])]
        ends[i + 1] = ends[i] + count
    # Every cell is written, and overwritten if it is small, since a branch would be mispredicted.
    kept, features = np.empty(ends[-1] + 1, np.float32), np.empty(ends[-1] + 1, np.int32)
    at = np.uint64(0)
    for cell in range(len(values)):
        kept[at], features[at] = values[cell], indices[cell]
        at += np.uint64(values[cell] >= least[np.uint32(indices[cell])])
    return kept[:-1], features[:-1], ends
