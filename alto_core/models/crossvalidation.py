"""Score K = 1, 2, ... on unseen samples, until more topics stop helping.

Which Ks are scored depends on the table alone, so the suggested K does not depend on the range that
the user fits. A "deal" is one random division of the samples into folds, that is, one repeat of the
cross-validation.
"""

from collections.abc import Callable, Sequence
from itertools import product
from typing import TypeVar

import numpy as np
import pandas as pd

from ..tables.table import CountTable
from .folds import Folds, Scores, samples_dealt
from .gains import Span, explained_by, largest_supported_k, span_up_to
from .parallel import Checkpoint, carry_on, map_on_cores
from .settings import FitSettings
from .subjects import count_subjects

Result = TypeVar("Result")
# One fit to score: its K, the number of its deal, and its held-out fold.
Trial = tuple[int, int, int]

FOLDS = 5
# Scoring goes on until this many Ks in a row have added too little.
_PATIENCE = 3
# Small tables give noisy scores, so their cross-validation is repeated more often. The number of
# deals is a budget of non-zero cells, divided by the table's cells plus a fixed cost for each deal.
# That gives at most seven deals.
_CELL_BUDGET, _DEAL_OVERHEAD = 600_000, 80_000
# A table has topics if it passes either of two tests. The first is that up to four topics explain
# this share of all that can be predicted.
_PLAIN_SHARE, _PLAIN_K = 0.4, 4
# The second is that topics fitted to its two halves are at least this similar. The similarity is
# under 0.15 on noise, and 0.4 to 0.9 on most real tables. The other constants are the Ks, the
# number of deals and the number of shuffles with which it is measured.
_LEAST_LIKENESS, _LIKENESS_KS, _LIKENESS_DEALS, _SHUFFLES = 0.25, (2, 3, 6), 4, 10
# Only for showing progress, since how far the scoring goes is not known beforehand.
_TYPICAL_KS = 12
# A floor, in log-likelihood per count, on what there is to predict. Sampling noise alone leaves
# less than this, and a share of so little would be meaningless.
_NOTHING_TO_PREDICT = 0.01


def cross_validate(
    table: CountTable,
    settings: FitSettings,
    subject: str,
    *,
    threads: int | None = None,
    checkpoint: Checkpoint = carry_on,
) -> dict[str, np.ndarray]:
    """The arrays that `heldout.summarize` reads.

    "log_likelihood" and "chance" (K × subjects) and "size" are `Scores`, summed over each subject's
    samples and over the deals. With fewer subjects than folds, samples are dealt singly.
    """
    if np.count_nonzero(table.depths) < FOLDS:
        return {"log_likelihood": np.zeros((1, 0)), "size": np.zeros(0)}
    subject = subject if count_subjects(table, subject) >= FOLDS else ""
    scan = _Scan(table, settings, subject, threads, checkpoint)
    scan.score(min(2, scan.most_deals), extend_ks=False)
    if recurs := scan.explained_share() >= _PLAIN_SHARE or scan.likeness() >= _LEAST_LIKENESS:
        scan.score(len(scan.deals), extend_ks=True)
        if not scan.is_finished():
            scan.score(scan.most_deals, extend_ks=True)
    deals = range(len(scan.deals))
    owners = pd.factorize(scan.joined("subject", 1, deals))[0]
    return {
        **{
            name: np.array([np.bincount(owners, scan.joined(name, k, deals)) for k in scan.ks])
            for name in ("log_likelihood", "chance")
        },
        "size": np.bincount(owners, scan.joined("size", 1, deals)),
        "folds": np.array(scan.folds),
        "deals": np.array(len(deals)),
        "subject": np.array(subject),
        "recurs": np.array(recurs),
    }


