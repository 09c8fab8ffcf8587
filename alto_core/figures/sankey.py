"""The flow: a column for each model, a block for each topic, a ribbon for each weight.

It is drawn from bars and shapes. `go.Sankey` sizes topics from the ribbons shown, reorders
columns, and gives the faintest weight a whole pixel.
"""

from collections.abc import Collection
from typing import Annotated, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..alignment.align import Alignment
from ..arguments import OneOf, public
from ..tables.column_types import short_text, to_days
from .bars import words_at
from .flow_emphasis import DIMMED, DIMMED_LABEL, emphasis
from .flow_geometry import place_ribbons, place_topics, spread, widths
from .flow_marks import blocks, dots, headers, ribbon_shapes, support_marks
from .key import captions, topic_key
from .palette import MISSING, RAMP, color_scale, on_ramp, translucent
from .style import (
    CHARACTER,
    HIDDEN,
    INK,
    Trace,
    color_bar,
    date_ticks,
    figure,
    link,
    name_limit,
    percent,
    text,
    texts,
)

COLORINGS = ("path", "coherence", "refinement")
MIN_WEIGHT = 0.002
_LABEL_HEIGHT = 14
_LABEL_LENGTH = 38
_TARGET_SPACING = 0.05


@public
def flow(
    alignment: Alignment,
    color_by: Annotated[str, OneOf(COLORINGS)] | pd.Series = "path",
    *,
    min_weight: float = MIN_WEIGHT,
    key: pd.DataFrame | None = None,
    model: str | None = None,
    topic: int | None = None,
    names: bool = True,
    named: Collection[str] = (),
    supported: Collection[int] = (),
) -> go.Figure:
    """Draw an alignment as a flow of topics from each model to the next.

    Parameters
    ----------
    alignment : Alignment
        What `align_topics` returned.
    color_by : {"path", "coherence", "refinement"} or Series, default "path"
        What colours the topics. A Series needs a name, and a number for each row of
        `alignment.topics`.
    min_weight : float, default 0.002
        Ribbons that carry less than this share of the whole are hidden.
    key : DataFrame, optional
        The topics' names and colours, from `topic_key`.
    model : str, optional
        The name of a model to mark, such as "K7".
    topic : int, optional
        The topic of `model` whose path is highlighted.
    names : bool, default True
        False leaves out the topics' labels, for narrow screens.
    named : list of str, optional
        Topics of `model` that show their names, such as "K7/3".
    supported : list of int, optional
        The Ks to underline. The smallest, which is the suggested one, gets a ▲.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> models = alto.fit_models(table, ks=range(1, 4))
    >>> figure = alto.figures.flow(alto.align_topics(models), color_by="coherence")
    """
    nodes = place_topics(topic_key(alignment) if key is None else key)
    scale = _recolor(nodes, color_by)
    ribbons = place_ribbons(alignment, nodes)
    ribbons = ribbons[ribbons["weight"] >= max(min_weight, 1e-6)]
    n = len(alignment.models)
    width, edge = widths(nodes)
    last = nodes[nodes["x"] == n - 1]
    height = max(330, _LABEL_HEIGHT * len(last) + 50)
    letters = name_limit(_LABEL_LENGTH)
    labels = texts(captions(last), letters)
    room = CHARACTER * np.clip(max(map(len, captions(last))), 15, letters) + 8
    spacing = _LABEL_HEIGHT / (height - 40)
    links = [link(model=m.name, topic="", versus="") for m in alignment.models]
    chosen = emphasis(nodes, model, topic, dims=not scale, names=names, named=named)
    is_lit = (nodes["path"] == chosen["lit"]) | (chosen["lit"] is None)
    shapes = [
        {**shape, "opacity": 1 if chosen["lit"] in (None, int(shape["name"])) else DIMMED}
        for shape in ribbon_shapes(ribbons, nodes, width)
    ]
    traces = [
        _ribbon_targets(ribbons, nodes),
        _topics(nodes, width, color_by, is_lit),
        *(_labels(last, labels, width, edge, spacing, is_lit[last.index]) if names else ()),
        headers(alignment, links, n > (24 if names else 8)),
        *scale,
        *support_marks(alignment, supported),
    ]
    heading = {
        "x": n - 1 + width / 2 + edge,
        "y": -0.055,
        "xanchor": "left",
        "showarrow": False,
        "font": {"size": 11.5, "weight": 600},
        "visible": names,
        "text": f"Topics of {text(last['m'].iloc[0], 12)}",
    }
    return figure(
        traces,
        height=height,
        margin={"l": 4, "r": round(room) if names else 4, "t": 2, "b": 2},
        xaxis={**HIDDEN, "range": [-edge - width / 2, n - 1 + edge + width / 2]},
        yaxis={**HIDDEN, "range": [1.025, -0.1]},
        shapes=[*chosen["shapes"], *shapes],
        annotations=[heading, *chosen["annotations"]],
        barmode="overlay",
        hoverdistance=16,
        showlegend=False,
        dragmode=False,
    )


