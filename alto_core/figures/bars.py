"""Topics' features as bars: small charts on one pair of axes, or two topics back to back."""

import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from .key import captions
from .palette import blend
from .style import (
    CHARACTER,
    HIDDEN,
    INK,
    MUTED,
    Trace,
    figure,
    link,
    percent,
    rows_of,
    rows_on_page,
    text,
    texts,
)

_ROW_HEIGHT = 18
PANEL_WIDTH = 190
_GUTTER = 16
_SECOND_LINE = 0.78


@public
def topic_bars(features: pd.DataFrame, key: pd.DataFrame, *, width: int = 680) -> go.Figure:
    """Draw each topic's leading features as a panel of bars.

    Each panel has its own scale. A thin line shows the feature's share of the whole table.

    Parameters
    ----------
    features : DataFrame
        What `top_features` returned.
    key : DataFrame
        The topics' names and colours, from `topic_key`.
    width : int, default 680
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> key = alto.figures.topic_key(alto.align_topics([drawn.truth]))
    >>> figure = alto.figures.topic_bars(alto.top_features(drawn.truth), key)
    """
    topics = keyed(features, key)
    across = int(np.clip(width // PANEL_WIDTH, 1, len(topics)))
    pixels = width / across
    span = 1 - _GUTTER / pixels if across > 1 else 1
    letters = int((pixels * span - 46) / CHARACTER / 0.9)
    titles = topic_titles(topics)
    lines = _title_lines(titles, letters - 3, letters + 3)
    # A panel's height covers its title, its bars and a small gap. The bars of the panels in one row
    # line up.
    band, x0 = np.divmod(np.arange(len(topics)), across)
    extra = _SECOND_LINE * (np.bincount(band, [bool(second) for _, second in lines]) > 0)
    given, heads = len(features) // len(topics), _ROW_HEIGHT * (1.9 + extra).sum()
    per_panel = rows_on_page(given, 3, each=_ROW_HEIGHT * len(extra), besides=heads)
    if per_panel < given:
        features = features[np.arange(len(features)) % given < per_panel]
    panel = np.repeat(np.arange(len(topics)), per_panel)
    panels = features["feature"].to_numpy().reshape(len(topics), -1)
    names = [name for own in panels for name in texts(own, letters)]
    y0 = np.r_[0, np.cumsum(per_panel + 1.9 + extra)][band]
    x = x0[panel]
    y = (y0 + extra[band])[panel] + np.tile(np.arange(per_panel), len(topics)) + 1.15
    largest = features[["share", "overall"]].to_numpy().reshape(len(topics), -1).max(axis=1)
    unit = (span - 40 / pixels) / largest[panel]
    colors = topics["color"].to_numpy()
    links = np.array(topic_links(topics), object)
    traces: list[Trace] = [
        {
            "type": "bar",
            "orientation": "h",
            "name": "Share of the topic",
            "x": features["share"].to_numpy() * unit,
            "base": x,
            "y": y,
            "width": 0.86,
            "marker": {
                "color": np.array([blend(c, "#ffffff", 0.58) for c in colors])[panel].tolist()
            },
            "hoverinfo": "skip",
        },
        {
            "type": "bar",
            "orientation": "h",
            "name": "Share of the table",
            "x": features["overall"].to_numpy() * unit,
            "base": x,
            "y": y + 0.38,
            "width": 0.1,
            "marker": {"color": MUTED, "line": {"width": 0}},
            "hoverinfo": "skip",
        },
        words_at(x + 2 / pixels, y, names, "right", size=11),
        words_at(
            x + span, y, [percent(s) for s in features["share"]], "left", size=10.5, color=MUTED
        ),
        {
            **words_at(x0 + 5 / pixels, y0, [first for first, _ in lines], "right", weight=600),
            "mode": "markers+text",
            "marker": {"color": colors.tolist(), "size": 10, "symbol": "square"},
        },
        words_at(
            x0 + 14 / pixels, y0 + _SECOND_LINE, [rest for _, rest in lines], "right", weight=600
        ),
        words_at(
            x0 + span, y0, [percent(p) for p in topics["prop"]], "left", size=10.5, weight=600
        ),
        {
            "type": "bar",
            "orientation": "h",
            "x": np.full(len(y) + len(y0), span),
            "base": np.r_[x, x0],
            "y": np.r_[y, y0],
            "width": 1,
            "marker": {"color": "rgba(0,0,0,0)", "line": {"width": 0}},
            "hoverinfo": "text",
            "hovertext": [
                f"<b>{text(row.feature)}</b><br>"
                f"{percent(row.share, precise=True)} of topic {row.k}<br>"
                f"{percent(row.overall, precise=True)} of the whole table"
                for row in rows_of(features)
            ]
            + [
                f"<b>{text(title)}</b><br>{percent(prop)} of the average sample"
                for title, prop in zip(titles, topics["prop"], strict=True)
            ],
            "customdata": [*links[panel], *links],
        },
    ]
    return _sheet(traces, [0, across - 1 + span], y.max())


@public
def topic_pair(features: pd.DataFrame, key: pd.DataFrame, *, width: int = 680) -> go.Figure:
    """Draw two topics back to back, on one scale. The larger bar of each pair is solid.

    Parameters
    ----------
    features : DataFrame
        A fork's `features`, or what `topic_differences` returned.
    key : DataFrame
        The topics' names and colours, from `topic_key`.
    width : int, default 680
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> alignment = alto.align_topics(alto.fit_models(table, ks=[1, 2]))
    >>> fork = alto.explain_fork(table, alignment, "K1", 1)
    >>> figure = alto.figures.topic_pair(fork.features, alto.figures.topic_key(alignment))
    """
    topics = keyed(features, key)
    shares = features["share"].to_numpy().reshape(2, -1)
    names = features["feature"].iloc[: shares.shape[1]]
    y = np.arange(len(names)) + 1.15
    # x is in pixels from the middle, where the features' names stand.
    edge, gap = width / 2, min(0.21 * width, 120)
    unit = (edge - gap - 42) / (shares.max() or 1)
    letters = int((edge - 24) / CHARACTER)
    lines = _title_lines(topic_titles(topics, with_model=True), letters, letters)
    y += _SECOND_LINE * any(second for _, second in lines)
    traces = [words_at(0 * y, y, texts(names, int(2 * gap / CHARACTER / 0.9)), "center", size=11)]
    for i, topic in enumerate(rows_of(topics)):
        sign, outward, inward = ((-1, "left", "right"), (1, "right", "left"))[i]
        own, pale = shares[i], blend(topic.color, "#ffffff", 0.58)
        tips = sign * (gap + own * unit + 3)
        traces += [
            {
                "type": "bar",
                "orientation": "h",
                "name": text(f"{topic.m} topic {topic.k}"),
                "x": sign * own * unit,
                "base": sign * gap,
                "y": y,
                "width": 0.8,
                "marker": {"color": np.where(own >= shares[1 - i], topic.color, pale).tolist()},
                "hoverinfo": "text",
                "hovertext": [
                    f"<b>{text(name)}</b><br>{percent(here, precise=True)} of this topic<br>"
                    f"{percent(there, precise=True)} of the other"
                    for name, here, there in zip(names, own, shares[1 - i], strict=True)
                ],
            },
            words_at(tips, y, [percent(share) for share in own], outward, size=10.5, color=MUTED),
            {
                **words_at(
                    np.full(2, sign * (edge - 6)),
                    np.array([0, _SECOND_LINE]),
                    list(lines[i]),
                    inward,
                    weight=600,
                ),
                "mode": "markers+text",
                "marker": {"color": topic.color, "opacity": [1, 0], "size": 10, "symbol": "square"},
            },
        ]
    return _sheet(traces, [-edge, edge], float(y.max()))


def keyed(features: pd.DataFrame, key: pd.DataFrame) -> pd.DataFrame:
    """The rows of `key` for the topics in `features`, in their order there."""
    rows = {topic: row for row, topic in enumerate(_topic_ids(key))}
    wanted = [rows[topic] for topic in dict.fromkeys(_topic_ids(features)) if topic in rows]
    return key.take(wanted).reset_index(drop=True)


def topic_links(topics: pd.DataFrame) -> list[str]:
    return [link(model=m, topic=k, versus="") for m, k in _topic_ids(topics)]


def _topic_ids(frame: pd.DataFrame) -> Iterator[tuple[str, int]]:
    return zip(frame["m"].tolist(), frame["k"].tolist(), strict=True)


def topic_titles(topics: pd.DataFrame, *, with_model: bool = False) -> list[str]:
    """Captions, with their models' names where there are several."""
    if with_model or topics["m"].nunique() > 1:
        return [f"{m} topic {c}" for m, c in zip(topics["m"], captions(topics), strict=True)]
    return captions(topics)


def _title_lines(titles: list[str], first: int, second: int) -> list[tuple[str, str]]:
    """Each title on two lines. Second lines are cut so that they still differ."""
    heads, rests = zip(*(_two_lines(title, first) for title in titles), strict=True)
    return list(zip(heads, texts(rests, second), strict=True))


def _two_lines(title: str, first: int) -> tuple[str, str]:
    """A title's first line, escaped, and the rest. A title of two names breaks at their comma."""
    if not (whole := text(title, first)).endswith("…"):
        return whole, ""
    head, comma, rest = title.partition(", ")
    if not comma or text(head, first - 1).endswith("…"):
        # The number stays with the start of the name, however long its first word.
        length = len(textwrap.wrap(title.replace(" · ", "_·_"), max(first, 1))[0])
        head, comma = title[:length], ""
        rest = title[len(head) :].strip()
    return text(head, first) + comma.strip(), rest


def _sheet(traces: list[Trace], x_range: list[float], last_row: float) -> go.Figure:
    return figure(
        traces,
        height=max(round(_ROW_HEIGHT * (last_row + 1.4)), 60),
        margin={"l": 2, "r": 2, "t": 0, "b": 0},
        xaxis={**HIDDEN, "range": x_range},
        yaxis={**HIDDEN, "range": [last_row + 0.7, -0.7]},
        barmode="overlay",
        showlegend=False,
        dragmode=False,
    )


def words_at(x: np.ndarray, y: np.ndarray, words: list[str], side: str, **font: object) -> Trace:
    """Return text labels as one trace, each placed on the given `side` of its point."""
    return {
        "type": "scatter",
        "mode": "text",
        "x": x,
        "y": y,
        # Plotly drops an empty label's element, and does not bring it back on a redraw.
        "text": [label or " " for label in words],
        "textposition": f"middle {side}",
        "textfont": {"color": INK, "size": 11.5, **font},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
