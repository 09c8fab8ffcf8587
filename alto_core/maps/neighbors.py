"""UMAP and t-SNE: maps that keep each sample near its neighbours."""

import warnings

import numpy as np

from .layout import Layout, Progress
from .pca import reduced, widened
from .settings import METHODS, METRICS, MapSettings
from .source import Source
from .values import Values, subset

MAX_FITTED = {"umap": 20_000, "tsne": 10_000}
# Principal components do not preserve these distances, and no matrix product computes them.
CITY_BLOCK = ("manhattan", "braycurtis")
CITY_BLOCK_FITTED = 10_000
CITY_BLOCK_FEATURES = 500
MIN_DISTINCT = 4


def neighbor_map(source: Source, settings: MapSettings, progress: Progress) -> Layout:
    """Lay out the distinct samples, or a random subset of them, and place the others."""
    n, v = source.shape
    metric = settings.relevant().get("metric", "euclidean")
    limit = CITY_BLOCK_FITTED if metric in CITY_BLOCK else MAX_FITTED[settings.method]
    fitted = subset(n, limit, settings.seed)
    scores, notes = reduced(
        source.then(Values.normalised) if metric == "cosine" else source, fitted
    )
    progress(0.1)
    # Identical samples share one point: otherwise they would be each other's only neighbours.
    _, first, copies = np.unique(
        widened(scores[fitted]).round(9), axis=0, return_index=True, return_inverse=True
    )
    if len(first) < MIN_DISTINCT:
        note = f"Too few samples differ for {METHODS[settings.method]}, so this map is their PCA."
        return Layout(scores[:, :2], notes=(note,))

    distinct = fitted[first]
    points = scores[distinct]
    start = widened(points[:, :2]) / points[:, 0].std()
    start += np.random.default_rng(settings.seed).normal(0, 1e-3, start.shape)
    if metric in CITY_BLOCK:
        training = source.rows(fitted)
        points = training.columns(np.argsort(-training.variances)[:CITY_BLOCK_FEATURES])[first]
        notes = []
        if v > CITY_BLOCK_FEATURES:
            notes.append(
                f"{METRICS[metric]} distances use the {CITY_BLOCK_FEATURES} most variable of the "
                f"{v:,} features."
            )
    lay_out = _umap if settings.method == "umap" else _tsne
    positions, setting_notes = lay_out(points, start, settings, progress)
    progress(0.9)

    coordinates = np.empty((n, 2))
    coordinates[fitted] = positions[copies.ravel()]
    if n > limit:
        rest = np.setdiff1d(np.arange(n), fitted)
        coordinates[rest] = place(scores[rest], scores[distinct], positions)
        notes.append(
            f"The map was fitted to {limit:,} random samples. The other {len(rest):,} are placed "
            "beside their nearest neighbours in principal components."
        )
    return Layout(coordinates, notes=(*notes, *setting_notes))


def place(points: np.ndarray, anchors: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Put each point at a weighted mean of the `positions` of its nearest `anchors`."""
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=min(5, len(anchors))).fit(anchors)
    distances, nearest = search.kneighbors(points)
    around = positions[nearest]
    # Neighbours drawn far from the nearest count for little, so no point lands between clusters.
    apart = np.square(around - around[:, :1]).sum(axis=2)
    weights = 1 / ((distances + 1e-12) * (1 + apart) ** 2)
    return np.einsum("nk,nkd->nd", weights / weights.sum(axis=1, keepdims=True), around)


def nearest_neighbors(
    points: np.ndarray, k: int, metric: str, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's `k` nearest points, itself first, and their distances (both N × k).

    For the cosine metric, the points are unit vectors, shifted and scaled together.
    """
    from sklearn.neighbors import NearestNeighbors

    # Between proportions, Bray–Curtis is half the Manhattan distance; UMAP ignores the factor.
    search = NearestNeighbors(n_neighbors=k, p=1 if metric in CITY_BLOCK else 2).fit(points)
    blocks = []
    for row in range(0, len(points), 1000):
        progress(0.1 + 0.2 * row / len(points))
        blocks.append(search.kneighbors(points[row : row + 1000]))
    distances, indices = map(np.vstack, zip(*blocks, strict=True))
    # Rounding can give a point a tiny distance to itself, which UMAP would take for the distance to
    # its nearest neighbour.
    distances[:, 0] = 0
    distances /= distances.max() or 1
    return indices, distances**2 if metric == "cosine" else distances


def _umap(
    points: np.ndarray, start: np.ndarray, settings: MapSettings, progress: Progress
) -> tuple[np.ndarray, list[str]]:
    k = min(settings.neighbors, len(points) - 1)
    # Exact neighbours are quick at this size, and spare a minute of compiling NN-descent.
    graph = nearest_neighbors(points, k, settings.metric, progress)
    from ..models.kernel_cache import allow_temporary_cache

    allow_temporary_cache()
    from umap import UMAP

    progress(0.4)
    model = UMAP(
        n_neighbors=k,
        min_dist=settings.min_dist,
        precomputed_knn=graph,
        init=start.astype(np.float32),
        compatibility_layout=True,
        random_state=settings.seed,
        n_jobs=1,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"precomputed_knn\[2\]")
        positions = model.fit_transform(points)
    note = f"Neighbours were lowered to {k}, as there are {len(points)} distinct samples."
    return positions, [note] if k < settings.neighbors else []


def _tsne(
    points: np.ndarray, start: np.ndarray, settings: MapSettings, progress: Progress
) -> tuple[np.ndarray, list[str]]:
    from sklearn.manifold import TSNE

    # t-SNE looks at three times as many neighbours as its perplexity.
    perplexity = min(settings.perplexity, (len(points) - 1) / 3)
    model = TSNE(perplexity=perplexity, init=1e-4 * start, random_state=settings.seed)
    note = (
        f"Perplexity was lowered to {perplexity:.3g}, as there are {len(points)} distinct samples."
    )
    positions = model.fit_transform(widened(points))
    return positions, [note] if perplexity < settings.perplexity else []
