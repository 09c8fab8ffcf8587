"""Principal components, without forming the centred table or its covariance."""

import numpy as np
from scipy.sparse.linalg import eigsh

from .layout import Layout, Progress
from .settings import MapSettings
from .source import Source
from .values import Values, subset

MAX_FITTED = 100_000


def pca(source: Source, settings: MapSettings, progress: Progress) -> Layout:
    """Scores on the leading axes. The loadings are unit eigenvectors of the covariance."""
    training = source.rows(subset(source.shape[0], MAX_FITTED, 0))
    axes, variances = principal_axes(training, settings.components)
    note = f"The axes were fitted to {MAX_FITTED:,} random samples, and every sample is projected."
    return Layout(
        source.times(axes) - training.means @ axes,
        variances / (training.variances.sum() or 1),
        axes,
        notes=() if training.shape == source.shape else (note,),
    )


def principal_axes(values: Values, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Unit axes (features × k) and their variances, largest first.

    k is below `most` where the samples span fewer dimensions, and 0 if they are all alike.
    """
    n, v = values.shape
    if not values.variances.any():
        return np.zeros((v, 0)), np.zeros(0)
    if min(n, v) <= max(2 * most + 1, 20):
        # The dense table is no larger than the basis that ARPACK would build, so use a full SVD.
        dense = values.columns(np.arange(v)) - values.means
        _, lengths, axes = np.linalg.svd(dense, full_matrices=False)
    else:
        centred = values.centred()
        gram = centred @ centred.T if n < v else centred.T @ centred
        # ARPACK's tolerance has an absolute floor, so the matrix is scaled by its total variance.
        # scipy's svds does these same steps, but does not seed the restarts that break ties between
        # axes, so its results can vary.
        _, basis = eigsh(gram / values.variances.sum(), most, tol=1e-8, rng=0)
        spanned = (centred.T @ basis).T if n < v else centred @ basis
        _, lengths, axes = np.linalg.svd(spanned, full_matrices=False)
        axes = axes if n < v else axes @ basis.T
    kept = min(most, np.count_nonzero(lengths > 1e-9 * lengths[0]))
    return axes[:kept].T, lengths[:kept] ** 2 / (n - 1)


def signs(columns: np.ndarray) -> np.ndarray:
    """For each column, the sign that makes its largest entry positive (the first, in a tie)."""
    sizes = np.abs(columns)
    largest = (sizes >= (1 - 1e-6) * sizes.max(axis=0)).argmax(axis=0)
    return np.where(columns[largest, np.arange(columns.shape[1])] < 0, -1.0, 1.0)


def reduced(source: Source, fitted: np.ndarray, most: int = 50) -> tuple[np.ndarray, list[str]]:
    """Every sample's scores on the principal axes of the `fitted` rows, and notes.

    The scores of those rows have a total variance of 1.
    """
    training = source.rows(fitted)
    axes, variances = principal_axes(training, most)
    axes = axes * signs(axes) / np.sqrt(variances.sum() or 1)
    notes = []
    if len(variances) == most < source.shape[1]:
        notes.append(
            f"The {source.shape[1]:,} features were first reduced to {most} principal components, "
            f"which hold {variances.sum() / training.variances.sum():.0%} of the variance."
        )
    return source.times(axes) - training.means @ axes, notes


def widened(array: np.ndarray) -> np.ndarray:
    """Pad the last dimension with zeros, to at least two axes."""
    return np.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, max(2 - array.shape[-1], 0))])
