"""Automatic names for topics, in the words of their field."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached

from ..models.held import fitted_part
from ..models.model import TopicModel
from ..tables import ids
from ..tables.channels import scheme_of
from ..tables.labels import feature_noun, given_names, taxon_names
from ..tables.taxa import undivided
from .features import leading, marker_scores, overall_shares
from .signature_names import signature_names

# A second taxon joins a name if it sets the topic apart at least this much as well as the first.
_SECOND_NAME = 0.3
# The purest of some namesakes keeps its single name, unless it leads them by this in another taxon.
_LEAST_LEAD = 0.04
# Loci without a symbol name a topic only as a last resort.
_UNNAMED_GENE = ids.pattern(
    r"(RP\d+|CT[A-D])-\w+\.\d+|A[CLP]\d{6}\.\d+"
    r"|Gm\d{3,}|\w+Rik|LOC\d+|ENS[A-Z]*G\d+.*"
)
_UNNAMED_WEIGHT = 0.3
# What a taxon's unusual ASVs count for, beside an unusual amount of the taxon as a whole.
_VARIANT_WEIGHT = 0.25
_WORD = re.compile(r"[^\W\dA-Z_]{2,}")
# Each topic's name, and for each fitted topic the features that its name stands for.
_Named = tuple[list[str], list[list[int]]]
_NAMES: WeakKeyDictionary[TopicModel, _Named] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class _Vocabulary:
    """What the features are called in a topic's name.

    `codes` gives each feature's place in `terms`. The ASVs of one taxon share a term, and differ in
    their `labels`. `source` keeps alive the objects whose identities this is cached by.
    """

    noun: str
    terms: list[str]
    codes: np.ndarray
    labels: list[str]
    weights: np.ndarray
    source: object

    def summed(self, rows: np.ndarray) -> np.ndarray:
        """Rows of features as rows of terms."""
        return np.array([np.bincount(self.codes, row) for row in rows])


def automatic_names(model: TopicModel) -> list[str]:
    """A different name for each of a model's topics. They are worked out once for each model.

    A topic is named after the one or two taxa that most set it apart from the table, two marker
    genes, three words, or its substitutions and their context. Held topics have their taxon's name.
    """
    return list(_named(model)[0])


def naming_features(model: TopicModel, shown: Sequence[str]) -> dict[int, list[int]]:
    """For each topic whose `shown` name is automatic, the columns of the features that give it."""
    topics = enumerate(zip(shown, *_named(model), strict=False), 1)
    return {k: columns for k, (name, automatic, columns) in topics if name == automatic}


def _named(model: TopicModel) -> _Named:
    if (found := _NAMES.get(model)) is None:
        names, features = _fitted_names(fitted_part(model))
        found = _NAMES[model] = ids.distinct(names + held_names(model)).tolist(), features
    return found


def held_names(model: TopicModel) -> list[str]:
    """The held topics' names. One that has lost features to a more specific name says "Other"."""
    if not model.held or model.features is None:
        return [f"{name} (held)" for name in model.held]
    features = pd.Index(model.features)
    taxa = _taxon_names(model)[0]
    topics = model.beta[model.n_fitted :] > 0
    names = []
    for name, own in zip(model.held, topics, strict=True):
        elsewhere = topics.any(axis=0) & ~own
        is_split = any((column[elsewhere] == name).any() for column in taxa)
        shown = model.feature_names[features.get_loc(name)] if name in features else name
        names.append(f"{'Other ' if is_split else ''}{shown} (held)")
    return names


def _same_features(model: TopicModel) -> tuple[int, ...]:
    """The models of an analysis share these objects, and so what is worked out from them."""
    parts = model.features, model.labels, model.taxonomy
    return *map(id, parts), model.beta.shape[1], model.recipe.words_filtered


@cached(LRUCache(4), key=_same_features, lock=Lock())
def _taxon_names(model: TopicModel) -> tuple[list[pd.Index], object]:
    source = model.features, model.labels, model.taxonomy
    return taxon_names(pd.Index(model.features), model.taxonomy), source


