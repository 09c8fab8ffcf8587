"""Paths and scores. Arrays hold one value for each topic of the graph, in its order."""

from typing import NamedTuple

import numpy as np

from .graph import Graph

# Scores this close are tied, so that rounding never chooses between identical topics.
_TIE = 1e-12


class Scores(NamedTuple):
    """What the weights say of each topic.

    `path` is the `k` of the last model's topic that its path ends in. `coherence` is how closely it
    matches that path in the other models, from 0 to 1. `refinement` is how far it is its
    descendants' only parent, from 0 to K, and NaN in the last model.
    """

    path: np.ndarray
    coherence: np.ndarray
    refinement: np.ndarray


def score_topics(graph: Graph) -> Scores:
    """Work back from the last model, since a topic inherits the path of a later one."""
    path, matched, refined = graph.k.copy(), np.zeros(len(graph.k)), np.zeros(len(graph.k))
    for m, span in reversed(list(enumerate(graph.spans[:-1]))):
        later = slice(span.stop, None)
        forward, backward = graph.shares(m)
        path[span] = path[later][_first_best(forward + backward)]
        refined[span] = np.vecdot(forward, backward)
        on_path = np.divmod(np.flatnonzero(path[span, None] == path[later]), forward.shape[1])
        match = np.minimum(forward[on_path], backward[on_path])
        np.add.at(matched[span], on_path[0], match)
        np.add.at(matched[later], on_path[1], match)
    n_visited = np.bincount(np.concatenate([np.unique(path[span]) for span in graph.spans]))
    n_later = len(graph.spans) - 1 - graph.model
    return Scores(
        path,
        matched / np.maximum(n_visited[path] - 1, 1),
        graph.sizes[graph.model] * refined / np.where(n_later > 0, n_later, np.nan),
    )


def switching(graph: Graph, scores: Scores, model: int, levels: int) -> tuple[np.ndarray, ...]:
    """For each pair of topics in `model`: the two topics, their best parent, and its score.

    The parent is looked for at most `levels` models back. The first model has no parents, so its
    arrays are empty.
    """
    pairs = np.array(np.triu_indices(graph.sizes[model] if model else 0, 1))
    one, other = graph.starts[model] + pairs
    # Every topic of the last model ends a path, so the paths are 1 to its K.
    first_model = graph.model[np.unique(scores.path, return_index=True)[1]][scores.path - 1]
    parent_model = np.maximum(
        np.maximum(first_model[one], first_model[other]) - 1, max(1, model - levels)
    )
    parent_model = np.minimum(parent_model, model - 1)
    parent, score = np.zeros_like(one), np.zeros(len(one))
    for earlier in np.unique(parent_model):
        rows, span = parent_model == earlier, graph.spans[earlier]
        backward = graph.shares(earlier)[1][:, graph.columns(earlier, model)].T
        found = scores.refinement[span] * backward[pairs[0, rows]] * backward[pairs[1, rows]]
        parent[rows] = span.start + _first_best(found)
        score[rows] = found.max(axis=1)
    return one, other, parent, score


def _first_best(scores: np.ndarray) -> np.ndarray:
    """The first column of each row that ties with the row's highest score."""
    return (scores >= scores.max(axis=1, keepdims=True) * (1 - _TIE)).argmax(axis=1)
