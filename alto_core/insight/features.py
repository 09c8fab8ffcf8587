"""What each topic is made of.

Results share five columns: m, k, feature, share (of the topic) and overall. Given a `table`,
`overall` is the feature's share of all its counts, and a `rank` sums features by taxon. Without
one, it is the share of the average sample as the model has it.
"""

from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from ..arguments import public
from ..errors import InputError, number
from ..models.model import TopicModel
from ..readers.objects import TableLike, as_table
from ..tables.labels import feature_spellings, taxon_names
from ..tables.prepare import as_fitted, group_by_rank
from ..tables.table import CountTable

Topic = tuple[TopicModel, int]

# Low enough to lift marker genes above ribosomal ones.
MARKER_RELEVANCE = 0.2
# Added to both shares of a fold change, so that a marker needs about 2 in 10,000 counts to lead.
_MARKER_SHRINKAGE = 2e-4
# Grouping and naming taxa takes longer than a click may.
_TAXA: WeakKeyDictionary[CountTable, dict[str, tuple[sparse.csr_array, pd.Index]]] = (
    WeakKeyDictionary()
)


def overall_shares(model: TopicModel) -> np.ndarray:
    """Each feature's share of the average sample, as the model has it."""
    means = model.mean_shares
    return (means if model.coverage is None else means / means.sum()) @ model.beta


def marker_scores(model: TopicModel) -> np.ndarray:
    """log2 of each feature's share of each topic over its share of the others, shrunk towards 0.

    It needs no counts and no tests, and so ranks markers where `markers` would be too slow.
    """
    sizes = model.mean_gamma[:, None] + 1e-12
    parts = sizes * model.beta
    rest = (parts.sum(axis=0) - parts) / np.maximum(sizes.sum() - sizes, 1e-12)
    return np.log2((model.beta + _MARKER_SHRINKAGE) / (rest + _MARKER_SHRINKAGE))


@public
def top_features(
    model: TopicModel,
    n: int = 10,
    *,
    relevance: float = 1.0,
    table: TableLike | None = None,
    rank: str | None = None,
) -> pd.DataFrame:
    """List each topic's leading features, in order.

    Parameters
    ----------
    model : TopicModel
        The model whose topics to describe.
    n : int, default 10
        The number of features for each topic.
    relevance : float, default 1.0
        At 1, features are ranked by their share of the topic, and at 0 by that share over the
        overall one. In between, the logarithms of the two are weighed (Sievert and Shirley, 2014).
    table : CountTable, array, sparse matrix, DataFrame or AnnData, optional
        The model's table, for the features' overall shares and their taxonomy.
    rank : str, optional
        Sum features to this taxonomic rank first.

    Returns
    -------
    DataFrame
        A row for each topic and feature, with its share of the topic and of the whole table.

    Examples
    --------
    >>> import alto_core as alto
    >>> model = alto.simulate(n_samples=40, n_features=30, k=3).truth
    >>> alto.top_features(model, n=2)["k"].tolist()
    [1, 1, 2, 2, 3, 3]
    """
    n, relevance = number(n, "n", int, 1), number(relevance, "relevance", float, 0, 1)
    return ranked_features(model, n, relevance, table, rank, {})


def ranked_features(
    model: TopicModel,
    n: int,
    relevance: float,
    table: Any,
    rank: str | None,
    wanted: Mapping[int, Sequence[int]],
) -> pd.DataFrame:
    """`top_features`, in which topic k's `wanted` columns of the model displace its last ones."""
    topics = topics_of([model])
    shares, overall, names = _compositions(topics, table, rank)
    scores = _relevance(shares, overall, relevance)
    columns = leading(scores, n)
    for k, own in () if rank else wanted.items():
        best = list(dict.fromkeys([*_places(model, table)[list(own)], *columns[k - 1]]))[:n]
        columns[k - 1] = sorted(best, key=lambda v: (-scores[k - 1, v], v))
    return _rows(topics, columns, shares, overall, names)


def _relevance(shares: np.ndarray, overall: np.ndarray, weight: float) -> np.ndarray:
    scale = overall ** (1 - weight)
    return np.divide(shares, scale, out=np.zeros_like(shares), where=scale > 0)


def topic_differences(
    one: Topic, other: Topic, n: int = 15, *, table: Any = None, rank: str | None = None
) -> pd.DataFrame:
    """The `n` features whose shares differ most between two topics, each given as (model, k).

    Both topics get a row for each, from the feature most in favour of `one` to the least.
    """
    shares, overall, names = _compositions([one, other], table, rank)
    gap = shares[0] - shares[1]
    columns = leading(np.abs(gap)[None], n)[0]
    columns = columns[np.argsort(-gap[columns], kind="stable")]
    return _rows([one, other], np.tile(columns, (2, 1)), shares, overall, names)