class _Scan:
    """The scores so far, of every K in `ks` in every one of `deals`."""

    def __init__(
        self,
        table: CountTable,
        settings: FitSettings,
        subject: str,
        threads: int | None,
        checkpoint: Checkpoint,
    ) -> None:
        self._source, self._threads, self._checkpoint = (
            (table, settings, subject),
            threads,
            checkpoint,
        )
        self._max_k = largest_supported_k(table)
        # With under ten subjects, leave one out at a time: holding out two could remove every
        # sample of a topic.
        self.folds = n if (n := count_subjects(table, subject)) < 2 * FOLDS else FOLDS
        fitted = samples_dealt(table) * (self.folds - 1) // self.folds
        self._ceiling = min(self._max_k + _PATIENCE, fitted, int(np.count_nonzero(table.totals)))
        self._scores: dict[Trial, Scores] = {}
        self.most_deals = max(1, round(_CELL_BUDGET / (table.counts.nnz + _DEAL_OVERHEAD)))
        self.deals: list[Folds] = []
        self.ks = range(1, min(2 * _PATIENCE, self._ceiling) + 1)

    def score(self, n_deals: int, extend_ks: bool) -> None:
        """Score `n_deals` deals. With `extend_ks`, add larger Ks for as long as they help."""
        self.deals += [Folds(*self._source, self.folds, d) for d in range(len(self.deals), n_deals)]
        deals = range(n_deals)

        def score_one(trial: Trial, stop: Checkpoint) -> None:
            k, deal, fold = trial
            self._scores[trial] = self.deals[deal].score(k, fold, stop)

        while True:
            trials = product(self.ks, deals, range(self.folds))
            self._on_cores(score_one, [trial for trial in trials if trial not in self._scores])
            wanted = min(self._span(deals).last + _PATIENCE, self._ceiling)
            if not extend_ks or wanted <= self.ks[-1]:
                return
            self.ks = range(1, wanted + 1)

    def is_finished(self) -> bool:
        """Whether each deal alone gives the same clear answer, so that more would not change it."""
        first, *others = {self._span([deal]) for deal in range(len(self.deals))}
        return first.is_clear and not others

    def joined(self, name: str, k: int, deals: Sequence[int]) -> np.ndarray:
        folds = product(deals, range(self.folds))
        return np.concatenate([self._scores[k, deal, fold][name] for deal, fold in folds])

    def explained_share(self) -> float:
        """The most that a few topics explain, of all that can be predicted of a sample."""
        deals = range(len(self.deals))
        explained, left = (
            self._explained(deals)[:_PLAIN_K],
            self._per_count("left", deals)[:_PLAIN_K],
        )
        return float((explained / np.maximum(np.abs(explained) + left, _NOTHING_TO_PREDICT)).max())

    def likeness(self) -> float:
        """How alike the topics of two halves are, in the way that they depart from the average.

        More topics predict even noise a little better, so gains alone do not show that a table has
        topics. This is the mean cosine between paired topics, less what it is with the features
        shuffled, at the K where that is highest.
        """
        from scipy.optimize import linear_sum_assignment

        deals = [Folds(*self._source, 2, d) for d in range(min(self.most_deals, _LIKENESS_DEALS))]
        ks = sorted({min(k, self._max_k) for k in _LIKENESS_KS})

        def departures(trial: Trial, stop: Checkpoint) -> np.ndarray:
            k, deal, half = trial
            rows = np.sqrt(deals[deal].fit(k, half, stop).beta) - np.sqrt(deals[deal].pooled(half))
            return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)

        found = self._on_cores(departures, list(product(ks, range(len(deals)), (0, 1))))
        rng, means = np.random.default_rng(0), []

        def mean_cosine(one: np.ndarray, other: np.ndarray) -> float:
            cosines = one @ other.T
            return cosines[linear_sum_assignment(-cosines)].mean()

        for one, other in zip(found[::2], found[1::2], strict=True):
            shuffled = [mean_cosine(one, rng.permutation(other, axis=1)) for _ in range(_SHUFFLES)]
            means.append(mean_cosine(one, other) - np.mean(shuffled))
        return float(np.reshape(means, (len(ks), -1)).mean(axis=1).max())

    def _span(self, deals: Sequence[int]) -> Span:
        return span_up_to(self._max_k, self._explained(deals))

    def _explained(self, deals: Sequence[int]) -> np.ndarray:
        levels, chances = (self._per_count(name, deals) for name in ("log_likelihood", "chance"))
        return explained_by(np.array(self.ks), levels, chances)

    def _per_count(self, name: str, deals: Sequence[int]) -> np.ndarray:
        sums = np.array([self.joined(name, k, deals).sum() for k in self.ks])
        return sums / max(self.joined("size", 1, deals).sum(), 1)

    def _on_cores(
        self, work: Callable[[Trial, Checkpoint], Result], trials: list[Trial]
    ) -> list[Result]:
        def report(_: Result) -> None:
            self._checkpoint(
                np.tanh(len(self._scores) / (_TYPICAL_KS * self.folds * self.most_deals))
            )

        return map_on_cores(work, trials, threads=self._threads, progress=report)
