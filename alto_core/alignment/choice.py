"""Suggest a number of topics, or say why there is none. docs/choosing-k.md gives the rule."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from ..models.heldout import HeldOut
from ..models.model import TopicModel
from ..models.settings import MAX_K
from .align import Alignment

COMPARED = ("product", "transport")
# How many times more a topic gains before an elbow than after it, and before a lesser bend.
_ELBOW, _BEND = 3.0, 1.4
# Later gains count as at least this share of the earlier ones: a ratio of two crumbs is no elbow.
_NEGLIGIBLE = 0.04
# Standard errors by which a gain must exceed zero.
_SIGNIFICANT = 2.0
# Refinement runs from 1, for a topic that later models scatter, to K. These are shares of that way.
_STABLE, _DISSOLVED = 0.68, 0.5
# What a further topic must add to the lowest refinement. A perfect one adds 1.
_TOPIC_COST = 0.35
_MAX_RUNNERS_UP = 3

Verdict = Literal["clear", "likely", "no clear K", "try a wider range"]


@dataclass(frozen=True, eq=False)
class Choice:
    """`k` is the suggested number of topics, or None. `reason` is one sentence.

    `runners_up` are other fitted Ks that deserve a look, best first. The evidence is `paths`
    (method, m, n_topics, n_paths), `topics` (method, m, n_topics, k, coherence, refinement) and
    `held_out`, which is None where the alignment alone was judged.
    """

    k: int | None
    verdict: Verdict
    reason: str
    runners_up: tuple[int, ...]
    paths: pd.DataFrame = field(repr=False)
    topics: pd.DataFrame = field(repr=False)
    held_out: HeldOut | None = field(repr=False)


def choose(alignments: Sequence[Alignment], held_out: HeldOut | None = None) -> Choice:
    """Weigh alignments of the same models by rising K, one for each of `COMPARED`."""
    paths = _stack({one.method: one.n_paths() for one in alignments})
    scores = _stack({one.method: one.topics for one in alignments})
    topics = paths.merge(scores)[["method", "m", "n_topics", "k", "coherence", "refinement"]]
    return Choice(
        *_judge(topics, held_out, _bearable(alignments[0].models[0])), paths, topics, held_out
    )


def _bearable(model: TopicModel) -> int:
    """The largest K worth trying on a model's table: beyond it, topics describe single samples."""
    return min((len(model.gamma) - len(model.set_aside)) // 2, model.beta.shape[1], MAX_K)


def _judge(
    topics: pd.DataFrame, held_out: HeldOut | None, bearable: int
) -> tuple[int | None, Verdict, str, tuple[int, ...]]:
    ks = sorted(set(topics["n_topics"].tolist()))
    weakest = _weakest_refinement(topics)
    steadiness = (weakest - 1) / (weakest.index - 1)
    merit = weakest - _TOPIC_COST * weakest.index
    if len(merit) > 3:
        merit = merit.iloc[:-1]  # Judged by one later model alone, it looks better than it is.
    peaks = merit[(merit.diff().fillna(1) > 0) & (merit.diff(-1).fillna(1) >= 0)]
    peaks = peaks[steadiness[peaks.index] >= _STABLE].sort_values(ascending=False)
    bends = _bends(held_out.scores) if held_out else pd.Series(dtype=float)

    def others(k: int | None) -> tuple[int, ...]:
        """Peaks and bends, the steadiest first, or failing those the next best model."""
        ranked = [int(c) for c in merit.sort_values(ascending=False).index if c != k]
        marked = {*peaks.index, *bends.index[bends >= _BEND]}
        return tuple([c for c in ranked if c in marked][:_MAX_RUNNERS_UP] or ranked[:1])

    def wider(why: str) -> tuple[None, Verdict, str, tuple[int, ...]]:
        return None, "try a wider range", f"Try a wider range: {why}.", others(None)

    def unclear(why: str) -> tuple[None, Verdict, str, tuple[int, ...]]:
        return None, "no clear K", f"There is no clear K: {why}.", ()

    def higher(why: str) -> tuple[None, Verdict, str, tuple[int, ...]]:
        if ks[-1] < bearable:
            return wider(why)
        return *unclear(f"{why}, but this table cannot support more topics")[:3], others(None)

    if len(ks) == 1:
        return wider(f"only K = {ks[0]} was fitted, so there is nothing to compare it with")
    if elbows := bends.index[bends >= _ELBOW].tolist():
        *coarser, k = elbows
        if k < ks[0]:
            return wider(f"fewer than {ks[0]} topics predict unseen samples about as well")
        pace = f"quickly up to K = {coarser[-1]}, more slowly " if coarser else ""
        reason = f"Prediction of unseen samples improves {pace}up to K = {k}, and then levels off"
        return k, "clear", f"{reason}{_gap(k, ks)}.", others(k)
    if held_out and not _improves(held_out.scores):
        return unclear("no model predicts unseen samples reliably better than a plain average")
    undecided = "; prediction of unseen samples singles out no K" if held_out else ""
    if len(peaks):
        k = int(peaks.index[0])
        if not (steadiness[steadiness.index > k] < _DISSOLVED).any():
            last = f"K = {ks[-1]}, the largest fitted"
            return higher(f"topics still hold together near {last}, so there may be more")
        reason = f"For its size, K = {k} has the topics that hold together best in larger models"
        caveat = "This is weak evidence, and another range of K may move it."
        return k, "likely", f"{reason}{undecided}{_gap(k, ks)}. {caveat}", others(k)
    if len(weakest) < 2:
        why = "there are too few models to tell which topics recur"
        return higher(why) if len(ks) == ks[-1] else wider(why)
    return unclear(f"each model has topics that get mixed up in larger ones{undecided}")


def _weakest_refinement(topics: pd.DataFrame) -> pd.Series:
    """By K, the lowest refinement under transport weights, averaged over repeats of that K."""
    # One topic is trivially whole, and repeats of the largest K have only each other after them.
    inner = topics["n_topics"].between(1, topics["n_topics"].max(), inclusive="neither")
    rows = topics[inner & (topics["method"] == "transport")]
    return rows.groupby(["n_topics", "m"])["refinement"].min().groupby("n_topics").mean()


def _bends(scores: pd.DataFrame) -> pd.Series:
    """By K: the least gain per topic on any way to K, over the most from K on."""
    ks, level = scores["n_topics"].to_numpy(), -np.log(scores["perplexity"].to_numpy())
    gain, error = scores["gain"].to_numpy(), scores["gain_se"].to_numpy()
    ratios = {}
    for j in np.flatnonzero(gain[:-1] > _SIGNIFICANT * error[:-1]):
        before = (level[j] - level[:j]) / (ks[j] - ks[:j])
        after = ((level[j + 1 :] - level[j]) / (ks[j + 1 :] - ks[j])).max()
        if ks[-1] - ks[j] <= 2:
            # So near the end, a gain that is small by chance would pass for a plateau.
            after += error[j + 1] / (ks[j + 1] - ks[j])
        if before.min() > 0:
            ratios[ks[j]] = before.min() / max(after, _NEGLIGIBLE * before[0])
    return pd.Series(ratios, dtype=float)


def _improves(scores: pd.DataFrame) -> bool:
    """Whether any model beats one topic by more than chance."""
    error = np.sqrt((scores["gain_se"] ** 2).cumsum())
    # The solver works in float32, and its rounding is the same in every sample.
    return bool((scores["gain"].cumsum() > _SIGNIFICANT * error + 1e-6).any())


def _gap(k: int, ks: list[int]) -> str:
    missing = [str(near) for near in (k - 1, k + 1) if near not in ks and ks[0] < near < ks[-1]]
    return f" (not fitted: K = {' and '.join(missing)})" if missing else ""


def _stack(frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["method"]).reset_index("method").reset_index(drop=True)
