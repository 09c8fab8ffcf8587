"""Taxonomies as clean rank columns, from lineages or from columns of any spelling."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd

from .ids import LINEAGE, pattern, share
from .metadata.frames import MISSING

RANKS = (
    *("Domain", "Superkingdom", "Kingdom", "Supergroup", "Division", "Subdivision", "Phylum"),
    *("Subphylum", "Class", "Subclass", "Order", "Suborder", "Family", "Subfamily", "Tribe"),
    *("Genus", "Subgenus", "Species", "Subspecies", "Strain"),
)
_USUAL = ("Kingdom", "Phylum", "Class", "Order", "Family", "Genus", "Species", "Strain")
_BY_LETTER = dict(zip("kpcofgst", _USUAL, strict=True)) | {"d": "Domain", "sk": "Superkingdom"}
_PREFIX = re.compile(r"(?:([a-z]{1,2})__|D_\d+__|__|([dkpcofgs])[:_])")
_BOOTSTRAP = re.compile(r"\s*\(\d+(\.\d+)?%?\)$")
_UNKNOWN = pattern(r"unassigned|unclassified|unknown|unidentified|none|no blast hit|-")
_VAGUE = pattern(
    r"uncultured|unclassified|unidentified|unknown|metagenome|ambiguous|^incertae.sedis$|^un_[a-z]_"
    r"|^(spp?\.?|bacterium|organism|other|human.gut)$"
)
_NUMBERED_RANK = pattern(r"(rank|ta|tax|taxonomy|level|l)[ _.]?\d")
_LINEAGE_COLUMN = pattern(r"tax(on|onomy|a)?|(consensus.?)?lineage|classification")


def informative(name: object) -> str:
    """The name with spaces for underscores, or "" for one such as "uncultured bacterium"."""
    return name.replace("_", " ") if isinstance(name, str) and not _VAGUE.search(name) else ""


def rank_columns(columns: Iterable[str]) -> tuple[str, ...]:
    """The names that are taxonomic ranks, coarse to fine."""
    ranks = [name for name in columns if str(name).capitalize() in RANKS]
    return tuple(sorted(ranks, key=lambda name: RANKS.index(name.capitalize())))


def clean_rank(column: pd.Series) -> np.ndarray:
    """A rank's names without prefixes or bootstrap values; NaN where there is no name."""
    codes, levels = pd.factorize(column)
    names = [_parse(str(level))[1] or np.nan for level in levels]
    return np.array([*names, np.nan], dtype=object)[codes]


def last_rank(lineage: str) -> str | None:
    """The rank of a lineage's last step, by its prefix: "Genus" for "k__A;g__B"."""
    return _parse(re.split(r"[;|]", lineage)[-1])[0]


def lineage_column(frame: pd.DataFrame) -> str | None:
    """The column that holds whole lineages, if any does."""
    for name, column in frame.items():
        some = [value for value in column.iloc[:500] if isinstance(value, str) and value]
        named = _LINEAGE_COLUMN.fullmatch(str(name))
        if named and any(re.search(r"[;|]|__|\b[dk]:", value) for value in some):
            return str(name)
        if share(some, LINEAGE) > 0.8 and any("__" in value and ";" in value for value in some):
            return str(name)
    return None


def with_ranks(taxonomy: pd.DataFrame | None, features: pd.Index) -> pd.DataFrame | None:
    """The taxonomy with clean rank columns first, taken from the IDs if they are lineages."""
    frame = pd.DataFrame(index=features) if taxonomy is None else taxonomy
    numbered = [name for name in frame if _NUMBERED_RANK.fullmatch(name)]
    if len(numbered) > 1 and not rank_columns(frame):
        frame = frame.rename(columns=dict(zip(numbered, _USUAL, strict=False)))
    ranks = {name: clean_rank(frame[name]) for name in rank_columns(frame)}
    if len(ranks) < 2:
        if column := lineage_column(frame):
            ranks = _split(frame[column])
            frame = frame.drop(columns=[column, *rank_columns(frame)], errors="ignore")
        elif not ranks and share(features, LINEAGE) > 0.5:
            ranks = _split(features)
    named = pd.DataFrame({k: v for k, v in ranks.items() if pd.notna(v).any()}, index=features)
    frame = pd.concat([named, frame.drop(columns=list(ranks), errors="ignore")], axis=1)
    return frame if frame.shape[1] else None


@lru_cache(maxsize=2**16)
def _parse(step: str) -> tuple[str | None, str]:
    """One step of a lineage, as the rank that its prefix gives and its name."""
    step = _BOOTSTRAP.sub("", step.strip().strip("\"'")).strip('"')
    prefix = _PREFIX.match(step)
    name = step[prefix.end() :].strip() if prefix else step
    rank = _BY_LETTER.get(prefix[1] or prefix[2]) if prefix else None
    return rank, "" if name in MISSING or _UNKNOWN.fullmatch(name) else name


def _split(lineages: pd.Series | pd.Index) -> dict[str, np.ndarray]:
    codes, levels = pd.factorize(lineages)
    rows = []
    for lineage in levels:
        text = re.sub(r"^\[(?=['\"])|(?<=['\"])\]$|^[Rr]oot(\(\d+\))?;", "", str(lineage))
        steps = re.split(r"[;|]|[,.] ?['\"]?(?=[a-z]__|[a-z]:)", text)
        row: dict[str, str] = {}
        for usual, step in zip([*_USUAL, *[""] * len(steps)], steps, strict=False):
            rank, name = _parse(step)
            if name and (rank or usual):
                row.setdefault(rank or usual, name)
        rows.append(row)
    return {
        rank: np.array([*(row.get(rank, np.nan) for row in rows), np.nan], dtype=object)[codes]
        for rank in rank_columns({rank for row in rows for rank in row})
    }
