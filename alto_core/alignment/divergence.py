"""Jensen-Shannon divergences between topics."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from joblib import cpu_count

# A tile of this many topics by this many features stays in the processor's cache, and is still
# large enough that threads spend their time outside the interpreter lock.
_TILE_TOPICS = 32
_TILE_FEATURES = 4096
# Stands in for zero, so that x log x needs no mask. It adds under 1e-190 to any sum.
_FLOOR = 1e-200


def jensen_shannon(betas: Sequence[np.ndarray]) -> np.ndarray:
    """The T × T divergences, in bits from 0 to 1, between the T rows of the stacked `betas`."""
    size = sum(map(len, betas))
    # Σ (p + q) log(p + q) for each pair of rows; its diagonal gives the rows' own entropies.
    sums = np.zeros((size, size))
    with ThreadPoolExecutor(cpu_count()) as pool:
        for start in range(0, betas[0].shape[1], _TILE_FEATURES):
            rows = np.vstack([beta[:, start : start + _TILE_FEATURES] for beta in betas])
            rows = np.maximum(rows, _FLOOR, order="C")
            tops = range(0, size, _TILE_TOPICS)
            for job in [pool.submit(_add_tile, rows, top, sums) for top in tops]:
                job.result()
    own = sums.diagonal()
    upper = np.triu((own[:, None] + own) / 4 - sums / 2, 1) / np.log(2)
    return np.clip(upper + upper.T, 0, 1)


def _add_tile(rows: np.ndarray, top: int, sums: np.ndarray) -> None:
    """Add to `sums` the terms between the tile that starts at row `top` and all later rows."""
    tile = rows[top : top + _TILE_TOPICS]
    mixed, logs = np.empty_like(tile), np.empty_like(tile)
    for other in range(top, len(rows)):
        n = min(len(tile), other - top + 1)
        np.add(tile[:n], rows[other], out=mixed[:n])
        np.log(mixed[:n], out=logs[:n])
        sums[top : top + n, other] += np.vecdot(mixed[:n], logs[:n])
