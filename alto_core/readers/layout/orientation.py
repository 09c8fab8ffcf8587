"""Whether a table's samples are its rows or its columns. Its shape is not used as evidence."""

import re
from collections import Counter

import pandas as pd

from ...tables import ids
from ...tables.lineage import lineage_column, rank_columns
from ..block import Request
from ..vocabulary import COUNTER, FEATURE_WORD, SAMPLE_METADATA, SAMPLE_WORD
from .matching import better_match
from .roles import Layout

_FEATURE = ids.pattern(
    r"(tax(on|a)?|feat(ure)?|f|species|spp?|genus|word|w|term|token|seq|var|peak|probe|microbe|bug"
    r"|contig|bin|mag|transcript|protein)[ _.-]?\d+|K\d{5}|(COG|PF|GO:|EC:|UniRef)\d+.*|.*PWY.*"
    r"|chr\w+[:_-]\d+[_-]\d+|(hsa|mmu)-(mir|let).*|\d:(Del|Ins):[CTRM]:\d|[ACGT]{2}>[ACGT]{2}"
)
_SAMPLE = re.compile(
    r"(?i:(s|sa?mpl?e?|doc(ument)?|d|cell|subj(ect)?|patient|pt|p|mouse|donor|site|plot|lib(rary)?"
    r"|run|obs|rep|ctrl|control|case|treated|wt|ko|tumou?r|day|week)[ _.-]?\d+([ _.-]?\w{1,12})?"
    r"|sample[ _.-]?\w+|.*\.([bs]am|fastq|fq)(\.gz)?|.*[_.-]rep[_.-]?\d+)|[SED]R[RSX]\d{5,}.*"
    r"|GSM\d+.*|SAM[NED]\w+|TCGA[-.].*|(.*[_:-])?[ACGT]{12,32}([_.-].*)?"
)
_WORD = re.compile(r"[^\W\d_]{2,}([ _.'-]+[^\W\d_]+)*\.?")


def find_orientation(
    layout: Layout, corner: str, annotation_vote: int, request: Request
) -> str | None:
    """Where the samples are: "rows", "columns", or None if that is unclear.

    Each piece of evidence is a number, positive for rows, and the strongest that is not 0 decides.
    `corner` is the top-left cell. `annotation_vote` is the evidence from the lines of text around
    the counts.
    """
    rows, columns = layout.rows.ids, layout.columns.ids
    votes = Counter[str]()
    for role, frame in request.companions:
        votes[role] += better_match(rows, columns, frame)
    joined = votes["metadata"] - votes["taxonomy"]
    says = bool(SAMPLE_WORD.fullmatch(corner)) - bool(FEATURE_WORD.fullmatch(corner))
    names = feature_name_score(columns) - feature_name_score(rows)
    # The corner cell contradicts the names, as it does after a table is transposed by hand. Neither
    # can be trusted, so the user is asked.
    if not joined and says * names <= -2:
        return None
    weak = _are_words(columns, rows) - _are_words(rows, columns)
    alone = int(layout.rows.counts.sum() == 1) - int(layout.columns.counts.sum() == 1)
    evidence = next(filter(None, (joined, says, names, votes[""], annotation_vote, weak, alone)), 0)
    return None if not evidence else "rows" if evidence > 0 else "columns"


def feature_name_score(names: pd.Index | None) -> float:
    """2 for names that only features have, 1 for likely ones, and -1 for names of samples."""
    if names is None or not len(names):
        return 0
    certain = (ids.SEQUENCE, ids.ASV, ids.OTU, ids.GENE, ids.LINEAGE)
    if ids.share(names, *certain) > 0.5 or ids.as_channels(ids.subsample(names)) is not None:
        return 2
    if any(COUNTER.fullmatch(name) for name in [*names[:4], *names[-5:]]):
        return 2
    if ids.share(names, _FEATURE, ids.HASH) > 0.5 or ids.share(names, ids.LATIN) > 0.3:
        return 1
    if ids.share(names, _SAMPLE) > 0.5:
        return -1
    return int(ids.are_genes(names))


def describes_samples(frame: pd.DataFrame | None) -> int:
    """1 if the columns describe samples, -1 if they describe features, and 0 if it is unclear."""
    if frame is None:
        return 0
    names = [str(name) for name in frame.columns]
    if any(re.match("#?sample", name, re.IGNORECASE) for name in names):
        return 1
    if len(rank_columns(names)) > 2 or lineage_column(frame):
        return -1
    # One or two ranks are no evidence, since a species or a family may be the host's.
    names = [name.lower() for name in names if not rank_columns([name])]
    if any(FEATURE_WORD.fullmatch(name) or name in ("start", "strand", "length") for name in names):
        return -1
    return int(
        any(SAMPLE_METADATA.fullmatch(name) or SAMPLE_WORD.fullmatch(name) for name in names)
    )


def _are_words(names: pd.Index | None, others: pd.Index | None) -> bool:
    """Whether one side is a vocabulary while the other is numbered, or has no names."""
    if names is None or ids.share(names, _WORD) < 0.8:
        return False
    if len(names) < 20 and not all(name.islower() for name in names):
        return False
    if others is None:
        return True
    stems = Counter(map(ids.stem, ids.subsample(others)))
    # A long numbered list against a few words could as well be genes against tissues.
    return len(stems) <= 3 and all("0" in s for s in stems) and len(others) < 50 * len(names)
