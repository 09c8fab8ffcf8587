"""The flow: a column for each model, a block for each topic, a ribbon for each weight.

It is drawn from bars and shapes. `go.Sankey` sizes topics from the ribbons shown, reorders
columns, and gives the faintest weight a whole pixel.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..alignment.align import Alignment
from ..arguments import OneOf, public
from ..errors import InputError
from ..tables.column_types import to_days
from .flow_emphasis import DIMMED, emphasis
from .flow_geometry import Frame, frame, place_ribbons
from .flow_hovers import RIBBON_HOVER, ribbon_shares, topic_hovers, topic_titles
from .flow_marks import CROSS_TALK, MAIN_OPACITY, blocks, dots, ribbon_shapes
from .key import topic_key
from .palette import RAMP, color_scale, hue, on_ramp
from .style import HIDDEN, Trace, color_bar, date_ticks, figure, link, rows_of, text

COLORINGS = ("topic", "path", "coherence", "refinement")
MIN_WEIGHT = 0.002
_TARGET_SPACING = 0.05


@public
def flow(
    alignment: Alignment,
    color_by: Annotated[str, OneOf(COLORINGS)] | pd.Series = "topic",
    *,
    min_weight: float = MIN_WEIGHT,
    key: pd.DataFrame | None = None,
    model: str | None = None,
    topic: int | None = None,
    names: bool = True,
    supported: Collection[int] = (),
    width: int = 1000,
) -> go.Figure:
    """Draw an alignment as a flow of topics from each model to the next.

    One model is open, and shows its topics' names and shares. Lines of descent are in colour, and
    the other weights in grey.

    Parameters
    ----------
    alignment : Alignment
        What `align_topics` returned.
    color_by : {"topic", "path", "coherence", "refinement"} or Series, default "topic"
        What colours the topics. "topic" is the colour that each has in every other figure. A Series
        needs a name, and a number for each row of `alignment.topics`.
    min_weight : float, default 0.002
        Ribbons that carry less than this share of the whole are hidden.
    key : DataFrame, optional
        The topics' names and colours, from `topic_key`.
    model : str, optional
        The name of the model to open, such as "K7". The default is the last.
    topic : int, optional
        The topic of `model` whose path is highlighted.
    names : bool, default True
        False leaves only the topics' numbers, for narrow screens.
    supported : list of int, optional
        The Ks to underline. The smallest, which is the suggested one, gets a ▲, and larger models
        than these are faded.
    width : int, default 1000
        The width to lay the figure out for, in pixels.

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
    layout = frame(topic_key(alignment) if key is None else key, width, names=names)
    nodes = layout.nodes
    scale = _recolor(nodes, color_by)
    chosen = focus(alignment, layout, model, topic, color_by=color_by, supported=supported)
    ribbons = _ribbons(alignment, nodes, min_weight)
    column, lit = chosen["column"], chosen["lit"]
    leaving = nodes["x"].to_numpy()[ribbons["source"]]
    starts = leaving + layout.gap * (leaving >= column)
    shapes = [
        {**shape, "opacity": 1 if lit in (None, int(shape["name"])) else DIMMED}
        for shape in ribbon_shapes(ribbons, nodes, layout.block, starts)
    ]
    nodes["x"] = [layout.opened(x, column) for x in nodes["x"]]
    bars = _topics(nodes, layout.block, topic_hovers(nodes, color_by))
    # The open model's blocks are repeated at the far end of its panel, where its ribbons leave.
    ends = nodes[nodes["x"] == column].assign(x=column + layout.gap)
    repeated = _topics(ends, layout.block, topic_hovers(ends, color_by))
    for trace, topics in ((bars, nodes), (repeated, ends)):
        trace["marker"]["opacity"] = [1 if lit in (None, it) else DIMMED for it in topics["path"]]
    targets = _ribbon_targets(ribbons, nodes, starts)
    return _figure(
        [bars, repeated, targets, *scale, *_dots(nodes, color_by)],
        layout,
        shapes=[chosen["shapes"][0], *shapes, *chosen["shapes"][1:]],
        annotations=chosen["annotations"],
        hoverdistance=16,
    )


def painted_flow(traces: list[Trace], layout: Frame) -> go.Figure:
    """The figure of `painted_traces`."""
    return _figure(traces, layout, hovermode=False)


