"""IDs: keeping them as text, telling them apart, and recognising what they name."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from .channels import COMPLEMENT, doublet_or_indel


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


# Cell barcodes are DNA too, but no longer than about 30 bases.
SEQUENCE = re.compile(r"[ACGTUNRYKMSWBDHV]{40,}|[acgtun]{40,}")
HASH = re.compile(r"X?[0-9a-f]{32}|[0-9a-f]{40}")
ASV = pattern(r"(asv|esv|sv|zotu|sotu)[ _.-]?\d+(\b|_).*")
OTU = pattern(r"(otu|denovo|New\.(CleanUp\.)?ReferenceOTU)[ _.-]?\d+(\b|_).*")
GENE = re.compile(
    r"ENS[A-Z]*[GT]\d{6,}.*|FBgn\d+|WBGene\d+|AT[1-5CM]G\d{5}.*|Y[A-P][LR]\d{3}[CW].*|LOC\d{5,}"
    r"|[NX][MR]_\d+.*|(?i:gene[ _.:-]?\d+|gene[:-].+)"
)
# Common genes and large gene families, some of which appear in any list of human or mouse gene
# symbols.
SYMBOL = pattern(
    r"MT-\w+|HLA-\w+|M?RP[LS]\d\w*|CD\d+[A-Z]\d?|CD(4|14|19|34|44|74)|(ZNF|ZFP|SLC|TMEM|FAM|CCDC"
    r"|CYP|KRT|LINC|CXC[LR]|CC[LR]|S100A|MS4A|ATP|COX|IRF|STAT|SOX|BRCA|PSM[ABCD])\d\w*|COL\d+A\d"
    r"|GAPDH|ACTB|TP53|MALAT1|EGFR|MYC|KRAS|PTEN|B2M|LYZ|NKG7|A1BG|XKR4"
)
LATIN = re.compile(
    r"([a-z]__)?\[?[A-Z][a-z]+(aceae|ales|idae|bacter|bacteria|coccus|ella|monas|bacillus|ium|oides"
    r"|vibrio|spira|myces|plasma|philus|ia|cutes|detes|ota|virus)(\b|_).*|[A-Z][a-z]+[ _]spp?\b.*"
)
LINEAGE = re.compile(r"([a-z]{1,2}__|D_0__).*|[^;|]*[A-Za-z]{4}[^;|]*;.*[A-Za-z_]{2}.*")

_CHANNEL_SPELLINGS = [
    re.compile(r"(?P<l>[ACGT])[\[(.](?P<r>[ACGT])[>.](?P<a>[ACGT])[\]).](?P<t>[ACGT])"),
    re.compile(r"(?P<l>[ACGT])(?P<r>[ACGT])(?P<t>[ACGT]) ?[>.] ?(?P=l)(?P<a>[ACGT])(?P=t)"),
    re.compile(r"(?P<r>[ACGT])>?(?P<a>[ACGT])[ _:,-]+(?P<l>[ACGT])(?:(?P=r)|[.x])(?P<t>[ACGT])"),
    re.compile(r"(?P<l>[ACGT])(?P<r>[ACGT])(?P<t>[ACGT])[ _:,-]+(?P=r)>(?P<a>[ACGT])"),
]


def subsample(names: Sequence[str] | pd.Index | np.ndarray, most: int = 500) -> list[str]:
    """Up to `most` names, evenly spread."""
    return list(names[:: len(names) // most + 1])


def share(names: Sequence[str] | pd.Index | np.ndarray, *kinds: re.Pattern[str]) -> float:
    """The fraction of the names that match any of these patterns, estimated from a subsample."""
    return _share(tuple(subsample(names)), kinds)


# Every model of an analysis asks the same questions about the same features.
@lru_cache(64)
def _share(some: tuple[str, ...], kinds: tuple[re.Pattern[str], ...]) -> float:
    return sum(any(kind.fullmatch(name) for kind in kinds) for name in some) / max(len(some), 1)


def are_genes(names: pd.Index) -> bool:
    symbols = share(names, SYMBOL)
    return share(names, GENE) > 0.5 or (symbols > 0.03 and symbols * len(names) > 1.5)


def stem(name: str) -> str:
    """A name with its numbers masked, so that the members of a series have the same stem.

    `S1` and `S27` both give "S0", and every DNA sequence or hash gives "sequence".
    """
    if SEQUENCE.fullmatch(name) or HASH.fullmatch(name):
        return "sequence"
    return re.sub(r"\d+", "0", name)


def as_text(value: Any) -> str:
    """A cell as a person would type it: 7.0 is `7`, and a missing value is blank."""
    if isinstance(value, str):
        return normalize("NFC", value.strip())
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(value).removesuffix(" 00:00:00")


def as_ids(values: Iterable[Any]) -> pd.Index:
    if isinstance(values, pd.Index) and values.inferred_type == "string" and not values.hasnans:
        letters = "".join(values.tolist())
        if letters.isascii() and letters.isprintable() and " " not in letters:
            return pd.Index(values, dtype=str).rename(None)
    return pd.Index([as_text(value) for value in values], dtype=str)


def as_names(names: Sequence[str]) -> tuple[str, ...]:
    """The value of an option that takes one name or several, as a tuple."""
    return tuple(map(str, [names] if np.isscalar(names) else names))


def numbered(noun: str, count: int) -> pd.Index:
    return pd.Index([f"{noun} {i + 1}" for i in range(count)], dtype=str)


def distinct(names: Iterable[str]) -> pd.Index:
    """The names, with `-2`, `-3`, ... after each repeat."""
    names = list(names)
    taken, seen = set(names), Counter[str]()
    for i, name in enumerate(names if len(taken) < len(names) else ()):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}-{seen[name]}" in taken:
                seen[name] += 1
            names[i] = f"{name}-{seen[name]}"
            taken.add(names[i])
    return pd.Index(names, dtype=str)


def as_channels(names: Iterable[str]) -> pd.Index | None:
    """The names spelled as `A[C>A]A`, `AC>CA` or `1:Del:C:0`, if all are channels of one kind."""
    names = list(names)
    if names and all(map(doublet_or_indel, names)):
        spelled = [doublet_or_indel(name) for name in names]
        # A table that keeps the two strands apart is left as it is.
        return pd.Index(spelled if len(set(spelled)) == len(set(names)) else names, dtype=str)
    channels = []
    for name in names:
        found = next(
            filter(None, (form.fullmatch(name.upper()) for form in _CHANNEL_SPELLINGS)), None
        )
        if not found:
            return None
        left, ref, alt, right = found.group("l", "r", "a", "t")
        channels.append((left, ref, alt, right))
    # By convention, the 96 channels are named by the strand whose reference base is C or T. A
    # catalogue of 192 keeps the strands apart, so it is left unfolded.
    folded = [
        c if c[1] in "CT" else tuple(c[i].translate(COMPLEMENT) for i in (3, 1, 2, 0))
        for c in channels
    ]
    chosen = folded if len(set(folded)) == len(set(channels)) else channels
    return pd.Index(["{}[{}>{}]{}".format(*channel) for channel in chosen], dtype=str)
