"""A figure made fit for print: a common font, wrapped labels, no bitmap and a height of its own."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import plotly.graph_objects as go

from .legend import plain
from .shortening import with_initials, wrapped
from .style import CHARACTER, Trace

# Journals accept these, and all three have the same metrics.
PRINT_FONT = "Arial, Helvetica, 'Liberation Sans', sans-serif"
# In pixels: a line of a tick label, the average letter of one, and an axis with its title.
_LINE, _TICK_LETTER, _AXIS = 14, 0.85 * CHARACTER, 50
# The share of the width that the row labels on one side may take, alone or with some on the other.
_ONE_SIDE, _EACH_SIDE = 0.44, 0.36

Layout = dict[str, Any]


def for_print(figure: go.Figure, width: int) -> tuple[list[Trace], Layout]:
    """Return the traces and layout of `figure`, fitted to `width` pixels."""
    data = [_as_vectors(trace.to_plotly_json()) for trace in figure.data]
    layout = figure.layout.to_plotly_json()
    layout |= {"width": width, "font": {**layout.get("font", {}), "family": PRINT_FONT}}
    is_free = not layout.get("height")
    if is_free:
        layout["height"] = int(np.clip(0.6 * width, 260, 520))
    labelled = [axis for axis in _axes(layout, "y") if _has_row_labels(axis)]
    letters = int(width * (_ONE_SIDE if len(labelled) == 1 else _EACH_SIDE) / _TICK_LETTER)
    taken, needed = 0.0, 0.0
    for axis in labelled:
        axis["ticktext"] = [_row_label(label, letters) for label in axis["ticktext"]]
        lines = [plain(label).split("\n") for label in axis["ticktext"]]
        taken += _TICK_LETTER * max(len(line) for label in lines for line in label)
        needed = max(needed, _height_for(axis, np.array(list(map(len, lines)))))
    if needed:
        # A list of rows is as tall as its rows need, unless the figure asks for more.
        least = 130 if is_free else layout["height"]
        layout["height"] = round(max(least, needed + _AXIS + _LINE))
    for axis in _axes(layout, "x"):
        # Slanted labels can run off the right edge.
        axis["autotickangles"] = [0, 90]
        _wrap_title(axis, (width - max(taken + 20, _AXIS)) * _share(axis))
    for axis in _axes(layout, "y"):
        _wrap_title(axis, (layout["height"] - _AXIS) * _share(axis))
    for trace in data:
        if bar := trace.get("marker", {}).get("colorbar"):
            _wrap_title(bar, layout["height"] - _AXIS)
    for label in layout.get("annotations", ()):
        # Only browsers draw a halo around text.
        if label.get("font", {}).pop("shadow", None):
            label["bgcolor"] = "rgba(255,255,255,0.75)"
    return data, layout


def _row_label(label: str, letters: int) -> str:
    return wrapped(with_initials(label) if len(plain(label)) > letters else label, letters)


def _axes(layout: Layout, letter: str) -> Iterator[Layout]:
    return (axis for name, axis in layout.items() if name.startswith(f"{letter}axis"))


def _has_row_labels(axis: Layout) -> bool:
    """Whether the axis names its ticks, and Plotly makes room for the names."""
    return any(axis.get("ticktext", ())) and "range" in axis and axis.get("automargin", True)


def _share(axis: Layout) -> float:
    return float(np.ptp(axis.get("domain", (0, 1))))


def _height_for(axis: Layout, lines: np.ndarray) -> float:
    """The least height of the plot at which labels of so many `lines` keep clear of each other."""
    gaps = np.abs(np.diff(axis["tickvals"])) / np.ptp(axis["range"]) * _share(axis)
    between = (_LINE * (lines[1:] + lines[:-1]) / 2 + 4) / gaps
    return float(between.max(initial=_LINE * lines.sum()))


def _wrap_title(owner: Layout, pixels: float) -> None:
    if words := owner.get("title", {}).get("text"):
        owner["title"]["text"] = wrapped(words, max(int(pixels / CHARACTER), 12))


def _as_vectors(trace: Trace) -> Trace:
    """WebGL traces and heat maps would be bitmaps in an SVG, so they become dots and tiles."""
    if trace["type"] == "scattergl":
        return trace | {"type": "scatter"}
    if trace["type"] != "heatmap":
        return trace
    y, x = np.indices(np.shape(trace["z"])).reshape(2, -1)
    scale = {"colorscale": trace["colorscale"], "cmin": trace["zmin"], "cmax": trace["zmax"]}
    return {
        **{name: trace[name] for name in ("xaxis", "yaxis", "textfont")},
        "type": "bar",
        "x": x,
        "base": y - 0.5,
        "y": np.ones(len(y)),
        "width": 1,
        "offset": -0.5,
        "marker": {"color": np.ravel(trace["z"]), "line": {"color": "white", "width": 2}, **scale},
        "text": np.ravel(trace["text"]).tolist() if trace["texttemplate"] else "",
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "constraintext": "none",
    }
