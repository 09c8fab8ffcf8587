"""Two flows that face each other, joined where their topics recur."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..insight.replication import SUFFIXES, Replication
from .flow_geometry import NODE_WIDTH, place_ribbons, place_topics, spread
from .flow_marks import blocks, headers, ribbon_shapes
from .palette import hue
from .sankey import MIN_WEIGHT
from .style import CHARACTER, HIDDEN, INK, MUTED, WASH, Trace, figure, percent, text, texts

_ROW_HEIGHT, _FRAME = 24, 70
# Below this width in pixels, the rows between the flows have letters and no names.
_NARROW = 820
_MIDDLE = {"type": "scatter", "xaxis": "x3", "hoverinfo": "skip"}
_VERDICT_LETTERS = 22


def row_colors(
    result: Replication, key: pd.DataFrame, counterparts: Mapping[int, int]
) -> dict[int, str]:
    """Return a colour for each row number.

    A row takes the colour in `key` of its path in `counterparts`. A row without one gets a colour
    that `key` does not use.
    """
    of_path, used = key.groupby("path")["color"].last(), set(key["color"])
    spare = (color for color in map(hue, count()) if color not in used)
    return {
        number: of_path[counterparts[number]] if number in counterparts else next(spare)
        for number in result.paths["number"]
    }


def row_letter(number: int) -> str:
    """Label a row A to Z, then AA. A number could be mistaken for a topic's number."""
    rounds, letter = divmod(number - 1, 26)
    return chr(ord("A") + letter) * (rounds + 1)


def row_names(result: Replication) -> list[str]:
    """Name each row after its judged topic, on the first side that has one."""
    judged = pd.concat(
        own[own["n_topics"] == k] for own, k in zip(result.topics, result.ks, strict=True)
    )
    return judged.groupby("number")["name"].first().tolist()


@public
def facing_flows(
    result: Replication, *, colors: Mapping[int, str] | None = None, width: int = 1300
) -> go.Figure:
    """Draw two cohorts' flows, facing each other across the verdicts on their topics.

    Parameters
    ----------
    result : Replication
        What `replicate` returned.
    colors : dict, optional
        A colour for each row of `result.paths`, by its number.
    width : int, default 1300
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> figure = alto.figures.facing_flows(alto.replicate(table, ks=range(1, 4), k=3))
    """
    colors = colors or {number: hue(number - 1) for number in result.paths["number"]}
    narrow = width < _NARROW
    middle = 0.3 * width if narrow else min(0.56 * width, 580)
    share = (1 - middle / width) / 2
    height = max(300, _ROW_HEIGHT * len(result.paths) + _FRAME)
    placed = [place_topics(topics) for topics in result.topics]
    if (_ends(result, placed) - 0.5).prod(axis=1, min_count=2).sum() < 0:
        # Turn the second flow upside down if fewer of the lines between the two flows then cross.
        own = result.topics[1]
        placed[1] = place_topics(own.assign(position=own["n_topics"] + 1 - own["position"]))
    traces, shapes, axes = [], [], {}
    for i, (axis, domain) in enumerate((("x", [0, share]), ("x2", [1 - share, 1]))):
        gaps = max(len(result.flows[i].models) - 1, 1)
        column = share * width / gaps
        block = min(14 / column, 2 * NODE_WIDTH)
        nodes = placed[i].assign(color=placed[i]["number"].map(colors))
        traces += [trace | {"xaxis": axis} for trace in _flow(result, i, nodes, block, column)]
        ribbons = place_ribbons(result.flows[i], nodes)
        strong = ribbons[ribbons["weight"] >= MIN_WEIGHT]
        shapes += [shape | {"xref": axis} for shape in ribbon_shapes(strong, nodes, block)]
        last = nodes["x"].max()
        span = [last - gaps - max(block, 10 / column), last + block / 2]
        axes[axis.replace("x", "xaxis")] = {**HIDDEN, "domain": domain, "range": span[:: 1 - 2 * i]}
    reach = 0.38 if narrow else 0.16
    letters = 0 if narrow else int(middle * (1 - 2 * reach) / CHARACTER) - _VERDICT_LETTERS + 2
    ends = _ends(result, placed)
    rows = spread(ends.mean(axis=1).to_numpy(), _ROW_HEIGHT / (height - _FRAME))
    traces += [*_joins(result, placed, rows, colors, reach), *_rows(result, rows, reach, letters)]
    return figure(
        traces,
        height=height,
        margin={"l": 2, "r": 2, "t": 24, "b": 2},
        **axes,
        xaxis3={**HIDDEN, "domain": [share, 1 - share], "range": [0, 1]},
        yaxis={**HIDDEN, "range": [1.04, -0.1]},
        shapes=shapes,
        annotations=[_title(result, i, narrow) for i in (0, 1)],
        barmode="overlay",
        showlegend=False,
        dragmode=False,
    )


