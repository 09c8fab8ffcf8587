"""One model's topics and samples in terms of a catalogue of references."""

from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd
from scipy import sparse

from ..alignment.settings import THRESHOLD
from ..arguments import public
from ..display import Details, Printable
from ..errors import InputError
from ..models.model import TopicModel
from ..models.projection import model_features
from ..readers.objects import TableLike, as_table
from ..readers.other_tables import summed
from ..readers.read import Source
from ..tables import ids
from ..tables.channels import scheme_of
from ..tables.lineage import clean_rank, informative
from ..tables.prepare import as_fitted
from ..tables.table import CountTable
from ..tables.wording import counted
from .activities import sparse_activities
from .mixtures import Fits, fit_references
from .references import check_threshold, joint_weights, judge, reference_table
from .samples import sample_names


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition(Printable):
    """Each topic of `model` as a mixture of references.

    `weights` (topics × references) gives each reference's share of each topic, and `similarity` the
    cosine of each topic with its mixture. `activities` (samples × references) divides each sample
    among the references that are in use; a novel topic keeps a column of its own. It holds counts
    if `in_counts`, and otherwise shares. If `refitted`, it was fitted to each sample's own
    mutations, and otherwise it follows the sample's topics. `topics` is as in `ReferenceMatches`.
    `reconstruction` has m, k, feature, share (of the topic) and fitted (its share of the mixture).
    """

    model: TopicModel
    weights: pd.DataFrame
    similarity: pd.Series
    activities: pd.DataFrame
    in_counts: bool
    refitted: bool
    topics: pd.DataFrame
    reconstruction: pd.DataFrame

    def _headline(self) -> str:
        fitted = self.topics[~self.topics["novel"] & ~self.topics["loose"]]
        used = int(self.weights.loc[fitted["k"]].any().sum())
        topics = counted(len(self.topics), "topic")
        return f"{len(fitted)} of {topics} explained by {counted(used, 'reference')}"

    def _details(self) -> Details:
        return Details(table=self.topics[["k", "name", "mixture", "mixture_similarity"]])


@public
def decompose(
    model: TopicModel,
    references: TopicModel | Source | TableLike,
    *,
    table: TableLike | None = None,
    threshold: float = THRESHOLD,
) -> Decomposition:
    """Explain each topic as a sparse, non-negative mixture of references.

    The references may be mutational signatures, cell types or community types.

    Parameters
    ----------
    model : TopicModel
        The model whose topics to explain.
    references : path, table or TopicModel
        References × features, either way up and at any scale.
    table : table, optional
        The table that the model was fitted to. With it, activities are counts, such as numbers of
        mutations, and each sample's mutations are refitted to the signatures that they support.
        Without it, they are shares of each sample.
    threshold : float, default 0.85
        A topic is novel if its best mixture is less similar than this.

    Returns
    -------
    Decomposition
        The mixtures in `weights`, their `similarity`, and each sample's `activities`.

    Examples
    --------
    >>> import alto_core as alto
    >>> truth = alto.simulate(n_samples=40, n_features=30, k=3).truth
    >>> blend = [0.6 * truth.beta[0] + 0.4 * truth.beta[2]]
    >>> model = alto.TopicModel("K1", [[1.0]], blend, features=truth.features)
    >>> alto.decompose(model, truth).weights.round(2).to_numpy().tolist()
    [[0.6, 0.0, 0.4]]
    """
    check_threshold(threshold)
    fits = fit_references([model], reference_table(references, model))
    fitted = None if table is None else as_fitted(as_table(table), model.recipe)
    return decomposition(fits, model, fitted, threshold)


def decomposition(
    fits: Fits, model: TopicModel, table: CountTable | None, threshold: float
) -> Decomposition:
    """The part of `fits` that is about `model`."""
    judged = judge(fits, threshold, model.name)
    weights, novel = joint_weights(fits, model.name), judged["novel"].to_numpy()
    parts = weights.mul(~novel, axis=0)
    parts = parts.loc[:, parts.any()]
    own = pd.DataFrame(np.eye(len(novel)), parts.index, [f"Novel topic {k}" for k in parts.index])
    parts = pd.concat([parts, own.loc[:, novel]], axis=1)
    samples = pd.Index(sample_names(model), name="sample")
    refitted = table is not None and can_refit(model)
    if table is None:
        activities = _divided(model.shares, parts)
    else:
        counts = _own_counts(table, model)
        shares = (
            _refit(counts, fits, model, parts.columns, novel)
            if refitted
            else _divided(model.gamma, parts)
        )
        activities = shares.mul(counts.sum(axis=1), axis=0)
    activities = activities.set_axis(samples)
    similarity, shown = fits.similarity.loc[model.name], _reconstruction(fits, model)
    return Decomposition(
        model, weights, similarity, activities, table is not None, refitted, judged, shown
    )


