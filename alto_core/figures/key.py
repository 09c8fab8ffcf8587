"""The name and colour of every topic, decided once for all figures."""

from collections.abc import Mapping

import pandas as pd

from ..alignment.align import Alignment
from ..arguments import public
from ..insight.names import automatic_names
from ..insight.samples import LEFT_OUT
from .topic_colors import inherited_colors


@public
def topic_key(
    alignment: Alignment,
    names: Mapping[str, str] | None = None,
    colors: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Give every topic the name and colour that figures use.

    A topic takes the colour of the topic that it continues in an earlier model, or else a new one.
    The weight method does not change a colour, and nor does adding larger models.

    Parameters
    ----------
    alignment : Alignment
        What `align_topics` returned.
    names : dict, optional
        Your own names for single topics, as in {"K7/3": "Gardnerella type"}.
    colors : dict, optional
        Your own colours for single topics, as in {"K7/3": "#aa3366"}.

    Returns
    -------
    DataFrame
        The rows of `alignment.topics`, with a name and a color.

    Examples
    --------
    >>> import alto_core as alto
    >>> model = alto.simulate(n_samples=40, n_features=30, k=3).truth
    >>> alto.figures.topic_key(alto.align_topics([model]), {"Truth/1": "Gut"})["name"][0]
    'Gut'
    """
    key = alignment.topics.copy()
    key["name"] = [name for model in alignment.models for name in automatic_names(model)]
    key["color"] = inherited_colors(alignment.models)
    ids = [f"{m}/{k}" for m, k in zip(key["m"], key["k"], strict=True)]
    for column, given in (("name", names or {}), ("color", colors or {})):
        key[column] = [given.get(id, own) for id, own in zip(ids, key[column], strict=True)]
    return key


def captions(key: pd.DataFrame) -> list[str]:
    """How topics are written everywhere: "3 · Gardnerella"."""
    pairs = zip(key["k"].tolist(), key["name"].tolist(), strict=True)
    return [f"{k} · {name}" for k, name in pairs]


def with_names(frame: pd.DataFrame, topics: pd.DataFrame) -> pd.DataFrame:
    """A table about one model's `topics` (its rows of the key), made to stand on its own.

    It gains the model, `m`. Columns that are topics' numbers are named, and so is a column `k`.
    """
    names = dict(zip(topics["k"], topics["name"], strict=True))
    named = frame.rename(columns={k: f"Topic {k}: {name}" for k, name in names.items()})
    if "k" in named:
        named.insert(list(named).index("k") + 1, "name", named["k"].map(names | {0: LEFT_OUT}))
    named.insert(0, "m", topics["m"].iloc[0])
    return named
