"""Where the starts of a fit begin, and the smaller table on which they race."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

_SKETCH_CELLS = 100_000
_SKETCH_SAMPLES_PER_TOPIC = 50
# The share of all counts that lies in the cells which a sketch thins.
_THINNED_SHARE = 0.06
# The part of a starting topic that is the pooled table, so that no feature starts at zero.
_POOLED_SHARE = 0.1


def sketch(
    counts: sparse.csr_array, k: int, rng: np.random.Generator
) -> tuple[sparse.csr_array, np.ndarray]:
    """A random table with far fewer cells and much the same optima, and the columns that it keeps.

    A large table loses samples. Then a cell below a threshold is raised to it or dropped, so that
    its expected value stays: most cells of a deep table hold almost none of its counts.
    """
    probe = np.sort(counts.data[:: max(1, counts.nnz // 5000)]).astype(np.float64)
    threshold = np.float32(probe[np.searchsorted(probe.cumsum(), _THINNED_SHARE * probe.sum())])
    n, rows = counts.shape[0], _sketch_rows(counts, k, np.minimum(probe / threshold, 1).mean())
    part = counts[np.sort(rng.choice(n, rows, replace=False))] if rows < n else counts.copy()
    kept = rng.random(part.nnz, dtype=np.float32) * threshold < part.data
    part.data = np.maximum(part.data, threshold) * kept
    part.eliminate_zeros()
    return _used_columns(part)


def sketch_by_size(
    values: sparse.csr_array, k: int, rng: np.random.Generator
) -> tuple[sparse.csr_array, np.ndarray]:
    """A `sketch` for squared error, which a few large samples can dominate.

    Those are all kept. Each of the others is kept by chance, and scaled up to stand for the rest.
    """
    if (rows := _sketch_rows(values, k)) >= values.shape[0]:
        return values, np.arange(values.shape[1])
    sizes = np.add.reduceat(np.square(values.data), values.indptr[:-1]).astype(np.float64)
    chances = np.minimum(rows * (sizes / sizes.sum() + 1 / len(sizes)) / 2, 1)
    kept = np.flatnonzero(rng.random(len(sizes)) < chances)
    part = values[kept]
    part.data /= np.repeat(np.sqrt(chances[kept]), np.diff(part.indptr))
    return _used_columns(part)


def _sketch_rows(counts: sparse.csr_array, k: int, kept_share: float = 1.0) -> int:
    cells_per_sample = kept_share * counts.nnz / counts.shape[0]
    return max(_SKETCH_SAMPLES_PER_TOPIC * k, int(_SKETCH_CELLS / cells_per_sample))


def _used_columns(part: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    columns = np.flatnonzero(np.bincount(part.indices, minlength=part.shape[1]))
    return part[:, columns], columns


def starting_topics(
    counts: sparse.csr_array, k: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Endless draws of K × V topics: samples picked by k-means++ under Hellinger distance."""
    depths = counts.sum(axis=1).astype(np.float64)
    pooled = counts.sum(axis=0).astype(np.float64) / depths.sum()
    roots = counts.copy()
    roots.data = np.sqrt(roots.data / np.repeat(depths, np.diff(roots.indptr)), dtype=np.float32)
    while True:
        picks = np.zeros((k, counts.shape[1]), np.float32)
        distances = np.ones(len(depths))
        for pick in picks:
            odds = np.cumsum(distances * depths)
            row = np.searchsorted(odds, (1 - rng.random()) * odds[-1])
            cells = slice(roots.indptr[row], roots.indptr[row + 1])
            pick[roots.indices[cells]] = roots.data[cells]
            distances = np.minimum(distances, np.maximum(1 - roots @ pick, 1e-9))
        noise = pooled * rng.uniform(0.5, 1.5, picks.shape)
        topics = (1 - _POOLED_SHARE) * picks**2 + _POOLED_SHARE * noise
        yield topics / topics.sum(axis=1, keepdims=True)
