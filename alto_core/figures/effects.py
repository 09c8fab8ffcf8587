"""Each topic's effect with its interval: a forest plot."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from .key import captions
from .palette import MISSING
from .style import (
    CHARACTER,
    INK,
    MUTED,
    Trace,
    figure,
    link,
    name_limit,
    rows_of,
    stacked_labels,
    text,
    texts,
)

# In pixels: the smallest height of a chart in a card, of a topic's row, and of the axis.
_HEIGHT, _ROW, _TALL_ROW, _AXIS = 300, 19, 33, 50
# Below this width the numbers are left to the tooltips.
_NARROW = 480


def signed(value: float) -> str:
    """A difference in percentage points, such as "+2.5" or "−0.3"."""
    return f"{value:+.1f}".replace("-", "−") if round(value, 1) else "0.0"


def effect_text(row: Any) -> str:
    """An effect with its interval, if it has one."""
    interval = f" ({signed(row.low)} to {signed(row.high)})" if pd.notna(row.low) else ""
    return signed(row.effect) + interval


def p_text(name: str, value: float) -> str:
    """Such as "p = 0.042" or "q < 0.001"."""
    return f"{name} < 0.001" if value < 0.001 else f"{name} = {value:.{3 if value < 0.1 else 2}f}"


def topic_effects(
    tests: pd.DataFrame,
    topics: pd.DataFrame,
    *,
    level: float = 0.05,
    topic: int | None = None,
    width: int = 680,
) -> go.Figure:
    """Draw one column's `associations`, in order of k, for `topics`: one model's rows of the key.

    A topic with q at most `level` has a filled mark. The row of `topic` is shaded.
    """
    rows, names = rows_of(tests), captions(topics)
    places, found = list(range(len(rows))), (tests["q"] <= level).to_numpy()
    effect, low, high = (tests[part].to_numpy() for part in ("effect", "low", "high"))
    verdicts = [p_text("q", row.q) if pd.notna(row.low) else "too few to test" for row in rows]
    colors = topics["color"].to_numpy()
    marks: Trace = {
        "type": "scatter",
        "mode": "markers",
        "x": effect,
        "y": places,
        "error_x": {
            "array": high - effect,
            "arrayminus": effect - low,
            "color": MUTED,
            "thickness": 1.25,
            "width": 0,
        },
        "marker": {
            "size": 9,
            "color": np.where(found, colors, "white").tolist(),
            "line": {"color": colors.tolist(), "width": 2},
        },
        "customdata": [link(model=row.m, topic=row.k, versus="") for row in rows],
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{text(name)}</b><br>{text(row.contrast)}: {effect_text(row)}<br>{text(verdict)}"
            for row, name, verdict in zip(rows, names, verdicts, strict=True)
        ],
    }
    letters = int(max(width / 4 / CHARACTER, 16))
    # Rows are evenly spaced, so a label has room for two lines only if all do.
    labels = stacked_labels(names, letters, _HEIGHT if _TALL_ROW * len(rows) <= _HEIGHT else 0)
    side = {"tickvals": places, "range": [len(rows) - 0.5, -0.5], "showgrid": False}
    side |= {"fixedrange": True, "ticklabelstandoff": 6}
    # With several levels, each row has the one that differs most from the rest.
    has_levels = tests["contrast"].nunique() > 1
    contrast = "Level against the rest" if has_levels else text(rows[0].contrast, name_limit(50))
    if width < _NARROW:
        numbers = texts(map(_level, rows), name_limit(10)) if has_levels else [""] * len(rows)
    else:
        levels = texts(map(_level, rows), name_limit(14))
        numbers = [
            f"{level + ' ' if has_levels else ''}{effect_text(row)}, {text(verdict)}"
            for row, level, verdict in zip(rows, levels, verdicts, strict=True)
        ]
    numbers = [
        f"<span style='color:{INK}'><b>{words}</b></span>" if is_found else words
        for words, is_found in zip(numbers, found, strict=True)
    ]
    shade = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below"}
    shade |= {"fillcolor": MISSING, "opacity": 0.35, "line": {"width": 0}}
    needed = _ROW * len(rows) + _AXIS
    return figure(
        # Plotly draws an axis only if a trace uses it.
        [marks, {"type": "scatter", "x": [None], "y": [None], "yaxis": "y2"}],
        xaxis={
            "title": {"text": f"{contrast} (percentage points)"},
            "tickangle": 0,
            "zeroline": True,
            "zerolinecolor": MUTED,
            "autorangeoptions": {"include": 0},
            "fixedrange": True,
        },
        yaxis=side | {"ticktext": labels, "tickfont": {"color": INK}},
        yaxis2=side | {"ticktext": numbers, "overlaying": "y", "side": "right"},
        shapes=[{**shade, "y0": topic - 1.5, "y1": topic - 0.5}] if topic else [],
        height=needed if needed > _HEIGHT else None,
        hovermode="y",
        showlegend=False,
    )


def _level(row: Any) -> str:
    return str(row.contrast).removesuffix(" vs the rest")
