"""Held topics: taxa that keep their observed share of every sample, beside the fitted topics.

A model with held topics is made from a model of the table's remainder. Its fitted topics come
first, so that those of K5 are topics 1 to 5, and share what the held ones leave of each sample.
"""

from dataclasses import replace

import numpy as np

from ..tables.table import CountTable
from .model import TopicModel


class HeldTopics:
    """The held topics of a table. `groups` are its `held_groups` for these `names`."""

    def __init__(self, table: CountTable, names: tuple[str, ...], groups: np.ndarray) -> None:
        members = groups[:, None] == np.arange(len(names))
        totals = members.T * table.totals.astype(np.float64)
        self._table, self._names = table, names
        self.beta = totals / totals.sum(axis=1, keepdims=True)
        # The last column is the remainder. Summing it, rather than subtracting from 1, gives
        # exactly zero for a sample that has nothing else.
        parts = table.counts @ np.column_stack([members, groups < 0]).astype(np.float64)
        depths = parts.sum(axis=1, keepdims=True)
        self._shares = parts / np.where(depths > 0, depths, 1)
        self._shares[table.depths == 0] = self._shares[table.depths > 0].mean(axis=0)

    def added_to(self, model: TopicModel) -> TopicModel:
        """The model of the whole table, given a model of its remainder."""
        return replace(
            model,
            gamma=np.hstack([model.gamma * self._shares[:, -1:], self._shares[:, :-1]]),
            beta=np.vstack([model.beta, self.beta]),
            set_aside=tuple(np.flatnonzero(self._table.depths == 0).tolist()),
            settings=replace(model.settings, hold=self._names),
            coverage=self._table.coverage,
        )


def fitted_part(model: TopicModel) -> TopicModel:
    """The model of the remainder alone. Its `shares` are still those of the whole sample."""
    if not model.held:
        return model
    gamma = model.gamma[:, : model.n_fitted]
    rest = gamma.sum(axis=1)
    within = np.tile(gamma.sum(axis=0) / rest.sum(), (len(gamma), 1))
    np.divide(gamma, rest[:, None], out=within, where=rest[:, None] > 0)
    return replace(
        model,
        gamma=within,
        beta=model.beta[: model.n_fitted],
        settings=model.settings.without_hold,
        coverage=rest if model.coverage is None else rest * model.coverage,
    )


def held_features(model: TopicModel) -> np.ndarray:
    """A mask of the features that belong to held topics."""
    return model.beta[model.n_fitted :].sum(axis=0) > 0
