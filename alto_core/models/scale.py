"""Rescale a table's values to the depth that the solvers' constants are tuned for."""

import numpy as np
from scipy import sparse

from ..tables.matrices import sums

# The depth that stands in for a table that has none of its own, such as proportions.
NOMINAL_DEPTH = 10_000
# A sample with a smaller depth is raised to this share of the mean depth. Its effect on the topics
# is negligible either way, and its memberships do not depend on its scale.
_MIN_RELATIVE_DEPTH = 1e-7
_BLOCK_CELLS = 2**16


def rescaled(values: sparse.csr_array, *, each: bool = False) -> np.ndarray:
    """`values.data` as float32, scaled so that the mean depth is NOMINAL_DEPTH.

    With `each`, every sample is scaled to that depth.
    """
    depths = sums(values, axis=1)
    shares = np.ones(len(depths)) if each else depths / depths[depths > 0].mean()
    targets = NOMINAL_DEPTH * np.maximum(shares, _MIN_RELATIVE_DEPTH)
    data, ends = np.empty(values.nnz, np.float32), values.indptr
    for rows in np.array_split(np.arange(len(depths)), values.nnz // _BLOCK_CELLS + 1):
        if len(rows):
            cells = slice(ends[rows[0]], ends[rows[-1] + 1])
            sizes = ends[rows + 1] - ends[rows]
            scaled = values.data[cells] / depths[rows].repeat(sizes)
            scaled *= targets[rows].repeat(sizes)
            # The floor keeps a value that float32 cannot hold from becoming a stored zero.
            np.maximum(scaled, 1e-15, out=data[cells])
    return data
