"""Mutational signatures and their activities, drawn as the field draws them."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..errors import InputError
from ..insight.samples import sample_names
from ..models.model import TopicModel
from ..tables.channels import Scheme, scheme_of
from .bars import keyed, topic_titles, words_at
from .key import captions
from .structure import group_axis, sample_layout
from .style import (
    CHARACTER,
    HIDDEN,
    INK,
    LEGEND_ROW,
    MUTED,
    TWO_COLUMNS,
    Trace,
    figure,
    is_saving,
    legend_rows,
    link,
    percent,
    row_legend,
    rows_on_page,
    text,
    texts,
)

# COSMIC's standard colours, which readers of signature plots expect.
_COLORS = {
    "SBS96": "#03bcee #010101 #e32926 #cac9c9 #a1ce63 #ebc6c4",
    "DBS78": "#03bdef #0366cc #a2cf63 #016601 #ff9999 #e42926 #ffb266 #ff8001 #cc99ff #4c0199",
    "ID83": "#fdbe6f #ff8002 #b0dd8b #36a12e #fdcab5 #fc8a6a #f14432 #bc191a #d0e1f2 #94c4df "
    "#4a98c9 #1764ab #e2e2ef #b6b6d8 #8683bd #62409b",
}
_MONOSPACE = "'Liberation Mono', 'Courier New', monospace"
_CLEAR = "rgba(0,0,0,0)"
_PANEL_WIDTH, _GUTTER = 300, 22
# If each channel has at least this many pixels, its label is written under it.
# Print is sharper than a screen, so its labels may stand closer.
_LABELLED_WIDTH, _PRINTED_WIDTH = 8, 7
# So many signatures fit a page in one column, which leaves room for the channels' labels.
_MOST_ON_PAGE = 8
# The most entries that a legend has in one column.
_MOST_STACKED = 4
_SMALL = {"size": 9.5, "color": MUTED}


@public
def signatures(profiles: pd.DataFrame, key: pd.DataFrame, *, width: int = 680) -> go.Figure:
    """Draw each topic as a mutational signature over the SBS96, DBS78 or ID83 channels.

    Each panel has its own scale, and its tallest bar is labelled.

    Parameters
    ----------
    profiles : DataFrame
        What `signature_profiles` returned. A column `fitted` is marked over the bars, and a column
        `note` is written under each title.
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
    if (scheme := scheme_of(profiles["channel"].unique())) is None:
        raise InputError("profiles must be what signature_profiles returned.")
    n, size = len(topics), len(scheme.channels)
    shares = profiles["share"].to_numpy().reshape(n, size)
    fitted = profiles.get("fitted", profiles["share"]).to_numpy().reshape(n, size)
    head = 46 if "note" in profiles else 30
    # Marks over the bars, and the many classes of doublets and indels, need wider panels.
    least = _PANEL_WIDTH * (2 if "fitted" in profiles or len(scheme.classes) > 6 else 1)
    across = int(np.clip(width // least, 1, -(-n // 3)))
    has_room = width >= size * (_PRINTED_WIDTH if is_saving() else _LABELLED_WIDTH)
    if is_saving() and has_room and n <= _MOST_ON_PAGE:
        across = 1
    down = -(-n // across)
    span = (width - _GUTTER * (across - 1)) / across
    step = span / size
    tall = int(np.clip(300 // down - 54, 80 if "fitted" in profiles else 40, 200))
    tall = rows_on_page(tall, 30, each=down, besides=down * (head + 24) + 22)
    row, column = np.divmod(np.arange(n), across)
    x0, top = column * (span + _GUTTER), row * (tall + head + 24.0)
    floor = top + tall + head
    x = x0[:, None] + (np.arange(size) + 0.5) * step
    scale = tall / np.maximum(shares, fitted).max(axis=1, keepdims=True)
    links = [link(model=t.m, topic=t.k, versus="") for t in topics.itertuples()]
    peaks = x[np.arange(n), shares.argmax(axis=1)].clip(x0 + 12, x0 + span - 12)
    titles = texts(topic_titles(topics), int((span - 60) / CHARACTER))
    tips = [
        f"<b>{text(channel)}</b><br>{percent(share, precise=True)} of topic {k}"
        + (f"<br>{percent(fit, precise=True)} of its mixture" if "fitted" in profiles else "")
        for (channel, share, k), fit in zip(
            profiles[["channel", "share", "k"]].to_numpy(), fitted.ravel(), strict=True
        )
    ]
    traces = [
        *_class_traces(scheme, x, floor, shares * scale, step),
        words_at(
            peaks, floor - tall - 7, list(map(percent, shares.max(axis=1))), "center", **_SMALL
        ),
        {
            **words_at(x0 + 5, top + 9, titles, "right", weight=600),
            "mode": "markers+text",
            "marker": {"color": topics["color"].tolist(), "size": 10, "symbol": "square"},
        },
        words_at(x0 + span, top + 9, [percent(p) for p in topics["prop"]], "left", weight=600),
        {
            **_columns(x, np.repeat(floor, size), np.full(x.size, tall + head), step, _CLEAR),
            "hoverinfo": "text",
            "hovertext": tips,
            "customdata": np.repeat(links, size).tolist(),
        },
    ]
    if "note" in profiles:
        notes = [text(note, int(span / CHARACTER)) for note in profiles["note"].iloc[::size]]
        traces.append(words_at(x0, top + 25, notes, "right", color=MUTED))
    if "fitted" in profiles:
        ring = {"color": "white", "size": min(0.6 * step, 6), "line": {"color": INK, "width": 1}}
        y = floor[:, None] - fitted * scale
        dots = {"type": "scatter", "mode": "markers", "marker": ring, "hoverinfo": "skip"}
        traces.append({**dots, "name": "Mixture", "x": x.ravel(), "y": y.ravel()})
    axis: dict[str, Any] = {**HIDDEN, "range": [0, width]}
    labelled = across == 1 and has_room
    if labelled:
        ticks = [tick for own in scheme.classes.values() for tick in own.values()]
        font, angle = {"size": 8, "family": _MONOSPACE}, 0 if scheme.name == "ID83" else -90
        axis |= {"tickvals": x[0], "ticktext": ticks, "tickangle": angle, "tickfont": font}
        axis |= {"visible": True, "showgrid": False}
    bottom = float(floor.max()) + 18
    return figure(
        traces,
        height=round(bottom) + 22 * labelled,
        # Plotly would otherwise keep the margin of an axis that the same card drew before.
        margin={"l": 2, "r": 2, "t": 0, "b": 22 * labelled, "autoexpand": False},
        xaxis=axis,
        yaxis={**HIDDEN, "range": [bottom, 0]},
        barmode="overlay",
        showlegend=False,
        dragmode=False,
    )


def _class_traces(
    scheme: Scheme, x: np.ndarray, floor: np.ndarray, heights: np.ndarray, step: float
) -> list[Trace]:
    """The bars of each class of channels, then the classes' strips and their labels."""
    colors, n = _COLORS[scheme.name].split(), len(x)
    sizes = np.array([len(own) for own in scheme.classes.values()])
    ends, traces = sizes.cumsum(), []
    for name, color, size, end in zip(scheme.classes, colors, sizes, ends, strict=True):
        own = slice(end - size, end)
        bars = _columns(x[:, own], np.repeat(floor, size), heights[:, own], 0.74 * step, color)
        traces.append({**bars, "name": text(name)})
    middles = (x[:, :1] + (ends - sizes / 2 - 0.5) * step).ravel()
    under = np.repeat(floor, len(sizes))
    # A label that is too wide for its class is cut to "AC" for AC>NN, or to "2" for MH 2.
    labels = [
        text(name if 5.5 * len(name) <= size * step else name.split()[-1].removesuffix(">NN"))
        for name, size in zip(scheme.classes, sizes, strict=True)
    ]
    widths = np.tile(sizes, n) * step - 1
    return [
        *traces,
        _columns(middles, under + 4, np.full(len(under), 3), widths, colors * n),
        words_at(middles, under + 11, labels * n, "center", **_SMALL),
    ]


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
    topics = key[key["m"] == model.name].sort_values("k")
    parts = topics.assign(caption=captions(topics))
    return stacked_activities(
        counts, model, parts, order, groups=groups, selected=selected, width=width, linked=linked
    )


def stacked_activities(
    counts: np.ndarray,
    model: TopicModel,
    topics: pd.DataFrame,
    order: np.ndarray,
    *,
    groups: pd.Series | None = None,
    selected: np.ndarray | None = None,
    width: int,
    linked: int | None = None,
    unit: str = "mutations",
) -> go.Figure:
    """`topics` has a caption, color and position (from the top) for each column of `counts`."""
    codes = np.zeros(len(counts), int) if groups is None else groups.cat.codes.to_numpy()
    bars = sample_layout(order, codes, width)
    means, x = bars.means(counts), bars.left + bars.sizes / 2
    chosen = np.ones(len(counts)) if selected is None else np.isin(np.arange(len(counts)), selected)
    opacity = np.where(bars.means(chosen * 1.0) > 0, 1, 0.28)
    pixels = width / len(x)
    names = entries = row_legend(topics["caption"], width)
    rows = legend_rows(topics["caption"], width)
    place: Trace = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"}
    # On a phone, a long legend would push the bars off the screen.
    if rows == len(names) > _MOST_STACKED:
        entries, rows = row_legend(topics["caption"], width // 2), -(-rows // 2)
        place = TWO_COLUMNS | {"xref": "container", "yref": "container", "y": 1, "yanchor": "top"}
    traces: list[Trace] = [
        {
            "type": "bar",
            "name": entries[i],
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
        + f"<br>{each.sum():,.0f} {unit}"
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
        labels = {"tickvals": x, "ticktext": texts(samples, 14)}
        axis |= {**labels, "visible": True, "showgrid": False}
    return figure(
        traces,
        height=290 + LEGEND_ROW * rows,
        xaxis=axis,
        yaxis={
            "title": {"text": unit.capitalize()},
            "rangemode": "tozero",
            "separatethousands": True,
            "fixedrange": True,
        },
        legend=place | {"traceorder": "normal", "itemclick": False, "itemdoubleclick": False},
        showlegend=True,
        barmode="stack",
        hovermode="x",
        hoverdistance=-1,
        dragmode=False,
    )


def _columns(
    x: np.ndarray,
    floor: np.ndarray,
    heights: np.ndarray,
    width: float | np.ndarray,
    color: str | list[str],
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
