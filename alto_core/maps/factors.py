"""Probabilistic PCA and factor analysis: y = Wz + μ + ε with z ~ N(0, I), fitted by EM.

An iteration costs a few passes over the stored cells, and no covariance of features is formed.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .layout import Layout, Progress
from .pca import principal_axes
from .settings import MapSettings
from .source import Source
from .values import Values, subset, with_data

MAX_FITTED = 10_000
MAX_ITERATIONS = 500
# EM stops when the log-likelihood of the average known value changes by less than this.
TOLERANCE = 1e-7
# The least share of a feature's variance that factor analysis calls noise, as in R's factanal.
MIN_UNIQUENESS = 0.005
# Factor analysis of counts leaves out features in fewer samples than this, if enough others remain.
MIN_PREVALENCE, _LEAST_COMMON = 0.1, 10


@dataclass(frozen=True, eq=False)
class Factors:
    """A fitted model: `loadings` is W (features × q), and `noise` is the variance of ε.

    `shifts` is μ minus the features' means.
    """

    loadings: np.ndarray
    shifts: np.ndarray
    noise: np.ndarray


class Deviations:
    """The known values minus `means`, offered through the products and sums that EM needs."""

    def __init__(self, values: Values, means: np.ndarray) -> None:
        self.values, self.means = values, means
        stored = values.stored
        if values.missing:
            self.known = with_data(stored, np.ones(stored.nnz))
            self.filled = Values.of(with_data(stored, stored.data - means[stored.indices]))

    def times(self, matrix: np.ndarray) -> np.ndarray:
        if self.values.missing:
            return self.filled.stored @ matrix
        return self.values.times(matrix) - self.means @ matrix

    def transposed_times(self, matrix: np.ndarray) -> np.ndarray:
        """The transpose times `matrix`. This is right only if `means` are the values' own means."""
        return (self.filled.stored if self.values.missing else self.values.centred()).T @ matrix

    def over_features(self, terms: np.ndarray) -> np.ndarray:
        """For each sample, the sum of `terms` over the features that are known in it.

        If no value is missing, all the sums are equal, and a single row is returned.
        """
        return self.known @ terms if self.values.missing else terms.sum(axis=0, keepdims=True)

    def over_samples(self, terms: np.ndarray) -> np.ndarray:
        """For each feature, the sum of `terms` over the samples in which it is known.

        If no value is missing, all the sums are equal, and a single row is returned.
        """
        return self.known.T @ terms if self.values.missing else terms.sum(axis=0, keepdims=True)


def factor_map(source: Source, settings: MapSettings, progress: Progress) -> Layout:
    """Map each sample to its posterior mean of z, rotated to the principal axes of W.

    The layout's loadings are W in the same rotation.
    """
    values, shared_noise, notes = source.whole(), settings.method == "ppca", []
    kept, unexplained = np.ones(values.shape[1], bool), 0.0
    if not shared_noise and settings.transform is not None and not (kept := _common(values)).all():
        unexplained = values.variances[~kept].sum()
        values = replace(values, stored=values.stored[:, kept], weights=values.weights[kept])
        notes.append(
            f"The factors were fitted to the {kept.sum():,} features that are in at least "
            f"{MIN_PREVALENCE:.0%} of the samples."
        )
    n, v = values.shape
    training = values.rows(subset(n, MAX_FITTED, seed=0))
    if not training.variances.any():
        return Layout(np.zeros((n, 0)), np.zeros(0), np.zeros((len(kept), 0)))
    # With more factors than this, the data cannot tell them from the noise.
    identified = v - 1 if shared_noise else int(v + (1 - np.sqrt(8 * v + 1)) / 2)
    q = min(settings.components, max(identified, min(2, v - 1), 1))
    model, converged = fit_factors(training, q, shared_noise, progress)
    scores, _, _ = _posterior(Deviations(values, training.means), model)
    _, lengths, rotation = np.linalg.svd(model.loadings, full_matrices=False)
    total = lengths @ lengths + model.noise @ (training.variances > 0) + unexplained
    if n > MAX_FITTED:
        notes.append(f"The model was fitted to {MAX_FITTED:,} random samples and applied to all.")
    if not converged:
        notes.append(f"The fit was still improving slowly after {MAX_ITERATIONS} iterations.")
    loadings = np.zeros((len(kept), len(lengths)))
    loadings[kept] = model.loadings @ rotation.T
    return Layout(scores @ rotation.T, lengths**2 / total, loadings, notes=tuple(notes))


def _common(values: Values) -> np.ndarray:
    """A mask of the features of a count table that factor analysis should use.

    It weighs each feature by its own noise. Rare features that share a few samples seem to have
    almost none, so each such set would take a factor, on which all other samples are zero.
    """
    n, v = values.shape
    common = np.bincount(values.stored.indices, minlength=v) >= MIN_PREVALENCE * n
    return common if common.sum() >= _LEAST_COMMON else np.ones(v, bool)