def _judged(nodes: pd.DataFrame) -> pd.DataFrame:
    """The innermost column's topics, with the height `y` of each."""
    last = nodes[nodes["x"] == nodes["x"].max()]
    return last.assign(y=last["top"] + last["height"] / 2)


def _ends(result: Replication, placed: list[pd.DataFrame]) -> pd.DataFrame:
    """Return the height of each row's judged topic in each cohort (rows × 2), or NaN."""
    heights = [_judged(nodes).groupby("number")["y"].mean() for nodes in placed]
    return pd.concat(heights, axis=1).reindex(result.paths["number"])


def _flow(
    result: Replication, side: int, nodes: pd.DataFrame, block: float, pixels: float
) -> list[Trace]:
    """Draw one cohort's blocks and column headings. `pixels` is the width of a column."""
    flow, topics = result.flows[side], list(nodes.itertuples())
    heads = headers(flow, [""] * len(flow.models), pixels < 28)
    every, n = int(np.ceil(18 / pixels)), len(flow.models)
    heads["text"] = [words * ((n - 1 - j) % every == 0) for j, words in enumerate(heads["text"])]

    def hover(topic: Any) -> str:
        return (
            f"<b>{text(topic.m)} · {text(topic.name, 60)}</b><br>"
            f"{percent(topic.prop)} of the average sample in {text(result.cohorts[side].name, 40)}"
            f"<br>Leads to {row_letter(topic.number)}"
        )

    return [blocks(topics, block, [hover(topic) for topic in topics]), heads]


def _title(result: Replication, side: int, narrow: bool) -> dict[str, Any]:
    own = result.cohorts[side]
    names = texts([cohort.name for cohort in result.cohorts], 18 if narrow else 36)
    size = f"  <span style='color:{MUTED}'>{own.n_samples:,} samples</span>"
    return {
        "text": f"<b>{names[side]}</b>{size * (not narrow)}",
        "xref": "paper",
        "yref": "paper",
        "x": side,
        "y": 1,
        "xanchor": ("left", "right")[side],
        "yanchor": "bottom",
        "showarrow": False,
    }


def _joins(
    result: Replication,
    placed: list[pd.DataFrame],
    rows: np.ndarray,
    colors: Mapping[int, str],
    reach: float,
) -> list[Trace]:
    """Draw a line from each judged topic to its row. A match at another K gets a short line."""
    along = np.linspace(0, 1, 9)
    traces: list[Trace] = []
    judged: list[list[Any]] = [list(_judged(nodes).itertuples()) for nodes in placed]
    for row, y in zip(result.paths.to_dict("records"), rows, strict=True):
        dash = "dot" if row["verdict"] == "partly" else "solid"
        width = 2.5 if row["verdict"] == "recurs" else 1.5
        line = {"color": colors[row["number"]], "width": width, "dash": dash}
        xs, ys = [], []
        for side, topics in enumerate(judged):
            x, m, k = np.abs(side - reach * along), *(row[it + SUFFIXES[side]] for it in "mk")
            ends = [t.y for t in topics if t.number == row["number"] or (t.m == m and t.k == k)]
            for end in ends:
                xs += [*x, None]
                ys += [*(end + (y - end) * along**2 * (3 - 2 * along)), None]
            if not ends and pd.notna(m):
                xs += [*x[[-3, -1]], None]
                ys += [y, y, None]
        traces.append({**_MIDDLE, "mode": "lines", "x": xs, "y": ys, "line": line})
    return traces


def _rows(result: Replication, heights: np.ndarray, reach: float, letters: int) -> list[Trace]:
    """Draw a strip for each row, with its letter.

    Where there is room, it also shows the name and verdict, in at most `letters` characters.
    """
    rows: list[Any] = list(result.paths.itertuples())

    def words(x: float, place: str, texts: list[str], color: str) -> Trace:
        look = {"textposition": f"middle {place}", "textfont": {"size": 11.5, "color": color}}
        return {
            **_MIDDLE,
            "mode": "text",
            "x": [x] * len(rows),
            "y": heights,
            "text": texts,
            **look,
        }

    strips = {
        **_MIDDLE,
        "mode": "lines",
        "x": [reach, 1 - reach, None] * len(rows),
        "y": np.repeat(heights, 3),
        "line": {"color": WASH, "width": _ROW_HEIGHT - 4},
    }
    marks = [f"<b>{row_letter(row.number)}</b>" for row in rows]
    if not letters:
        return [strips, words(0.5, "center", marks, INK)]
    names = texts(row_names(result), letters)
    names = [f"{mark}  {name}" for mark, name in zip(marks, names, strict=True)]
    verdicts = [text(result.verdict(row), _VERDICT_LETTERS) for row in rows]
    return [
        strips,
        words(reach + 0.012, "right", names, INK),
        words(0.988 - reach, "left", verdicts, MUTED),
    ]
