"""The choices that `prepare` applies. `alto --help` reads this, so it does not import NumPy."""

import math
from dataclasses import dataclass, field
from datetime import date
from numbers import Real
from typing import Any

from ..errors import InputError
from ..options import option

RANKINGS = ("abundant", "variable")
STOP_WORDS = ("english", "none")
WORD_FILTERS = ("stop_words", "min_documents", "max_prevalence")
SHARES_OF = ("whole", "rest")


@dataclass(frozen=True)
class Preparation:
    """The steps, in the order in which they apply. By default only empty rows and columns go.

    `keep` maps a metadata column to the values whose samples stay. `exclude` names features by
    ID, readable name or a taxon at any rank. `rank` collapses features to that taxonomic rank.
    `min_depth` is the smallest total of a sample that stays, and `min_prevalence` the smallest
    share of samples in which a feature occurs. `top` keeps that many features, the most "abundant"
    or the most "variable" (`top_by`). `depth` scales each sample to that total, in whole counts.
    Topics' shares are of the "whole" sample, excluded features included, or of the "rest".

    `stop_words`, `min_documents` and `max_prevalence` apply only to the words of documents, before
    `min_depth`. Their defaults do remove words: see `unfiltered`.
    """

    keep: dict[str, tuple[str, ...]] = field(
        default_factory=dict,
        metadata=option("Keep only the samples with this value.", metavar="COLUMN=VALUE"),
    )
    exclude: tuple[str, ...] = field(
        default=(), metadata=option("Leave out a feature or taxon.", metavar="NAME")
    )
    rank: str | None = field(
        default=None, metadata=option("Collapse features to this taxonomic rank.")
    )
    min_depth: float = field(
        default=0.0, metadata=option("Leave out samples whose total is less than this.")
    )
    min_prevalence: float = field(
        default=0.0,
        metadata=option("Leave out features found in less than this share of samples (0-1)."),
    )
    top: int | None = field(
        default=None,
        metadata=option("Keep the N most abundant or variable features.", metavar="N"),
    )
    top_by: str = field(
        default=RANKINGS[0], metadata=option("How --top ranks features.", values=RANKINGS)
    )
    depth: int | None = field(default=None, metadata=option("Scale every sample to this total."))
    shares_of: str = field(
        default=SHARES_OF[0],
        metadata=option(
            "Whether topics' shares are of the whole sample, or of the rest after --exclude. "
            "Use rest for contaminants.",
            values=SHARES_OF,
        ),
    )
    stop_words: str = field(
        default=STOP_WORDS[0],
        metadata=option("For documents: the stop words to leave out.", values=STOP_WORDS),
    )
    min_documents: int = field(
        default=2,
        metadata=option("For documents: leave out words found in fewer than N.", metavar="N"),
    )
    max_prevalence: float = field(
        default=1.0,
        metadata=option("For documents: leave out words found in more than this share (0-1)."),
    )

    def __post_init__(self) -> None:
        keep = {column: _texts(values) for column, values in self.keep.items()}
        object.__setattr__(self, "keep", keep)
        object.__setattr__(self, "exclude", _texts(self.exclude))
        if not _within(self.min_depth, 0, math.inf):
            raise InputError("The minimum sample total must be a number from 0 up.")
        if not _within(self.min_prevalence, 0, 1):
            raise InputError("The minimum prevalence is a share of samples, from 0 to 1 (100%).")
        for name in ("min_depth", "min_prevalence"):  # JSON cannot hold NumPy's numbers.
            object.__setattr__(self, name, float(getattr(self, name)))
        for name, words in (("top", "The number of features to keep"), ("depth", "The total")):
            if (value := getattr(self, name)) is not None:
                if not _within(value, 2, 1e9) or value % 1:
                    raise InputError(f"{words} must be a whole number from 2 to a billion.")
                object.__setattr__(self, name, int(value))
        if self.stop_words not in STOP_WORDS:
            raise InputError(f"stop_words must be english or none, not {self.stop_words!r}.")
        if not _within(self.min_documents, 1, 1e9) or self.min_documents % 1:
            raise InputError("The fewest documents for a word must be a whole number from 1 up.")
        object.__setattr__(self, "min_documents", int(self.min_documents))
        if not _within(self.max_prevalence, 1e-9, 1):
            raise InputError("The maximum prevalence is a share of documents, up to 1 (100%).")
        if self.top_by not in RANKINGS:
            raise InputError(f"top_by must be {' or '.join(RANKINGS)}, not {self.top_by!r}.")
        if self.shares_of not in SHARES_OF:
            raise InputError(f"shares_of must be {' or '.join(SHARES_OF)}, not {self.shares_of!r}.")


def unfiltered(is_text: bool) -> Preparation:
    """The preparation that removes only empty rows and columns."""
    return Preparation(stop_words="none", min_documents=1) if is_text else Preparation()


def _texts(values: Any) -> tuple[str, ...]:
    values = [values] if isinstance(values, str | Real | date) else values
    return tuple(map(_text, values))


def _text(value: Any) -> str:
    from .column_types import value_text  # Imported late, because it loads pandas.

    return value_text(value)


def _within(value: Any, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= float(value) <= high
