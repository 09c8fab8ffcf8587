"""The channels of the SBS96, DBS78 and ID83 mutation catalogues, in COSMIC's order."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import pandas as pd


@dataclass(frozen=True, eq=False)
class Scheme:
    """`classes` maps each class's label to its channels, and those to their labels on an axis."""

    name: str
    classes: dict[str, dict[str, str]]

    @cached_property
    def channels(self) -> pd.Index:
        return pd.Index([channel for own in self.classes.values() for channel in own])


SBS96 = Scheme(
    "SBS96",
    {
        change: {f"{a}[{change}]{b}": a + change[0] + b for a in "ACGT" for b in "ACGT"}
        for change in ("C>A", "C>G", "C>T", "T>A", "T>C", "T>G")
    },
)
_DOUBLETS = {
    "AC": "CA CG CT GA GG GT TA TG TT",
    "AT": "CA CC CG GA GC TA",
    "CC": "AA AG AT GA GG GT TA TG TT",
    "CG": "AT GC GT TA TC TT",
    "CT": "AA AC AG GA GC GG TA TC TG",
    "GC": "AA AG AT CA CG TA",
    "TA": "AT CG CT GC GG GT",
    "TC": "AA AG AT CA CG CT GA GG GT",
    "TG": "AA AC AT CA CC CT GA GC GT",
    "TT": "AA AC AG CA CC CG GA GC GG",
}
DBS78 = Scheme(
    "DBS78",
    {f"{old}>NN": {f"{old}>{new}": new for new in own.split()} for old, own in _DOUBLETS.items()},
)


def _indel_classes() -> dict[str, dict[str, str]]:
    """Ticks give the length of the homopolymer, repeat or microhomology, as COSMIC's plots do."""
    repeats = {"Del": ["1", "2", "3", "4", "5", "6+"], "Ins": ["0", "1", "2", "3", "4", "5+"]}
    sizes = {2: "2", 3: "3", 4: "4", 5: "5+"}
    classes = {}
    for kind, ticks in repeats.items():
        for base in "CT":
            classes[f"{kind} {base}"] = {f"1:{kind}:{base}:{i}": t for i, t in enumerate(ticks)}
    for kind, ticks in repeats.items():
        for n, size in sizes.items():
            classes[f"{kind} {size}"] = {f"{n}:{kind}:R:{i}": t for i, t in enumerate(ticks)}
    for n, size in sizes.items():
        lengths = range(1, n if n < 5 else 6)
        classes[f"MH {size}"] = {f"{n}:Del:M:{i}": sizes.get(i, "1") for i in lengths}
    return classes


ID83 = Scheme("ID83", _indel_classes())
SCHEMES = (SBS96, DBS78, ID83)
CHANNEL = re.compile(
    "|".join([r"[ACGT]\[[CT]>[ACGT]\][ACGT]", *DBS78.channels.tolist(), *ID83.channels.tolist()])
)
_DOUBLET = re.compile(r"([ACGT]{2})[>_:. ]([ACGT]{2})")
# PCAWG's and ICAMS's spelling: DEL_C_1_0, DEL:repeats:2:5+, DEL_MH_5+_1.
_INDEL = re.compile(r"(DEL|INS)[_:. ](C|T|R(?=EPEATS)|M(?=H))[A-Z]*[_:. ](\d)\+?[_:. ](\d)\+?")
COMPLEMENT = str.maketrans("ACGT", "TGCA")


def scheme_of(features: Collection[str]) -> Scheme | None:
    """The scheme that has every one of these features. Some of its channels may be missing."""
    fitting = (one for one in SCHEMES if 0 < len(features) <= len(one.channels))
    return next((one for one in fitting if pd.Index(features).isin(one.channels).all()), None)


def doublet_or_indel(name: str) -> str | None:
    """The DBS78 or ID83 channel that a name spells, if any."""
    spellings = [name.title()]
    if found := _DOUBLET.fullmatch(name.upper()):
        other_strand = (bases[::-1].translate(COMPLEMENT) for bases in found.groups())
        spellings = [">".join(found.groups()), ">".join(other_strand)]
    elif found := _INDEL.fullmatch(name.upper()):
        spellings = [f"{found[3]}:{found[1].title()}:{found[2]}:{found[4]}"]
    return next((one for one in spellings if one in DBS78.channels or one in ID83.channels), None)
