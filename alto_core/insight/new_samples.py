"""New samples beside the fitted ones, in the shape that the structure plot takes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..models.model import TopicModel
from ..models.projection import Projection
from .samples import sample_names

NEW, FITTED = "New", "Fitted"


def with_new_samples(model: TopicModel, new: Projection, *, fitted: bool = True) -> TopicModel:
    """The model with a row for each new sample, after the fitted samples or in their place.

    `fitted=False` leaves the fitted samples out. New samples that could not be placed are set
    aside, and `new_order` leaves them out.
    """
    n = len(model.gamma) if fitted else 0
    gamma = np.vstack([model.gamma[:n], np.nan_to_num(new.gamma, nan=1 / model.n_topics)])
    aside = (*(model.set_aside if fitted else ()), *(n + np.flatnonzero(~new.placed)).tolist())
    samples = sample_names(model)[:n].append(new.samples)
    coverage = None
    if model.coverage is not None and new.coverage is not None:
        coverage = np.concatenate([model.coverage[:n], new.coverage])
    return replace(
        model, gamma=gamma, samples=samples, set_aside=aside, coverage=coverage, batches=None
    )


def new_order(new: Projection, topics: pd.DataFrame) -> np.ndarray:
    """The placed samples' rows, by the `position` of their main topic, the purest first."""
    rows = np.flatnonzero(new.placed)
    gamma, positions = new.shares[rows], topics.sort_values("k")["position"].to_numpy()
    return rows[np.lexsort((-gamma.max(axis=1), positions[gamma.argmax(axis=1)]))]


def with_new_group(groups: pd.Series | None, n_fitted: int, n_new: int) -> pd.Series:
    """The fitted samples' `groups`, and then one more for the new samples."""
    names = [FITTED] if groups is None else groups.cat.categories.tolist()
    codes = np.zeros(n_fitted, int) if groups is None else groups.cat.codes.to_numpy()
    name = NEW
    while name in names:
        name += " (added)"
    every = np.concatenate([codes, np.full(n_new, len(names))])
    return pd.Series(pd.Categorical.from_codes(every, pd.Index([*names, name])))
