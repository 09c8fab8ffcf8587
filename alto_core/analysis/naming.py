"""Users' own names and colours for topics, as changes to a plan."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..figures.palette import shade
from .analysis import model_tasks
from .plan import Plan

MAX_NAME = 80


@dataclass(frozen=True)
class Change:
    """Names and colours before and after, as in {"K7/3": ("", "Gut")}, where "" is automatic."""

    names: dict[str, tuple[str, str]]
    colors: dict[str, tuple[str, str]]

    @classmethod
    def between(cls, old: Plan, new: Plan) -> "Change":
        def differences(a: dict[str, str], b: dict[str, str]) -> dict[str, tuple[str, str]]:
            return {id: (a.get(id, ""), b.get(id, "")) for id in a | b if a.get(id) != b.get(id)}

        names = differences(old.topic_names, new.topic_names)
        return cls(names, differences(old.topic_colors, new.topic_colors))

    @property
    def size(self) -> int:
        """The number of topics that change."""
        return len(self.names | self.colors)

    def apply(self, plan: Plan) -> Plan:
        """Make the change, except to what has been changed again since, as in another tab."""
        names, colors = (
            given | {id: new for id, (old, new) in own.items() if given.get(id, "") == old}
            for given, own in ((plan.topic_names, self.names), (plan.topic_colors, self.colors))
        )
        names |= {id: _fitted(it) for id, it in names.items() if it != plan.topic_names.get(id)}
        return replace(plan, topic_names=_given(names), topic_colors=_given(colors))


def chosen_topics(key: pd.DataFrame, m: str, k: int, *, path: bool = False) -> pd.DataFrame:
    """A topic's row of `key`, then with `path` the others on its path, the heaviest first."""
    own = np.asarray(key["m"].array == m) & (key["k"].to_numpy() == k)
    if not own.any():
        raise InputError(f"{m} has no topic {k}. Choose a topic in the flow.")
    paths = key["path"].to_numpy()
    others = np.flatnonzero(~own & (paths == paths[own][0]) & path)
    heaviest_first = others[np.argsort(-key["prop"].to_numpy()[others], kind="stable")]
    return key.take([*np.flatnonzero(own), *heaviest_first])


def sparing(topics: pd.DataFrame, given: dict[str, str], *, shaded: bool = False) -> pd.DataFrame:
    """`topics` without those that were `given` another name or colour than the first of them.

    With `shaded`, the shades that `recolor` makes of a colour count as that colour.
    """
    values = [given.get(f"{m}/{k}", "") for m, k in zip(topics["m"], topics["k"], strict=True)]
    same = {"", values[0]}
    if shaded and values[0]:
        same |= {shade(values[0], step) for step in range(topics["m"].value_counts().max())}
    return topics[[value in same for value in values]]


def rename(plan: Plan, topics: pd.DataFrame, name: str) -> Plan:
    """Give `topics` a name. An empty one restores their automatic names."""
    name = " ".join(name.split())
    if len(name) > MAX_NAME:
        raise InputError(f"Shorten the name to {MAX_NAME} characters.")
    return replace(plan, topic_names=_with(plan.topic_names, topics, [name] * len(topics)))


def name_changes(plan: Plan, matches: pd.DataFrame) -> tuple[dict[str, str], dict[str, str]]:
    """The names that `ReferenceMatches.topics` would give: to unnamed topics, and to named ones."""
    found = matches.dropna(subset="name")
    new = {
        f"{m}/{k}": _fitted(name)
        for m, k, name in zip(found["m"], found["k"], found["name"], strict=True)
    }
    free = {id: name for id, name in new.items() if id not in plan.topic_names}
    return free, {id: name for id, name in new.items() if plan.topic_names.get(id, name) != name}


def adopt_names(plan: Plan, matches: pd.DataFrame, *, overwrite: bool = False) -> Plan:
    """Name matched topics after their references. Names already given stay, unless `overwrite`."""
    free, taken = name_changes(plan, matches)
    return replace(plan, topic_names=plan.topic_names | free | (taken if overwrite else {}))


def drop_names(plan: Plan, matches: pd.DataFrame) -> Plan:
    """Undo `adopt_names`: topics that have their reference's name get their automatic one."""
    adopted = name_changes(Plan(), matches)[0]
    kept = {id: name for id, name in plan.topic_names.items() if adopted.get(id) != name}
    return replace(plan, topic_names=kept)


def recolor(plan: Plan, topics: pd.DataFrame, color: str) -> Plan:
    """Give `topics` a colour, in shades where they share a model. An empty one restores theirs."""
    # The plan checks the colour before it is shaded.
    plan = replace(plan, topic_colors=_with(plan.topic_colors, topics, [color] * len(topics)))
    shades = [color and shade(color, step) for step in topics.groupby("m").cumcount()]
    return replace(plan, topic_colors=_with(plan.topic_colors, topics, shades))


def topic_ids(plan: Plan) -> set[str]:
    """The key in `topic_names` and `topic_colors` of each topic of the plan's models."""
    tasks, held = model_tasks(plan), len(plan.fit.hold)
    return {f"{task.label}/{k + 1}" for task in tasks for k in range(task.params["k"] + held)}


def with_topics(plan: Plan, ids: set[str]) -> Plan:
    """The plan with the names and colours of these topics only."""
    names, colors = (
        {id: value for id, value in given.items() if id in ids}
        for given in (plan.topic_names, plan.topic_colors)
    )
    return replace(plan, topic_names=names, topic_colors=colors)


def _fitted(name: str) -> str:
    """A name that was not typed just now, on one line and cut to the limit."""
    return " ".join(name.split())[:MAX_NAME]


def _with(given: dict[str, str], topics: pd.DataFrame, values: list[str]) -> dict[str, str]:
    new = {f"{m}/{k}": v for m, k, v in zip(topics["m"], topics["k"], values, strict=True)}
    return _given(given | new)


def _given(values: dict[str, str]) -> dict[str, str]:
    return {id: value for id, value in values.items() if value}
