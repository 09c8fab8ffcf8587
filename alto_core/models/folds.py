"""Fit topics to some samples, and score them on the others.

Half of each held-out sample's counts give its memberships, and the other half is scored. Holding
out counts of the fitted samples instead would reward topics that learn one sample's noise.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ..tables.table import CountTable
from .batches import Batches
from .ensemble import Fitter
from .inference import infer_gamma, infer_in_batches
from .likelihood import fitted_probabilities
from .model_types import MAX_COUNTS
from .parallel import Checkpoint, carry_on
from .scale import NOMINAL_DEPTH
from .settings import FitSettings
from .subjects import subject_codes

# Scores are averaged over many fits, so each fit gets only this share of the search effort of a
# model that is shown to the user.
_EFFORT = 0.07
# A larger table gives a random subset of its samples to each deal.
_MAX_SAMPLES, _MAX_CELLS, _MIN_SAMPLES = 10_000, 3_000_000, 500
# Every prediction mixes in this share of the table's overall composition, so that no count has
# probability zero.
_POOLED_SHARE = 1e-3
# To estimate what is left to predict, a sample's own counts are mixed with the model's prediction,
# weighted as this many counts. The weight that predicts best is used.
_WEIGHTS = (30, 300, 3000)
# Every sample has variation of its own, so any further topic predicts a little by chance. On
# simulated noise, that gain is about 1.5 times what is left to predict, divided by the number of
# features.
_CHANCE = 2.0

# For each held-out sample: "log_likelihood", the sum over its scored half, that half's "size", what
# is "left" to predict, what a topic would add by "chance", and the number of its "subject".
Scores = dict[str, np.ndarray]


class Topics(NamedTuple):
    """What a fit passes on to samples that it has not seen."""

    beta: np.ndarray
    batches: Batches | None


def samples_dealt(table: CountTable) -> int:
    """How many of the table's samples one cross-validation uses."""
    n = int(np.count_nonzero(table.depths))
    return min(n, _MAX_SAMPLES, max(_MIN_SAMPLES, int(n * _MAX_CELLS / table.counts.nnz)))


