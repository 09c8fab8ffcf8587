"""The samples of a map, transformed a part at a time so that a large table is never copied."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .values import Values

_BLOCK_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class Source:
    """`transform` must treat each row of `matrix` by itself."""

    matrix: sparse.csr_array
    transform: Callable[[sparse.csr_array], Values]

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def whole(self) -> Values:
        return self.transform(self.matrix)

    def rows(self, rows: np.ndarray) -> Values:
        """The values of some rows. `rows` must be in increasing order."""
        return self.whole() if len(rows) == self.shape[0] else self.transform(self.matrix[rows])

    def times(self, axes: np.ndarray) -> np.ndarray:
        """The values' product with a matrix that has a row for each feature."""
        n, v = self.shape
        step = max(max(_BLOCK_CELLS, v) * n // max(self.matrix.nnz, 1), 1)
        product, axes = np.empty((n, axes.shape[1])), np.ascontiguousarray(axes)
        for start in range(0, n, step):
            block = self.matrix if step >= n else self.matrix[start : start + step]
            product[start : start + step] = self.transform(block).times(axes)
        return product

    def then(self, change: Callable[[Values], Values]) -> "Source":
        """The same samples with one more step in their transform."""
        return replace(self, transform=lambda part: change(self.transform(part)))