def _recolor(nodes: pd.DataFrame, color_by: str | pd.Series) -> list[Trace]:
    """Colour `nodes` by a number, and return the trace that carries its colour bar.

    The Series' `attrs` may give the bar's "range" and "ramp", and for each topic "notes" to show in
    place of its value and whether it is "marked" with a dot.
    """
    if isinstance(color_by, str):
        if color_by == "path":
            return []
        color_by = nodes[color_by].rename(color_by.capitalize())
    nodes["value"], values = color_by.to_numpy(), to_days(color_by).to_numpy(float)
    known = values[np.isfinite(values)]
    low, high = color_by.attrs.get("range") or (
        known.min(initial=np.inf),
        known.max(initial=-np.inf),
    )
    if not low < high:
        low, high = (0, 1) if low > high else (low - 0.5, low + 0.5)
    # Few distinct colours mean few traces: ribbons of one colour are drawn together.
    steps, ramp = (
        np.round((values - low) / (high - low) * 12) / 12,
        color_by.attrs.get("ramp", RAMP),
    )
    nodes["color"] = [on_ramp(step, ramp) for step in steps]
    nodes["note"] = color_by.attrs.get("notes", "")
    bar = color_bar(text(color_by.name, 36), x=0, xanchor="right", y=0.46, **date_ticks(color_by))
    marker = {
        "color": [low],
        "cmin": low,
        "cmax": high,
        "colorscale": color_scale(ramp),
        "colorbar": bar,
    }
    scale = {"type": "scatter", "x": [None], "y": [None], "mode": "markers", "marker": marker}
    marked = color_by.attrs.get("marked")
    return [scale] if marked is None else [scale, dots(nodes[np.array(marked, bool)])]


def _ribbon_targets(ribbons: pd.DataFrame, nodes: pd.DataFrame) -> Trace:
    """Add invisible points across each ribbon, because Plotly's shapes ignore hovers and clicks."""
    topics = list(nodes.itertuples())
    titles = [
        f"{text(t.m)} topic {text(c, 50)}" for t, c in zip(topics, captions(nodes), strict=True)
    ]
    ends = list(zip(ribbons["source"], ribbons["target"], ribbons["weight"], strict=True))
    thickness = ribbons["thickness"].to_numpy()
    points = np.ceil(thickness / _TARGET_SPACING).astype(int)
    ribbon = np.repeat(np.arange(len(ribbons)), points)
    down = (np.arange(len(ribbon)) - (points.cumsum() - points)[ribbon] + 0.5) / points[ribbon]
    top = ((ribbons["left"] + ribbons["right"]) / 2).to_numpy()
    hovers = [
        f"<b>{percent(weight)} of the total</b><br>"
        f"{percent(weight / topics[a].part)} of {titles[a]}<br>"
        f"makes {percent(weight / topics[b].part)} of {titles[b]}"
        for a, b, weight in ends
    ]
    links = [
        link(model=topics[b].m, topic=topics[b].k, versus=f"{topics[a].m}/{topics[a].k}")
        for a, b, _ in ends
    ]
    return {
        "type": "scatter",
        "mode": "none",
        "x": nodes["x"].to_numpy(np.float32)[ribbons["source"]][ribbon] + 0.5,
        "y": (top[ribbon] + down * thickness[ribbon]).astype(np.float32),
        "hoverinfo": "text",
        "hovertext": [hovers[i] for i in ribbon],
        "customdata": [links[i] for i in ribbon],
    }


def _topics(
    nodes: pd.DataFrame, width: float, color_by: str | pd.Series, is_lit: pd.Series
) -> Trace:
    """Draw all blocks as one trace, which is faster than one per path. `meta` has their paths."""

    def hover(topic: Any) -> str:
        lines = [
            f"<b>{text(topic.m)} topic {topic.k} · {text(topic.name, 60)}</b>",
            f"{percent(topic.prop)} of the average sample, on path {topic.path}",
            f"Coherence {topic.coherence:.2f}: how well it recurs at other K",
        ]
        if getattr(topic, "held", False):
            lines[-1] = "Held: not fitted, but kept at its observed share of every sample"
        if np.isfinite(topic.refinement):
            lines.append(
                f"Refinement {topic.refinement:.2f}: how cleanly later topics descend from it"
            )
        if not isinstance(color_by, str):
            value = "none" if pd.isna(topic.value) else short_text(topic.value, 3)
            lines.append(f"{text(color_by.name)}: {text(topic.note) or value}")
        return "<br>".join(lines)

    topics = list(nodes.itertuples())
    trace = blocks(topics, width, [hover(topic) for topic in topics])
    trace["marker"]["opacity"] = np.where(is_lit, 1, DIMMED).tolist()
    links = [link(model=topic.m, topic=topic.k, versus="") for topic in topics]
    return {**trace, "customdata": links, "meta": nodes["path"].tolist()}


def _labels(
    last: pd.DataFrame,
    labels: list[str],
    width: float,
    edge: float,
    spacing: float,
    is_lit: pd.Series,
) -> list[Trace]:
    """The last column's names, and a line to each from its block."""
    centers = (last["top"] + last["height"] / 2).to_numpy()
    heights = spread(centers, spacing)
    x = last["x"].iloc[0] + width / 2 + edge * np.array([0, 0.6, 0.75, np.nan])
    lines = {
        "type": "scatter",
        "mode": "lines",
        "x": np.tile(x, len(last)),
        "y": np.column_stack([centers, heights, heights, heights]).ravel(),
        "line": {"color": MISSING, "width": 1},
        "hoverinfo": "skip",
    }
    inks = np.where(is_lit, INK, translucent(INK, DIMMED_LABEL)).tolist()
    words = words_at(
        np.full(len(last), x[2]), heights, [f" {it}" for it in labels], "right", color=inks
    )
    return [lines, {**words, "meta": last["path"].tolist()}]
