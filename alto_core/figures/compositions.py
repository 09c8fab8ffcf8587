"""Many topics over the same features: as dots, or as stacked bars."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from .bars import keyed, topic_links
from .key import captions
from .palette import feature_color, translucent
from .style import (
    ACCENT,
    CHARACTER,
    INK,
    MUTED,
    WASH,
    Trace,
    figure,
    legend_room,
    name_limit,
    percent,
    text,
    texts,
)

MIN_SHARE = 0.001
_ROW_HEIGHT = 19
_ROUND_SHARES = np.array([0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, MIN_SHARE])
_KEY_PIXELS = 56


@public
def dot_plot(
    features: pd.DataFrame,
    key: pd.DataFrame,
    *,
    width: int = 900,
    model: str | None = None,
    topic: int | None = None,
) -> go.Figure:
    """Draw a row for each feature and a column for each topic, with models side by side.

    A dot's area is the feature's share of the topic. Shares under 0.1% have no dot.

    Parameters
    ----------
    features : DataFrame
        What `feature_grid` returned.
    key : DataFrame
        The topics' names and colours, from `topic_key`.
    width : int, default 900
        The width to lay the figure out for, in pixels.
    model : str, optional
        The name of a model to mark, such as "K7".
    topic : int, optional
        The topic of `model` to mark.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.features import feature_grid, topics_of
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> key = alto.figures.topic_key(alto.align_topics([drawn.truth]))
    >>> figure = alto.figures.dot_plot(feature_grid(topics_of([drawn.truth])), key)
    """
    topics = keyed(features, key)
    shares = features["share"].to_numpy().reshape(len(topics), -1)
    names = features["feature"].iloc[: shares.shape[1]].tolist()
    block, models = pd.factorize(topics["m"])
    x = np.arange(len(topics)) + 1.2 * block
    letters = int(min(name_limit(34), 0.36 * width / CHARACTER))
    step = (width - CHARACTER * min(letters, max(map(len, names)))) / (x[-1] + 2)
    column, row = np.nonzero(shares >= np.minimum(MIN_SHARE, shares.max(axis=0) / 5 + 1e-12))
    titles, links = _titles(topics), topic_links(topics)
    unit = np.clip(1.3 * step, 10, 22) / np.sqrt(shares.max())
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": x[column],
        "y": row,
        "marker": {
            "size": unit * np.sqrt(shares[column, row]),
            "sizemin": 1,
            "color": topics["color"].to_numpy()[column].tolist(),
            "opacity": 0.9,
            "line": {"width": 0},
        },
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{text(names[v])}</b><br>{percent(shares[t, v])} of {titles[t]}"
            for t, v in zip(column, row, strict=True)
        ],
        "customdata": [links[t] for t in column],
    }
    headers = {
        "type": "scatter",
        "mode": "text",
        "x": np.bincount(block, x) / np.bincount(block),
        "y": np.full(len(models), -1.2),
        "text": texts(models, 12),
        "textfont": {"size": 11.5, "weight": 600},
        "hoverinfo": "skip",
    }
    band = {"type": "rect", "y0": -0.6, "y1": len(names) - 0.4, "layer": "below"}
    band |= {"fillcolor": translucent(ACCENT, 0.1), "line": {"width": 0}}
    marked = x[((topics["m"] == model) & (topics["k"] == topic)).to_numpy()]
    numbers = {"tickvals": x, "ticktext": topics["k"].astype(str).tolist(), "tickangle": 0}
    return figure(
        [dots, headers, _size_key(shares.max(), unit, x[-1] + 1, step)],
        height=_ROW_HEIGHT * (len(names) + 3) + 50,
        xaxis={
            **numbers,
            "range": [-1, x[-1] + 1],
            "title": {"text": "Topic"},
            "showticklabels": bool(step >= 11),
            "tickfont": {"size": 10},
            "showgrid": False,
            "fixedrange": True,
        },
        yaxis=_rows(texts(names, name_limit(letters)), top=-3.6),
        shapes=[{**band, "x0": at - 0.5, "x1": at + 0.5} for at in marked],
        showlegend=False,
        dragmode=False,
    )


def _size_key(largest: float, unit: float, right: float, step: float) -> Trace:
    """Draw the size legend: grey dots for round shares, ending at x = `right`.

    `step` is the distance between columns, in pixels.
    """
    shares = _ROUND_SHARES[largest >= _ROUND_SHARES][:5:2]
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": right - (_KEY_PIXELS * np.arange(1, len(shares) + 1) - 12) / max(step, 1),
        "y": np.full(len(shares), -2.8),
        "marker": {"size": unit * np.sqrt(shares), "color": MUTED, "line": {"width": 0}},
        "text": [f"{100 * share:g}%" for share in shares],
        "textposition": "middle right",
        "textfont": {"size": 10.5, "color": MUTED},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }


@public
def composition_bars(features: pd.DataFrame, key: pd.DataFrame) -> go.Figure:
    """Draw each topic as a bar that is split by feature. The palest part is all other features.

    Parameters
    ----------
    features : DataFrame
        What `feature_grid` returned.
    key : DataFrame
        The topics' names and colours, from `topic_key`.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.features import feature_grid, topics_of
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> key = alto.figures.topic_key(alto.align_topics([drawn.truth]))
    >>> figure = alto.figures.composition_bars(feature_grid(topics_of([drawn.truth])), key)
    """
    topics = keyed(features, key)
    shares = features["share"].to_numpy().reshape(len(topics), -1)
    order = np.argsort(-shares.sum(axis=0), kind="stable")
    parts = [
        (features["feature"].iloc[v], shares[:, v], feature_color(i)) for i, v in enumerate(order)
    ]
    # If these features are a small part of every topic, a full axis would show little but the
    # segment for all other features.
    most = shares.sum(axis=1).max()
    end = 1 if most > 0.5 else 1.05 * most
    if (rest := 1 - shares.sum(axis=1)).max() > 1e-9:
        parts.append(("All others", rest.clip(0), WASH))
    titles, links = _titles(topics), topic_links(topics)
    entries = texts([name for name, _, _ in parts], name_limit(26))
    traces: list[Trace] = [
        {
            "type": "bar",
            "orientation": "h",
            "name": label,
            "x": values,
            "y": np.arange(len(topics)),
            "width": 0.82,
            "marker": {"color": color, "line": {"color": "white", "width": 0.5}},
            "hoverinfo": "text",
            "hovertext": [
                f"<b>{text(name)}</b><br>{percent(share)} of {title}"
                for share, title in zip(values, titles, strict=True)
            ],
            "customdata": links,
        }
        for (name, values, color), label in zip(parts, entries, strict=True)
    ]
    labels = [f"{m} topic {k}" for m, k in zip(texts(topics["m"], 12), topics["k"], strict=True)]
    legend = {"orientation": "h", "x": 0, "xref": "container", "y": 0, "yref": "container"}
    return figure(
        traces,
        height=min(_ROW_HEIGHT + 140 // len(topics), 40) * len(topics) + 36 + legend_room(114),
        margin={"l": 8, "r": 18, "t": 8, "b": 8},
        xaxis={"range": [0, end], "tickformat": "~%", "side": "top", "fixedrange": True},
        yaxis={**_rows(labels), "showgrid": False},
        legend={**legend, "yanchor": "bottom", "traceorder": "normal", "itemclick": False},
        barmode="stack",
        dragmode=False,
    )


def _rows(labels: list[str], top: float = -0.6) -> Trace:
    return {
        "tickvals": np.arange(len(labels)),
        "ticktext": labels,
        "tickfont": {"color": INK},
        "ticklabelstandoff": 4,
        "range": [len(labels) - 0.4, top],
        "fixedrange": True,
    }


def _titles(topics: pd.DataFrame) -> list[str]:
    pairs = zip(topics["m"], captions(topics), strict=True)
    return [f"{text(m)} topic {text(caption)}" for m, caption in pairs]
