"""The user's names for topics, carried over to the topics that a replication fitted."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..alignment.align import Alignment
from .replication import SAME_TOPIC, SUFFIXES, Replication


def with_own_names(result: Replication, whole: Alignment, names: Mapping[str, str]) -> Replication:
    """Name each row after the most alike topic that the user named on its path in `whole`.

    The second side's topic takes the name too if it recurs. Other topics keep their own names.
    """
    ids = (whole.topics["m"] + "/" + whole.topics["k"].astype(str)).to_numpy()
    if not (is_named := np.array([id in names for id in ids])).any():
        return result
    apart, paths = result.divergences(whole), result.paths.copy()
    topics = [own.copy() for own in result.topics]
    for number, path in result.counterparts(whole).items():
        on_path = is_named & (whole.topics["path"] == path).to_numpy()
        costs = np.where(on_path, apart[:, number - 1], np.inf)
        if costs.min() >= SAME_TOPIC:
            continue
        name, row = names[ids[costs.argmin()]], paths.iloc[number - 1]
        sides = np.flatnonzero(row[["k_a", "k_b"]].notna())
        for side in sides if row["verdict"] == "recurs" else sides[:1]:
            own, suffix = topics[side], SUFFIXES[side]
            paths.loc[paths["number"] == number, "name" + suffix] = name
            own.loc[(own["m"] == row["m" + suffix]) & (own["k"] == row["k" + suffix]), "name"] = (
                name
            )
    return replace(result, paths=paths, topics=tuple(topics))
