"""The marks that any flow is made of: ribbons, blocks and column heads."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from ..alignment.align import Alignment
from .flow_geometry import outlines
from .palette import SUPPORTED, translucent
from .style import INK, MUTED, Trace, text

CLEAR = "rgba(0,0,0,0)"


def ribbon_shapes(ribbons: pd.DataFrame, nodes: pd.DataFrame, width: float) -> list[Trace]:
    """A shape for all ribbons that end on one path in one colour, with that path as its name.

    Filled lines would need many points for each curve, and take Plotly three times as long.
    """
    path, color = nodes["path"].to_numpy(), nodes["color"].to_numpy()
    source, target = ribbons["source"].to_numpy(), ribbons["target"].to_numpy()
    drawn = outlines(ribbons, nodes["x"].to_numpy()[source], width)
    # A ribbon is bold if it carries a large share of either of its topics. Splits then stand out
    # from the many small weights.
    prop = nodes["part"].to_numpy()
    bold = ribbons["weight"].to_numpy() > 0.35 * np.minimum(prop[source], prop[target])
    groups: dict[tuple[bool, int, str], list[int]] = {}
    for i, group in enumerate(zip(bold, path[target].tolist(), color[target], strict=True)):
        groups.setdefault(group, []).append(i)
    return [
        {
            "type": "path",
            "name": str(end),
            "path": "".join(drawn[row] for row in rows),
            "fillcolor": translucent(fill, 0.46 if is_bold else 0.2),
            "fillrule": "nonzero",
            "line": {"width": 0},
            "layer": "below",
        }
        for (is_bold, end, fill), rows in sorted(groups.items())
    ]


def blocks(topics: list[Any], width: float, hover: list[str]) -> Trace:
    """A bar for each of these rows of `place_topics`."""
    return {
        "type": "bar",
        "x": [topic.x for topic in topics],
        "y": [topic.height for topic in topics],
        "base": [topic.top for topic in topics],
        "width": width,
        # The outline keeps a topic with almost no mass visible.
        "marker": {
            "color": (colors := [t.color for t in topics]),
            "line": {"color": colors, "width": 1},
        },
        "hoverinfo": "text",
        "hovertext": hover,
    }


def dots(topics: pd.DataFrame) -> Trace:
    """A dot on each of these rows of `place_topics`."""
    return {
        "type": "scatter",
        "mode": "markers",
        "x": topics["x"].to_numpy(),
        "y": (topics["top"] + topics["height"] / 2).to_numpy(),
        "marker": {"size": 6, "color": "white", "line": {"color": INK, "width": 1.25}},
        "hoverinfo": "skip",
    }


def headers(alignment: Alignment, links: list[str], crowded: bool) -> Trace:
    """The models' names, shortened if `crowded`. `links` says what a click on each selects."""
    counts = alignment.n_paths()
    return {
        "type": "scatter",
        "x": np.arange(len(counts)),
        "y": np.full(len(counts), -0.055),
        "mode": "markers+text",
        "marker": {"size": 24, "color": CLEAR},
        "text": [text(m.removeprefix("K") if crowded else m, 12) for m in counts["m"]],
        "textfont": {"size": 10 if crowded else 11.5, "color": MUTED, "weight": 500},
        "cliponaxis": False,
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{text(row.m)}</b><br>Topics: {row.n_topics}<br>Paths: {row.n_paths}"
            for row in counts.itertuples()
        ],
        "customdata": links,
    }


def support_marks(alignment: Alignment, supported: Collection[int]) -> list[Trace]:
    """A line under the heads of the models of these sizes, with a ▲ at the smallest."""
    columns = [x for x, model in enumerate(alignment.models) if model.n_fitted in supported]
    if not columns:
        return []
    first = min(columns, key=lambda x: alignment.models[x].n_fitted)
    ends = [it for x in columns for it in (x - 0.5, x + 0.5, None)]
    quiet = {"type": "scatter", "hoverinfo": "skip"}
    line = {"mode": "lines", "line": {"color": SUPPORTED, "width": 1.5}}
    mark = {"mode": "markers", "marker": {"color": SUPPORTED, "size": 9, "symbol": "triangle-up"}}
    return [
        {**quiet, **line, "name": "Supported", "x": ends, "y": [-0.014] * len(ends)},
        {**quiet, **mark, "name": "Suggested", "x": [first], "y": [-0.02]},
    ]
