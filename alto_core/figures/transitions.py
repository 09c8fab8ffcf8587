"""Transitions between dominant topics: a grid of counts for each group."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..insight.samples import LEFT_OUT
from ..tables.wording import counted
from .key import captions
from .palette import MISSING, blend
from .style import (
    ACCENT,
    CHARACTER,
    INK,
    MUTED,
    WASH,
    Trace,
    figure,
    name_limit,
    percent,
    text,
    texts,
)

# Pixels above and below each grid, and between grids.
_ABOVE, _BELOW, _BETWEEN = 28, 50, 36


@public
def transition_grid(
    transitions: pd.DataFrame, topics: pd.DataFrame, *, topic: int | None = None, width: int = 1368
) -> go.Figure:
    """Draw the counts of transitions, shaded by their share of each row.

    Parameters
    ----------
    transitions : DataFrame
        What `transitions` returned.
    topics : DataFrame
        One model's rows of `topic_key`.
    topic : int, optional
        A topic whose row to mark.
    width : int, default 1368
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> import pandas as pd
    >>> from dataclasses import replace
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> key = alto.figures.topic_key(alto.align_topics([drawn.truth]))
    >>> columns = {"Subject": list("ABCDEFGHIJ") * 4, "Week": sorted([1, 2, 3, 4] * 10)}
    >>> table = replace(drawn.table, metadata=pd.DataFrame(columns, drawn.table.samples))
    >>> figure = alto.figures.transition_grid(alto.transitions(table, drawn.truth), key)
    """
    left_out = pd.DataFrame({"k": [0], "name": LEFT_OUT, "color": MISSING})
    topics = pd.concat([topics[list(left_out)], left_out])
    topics = topics[topics["k"].isin([*transitions["k"], *transitions["k_next"]])]
    ks, names, n = pd.Index(topics["k"]), captions(topics), len(topics)
    letters = min(name_limit(32 if width > 600 else 12), max(map(len, names)), width // 20)
    left = int(CHARACTER * letters) + 24
    dots = [f'<span style="color:{color}">●</span>' for color in topics["color"]]
    rows = [
        f"<b>{name}</b> {dot}" if k == topic else f"{name} {dot}"
        for k, name, dot in zip(ks, texts(names, letters), dots, strict=True)
    ]
    groups = list(transitions.groupby("group", observed=True))
    room = width - left - 8
    across = int(np.clip((room + _BETWEEN) // (max(30 * n, 220) + _BETWEEN), 1, len(groups)))
    panel = min((room + _BETWEEN) / across - _BETWEEN, max(72 * n, 260))
    grid = int(np.clip(420 // n, 14, 30)) * n
    band = _ABOVE + grid + _BELOW
    height = band * -(-len(groups) // across)
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    titles = texts([group for group, _ in groups], max(int(panel / CHARACTER) - 19, 8))
    for p, (group, found) in enumerate(groups):
        suffix, (down, along) = str(p + 1) if p else "", divmod(p, across)
        start, top = along * (panel + _BETWEEN) / room, 1 - (down * band + _ABOVE) / height
        shares, (counts, hover) = np.zeros((n, n)), np.full((2, n, n), "", object)
        cells = ks.get_indexer(found["k"]), ks.get_indexer(found["k_next"])
        shares[cells], counts[cells] = found["share"], found["count"].astype(str)
        hover[:] = "No transitions"
        hover[cells] = [
            f"From {text(names[i])}<br>to {text(names[j])}<br>"
            f"{counted(count, 'transition')} in {counted(subjects, 'subject')}: "
            f"{percent(share)} of the row"
            for i, j, count, subjects, share in zip(
                *cells, found["count"], found["n_subjects"], found["share"], strict=True
            )
        ]
        traces.append(
            {
                "type": "heatmap",
                "xaxis": f"x{suffix}",
                "yaxis": f"y{suffix}",
                "z": shares,
                "zmin": 0,
                "zmax": 1,
                "colorscale": [[0, WASH], [1, blend(ACCENT, "#ffffff", 0.4)]],
                "showscale": False,
                "xgap": 2,
                "ygap": 2,
                "text": counts.tolist(),
                "texttemplate": "%{text}" if panel / n >= 16 else "",
                "textfont": {"color": INK, "size": 11 if panel / n >= 26 else 9},
                "hovertext": hover.tolist(),
                "hovertemplate": "%{hovertext}<extra></extra>",
            }
        )
        axis = {"tickvals": list(range(n)), "showgrid": False, "fixedrange": True}
        axis |= {"automargin": False, "ticks": ""}
        layout[f"xaxis{suffix}"] = axis | {
            "domain": [start, min(start + panel / room, 1)],
            "anchor": f"y{suffix}",
            "ticktext": [
                f"{dot}{k}" if panel / n >= 26 else str(k) for dot, k in zip(dots, ks, strict=True)
            ],
            "tickangle": 0,
            "title": {"text": "Topic at the next visit"},
        }
        layout[f"yaxis{suffix}"] = axis | {
            "domain": [max(top - grid / height, 0), top],
            "anchor": f"x{suffix}",
            "range": [n - 0.5, -0.5],
            "ticktext": rows,
            "showticklabels": along == 0,
        }
        total = found["count"].sum()
        stays = found["count"][found["k"] == found["k_next"]].sum() / total
        words = f'<span style="color:{MUTED}">{stays:.0%} of {total:,} stay</span>'
        place = {"xanchor": "left", "yanchor": "bottom", "xref": "paper", "yref": "paper"}
        name = f"<b>{titles[p]}</b> · " if group else ""
        layout["annotations"].append(
            {"text": name + words, "x": start, "y": top, "showarrow": False, **place}
        )
    return figure(traces, height=height, margin={"l": left, "r": 8, "t": 0, "b": 0}, **layout)
