"""The name and colour of every topic, decided once for all figures."""

from collections.abc import Mapping

import pandas as pd

from ..alignment.align import Alignment
from ..insight.features import automatic_names
from .palette import hue, shade


def topic_key(
    alignment: Alignment,
    names: Mapping[str, str] | None = None,
    colors: Mapping[str, str] | None = None,
    *,
    hues_from: Alignment | None = None,
) -> pd.DataFrame:
    """`alignment.topics` with a `name` and a `color` for each topic.

    A path has one hue, and the paths that begin first get the most distinct ones. Topics of one
    model that share a path differ in shade, the heaviest keeping the hue. `names` and `colors`
    overrule that for single topics, as in {"K7/3": "Gardnerella type"} and {"K7/3": "#aa3366"}.
    With `hues_from`, each path has the hue that it has in that alignment of the same models.
    """
    key = alignment.topics.copy()
    hues = {path: hue(i) for i, path in enumerate((hues_from or alignment).topics["path"].unique())}
    steps = key.groupby(["m", "path"])["prop"].rank(method="first", ascending=False) - 1
    key["name"] = [name for model in alignment.models for name in automatic_names(model)]
    key["color"] = [shade(hues[p], int(step)) for p, step in zip(key["path"], steps, strict=True)]
    ids = [f"{m}/{k}" for m, k in zip(key["m"], key["k"], strict=True)]
    for column, given in (("name", names or {}), ("color", colors or {})):
        key[column] = [given.get(id, own) for id, own in zip(ids, key[column], strict=True)]
    return key


def captions(key: pd.DataFrame) -> list[str]:
    """How topics are written everywhere: "3 · Gardnerella"."""
    return [f"{k} · {name}" for k, name in zip(key["k"], key["name"], strict=True)]


def with_names(frame: pd.DataFrame, topics: pd.DataFrame) -> pd.DataFrame:
    """A table about one model's `topics` (its rows of the key), made to stand on its own.

    It gains the model, `m`. Columns that are topics' numbers are named, and so is a column `k`.
    """
    names = dict(zip(topics["k"], topics["name"], strict=True))
    named = frame.rename(columns={k: f"Topic {k}: {name}" for k, name in names.items()})
    if "k" in named:
        named.insert(list(named).index("k") + 1, "name", named["k"].map(names))
    named.insert(0, "m", topics["m"].iloc[0])
    return named
