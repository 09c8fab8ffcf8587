"""A fitted scikit-learn estimator as a model."""

from copy import copy
from dataclasses import replace
from typing import Annotated, Any, TypeAlias

import numpy as np
import pandas as pd

from ...arguments import Kind, public
from ...errors import InputError
from ...readers.objects import TableLike, as_table
from ...tables.ids import as_ids
from ..ensemble import model_name
from ..model import TopicModel
from .names import check_distinct, locate
from .scale import probabilities

# Naming scikit-learn's classes here would import it along with this module.
Estimator: TypeAlias = Annotated[
    Any, Kind("a scikit-learn estimator", lambda value: hasattr(value, "fit"))
]


@public
def from_sklearn(estimator: Estimator, table: TableLike, *, name: str | None = None) -> TopicModel:
    """Make a TopicModel from a fitted scikit-learn estimator.

    Features are matched by name if the estimator was fitted to a DataFrame. Otherwise `table` must
    have the columns that it was fitted to, in the same order.

    Parameters
    ----------
    estimator : estimator
        A fitted `alto.LDA`, LatentDirichletAllocation, NMF or MiniBatchNMF.
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The samples whose memberships the model will hold.
    name : str, optional
        The model's name. By default "K" and its number of topics.

    Returns
    -------
    TopicModel
        The estimator's topics, with the memberships that it gives `table`.

    Examples
    --------
    >>> import alto_core as alto
    >>> from sklearn.decomposition import LatentDirichletAllocation
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> fit = LatentDirichletAllocation(3, random_state=0).fit(table.counts)
    >>> alto.from_sklearn(fit, table).name
    'K3'
    """
    from sklearn.decomposition import NMF, LatentDirichletAllocation, MiniBatchNMF

    from ..estimator import LDA

    if not isinstance(estimator, LDA | LatentDirichletAllocation | NMF | MiniBatchNMF):
        raise InputError(
            "Pass an alto.LDA, a LatentDirichletAllocation or an NMF, "
            f"not a {type(estimator).__name__}."
        )
    if not hasattr(estimator, "components_"):
        raise InputError("The estimator has not been fitted. Call its fit() first.")
    table, topics, source = as_table(table), estimator.components_, "The estimator"
    # Without its names, the copy takes a sparse matrix, and the table is never made dense.
    plain: Any = copy(estimator)
    places = np.arange(len(table.features))
    if (names := vars(plain).pop("feature_names_in_", None)) is not None:
        check_distinct(ids := as_ids(pd.Index(names)), "feature", source)
        places = locate(ids, len(ids), table.features, "feature", source).rows
    elif topics.shape[1] != len(places):
        raise InputError(
            f"The estimator has {topics.shape[1]:,} features and the table has {len(places):,}. "
            "Pass the table that it was fitted to, with samples in rows."
        )
    kept = np.flatnonzero(places >= 0)
    counts = table.counts[:, kept[np.argsort(places[kept])]].astype(topics.dtype)
    weights = np.array(plain.transform(counts), dtype=np.float64)
    weights[counts.sum(axis=1) == 0] = 0
    gamma, beta, set_aside, _ = probabilities(
        weights, topics[:, places[kept]].astype(np.float64), (source, "the estimator")
    )
    axes = table.samples, table.features[kept]
    model = TopicModel(
        name or model_name(len(beta)), gamma, beta, *axes, set_aside, table.labels[kept]
    )
    return replace(model, settings=estimator.settings_) if isinstance(estimator, LDA) else model
