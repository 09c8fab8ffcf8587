"""Values to colour the flow by: one number for each topic, in order of model and then k."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..models.model import TopicModel
from ..tables.lineage import clean_rank
from ..tables.table import CountTable
from ..tables.taxa import known_lineages, plain_name


def match_features(table: CountTable, typed: str) -> np.ndarray:
    """The columns of the features that match the text that a user `typed`.

    Exact matches of an ID, name or taxon are tried first, and then names and taxa that contain the
    text. IDs must match whole, since a DNA sequence contains many short words. Case is ignored, and
    an initial stands for its word, as in "L. crispatus". A taxon includes the parts that SILVA and
    GTDB divide it into: "Prevotella" finds Prevotella_9 too.
    """
    words = " ".join(typed.split()).casefold().removesuffix("…").rstrip(" ,")
    if not words:
        return np.array([], np.intp)
    names = [table.labels]
    if table.taxonomy is not None:
        names += [table.taxonomy[rank] for rank in table.ranks]
    coded = [pd.factorize(column) for column in (table.features, *names)]
    parts = re.split(r"\b([a-z])\. ?(?=[a-z]{2})", words)
    pattern = re.compile(
        "".join(
            rf"\b{part}(?:\. ?|[a-z]+[ _])" if i % 2 else re.escape(part)
            for i, part in enumerate(parts)
        )
    )
    # "Prevotella 2" is how Alto 0.1.0 labelled one ASV, and not SILVA's Prevotella_2.
    if re.search(r" \d+$", words) and words in (former := table.spellings.former.str.casefold()):
        return np.flatnonzero(former == words)
    name = plain_name(str(clean_rank(pd.Series([words]))[0]))
    in_taxon = np.zeros(len(table.features), bool)
    for i, lineage in enumerate(known_lineages(table.features, table.taxonomy) or ()):
        in_taxon[i] = any(name in (step.name, step.stem) for step in lineage)
    for test, columns in ((pattern.fullmatch, coded), (pattern.search, coded[1:])):
        found = np.zeros(len(table.features), bool)
        for codes, values in columns:
            # A missing name has the code -1.
            found |= np.array([*(bool(test(str(v).casefold())) for v in values), False])[codes]
        if (found := found | in_taxon).any():
            break
    return np.flatnonzero(found)


def feature_shares(models: Sequence[TopicModel], columns: np.ndarray) -> np.ndarray:
    """The share of each topic that these features make up together."""
    return np.concatenate([model.beta[:, columns].sum(axis=1) for model in models])


def mean_memberships(models: Sequence[TopicModel], rows: np.ndarray) -> np.ndarray:
    """Each topic's mean share of these samples."""
    return np.concatenate([model.shares[rows].mean(axis=0) for model in models])


def weighted_means(models: Sequence[TopicModel], values: np.ndarray) -> np.ndarray:
    """For each topic, the mean of `values` (one for each sample), weighted by membership.

    Samples without a value are left out. A topic that occurs only in such samples gets NaN.
    """
    known = np.isfinite(values)
    both = np.array([np.where(known, values, 0), known], float)
    sums, weights = np.hstack([both @ model.shares for model in models])
    return np.divide(sums, weights, out=np.full(len(sums), np.nan), where=weights > 0)


def level_shares(models: Sequence[TopicModel], groups: pd.Series, level: object) -> np.ndarray:
    """The share of each topic that comes from samples at `level`, among those with a level."""
    return weighted_means(models, np.where(groups.isna(), np.nan, groups.isin([level])))
