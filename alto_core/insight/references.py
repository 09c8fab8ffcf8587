"""Which known composition each topic resembles, and at which K each of those is found."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..alignment.settings import THRESHOLD
from ..arguments import public
from ..display import Details, Printable
from ..errors import InputError
from ..models.model import TopicModel
from ..models.projection import model_features, model_taxonomy
from ..readers.objects import TableLike, as_table
from ..readers.other_tables import Files, orient_to_match, read_oriented, summed
from ..readers.read import Source
from ..tables.table import CountTable
from .features import overall_shares
from .mixtures import Fits, fit_references, shared_features

# A topic is named after the fewest references that make up this much of it, if a few do.
MOSTLY, _MOST_NAMED = 0.75, 3


@dataclass(frozen=True, eq=False, repr=False)
class ReferenceMatches(Printable):
    """`topics` has a row for each topic (m, k), with these columns.

    `nearest` is the most similar single reference, at `similarity`. `mixture` is the best mixture
    in words, at `mixture_similarity`, and the topic is `novel` if that is under the threshold.
    It is `loose` if it passes, but fits too poorly for its number of members. Otherwise `name` says
    what it mostly is, such as "SBS2 + SBS13", and `reference` repeats the name if it is one
    reference. `covered` is the share of the topic on features that the references have.
    `similarity` has every topic against every reference. `unmatched` has side ("topics" or
    "references"), feature, and share (of that side's average), for features with no partner.
    `joint` lists names such as "I-A / III-A", for references that the taxa cannot tell apart.
    """

    topics: pd.DataFrame
    similarity: pd.DataFrame
    threshold: float
    unmatched: pd.DataFrame
    joint: tuple[str, ...]

    @property
    def coverage(self) -> str:
        """How much of each side could not be matched, in a sentence."""
        shares = self.unmatched.groupby("side")["share"].sum()
        ours, theirs = (f"{shares.get(side, 0):.1%}" for side in ("topics", "references"))
        if shares.empty:
            return "Every feature was matched."
        return (
            f"Features with no match hold {ours} of the average sample and {theirs} of the "
            "average reference."
        )

    def history(self) -> pd.DataFrame:
        """For each reference that is found, the models in which it appears, splits and dissolves.

        It splits where it first matches several topics, and dissolves after its last match.
        """
        models = self.topics["m"].unique().tolist()
        rows = []
        for name, found in self.topics.groupby("reference", sort=False):
            times = found["m"].value_counts().reindex(models, fill_value=0).to_numpy()
            present = np.flatnonzero(times)
            splits = next((models[i] for i in np.flatnonzero(times > 1)), None)
            dissolves = [*models, None][present[-1] + 1]
            rows.append((name, models[present[0]], splits, dissolves, found["similarity"].max()))
        return pd.DataFrame(rows, columns=["reference", "appears", "splits", "dissolves", "best"])

    def _headline(self) -> str:
        matched = self.topics["name"].count()
        return f"{matched} of {len(self.topics)} topics match at similarity {self.threshold:g}"

    def _details(self) -> Details:
        return Details(table=self.topics)


@public
def match_references(
    models: TopicModel | Iterable[TopicModel],
    references: TopicModel | Source | TableLike,
    *,
    threshold: float = THRESHOLD,
) -> ReferenceMatches:
    """Name each topic after the reference that it mostly is, such as a known signature.

    Similarity is the cosine, lowered where much of either side is on features that the other lacks.
    Taxa meet at the finest rank that both sides have.

    Parameters
    ----------
    models : TopicModel or list of TopicModel
        The models whose topics to match.
    references : path, table or TopicModel
        References × features, either way up and at any scale.
    threshold : float, default 0.85
        The least similarity that counts as a match, above 0 and up to 1.

    Returns
    -------
    ReferenceMatches
        Each topic's match in `topics`, and every `similarity`.

    Examples
    --------
    >>> import alto_core as alto
    >>> model = alto.simulate(n_samples=40, n_features=30, k=3).truth
    >>> alto.match_references(model, model).topics["similarity"].round(2).tolist()
    [1.0, 1.0, 1.0]
    """
    models = [models] if isinstance(models, TopicModel) else list(models)
    if not models:
        raise InputError("Give at least one model to match.")
    check_threshold(threshold)
    fits = fit_references(models, reference_table(references, models[0]))
    return matches_of(fits, models[0], threshold)


def check_threshold(threshold: float) -> None:
    if not 0 < threshold <= 1:
        raise InputError("The threshold is a similarity, above 0 and up to 1.")


def matches_of(fits: Fits, first: TopicModel, threshold: float) -> ReferenceMatches:
    """Judge `fits` at a threshold. `first` is the first of their models."""
    pairing = fits.pairings[first.name]
    sides = {
        "topics": (first.feature_names, overall_shares(first), pairing.ours),
        "references": (pairing.catalogue.labels, pairing.shares.mean(axis=0), pairing.theirs),
    }
    unmatched = pd.concat(
        pd.DataFrame({"side": side, "feature": names, "share": shares})[(groups < 0) & (shares > 0)]
        for side, (names, shares, groups) in sides.items()
    ).sort_values(["side", "share"], ascending=False, ignore_index=True)
    joint = tuple(fits.labels[fits.labels.duplicated()].unique())
    return ReferenceMatches(judge(fits, threshold), fits.single, threshold, unmatched, joint)


def joint_weights(fits: Fits, model: str | None = None) -> pd.DataFrame:
    """The mixtures' weights, with one column for references that cannot be told apart."""
    weights = fits.weights if model is None else fits.weights.xs(model)
    codes, labels = pd.factorize(fits.labels)
    return pd.DataFrame(summed(weights.to_numpy(), codes, len(labels)), weights.index, labels)


def verdict(topic: Any) -> str:
    """What to say before the mixture of a row of `ReferenceMatches.topics`, if anything."""
    return "Novel" if topic.novel else "Loose fit" if topic.loose else ""


def closeness(is_signatures: bool) -> tuple[int, int]:
    """How many times nearer than the threshold one reference, and any mixture, must be for a name.

    Catalogues of signatures hold so many relatives that most would pass for others at 0.85.
    """
    return (3, 5) if is_signatures else (1, 1)


def judge(fits: Fits, threshold: float, model: str | None = None) -> pd.DataFrame:
    """`ReferenceMatches.topics`, for one model or for all."""
    weights, best = joint_weights(fits), fits.single.max(axis=1)
    labels, novel = weights.columns.to_numpy(), fits.similarity < threshold - 1e-9
    # Every further member helps a mixture to imitate something that the catalogue lacks.
    alone, mixed = closeness(next(iter(fits.pairings.values())).is_signatures)
    members, limit = np.maximum(np.count_nonzero(weights, axis=1), mixed), 1 - threshold + 1e-9
    loose = ~novel & ((1 - best) * alone > limit) & ((1 - fits.similarity) * members > limit)
    rows = []
    for row, is_unknown in zip(weights.to_numpy(), novel | loose, strict=True):
        order = np.argsort(-row, kind="stable")[: np.count_nonzero(row)]
        main = np.sort(order[: np.searchsorted(row[order].cumsum(), MOSTLY - 1e-9) + 1])
        name = None if is_unknown or len(main) > _MOST_NAMED else " + ".join(labels[main])
        mixture = " + ".join(f"{row[i]:.0%} {labels[i]}" for i in order)
        rows.append((name if len(main) == 1 else None, name, mixture))
    words = pd.DataFrame(rows, weights.index, ["reference", "name", "mixture"])
    columns = {
        "nearest": fits.single.idxmax(axis=1).map(fits.labels).where(best > 0),
        "similarity": best,
        "reference": words["reference"],
        "covered": fits.covered,
        "name": words["name"],
        "mixture": words["mixture"],
        "mixture_similarity": fits.similarity,
        "novel": novel,
        "loose": loose,
    }
    topics = pd.DataFrame(columns).reset_index()
    return topics if model is None else topics[topics["m"] == model].reset_index(drop=True)


def reference_table(references: Any, model: TopicModel, **options: Any) -> CountTable:
    """References × features: the axis that has more of the model's features is the features.

    `options` are keywords of `read_counts`, for references in files.
    """

    def matched(table: CountTable) -> float:
        theirs, _ = shared_features(table, model)
        return int(np.count_nonzero(theirs >= 0))

    if isinstance(references, TopicModel):
        return topics_as_references(references)
    if _are_files(references):
        files: Files = references
        return read_oriented(files, matched, **options)
    return orient_to_match(as_table(references), matched)


def topics_as_references(model: TopicModel, names: Iterable[str] | None = None) -> CountTable:
    """A model's topics as references. Those without a name of their own get their number."""
    numbers = pd.Index([f"{model.name} topic {k + 1}" for k in range(model.n_topics)])
    given = numbers if names is None else pd.Index(list(names))
    samples = given.where(~given.duplicated(keep=False), given + " (" + numbers + ")")
    counts = as_table(model.beta).counts
    return CountTable(counts, samples, model_features(model), taxonomy=model_taxonomy(model))


def _are_files(source: Any) -> bool:
    first = source[0] if isinstance(source, list | tuple) and source else source
    return isinstance(first, str | os.PathLike)