def _divided(shares: np.ndarray, parts: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(shares @ parts.to_numpy(), columns=parts.columns)


def can_refit(model: TopicModel) -> bool:
    """Only signatures are refitted: a fit to other references would follow their protocol."""
    return bool(scheme_of(model_features(model))) and model.batches is None


def _refit(
    counts: sparse.csr_array, fits: Fits, model: TopicModel, used: pd.Index, novel: np.ndarray
) -> pd.DataFrame:
    """Each sample's shares of the signatures that it needs, and then of the `novel` topics.

    `used` names the topics' own signatures and then the novel topics. They always have a column.
    """
    pairing, labels = fits.pairings[model.name], fits.labels.drop_duplicates()
    known = pairing.common[pairing.catalogue.samples.get_indexer(labels.index)].toarray()
    names = pd.Index(labels.to_numpy()).append(used[len(used) - novel.sum() :])
    profiles = np.vstack([known, pairing.summed(model.beta[novel])])
    profiles /= np.maximum(profiles.sum(axis=1, keepdims=True), 1e-300)
    counts = sparse.csr_array(summed(counts, pairing.ours, profiles.shape[1]))
    shares = sparse_activities(counts.sorted_indices(), profiles, names.isin(used))
    return pd.DataFrame(shares, columns=names).loc[:, names.isin(used) | shares.any(axis=0)]


def _own_counts(table: CountTable, model: TopicModel) -> sparse.csr_array:
    """The table's counts of the model's samples and features, in the model's order."""
    rows = np.arange(len(table.samples))
    if model.samples is not None:
        rows = table.samples.get_indexer(pd.Index(model.samples).astype(str))
    if len(rows) != len(model.gamma) or rows.min() < 0:
        raise InputError(f"Model {model.name} was fitted to other samples. Pass its own table.")
    if model.features is None:
        return table.counts[rows]
    return summed(
        table.counts[rows], model_features(model).get_indexer(table.features), model.beta.shape[1]
    )


def _reconstruction(fits: Fits, model: TopicModel) -> pd.DataFrame:
    """Topics and mixtures over the matched groups of features, then each side's unmatched ones."""
    pairing, weights = fits.pairings[model.name], fits.weights.loc[model.name].to_numpy()
    catalogue, ours, theirs = pairing.catalogue, pairing.ours < 0, pairing.theirs < 0
    k, own = model.n_topics, pd.Index(model.feature_names)
    shares = [pairing.summed(model.beta), model.beta[:, ours], np.zeros((k, theirs.sum()))]
    fitted = [weights @ pairing.common, 0 * shares[1], weights @ pairing.shares[:, theirs]]
    names = [
        *_group_names(pairing.ours, own, pairing.theirs, catalogue),
        *own[ours],
        *catalogue.labels[theirs],
    ]
    return pd.DataFrame(
        {
            "m": model.name,
            "k": np.repeat(np.arange(1, k + 1), len(names)),
            "feature": np.tile(ids.distinct(names).to_numpy(object), k),
            "share": np.hstack(shares).ravel(),
            "fitted": np.hstack(fitted).ravel(),
        }
    )


def _group_names(
    ours: np.ndarray, names: pd.Index, theirs: np.ndarray, catalogue: CountTable
) -> list[str]:
    """A group has its only feature's name, or the words that all of its names start with.

    Failing both, or if another group would have that name too, it is named after the catalogue's
    largest feature in it.
    """
    own = pd.Series(names).groupby(ours).agg(["first", "size"]).drop(index=-1, errors="ignore")
    found = own["first"].tolist()
    largest = list(found)
    for group in own.index[own["size"] > 1]:
        rows = np.flatnonzero(theirs == group)
        labels = catalogue.labels[rows[np.argsort(-catalogue.totals[rows], kind="stable")]]
        both = clean_rank(pd.Series([*labels, *names[ours == group]]))
        words = zip(*(informative(name).split() for name in both), strict=False)
        shared = [same[0] for same in takewhile(lambda each: len(set(each)) == 1, words)]
        largest[group] = informative(both[0]) or labels[0]
        found[group] = " ".join(shared) or largest[group]
    return np.where(pd.Index(found).duplicated(keep=False), largest, found).tolist()
