"""How well each K predicts samples that it has not seen.

Topics are fitted to four fifths of the samples. Half of each other sample's counts give its
memberships, and the other half is scored. Holding out counts of the fitted samples instead would
reward topics that learn one sample's noise.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import sparse

from ..tables.table import CountTable
from .ensemble import MAX_TOTAL, Fitter
from .inference import infer_gamma
from .likelihood import fitted_probabilities
from .parallel import Checkpoint, carry_on
from .scale import NOMINAL_DEPTH
from .settings import FitSettings
from .subjects import subject_codes

FOLDS = 5
_MAX_STARTS = 4
# Five folds of a quarter of the samples hold as many cells as the table does.
_SHARE = 1 / (FOLDS - 1)
_FREE_CELLS, _MIN_SAMPLES, _MAX_SAMPLES = 50_000, 250, 5_000
# The pooled table's part in every prediction, so that no count is held impossible.
_POOLED_SHARE = 1e-3

# For each held-out sample: "log_likelihood", the sum over its scored half, and that half's "size".
# Where there are subjects, "subject" numbers them.
Scores = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`scores` has a row for each K: n_topics, perplexity, gain, gain_se.

    `gain` is the fall in log perplexity from the row before, and `gain_se` its standard error over
    subjects. `n_samples` of the table's `n_available` samples with counts were scored.
    """

    scores: pd.DataFrame = field(repr=False)
    n_samples: int
    n_available: int


def scored_ks(ks: Iterable[int]) -> list[int]:
    """`ks`, with K = 1 and the K below them, which show whether their range starts too high."""
    sizes = set(ks)
    return sorted(sizes | {1, max(min(sizes) - 1, 1)})


def trials(table: CountTable, ks: Sequence[int]) -> list[tuple[int, int]]:
    """The (K, fold) pairs that judge `ks`: none if there is no choice, or too few samples."""
    if len(set(ks)) < 2 or np.count_nonzero(table.depths) < FOLDS:
        return []
    return [(k, fold) for k in scored_ks(ks) for fold in range(FOLDS)]


class Folds:
    """A table's samples dealt into folds, by the seed alone. Threads may score at once.

    Samples that agree in the column `subject` share a fold, if that leaves no fold empty. At most
    `limit` samples are dealt: by default, as many as cost about one fit of the whole table.
    """

    def __init__(
        self,
        table: CountTable,
        settings: FitSettings,
        subject: str = "",
        *,
        folds: int = FOLDS,
        limit: int | None = None,
    ) -> None:
        self._settings = replace(settings, starts=min(settings.starts, _MAX_STARTS))
        rng = np.random.default_rng([settings.seed, 0])
        rows = rng.permutation(np.flatnonzero(table.depths))
        affordable = len(rows) * max(_SHARE, _FREE_CELLS / table.counts.nnz)
        rows = rows[: limit or int(np.clip(affordable, _MIN_SAMPLES, _MAX_SAMPLES))]
        counts = table.counts[rows]
        values = counts.data.astype(np.float64)
        if not table.is_counts or table.depths.sum() > MAX_TOTAL:
            # Only whole counts can be halved. Floats are all whole once they are large enough.
            values = values * (NOMINAL_DEPTH / table.depths[rows].mean())
            values = np.floor(values + rng.random(len(values)))
        half = rng.binomial(values.astype(np.int64), 0.5)
        whole, self._shown, self._hidden = (
            _with_values(counts, part) for part in (values, half, values - half)
        )
        owners = pd.factorize(subject_codes(table, subject)[rows])[0]
        self._owners = owners if folds <= owners.max() + 1 < len(rows) else None
        self._fold = (np.arange(len(rows)) if self._owners is None else owners) % folds
        self._rests = [
            CountTable(whole[kept], table.samples[rows[kept]], table.features)
            for kept in (self._fold != fold for fold in range(folds))
        ]

    def score(self, k: int, fold: int, checkpoint: Checkpoint = carry_on) -> Scores:
        """Fit K topics without one fold, and score that fold."""
        return self.judge(self.fit(k, fold, checkpoint)[1], fold, checkpoint)

    def fit(self, k: int, fold: int, checkpoint: Checkpoint) -> tuple[np.ndarray, np.ndarray]:
        """The shares (K) and beta (K × V) fitted without one fold: flat if too little is left."""
        rest = self._rests[fold]
        if _is_too_small(rest):
            return np.full(k, 1 / k), np.full((k, len(rest.features)), 1 / len(rest.features))
        model = Fitter(rest, self._settings).fit(k, fold, checkpoint)
        return model.gamma.mean(axis=0), model.beta

    def judge(
        self, beta: np.ndarray, fold: int, checkpoint: Checkpoint, limit: int | None = None
    ) -> Scores:
        """Score up to `limit` samples of a fold, on the features that the other folds have."""
        held, rest = np.flatnonzero(self._fold == fold)[:limit], self._rests[fold]
        owners = {} if self._owners is None else {"subject": self._owners[held]}
        if _is_too_small(rest):
            return {"log_likelihood": np.zeros(len(held)), "size": np.zeros(len(held)), **owners}
        beta = (1 - _POOLED_SHARE) * beta + _POOLED_SHARE * rest.totals / rest.totals.sum()
        # NMF's topics too are scored with a prior, or half a sample could rule a topic out.
        gamma = infer_gamma(
            self._shown[held], beta, gamma_prior=self._settings.gamma_prior, checkpoint=checkpoint
        )
        seen = rest.totals > 0
        hidden = self._hidden[held][:, seen]
        logs = hidden.data * np.log(fitted_probabilities(hidden, gamma, beta[:, seen]))
        return {
            "log_likelihood": _with_values(hidden, logs).sum(axis=1),
            "size": hidden.sum(axis=1),
            **owners,
        }


def summarize(
    table: CountTable, pairs: Sequence[tuple[int, int]], scores: Sequence[Mapping[str, np.ndarray]]
) -> HeldOut | None:
    """Join the `Folds.score` of each of `trials`. None if too few samples could be scored."""
    if not pairs:
        return None
    ks = list(dict.fromkeys(k for k, _ in pairs))
    first = scores[: len(pairs) // len(ks)]
    size = np.concatenate([score["size"] for score in first])
    owners = np.arange(len(size))
    if "subject" in first[0]:
        owners = np.concatenate([score["subject"] for score in first])
    logs = np.concatenate([score["log_likelihood"] for score in scores]).reshape(len(ks), -1)
    if (n := len(np.unique(owners[size > 0]))) < 2:
        return None
    # Samples differ far more than models do, so each is compared with itself.
    steps = np.diff(logs, axis=0, prepend=np.nan)
    gain = steps.sum(axis=1) / size.sum()
    residuals = np.array([np.bincount(owners, row) for row in steps - gain[:, None] * size])
    frame = pd.DataFrame(
        {
            "n_topics": ks,
            "perplexity": np.exp(-logs.sum(axis=1) / size.sum()),
            "gain": gain,
            "gain_se": np.sqrt((residuals**2).sum(axis=1) * n / (n - 1)) / size.sum(),
        }
    )
    return HeldOut(frame, len(size), int(np.count_nonzero(table.depths)))


def _is_too_small(table: CountTable) -> bool:
    return bool(min(np.count_nonzero(table.totals), np.count_nonzero(table.depths)) < 2)


def _with_values(counts: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    cells = (values, counts.indices, counts.indptr)
    result = sparse.csr_array(cells, shape=counts.shape, dtype=np.float64, copy=True)
    result.eliminate_zeros()
    return result
