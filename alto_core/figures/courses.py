"""Subjects through time: a row a subject, and a panel a group."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..tables.column_types import is_quantity, to_dates, to_days, value_text
from ..tables.wording import counted
from .key import captions
from .palette import blend
from .style import INK, LEGEND_ROW, RULE, Trace, figure, link, name_limit, text

_SHADES = 5
_LABELLED_ROW = 12
_MARGIN_TOP, _MARGIN_BOTTOM = 24, 44


@public
def subject_courses(
    courses: pd.DataFrame,
    topics: pd.DataFrame,
    *,
    topic: int | None = None,
    time: str = "",
    width: int = 1368,
) -> go.Figure:
    """Draw each subject's samples over time, as tiles in the leading topic's colour.

    Parameters
    ----------
    courses : DataFrame
        What `time_courses` returned.
    topics : DataFrame
        One model's rows of `topic_key`.
    topic : int, optional
        Shade the tiles by this topic's share instead.
    time : str, optional
        The title of the time axis.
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
    >>> from alto_core.insight.groups import time_courses
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> key = alto.figures.topic_key(alto.align_topics([drawn.truth]))
    >>> subjects = pd.Series(list("ABCDEFGHIJ") * 4, drawn.table.samples, "category")
    >>> weeks = pd.Series(sorted([1.0, 2.0, 3.0, 4.0] * 10), drawn.table.samples)
    >>> courses = time_courses(drawn.truth.gamma, subjects, weeks)
    >>> figure = alto.figures.subject_courses(courses, key, time="Week")
    """
    numeric, are_dates = is_quantity(courses["time"]), courses["time"].dtype.kind == "M"
    codes, times = pd.factorize(courses["time"], sort=True)
    steps = to_days(pd.Series(times)).to_numpy(float) if numeric else np.arange(len(times))
    gaps = np.diff(steps) if len(steps) > 1 else np.ones(1)
    half = 0.46 * max(gaps.min(), gaps.sum() / 100)
    n_rows = courses["row"].max() + 1
    pitch = int(np.clip(520 // n_rows, 4, 24))
    names = dict(zip(topics["k"], (text(c, name_limit(40)) for c in captions(topics)), strict=True))
    links = {t.k: link(model=t.m, topic=t.k) for t in topics.itertuples()}
    subjects = {name: text(name) for name in courses["subject"].unique()}
    when = [f"{t:.4g}" if isinstance(t, float) else text(value_text(t), 20) for t in times]
    columns = zip(courses["subject"].tolist(), codes, courses["share"].tolist(), strict=True)
    hover = np.array([f"<b>{subjects[s]}</b> at {when[t]}<br>{v:.0%}" for s, t, v in columns])
    x, y, ks = steps[codes], courses["row"].to_numpy(), courses["k"].to_numpy()
    classes, legend = _classes(courses, topics, topic)
    panel_of, groups = pd.factorize(courses["group"], sort=True)
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    gutter, listed = (0.07 if pitch >= _LABELLED_ROW else 0.03), set()
    for p, group in enumerate(groups):
        suffix, inside = str(p + 1) if p else "", panel_of == p
        for c in np.unique(classes[inside]):
            at = np.flatnonzero(inside & (classes == c))
            # Tiles are segments of one line, because a single path draws far faster than a bar for
            # each.
            traces.append(
                {
                    "type": "scatter",
                    "mode": "lines",
                    "xaxis": f"x{suffix}",
                    "yaxis": f"y{suffix}",
                    "x": _along((x[at, None] + [-half, half, np.nan]).ravel(), are_dates),
                    "y": np.repeat(y[at], 3).astype(np.float32),
                    "line": {"color": legend[c][1], "width": pitch - 1 - pitch // 12},
                    "name": legend[c][0],
                    "legendgroup": str(c),
                    "legendrank": int(c),
                    "showlegend": c not in listed,
                    "text": [words for h in hover[at].tolist() for words in (h, h, "")],
                    "hovertemplate": f"%{{text}} is {names[ks[at[0]]]}<extra></extra>",
                    **({} if topic else {"customdata": [links[c]] * (3 * len(at))}),
                }
            )
            listed.add(c)
        rows = courses[inside].drop_duplicates("row")
        start = p * (1 + gutter) / len(groups)
        layout[f"xaxis{suffix}"] = {
            "domain": [start, min(start + (1 + gutter) / len(groups) - gutter, 1)],
            "anchor": f"y{suffix}",
            "range": list(_along(steps[[0, -1]] + [-1.5 * half, 1.5 * half], are_dates)),
            # Narrow panels share one axis title, because separate titles would overlap.
            "title": {
                "text": text(time, 40) * (width / len(groups) > 250 or p == len(groups) // 2)
            },
            "linecolor": RULE,
            "showline": True,
            "fixedrange": True,
            **(
                {"tickangle": 0, "nticks": width // len(groups) // 120 + 3}
                if numeric
                else {"tickvals": steps, "ticktext": when}
            ),
        }
        layout[f"yaxis{suffix}"] = {
            "anchor": f"x{suffix}",
            "range": [n_rows, -1],
            "visible": pitch >= _LABELLED_ROW and width / len(groups) > 250,
            "tickvals": rows["row"].tolist(),
            "ticktext": [text(name, name_limit(10)) for name in rows["subject"]],
            "showgrid": False,
            "fixedrange": True,
        }
        roomy = width / len(groups) > 130
        name = f"<b>{text(group, max(width // len(groups) // 14, 10))}</b>"
        title = [name] if group else []
        if roomy:
            title.append(counted(len(rows), "subject"))
        place = {"x": start, "y": 1, "xanchor": "left", "yanchor": "bottom", "showarrow": False}
        layout["annotations"].append(
            {"text": " · ".join(title), "xref": "paper", "yref": "paper", **place}
        )
    key, tiles = LEGEND_ROW * len(listed) + 40, max(pitch * (n_rows + 1), 120)
    below = width <= 700
    under = {"yref": "container", "y": 0, "yanchor": "bottom", "x": 0} if below else {}
    heading = {"text": names[topic] if topic else "Leading topic"}
    return figure(
        traces,
        height=int(
            _MARGIN_TOP
            + (tiles + key + _MARGIN_BOTTOM if below else max(tiles + _MARGIN_BOTTOM, key))
        ),
        margin={"l": 8, "r": 8, "t": _MARGIN_TOP, "b": _MARGIN_BOTTOM},
        legend={
            "title": {**heading, "font": {"size": 11, "weight": 600}},
            "maxheight": key,
            **under,
        },
        showlegend=True,
        **layout,
    )


def _along(places: np.ndarray, are_dates: bool) -> Any:
    """Return positions on the time axis. A NaN makes a gap in the line."""
    if not are_dates:
        return places.astype(np.float32)
    return [None if pd.isna(date) else str(date) for date in to_dates(places)]


def _classes(
    courses: pd.DataFrame, topics: pd.DataFrame, topic: int | None
) -> tuple[np.ndarray, dict[int, tuple[str, str]]]:
    """Each tile's class, and each class's name and colour."""
    if not topic:
        entries = zip(topics["k"], captions(topics), topics["color"], strict=True)
        return courses["k"].to_numpy(), {
            k: (text(name, name_limit(32)), c) for k, name, c in entries
        }
    color = topics.loc[topics["k"] == topic, "color"].iloc[0]
    fills = [RULE, *(blend(color, "#ffffff", w) for w in (0.6, 0.3, 0)), blend(color, INK, 0.4)]
    shares = courses["share"].to_numpy()
    top = max(np.ceil(shares.max() * 20) / 20, 0.05)
    edges = np.linspace(0, 100 * top, _SHADES + 1)
    legend = {i: (f"{edges[i]:.0f}–{edges[i + 1]:.0f}%", fill) for i, fill in enumerate(fills)}
    return np.minimum(shares / top * _SHADES, _SHADES - 1).astype(int), legend
