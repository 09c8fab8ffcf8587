"""Subjects through time: a strip for each subject, with a stacked bar for each visit."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..tables.column_types import is_quantity, to_dates, to_days, value_text
from ..tables.wording import counted
from .key import captions
from .palette import blend
from .style import (
    RULE,
    WASH,
    Trace,
    figure,
    is_saving,
    legend_rows,
    link,
    percents,
    row_legend,
    rows_of,
    text,
    texts,
)

# The bars take this share of a row's height. A group's heading takes `_HEADING` pixels.
_BAR, _HEADING = 0.82, 28
_LEGEND_LINE = 20
_HOVERED_TOPICS = 3


@public
def subject_courses(
    visits: pd.DataFrame,
    topics: pd.DataFrame,
    *,
    topic: int | None = None,
    time: str = "",
    painted: bool = False,
    width: int = 1368,
) -> go.Figure:
    """Draw each subject's composition at each visit, as stacked bars along a time axis.

    Parameters
    ----------
    visits : DataFrame
        What `rows_to_draw` returned.
    topics : DataFrame
        One model's rows of `topic_key`.
    topic : int, optional
        Put this topic at the foot of each bar, and fade the others.
    time : str, optional
        The title of the time axis.
    painted : bool, default False
        Leave the bars to the dashboard's own script. Only the dashboard sets this.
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
    >>> from alto_core.insight.visits import Timeline, rows_to_draw, visit_shares
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> key = alto.figures.topic_key(alto.align_topics([drawn.truth]))
    >>> columns = {"Subject": list("ABCDEFGHIJ") * 4, "Week": sorted([1, 2, 3, 4] * 10)}
    >>> table = replace(drawn.table, metadata=pd.DataFrame(columns, drawn.table.samples))
    >>> visits = visit_shares(table, drawn.truth, Timeline("Subject", "Week"))
    >>> figure = alto.figures.subject_courses(rows_to_draw(visits, 100), key, time="Week")
    """
    numeric, are_dates = is_quantity(visits["time"]), visits["time"].dtype.kind == "M"
    codes, times = pd.factorize(visits["time"], sort=True)
    steps = to_days(pd.Series(times)).to_numpy(float) if numeric else np.arange(len(times))
    when = [text(value_text(one), 30) for one in times]
    x, row = steps[codes], visits["row"].to_numpy()
    rows = visits.drop_duplicates("row").sort_values("row")
    names = [
        f"{subject} {site}" if site not in ("", group) else subject
        for group, subject, site in zip(rows["group"], rows["subject"], rows["site"], strict=True)
    ]
    sizes = rows["group"].value_counts(sort=False).loc[lambda n: n > 0]
    # A page cannot scroll, so a saved chart is packed more tightly.
    least_width, least_pitch = (220, 12) if is_saving() else (250, 18)
    n_columns = int(min(max(width // least_width, 2 if len(rows) > 30 else 1), sizes.max()))
    gutter = 76 if width / n_columns > 200 else 10
    least_pitch -= 4 if is_saving() and gutter == 10 else 0
    pitch = int(np.clip(560 // np.ceil(sizes / n_columns).sum(), least_pitch, 56))
    column_of, foot, headings, height = _places(sizes, n_columns, pitch)

    gap = _typical_gap(x, row)
    limits = steps[[0, -1]] + [-0.6 * gap, 0.6 * gap]
    bar = float(np.clip(0.86 * gap / np.ptp(limits) * (width / n_columns - gutter), 1.5, 40))
    stack = topics.assign(caption=captions(topics))
    stack = stack.sort_values("position" if "position" in stack else "k")
    stack = stack.sort_values("k", key=lambda k: k != topic, kind="stable")
    entries = row_legend(stack["caption"], width)
    shares = visits[stack["k"].tolist()].to_numpy()
    tops = foot[row, None] - _BAR * pitch * shares.cumsum(axis=1)
    hover = _hover(shares, stack, [names[r] for r in row], [when[c] for c in codes])
    links = {t.k: link(model=t.m, topic=t.k) for t in rows_of(topics)}

    traces: list[Trace] = []
    layout: dict[str, Any] = {}
    listed = set()
    for c in range(n_columns):
        suffix, inside = str(c + 1) if c else "", column_of[row] == c
        axes = {"type": "scatter", "xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        shown = np.flatnonzero(column_of == c)
        middles = foot[shown] - _BAR * pitch / 2
        traces.append(
            axes
            | {
                "mode": "lines",
                "x": _along(np.tile(limits[[0, 1, 1]], len(shown)), are_dates),
                "y": np.outer(middles, [1, 1, np.nan]).ravel().astype(np.float32),
                "line": {"color": WASH, "width": _BAR * pitch},
                "hoverinfo": "skip",
                "showlegend": False,
            }
        )
        for j, t in enumerate(rows_of(stack)):
            # Bars are segments of one line, which draws far faster than a trace of bars.
            if not len(at := np.flatnonzero(inside & (shares[:, j] * pitch > 0.1))):
                continue
            ends = tops[at, j, None] + np.outer(_BAR * pitch * shares[at, j], [1, 0, np.nan])
            color = t.color if topic in (None, t.k) else blend(t.color, "#ffffff", 0.7)
            traces.append(
                axes
                | {
                    "mode": "lines",
                    "x": _along(np.repeat(x[at], 3), are_dates),
                    "y": ends.ravel().astype(np.float32),
                    "line": {"color": color, "width": bar, "simplify": False},
                    "name": entries[j],
                    "legendgroup": str(t.k),
                    "legendrank": int(t.k),
                    "showlegend": t.k not in listed,
                    "hoverinfo": "skip",
                }
            )
            listed.add(t.k)
        traces.append(
            axes
            | {
                "mode": "lines",
                "x": _along(x[inside], are_dates),
                "y": (foot[row[inside]] - _BAR * pitch / 2).astype(np.float32),
                "line": {"width": 0},
                "text": hover[inside].tolist(),
                "customdata": [links.get(k, "") for k in visits["k"].to_numpy()[inside]],
                "hovertemplate": "%{text}<extra></extra>",
                "showlegend": False,
            }
        )
        every = -(-len(steps) * 70 * n_columns // width)
        layout[f"xaxis{suffix}"] = {
            "domain": [c / n_columns + gutter / width, (c + 1) / n_columns],
            "anchor": f"y{suffix}",
            "range": list(_along(limits, are_dates)),
            "title": {"text": text(time, width // n_columns // 8)},
            "linecolor": RULE,
            "showgrid": False,
            "showline": True,
            "fixedrange": True,
            **(
                {"tickangle": 0, "nticks": width // n_columns // (130 if are_dates else 60) + 2}
                if numeric
                else {"tickvals": steps[::every], "ticktext": when[::every]}
            ),
        }
        layout[f"yaxis{suffix}"] = {
            "anchor": f"x{suffix}",
            "range": [height + 4, 0],
            "visible": gutter > 10,
            "tickvals": middles,
            "ticktext": texts([names[r] for r in shown], 10),
            "automargin": False,
            "showgrid": False,
            "fixedrange": True,
        }
    if painted:
        traces = [part for trace in traces for part in _painted(trace)]
    layout["annotations"] = _headings(rows, headings)
    key = _LEGEND_LINE * legend_rows(stack["caption"], width) + 8
    return figure(
        traces,
        height=int(height + key + 52),
        margin={"l": 0, "r": 8, "t": key, "b": 48},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "maxheight": key},
        showlegend=True,
        **layout,
    )


def _painted(trace: Trace) -> list[Trace]:
    """Make a topic's bars invisible, and give their place in the legend to an empty trace."""
    if "name" not in trace:
        return [trace]
    entry = [trace | {"x": [None], "y": [None]}] if trace["showlegend"] else []
    return [*entry, trace | {"mode": "none", "showlegend": False, "meta": {"bars": trace["line"]}}]


