"""Paths and scores. Arrays hold one value for each topic of the graph, in its order."""

import numpy as np

from .graph import Graph

# Scores this close are tied, so that rounding never chooses between identical topics.
_TIE = 1e-12


def find_paths(graph: Graph) -> np.ndarray:
    """For each topic, the `k` of the last model's topic that its path ends in."""
    path = graph.k.copy()
    for span in reversed(graph.spans[:-1]):
        later = slice(span.stop, None)
        closeness = graph.share[span, later] + graph.share[later, span].T
        path[span] = path[later][_first_best(closeness)]
    return path


def coherence(graph: Graph, path: np.ndarray) -> np.ndarray:
    """How closely each topic matches its path in the other models, from 0 to 1."""
    on_path = (path[:, None] == path) & (graph.model[:, None] != graph.model)
    total = np.minimum(graph.share, graph.share.T).sum(axis=1, where=on_path)
    n_models = np.count_nonzero(graph.sum_by_model(on_path), axis=1)
    return total / np.maximum(n_models, 1)


def refinement(graph: Graph) -> np.ndarray:
    """How far each topic is its descendants' only parent, from 0 to K; NaN in the last model."""
    total = np.triu(graph.share * graph.share.T).sum(axis=1)
    n_later = len(graph.spans) - 1 - graph.model
    return graph.sizes[graph.model] * total / np.where(n_later > 0, n_later, np.nan)


def switching(graph: Graph, model: int, levels: int) -> tuple[np.ndarray, ...]:
    """For each pair of topics in `model`: the two topics, their best parent, and its score.

    The parent is looked for at most `levels` models back. The first model has no parents, so its
    arrays are empty.
    """
    pairs = np.triu_indices(graph.sizes[model] if model else 0, 1)
    one, other = graph.starts[model] + np.array(pairs)
    path, refined = find_paths(graph), refinement(graph)
    first_model = graph.model[(path[:, None] == path).argmax(axis=1)]
    parent_model = np.maximum(
        np.maximum(first_model[one], first_model[other]) - 1, max(1, model - levels)
    )
    parent_model = np.minimum(parent_model, model - 1)
    parent, score = np.zeros_like(one), np.zeros(len(one))
    for earlier in np.unique(parent_model):
        rows, span = parent_model == earlier, graph.spans[earlier]
        scores = refined[span] * graph.share[one[rows], span] * graph.share[other[rows], span]
        parent[rows] = span.start + _first_best(scores)
        score[rows] = scores.max(axis=1)
    return one, other, parent, score


def _first_best(scores: np.ndarray) -> np.ndarray:
    """The first column of each row that ties with the row's highest score."""
    return (scores >= scores.max(axis=1, keepdims=True) * (1 - _TIE)).argmax(axis=1)
