"""The features that mark each topic: fold changes against the other topics, and their tests."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import rel_entr

from ..arguments import public
from ..errors import InputError
from ..models.inference import infer_gamma
from ..models.model import TopicModel
from ..models.parallel import Checkpoint, carry_on
from ..models.subjects import subject_codes
from ..readers.objects import TableLike, as_table
from ..tables.prepare import as_fitted
from ..tables.table import CountTable
from .association import FALSE_DISCOVERY_RATE, q_values
from .features import overall_shares
from .fold_changes import fitted_changes, fold_changes
from .subject import subject_or_likely

# A marker is significant, and at least twice as abundant in its topic as in the others.
MIN_LOG2_FOLD_CHANGE = 1.0
REFIT_PASSES = 60
_COLUMNS = ("log2_fold_change", "low", "high", "q", "p")
# Features of an unknown kind are treated like genes if there are this many.
_MANY_FEATURES = 1000
# The tests take about 40 bytes a non-zero cell, so a table past both of these gives a random part.
_MOST_CELLS, _LEAST_SAMPLES = 10_000_000, 30_000


@public
def markers(table: TableLike, model: TopicModel, *, subject: str | None = None) -> pd.DataFrame:
    """Compare every feature's share of each topic with its share of the other topics.

    Counts are regressed on the memberships, so a sample may be a mixture of topics. The errors
    allow for overdispersion and for subjects. A feature is significant only if it also follows
    memberships that were fitted again without it. See docs/topics.md.

    Parameters
    ----------
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The table that the model was fitted to.
    model : TopicModel
        The model whose topics to describe.
    subject : str, optional
        The metadata column that says whose sample it is, such as the donor of a cell. By default
        the likely one is used, and "" treats samples as independent.

    Returns
    -------
    DataFrame
        A row for each topic and feature: k, feature, log2_fold_change, the `low` and `high` ends
        of its 95% interval, q, p and the feature's id. q is Benjamini and Hochberg's adjustment of
        p within the topic. Each topic's rows are in order of falling `low`, so its best markers
        come first.

    Examples
    --------
    >>> import alto_core as alto
    >>> drawn = alto.simulate(n_samples=100, n_features=200, k=3)
    >>> found = alto.markers(drawn.table, drawn.truth, subject="")
    >>> found.groupby("k").head(1)["log2_fold_change"].gt(1).tolist()
    [True, True, True]
    """
    table = as_fitted(as_table(table), model.recipe)
    subject = subject_or_likely(table.metadata, subject)
    return marker_table(marker_statistics(table, model, subject), table)


def has_markers(table: CountTable) -> bool:
    """Whether markers are shown and exported for this table. `markers` itself takes any table."""
    noun = table.feature_noun
    return noun == "genes" or (noun == "features" and len(table.features) >= _MANY_FEATURES)


def is_marker(
    found: pd.DataFrame,
    max_q: float = FALSE_DISCOVERY_RATE,
    min_log2_fold_change: float = MIN_LOG2_FOLD_CHANGE,
) -> pd.Series:
    change = found["log2_fold_change"]
    return (found["q"] <= max_q) & (change > 0) & (change >= min_log2_fold_change)


def check_model(table: CountTable, model: TopicModel) -> None:
    axes = (model.samples, table.samples), (model.features, table.features)
    if (len(model.gamma), model.beta.shape[1]) != table.counts.shape or any(
        ids is not None and not own.equals(pd.Index(ids)) for ids, own in axes
    ):
        raise InputError(
            f"Model {model.name} was fitted to other samples or features. Pass its own table."
        )
    if model.n_topics == 1:
        raise InputError("One topic has no others to be compared with. Choose a larger K.")
    if len(table.features) < 2 or np.count_nonzero(table.depths) <= model.n_topics:
        raise InputError("Markers need more samples than topics, and at least two features.")


def marker_statistics(
    table: CountTable, model: TopicModel, subject: str, checkpoint: Checkpoint = carry_on
) -> dict[str, np.ndarray]:
    """The numeric columns of `markers`, each as features × topics."""
    check_model(table, model)
    kept = _tested_rows(table)
    subjects = np.unique(subject_codes(table, subject)[kept], return_inverse=True)[1]
    if not subjects.any():
        raise InputError(f"All samples have the same {subject}, so it cannot be the subject.")
    counts = (table.counts if kept.all() else table.counts[kept]).astype(np.float64)
    # In a table of proportions or normalised values, the smallest value stands for one count.
    unit = 1 if table.is_counts else counts.data.min()
    if batches := model.batches:
        codes = np.repeat(batches.codes[kept], np.diff(counts.indptr))
        counts.data = counts.data / batches.factors[codes, counts.indices]
    depths = counts.sum(axis=1) / unit
    shape = len(table.features), model.n_topics
    found = {name: np.empty(shape) for name in _COLUMNS}
    # If a topic holds two cell types, the regression may part them by giving one type's genes to an
    # unrelated topic, and a negative share to a third. The model's own topics cannot do that.
    in_model = fitted_changes(model.beta, depths @ model.gamma[kept])
    # Memberships follow the noise of the features that they were fitted to, and most of all where
    # K is too large. So each half of the features is also tested on memberships from the other.
    halves = [(columns, counts[:, columns]) for columns in _halves(model)]
    for (columns, tested), (others, fitted) in (halves, halves[::-1]):
        refitted = _refitted_gamma(fitted, model, others, checkpoint)
        own, held_out = (
            fold_changes(tested if unit == 1 else tested / unit, depths, gamma, subjects)
            for gamma in (model.gamma[kept], refitted)
        )
        both = own.checked_by(held_out).agreeing_with(in_model[columns])
        found["log2_fold_change"][columns], found["p"][columns] = both.estimate, both.p
        found["low"][columns], found["high"][columns] = both.low, both.high
    found["q"] = np.column_stack([q_values(column) for column in found["p"].T])
    return found


def _samples_tested(table: CountTable) -> int:
    """How many samples the tests use: all that have counts, or a random part of a huge table."""
    n = int(np.count_nonzero(table.depths))
    return min(n, max(_LEAST_SAMPLES, n * _MOST_CELLS // table.counts.nnz))


def part_note(table: CountTable) -> str:
    """A sentence to say that the tests use only some samples, or ""."""
    tested, n = _samples_tested(table), np.count_nonzero(table.depths)
    return f"The tests used a random {tested:,} of the {n:,} samples." if tested < n else ""


def _tested_rows(table: CountTable) -> np.ndarray:
    rows = np.random.default_rng(0).permutation(np.flatnonzero(table.depths))
    return np.isin(np.arange(len(table.samples)), rows[: _samples_tested(table)])


def marker_table(statistics: Mapping[str, np.ndarray], table: CountTable) -> pd.DataFrame:
    order = np.argsort(-statistics["low"], axis=0, kind="stable")
    features = order.ravel("F")
    return pd.DataFrame(
        {
            "k": np.repeat(np.arange(1, order.shape[1] + 1), len(order)),
            "feature": table.labels[features],
            **{n: np.take_along_axis(statistics[n], order, axis=0).ravel("F") for n in _COLUMNS},
            "id": table.features[features],
        }
    )


def _halves(model: TopicModel) -> list[np.ndarray]:
    """Deal out the features in turn, so that each half gets an equal part of each topic's best."""
    scores = rel_entr(model.beta, overall_shares(model) + 1e-300)
    order = np.lexsort((-scores.max(axis=0), scores.argmax(axis=0)))
    return [np.sort(order[start::2]) for start in (0, 1)]


def _refitted_gamma(
    counts: sparse.csr_array, model: TopicModel, columns: np.ndarray, checkpoint: Checkpoint
) -> np.ndarray:
    """Memberships from the `counts` of these columns alone, starting from the model's topics."""
    beta = model.beta[:, columns] + 1e-12
    parts = beta.sum(axis=1)
    gamma = infer_gamma(
        counts,
        beta / parts[:, None],
        refit_passes=REFIT_PASSES,
        checkpoint=checkpoint,
        **asdict(model.settings.without_hold),
    )
    # These are shares of the half's counts. A topic with less of itself there is a larger share of
    # all counts. The floor is for a topic that has next to nothing there.
    gamma = gamma / np.maximum(parts, 0.01)
    return gamma / gamma.sum(axis=1, keepdims=True)
