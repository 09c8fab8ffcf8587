"""How well each K predicts samples that it has not seen, and what the rule makes of that."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..tables.table import CountTable
from .crossvalidation import cross_validate
from .folds import samples_dealt
from .gains import Span, explained_by, largest_supported_k, span_up_to
from .settings import FitSettings


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`scores` has a row for each K from 1: n_topics, perplexity, gain, gain_se, explained, added.

    `gain` is the fall in log perplexity from the row before, and `gain_se` its standard error over
    subjects. `explained` sums the gains so far, less what as many topics would gain by chance, and
    `added` is the share by which it rose. `n_samples` of the table's
    `n_available` samples with counts were dealt into `folds`, `deals` times, keeping together those
    of one `subject`, if that names a column. `recurs` says whether the table has topics at
    all. `max_k` is the largest K that the table can support.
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
    """`cross_validate` and `summarize` in one."""
    return summarize(table, cross_validate(table, settings, subject, threads=threads))


def summarize(table: CountTable, arrays: Mapping[str, np.ndarray]) -> HeldOut | None:
    """Of `cross_validate`'s arrays, which sum over each subject. None if too few were scored."""
    logs, size = arrays["log_likelihood"], arrays["size"]
    if (n := np.count_nonzero(size)) < 2:
        return None
    # Subjects differ far more than models do, so each is compared with itself.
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
