"""Mutational signatures and their activities, drawn as the field draws them."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..insight.samples import sample_names
from ..insight.signatures import CHANNELS, SUBSTITUTIONS
from ..models.model import TopicModel
from .bars import keyed, topic_titles, words_at
from .key import captions
from .structure import group_axis, sample_layout
from .style import (
    CHARACTER,
    HIDDEN,
    INK,
    LEGEND_ROW,
    MUTED,
    Trace,
    figure,
    legend_rows,
    link,
    name_limit,
    percent,
    text,
)

# COSMIC's standard colours, which readers of signature plots expect.
COLORS = ("#03bcee", "#010101", "#e32926", "#cac9c9", "#a1ce63", "#ebc6c4")
_CLEAR = "rgba(0,0,0,0)"
_PANEL_WIDTH, _GUTTER = 300, 22
# If each channel has at least this many pixels, its three bases are written under it.
_LABELLED_WIDTH = 8
_LEGEND_LETTERS = 28
_SIZE = len(CHANNELS)
_CLASS = _SIZE // len(SUBSTITUTIONS)


@public
def signatures(profiles: pd.DataFrame, key: pd.DataFrame, *, width: int = 680) -> go.Figure:
    """Draw each topic as a mutational signature over the 96 channels.

    Each panel has its own scale, and its tallest bar is labelled.

    Parameters
    ----------
    profiles : DataFrame
        What `signature_profiles` returned.
    key : DataFrame
        The topics' names and colours, from `topic_key`.
    width : int, default 680
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.signatures import CHANNELS, signature_profiles
    >>> truth = alto.simulate(n_samples=40, n_features=96, k=3).truth
    >>> model = alto.TopicModel("K3", truth.gamma, truth.beta, features=CHANNELS)
    >>> key = alto.figures.topic_key(alto.align_topics([model]))
    >>> figure = alto.figures.signatures(signature_profiles(model), key)
    """
    topics = keyed(profiles, key)
    n = len(topics)
    shares = profiles["share"].to_numpy().reshape(n, _SIZE)
    across = int(np.clip(width // _PANEL_WIDTH, 1, -(-n // 3)))
    down = -(-n // across)
    span = (width - _GUTTER * (across - 1)) / across
    step = span / _SIZE
    tall = int(np.clip(300 // down - 54, 40, 200))
    row, column = np.divmod(np.arange(n), across)
    x0, top = column * (span + _GUTTER), row * (tall + 54.0)
    floor = top + tall + 30
    x = x0[:, None] + (np.arange(_SIZE) + 0.5) * step
    heights = shares / shares.max(axis=1, keepdims=True) * tall
    links = [link(model=t.m, topic=t.k, versus="") for t in topics.itertuples()]
    traces: list[Trace] = []
    for i, (name, color) in enumerate(zip(SUBSTITUTIONS, COLORS, strict=True)):
        own = slice(i * _CLASS, (i + 1) * _CLASS)
        bars = _columns(x[:, own], np.repeat(floor, _CLASS), heights[:, own], 0.74 * step, color)
        traces.append({**bars, "name": text(name)})
    middles = (x0[:, None] + (np.arange(len(COLORS)) + 0.5) * _CLASS * step).ravel()
    under = np.repeat(floor, len(COLORS))
    peaks = x[np.arange(n), shares.argmax(axis=1)].clip(x0 + 12, x0 + span - 12)
    titles = [text(title, int((span - 60) / CHARACTER)) for title in topic_titles(topics)]
    small = {"size": 9.5, "color": MUTED}
    traces += [
        _columns(middles, under + 4, np.full(len(under), 3), _CLASS * step - 1, list(COLORS) * n),
        words_at(middles, under + 11, [text(s) for s in SUBSTITUTIONS] * n, "center", **small),
        words_at(peaks, top + 23, [percent(s) for s in shares.max(axis=1)], "center", **small),
        {
            **words_at(x0 + 5, top + 9, titles, "right", weight=600),
            "mode": "markers+text",
            "marker": {"color": topics["color"].tolist(), "size": 10, "symbol": "square"},
        },
        words_at(x0 + span, top + 9, [percent(p) for p in topics["prop"]], "left", weight=600),
        {
            **_columns(x, np.repeat(floor, _SIZE), np.full(x.size, tall + 30), step, _CLEAR),
            "hoverinfo": "text",
            "hovertext": [
                f"<b>{text(channel)}</b><br>{share:.2%} of topic {k}"
                for channel, share, k in profiles[["channel", "share", "k"]].to_numpy()
            ],
            "customdata": np.repeat(links, _SIZE).tolist(),
        },
    ]
    axis: dict[str, Any] = {**HIDDEN, "range": [0, width]}
    labelled = across == 1 and step >= _LABELLED_WIDTH
    if labelled:
        bases = [channel[0] + channel[2] + channel[-1] for channel in CHANNELS]
        font = {"size": 8, "family": "monospace"}
        axis |= {"tickvals": x[0], "ticktext": bases, "tickangle": -90, "tickfont": font}
        axis |= {"visible": True, "showgrid": False}
    bottom = float(floor.max()) + 18
    return figure(
        traces,
        height=round(bottom) + 22 * labelled,
        margin={"l": 2, "r": 2, "t": 0, "b": 22 * labelled},
        xaxis=axis,
        yaxis={**HIDDEN, "range": [bottom, 0]},
        barmode="overlay",
        showlegend=False,
        dragmode=False,
    )


@public
def activities(
    counts: np.ndarray,
    model: TopicModel,
    key: pd.DataFrame,
    order: np.ndarray,
    *,
    groups: pd.Series | None = None,
    selected: np.ndarray | None = None,
    width: int = 1360,
    linked: int | None = None,
) -> go.Figure:
    """Draw each sample's mutations, stacked by signature.

    Parameters
    ----------
    counts : ndarray
        Samples × K: `gamma` times each sample's total.
    model : TopicModel
        The model of the signatures.
    key : DataFrame
        The topics' names and colours, from `topic_key`.
    order : ndarray
        The samples' rows from left to right, as from `sample_order`.
    groups : Series, optional
        Each sample's group, as from `sample_groups`. Groups are drawn apart.
    selected : ndarray, optional
        The rows to mark in a strip above the bars.
    width : int, default 1360
        The width to lay the figure out for, in pixels.
    linked : int, optional
        In the dashboard, a click selects a sample if it is among this many first rows.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> import numpy as np
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> key = alto.figures.topic_key(alto.align_topics([drawn.truth]))
    >>> counts = drawn.truth.gamma * drawn.table.depths[:, None]
    >>> figure = alto.figures.activities(counts, drawn.truth, key, np.arange(40))
    """
    codes = np.zeros(len(counts), int) if groups is None else groups.cat.codes.to_numpy()
    bars = sample_layout(order, codes, width)
    means, x = bars.means(counts), bars.left + bars.sizes / 2
    chosen = np.ones(len(counts)) if selected is None else np.isin(np.arange(len(counts)), selected)
    opacity = np.where(bars.means(chosen * 1.0) > 0, 1, 0.28)
    pixels = width / len(x)
    topics = key[key["m"] == model.name].sort_values("k")
    names = [text(name, name_limit(_LEGEND_LETTERS)) for name in captions(topics)]
    traces: list[Trace] = [
        {
            "type": "bar",
            "name": names[i],
            "legendrank": i,
            "x": x,
            "y": means[:, i],
            "width": bars.sizes * (0.84 if pixels > 8 else 1),
            "marker": {"color": topics["color"].iloc[i], "opacity": opacity, "line": {"width": 0}},
            "hoverinfo": "skip",
        }
        for i in np.argsort(-topics["position"].to_numpy()).tolist()
    ]
    samples = sample_names(model)[bars.middles]
    tips = [
        f"<b>{text(sample)}</b>"
        + (f" and {size - 1:,} more, on average" if size > 1 else "")
        + f"<br>{each.sum():,.0f} mutations"
        + "".join(f"<br>{each[i]:,.0f}  {names[i]}" for i in np.argsort(-each)[:5] if each[i] > 0.5)
        for sample, size, each in zip(samples, bars.sizes, means, strict=True)
    ]
    traces.append(
        {
            "type": "scatter",
            "mode": "lines",
            "x": x,
            "y": means.sum(axis=1),
            "line": {"width": 0, "color": INK},
            "hoverinfo": "text",
            "hovertext": tips,
            "customdata": bars.links(sample_names(model), linked),
            "showlegend": False,
        }
    )
    axis = group_axis(bars, groups, width)
    if groups is None and pixels >= 14:
        labels = {"tickvals": x, "ticktext": [text(sample, 14) for sample in samples]}
        axis |= {**labels, "visible": True, "showgrid": False}
    legend = LEGEND_ROW * legend_rows(captions(topics), _LEGEND_LETTERS, width)
    return figure(
        traces,
        height=290 + legend,
        xaxis=axis,
        yaxis={"title": {"text": "Mutations"}, "rangemode": "tozero", "fixedrange": True},
        legend={
            **{"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
            **{"itemclick": False, "itemdoubleclick": False},
        },
        showlegend=True,
        barmode="stack",
        hovermode="x",
        hoverdistance=-1,
        dragmode=False,
    )


def _columns(
    x: np.ndarray, floor: np.ndarray, heights: np.ndarray, width: float, color: str | list[str]
) -> Trace:
    """Bars that rise from `floor`, on an axis that runs down the page."""
    return {
        "type": "bar",
        "x": x.ravel(),
        "base": floor,
        "y": -heights.ravel(),
        "width": width,
        "marker": {"color": color, "line": {"width": 0}},
        "hoverinfo": "skip",
    }
