"""Summarise how well each K predicts held-out samples."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..tables.holding import remainder
from ..tables.table import CountTable
from .crossvalidation import cross_validate
from .folds import samples_dealt
from .gains import Span, explained_by, largest_supported_k, span_up_to
from .settings import FitSettings


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The results of cross-validation.

    `scores` has a row for each K from 1, with the columns n_topics, perplexity, gain, gain_se,
    explained and added. `gain` is the fall in log perplexity from the row before, and `gain_se` is
    its standard error over subjects. `explained` sums the gains so far, less what as many topics
    would gain by chance. `added` is the share by which `explained` rose.

    Of the table's `n_available` samples with counts, `n_samples` were divided into `folds` folds,
    and this was repeated `deals` times. If `subject` names a column, each subject's samples were
    kept in one fold. `recurs` says whether the table has topics at all, and `max_k` is the largest
    K that it can support.
    """

    scores: pd.DataFrame = field(repr=False)
    n_samples: int
    n_available: int
    folds: int
    deals: int
    subject: str
    recurs: bool
    max_k: int

    @property
    def span(self) -> Span:
        found = span_up_to(self.max_k, self.scores["explained"].to_numpy())
        return found if self.recurs else Span(1, 1, False)


def score_table(
    table: CountTable, settings: FitSettings, subject: str, threads: int | None = None
) -> HeldOut | None:
    """`cross_validate` and `summarize` in one, for the counts that are not held."""
    rest = remainder(table, settings.hold)
    return summarize(rest, cross_validate(rest, settings.without_hold, subject, threads=threads))


def summarize(table: CountTable, arrays: Mapping[str, np.ndarray]) -> HeldOut | None:
    """Summarise the arrays from `cross_validate`. None if under two subjects were scored."""
    logs, size = arrays["log_likelihood"], arrays["size"]
    if (n := np.count_nonzero(size)) < 2:
        return None
    # Subjects differ far more than models do, so the standard error comes from each subject's own
    # change between one K and the next.
    steps = np.diff(logs, axis=0, prepend=np.nan)
    gain, level = steps.sum(axis=1) / size.sum(), logs.sum(axis=1) / size.sum()
    residuals = steps - gain[:, None] * size
    ks = np.arange(len(logs)) + 1
    explained = explained_by(ks, level, arrays["chance"].sum(axis=1) / size.sum())
    before = np.r_[np.nan, explained[:-1]]
    frame = pd.DataFrame(
        {
            "n_topics": ks,
            "perplexity": np.exp(-level),
            "gain": gain,
            "gain_se": np.sqrt((residuals**2).sum(axis=1) * n / (n - 1)) / size.sum(),
            "explained": explained,
            "added": explained / np.where(before > 0, before, np.nan) - 1,
        }
    )
    return HeldOut(
        frame,
        samples_dealt(table),
        int(np.count_nonzero(table.depths)),
        int(arrays["folds"]),
        int(arrays["deals"]),
        str(arrays["subject"]),
        bool(arrays["recurs"]),
        largest_supported_k(table),
    )
