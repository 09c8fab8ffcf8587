"""Which known composition each topic resembles, and at which K each of those is found."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import public
from ..display import Details, Printable
from ..errors import InputError
from ..models.model import TopicModel
from ..models.projection import model_features, model_taxonomy
from ..readers.objects import TableLike, as_table
from ..readers.other_tables import Files, common_features, orient_to_match, read_oriented, summed
from ..readers.read import Source
from ..tables.table import CountTable
from ..tables.wording import listed

THRESHOLD = 0.85


@dataclass(frozen=True, eq=False, repr=False)
class ReferenceMatches(Printable):
    """`topics` has a row for each topic: m, k, nearest, similarity, reference and covered.

    `reference` is `nearest` if that is similar enough, and missing otherwise. `covered` is the
    share of the topic on features that the references have. `similarity` has every topic (m, k)
    against every reference.
    """

    topics: pd.DataFrame
    similarity: pd.DataFrame
    threshold: float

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
        matched = self.topics["reference"].count()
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
    """Give each topic its nearest reference, such as a known signature.

    Similarity is the cosine over the features that both sides have, times the share of each side
    that lies on those features.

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
    if not 0 < threshold <= 1:
        raise InputError("The threshold is a similarity, above 0 and up to 1.")
    table = reference_table(references, models[0])
    scores, covered, paired = [], [], None
    for model in models:
        if paired is None or not model_features(model).equals(model_features(paired)):
            paired, places = model, _places(table, model)
        score, share = _similarity(model.beta, table, *places)
        scores.append(score)
        covered.append(share)
    index = pd.MultiIndex.from_tuples(
        [(model.name, k + 1) for model in models for k in range(model.n_topics)], names=["m", "k"]
    )
    similarity = pd.DataFrame(np.vstack(scores), index, table.samples)
    best = similarity.max(axis=1)
    nearest = similarity.idxmax(axis=1).where(best > 0)
    columns = {
        "nearest": nearest,
        "similarity": best,
        "reference": nearest.where(best >= threshold - 1e-12),
        "covered": np.concatenate(covered),
    }
    return ReferenceMatches(pd.DataFrame(columns).reset_index(), similarity, threshold)


def reference_table(references: Any, model: TopicModel, **options: Any) -> CountTable:
    """References × features: the axis that has more of the model's features is the features.

    `options` are keywords of `read_counts`, for references in files.
    """

    def matched(table: CountTable) -> float:
        theirs, _ = common_features(table, model_features(model), model_taxonomy(model))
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


def _places(table: CountTable, model: TopicModel) -> tuple[np.ndarray, np.ndarray]:
    theirs, ours = common_features(table, model_features(model), model_taxonomy(model))
    if not table.totals[theirs >= 0].any():
        raise InputError(
            f"The references share no feature with the topics. They have "
            f"{listed(table.features[:3])}, and the topics {listed(model.feature_names[:3])}. "
            "Name their features by the same IDs, or by taxa in this analysis's taxonomy."
        )
    return theirs, ours


def _similarity(
    beta: np.ndarray, table: CountTable, theirs: np.ndarray, ours: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Topics × references, and each topic's share on the common features."""
    width, tiny = int(ours.max()) + 1, np.finfo(float).tiny
    topics = summed(beta, ours, width)
    totals = np.where(table.depths > 0, table.depths, 1)
    references = summed(table.counts.astype(float), theirs, width).multiply(1 / totals[:, None])
    lengths = np.outer(np.linalg.norm(topics, axis=1), np.sqrt(references.power(2).sum(axis=1)))
    cosines = (references.tocsr() @ topics.T).T / np.maximum(lengths, tiny)
    # A cosine alone would barely notice mass that is spread thinly over features one side lacks.
    covered = topics.sum(axis=1)
    return np.minimum(cosines * np.outer(covered, references.sum(axis=1)), 1), covered
