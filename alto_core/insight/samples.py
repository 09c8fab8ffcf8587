"""The samples that have most of a topic, and the order and groups in which to show samples."""

import numpy as np
import pandas as pd

from ..alignment.align import Alignment
from ..arguments import public
from ..models.model import TopicModel
from ..tables.column_types import short_text
from ..tables.table import CountTable

_RANGES = 5
# What to call a sample whose `dominant_topics` is 0.
LEFT_OUT = "Mostly left out"


def dominant_topics(shares: np.ndarray) -> np.ndarray:
    """The k of each row's largest topic, or 0 if more of the sample than that was left out."""
    return np.where(1 - shares.sum(axis=1) > shares.max(axis=1), 0, shares.argmax(axis=1) + 1)


def sample_names(model: TopicModel) -> pd.Index:
    if model.samples is None:
        return pd.Index([f"Sample {i + 1}" for i in range(len(model.gamma))])
    return pd.Index(model.samples)


@public
def sample_order(alignment: Alignment) -> np.ndarray:
    """Put the samples in one order that suits every model.

    Samples go by their dominant topic in the last model, taken in the flow's order, the purest
    first. The flow keeps a topic's descendants together, so earlier models show blocks too.

    Parameters
    ----------
    alignment : Alignment
        What `align_topics` returned.

    Returns
    -------
    ndarray
        The rows of the samples that have counts.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.samples import sample_order
    >>> model = alto.simulate(n_samples=40, n_features=30, k=3).truth
    >>> len(sample_order(alto.align_topics([model])))
    40
    """
    last, topics = alignment.models[-1], alignment.topics
    positions = topics[topics["m"] == last.name].sort_values("k")["position"].to_numpy()
    order = np.lexsort((-last.shares.max(axis=1), positions[last.gamma.argmax(axis=1)]))
    return order[~np.isin(order, last.set_aside)]


@public
def sample_groups(variable: pd.Series, limit: int = 150) -> pd.Series:
    """Put every sample in a category. Quantities are cut into ranges of about equal count.

    Parameters
    ----------
    variable : Series
        A metadata column.
    limit : int, default 150
        Beyond this many categories, the smallest are pooled.

    Returns
    -------
    Series
        Each sample's category. Missing values form the last one.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.samples import sample_groups
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> sample_groups(table.metadata["Main community"]).nunique()
    3
    """
    if variable.dtype.kind in "iufM":
        known = variable.where(np.isfinite(variable))
        fifth = np.ceil(known.rank(pct=True) * _RANGES - 1e-9)
        spans = known.groupby(fifth).agg(["min", "max"])
        labels = {
            part: " to ".join(dict.fromkeys(map(short_text, (low, high))))
            for part, low, high in spans.itertuples()
        }
        variable = fifth.map(labels).astype(
            pd.CategoricalDtype(list(dict.fromkeys(labels.values())))
        )
    variable = variable.astype("category").cat.remove_unused_categories()
    codes, names = variable.cat.codes.to_numpy(), variable.cat.categories
    sizes = np.bincount(codes[codes >= 0], minlength=len(names))
    kept = np.sort(np.argsort(-sizes, kind="stable")[:limit])
    pooled = f"{len(names) - len(kept):,} others"
    shown = np.array([pooled] * len(names) + ["No value"], object)
    shown[kept] = names[kept].astype(str)
    in_order = list(dict.fromkeys([*shown[kept], pooled, "No value"]))
    groups = pd.Categorical(shown[codes], in_order).remove_unused_categories()
    return pd.Series(groups, variable.index, name=variable.name)


def memberships(model: TopicModel, rows: np.ndarray) -> pd.DataFrame:
    """Some rows of the model's shares, indexed by sample, with a column for each topic's number."""
    index = sample_names(model)[rows].rename("sample")
    return pd.DataFrame(model.shares[rows], index, range(1, model.n_topics + 1))


@public
def top_samples(model: TopicModel, k: int, n: int = 12) -> pd.DataFrame:
    """List the samples with the largest share of a topic.

    Parameters
    ----------
    model : TopicModel
        The fitted model.
    k : int
        The topic's number.
    n : int, default 12
        The number of samples.

    Returns
    -------
    DataFrame
        Their memberships, with a column for each topic's number, the largest share first.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.samples import top_samples
    >>> model = alto.simulate(n_samples=40, n_features=30, k=3).truth
    >>> top_samples(model, k=2, n=5).shape
    (5, 3)
    """
    order = np.argsort(-model.shares[:, k - 1], kind="stable")
    return memberships(model, order[~np.isin(order, model.set_aside)][:n])


def top_documents(table: CountTable, model: TopicModel, k: int, n: int) -> pd.DataFrame:
    """The `n` documents with most of topic `k`: document, share, words (as fitted) and text."""
    assert table.documents is not None
    shares = top_samples(model, k, n)[k]
    rows = table.samples.get_indexer(shares.index)
    return pd.DataFrame(
        {
            "document": shares.index,
            "share": shares.to_numpy(),
            "words": table.depths[rows].astype(int),
            "text": table.documents.iloc[rows].to_numpy(),
        }
    )
