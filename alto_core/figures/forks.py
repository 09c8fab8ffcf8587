"""Which way each sample goes at a fork."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..insight.forks import DEPTH, Fork
from ..tables.column_types import is_quantity
from .palette import translucent
from .scatter import thinned
from .style import RULE, Trace, figure, log_ticks, name_limit, text, texts

MAX_DOTS = 1000
_MAX_LEVELS = 12


@public
def fork_samples(fork: Fork, key: pd.DataFrame, against: pd.Series | None = None) -> go.Figure:
    """Draw a fork's samples, at most 1,000, as dots between its two children.

    Parameters
    ----------
    fork : Fork
        What `explain_fork` returned.
    key : DataFrame
        The topics' names and colours, from `topic_key`.
    against : Series, optional
        A number or a category for each of `fork.samples`. By default a dot's height is the
        children's joint share of the sample.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> alignment = alto.align_topics(alto.fit_models(table, ks=[1, 2]))
    >>> fork = alto.explain_fork(table, alignment, "K1", 1)
    >>> figure = alto.figures.fork_samples(fork, alto.figures.topic_key(alignment))
    """
    samples = fork.samples
    y, axis = _heights(samples["held"], against)
    shown = np.zeros(len(samples), bool)
    shown[thinned(len(samples), MAX_DOTS)] = True
    colors = key[key["m"] == fork.m_next].set_index("k")["color"]
    traces: list[Trace] = []
    for k in fork.children:
        side = (samples["k"] == k).to_numpy()
        rows = side & shown
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": f"Topic {k} leads in {side.sum():,}",
                "x": samples["lean"].to_numpy()[rows],
                "y": y[rows],
                "text": [text(name) for name in samples["sample"][rows]],
                "marker": {"color": translucent(colors[k], 0.6), "size": 7 if len(y) < 300 else 5},
                "hovertemplate": f"<b>%{{text}}</b><br>%{{x:.0%}} of the way to topic "
                f"{fork.children[1]}<extra></extra>",
            }
        )
    one, other = fork.children
    return figure(
        traces,
        height=280,
        margin={"l": 56, "t": 38, "b": 24},
        xaxis={
            "range": [-0.04, 1.04],
            "tickvals": [0, 0.5, 1],
            "ticktext": [f"Only {one}", "Half each", f"Only {other}"],
            "gridcolor": RULE,
            "fixedrange": True,
        },
        yaxis={**axis, "fixedrange": True},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    )


def _heights(held: pd.Series, against: pd.Series | None) -> tuple[np.ndarray, dict[str, Any]]:
    if against is None:
        return held.to_numpy(), {"title": {"text": "Both topics' share"}, "tickformat": ".0%"}
    axis: dict[str, Any] = {"title": {"text": text(against.name, name_limit(36))}}
    if is_quantity(against):
        if against.name == DEPTH and len(depths := against[against > 0]):
            ticks, words = log_ticks(depths.min(), depths.max())
            axis |= {"type": "log", "tickvals": ticks.tolist(), "ticktext": words}
        return against.to_numpy(), axis
    levels = against.astype("category").cat.remove_unused_categories()
    sizes = levels.value_counts(sort=False)
    common = sizes.index[sizes.rank(method="first", ascending=False) <= _MAX_LEVELS].tolist()
    places = pd.Index(common).get_indexer(levels)
    labels = texts(common, name_limit(18)) + (["Other or none"] if places.min() < 0 else [])
    jitter = np.random.default_rng(0).uniform(-0.28, 0.28, len(places))
    return places % len(labels) + jitter, axis | {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "range": [len(labels) - 0.5, -0.5],
        "showgrid": False,
    }
