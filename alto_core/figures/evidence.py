"""The evidence for a number of topics, each kind drawn against K.

`model` names the model to highlight, and `suggested` is the K to mark.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import OneOf, public
from ..models.gains import BAR, LOW_BAR
from ..tables.wording import number_text
from .deferred import set_layout
from .palette import HUES, SUPPORTED, translucent
from .style import ACCENT, INK, MUTED, Trace, figure, link, text

_COLORS = {"product": HUES[0], "transport": HUES[1], "exact": HUES[2]}
_MAX_TICKS = 12
# The first topics can add 100% or more. Bars are cut off at this height, so that the thresholds of
# 2% and 4% stay readable.
_TOP_GAIN = 0.16
_LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False}


@public
def path_counts(
    paths: pd.DataFrame, *, model: str | None = None, suggested: int | None = None
) -> go.Figure:
    """Draw the number of paths in each model.

    Parameters
    ----------
    paths : DataFrame
        A choice's `paths`: method, m, n_topics, n_paths.
    model : str, optional
        The name of a model to mark, such as "K7".
    suggested : int, optional
        The K to mark as suggested.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> choice = alto.suggest_k(table, alto.fit_models(table, ks=range(1, 4)))
    >>> figure = alto.figures.path_counts(choice.paths, suggested=choice.k)
    """
    ends = [paths["n_topics"].min(), paths["n_topics"].max()]
    traces: list[Trace] = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": "K",
            "x": ends,
            "y": ends,
            "line": {"color": MUTED, "width": 1, "dash": "dot"},
            "hoverinfo": "skip",
        }
    ]
    for method, rows, shift in _by_method(paths, 0.12):
        traces.append(
            _line(method.capitalize(), rows["n_topics"] + shift, rows["n_paths"], _COLORS[method])
        )
    notes = _notes(paths, paths["n_paths"].astype(str))
    axis = {"title": {"text": "Paths"}, "rangemode": "tozero", "dtick": -(-int(ends[1]) // 9)}
    return _against_k(traces, paths, notes, model, suggested, axis)


@public
def score_spread(
    topics: pd.DataFrame,
    score: Annotated[str, OneOf(("coherence", "refinement"))] = "coherence",
    *,
    model: str | None = None,
    suggested: int | None = None,
) -> go.Figure:
    """Draw every topic's score, with a line through each model's lowest.

    Parameters
    ----------
    topics : DataFrame
        A choice's `topics`: method, m, n_topics, k, coherence, refinement.
    score : {"coherence", "refinement"}, default "coherence"
        The score to draw.
    model : str, optional
        The name of a model to mark, such as "K7".
    suggested : int, optional
        The K to mark as suggested.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> choice = alto.suggest_k(table, alto.fit_models(table, ks=range(1, 4)))
    >>> figure = alto.figures.score_spread(choice.topics, "refinement")
    """
    scored = topics.dropna(subset=score)
    lowest = scored.groupby(["method", "m", "n_topics"], sort=False)[score].min().reset_index()
    traces: list[Trace] = [
        {
            "type": "scatter",
            "mode": "markers",
            "x": (rows["n_topics"] + shift).to_numpy(),
            "y": rows[score].to_numpy(),
            "marker": {"color": _COLORS[method], "size": 5, "opacity": 0.4},
            "showlegend": False,
            "hoverinfo": "skip",
        }
        for method, rows, shift in _by_method(scored, 0.3)
    ]
    traces += [
        _line(method.capitalize(), rows["n_topics"] + shift, rows[score], _COLORS[method])
        for method, rows, shift in _by_method(lowest, 0.3)
    ]
    notes = _notes(lowest, lowest[score].map("lowest {:.2f}".format))
    axis = {"title": {"text": score.capitalize()}, "rangemode": "tozero"}
    return _against_k(traces, topics, notes, model, suggested, axis)


@public
def topic_gains(
    scores: pd.DataFrame,
    models: pd.DataFrame,
    *,
    model: str | None = None,
    suggested: int | None = None,
    supported: Sequence[int] = (),
) -> go.Figure:
    """Draw what each topic adds to the earlier ones, against the rule's two thresholds.

    A bar that is too tall for the axis is cut, and carries its value.

    Parameters
    ----------
    scores : DataFrame
        A choice's `held_out.scores`.
    models : DataFrame
        The models that exist (m, n_topics), such as a choice's `paths`.
    model : str, optional
        The name of a model to mark, such as "K7".
    suggested : int, optional
        The K to mark as suggested.
    supported : list of int, optional
        The Ks to shade. Bars beyond them are pale.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> choice = alto.suggest_k(table, alto.fit_models(table, ks=range(1, 4)))
    >>> figure = alto.figures.topic_gains(choice.held_out.scores, choice.paths)
    """
    steps = scores[scores["n_topics"] > 1]
    ks = steps["n_topics"].tolist()
    # Where the earlier topics explain nothing, as at K = 2, this one adds all that is explained.
    added = steps["added"].fillna(steps["explained"].map(lambda it: np.inf if it > 0 else np.nan))
    last = max(supported or ks, default=0)
    counted = [it >= BAR and k <= last for k, it in zip(ks, added, strict=True)]
    bars = {
        "type": "bar",
        "x": ks,
        "y": added.clip(-BAR, _TOP_GAIN).to_numpy(),
        "width": 0.72,
        "marker": {"color": [ACCENT if it else translucent(ACCENT, 0.5) for it in counted]},
        "text": [
            "all" if it == np.inf else f"{it:.0%}" if it > _TOP_GAIN or it < -BAR else ""
            for it in added
        ],
        "textposition": "inside",
        "textangle": -90,
        "constraintext": "none",
        "textfont": {"size": 10, "color": "white"},
        "showlegend": False,
        "hoverinfo": "skip",
    }
    notes = {1: "One topic is the baseline"} | {
        k: f"Adds {it:.1%} to what the earlier topics explain"
        if np.isfinite(it)
        else "The earlier topics explain nothing beyond the average"
        for k, it in zip(ks, added, strict=True)
    }
    axis = {
        "title": {"text": "Gain from the Kth topic"},
        "range": [min(0, 1.1 * added.clip(-BAR).min()), _TOP_GAIN],
        "tickvals": [-BAR, 0, LOW_BAR, BAR, *np.linspace(2 * BAR, _TOP_GAIN, 3)],
        "tickformat": ".0%",
    }
    drawn = _against_k([bars], models, notes, model, suggested, axis)
    across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "showlegend": True}
    shapes: list[Trace] = [
        {**across, "y0": y, "y1": y, "name": name, "line": {"color": INK, "width": 1, "dash": dash}}
        for y, name, dash in ((BAR, f"{BAR:.0%}", "solid"), (LOW_BAR, f"{LOW_BAR:.0%}", "dot"))
    ]
    if supported:
        band = {"x0": min(supported) - 0.5, "x1": max(supported) + 0.5, "y0": 0, "y1": 1}
        look = {"fillcolor": translucent(SUPPORTED, 0.16), "line": {"width": 0}, "layer": "below"}
        shapes.append(
            {"type": "rect", "yref": "paper", "name": "Supported", "showlegend": True} | band | look
        )
    set_layout(drawn, {"shapes": shapes, "showlegend": True})
    return drawn


@public
def perplexity(
    scores: pd.DataFrame,
    models: pd.DataFrame,
    *,
    model: str | None = None,
    suggested: int | None = None,
) -> go.Figure:
    """Draw held-out perplexity, with the 95% interval of each step from the K before.

    Parameters
    ----------
    scores : DataFrame
        A choice's `held_out.scores`.
    models : DataFrame
        The models that exist (m, n_topics), such as a choice's `paths`.
    model : str, optional
        The name of a model to mark, such as "K7".
    suggested : int, optional
        The K to mark as suggested.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> choice = alto.suggest_k(table, alto.fit_models(table, ks=range(1, 4)))
    >>> figure = alto.figures.perplexity(choice.held_out.scores, choice.paths)
    """
    values, margin = scores["perplexity"], 1.96 * scores["gain_se"].fillna(0)
    line = _line("Perplexity", scores["n_topics"], values, ACCENT)
    line["error_y"] = {
        "array": (values * np.expm1(margin)).to_numpy(),
        "arrayminus": (-values * np.expm1(-margin)).to_numpy(),
        "color": ACCENT,
        "thickness": 1.2,
        "width": 6,
    }
    notes = {
        k: f"Perplexity {number_text(value, 4, grouped=True)}"
        + ("" if np.isnan(gain) else f"<br>{np.expm1(-gain):+.1%} ± {error:.1%} on the K before")
        for k, value, gain, error in zip(
            scores["n_topics"], values, scores["gain"], margin, strict=True
        )
    }
    axis = {"title": {"text": "Perplexity"}}
    drawn = _against_k([line], models, notes, model, suggested, axis)
    set_layout(drawn, {"showlegend": False})
    return drawn


def _by_method(rows: pd.DataFrame, spacing: float) -> Iterator[tuple[str, pd.DataFrame, float]]:
    """Each method's rows, and the shift along K that sets it beside the others."""
    methods = rows["method"].unique()
    for i, method in enumerate(methods):
        yield method, rows[rows["method"] == method], (i - (len(methods) - 1) / 2) * spacing


