"""How far each sample's observed composition is from the one that a model fits to it."""

from itertools import count

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import entr, gammaln

from ..arguments import public
from ..errors import InputError
from ..models.held import fitted_part, held_features
from ..models.likelihood import fitted_probabilities
from ..models.model import TopicModel
from ..models.parallel import Checkpoint, carry_on, map_on_cores
from ..tables.holding import emptied
from ..tables.table import CountTable

# Small enough that a block's arrays stay in the processor's cache.
_BLOCK_CELLS = 50_000
_MIN_WINDOW = 21


@public
def misfit(table: CountTable, model: TopicModel, progress: Checkpoint = carry_on) -> np.ndarray:
    """Measure the share of each sample that a model puts on the wrong features.

    This is the total variation distance between the observed and fitted compositions, less the
    distance that drawing that many counts from the fitted one would give. A sample that follows the
    model scores about 0 (a little either side), however shallow or diverse it is. Values that are
    not counts get no such allowance.

    Parameters
    ----------
    table : CountTable
        The table that was fitted.
    model : TopicModel
        The fitted model.
    progress : callable, optional
        Called as the work goes on. It may raise to stop it.

    Returns
    -------
    ndarray
        A score for each sample. Empty samples score NaN.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.misfit import misfit
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> bool(misfit(drawn.table, drawn.truth).max() < 0.05)
    True
    """
    if model.held:
        # Held taxa keep their observed counts, so only the rest of a sample can be misfitted.
        rest = emptied(table, held_features(model))
        scores = np.nan_to_num(misfit(rest, fitted_part(model), progress)) * rest.depths
        return scores / np.where(table.depths > 0, table.depths, np.nan)
    blocks, done = _blocks(table), count(1)

    def score(rows: np.ndarray, _: Checkpoint) -> np.ndarray:
        counts = table.counts[rows[0] : rows[-1] + 1]
        depths = np.repeat(table.depths[rows], np.diff(counts.indptr))
        batches = model.batches and model.batches.take(rows)
        fitted = fitted_probabilities(counts, model.gamma[rows], model.beta, batches)
        # Both compositions sum to 1, so the distance is the sum of the excesses, and only
        # non-zero cells can be in excess.
        excess = np.maximum(counts.data / depths - fitted, 0)
        if table.is_counts:
            excess -= _chance_excess(depths, fitted)
        progress(next(done) / len(blocks))
        return _row_sums(counts, excess)

    scores = np.concatenate(map_on_cores(score, blocks))
    return np.where(table.depths > 0, scores, np.nan)


def _chance_excess(n: np.ndarray, p: np.ndarray) -> np.ndarray:
    """E[max(X/n − p, 0) | X > 0] for X ~ Binomial(n, p), by de Moivre's mean deviation."""
    p = np.clip(p, 1e-100, 1 - 1e-12)
    m, log_miss = np.minimum(np.floor(n * p) + 1, n), np.log1p(-p)
    ways = _log_factorial(n) - _log_factorial(m - 1) - _log_factorial(n - m)
    return np.exp(m * np.log(p) + (n - m + 1) * log_miss + ways) / n / -np.expm1(n * log_miss)


def _log_factorial(whole: np.ndarray) -> np.ndarray:
    """Where the numbers are fewer than their repeats, each is computed once."""
    if (top := whole.max(initial=0)) < len(whole):
        return gammaln(np.arange(top + 1) + 1.0)[whole.astype(np.intp)]
    return gammaln(whole + 1)


def typical_misfit(table: CountTable, scores: np.ndarray) -> np.ndarray:
    """For each sample, the median `misfit` of the tenth of samples nearest in Shannon diversity.

    Real counts vary more than chance allows, and most of all in diverse samples.
    """

    def entropies(rows: np.ndarray, _: Checkpoint) -> np.ndarray:
        counts = table.counts[rows[0] : rows[-1] + 1]
        shares = counts.data / np.repeat(table.depths[rows], np.diff(counts.indptr))
        return _row_sums(counts, entr(shares))

    entropy = np.concatenate(map_on_cores(entropies, _blocks(table)))
    order = np.argsort(entropy, kind="stable")
    known = pd.Series(scores[order], order).dropna()
    peers = known.rolling(max(len(known) // 10, _MIN_WINDOW), min_periods=1, center=True)
    return peers.median().reindex(range(len(scores))).to_numpy()


@public
def worst_fitted(
    table: CountTable, scores: np.ndarray, typical: np.ndarray | None = None
) -> pd.DataFrame:
    """Rank samples by how far their misfit exceeds that of samples as diverse.

    Parameters
    ----------
    table : CountTable
        The table that was fitted.
    scores : ndarray
        What `misfit` returned.
    typical : ndarray, optional
        What `typical_misfit` returned, if it has been computed already.

    Returns
    -------
    DataFrame
        The columns sample, excess, misfit, typical and depth, the worst first. Empty samples are
        left out.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.misfit import misfit, worst_fitted
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> len(worst_fitted(drawn.table, misfit(drawn.table, drawn.truth)))
    40
    """
    typical = typical_misfit(table, scores) if typical is None else typical
    if table.coverage is not None:  # A sample with little left can have little misplaced.
        scores, typical = scores * table.coverage, typical * table.coverage
    columns = {"excess": scores - typical, "misfit": scores, "typical": typical}
    frame = pd.DataFrame({"sample": table.samples, **columns, "depth": table.depths})
    return frame[table.depths > 0].sort_values(
        "excess", ascending=False, kind="stable", ignore_index=True
    )


def _blocks(table: CountTable) -> list[np.ndarray]:
    """Runs of rows. Each has far more cells than the topics, which are copied for every run."""
    n, cells = len(table.samples), max(_BLOCK_CELLS, 10 * len(table.features))
    return np.array_split(np.arange(n), min(table.counts.nnz // cells + 1, n))


def _row_sums(counts: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape).sum(axis=1)


@public
def sample_composition(table: CountTable, model: TopicModel, sample: str) -> pd.DataFrame:
    """Compare one sample's observed and fitted shares.

    Parameters
    ----------
    table : CountTable
        The table that was fitted.
    model : TopicModel
        The fitted model.
    sample : str
        The sample's ID.

    Returns
    -------
    DataFrame
        The columns feature, observed and fitted, by the larger of the two shares, descending.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.misfit import sample_composition
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> sample_composition(drawn.table, drawn.truth, "Sample 1").columns.tolist()
    ['feature', 'observed', 'fitted']
    """
    if sample not in table.samples:
        raise InputError(f"No sample is called “{sample}”. Type a whole ID, or click a sample.")
    row = table.samples.get_loc(sample)
    if not table.depths[row]:
        raise InputError(f"Sample “{sample}” is empty, so nothing was fitted. Choose another.")
    observed = table.counts[[row]].toarray()[0] / table.depths[row]
    held, fitted = held_features(model), model.gamma[row] @ model.beta
    if model.batches is not None and (rest := fitted[~held].sum()):
        fitted *= model.batches.factors[model.batches.codes[row]]
        fitted *= rest / fitted[~held].sum()
    fitted = np.where(held, observed, fitted)
    if table.coverage is not None:
        observed, fitted = observed * table.coverage[row], fitted * table.coverage[row]
    order = np.argsort(-np.maximum(observed, fitted), kind="stable")
    return pd.DataFrame(
        {"feature": table.labels[order], "observed": observed[order], "fitted": fitted[order]}
    )
