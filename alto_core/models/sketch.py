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
    common = np.sort(np.argsort(-small.sum(axis=0), kind="stable")[:room])
    part = small[:, common]
    filled = np.diff(part.indptr) > 0
    return Sketch(part[filled], thinned.rows[filled], thinned.columns[common])


def _thinned(counts: sparse.csr_array, k: int, rng: np.random.Generator) -> Sketch:
    probe = np.sort(counts.data[:: max(1, counts.nnz // 5000)]).astype(np.float64)
    threshold = np.float32(probe[np.searchsorted(probe.cumsum(), _THINNED_SHARE * probe.sum())])
    kept_share = np.minimum(probe / threshold, 1).mean()
    n, rows = counts.shape[0], _sketch_rows(counts, k, kept_share)
    if counts.nnz < _SMALL_CELLS or kept_share * min(rows / n, 1) > _WORTHWHILE:
        return _whole(counts)
    drawn = np.sort(rng.choice(n, rows, replace=False)) if rows < n else np.arange(n)
    part = counts[drawn] if rows < n else counts.copy()
    kept = rng.random(part.nnz, dtype=np.float32) * threshold < part.data
    part.data = np.maximum(part.data, threshold) * kept
    part.eliminate_zeros()
    filled = np.diff(part.indptr) > 0
    return _without_empty_columns(part[filled], drawn[filled])


def sketch_by_size(values: sparse.csr_array, k: int, rng: np.random.Generator) -> Sketch:
    """A `sketch` for squared error, which a few large samples can dominate.

    Those are all kept. Each of the others is kept by chance, and scaled up to stand for the rest.
    """
    if (rows := _sketch_rows(values, k)) >= values.shape[0]:
        return _whole(values)
    sizes = np.add.reduceat(np.square(values.data), values.indptr[:-1]).astype(np.float64)
    chances = np.minimum(rows * (sizes / sizes.sum() + 1 / len(sizes)) / 2, 1)
    kept = np.flatnonzero(rng.random(len(sizes)) < chances)
    part = values[kept]
    part.data /= np.repeat(np.sqrt(chances[kept]), np.diff(part.indptr))
    return _without_empty_columns(part, kept)


def random_part(counts: sparse.csr_array, size: int, rng: np.random.Generator) -> Sketch:
    """`size` random samples, as they are."""
    rows = np.sort(rng.choice(counts.shape[0], size, replace=False))
    return _without_empty_columns(counts[rows], rows)


def _sketch_rows(counts: sparse.csr_array, k: int, kept_share: float = 1.0) -> int:
    cells_per_sample = kept_share * counts.nnz / counts.shape[0]
    return max(_SKETCH_SAMPLES_PER_TOPIC * k, int(_SKETCH_CELLS / cells_per_sample))


def _whole(counts: sparse.csr_array) -> Sketch:
    return Sketch(counts, np.arange(counts.shape[0]), np.arange(counts.shape[1]))


def _without_empty_columns(part: sparse.csr_array, rows: np.ndarray) -> Sketch:
    columns = np.flatnonzero(np.bincount(part.indices, minlength=part.shape[1]))
    return Sketch(part[:, columns], rows, columns)
