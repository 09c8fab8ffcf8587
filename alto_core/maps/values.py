"""A transformed table, kept sparse."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator


def with_data(matrix: sparse.csr_array, data: np.ndarray) -> sparse.csr_array:
    """A matrix with the same stored cells, holding `data`. The index arrays are not copied."""
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def by_row(matrix: sparse.csr_array, numbers: np.ndarray) -> np.ndarray:
    """Repeat `numbers`, which has one entry for each row, for every stored cell of that row."""
    return np.repeat(numbers, np.diff(matrix.indptr))


def column_sums(matrix: sparse.csr_array, data: np.ndarray) -> np.ndarray:
    """Sum `data`, a number for each stored cell, down the columns."""
    return np.ones(matrix.shape[0]) @ with_data(matrix, data)


def reciprocal(numbers: np.ndarray) -> np.ndarray:
    """1 / x, and 0 where x is 0."""
    return np.divide(1, numbers, out=np.zeros(numbers.shape), where=numbers > 0)


@dataclass(frozen=True, eq=False)
class Values:
    """The samples × features matrix `stored + outer(offsets, weights)`, never formed whole.

    The rank-one term is what lets CLR values stay sparse. With `missing`, the cells that are not
    stored are unknown instead of zero, and the offsets are zero.
    """

    stored: sparse.csr_array
    offsets: np.ndarray
    weights: np.ndarray
    missing: bool = False

    @classmethod
    def of(cls, stored: sparse.csr_array) -> "Values":
        return cls(stored, np.zeros(stored.shape[0]), np.ones(stored.shape[1]))

    @property
    def shape(self) -> tuple[int, int]:
        return self.stored.shape

    @cached_property
    def observed(self) -> np.ndarray:
        """The number of known values of each feature."""
        n, v = self.shape
        return self._filled if self.missing else np.full(v, n)

    @cached_property
    def _filled(self) -> np.ndarray:
        return np.bincount(self.stored.indices, minlength=self.shape[1])

    @cached_property
    def means(self) -> np.ndarray:
        sums = column_sums(self.stored, self.stored.data) + self.offsets.sum() * self.weights
        return sums * reciprocal(self.observed)

    @cached_property
    def variances(self) -> np.ndarray:
        """Each feature's variance (n − 1 denominator). Mere rounding error is set to 0."""
        stored, shifts = self.stored, self.offsets - self.offsets.mean()
        centres = self.means - self.offsets.mean() * self.weights
        # Sum squared deviations: a difference of squares would lose precision if the mean is large.
        deviations = centres[stored.indices]
        deviations -= stored.data
        squares = column_sums(stored, np.square(deviations, out=deviations))
        squares += (self.observed - self._filled) * centres**2
        shifted = self.weights**2 * (shifts @ shifts)
        total = squares + shifted + 2 * self.weights * (shifts @ stored - shifts.sum() * centres)
        rounding = 1e-12 * shifted + 1e-22 * self.observed * (centres**2 + self.means**2)
        return np.where(total > rounding, total, 0) * reciprocal(self.observed - 1)

    def times(self, matrix: np.ndarray) -> np.ndarray:
        """The product with a vector, or a matrix, that has a row for each feature."""
        return self.stored @ matrix + np.multiply.outer(self.offsets, self.weights @ matrix)

    def centred(self) -> LinearOperator:
        """The matrix less its column means."""
        transposed = self.stored.T

        def forward(matrix: np.ndarray) -> np.ndarray:
            return self.times(matrix) - self.means @ matrix

        def backward(matrix: np.ndarray) -> np.ndarray:
            matrix = matrix - matrix.mean(axis=0)
            return transposed @ matrix + np.multiply.outer(self.weights, self.offsets @ matrix)

        return LinearOperator(
            self.shape, forward, backward, matmat=forward, rmatmat=backward, dtype=np.float64
        )

    def rows(self, rows: np.ndarray) -> "Values":
        """The values of some rows. `rows` must be in increasing order."""
        if len(rows) == self.shape[0]:
            return self
        return replace(self, stored=self.stored[rows], offsets=self.offsets[rows])

    def columns(self, columns: np.ndarray) -> np.ndarray:
        """A few columns, dense."""
        return self.stored[:, columns].toarray() + np.outer(self.offsets, self.weights[columns])

    def standardised(self, variances: np.ndarray) -> "Values":
        """Divide each feature by the root of its variance. Features without any become zero."""
        factors = reciprocal(np.sqrt(variances))
        stored = with_data(self.stored, self.stored.data * factors[self.stored.indices])
        return replace(self, stored=stored, weights=self.weights * factors)

    def normalised(self) -> "Values":
        """Divide each sample by its Euclidean length."""
        stored, offsets, weights = self.stored, self.offsets, self.weights
        squares = with_data(stored, stored.data**2).sum(axis=1)
        squares += 2 * offsets * (stored @ weights) + offsets**2 * (weights @ weights)
        factors = reciprocal(np.sqrt(squares.clip(0)))
        stored = with_data(stored, stored.data * by_row(stored, factors))
        return replace(self, stored=stored, offsets=offsets * factors)


def subset(n: int, limit: int, seed: int) -> np.ndarray:
    """At most `limit` of `n` row numbers, drawn at random, in increasing order."""
    return np.sort(np.random.default_rng(seed).permutation(n)[:limit])
