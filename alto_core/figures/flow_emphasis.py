"""How the chosen model and topic show in the flow."""

from collections.abc import Collection

import pandas as pd

from .flow_geometry import spread, widths
from .palette import translucent
from .style import ACCENT, INK, Trace, text

DIMMED, DIMMED_LABEL = 0.22, 0.5
_LETTERS = 36


def emphasis(
    nodes: pd.DataFrame,
    model: str | None,
    topic: int | None,
    *,
    dims: bool,
    names: bool,
    named: Collection[str],
) -> Trace:
    """Describe how to highlight the selection, given `place_topics` nodes and `flow`'s options.

    The result has the band, the frame and the topic numbers, as Plotly shapes and annotations. It
    also names the path that stays `lit` while other marks and labels are `dimmed`. With
    `dims=False` nothing is dimmed, because dimming would hide a colouring by value.
    """
    (width, edge), last = widths(nodes), nodes["x"].max()
    column = nodes[nodes["m"] == model]
    chosen = column[column["k"] == topic]
    numbered = column[column["x"] < last] if names else column
    heights = spread((numbered["top"] + numbered["height"] / 2).to_numpy(), 0.035)
    labels = []
    for one, y in zip(numbered.itertuples(), heights, strict=True):
        is_named = names and f"{one.m}/{one.k}" in named
        words = text(f"{one.k} · {one.name}", _LETTERS) if is_named else str(one.k)
        side = 1 if is_named and one.x < last / 2 else -1
        labels.append(
            {
                "x": one.x + side * width / 2,
                "y": y,
                "xanchor": "left" if side > 0 else "right",
                "text": words,
                "showarrow": False,
                "font": {"size": 10, "weight": 600},
                **({"bgcolor": "rgba(255,255,255,0.85)", "borderpad": 0} if is_named else {}),
            }
        )
    return {
        "shapes": _marks(column, chosen, width, edge),
        "annotations": labels,
        "lit": int(chosen["path"].iloc[0]) if dims and len(chosen) else None,
        "dimmed": (DIMMED, DIMMED_LABEL),
    }


def _marks(column: pd.DataFrame, chosen: pd.DataFrame, width: float, edge: float) -> list[Trace]:
    """A band behind the chosen model, and a frame around the chosen topic."""
    half = min(0.45, width / 2 + 0.7 * edge)
    band = {
        "y0": -0.1,
        "y1": 1.025,
        "layer": "below",
        "fillcolor": translucent(ACCENT, 0.1),
    }
    return [
        {"type": "rect", "x0": x - half, "x1": x + half, "line": {"width": 0}, **band}
        for x in column["x"].iloc[:1]
    ] + [
        {
            "type": "rect",
            "x0": topic.x - width / 2,
            "x1": topic.x + width / 2,
            "y0": topic.top,
            "y1": topic.top + topic.height,
            "line": {"color": INK, "width": 2},
        }
        for topic in chosen.itertuples()
    ]