@public
def feature_grid(
    topics: Sequence[Topic],
    n: int = 25,
    *,
    table: TableLike | None = None,
    rank: str | None = None,
    markers: bool = False,
) -> pd.DataFrame:
    """Tabulate the features that reach the highest share in any of some topics.

    Features that peak in the same topic of the last model are neighbours, in the topics' order.

    Parameters
    ----------
    topics : list of (TopicModel, int)
        The topics, each as its model and its number, as from `topics_of`.
    n : int, default 25
        The number of features.
    table : CountTable, array, sparse matrix, DataFrame or AnnData, optional
        The models' table, for the features' overall shares and their taxonomy.
    rank : str, optional
        Sum features to this taxonomic rank first.
    markers : bool, default False
        Take each topic's best markers in turn instead. This suits genes, of which the same few
        have the highest shares of every topic. It has no effect with `rank`.

    Returns
    -------
    DataFrame
        A row for every topic and feature, as in `top_features`.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.features import feature_grid
    >>> model = alto.simulate(n_samples=40, n_features=30, k=3).truth
    >>> len(feature_grid([(model, 1), (model, 2)], n=5))
    10
    """
    shares, overall, names = _compositions(topics, table, rank)
    columns = leading(shares.max(axis=0)[None], n)[0]
    if markers and not rank and (several := [(m, k) for m, k in topics if m.n_topics > 1]):
        best = {m: leading(marker_scores(m), n) for m in {m for m, _ in several}}
        turns = [_places(m, table)[best[m][k - 1]] for m, k in several]
        columns = pd.unique(np.column_stack(turns).ravel())[:n]
    last = shares[[model is topics[-1][0] for model, _ in topics]]
    columns = columns[np.argsort(last[:, columns].argmax(axis=0), kind="stable")]
    return _rows(topics, np.tile(columns, (len(topics), 1)), shares, overall, names)


@public
def topics_of(models: Sequence[TopicModel]) -> list[Topic]:
    """List every topic of some models.

    Parameters
    ----------
    models : list of TopicModel
        The models.

    Returns
    -------
    list of (TopicModel, int)
        Each topic's model and number, by model and then number.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.features import topics_of
    >>> model = alto.simulate(n_samples=40, n_features=30, k=3).truth
    >>> [k for _, k in topics_of([model])]
    [1, 2, 3]
    """
    return [(model, k + 1) for model in models for k in range(model.n_topics)]


def _compositions(
    topics: Sequence[Topic], table: Any, rank: str | None
) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """Shares (topics × features), overall shares, and the features' names."""
    first = topics[0][0]
    for model, k in topics:
        if not 1 <= k <= model.n_topics:
            raise InputError(f"{model.name} has topics 1 to {model.n_topics}, not {k}.")
    table = None if table is None else as_fitted(as_table(table), first.recipe)
    if table is None:
        if rank:
            raise InputError(f"To group by {rank}, pass the table that holds the taxonomy.")
        ids, names, overall = first.features, first.feature_names, overall_shares(first)
    else:
        ids, names, overall = table.features, table.labels, table.totals / table.totals.sum()
    shares = np.array([_in_order(model, k, ids, len(names)) for model, k in topics])
    if not rank:
        return shares, overall, names
    members, names = taxa_at(table, rank)
    return shares @ members, overall @ members, names


def _places(model: TopicModel, table: Any) -> np.ndarray:
    """Where the model's features are among the table's."""
    if table is None or model.features is None or model.features is as_table(table).features:
        return np.arange(model.beta.shape[1])
    return as_table(table).features.get_indexer(pd.Index(model.features))


def _in_order(model: TopicModel, k: int, ids: pd.Index | None, size: int) -> np.ndarray:
    """A topic's shares of the features `ids`, matched by name where both sides have names."""
    row = model.beta[k - 1]
    if ids is None or model.features is None or model.features is ids:
        if len(row) == size:
            return row
    elif (places := pd.Index(ids).get_indexer(model.features)).min() >= 0:
        return np.bincount(places, row, size)
    raise InputError(
        f"{model.name} has other features. Use models and a table that belong together."
    )


def taxa_at(table: CountTable, rank: str) -> tuple[sparse.csr_array, pd.Index]:
    """A features × taxa matrix of ones, and the taxa's labels."""
    known = _TAXA.setdefault(table, {})
    if rank not in known:
        members, lineages = group_by_rank(table, rank)
        names = feature_spellings(lineages.index, lineages, table.totals @ members)
        known[rank] = members, names.labels
    return known[rank]


def _rows(
    topics: Sequence[Topic],
    columns: np.ndarray,
    shares: np.ndarray,
    overall: np.ndarray,
    names: pd.Index,
) -> pd.DataFrame:
    each = columns.shape[1]
    return pd.DataFrame(
        {
            "m": np.repeat([model.name for model, _ in topics], each),
            "k": np.repeat([k for _, k in topics], each),
            "feature": names[columns.ravel()],
            "share": np.take_along_axis(shares, columns, axis=1).ravel(),
            "overall": overall[columns.ravel()],
        }
    )


def leading(scores: np.ndarray, n: int) -> np.ndarray:
    """The columns of each row's `n` highest scores, highest first."""
    n = min(n, scores.shape[1])
    best = np.sort(np.argpartition(-scores, n - 1, axis=1)[:, :n], axis=1)
    order = np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1, kind="stable")
    return np.take_along_axis(best, order, axis=1)


def find_names(table: CountTable, typed: str, n: int) -> list[str]:
    """Up to `n` taxa and features whose names hold `typed`, the most abundant first."""
    columns = [*reversed(taxon_names(table.features, table.taxonomy)), table.labels]
    totals = pd.concat(
        pd.Series(table.totals).groupby(np.asarray(names)).sum() for names in columns
    )
    found = totals[totals.index.str.contains(typed, case=False, regex=False)]
    return found.sort_values(ascending=False, kind="stable").index.unique()[:n].tolist()