def fit_factors(
    values: Values, q: int, shared_noise: bool, progress: Progress
) -> tuple[Factors, bool]:
    """Fit at most `q` factors, and say whether EM converged. Some feature must vary."""
    data = Deviations(values, values.means)
    seen, squares = values.observed, values.variances * (values.observed - 1).clip(0)
    typical = squares.sum() / seen.sum()
    spreads = np.where(squares > 0, values.variances, typical)
    floor = 1e-6 * typical if shared_noise else MIN_UNIQUENESS * spreads
    noise = np.full(len(seen), typical) if shared_noise else spreads

    # Start from principal axes, in units of the noise, with unknown values at their means.
    start = data.filled if values.missing else values
    units = np.ones(len(seen)) if shared_noise else np.sqrt(start.variances)
    axes, variances = principal_axes(
        start if shared_noise else start.standardised(start.variances), q
    )
    model = Factors(units[:, None] * axes * np.sqrt(variances), np.zeros(len(seen)), noise / 2)

    previous = np.inf
    for iteration in range(MAX_ITERATIONS):
        progress(iteration / MAX_ITERATIONS)
        scores, covariances, evidence = _posterior(data, model)
        misfit = (squares + seen * model.shifts**2) / model.noise + seen * np.log(model.noise)
        likelihood = (evidence - misfit.sum()) / (2 * seen.sum())
        if abs(likelihood - previous) < TOLERANCE:
            return model, True
        previous = likelihood

        # A feature known in a handful of samples would be fitted exactly, with wild loadings.
        # So with missing values, loadings and noise have priors worth about one observation.
        ridge = model.noise / (typical if shared_noise else spreads) if values.missing else None
        loadings, shifts, explained = _regress(data, scores, covariances, ridge)
        residual = squares - explained
        if shared_noise:
            noise = np.full(len(seen), residual.sum() / seen.sum())
        else:
            noise = (residual + values.missing * spreads) / (seen + values.missing)
        model = Factors(loadings, shifts, np.maximum(noise, floor))
    return model, False


def _posterior(data: Deviations, model: Factors) -> tuple[np.ndarray, np.ndarray, float]:
    """The E step: the posterior means (N × q) and covariances (N or 1 × q × q) of z.

    The third result is the part of twice the log-likelihood that depends on that posterior.
    """
    weighted = model.loadings / model.noise[:, None]
    outer = weighted[:, :, None] * model.loadings[:, None, :]
    precisions = np.eye(weighted.shape[1]) + _symmetric(data.over_features, outer)
    pulls = data.times(weighted) - data.over_features(weighted * model.shifts[:, None])
    covariances = np.linalg.inv(precisions)
    scores = (covariances @ pulls[:, :, None])[:, :, 0]
    evidence = np.vdot(scores, pulls) - len(scores) * np.linalg.slogdet(precisions)[1].mean()
    return scores, covariances, evidence


def _regress(
    data: Deviations, scores: np.ndarray, covariances: np.ndarray, ridge: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The M step: regress each feature on z, for its loadings, shift and explained squares."""
    n, q = scores.shape
    design = np.column_stack([scores, np.ones(n)])
    moments = design[:, :, None] * design[:, None, :]
    moments[:, :q, :q] += covariances
    grams = _symmetric(data.over_samples, moments)
    if ridge is not None:
        grams += ridge[:, None, None] * np.eye(q + 1)
    targets = data.transposed_times(design)[:, :, None]
    solved = np.linalg.inv(grams) @ targets if ridge is None else np.linalg.solve(grams, targets)
    explained = (solved * targets).sum(axis=(1, 2))
    loadings, shifts = solved[:, :q, 0], solved[:, q, 0]
    # Parameter expansion: absorbing z's fitted mean and covariance into μ and W spares plain EM's
    # thousands of iterations when the noise is small.
    centre = scores.mean(axis=0)
    spread = moments[:, :q, :q].mean(axis=0) - np.outer(centre, centre)
    return loadings @ np.linalg.cholesky(spread), shifts + loadings @ centre, explained


def _symmetric(total: Callable[[np.ndarray], np.ndarray], matrices: np.ndarray) -> np.ndarray:
    """Sum a stack of symmetric matrices with `total`, working on one triangle only."""
    rows, columns = np.triu_indices(matrices.shape[1])
    triangles = total(matrices[:, rows, columns])
    sums = np.empty((len(triangles), *matrices.shape[1:]))
    sums[:, rows, columns] = sums[:, columns, rows] = triangles
    return sums
