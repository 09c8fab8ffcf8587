"""Least squares for many responses at once, with tests that allow for repeated samples.

Each test is made twice, and the larger p-value is kept. The classical variance fails under unequal
spread or serial correlation. The robust one fails when a small group happens to lack a rare topic,
and so seems to have no spread.
"""

from functools import cached_property

import numpy as np
from scipy import sparse, special

ALPHA = 0.05
# A direction that keeps less than this share of its sum of squares is taken to have none left.
ALIASED = 1e-9
_TINY = 1e-24


class Regression:
    """The fit of `y` (rows × responses) on `x`, adjusted for `z`.

    `clusters` numbers each row's subject from 0, in rising order. The model has one intercept, or
    with `within` one for each cluster. A hypothesis is an orthonormal matrix whose columns are in
    the coordinates of `basis`, which spans what the intercepts and `z` leave of `x`.
    """

    def __init__(
        self, y: np.ndarray, x: np.ndarray, z: np.ndarray, clusters: np.ndarray, *, within: bool
    ) -> None:
        self._sizes = np.bincount(clusters)
        self._bounds = np.concatenate([[0], self._sizes.cumsum()])
        y, x, z = (part - part.mean(axis=0) for part in (y, x, z))
        self.total, x_norms, z_norms = ((part * part).sum(axis=0) for part in (y, x, z))
        if within:
            means = self._adder(1 / self._sizes[clusters])
            y, x, z = (part - (means @ part)[clusters] for part in (y, x, z))
        else:
            z, z_norms = np.column_stack([np.ones(len(z)), z]), np.append(len(z), z_norms)
        nuisance = orthonormal(z, z_norms)
        x = x - nuisance @ (nuisance.T @ x)
        self.basis = orthonormal(x, x_norms)
        self._design = np.hstack([self.basis, nuisance])
        # Each column of x in the coordinates of the basis, and whether anything is left of it.
        self.columns = self.basis.T @ x
        self.is_estimable = (self.columns**2).sum(axis=0) > ALIASED * x_norms
        fitted = self._design.T @ y
        self.fitted = fitted[: self.basis.shape[1]]
        self._residuals = y - self._design @ fitted
        self.freedom = len(y) - len(fitted) - (len(self._sizes) if within else 0)
        self._variance = (self._residuals**2).sum(axis=0) / max(self.freedom, 1)

    def slope(self, column: int) -> np.ndarray:
        """Each response's slope on one column of `x`, adjusted for `z`."""
        direction = self.columns[:, column]
        return direction @ self.fitted / (direction @ direction)

    def margin(self, column: int, alpha: float = ALPHA) -> np.ndarray:
        """Half the width of the interval around `slope`."""
        length = np.linalg.norm(self.columns[:, column])
        unit = self.columns[:, column] / length
        variances = self._variance, unit @ self._robust @ unit
        freedoms = self.freedom, self._robust_freedom(unit[:, None])
        margins = [
            np.sqrt(np.maximum(variance, _TINY)) * special.stdtrit(freedom, 1 - alpha / 2)
            for variance, freedom in zip(variances, freedoms, strict=True)
        ]
        return np.maximum(*margins) / length

    def p_values(self, hypothesis: np.ndarray) -> np.ndarray:
        """For each response, the p-value of no effect in any direction of `hypothesis`."""
        squares = ((hypothesis.T @ self.fitted) ** 2).sum(axis=0)
        return self._test(hypothesis, squares, self._variance, self._robust, 1)[1]

    def joint_test(self, hypothesis: np.ndarray) -> tuple[float, float]:
        """The pseudo-F and p-value of no effect on any response.

        Sums of squares are added over the responses, as in a PERMANOVA of Euclidean distances. Both
        degrees of freedom are multiplied by the effective number of independent responses, as
        Huynh and Feldt estimate it, so that no permutations are needed.
        """
        covariance = self._residuals.T @ self._residuals
        plain = np.trace(covariance) ** 2 / max((covariance**2).sum(), _TINY)
        unbiased = ((self.freedom + 1) * plain - 2) / max(self.freedom - plain, ALIASED)
        f, p = self._test(
            hypothesis,
            ((hypothesis.T @ self.fitted) ** 2).sum(),
            self._variance.sum(),
            self._robust.sum(axis=0),
            float(np.clip(unbiased, 1, len(covariance))),
        )
        return float(f), float(p)

    def _test(
        self,
        hypothesis: np.ndarray,
        squares: np.ndarray,
        variance: np.ndarray,
        robust: np.ndarray,
        responses: float,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The classical F, and the larger of its p-value and that of an ANOVA-type statistic.

        That statistic divides the same sum of squares by its robust expectation, and has Box's
        degrees of freedom. With one direction it is the square of the robust t.
        """
        rank = hypothesis.shape[1]
        f = squares / rank / np.maximum(variance, _TINY)
        classical = special.fdtrc(rank * responses, self.freedom * responses, f)
        robust = hypothesis.T @ robust @ hypothesis
        expected = np.maximum(np.trace(robust, axis1=-2, axis2=-1), _TINY)
        box = np.clip(expected**2 / np.maximum((robust**2).sum(axis=(-2, -1)), _TINY**2), 1, rank)
        freedom = np.maximum(self._robust_freedom(hypothesis) * box / rank, 1)
        cautious = special.fdtrc(box * responses, freedom * responses, squares / expected)
        return f, np.maximum(classical, cautious)

    def _adder(self, weights: np.ndarray) -> sparse.csr_array:
        """The matrix (clusters × rows) that adds up each cluster's rows with these weights."""
        return sparse.csr_array((weights, np.arange(len(weights)), self._bounds))

    @cached_property
    def _weights(self) -> np.ndarray:
        """The basis with Bell and McCaffrey's CR2 correction, which is HC2 for single rows."""
        rank, weights = self.basis.shape[1], np.empty_like(self.basis)
        for size in np.unique(self._sizes):
            rows = self._bounds[:-1][self._sizes == size, None] + np.arange(size)
            block = self._design[rows]
            # (I − UU')^-½ U equals U (I − U'U)^-½, so the smaller of the two matrices will do.
            if size <= block.shape[2]:
                weights[rows] = _inflation(block @ block.swapaxes(1, 2)) @ block[..., :rank]
            else:
                weights[rows] = block @ _inflation(block.swapaxes(1, 2) @ block)[..., :rank]
        return weights

    @cached_property
    def _robust(self) -> np.ndarray:
        """The CR2 covariance of `fitted`: responses × directions × directions."""
        if len(self._sizes) == len(self.basis):
            squares, weights = self._residuals.T**2, self._weights
            return np.stack([squares @ (weights * one[:, None]) for one in weights.T], axis=1)
        adder, covariances = self._adder(np.ones(len(self.basis))), []
        for residuals in self._residuals.T:
            adder.data = np.ascontiguousarray(residuals)
            scores = adder @ self._weights
            covariances.append(scores.T @ scores)
        return np.array(covariances)

    def _robust_freedom(self, hypothesis: np.ndarray) -> float:
        """Bell and McCaffrey's degrees of freedom, which are low if few clusters inform a test."""
        weights = self._weights @ hypothesis
        if len(self._sizes) == len(weights):
            # A single row has one residual, whatever the number of directions.
            weights = np.linalg.norm(weights, axis=1, keepdims=True)
            own, absorbed = weights[:, None] ** 2, (weights * self._design)[:, None]
        else:
            adders = [self._adder(np.ascontiguousarray(column)) for column in weights.T]
            own = np.stack([adder @ weights for adder in adders], axis=1)
            absorbed = np.stack([adder @ self._design for adder in adders], axis=1)
        flat = absorbed.reshape(-1, absorbed.shape[2])
        mean = (weights**2).sum() - (flat**2).sum()
        hat = np.einsum("gip,gjp->gij", absorbed, absorbed)
        square = (own * (own - 2 * hat)).sum() + ((flat.T @ flat) ** 2).sum()
        return max(mean**2 / square, 1.0) if square > _TINY else 1.0


def orthonormal(columns: np.ndarray, norms: np.ndarray) -> np.ndarray:
    """A basis for `columns`, without directions that are negligible beside the squared `norms`."""
    scaled = columns / np.sqrt(np.where(norms > _TINY, norms, np.inf))
    values, vectors = np.linalg.eigh(scaled.T @ scaled)
    kept = values > ALIASED
    return scaled @ (vectors[:, kept] / np.sqrt(values[kept]))


def _inflation(leverages: np.ndarray) -> np.ndarray:
    """(I − H)^-½ for a stack of matrices H. Directions that the fit leaves no residual get 0."""
    if leverages.shape[1] == 1:
        values, vectors = leverages[:, 0], np.ones_like(leverages)
    else:
        values, vectors = np.linalg.eigh(leverages)
    roots = np.where(values < 1 - ALIASED, 1 - values, np.inf) ** -0.5
    return (vectors * roots[:, None]) @ vectors.swapaxes(1, 2)
