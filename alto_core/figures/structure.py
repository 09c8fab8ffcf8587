"""The structure plot: every sample's memberships, stacked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..insight.samples import sample_names
from ..models.model import TopicModel
from .key import captions
from .style import (
    CHARACTER,
    HIDDEN,
    INK,
    LEGEND_ROW,
    Trace,
    figure,
    legend_rows,
    percents,
    row_legend,
    sample_marks,
    text,
    texts,
)

_BAR_PIXELS, _DISTINCT_PIXELS = 2, 8
_STRIP_PIXELS, _GAP_PIXELS, _AXIS_PIXELS = 12, 5, 60


@dataclass(frozen=True)
class Bars:
    """`rows` are the samples from left to right. Bar i has `sizes[i]` of them from `starts[i]`."""

    rows: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray
    groups: np.ndarray
    left: np.ndarray

    @property
    def middles(self) -> np.ndarray:
        """The row of the sample that each bar is named after."""
        return self.rows[self.starts + self.sizes // 2]

    def links(self, samples: pd.Index, linked: int | None) -> list[str]:
        links = sample_marks(samples[self.middles])[1]
        return (links if linked is None else np.where(self.middles < linked, links, "")).tolist()

    def means(self, values: np.ndarray) -> np.ndarray:
        return (np.add.reduceat(values[self.rows], self.starts).T / self.sizes).T

    def area(self, heights: np.ndarray, color: str, axis: str, **more: Any) -> Trace:
        """All bars as one stepped outline, which drops to zero after each group."""
        ends = np.flatnonzero(np.diff(self.groups, append=-1))
        return {
            "type": "scatter",
            "mode": "lines",
            "x": np.insert(self.left, ends + 1, (self.left + self.sizes)[ends]).astype(np.float32),
            "y": np.insert(heights, ends + 1, 0).astype(np.float32),
            "yaxis": axis,
            "line": {"shape": "hv", "width": 0, "simplify": False},
            "fill": "tozeroy",
            "fillcolor": color,
            "hoverinfo": "skip",
            "showlegend": False,
            **more,
        }

    def borders(self, axis: str) -> Trace:
        """White lines between bars. Without them, similar samples would look like one block."""
        return {
            "type": "scatter",
            "mode": "lines",
            "x": np.repeat(self.left, 3),
            "y": np.tile([0, 1, np.nan], len(self.left)),
            "yaxis": axis,
            "line": {"color": "white", "width": 1},
            "hoverinfo": "skip",
            "showlegend": False,
        }


def most_bars(width: int) -> int:
    """With more samples than this, a bar is the mean of several neighbours."""
    return width // _BAR_PIXELS


@public
def structure_plot(
    models: Sequence[TopicModel],
    key: pd.DataFrame,
    order: np.ndarray,
    *,
    model: str | None = None,
    groups: pd.Series | None = None,
    selected: np.ndarray | None = None,
    width: int = 1360,
    linked: int | None = None,
) -> go.Figure:
    """Draw every sample's memberships as a stacked bar, in a band for each model.

    Parameters
    ----------
    models : list of TopicModel
        The models to draw.
    key : DataFrame
        The topics' names and colours, from `topic_key`.
    order : ndarray
        The samples' rows from left to right, as from `sample_order`.
    model : str, optional
        The name of the model that the legend and tooltips describe. By default the last.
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
    >>> from alto_core.insight.samples import sample_order
    >>> model = alto.simulate(n_samples=40, n_features=30, k=3).truth
    >>> alignment = alto.align_topics([model])
    >>> key, order = alto.figures.topic_key(alignment), sample_order(alignment)
    >>> figure = alto.figures.structure_plot([model], key, order)
    """
    main = next((each for each in models if each.name == model), models[-1])
    codes = np.zeros(len(main.gamma), int) if groups is None else groups.cat.codes.to_numpy()
    bars, samples = sample_layout(order, codes, width), sample_names(main)
    band = max(200 // len(models), 64)
    # Always leave room for the strip. Otherwise a lasso selection would move the map below.
    height = _STRIP_PIXELS + len(models) * (band + _GAP_PIXELS)
    share = None if selected is None else bars.means(np.isin(np.arange(len(codes)), selected) * 1.0)
    traces: list[Trace] = []
    axes: dict[str, Any] = {}
    for i, each in enumerate(models):
        number, bottom = str(i + 1) if i else "", (len(models) - 1 - i) * (band + _GAP_PIXELS)
        topics, means = key[key["m"] == each.name], bars.means(each.shares)
        traces += _band(bars, means, topics, f"y{number}", each is main, width - _AXIS_PIXELS)
        if width >= _DISTINCT_PIXELS * len(codes):
            traces.append(bars.borders(f"y{number}"))
        if share is not None:
            traces.append(bars.area(1.0 * (share == 0), "rgba(255,255,255,0.72)", f"y{number}"))
        if each is main:
            traces.append(_tooltips(bars, means, topics, samples, groups, f"y{number}", linked))
        axis = _band_axis(bottom / height, (bottom + band) / height, text(each.name, 12))
        axes[f"yaxis{number}"] = axis | (
            _share_axis(each.name, len(models)) if each is main else {}
        )
    if share is not None:
        traces.append(bars.area(share, INK, f"y{len(models) + 1}", name="Selected"))
        axes[f"yaxis{len(models) + 1}"] = _band_axis(1 - _STRIP_PIXELS / height, 1, "Selected")
    legend = (
        LEGEND_ROW * legend_rows(captions(key[key["m"] == main.name]), width - _AXIS_PIXELS) + 12
    )
    # If there are only a few samples, label each one by making it a group of its own.
    room = (width - _AXIS_PIXELS) / len(samples) / CHARACTER - 1
    if groups is None and room > 1 and samples.is_unique and samples.str.len().max() < room:
        groups, bars = pd.Series(pd.Categorical(samples, samples)), replace(bars, groups=bars.rows)
    below = legend + (4 if groups is None else 24)
    return figure(
        traces,
        height=height + below,
        margin={"l": _AXIS_PIXELS, "r": 2, "t": 10, "b": below},
        xaxis=group_axis(bars, groups, width),
        legend={
            "orientation": "h",
            "y": -(below - legend) / height,
            "yanchor": "top",
            "x": 0,
            "itemclick": False,
            "itemdoubleclick": False,
        },
        showlegend=True,
        hovermode="x",
        hoversubplots="axis",
        hoverdistance=-1,
        dragmode=False,
        **axes,
    )


def sample_layout(order: np.ndarray, codes: np.ndarray, width: int) -> Bars:
    """The samples in `order` within each group of `codes`, as bars that fit `width` pixels."""
    rows = order[np.argsort(codes[order], kind="stable")]
    _, firsts, counts = np.unique(codes[rows], return_index=True, return_counts=True)
    shares = np.clip(counts * most_bars(width) // len(rows), 1, counts)
    starts = np.concatenate(
        [f + np.arange(s) * c // s for f, c, s in zip(firsts, counts, shares, strict=True)]
    )
    gap = len(rows) * min(_GAP_PIXELS / width, 0.12 / len(counts))
    left = starts + gap * np.repeat(np.arange(len(counts)), shares)
    return Bars(rows, starts, np.diff(starts, append=len(rows)), codes[rows[starts]], left)


def _band(
    bars: Bars, means: np.ndarray, topics: pd.DataFrame, axis: str, named: bool, width: int
) -> list[Trace]:
    """Stack topics from the top down, as in the flow. Each covers the lower part of the last."""
    topics = topics.sort_values("position")
    tops = means[:, topics["k"].to_numpy()[::-1] - 1].cumsum(axis=1).T[::-1]
    names = row_legend(captions(topics), width)
    return [
        bars.area(top, color, axis, name=name, showlegend=named, legendrank=k)
        for top, color, name, k in zip(tops, topics["color"], names, topics["k"], strict=True)
    ]


def _tooltips(
    bars: Bars,
    means: np.ndarray,
    topics: pd.DataFrame,
    samples: pd.Index,
    groups: pd.Series | None,
    axis: str,
    linked: int | None,
) -> Trace:
    names = np.array(texts(captions(topics.sort_values("k")), 40), object)
    places = [""] if groups is None else [f"<br>{g}" for g in texts(groups.cat.categories, 40)]
    leading = np.argsort(-means, axis=1)[:, :3]
    shares = np.take_along_axis(means, leading, axis=1)
    lines = np.where(shares >= 0.01, "<br>" + percents(shares) + "  " + names[leading], "")
    middles = sample_marks(samples[bars.middles])[0]
    tips = [
        f"<b>{sample}</b>"
        + (f" and {size - 1:,} more, on average" if size > 1 else "")
        + places[group]
        + largest
        for sample, size, group, largest in zip(
            middles, bars.sizes.tolist(), bars.groups, lines.sum(axis=1), strict=True
        )
    ]
    return {
        "type": "scatter",
        "mode": "lines",
        "x": (bars.left + bars.sizes / 2).astype(np.float32),
        "y": np.full(len(tips), 0.5, np.float32),
        "yaxis": axis,
        "line": {"width": 0},
        "hovertext": tips,
        "hoverinfo": "text",
        "customdata": bars.links(samples, linked),
        "showlegend": False,
    }


def _share_axis(model: str, bands: int) -> dict[str, Any]:
    """The main band's percentages. Among other bands, its name stands where theirs do."""
    if bands > 1:
        return _ticks({0: "0%", 0.5: f"<b>{text(model, 12)}</b>", 1: "100%"})
    title = {"text": f"Share at {text(model, 12)}"}
    return _ticks({share: f"{share:.0%}" for share in (0, 0.25, 0.5, 0.75, 1)}) | {"title": title}


