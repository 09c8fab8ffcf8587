"""Taxon names in a form that is the same in SILVA, GTDB, Greengenes and people's own tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from . import ids
from .lineage import clean_rank, informative, last_rank, rank_columns, with_ranks
from .wording import listed, quoted

# SILVA and GTDB divide a taxon with suffixes: Prevotella_9, Clostridium_sensu_stricto_1, Blautia_A.
# SILVA also joins genera that it cannot tell apart: Escherichia-Shigella.
_DIVIDED = re.compile(
    r"(?!(?:family|group|subgroup|clade|cluster|lineage|type) )([a-z]{5,})"
    r"(?: sensu stricto)?(?: \d{1,2}| [a-z]{1,2})?"
)
_LATIN_END = re.compile(r"(a|ae|us|um|es|is|as|er|io|ix|on)$")
_JOINED = re.compile(r"([A-Z][a-z]{4,})(?:[-/._ ][A-Z][a-z]{4,})+")
_BINOMIAL = re.compile(
    r"(?:Candidatus )?(\[?[A-Z][a-z]+\]?(?: [A-Z]{1,2}| \d{1,2})?) (?!sensu )([a-z].*)"
)
_EPITHET = re.compile(r"sp\d+|[a-z]{3,}(?:/[a-z]+)*")
_NO_EPITHET = re.compile(r"(spp?|bacterium|genomosp|group|cluster|clade|oral|taxon)\b")


@dataclass(frozen=True)
class Taxon:
    """`name` is a `plain_name`. `stem` is that name without SILVA's or GTDB's suffix."""

    rank: str
    name: str
    stem: str


# From fine to coarse, without the ranks that have no name.
Lineage = tuple[Taxon, ...]


@lru_cache(maxsize=2**16)
def plain_name(name: str) -> str:
    """A name without case, brackets or separators: "Prevotella_9" as "prevotella 9"."""
    words = re.sub(r"[\s_./\[\]-]+", " ", name).strip().casefold()
    return words.removeprefix("candidatus ")


@lru_cache(maxsize=2**16)
def taxon(rank: str, name: str) -> Taxon:
    plain = plain_name(name)
    found = _JOINED.fullmatch(name) if not name.startswith("Candidatus") else None
    found = found or _DIVIDED.fullmatch(plain)
    return Taxon(rank, plain, found[1].casefold() if found else plain)


def undivided(name: str) -> str:
    """A taxon as people write it, without SILVA's or GTDB's suffix: Prevotella for Prevotella_9."""
    name = re.sub(r"^[a-z]__", "", name).replace("_", " ")
    found = _DIVIDED.fullmatch(name.lower())
    return name[: found.end(1)] if found and _LATIN_END.search(found[1]) else name


def parts_left(taxonomy: pd.DataFrame | None, names: Sequence[str]) -> list[str]:
    """A note for each name that leaves parts of its taxon behind, though they share its label."""
    if taxonomy is None:
        return []
    ranks = rank_columns(taxonomy.columns)
    taxa = sorted({str(one) for rank in ranks for one in taxonomy[rank].dropna().unique()})
    divided = [one for one in taxa if one not in names and undivided(one) != one.replace("_", " ")]
    return [
        f"{quoted(name)} does not include {listed(parts)}, which the taxonomy keeps apart."
        for name in names
        if (parts := [one for one in divided if undivided(one) == name])
    ]


def lineages(features: pd.Index, taxonomy: pd.DataFrame | None) -> list[Lineage] | None:
    """Each feature's lineage by the taxonomy, or by IDs that are lineages. None without either."""
    frame = with_ranks(None, features) if taxonomy is None else taxonomy
    ranks = () if frame is None else rank_columns(frame.columns)
    if frame is None or not ranks:
        return None
    titles = tuple(rank.capitalize() for rank in ranks)
    rows = zip(*(clean_rank(frame[rank]) for rank in ranks), strict=True)
    return [_lineage(titles, row) for row in rows]


def named_lineages(features: pd.Index) -> list[Lineage]:
    """What each ID says by itself, as in "Lactobacillus_iners" or "g_Prevotella".

    A name with no rank prefix is taken for a species if it looks like one, and else for a genus.
    """
    found = []
    for id, name in zip(features, clean_rank(pd.Series(features)), strict=True):
        words = informative(name)
        is_species = _BINOMIAL.fullmatch(words) and not words.endswith(" group")
        rank = last_rank(id) or ("Species" if is_species else "Genus")
        found.append(_lineage((rank,), (name,)))
    return found


def known_lineages(features: pd.Index, taxonomy: pd.DataFrame | None) -> list[Lineage] | None:
    """`lineages`, or else `named_lineages` if the IDs look like taxa."""
    found = lineages(features, taxonomy)
    if found is None and ids.share(features, ids.LATIN) > 0.3:
        return named_lineages(features)
    return found


@lru_cache(maxsize=2**14)
def _lineage(ranks: tuple[str, ...], names: tuple[object, ...]) -> Lineage:
    steps: list[Taxon] = []
    for rank, name in zip(ranks, names, strict=True):
        if not (words := informative(name)) or rank in ("Subspecies", "Strain"):
            continue
        if rank != "Species":
            steps.append(taxon(rank, words))
            continue
        genus = steps[-1] if steps and steps[-1].rank == "Genus" else None
        if binomial := _BINOMIAL.fullmatch(words):
            if genus is None:
                steps.append(genus := taxon("Genus", binomial[1]))
            words = binomial[2]
        elif genus:
            words = words.casefold().removeprefix(genus.name).strip()
        epithet = None if _NO_EPITHET.match(words) else _EPITHET.match(words)
        if genus and epithet:
            species = f"{genus.stem} {plain_name(epithet[0])}"
            steps.append(Taxon(rank, species, species))
        elif not genus and not steps:
            steps.append(Taxon(rank, plain_name(words), plain_name(words)))
    return tuple(reversed(steps))
