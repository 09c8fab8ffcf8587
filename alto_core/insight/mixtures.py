"""Fit topics with a catalogue of references: one reference at a time, and as sparse mixtures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from ..models.model import TopicModel
from ..models.projection import model_features, model_taxonomy
from ..readers.other_tables import common_features, summed
from ..tables.channels import scheme_of
from ..tables.labels import feature_noun
from ..tables.table import CountTable
from ..tables.wording import listed
from .features import overall_shares
from .sparse_nnls import sparse_mixtures

# Mixtures are drawn from at most this many references, the most similar ones.
MAX_CANDIDATES = 500
# Two references cannot be told apart if summing taxa takes their cosine from under the first of
# these to over the second.
_DISTINCT, _SAME = 0.9, 0.97
# Genes under this share of the references weigh no more than genes at it.
_RARE_GENE = 1e-5
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Pairing:
    """A catalogue and a model's features, each feature with its `common_features` group or -1."""

    catalogue: CountTable
    theirs: np.ndarray
    ours: np.ndarray
    # References × the catalogue's features, and references × groups, as shares of each reference.
    shares: sparse.csr_array
    common: sparse.csr_array
    is_genes: bool
    is_signatures: bool

    def summed(self, beta: np.ndarray) -> np.ndarray:
        return summed(beta, self.ours, self.common.shape[1])


@dataclass(frozen=True, eq=False)
class Fits:
    """Every frame has a row for each topic (m, k), whatever the threshold of a match.

    `single` is the similarity to each reference. `weights` is the best mixture, and `similarity`
    its similarity. `covered` is the share of the topic on features that the references have.
    `labels` gives each reference its own name, or a joint one with those it cannot be told from.
    """

    single: pd.DataFrame
    weights: pd.DataFrame
    similarity: pd.Series
    covered: pd.Series
    labels: pd.Series
    pairings: dict[str, Pairing]


def shared_features(catalogue: CountTable, model: TopicModel) -> tuple[np.ndarray, np.ndarray]:
    """`common_features` of a catalogue and a model."""
    ours = model_features(model), model_taxonomy(model), overall_shares(model)
    return common_features(catalogue, *ours)


def pair_features(catalogue: CountTable, model: TopicModel) -> Pairing:
    theirs, ours = shared_features(catalogue, model)
    if not catalogue.totals[theirs >= 0].any():
        raise InputError(
            f"The references share no feature with the topics. They have "
            f"{listed(catalogue.features[:3])}, and the topics {listed(model.feature_names[:3])}. "
            "Name their features by the same IDs, or by taxa in this analysis's taxonomy."
        )
    totals = np.where(catalogue.depths > 0, catalogue.depths, 1)
    shares = sparse.csr_array(catalogue.counts.astype(float).multiply(1 / totals[:, None]))
    common = summed(shares, theirs, int(ours.max()) + 1)
    is_genes = feature_noun(model_features(model), model_taxonomy(model)) == "genes"
    is_signatures = scheme_of(model_features(model)) is not None
    return Pairing(catalogue, theirs, ours, shares, common, is_genes, is_signatures)


def fit_references(models: Sequence[TopicModel], catalogue: CountTable) -> Fits:
    """Compare every topic of these models with each reference, and with its best mixture."""
    runs: list[list[TopicModel]] = []
    for model in models:
        if runs and model_features(model).equals(model_features(runs[-1][0])):
            runs[-1].append(model)
        else:
            runs.append([model])
    pairings: dict[str, Pairing] = {}
    parts = []
    for run in runs:
        pairing = pair_features(catalogue, run[0])
        pairings |= {model.name: pairing for model in run}
        parts.append(_fit(np.vstack([model.beta for model in run]), pairing))
    single, weights, similarity, covered, labels = zip(*parts, strict=True)
    index = pd.MultiIndex.from_tuples(
        [(model.name, k + 1) for model in models for k in range(model.n_topics)], names=["m", "k"]
    )
    return Fits(
        pd.DataFrame(np.vstack(single), index, catalogue.samples),
        pd.DataFrame(np.vstack(weights), index, catalogue.samples),
        pd.Series(np.concatenate(similarity), index, name="similarity"),
        pd.Series(np.concatenate(covered), index),
        pd.Series(labels[0], catalogue.samples),
        pairings,
    )