def _ticks(labels: dict[float, str]) -> dict[str, Any]:
    return {"tickvals": list(labels), "ticktext": [label + " " for label in labels.values()]}


def _band_axis(low: float, high: float, label: str) -> dict[str, Any]:
    ticks = {**_ticks({0.5: label}), "ticklabeloverflow": "allow"}
    return {"domain": [low, high], "range": [0, 1], "fixedrange": True, "showgrid": False, **ticks}


def group_axis(bars: Bars, groups: pd.Series | None, width: int) -> dict[str, Any]:
    """Each group's name under it, where there is room."""
    right = bars.left + bars.sizes
    axis = {**HIDDEN, "range": [0, float(right[-1])], "anchor": "free", "position": 0}
    if groups is None:
        return axis
    ticks = {}
    for code in np.unique(bars.groups):
        start, end = bars.left[bars.groups == code][0], right[bars.groups == code][-1]
        letters = int((end - start) / right[-1] * (width - _AXIS_PIXELS) / CHARACTER / 0.9)
        name = str(groups.cat.categories[code])
        if letters >= min(len(name), 6):
            ticks[float(start + end) / 2] = name, letters
    names = [name for name, _ in ticks.values()]
    cut = {letters: texts(names, letters) for letters in {letters for _, letters in ticks.values()}}
    words = [cut[letters][i] for i, (_, letters) in enumerate(ticks.values())]
    labels = {"tickvals": list(ticks), "ticktext": words, "tickangle": 0}
    return {**axis, **labels, "visible": True, "showgrid": False}
