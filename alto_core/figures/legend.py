"""A figure's legend as plain entries, which a saved chart sets below the figure."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from .key import captions
from .style import MUTED

Mark = Literal["square", "dot", "ring", "tick", "line", "dotted"]


@dataclass(frozen=True)
class Entry:
    """`label` is plain text. `trace` names the trace that the entry stands for, if any."""

    label: str
    color: str
    mark: Mark = "square"
    trace: str = ""


def topic_entries(topics: pd.DataFrame) -> list[Entry]:
    """An entry for each of these rows of the key."""
    return list(map(Entry, captions(topics), topics["color"]))


def legend_entries(data: list[dict[str, Any]], layout: Mapping[str, Any]) -> list[Entry]:
    """The entries of the legend that Plotly would draw for these traces and this layout."""
    if layout.get("showlegend") is False:
        return []
    traces = [trace for trace in data if trace.get("name") and trace.get("showlegend", True)]
    traces.sort(key=lambda trace: trace.get("legendrank", 0))
    shapes = [shape for shape in layout.get("shapes", ()) if shape.get("showlegend")]
    return [Entry(plain(it["name"]), *_look(it), it["name"]) for it in (*traces, *shapes)]


def plain(label: str) -> str:
    """A Plotly label as the text that it shows."""
    return html.unescape(re.sub(r"<[^>]*>", "", label.replace("<br>", "\n")))


def _look(item: Mapping[str, Any]) -> tuple[str, Mark]:
    marker, line, mode = item.get("marker", {}), item.get("line", {}), item.get("mode")
    if "fillcolor" in item:
        return item["fillcolor"], "square"
    if marker.get("symbol") == "line-ns":
        return marker["line"]["color"], "tick"
    color = marker.get("color", line.get("color"))
    color = color if isinstance(color, str) else MUTED
    if mode == "markers":
        return color, "dot"
    if mode == "lines+markers" or "dash" in line:
        return color, "dotted" if line.get("dash") == "dot" else "line"
    return color, "square"