def _fit(beta: np.ndarray, pairing: Pairing) -> tuple[np.ndarray, ...]:
    """The parts of `Fits`, for topics that have the same features."""
    topics, common = pairing.summed(beta), pairing.common
    extra, lacking = beta[:, pairing.ours < 0], pairing.shares[:, pairing.theirs < 0]
    covered, their_covered = topics.sum(axis=1), common.sum(axis=1)
    if pairing.is_genes:
        # Unweighted, a few genes that every cell has, such as the ribosome's, decide the cosine.
        by = _gene_weights(common.mean(axis=0))
        topics, common = topics * by, sparse.csr_array(common * by)
        lacking = sparse.csr_array(lacking * _gene_weights(lacking.sum(axis=0) / lacking.shape[0]))
        extra = extra * _gene_weights(extra)
    products = (common @ topics.T).T
    ours, each = _extent(covered, topics, extra), _extent(their_covered, common, lacking)
    single = _similarity(products, ours[:, :, None], each[:, None])
    rows = np.sort(np.argsort(-single.max(axis=0), kind="stable")[:MAX_CANDIDATES])
    inside, outside = ((part[rows] @ part[rows].T).toarray() for part in (common, lacking))
    # The topics are zero on the features that they lack, so a reference pays for its mass there.
    gram = inside + outside
    mixed = sparse_mixtures(gram, products[:, rows] / ours[2][:, None])
    squares = [((mixed @ one) * mixed).sum(axis=1) for one in (inside, gram)]
    theirs = np.array([mixed @ their_covered[rows], *np.sqrt(squares)])
    similarity = _similarity((mixed * products[:, rows]).sum(axis=1), ours, theirs)
    weights = np.zeros_like(single)
    weights[:, rows] = mixed
    alone = single.max(axis=1) > similarity
    weights[alone] = single[alone].argmax(axis=1)[:, None] == np.arange(single.shape[1])
    labels = np.array(pairing.catalogue.samples, object)
    if not pairing.is_genes:
        labels[rows] = _joint_names(labels[rows], gram, pairing.shares[rows])
    return single, weights, np.maximum(similarity, single.max(axis=1)), ours[0], labels


def _gene_weights(shares: np.ndarray) -> np.ndarray:
    """One over the standard deviation of a Poisson count, up to a constant."""
    return 1 / np.sqrt(shares + _RARE_GENE)


def _extent(
    share: np.ndarray, common: np.ndarray | sparse.csr_array, rest: np.ndarray | sparse.csr_array
) -> np.ndarray:
    """Each row's `share` on the common features, its length over those, and its whole length."""
    inside, outside = ((part * part).sum(axis=1) for part in (common, rest))
    return np.array([share, np.sqrt(inside), np.sqrt(inside + outside)])


def _similarity(products: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """The cosine over all features of two `_extent`s, lowered if much of either is unmatched.

    A cosine alone would barely notice mass that is spread thinly over features that one side lacks.
    """
    within, whole = (products / np.maximum(ours[i] * theirs[i], _TINY) for i in (1, 2))
    for share in (ours[0], theirs[0]):
        within = within * share**2 / (share**2 + (1 - share) ** 2)
    return np.minimum(np.minimum(within, whole), 1)


def _joint_names(names: np.ndarray, gram: np.ndarray, shares: sparse.csr_array) -> list[str]:
    """Names such as "I-A / III-A" for references that differ only in taxa that were summed."""
    from scipy.sparse.csgraph import connected_components

    def cosines(products: np.ndarray) -> np.ndarray:
        return products / np.sqrt(np.maximum(np.outer(*[np.diag(products)] * 2), _TINY))

    merged = (cosines(gram) > _SAME) & (cosines((shares @ shares.T).toarray()) < _DISTINCT)
    groups = connected_components(sparse.csr_array(merged), directed=False)[1]
    return [" / ".join(names[groups == group]) for group in groups]
