"""Which topics of two cohorts are the same, judged against how alike unrelated topics are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..alignment.divergence import jensen_shannon
from ..models.model import TopicModel
from .cohorts import MIN_COVER, CohortPair

# Two topics recur when their divergence is below this fraction of `Distances.chance`.
RECURS = 0.4
# Two topics partly match when their divergence is below both of these fractions: of each one's
# median divergence to the other topics of its model, and of its divergence to the average sample.
_OF_MEDIAN, _OF_AVERAGE = 0.5, 0.8
# They must also have this share of their counts in common, and differ from the average sample in
# directions with at least this cosine. A background that all topics share is no likeness.
_MIN_OVERLAP, _MIN_AGREEMENT = 0.5, 0.5
# Features are weighted by their overall share to this power, because otherwise one very common
# feature could make unrelated topics look alike. At -0.5, rare features would separate topics that
# are plainly the same. The offset is added to each share, and limits the weight of the rarest
# features.
_WEIGHT_POWER, _SHARE_OFFSET = -0.25, 1e-4


@dataclass(frozen=True, eq=False)
class Distances:
    """Jensen-Shannon divergences, in bits, between the A topics of one cohort and B of the other.

    Topics of one model share the table's background of common features and are still different
    topics, so they show how close two topics can come by chance. `chance` (A × B) is the least
    divergence from either of a pair to any other topic of their two models. `likeness` is the
    threshold of a partial match: below it, the two are much closer to each other than either is to
    most topics, or to the average sample. Both are NaN for a topic that is alone in its model, or
    that lies mostly outside the common features. `akin` marks the pairs that have most of their
    counts in common and stand out from the average sample in the same features.
    """

    divergence: np.ndarray
    chance: np.ndarray
    likeness: np.ndarray
    akin: np.ndarray

    @cached_property
    def recurs(self) -> np.ndarray:
        return self.divergence < RECURS * self.chance

    @cached_property
    def resembles(self) -> np.ndarray:
        """Whether each pair is much closer than most topics, even if another topic is as close."""
        return (self.divergence < self.likeness) & self.akin


def distances(cohorts: CohortPair, models: Sequence[Sequence[TopicModel]]) -> Distances:
    """Compare all topics of each side's models, over the features that the sides have in common."""
    betas = [
        cohort.common(one.beta) for cohort, own in zip(cohorts, models, strict=True) for one in own
    ]
    comparable = np.concatenate([beta.sum(axis=1) for beta in betas]) >= MIN_COVER
    shares = [
        cohort.common(cohort.table.totals[None]) / cohort.table.totals.sum() for cohort in cohorts
    ]
    overall = (shares[0] + shares[1]) / 2
    akin = _akin(np.vstack(betas[: len(models[0])]), np.vstack(betas[len(models[0]) :]), overall)
    weights = (overall + _SHARE_OFFSET) ** _WEIGHT_POWER
    for beta in (*betas, overall):
        beta *= weights
        beta /= np.maximum(beta.sum(axis=1, keepdims=True), 1e-300)
    everything = jensen_shannon([*betas, overall])
    divergence, from_average = everything[:-1, :-1], everything[-1, :-1]
    model = np.repeat(np.arange(len(betas)), [len(beta) for beta in betas])
    neighbors = (model[:, None] == model) & ~np.eye(len(model), dtype=bool)
    neighbors &= comparable & comparable[:, None]
    within = np.ma.masked_array(divergence, ~neighbors)
    n = sum(one.n_topics for one in models[0])

    def lesser(own: np.ma.MaskedArray) -> np.ndarray:
        values = own.filled(np.nan)
        return np.minimum(values[:n, None], values[n:])

    likeness = np.minimum(_OF_MEDIAN * np.ma.median(within, axis=1), _OF_AVERAGE * from_average)
    # If only one cohort splits a topic, each half is close to the other cohort's whole topic.
    # Counting the other half as a rival keeps either half from recurring on its own.
    rival = np.array([divergence[row].min(axis=0, initial=1) for row in neighbors])
    chance = np.minimum(lesser(within.min(axis=1)), np.minimum(rival, rival.T)[:n, n:])
    return Distances(divergence[:n, n:], chance, lesser(likeness), akin)


def _akin(first: np.ndarray, second: np.ndarray, average: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import cdist

    overlap = (
        first.sum(axis=1)[:, None] + second.sum(axis=1) - cdist(first, second, "cityblock")
    ) / 2
    a, b = (np.sqrt(topics) - np.sqrt(average) for topics in (first, second))
    lengths = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1))
    return (overlap >= _MIN_OVERLAP) & (a @ b.T >= _MIN_AGREEMENT * lengths)


@dataclass(frozen=True)
class Finding:
    """A verdict on the `judged` topics of each side, which are rows or columns of `Distances`.

    `pair` has one topic of each side, or None for a side that has no matching topic. `nearest` is
    the cell of `Distances` on which the verdict is based.
    """

    verdict: str
    pair: tuple[int | None, int | None]
    nearest: tuple[int, int] | None
    judged: tuple[list[int], list[int]]


def findings(
    found: Distances, judged: Sequence[np.ndarray], paths: Sequence[np.ndarray]
) -> list[Finding]:
    """A verdict on each topic in `judged`, which holds one mask for each side.

    Two topics that match each other share one `Finding`.
    """
    merged: list[Finding] = []
    for side in (0, 1):
        for topic in np.flatnonzero(judged[side]).tolist():
            one = _finding(found, side, topic, judged[1 - side])
            twins = [
                other for other in merged if not other.judged[side] and _same(one, other, paths)
            ]
            if twins:
                min(twins, key=lambda twin: twin.pair[side] != topic).judged[side].append(topic)
            else:
                merged.append(one)
    return merged


def _same(one: Finding, other: Finding, paths: Sequence[np.ndarray]) -> bool:
    return one.verdict == other.verdict and all(
        a is not None and b is not None and path[a] == path[b]
        for path, a, b in zip(paths, one.pair, other.pair, strict=True)
    )


def _finding(found: Distances, side: int, topic: int, preferred: np.ndarray) -> Finding:
    """Look for a topic in every model of the other side, which may show it only at another K."""
    judged: tuple[list[int], list[int]] = ([], [])
    judged[side].append(topic)
    alone = (None, topic) if side else (topic, None)
    divergence, chance, recurs, resembles = (
        values.take(topic, axis=side)
        for values in (found.divergence, found.chance, found.recurs, found.resembles)
    )
    for verdict, candidates in (
        ("recurs", recurs & preferred),
        ("recurs", recurs),
        ("partly", resembles),
        ("one side", np.isfinite(chance)),
    ):
        if candidates.any():
            other = int(np.where(candidates, divergence, np.inf).argmin())
            cell = (other, topic) if side else (topic, other)
            return Finding(verdict, alone if verdict == "one side" else cell, cell, judged)
    return Finding("not comparable", alone, None, judged)
