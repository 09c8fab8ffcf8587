"""Numeric rows and columns, such as Age, Length or Mean, that stand beside the counts."""

import re

import numpy as np
import pandas as pd

from .. import ids
from ..block import Request
from .orientation import featureness
from .vocabulary import (
    DIVERSITY,
    FEATURE_FACT,
    FEATURE_WORD,
    SAMPLE_FACT,
    SAMPLE_WORD,
    SHORT_SUMMARY,
    STATISTIC,
    TOTAL,
)

_AMPLICONS = (ids.SEQUENCE, ids.HASH, ids.ASV, ids.OTU, ids.LINEAGE)
_LEFTOVER = ids.pattern(r"\W*(\d.*|other.*|un(assigned|classified|known|identified).*|NA|rest)?")
_DOCUMENT = ids.pattern(r"(doc|document|text)[ _.-]?\d+")
_LOWER_CASE = re.compile(r"[a-z]+")


def likely_side(corner: str, rows: np.ndarray, columns: np.ndarray, given: str | None) -> str:
    """Where the samples seem to be, before the counts are known: "rows", "columns" or ""."""
    lean = bool(SAMPLE_WORD.fullmatch(corner)) - bool(FEATURE_WORD.fullmatch(corner))
    across, down = (featureness(pd.Index(ids.glance(names))) for names in (columns, rows))
    return given or ("", "rows", "columns")[int(np.sign(lean or across - down))]


def find_facts(
    names: np.ndarray,
    used: np.ndarray,
    text: np.ndarray,
    request: Request,
    *,
    are_features: bool,
    others: np.ndarray,
    strict: bool = False,
) -> np.ndarray:
    """A mask of the facts among `names`, which may be features or else are samples.

    Facts stand at either end. Among features they describe samples; among samples, where Treatment
    is a sample's name, they describe features. `others` names the other side. `strict` accepts
    only well-known names.
    """
    places = np.flatnonzero(used)
    numeric = names[used & ~text]
    is_vocabulary = len(numeric) > 50 and ids.share(numeric, _LOWER_CASE) > 0.9
    is_vocabulary |= ids.share(others, _DOCUMENT) > 0.5
    are_amplicons = not strict and (
        ids.share(numeric, *_AMPLICONS) > 0.5 or ids.share(numeric, ids.LINEAGE) > 0.1
    )

    def is_known(name: str) -> bool:
        if FEATURE_FACT.fullmatch(name) and not (strict and not are_features):
            return True
        return are_features and bool(SAMPLE_FACT.fullmatch(name)) and not _has_peers(name, names)

    def is_summary(i: int) -> bool:
        near = names[max(i - 4, 0) : i + 5] if SHORT_SUMMARY.fullmatch(names[i]) else [names[i]]
        kinds = (STATISTIC, DIVERSITY) if are_features else (STATISTIC,)
        return len(numeric) > 2 and any(kind.fullmatch(name) for kind in kinds for name in near)

    def is_stranger(name: str) -> bool:
        kinds = (*_AMPLICONS, ids.LATIN, _LEFTOVER, TOTAL)
        return are_amplicons and not any(kind.fullmatch(name) for kind in kinds)

    facts = np.zeros(len(names), dtype=bool)
    for run in () if is_vocabulary else (places, places[::-1]):
        # Whatever stands outside a text column such as Sex is no more a count than it is.
        near = run[: min(len(run) // 2, 30) * (are_features and not strict)]
        inner = max((k for k, i in enumerate(near) if text[i] and is_known(names[i])), default=0)
        for k, i in enumerate(run[:200]):
            facts[i] |= k < inner or is_known(names[i]) or is_summary(i) or is_stranger(names[i])
            passed = text[i] or TOTAL.fullmatch(names[i]) or names[i] in request.as_metadata
            if not (facts[i] or passed):
                break
    if (facts | text)[used].all():
        facts[:] = False
    index = pd.Index(names, dtype=object)
    return used & (facts | index.isin(request.as_metadata)) & ~index.isin(request.as_features)


def _has_peers(name: str, names: np.ndarray) -> bool:
    """Whether `Group A` is one of `Group B`, `Group C`, ..., and so is not a fact."""
    first, *rest = re.split(r"[ _.]", name, maxsplit=1)
    lead = name[: len(first) + 1]
    return bool(rest) and sum(other.startswith(lead) for other in names[:1000]) > 2
