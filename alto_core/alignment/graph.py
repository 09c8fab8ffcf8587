"""The weights between the topics of every pair of models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np

from ..models.model import TopicModel
from .divergence import jensen_shannon
from .matching import rows_in_use
from .transport import entropic_plan, exact_plan

# Memberships are stacked this many samples at a time, so that memory does not grow with N.
_CHUNK = 2048


@dataclass(frozen=True, eq=False)
class Graph:
    """The T topics of M models, numbered from 0 straight through the models.

    `spans[m]` selects the topics of model m. `weight` is T × T and symmetric; its block between
    two models sums to 1, and its block within a model is zero.
    """

    spans: tuple[slice, ...]
    n_samples: int
    mass: np.ndarray
    weight: np.ndarray

    @property
    def total_mass(self) -> float:
        """The mass of one model's topics: the number of samples, less what was left out of them."""
        return round(float(self.mass[self.spans[0]].sum()), 6)

    @cached_property
    def starts(self) -> np.ndarray:
        """Each model's first topic."""
        return np.array([span.start for span in self.spans])

    @cached_property
    def sizes(self) -> np.ndarray:
        """Each model's K."""
        return np.diff(self.starts, append=len(self.mass))

    @cached_property
    def model(self) -> np.ndarray:
        """Each topic's model, from 0."""
        return np.repeat(np.arange(len(self.spans)), self.sizes)

    @cached_property
    def k(self) -> np.ndarray:
        """Each topic's number within its model, from 1."""
        return np.arange(len(self.mass)) - self.starts[self.model] + 1

    @cached_property
    def share(self) -> np.ndarray:
        """T × T: of the weight between topic v and u's model, the part that goes to u.

        For v before u, `share[v, u]` is the edge's forward weight and `share[u, v]` its backward
        weight. An empty topic's shares are 0.
        """
        totals = self.sum_by_model(self.weight)
        return self.weight / np.where(totals > 0, totals, 1)[:, self.model]

    def sum_by_model(self, edges: np.ndarray) -> np.ndarray:
        """Sum T × T values over the columns of each model, giving T × M."""
        return np.add.reduceat(edges, self.starts, axis=1)


def build_graph(models: tuple[TopicModel, ...], method: str, regularization: float) -> Graph:
    """Compute the weights between models, whose samples and features must be in the same order."""
    ends = np.cumsum([0, *(model.n_topics for model in models)]).tolist()
    spans = tuple(slice(start, stop) for start, stop in pairwise(ends))
    used = rows_in_use(models)
    n_samples = int(used.sum())
    # A sample counts for as much of it as the topics cover.
    coverage = models[0].coverage
    counted = used if coverage is None else used * coverage
    mass = np.concatenate([counted @ model.gamma for model in models])
    if method == "product":
        weight = _products(models, counted, spans) / counted.sum()
    else:
        weight = _transport_plans(
            models, mass, spans, regularization if method == "transport" else None
        )
    return Graph(spans, n_samples, mass, weight)


def with_held_topics(fitted: Graph, held_mass: np.ndarray) -> tuple[Graph, np.ndarray]:
    """Add held topics with these masses to each model, and also return a mask of them.

    A held topic is the same in every model, so all of its weight goes to itself.
    """
    n, own = len(held_mass), fitted.mass[fitted.spans[0]].sum()
    total = own + held_mass.sum()
    spans = tuple(slice(s.start + n * m, s.stop + n * (m + 1)) for m, s in enumerate(fitted.spans))
    is_held = np.concatenate([np.arange(size + n) >= size for size in fitted.sizes])
    mass, weight = np.zeros(len(is_held)), np.zeros((len(is_held), len(is_held)))
    mass[~is_held], mass[is_held] = fitted.mass, np.tile(held_mass, len(spans))
    weight[np.ix_(~is_held, ~is_held)] = fitted.weight * own / total
    weight[np.ix_(is_held, is_held)] = np.kron(1 - np.eye(len(spans)), np.diag(held_mass / total))
    return Graph(spans, fitted.n_samples, mass, weight), is_held


def _products(
    models: Sequence[TopicModel], counted: np.ndarray, spans: Sequence[slice]
) -> np.ndarray:
    products = np.zeros((spans[-1].stop, spans[-1].stop))
    for start in range(0, len(counted), _CHUNK):
        rows = slice(start, start + _CHUNK)
        stacked = np.hstack([model.gamma[rows] for model in models])
        stacked *= np.sqrt(counted[rows, None], dtype=np.float64)
        products += stacked.T @ stacked
    for span in spans:
        products[span, span] = 0
    return products


def _transport_plans(
    models: Sequence[TopicModel],
    mass: np.ndarray,
    spans: Sequence[slice],
    regularization: float | None,
) -> np.ndarray:
    divergence = jensen_shannon([model.beta for model in models])
    plans = np.zeros_like(divergence)
    for left, right in combinations(spans, 2):
        a, b = mass[left] / mass[left].sum(), mass[right] / mass[right].sum()
        cost = divergence[left, right]
        if regularization is None:
            plans[left, right] = exact_plan(a, b, cost)
        else:
            plans[left, right] = entropic_plan(a, b, 4**cost, regularization)
    return plans + plans.T