def painted_traces(
    alignment: Alignment, layout: Frame, color_by: str | pd.Series, min_weight: float
) -> list[Trace]:
    """The flow for a page that runs assets/flow.js, which is the same whatever is chosen.

    Plotly draws only the blocks. The script draws the ribbons from the first trace's `meta`, and
    the chosen model from `focus`, and it answers the pointer. A strip has no cross-talk.
    """
    nodes = layout.nodes.copy()
    scale = _recolor(nodes, color_by)
    ribbons = _ribbons(alignment, nodes, min_weight)
    titles = topic_titles(nodes)
    if layout.folded:
        ribbons = ribbons[ribbons["main"]]
        for trace in scale:
            del trace["marker"]["colorbar"]["title"]
    is_brief = layout.folded and isinstance(color_by, str)
    bars = _topics(nodes, layout.block, titles if is_brief else topic_hovers(nodes, color_by))
    columns = ("source", "target", "main", "left", "right", "thickness")
    bars["meta"] = {
        "gap": layout.gap,
        "paths": nodes["path"].tolist(),
        "models": [link(model=model.name, topic="", versus="") for model in alignment.models],
        "ribbons": {name: (1 * ribbons[name]).round(4).tolist() for name in columns},
        "opacity": MAIN_OPACITY,
        "crossTalk": CROSS_TALK,
    }
    if not layout.folded:
        bars["meta"] |= {
            "hover": RIBBON_HOVER,
            "titles": titles,
            "shares": ribbon_shares(ribbons, nodes),
        }
    return [bars, *scale, *_dots(nodes, color_by)]


def focus(
    alignment: Alignment,
    layout: Frame,
    model: str | None,
    topic: int | None,
    *,
    color_by: str | pd.Series,
    supported: Collection[int],
) -> Trace:
    """The `emphasis` of a model, which is the last one unless it is named.

    A strip always lists the topics' own colours.
    """
    sizes = {one.name: one.n_fitted for one in alignment.models}
    if model is not None and model not in sizes:
        raise InputError(f"No model is named {model!r}. Choose from {', '.join(sizes)}.")
    if isinstance(color_by, str) and color_by == "path" and not layout.folded:
        layout = replace(layout, nodes=layout.nodes.copy())
        _recolor(layout.nodes, color_by)
    values, model = _values(layout.nodes, color_by), model or list(sizes)[-1]
    return emphasis(layout, sizes, model, topic, values=values, supported=supported)


def _values(nodes: pd.DataFrame, color_by: str | pd.Series) -> pd.Series | None:
    """The number that colours each topic, unless the colours are those of topics or paths."""
    if not isinstance(color_by, str):
        return color_by
    return None if color_by in ("topic", "path") else nodes[color_by].rename(color_by.capitalize())


def _figure(traces: list[Trace], layout: Frame, **more: Any) -> go.Figure:
    return figure(
        traces,
        height=layout.height,
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        xaxis={**HIDDEN, "range": list(layout.x_range)},
        yaxis={**HIDDEN, "range": list(layout.y_range)},
        barmode="overlay",
        showlegend=False,
        dragmode=False,
        **more,
    )


def _ribbons(alignment: Alignment, nodes: pd.DataFrame, min_weight: float) -> pd.DataFrame:
    ribbons = place_ribbons(alignment, nodes)
    return ribbons[ribbons["weight"] >= max(min_weight, 1e-6)]


def _recolor(nodes: pd.DataFrame, color_by: str | pd.Series) -> list[Trace]:
    """Colour `nodes` by a number, and return the trace that carries its colour bar.

    The Series' `attrs` may give the bar's "range" and "ramp", and for each topic "notes" to show in
    place of its value and whether it is "marked" with a dot.
    """
    if (numbers := _values(nodes, color_by)) is None:
        if color_by == "path":
            nodes["color"] = [hue(i) for i in pd.factorize(nodes["path"])[0]]
        return []
    color_by = numbers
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
    return [{"type": "scatter", "x": [None], "y": [None], "mode": "markers", "marker": marker}]


def _dots(nodes: pd.DataFrame, color_by: str | pd.Series) -> list[Trace]:
    marked = None if isinstance(color_by, str) else color_by.attrs.get("marked")
    return [] if marked is None else [dots(nodes[np.array(marked, bool)])]


def _ribbon_targets(ribbons: pd.DataFrame, nodes: pd.DataFrame, starts: np.ndarray) -> Trace:
    """Add invisible points across each ribbon, because Plotly's shapes ignore hovers."""
    titles, thickness = topic_titles(nodes), ribbons["thickness"].to_numpy()
    points = np.ceil(thickness / _TARGET_SPACING).astype(int)
    ribbon = np.repeat(np.arange(len(ribbons)), points)
    down = (np.arange(len(ribbon)) - (points.cumsum() - points)[ribbon] + 0.5) / points[ribbon]
    top = ((ribbons["left"] + ribbons["right"]) / 2).to_numpy()
    rows = zip(ribbon_shares(ribbons, nodes), ribbons["source"], ribbons["target"], strict=True)
    hovers = [RIBBON_HOVER.format(*shares, titles[a], titles[b]) for shares, a, b in rows]
    return {
        "type": "scatter",
        "mode": "none",
        "x": starts[ribbon].astype(np.float32) + 0.5,
        "y": (top[ribbon] + down * thickness[ribbon]).astype(np.float32),
        "hoverinfo": "text",
        "hovertext": [hovers[i] for i in ribbon],
    }


def _topics(nodes: pd.DataFrame, width: float, hovers: list[str]) -> Trace:
    """Draw all blocks as one trace, which is faster than one for each colour."""
    topics = rows_of(nodes.round({"top": 5, "height": 7}))
    links = [link(model=topic.m, topic=topic.k, versus="") for topic in topics]
    return {**blocks(topics, width, hovers), "customdata": links}