@cached(LRUCache(8), key=_same_features, lock=Lock())
def _vocabulary(model: TopicModel) -> _Vocabulary:
    labels = model.feature_names.astype(str)
    features = labels if model.features is None else pd.Index(model.features).astype(str)
    noun, terms = feature_noun(features, model.taxonomy), labels.tolist()
    weights = np.ones(len(labels))
    if model.recipe.words_filtered or (len(labels) > 100 and ids.share(labels, _WORD) > 0.9):
        noun = "words"
    elif noun == "genes":
        weights[[bool(_UNNAMED_GENE.fullmatch(label)) for label in terms]] = _UNNAMED_WEIGHT
    else:
        given = given_names(features, model.taxonomy)
        terms = [
            undivided(name or label) if name or noun == "taxa" else label
            for name, label in zip(given, terms, strict=True)
        ]
    codes, distinct = pd.factorize(np.array(terms, object))
    source = model.features, model.labels, model.taxonomy
    return _Vocabulary(noun, distinct.tolist(), codes, labels.tolist(), weights, source)


def _fitted_names(model: TopicModel) -> _Named:
    if model.features is not None and (scheme := scheme_of(model.features)):
        return signature_names(scheme, pd.Index(model.features), model.beta), []
    words = _vocabulary(model)
    overall = overall_shares(model)
    totals = scores = _scores(model, words, overall)
    if len(words.terms) < len(words.labels):
        whole = _excess(words.summed(model.beta), words.summed(overall[None]))
        totals = _VARIANT_WEIGHT * words.summed(scores) + whole
    best = leading(totals, 3).tolist()
    chosen = [_kept_terms(own, row, words) for own, row in zip(best, totals, strict=True)]
    names = [[words.terms[term] for term in own] for own in chosen]

    def largest(k: int, term: int) -> int:
        return int(np.where(words.codes == term, model.beta[k], -1).argmax())

    features = [[largest(k, term) for term in own] for k, own in enumerate(chosen)]
    namesakes = defaultdict(list)
    for k, own in enumerate(chosen):
        namesakes[frozenset(own)].append(k)
    for group in (group for group in namesakes.values() if len(group) > 1):
        shares = words.summed(model.beta[group])
        leaders = {k: np.where(words.codes == chosen[k][0], scores[k], -1).argmax() for k in group}
        ordered = np.sort(shares, axis=0)
        for i, k in enumerate(group):
            first, leader = chosen[k][0], leaders[k]
            if len({leaders[j] for j in group if chosen[j][0] == first}) > 1:
                names[k][0], features[k][0] = words.labels[leader], int(leader)
            if all(leaders[j] != leader for j in group if j != k):
                continue
            lead = shares[i] - np.where(shares[i] < ordered[-1], ordered[-1], ordered[-2])
            lead[chosen[k]] = 0
            is_purest = len(chosen[k]) == 1 and shares[:, first].argmax() == i
            if lead.max() > (_LEAST_LEAD if is_purest else 0):
                kept, term = max(len(names[k]) - 1, 1), int(lead.argmax())
                names[k][kept:], features[k][kept:] = [words.terms[term]], [largest(k, term)]
    return list(map(_written, names)), features


def _scores(model: TopicModel, words: _Vocabulary, overall: np.ndarray) -> np.ndarray:
    """How much each feature sets each topic apart, from 0 up."""
    if model.n_topics == 1:
        return model.beta * words.weights
    if words.noun == "genes":
        return marker_scores(model).clip(0) * words.weights + 1e-9 * model.beta
    return _excess(model.beta, overall) + 1e-9 * model.beta


def _excess(shares: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """The terms of the divergence from `overall` that are above 0, which are few."""
    ratios = shares / np.maximum(overall, 1e-300)
    return shares * np.log(ratios, out=np.zeros_like(ratios), where=ratios > 1)


def _kept_terms(best: list[int], totals: np.ndarray, words: _Vocabulary) -> list[int]:
    first, *others = best
    if words.noun in ("genes", "words"):
        return [first, *(t for t in others[: 1 if words.noun == "genes" else 2] if totals[t] > 0)]
    name = words.terms[first]
    # "Prevotella bivia, Prevotella" would say no more than its first half.
    others = [t for t in others if not name.startswith(words.terms[t] + " ")]
    return [first, *(t for t in others[:1] if totals[t] > _SECOND_NAME * totals[first])]


def _written(terms: list[str]) -> str:
    """Join terms. A second species of one genus is written "L. jensenii"."""
    genus = terms[0].partition(" ")[0]
    same = re.compile(rf"^{re.escape(genus)}(?= [a-z]{{4}})") if genus.istitle() else None
    rest = [same.sub(f"{genus[0]}.", term) if same else term for term in terms[1:]]
    return ", ".join([terms[0], *rest])
