"""Topic shares by a category or along a number."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..tables.column_types import is_quantity
from .key import captions
from .palette import translucent
from .scatter import thinned
from .style import (
    CHARACTER,
    INK,
    LEGEND_ROW,
    MUTED,
    Trace,
    figure,
    is_saving,
    link,
    name_limit,
    percent,
    rows_of,
    stacked_labels,
    text,
    texts,
)

MAX_DOTS = 1000
_FIXED = {"fixedrange": True}
# In pixels: the smallest height of a chart in a card, the height of a group's row, and the height
# of the axis.
_HEIGHT, _ROW, _AXIS = 300, 18, 50


@public
def group_composition(
    means: pd.DataFrame, topics: pd.DataFrame, *, column: str = "", width: int = 680
) -> go.Figure:
    """Draw each group's mean share of every topic, as bars or as lines.

    Parameters
    ----------
    means : DataFrame
        What `group_means` returned.
    topics : DataFrame
        One model's rows of `topic_key`.
    column : str, optional
        The name of the metadata column, for the axis.
    width : int, default 680
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.groups import group_means, subject_shares
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> key = alto.figures.topic_key(alto.align_topics([drawn.truth]))
    >>> shares = subject_shares(drawn.truth.gamma, drawn.table.metadata["Main community"])
    >>> figure = alto.figures.group_composition(group_means(shares), key)
    """
    numeric, narrow = is_quantity(means["group"]), width < 480
    traces: list[Trace] = []
    entries = stacked_labels(captions(topics), 28, _HEIGHT - 40)
    for topic, caption, entry in zip(rows_of(topics), captions(topics), entries, strict=True):
        rows = means[means["k"] == topic.k]
        mean = rows["mean"].to_numpy()
        line = {
            "type": "scatter",
            "mode": "lines+markers",
            "x": rows["group"].to_numpy(),
            "y": mean,
        }
        bar = {
            "type": "bar",
            "orientation": "h",
            "x": mean,
            "y": np.arange(len(rows)),
            "width": min(0.76, 0.26 * len(rows)),
            "text": [str(topic.k)] * len(rows),
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "textfont": {"size": 11},
        }
        traces.append(
            {
                **(line if numeric else bar),
                "name": entry,
                "marker": {"color": topic.color, "line": {"color": "white", "width": 0.5}},
                "customdata": [link(model=topic.m, topic=topic.k)] * len(rows),
                "hovertext": [f"<b>{text(caption)}</b><br>{percent(share)}" for share in mean],
                "hoverinfo": "text",
            }
        )
    layout = _layout(means, column, "Mean share", width)
    lines = len(entries) + sum(entry.count("<br>") for entry in entries)
    key, chart = LEGEND_ROW * lines + 40, layout["height"] or _HEIGHT
    if not is_saving() and (narrow or key > chart):
        layout["height"] = key + narrow * (chart - 30)
    below = {"yref": "container", "y": 0, "yanchor": "bottom", "x": 0} if narrow else {}
    return figure(
        traces,
        **layout,
        barmode="stack",
        uniformtext={"minsize": 11, "mode": "hide"},
        showlegend=True,
        legend={"traceorder": "normal", "itemsizing": "trace", "maxheight": key, **below},
    )


@public
def group_shares(
    shares: pd.DataFrame,
    means: pd.DataFrame,
    topics: pd.DataFrame,
    k: int,
    *,
    column: str = "",
    width: int = 680,
) -> go.Figure:
    """Draw one topic's share in each subject, at most 1,000, under the groups' means.

    Parameters
    ----------
    shares : DataFrame
        What `subject_shares` returned.
    means : DataFrame
        What `group_means` returned.
    topics : DataFrame
        One model's rows of `topic_key`.
    k : int
        The topic's number.
    column : str, optional
        The name of the metadata column, for the axis.
    width : int, default 680
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.groups import group_means, subject_shares
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> key = alto.figures.topic_key(alto.align_topics([drawn.truth]))
    >>> shares = subject_shares(drawn.truth.gamma, drawn.table.metadata["Main community"])
    >>> figure = alto.figures.group_shares(shares, group_means(shares), key, 1)
    """
    topic, means = topics[topics["k"] == k], means[means["k"] == k]
    color, dots = topic["color"].iloc[0], shares[k].iloc[thinned(len(shares), MAX_DOTS)]
    numeric = is_quantity(means["group"])
    if numeric:
        places, at = means["group"].to_numpy(), dots.index.get_level_values("value").to_numpy()
    else:
        places, jitter = np.arange(len(means)), np.random.default_rng(0).uniform(-1, 1, len(dots))
        at = pd.Index(means["group"]).get_indexer(dots.index.get_level_values("group")) + jitter / 4
    along, share = "xy" if numeric else "yx"
    mean, low, high = (means[part].to_numpy() for part in ("mean", "low", "high"))
    bars = {"array": high - mean, "arrayminus": mean - low, "color": INK, "thickness": 1.25}
    traces: list[Trace] = [
        {
            "type": "scatter",
            "mode": "markers",
            along: at,
            share: dots.to_numpy(),
            "text": [text(name) for name in dots.index.get_level_values("subject")],
            "marker": {"color": translucent(color, 0.6), "size": 8 if len(at) < 300 else 5},
            "hovertemplate": f"<b>%{{text}}</b><br>%{{{share}:.1%}}<extra></extra>",
        },
        {
            "type": "scatter",
            "mode": "lines+markers" if numeric else "markers",
            along: places,
            share: mean,
            f"error_{share}": {**bars, "width": 0},
            "marker": {"color": INK, "size": 7, "symbol": "diamond"},
            "text": [f"{n:,}" for n in means["n"]],
            "hovertemplate": f"Mean of %{{text}}: %{{{share}:.1%}}<extra></extra>",
        },
    ]
    letters = name_limit(24 if width < 480 else 32 if numeric else 60)
    title = f"Share of topic {text(captions(topic)[0], letters)}"
    return figure(traces, **_layout(means, column, title, width), showlegend=False)


def _layout(means: pd.DataFrame, column: str, title: str, width: int) -> dict[str, Any]:
    """A quantity runs along x. Categories run down the side, where their names have room."""
    share = {
        "title": {"text": title},
        "tickformat": ".0%",
        "autorangeoptions": {"include": 0},
        **_FIXED,
    }
    if is_quantity(means["group"]):
        number = {"title": {"text": text(column, 60)}, "showgrid": False, "showline": True}
        return {"xaxis": number | _FIXED, "yaxis": share, "height": None}
    groups, letters = (
        means.drop_duplicates("group"),
        name_limit(int(max(width / 3.6 / CHARACTER, 18))),
    )
    rows = {
        "tickvals": list(range(len(groups))),
        "ticktext": [
            f"{group} <span style='color:{MUTED}'>({n:,})</span> "
            for group, n in zip(texts(groups["group"], letters), groups["n"], strict=True)
        ],
        "tickfont": {"color": INK},
        "range": [len(groups) - 0.5, -0.5],
        "showgrid": False,
    }
    needed = _ROW * len(groups) + _AXIS
    return {"xaxis": share, "yaxis": rows | _FIXED, "height": needed if needed > _HEIGHT else None}