def _line(name: str, x: pd.Series, y: pd.Series, color: str) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": name,
        "x": x.to_numpy(),
        "y": y.to_numpy(),
        "line": {"color": color, "width": 1.5},
        "marker": {"size": 5},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }


def _notes(rows: pd.DataFrame, values: pd.Series) -> dict[int, str]:
    lines: dict[int, list[str]] = {}
    for k, method, value in zip(rows["n_topics"], rows["method"], values, strict=True):
        lines.setdefault(k, []).append(f"{method.capitalize()}: {value}")
    return {k: "<br>".join(parts) for k, parts in lines.items()}


def _against_k(
    traces: list[Trace],
    models: pd.DataFrame,
    notes: dict[int, str],
    model: str | None,
    suggested: int | None,
    axis: dict[str, Any],
) -> go.Figure:
    """Draw `traces` against K.

    Behind them is a column for each K, which responds to hovers and clicks at any height. The Ks
    are those of `models` and of `notes`. Only a K that was fitted can be clicked.
    """
    sizes = dict(zip(models["m"], models["n_topics"].tolist(), strict=True))
    names = {k: name for name, k in reversed(sizes.items())}
    ks = sorted({*names, *notes})
    titles = {k: f"K = {k} (not fitted)" for k in ks} | names
    columns = {
        "type": "bar",
        "x": ks,
        "y": [1] * len(ks),
        "width": 1,
        "marker": {
            "color": [translucent(ACCENT, 0.09 * (k == sizes.get(model))) for k in ks],
            "line": {"width": 0},
        },
        "yaxis": "y2",
        "showlegend": False,
        "customdata": [link(model=names[k], topic="", versus="") if k in names else "" for k in ks],
        "hoverinfo": "text",
        "hovertext": [f"<b>{text(titles[k])}</b><br>{notes.get(k, 'No score')}" for k in ks],
    }
    step = -(-len(ks) // _MAX_TICKS)
    ticks = ks[ks.index(suggested) % step if suggested in ks else 0 :: step]
    mark = f"<b><span style='color:{INK}'>{suggested}</span></b><br>▲"
    return figure(
        [*traces, columns],
        margin={"l": 48, "b": 54 if suggested else 40},
        legend={**_LEGEND, "itemdoubleclick": False, "itemsizing": "trace"},
        xaxis={
            "title": {"text": "Number of topics, K" + (" (▲ suggested)" if suggested else "")},
            "range": [ks[0] - 0.5, ks[-1] + 0.5],
            "tickvals": ticks,
            "ticktext": [mark if k == suggested else str(k) for k in ticks],
            "tickangle": 0,
            "showgrid": False,
            "fixedrange": True,
        },
        yaxis={**axis, "fixedrange": True},
        yaxis2={"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True},
    )
