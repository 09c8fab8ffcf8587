"""The marks that any flow is made of: ribbons, blocks and column heads."""

from typing import Any

import numpy as np
import pandas as pd

from ..alignment.align import Alignment
from .flow_geometry import outlines
from .palette import translucent
from .style import INK, MUTED, Trace, text

CLEAR = "rgba(0,0,0,0)"
# A line of descent has its topic's colour at this opacity. Cross-talk is a faint grey.
MAIN_OPACITY, CROSS_TALK = 0.5, "rgba(110,124,148,0.15)"


def ribbon_shapes(
    ribbons: pd.DataFrame, nodes: pd.DataFrame, width: float, starts: np.ndarray | None = None
) -> list[Trace]:
    """One shape for all cross-talk, and one for the main ribbons of each path and colour.

    A shape's name is the path that its ribbons end on, or 0 for cross-talk. `starts` is where each
    ribbon leaves, if not at its source's column.
    Filled lines would need many points for each curve, and take Plotly three times as long.
    """
    path, color = nodes["path"].to_numpy(), nodes["color"].to_numpy()
    source, target = ribbons["source"].to_numpy(), ribbons["target"].to_numpy()
    drawn = outlines(ribbons, nodes["x"].to_numpy()[source] if starts is None else starts, width)
    groups: dict[tuple[int, str], list[str]] = {}
    for outline, is_main, end in zip(drawn, ribbons["main"], target, strict=True):
        groups.setdefault((path[end], color[end]) if is_main else (0, ""), []).append(outline)
    return [
        {
            "type": "path",
            "name": str(end),
            "path": "".join(group),
            "fillcolor": translucent(fill, MAIN_OPACITY) if fill else CROSS_TALK,
            "fillrule": "nonzero",
            "line": {"width": 0},
            "layer": "below",
        }
        for (end, fill), group in sorted(groups.items())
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