class Folds:
    """One random division of a table's samples into folds, set by the seed and `deal`.

    Samples with the same value in the column `subject` share a fold, so there must be at least
    `folds` subjects. Several threads may call the methods at once. With held taxa, pass the
    table's remainder and the settings `without_hold`.
    """

    def __init__(
        self, table: CountTable, settings: FitSettings, subject: str, folds: int, deal: int = 0
    ) -> None:
        rng = np.random.default_rng([settings.seed, 0, folds, deal])
        self._settings = replace(settings, starts=None, seed=int(rng.integers(2**32)))
        rows = rng.permutation(np.flatnonzero(table.depths))[: samples_dealt(table)]
        counts = table.counts[rows]
        values = counts.data.astype(np.float64)
        if not table.is_counts or table.depths.sum() > MAX_COUNTS:
            # Only whole counts can be split in half, so scale the values to the nominal depth and
            # round them at random. Huge values are scaled too, because every large float looks
            # whole.
            values = values * (NOMINAL_DEPTH / table.depths[rows].mean())
            values = np.floor(values + rng.random(len(values)))
        half = rng.binomial(values.astype(np.int64), 0.5)
        whole, self._shown, self._hidden = (
            _with_values(counts, part) for part in (values, half, values - half)
        )
        self._subjects = subject_codes(table, subject)[rows]
        self._fold = pd.factorize(self._subjects)[0] % folds
        self._batches = Batches.of(table, settings.batch).take(rows) if settings.batch else None
        self._training = [
            self._table(whole, table.samples[rows], table.features, self._fold != fold)
            for fold in range(folds)
        ]

    def _table(
        self, counts: sparse.csr_array, samples: pd.Index, features: pd.Index, kept: np.ndarray
    ) -> CountTable:
        """Some of the samples, with no metadata but their batches."""
        table = CountTable(counts[kept], samples[kept], features)
        if self._batches is None:
            return table
        names = self._batches.names[self._batches.codes[kept]]
        return replace(table, metadata=pd.DataFrame({self._settings.batch: names}, table.samples))

    def pooled(self, fold: int) -> np.ndarray:
        """The features' shares of the samples that are fitted when `fold` is held out."""
        totals = self._training[fold].totals
        return totals / max(totals.sum(), 1)

    def score(self, k: int, fold: int, checkpoint: Checkpoint = carry_on) -> Scores:
        """Fit K topics without one fold, and score that fold."""
        return self.judge(self.fit(k, fold, checkpoint), fold, checkpoint)

    def fit(self, k: int, fold: int, checkpoint: Checkpoint) -> Topics:
        """The topics fitted without one fold: flat if too little is left."""
        training = self._training[fold]
        if _is_too_small(training):
            return Topics(np.full((k, len(training.features)), 1 / len(training.features)), None)
        model = Fitter(training, self._settings, _EFFORT, check=False).fit(k, fold, checkpoint)
        return Topics(model.beta, model.batches)

    def judge(
        self, topics: Topics, fold: int, checkpoint: Checkpoint, limit: int | None = None
    ) -> Scores:
        """Score up to `limit` samples of a fold, on the features that the other folds have."""
        held, training = np.flatnonzero(self._fold == fold)[:limit], self._training[fold]
        owners = {"subject": self._subjects[held]}
        if _is_too_small(training):
            return (
                dict.fromkeys(("log_likelihood", "left", "chance", "size"), np.zeros(len(held)))
                | owners
            )
        beta = (1 - _POOLED_SHARE) * topics.beta + _POOLED_SHARE * self.pooled(fold)
        # NMF's memberships are inferred with a prior too. Without one, a topic that is missing from
        # the shown half would get exactly zero weight.
        settings: dict[str, Any] = {
            "gamma_prior": self._settings.gamma_prior,
            "checkpoint": checkpoint,
        }
        seen, batches = training.totals > 0, None
        if self._batches is None or topics.batches is None:
            gamma = infer_gamma(self._shown[held], beta, **settings)
        else:
            new = self._batches.take(held)
            gamma, batches = infer_in_batches(
                self._shown[held], beta, new, topics.batches, **settings
            )
            batches = replace(batches, factors=batches.factors[:, seen])
        shown, hidden = self._shown[held][:, seen], self._hidden[held][:, seen]
        fitted = fitted_probabilities(hidden, gamma, beta[:, seen], batches)
        logs = _log_likelihoods(hidden, fitted)
        left = np.maximum(_best_with_own_counts(shown, hidden, fitted) - logs, 0)
        return {
            "log_likelihood": logs,
            "left": left,
            "chance": _CHANCE * left / np.count_nonzero(seen),
            "size": hidden.sum(axis=1),
            **owners,
        }


def _log_likelihoods(counts: sparse.csr_array, probabilities: np.ndarray) -> np.ndarray:
    return _with_values(counts, counts.data * np.log(probabilities)).sum(axis=1)


def _best_with_own_counts(
    shown: sparse.csr_array, hidden: sparse.csr_array, fitted: np.ndarray
) -> np.ndarray:
    """How well each sample's hidden half is predicted once its shown half is mixed in."""
    own = (shown.multiply(hidden.astype(bool)) + hidden).data - hidden.data
    depths = np.repeat(shown.sum(axis=1), np.diff(hidden.indptr))
    mixtures = ((own + weight * fitted) / (depths + weight) for weight in _WEIGHTS)
    return np.max([_log_likelihoods(hidden, mixture) for mixture in mixtures], axis=0)


def _is_too_small(table: CountTable) -> bool:
    return bool(min(np.count_nonzero(table.totals), np.count_nonzero(table.depths)) < 2)


def _with_values(counts: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    cells = (values, counts.indices, counts.indptr)
    result = sparse.csr_array(cells, shape=counts.shape, dtype=np.float64, copy=True)
    result.eliminate_zeros()
    result.sort_indices()
    return result
