"""The weights between the topics of every pair of models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from ..models.model import TopicModel
from ..models.parallel import Checkpoint, map_on_cores
from .divergence import divergence_strips
from .matching import rows_in_use
from .transport import entropic_plan, exact_plan

# Memberships are stacked this many samples at a time, so that memory does not grow with N.
_CHUNK = 2048
# Models are multiplied in bands of about this many topics, since thin products are slow.
_BAND = 256


@dataclass(frozen=True, eq=False)
class Graph:
    """The T topics of M models, numbered from 0 straight through the models.

    `spans[m]` selects the topics of model m. `strips[m]` holds their weights, with a column for
    each topic of the later models. The weights between two models sum to 1.
    """

    spans: tuple[slice, ...]
    n_samples: int
    mass: np.ndarray
    strips: Sequence[np.ndarray]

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

    def columns(self, m: int, later: int) -> slice:
        """Where a later model's topics are in `strips[m]`."""
        skipped, span = self.spans[m].stop, self.spans[later]
        return slice(span.start - skipped, span.stop - skipped)

    def between(self, m: int, other: int) -> np.ndarray:
        """The weights between two models, with a row for each topic of model m."""
        return self.strips[m][:, self.columns(m, other)] if m < other else self.between(other, m).T

    def shares(self, m: int) -> tuple[np.ndarray, np.ndarray]:
        """The forward and backward weights of `strips[m]`. An empty topic's are 0."""
        strip, firsts = self.strips[m], self.starts[m + 1 :] - self.spans[m].stop
        leaving, arriving = np.add.reduceat(strip, firsts, axis=1), strip.sum(axis=0)
        leaving = np.where(leaving > 0, leaving, 1).repeat(self.sizes[m + 1 :], axis=1)
        return strip / leaving, strip / np.where(arriving > 0, arriving, 1)

    def weighted_sums(self, values: np.ndarray) -> np.ndarray:
        """For each topic, the sum of the other models' topics' `values` times their weights."""
        sums = np.zeros(len(values))
        for span, strip in zip(self.spans, self.strips, strict=True):
            sums[span] += strip @ values[span.stop :]
            sums[span.stop :] += values[span] @ strip
        return sums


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
        return Graph(spans, n_samples, mass, _products(models, counted / counted.sum(), spans))
    # Each divergence is overwritten by its weight, so that the two are never held at once.
    strips = [s[:, len(s) :] for s in divergence_strips([model.beta for model in models])]
    graph = Graph(spans, n_samples, mass, strips)
    props = [mass[span] / mass[span].sum() for span in spans]

    def transport(m: int, _: Checkpoint) -> None:
        for later in range(m + 1, len(spans)):
            a, b, block = props[m], props[later], graph.between(m, later)
            if method == "exact":
                block[:] = exact_plan(a, b, block)
            else:
                block[:] = entropic_plan(a, b, np.exp2(2 * block), regularization)

    map_on_cores(transport, range(len(spans) - 1))
    return graph


def with_held_topics(fitted: Graph, held_mass: np.ndarray) -> tuple[Graph, np.ndarray]:
    """Add held topics with these masses to each model, and also return a mask of them.

    A held topic is the same in every model, so all of its weight goes to itself.
    """
    n, own = len(held_mass), fitted.mass[fitted.spans[0]].sum()
    total = own + held_mass.sum()
    spans = tuple(slice(s.start + n * m, s.stop + n * (m + 1)) for m, s in enumerate(fitted.spans))
    is_held = np.concatenate([np.arange(size + n) >= size for size in fitted.sizes])
    mass, strips = np.zeros(len(is_held)), []
    mass[~is_held], mass[is_held] = fitted.mass, np.tile(held_mass, len(spans))
    for m, (span, weights) in enumerate(zip(spans, fitted.strips, strict=True)):
        strip, later = np.zeros((len(weights) + n, len(mass) - span.stop)), is_held[span.stop :]
        strip[: len(weights), ~later] = weights * own / total
        strip[len(weights) :, later] = np.tile(np.diag(held_mass / total), len(spans) - 1 - m)
        strips.append(strip)
    return Graph(spans, fitted.n_samples, mass, strips), is_held


def _products(
    models: Sequence[TopicModel], weights: np.ndarray, spans: Sequence[slice]
) -> list[np.ndarray]:
    """The strips of Σ gamma_a gamma_b over the samples, with these `weights`."""
    bands, strips = {}, []
    for _, members in groupby(spans, lambda span: span.start // _BAND):
        group = list(members)
        top = group[0].start
        band = bands[top] = np.zeros((group[-1].stop - top, spans[-1].stop - top))
        strips += [band[span.start - top : span.stop - top, span.stop - top :] for span in group]
    for start in range(0, len(weights), _CHUNK):
        rows = slice(start, start + _CHUNK)
        stacked = np.hstack([model.gamma[rows] for model in models])
        stacked *= np.sqrt(weights[rows, None], dtype=np.float64)
        for top, band in bands.items():
            band += stacked[:, top : top + len(band)].T @ stacked[:, top:]
    return strips
