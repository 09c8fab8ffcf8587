"""What to call features on screen."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from . import ids
from .channels import CHANNEL
from .lineage import clean_rank, informative, rank_columns, with_ranks
from .taxa import undivided

_SYMBOL_COLUMN = ids.pattern(
    r"((gene|hgnc|mgi).?)?symbols?|(external.)?gene.?(short.)?names?|feature.?name"
)
_OPAQUE = re.compile(f"{ids.SEQUENCE.pattern}|{ids.HASH.pattern}")
# A number that is part of a name, as in SILVA's genus "Corynebacterium 1". It gets an underscore,
# since Alto 0.1.0 used that spelling for the first ASV of Corynebacterium.
_OWN_NUMBER = re.compile(r" (?=\d+$)")
_PROPER_NAME = re.compile(r"\[?[A-Z][a-z]{3,}[^;|]*[^\d;|]")


class Spellings(NamedTuple):
    """Two unique names for each feature.

    `labels` are shown. `former` are the labels of Alto 0.1.0, which scripts and stored plans hold.
    """

    labels: pd.Index
    former: pd.Index


def feature_spellings(
    features: pd.Index, taxonomy: pd.DataFrame | None, totals: np.ndarray
) -> Spellings:
    """Features that share a name are numbered, largest first.

    They lose any suffix with which SILVA or GTDB divides their taxon, so that no label ends in two
    numbers: "Corynebacterium #3" was formerly "Corynebacterium_1 3".
    """
    order = np.argsort(-totals, kind="stable").tolist()
    names = [_OWN_NUMBER.sub("_", name) for name in given_names(features, taxonomy)]
    own = features.tolist()
    for place, i in enumerate(order, 1):
        if not names[i]:
            names[i] = f"ASV {place}" if _OPAQUE.fullmatch(own[i]) else own[i]
    shared = {name: name for name, n in Counter(names).items() if n > 1}
    stems = shared
    if taxonomy is None or rank_columns(taxonomy.columns):
        stems = {name: undivided(name) for name in shared}
    return Spellings(_numbered(names, order, stems, " #"), _numbered(names, order, shared, " "))


def _numbered(names: list[str], order: list[int], stems: dict[str, str], mark: str) -> pd.Index:
    """Write each of the names in `stems` as its stem, `mark` and the next free number."""
    labels, taken, seen = list(names), set(names), Counter[str]()
    for i in order if stems else ():
        if (stem := stems.get(names[i])) is not None:
            while labels[i] in taken:
                seen[stem] += 1
                labels[i] = f"{stem}{mark}{seen[stem]}"
    return pd.Index(labels, dtype=str)


def feature_noun(features: pd.Index, taxonomy: pd.DataFrame | None) -> str:
    """What the features are, in the plural."""
    columns = [] if taxonomy is None else list(taxonomy.columns)
    if ids.share(features, CHANNEL) > 0.4:
        return "mutation channels"
    if ids.share(features, _OPAQUE, ids.ASV) > 0.5:
        return "ASVs"
    if ids.share(features, ids.OTU) > 0.5:
        return "OTUs"
    if rank_columns(columns) or ids.share(features, ids.LINEAGE, ids.LATIN) > 0.3:
        return "taxa"
    if ids.are_genes(features) or any(_SYMBOL_COLUMN.fullmatch(name) for name in columns):
        return "genes"
    return "features"


def names_by_rank(features: pd.Index, taxonomy: pd.DataFrame | None) -> dict[str, list[str]]:
    """For each rank, from fine to coarse, each feature's finest name at or above that rank.

    A taxonomy without ranks gives one entry, "Symbol". A feature with no name has "".
    """
    if taxonomy is None:
        taxonomy = with_ranks(None, features)
    if taxonomy is None:
        return {}
    ranks, blank = list(rank_columns(taxonomy.columns)), pd.Index([""] * len(features))
    if not ranks:
        return {"Symbol": given_names(blank, taxonomy)}
    return {
        rank.capitalize(): given_names(blank, taxonomy[ranks[: i + 1]])
        for i, rank in reversed(list(enumerate(ranks)))
    }


def taxon_names(features: pd.Index, taxonomy: pd.DataFrame | None) -> list[pd.Index]:
    """Every name of a taxon that the features belong to: columns of names, from fine to coarse.

    Besides the taxonomy's own ranks, a species has its two-word name. Without a taxonomy, an ID
    such as "Lactobacillus_iners" gives a species and a genus.
    """
    taxonomy = with_ranks(None, features) if taxonomy is None else taxonomy
    if taxonomy is None or not (ranks := rank_columns(taxonomy.columns)):
        if feature_noun(features, taxonomy) != "taxa":
            return []
        species = features.str.replace(r"^[a-z]__?", "", regex=True).str.replace("_", " ")
        return [species, species.str.replace(r" .*", "", regex=True)]
    columns = []
    for rank in reversed(ranks):
        columns.append(pd.Index(taxonomy[rank]))
        if rank.capitalize() == "Species":
            names = pd.Index(given_names(pd.Index([""] * len(features)), taxonomy[list(ranks)]))
            columns.append(names.where(taxonomy[rank].notna().to_numpy()))
    return columns


def given_names(features: pd.Index, taxonomy: pd.DataFrame | None) -> list[str]:
    """Each feature's name by its annotation, or "" where that adds nothing to the ID."""
    if taxonomy is None:
        taxonomy = with_ranks(None, features)
    names = np.full(len(features), "", dtype=object)
    if taxonomy is None:
        return names.tolist()
    for column in filter(_SYMBOL_COLUMN.fullmatch, taxonomy.columns):
        return ids.as_ids(taxonomy[column]).tolist()
    if ids.share(features, _PROPER_NAME) > 0.5:
        return names.tolist()
    genus = names.copy()
    for rank in rank_columns(taxonomy.columns):
        if rank.capitalize() in ("Strain", "Subspecies"):
            continue
        codes, levels = pd.factorize(taxonomy[rank])
        words = [informative(name) for name in clean_rank(pd.Series(levels))]
        level = np.array([*words, ""], dtype=object)[codes]
        known = level != ""
        if rank.capitalize() == "Genus":
            genus = level
        elif rank.capitalize() == "Species":
            level[known] = list(map(_binomial, genus[known], level[known], names[known]))
        names[known] = level[known]
    return names.tolist()


@lru_cache(maxsize=2**12)
def _binomial(genus: str, species: str, coarser: str) -> str:
    if genus and " " not in species and species.startswith(genus):
        # Some exports of Greengenes drop the space: Haemophilusparainfluenzae.
        return f"{genus} {species.removeprefix(genus)}".strip()
    if not species[0].islower() and (" " in species or not genus or species.startswith(genus)):
        return species
    return f"{genus or coarser} {species}".strip()
