"""`embed`: one call for every kind of sample map."""

from typing import Annotated

import numpy as np

from ..arguments import OneOf, public
from ..models.model import TopicModel
from ..readers.objects import TableLike
from .autoencoder import autoencoder
from .factors import factor_map
from .layout import Layout, Progress
from .neighbors import neighbor_map
from .pca import pca, signs, widened
from .settings import METHODS, METRICS, TRANSFORMS, MapSettings
from .transforms import prepare

# Each method's solver, and what its axes are called.
_SOLVERS = {
    "pca": (pca, "PC"),
    "ppca": (factor_map, "PPC"),
    "fa": (factor_map, "Factor "),
    "tsne": (neighbor_map, "t-SNE "),
    "umap": (neighbor_map, "UMAP "),
    "autoencoder": (autoencoder, "Latent "),
}


@public
def embed(
    data: TableLike | TopicModel,
    method: Annotated[str, OneOf(METHODS)] = MapSettings.method,
    *,
    transform: Annotated[str, OneOf(TRANSFORMS)] | None = MapSettings.transform,
    scale: bool = MapSettings.scale,
    pseudocount: float | None = MapSettings.pseudocount,
    components: int = MapSettings.components,
    neighbors: int = MapSettings.neighbors,
    min_dist: float = MapSettings.min_dist,
    metric: Annotated[str, OneOf(METRICS)] = MapSettings.metric,
    perplexity: float = MapSettings.perplexity,
    seed: int = MapSettings.seed,
    progress: Progress | None = None,
) -> Layout:
    """Map samples in a few dimensions.

    Parameters
    ----------
    data : table or TopicModel
        A table with samples in rows, or a model, whose memberships are transformed as counts are.
    method : {"pca", "ppca", "fa", "tsne", "umap", "autoencoder"}, default "pca"
        The kind of map. "ppca" is probabilistic PCA, and "fa" is factor analysis.
    transform : {"hellinger", "clr", "rclr", "log"} or None, default "hellinger"
        What is done to the values first. With None they are taken as given, and may be negative or,
        for "ppca" and "fa", NaN.
    scale : bool, default False
        Give each feature unit variance.
    pseudocount : float, optional
        What "clr" adds before taking logarithms. By default half the smallest value above zero.
    components : int, default 6
        The most axes that a linear method returns.
    neighbors : int, default 15
        UMAP's number of neighbours.
    min_dist : float, default 0.1
        UMAP's least distance between points.
    metric : {"euclidean", "cosine", "manhattan", "braycurtis"}, default "euclidean"
        UMAP's distance. Bray–Curtis is taken on proportions, without a transform.
    perplexity : float, default 30
        The perplexity of t-SNE.
    seed : int, default 0
        The seed of t-SNE, UMAP and the autoencoder.
    progress : callable, optional
        Called with the fraction done. It may raise to stop the work.

    Returns
    -------
    Layout
        The samples' `coordinates`, with `explained` and `loadings` for the linear methods.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> alto.embed(table, "pca", transform="clr", components=2).axes
    ('PC1', 'PC2')
    """
    chosen = MapSettings(
        method,
        transform=transform,
        scale=scale,
        pseudocount=pseudocount,
        components=components,
        neighbors=neighbors,
        min_dist=min_dist,
        metric=metric,
        perplexity=perplexity,
        seed=seed,
    )
    progress = progress or (lambda fraction: None)
    progress(0.0)
    source, used, notes = prepare(data, chosen)
    solver, prefix = _SOLVERS[method]
    found = solver(source, chosen, progress)
    notes += found.notes
    if found.coordinates.shape[1] == 0:
        notes.append("The samples do not differ, so they share one point.")
    elif found.coordinates.shape[1] == 1:
        notes.append("Only one axis separates the samples, so the second is zero.")

    scores = widened(found.coordinates)
    explained, loadings = found.explained, found.loadings
    if explained is not None and loadings is not None:
        explained, loadings = widened(explained), widened(loadings)
        flips = signs(loadings)
        scores, loadings = scores * flips, loadings * flips
    coordinates = np.tile(scores.mean(axis=0), (len(used), 1))
    coordinates[used] = scores
    axes = tuple(f"{prefix}{axis + 1}" for axis in range(scores.shape[1]))
    progress(1.0)
    return Layout(coordinates, explained, loadings, axes, tuple(notes))