def _headings(rows: pd.DataFrame, places: list[int]) -> list[dict[str, Any]]:
    """Each group's name and number of subjects."""
    anchors = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "showarrow": False}
    headings = []
    for (group, part), y in zip(rows.groupby("group", observed=True), places, strict=True):
        shown, total = part["subject"].nunique(), part["in_group"].iloc[0]
        name = f"<b>{text(group, 40)}</b> · " if group else ""
        some = f"{shown} of " if shown < total else ""
        headings.append({"text": name + some + counted(total, "subject"), "y": y, **anchors})
    return headings


def _places(
    sizes: pd.Series, n_columns: int, pitch: int
) -> tuple[np.ndarray, np.ndarray, list[int], int]:
    """Each row's column and foot, each group's heading, and the whole height, in pixels."""
    columns, feet, headings, height = [], [], [], 0
    for size in sizes:
        height += _HEADING
        headings.append(height - 2)
        parts = np.array_split(np.arange(size), n_columns)
        for c, part in enumerate(parts):
            columns += [c] * len(part)
            feet += [height + pitch * (i + 1) for i in range(len(part))]
        height += pitch * len(parts[0])
    return np.array(columns), np.array(feet), headings, height


def _typical_gap(x: np.ndarray, row: np.ndarray) -> float:
    """A time within which few of a subject's visits follow each other, for the width of a bar."""
    order = np.lexsort((x, row))
    gaps = np.diff(x[order])[np.diff(row[order]) == 0]
    return float(np.quantile(gaps, 0.1, method="lower")) if len(gaps) else np.ptp(x) / 20 or 1.0


def _hover(shares: np.ndarray, stack: pd.DataFrame, who: list[str], when: list[str]) -> np.ndarray:
    """For each visit: the subject, the time and the largest topics."""
    names = np.array([f"<br>{name}: " for name in texts(stack["caption"], 30)], object)
    subjects = {name: text(name) for name in set(who)}
    largest = np.argsort(-shares, axis=1)[:, :_HOVERED_TOPICS]
    parts = np.take_along_axis(shares, largest, axis=1)
    lines = np.where(parts >= 0.01, names[largest] + percents(parts), "").sum(axis=1)
    heads = [f"<b>{subjects[name]}</b> at {time}" for name, time in zip(who, when, strict=True)]
    return np.array(heads, object) + lines


def _along(places: np.ndarray, are_dates: bool) -> Any:
    """Positions on the time axis."""
    return np.datetime_as_string(to_dates(places), "s").tolist() if are_dates else places
