"""Link the topics of several models, and report the links as tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd

from ..arguments import OneOf, public
from ..display import Details, Printable
from ..errors import InputError, number
from ..models.held import fitted_part
from ..models.model import TopicModel
from ..tables.wording import listed
from .diagnostics import Scores, score_topics, switching
from .graph import Graph, build_graph, with_held_topics
from .matching import match_models, rows_in_use
from .order import display_order
from .settings import METHODS, MIN_REGULARIZATION, REGULARIZATION


@dataclass(frozen=True, eq=False, repr=False)
class Alignment(Printable):
    """Models, the weights between their topics, and what the weights say of each topic.

    `topics` has a row for each topic, by model and then `k`: m, k, position, mass, prop, path,
    coherence, refinement. `k` and `position` count from 1, and position 1 is drawn at the top.
    `crossing` is the weighted crossing of that display order.

    Models with held topics add the column `held`. Those topics are drawn first, and each is a path
    of its own, with coherence 1 and no refinement.
    """

    models: tuple[TopicModel, ...]
    method: str
    topics: pd.DataFrame
    crossing: float
    _graph: Graph
    # The graph without the held topics, from which paths and scores come.
    _fitted: Graph
    _scores: Scores

    @cached_property
    def weights(self) -> pd.DataFrame:
        """A row for each pair of topics in different models, by m, m_next, k and k_next."""
        graph = self._graph
        n, topics = len(graph.spans), np.arange(len(graph.k))
        size = sum(strip.size for strip in graph.strips)
        ends, numbers, filled = np.empty((2, size), np.int32), np.empty((3, size)), 0
        for m, span in enumerate(graph.spans[:-1]):
            strips = graph.strips[m], *graph.shares(m)
            pairs = np.meshgrid(topics[span], topics[span.stop :], indexing="ij")
            places = np.arange(pairs[0].size).reshape(pairs[0].shape)
            order = np.concatenate(
                [places[:, graph.columns(m, it)] for it in range(m + 1, n)], None
            )
            for column, values in zip((*ends, *numbers), (*pairs, *strips), strict=True):
                column[filled : filled + len(order)] = values.take(order)
            filled += len(order)
        (left, right), (weight, forward, backward) = ends, numbers
        return pd.DataFrame(
            {
                "m": self._names[graph.model[left]],
                "m_next": self._names[graph.model[right]],
                "k": graph.k[left],
                "k_next": graph.k[right],
                "weight": weight,
                "document_mass": weight * graph.total_mass,
                "fw_weight": forward,
                "bw_weight": backward,
            },
            copy=False,
        )

    def matrix(self, m: str, m_next: str) -> np.ndarray:
        """The K_m × K_next weights between two named models, in order of `k`. They sum to 1."""
        left, right = self._index(m), self._index(m_next)
        if left == right:
            raise InputError(f"Weights join two models. Name another besides {m!r}.")
        return self._graph.between(left, right).copy()

    def n_paths(self) -> pd.DataFrame:
        """A row for each model: m, n_topics, n_paths. Held topics are not counted."""
        counts = [len(np.unique(self._scores.path[span])) for span in self._fitted.spans]
        return pd.DataFrame({"m": self._names, "n_topics": self._fitted.sizes, "n_paths": counts})

    def switching_scores(self, name: str, levels: int = 2) -> pd.DataFrame:
        """A row for each pair of topics in a model: k1, k2, parent_m, parent_k, score.

        A high score says that both topics come from one well-refined parent, at most `levels`
        models back. The first model has no parents, so its table is empty.
        """
        levels = number(levels, "levels", int, 1)
        graph = self._fitted
        one, other, parent, score = switching(graph, self._scores, self._index(name), levels)
        return pd.DataFrame(
            {
                "k1": graph.k[one],
                "k2": graph.k[other],
                "parent_m": self._names[graph.model[parent]],
                "parent_k": graph.k[parent],
                "score": score,
            }
        )

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index([model.name for model in self.models])

    def _index(self, name: str) -> int:
        if name not in self._names:
            known = ", ".join(map(str, self._names))
            raise InputError(f"No model is named {name!r}. Choose from {known}.")
        return self._names.get_loc(name)

    def _headline(self) -> str:
        return f"{len(self.topics)} topics of {listed(self._names)}, by {self.method} weights"

    def _details(self) -> Details:
        return Details(table=self.n_paths())


@public
def align_topics(
    models: Iterable[TopicModel],
    method: Annotated[str, OneOf(METHODS)] = METHODS[0],
    *,
    regularization: float = REGULARIZATION,
) -> Alignment:
    """Link the topics of several models of one table.

    Samples and features are matched by name where the models have names. A sample that any model
    sets aside is left out.

    Parameters
    ----------
    models : list of TopicModel
        The models in the order in which to align them, usually by rising K.
    method : {"product", "transport", "exact"}, default "product"
        With "product", topics that occur in the same samples are linked. The others link topics of
        like composition by optimal transport, with and without regularization.
    regularization : float, default 0.1
        The weight of the entropy term in "transport".

    Returns
    -------
    Alignment
        The weights between topics, and each topic's path, coherence and refinement.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> models = alto.fit_models(table, ks=range(1, 4))
    >>> alto.align_topics(models).topics["m"].tolist()
    ['K1', 'K2', 'K2', 'K3', 'K3', 'K3']
    """
    if not (MIN_REGULARIZATION <= regularization < np.inf):
        raise InputError(
            f"regularization must be a finite number of at least {MIN_REGULARIZATION:g}, not "
            f"{regularization!r}. For none, use the method 'exact'."
        )
    matched = match_models(models)
    # Among models that hold different taxa, a held topic is aligned like any other.
    held = matched[0].held if len({model.held for model in matched}) == 1 else ()
    parts = tuple(map(fitted_part, matched)) if held else matched
    graph = build_graph(parts, method, regularization)
    scores = score_topics(graph)
    position, crossing = display_order(graph, scores.path)
    topics = pd.DataFrame(
        {
            "m": [model.name for model in parts for _ in range(model.n_topics)],
            "k": graph.k,
            "position": position,
            "mass": graph.mass,
            "prop": graph.mass / graph.n_samples,
            **scores._asdict(),
        }
    )
    if not held:
        return Alignment(matched, method, topics, crossing, graph, graph, scores)
    first = matched[0]
    whole, is_held = with_held_topics(
        graph, rows_in_use(matched) @ first.shares[:, first.n_fitted :]
    )
    topics = _with_held_rows(topics, whole, is_held, [model.name for model in matched])
    return Alignment(matched, method, topics, crossing, whole, graph, scores)


def _with_held_rows(
    fitted: pd.DataFrame, graph: Graph, is_held: np.ndarray, names: list[str]
) -> pd.DataFrame:
    """The `topics` of the whole `graph`, given those of its fitted topics."""
    n = int(is_held.sum()) // len(names)
    place = np.tile(np.arange(n) + 1, len(names))
    held = {
        "m": np.repeat(names, n),
        "k": graph.k[is_held],
        "position": place,
        "mass": graph.mass[is_held],
        "prop": graph.mass[is_held] / graph.n_samples,
        "path": graph.sizes[-1] - n + place,
        "coherence": 1.0,
        "refinement": np.nan,
    }
    parts = [
        fitted.assign(position=fitted["position"] + n).set_axis(np.flatnonzero(~is_held)),
        pd.DataFrame(held, np.flatnonzero(is_held)),
    ]
    return pd.concat(parts).sort_index(ignore_index=True).assign(held=is_held)
