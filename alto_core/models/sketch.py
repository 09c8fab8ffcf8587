"""The smaller table on which a search runs, with much the same optima as the whole one."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

# With fewer samples than this allows, the best fit of shallow single cells is often not the best
# fit of the whole table.
_SKETCH_CELLS = 3_000_000
# A table with fewer cells, or whose sketch would keep this share of them, is searched as it is.
_SMALL_CELLS, _WORTHWHILE = 20_000, 0.6
_SKETCH_SAMPLES_PER_TOPIC = 50
# The share of all counts that lies in the cells which a sketch thins.
_THINNED_SHARE = 0.06
# A sketch keeps one feature for this many of its cells, or else the least number. Rarer features
# tie each sample to the topic that it started in, which slows a search and tells it little.
_CELLS_PER_FEATURE, _LEAST_FEATURES = 200, 4000
# A sample is poorly covered if those features hold under this much of their usual share of it.
_POOR_COVER = 0.8
# Under squared error, a sketch loses the smallest cells and then, down to `_AFFORDABLE_CELLS`, the
# smallest features. Their squares sum to at most these shares of a bound on the fit's error.
_FAINT_CELLS, _FAINT_FEATURES, _AFFORDABLE_CELLS = 1e-3, 0.06, 700_000


class Sketch(NamedTuple):
    """A smaller table, and the rows and columns of the whole table that it keeps."""

    counts: sparse.csr_array
    rows: np.ndarray
    columns: np.ndarray


def sketch(counts: sparse.csr_array, k: int, rng: np.random.Generator) -> Sketch:
    """A random table with far fewer cells, or else `counts` itself.

    A large table loses samples. Then a cell below a threshold is raised to it or dropped, so that
    its expected value stays: most cells of a deep table hold almost none of its counts. Last, a
    wide table loses its rarest features.
    """
    thinned = _thinned(counts, k, rng)
    small = thinned.counts
    room = max(_LEAST_FEATURES, small.nnz // _CELLS_PER_FEATURE)
    if small.nnz < _SMALL_CELLS or room > _WORTHWHILE * small.shape[1]:
        return thinned
    kept = _telling_features(small, room)
    part = small[:, kept]
    filled = np.diff(part.indptr) > 0
    return Sketch(part[filled], thinned.rows[filled], thinned.columns[kept])


def _telling_features(counts: sparse.csr_array, room: int) -> np.ndarray:
    """The `room` commonest features, and any that recur in the samples which those cover poorly.

    A few diverse samples, such as soil among stool, can have a topic made wholly of rare features.
    """
    is_common = np.zeros(counts.shape[1], np.float32)
    is_common[np.argsort(-counts.sum(axis=0), kind="stable")[:room]] = 1
    covered, totals = counts @ is_common, counts.sum(axis=1)
    poor = counts[covered < _POOR_COVER * covered.sum() / totals.sum() * totals]
    recurs = np.bincount(poor.indices, minlength=counts.shape[1]) > 1
    return np.flatnonzero(recurs | (is_common > 0))


def _thinned(counts: sparse.csr_array, k: int, rng: np.random.Generator) -> Sketch:
    probe = np.sort(counts.data[:: max(1, counts.nnz // 5000)]).astype(np.float64)
    threshold = np.float32(probe[np.searchsorted(probe.cumsum(), _THINNED_SHARE * probe.sum())])
    kept_share = np.minimum(probe / threshold, 1).mean()
    n, rows = counts.shape[0], _sketch_rows(counts, k, kept_share)
    if counts.nnz < _SMALL_CELLS or kept_share * min(rows / n, 1) > _WORTHWHILE:
        return whole(counts)
    drawn = np.sort(rng.choice(n, rows, replace=False)) if rows < n else np.arange(n)
    part = counts[drawn] if rows < n else counts.copy()
    kept = rng.random(part.nnz, dtype=np.float32) * threshold < part.data
    part.data = np.maximum(part.data, threshold) * kept
    part.eliminate_zeros()
    filled = np.diff(part.indptr) > 0
    return _without_empty_columns(part[filled], drawn[filled])


def sketch_by_size(values: sparse.csr_array, k: int, rng: np.random.Generator) -> Sketch:
    """A `sketch` for squared error, which the largest cells, features and samples decide.

    Of a table that is still large without its faint parts, the large samples are all kept. Each of
    the others is kept by chance, and scaled up to stand for the rest.
    """
    part, rows = _without_faint_parts(values, k)
    if (wanted := _sketch_rows(part, k)) < len(rows):
        sizes = np.add.reduceat(np.square(part.data), part.indptr[:-1]).astype(np.float64)
        chances = np.minimum(wanted * (sizes / sizes.sum() + 1 / len(sizes)) / 2, 1)
        kept = np.flatnonzero(rng.random(len(sizes)) < chances)
        part, rows = part[kept], rows[kept]
        part.data /= np.repeat(np.sqrt(chances[kept]), np.diff(part.indptr))
    return whole(values) if part is values else _without_empty_columns(part, rows)


def _without_faint_parts(values: sparse.csr_array, k: int) -> tuple[sparse.csr_array, np.ndarray]:
    """The table without the cells that matter least to squared error, and the rows that remain."""
    from .hals_kernels import feature_sums, large_cells

    everything = values, np.arange(values.shape[0])
    if values.nnz < _SMALL_CELLS:
        return everything
    squares, cells = feature_sums(values.indices, values.data, values.shape[1])
    order = np.argsort(squares, kind="stable")
    lost = squares[order].cumsum()
    # One topic for each of the K largest features would leave this error, so no fit leaves more.
    error = lost[-k - 1] if k < len(lost) else 0
    surplus = np.searchsorted(cells[order].cumsum(), values.nnz - _AFFORDABLE_CELLS)
    faint = order[: min(int(surplus), int(np.searchsorted(lost, _FAINT_FEATURES * error)))]
    step = max(1, values.nnz // 50_000)
    probe = np.sort(values.data[::step]).astype(np.float64)
    smallest = int(np.searchsorted(step * np.square(probe).cumsum(), _FAINT_CELLS * error))
    least = np.full(values.shape[1], probe[min(smallest, len(probe) - 1)], np.float32)
    least[faint] = np.inf
    kept, indices, ends = large_cells(values.indptr, values.indices, values.data, least)
    rows = np.flatnonzero(np.diff(ends))
    if len(kept) > _WORTHWHILE * values.nnz or len(rows) < k:
        return everything
    arrays = kept, indices, ends[np.r_[0, rows + 1]]
    return sparse.csr_array(arrays, shape=(len(rows), values.shape[1])), rows


def random_part(counts: sparse.csr_array, size: int, rng: np.random.Generator) -> Sketch:
    """`size` random samples, as they are."""
    rows = np.sort(rng.choice(counts.shape[0], size, replace=False))
    return _without_empty_columns(counts[rows], rows)


def _sketch_rows(counts: sparse.csr_array, k: int, kept_share: float = 1.0) -> int:
    cells_per_sample = kept_share * counts.nnz / counts.shape[0]
    return max(_SKETCH_SAMPLES_PER_TOPIC * k, int(_SKETCH_CELLS / cells_per_sample))


def whole(counts: sparse.csr_array) -> Sketch:
    return Sketch(counts, np.arange(counts.shape[0]), np.arange(counts.shape[1]))


def _without_empty_columns(part: sparse.csr_array, rows: np.ndarray) -> Sketch:
    columns = np.flatnonzero(np.bincount(part.indices, minlength=part.shape[1]))
    return Sketch(part[:, columns], rows, columns)
