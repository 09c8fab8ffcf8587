"""Short rankings of samples, and one sample against its fit."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..tables.wording import number_text
from .key import captions
from .palette import blend
from .style import (
    ACCENT,
    CHARACTER,
    INK,
    MUTED,
    Trace,
    figure,
    link,
    name_limit,
    percent,
    rows_of,
    text,
    texts,
)

_BAR = blend(ACCENT, "#ffffff", 0.5)
# Leave room for at least this many rows, so that a short list does not get thicker bars.
_LEAST_ROWS = 8


@public
def top_sample_bars(
    memberships: pd.DataFrame,
    topics: pd.DataFrame,
    k: int,
    *,
    sample: str | None = None,
    width: int = 680,
) -> go.Figure:
    """Draw the memberships of the samples that have most of a topic.

    Parameters
    ----------
    memberships : DataFrame
        What `top_samples` returned.
    topics : DataFrame
        One model's rows of `topic_key`.
    k : int
        The topic from which the bars are stacked.
    sample : str, optional
        The ID of a sample to pick out.
    width : int, default 680
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.samples import top_samples
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> key = alto.figures.topic_key(alto.align_topics([drawn.truth]))
    >>> figure = alto.figures.top_sample_bars(top_samples(drawn.truth, 2), key, 2)
    """
    topics = topics.sort_values("k", key=lambda numbers: numbers != k, kind="stable")
    shares = memberships[topics["k"]].to_numpy()
    rows, columns = np.nonzero(shares > 0)
    names = texts(captions(topics), 40)
    bars = _bars(
        shares[rows, columns],
        rows,
        base=(shares.cumsum(axis=1) - shares)[rows, columns],
        marker={"color": topics["color"].to_numpy()[columns].tolist(), "line": {"width": 0}},
        hovertext=[
            f"<b>{text(memberships.index[i])}</b><br>{percent(shares[i, j])}  {names[j]}"
            for i, j in zip(rows, columns, strict=True)
        ],
        customdata=[link(sample=name) for name in memberships.index[rows]],
    )
    return _rows([bars], memberships.index, sample, width, "Share of the sample")


@public
def misfit_bars(worst: pd.DataFrame, *, sample: str | None = None, width: int = 680) -> go.Figure:
    """Draw the samples that a model fits worst.

    Parameters
    ----------
    worst : DataFrame
        Some rows of what `worst_fitted` returned.
    sample : str, optional
        The ID of a sample to pick out.
    width : int, default 680
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.misfit import misfit, worst_fitted
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> worst = worst_fitted(drawn.table, misfit(drawn.table, drawn.truth))
    >>> figure = alto.figures.misfit_bars(worst.head(12))
    """
    bars = _bars(
        worst["excess"].clip(lower=0).to_numpy(),
        np.arange(len(worst)),
        marker={"color": [ACCENT if name == sample else _BAR for name in worst["sample"]]},
        hovertext=[
            f"<b>{text(row.sample)}</b><br>{percent(max(row.misfit, 0))} misplaced<br>"
            f"{percent(max(row.typical, 0))} is usual at its diversity<br>"
            f"Total {number_text(row.depth, grouped=True)}"
            for row in rows_of(worst)
        ],
        customdata=[link(sample=name) for name in worst["sample"]],
    )
    return _rows([bars], worst["sample"], sample, width, "Share misplaced, above the usual")


@public
def fit_bars(composition: pd.DataFrame, *, width: int = 680) -> go.Figure:
    """Draw one sample's features: a bar as observed, and a tick as fitted.

    Parameters
    ----------
    composition : DataFrame
        Some rows of what `sample_composition` returned.
    width : int, default 680
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> from alto_core.insight.misfit import sample_composition
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> shares = sample_composition(drawn.table, drawn.truth, "Sample 1")
    >>> figure = alto.figures.fit_bars(shares.head(12))
    """
    rows = np.arange(len(composition))
    tips = [
        f"<b>{text(row.feature)}</b><br>{percent(row.observed, precise=True)} observed<br>"
        f"{percent(row.fitted, precise=True)} fitted"
        for row in rows_of(composition)
    ]
    observed = composition["observed"].to_numpy()
    traces = [
        _bars(observed, rows, name="Observed", marker={"color": _BAR}, hovertext=tips),
        {
            "type": "scatter",
            "mode": "markers",
            "name": "Fitted",
            "x": composition["fitted"].to_numpy(),
            "y": rows,
            "marker": {"symbol": "line-ns", "size": 12, "line": {"width": 2.5, "color": INK}},
            "cliponaxis": False,
            "hovertext": tips,
            "hoverinfo": "text",
        },
    ]
    return _rows(traces, composition["feature"], None, width, "Share of the sample")


def _bars(x: np.ndarray, y: np.ndarray, **more: Any) -> Trace:
    shape = {"type": "bar", "orientation": "h", "width": 0.72}
    return {**shape, "x": x, "y": y, "hoverinfo": "text", **more}


def _rows(
    traces: list[Trace], names: Iterable[str], bold: str | None, width: int, title: str
) -> go.Figure:
    names = list(names)
    cut = zip(names, texts(names, name_limit(int(0.42 * width / CHARACTER))), strict=True)
    labels = [f"<b>{label}</b>" if name == bold else label for name, label in cut]
    return figure(
        traces,
        xaxis={
            "title": {"text": title},
            "tickformat": ".1~%",
            "rangemode": "nonnegative",
            "fixedrange": True,
        },
        yaxis={
            "tickvals": list(range(len(labels))),
            "ticktext": labels,
            "ticklabelstandoff": 6,
            "tickfont": {"color": INK},
            "range": [max(len(labels), _LEAST_ROWS) - 0.5, -0.5],
            "showgrid": False,
            "fixedrange": True,
        },
        showlegend=len(traces) > 1,
        legend={"x": 1, "xanchor": "right", "y": 0, "yanchor": "bottom", "font": {"color": MUTED}},
        barmode="overlay",
        hovermode="closest",
        dragmode=False,
    )
