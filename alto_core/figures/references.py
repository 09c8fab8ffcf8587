"""References × models: where each reference is found among the topics."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..insight.references import ReferenceMatches, verdict
from .key import captions
from .palette import translucent
from .style import ACCENT, CHARACTER, INK, RULE, Trace, figure, link, name_limit, text, texts

MOST_ROWS = 30
# In pixels: the smallest and largest space for a dot, and the gap between rows.
_PITCH, _GAP = (9, 15), 14


@public
def reference_grid(
    matches: ReferenceMatches,
    key: pd.DataFrame,
    *,
    model: str | None = None,
    topic: int | None = None,
    width: int = 800,
) -> go.Figure:
    """Draw each topic as a dot in its model's column and its reference's row.

    A topic that is named after several references has a dot in each of their rows. Where there
    are many references, those that are found least often share a row with the unnamed topics.

    Parameters
    ----------
    matches : ReferenceMatches
        What `match_references` returned.
    key : DataFrame
        The topics' names and colours, from `topic_key`.
    model : str, optional
        The name of a model to mark, such as "K7".
    topic : int, optional
        The topic of `model` to mark.
    width : int, default 800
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
    >>> matches = alto.match_references(drawn.truth, drawn.truth)
    >>> figure = alto.figures.reference_grid(matches, key)
    """
    single = matches.topics["reference"].notna()
    parts = matches.topics["name"].astype("string").str.split(" + ", regex=False)
    judged = matches.topics.drop(columns="name")
    judged = judged.assign(match=parts.mask(single, judged["reference"])).explode("match")
    topics = key.merge(judged, on=["m", "k"]).sort_values("position", kind="stable")
    models = pd.Index(key["m"].unique())
    found = judged["match"].dropna()
    common = found.value_counts(sort=False).nlargest(MOST_ROWS).index
    shown = pd.Index(found[found.isin(common)].unique())
    letters = int(np.clip(width / 4 / CHARACTER, 15, 32))
    labels = texts(shown, name_limit(letters))
    novel = topics["novel"].to_numpy()
    row = shown.get_indexer(pd.Index(topics["match"]))
    if ((row < 0) & ~novel).any():
        labels.append("<i>Other or unnamed</i>")
    labels.append("<i>Novel</i>")
    row = np.where(row >= 0, row, np.where(novel, len(labels) - 1, len(shown)))
    x = models.get_indexer(pd.Index(topics["m"]))
    column = (width - CHARACTER * min(max(8, *map(len, labels)), letters) - 24) / len(models)
    pitch = np.clip(column - 2, *_PITCH)
    abreast = max(int((column - 6) // pitch), 1)
    cell = topics.groupby([x, row])["k"]
    sharing, (line, place) = (
        cell.transform("size").to_numpy(),
        divmod(cell.cumcount().to_numpy(), abreast),
    )
    lines, beside = -(-sharing // abreast), np.minimum(sharing - line * abreast, abreast)
    most = pd.Series(lines).groupby(row).max().reindex(range(len(labels)), fill_value=1)
    heights = most.to_numpy() * pitch + _GAP
    middles = heights.cumsum() - heights / 2
    chosen = ((topics["m"] == model) & (topics["k"] == topic)).to_numpy()
    dots: Trace = {
        "type": "scatter",
        "mode": "markers",
        "x": x + (place - (beside - 1) / 2) * pitch / column,
        "y": middles[row] + (line - (lines - 1) / 2) * pitch,
        "marker": {
            "color": topics["color"].tolist(),
            "size": pitch - 2,
            "opacity": 1,
            "line": {"color": INK, "width": 2 * chosen},
        },
        "hovertext": _tooltips(topics),
        "hoverinfo": "text",
        "customdata": [
            link(model=m, topic=k, versus="") for m, k in zip(topics["m"], topics["k"], strict=True)
        ],
    }
    every = int(np.ceil(30 / column))
    fixed = {"fixedrange": True, "showgrid": False}
    return figure(
        [_runs(x[row < len(shown)], middles[row[row < len(shown)]]), dots],
        height=int(heights.sum()) + 28,
        margin={"l": 8, "r": 8, "t": 24, "b": 4},
        showlegend=False,
        dragmode=False,
        shapes=[_band(i) for i, name in enumerate(models) if name == model]
        + [_rule(heights[:-1].sum())],
        xaxis={
            **fixed,
            "side": "top",
            "range": [-0.5, len(models) - 0.5],
            "tickvals": list(range(0, len(models), every)),
            "ticktext": texts(models[::every], 8),
            "tickangle": 0,
        },
        yaxis={
            **fixed,
            "range": [heights.sum(), 0],
            "tickvals": middles,
            "ticktext": [label + " " for label in labels],
            "tickfont": {"size": 12, "color": INK},
        },
    )


def _runs(x: np.ndarray, y: np.ndarray) -> Trace:
    """A line wherever a reference is found in two neighbouring models."""
    cells = set(zip(x.tolist(), y.tolist(), strict=True))
    joined = sorted((i, j) for i, j in cells if (i + 1, j) in cells)
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [end for i, _ in joined for end in (i, i + 1, None)],
        "y": [end for _, j in joined for end in (j, j, None)],
        "line": {"color": RULE, "width": 3},
        "hoverinfo": "skip",
    }


def _band(column: int) -> dict[str, object]:
    place = {"x0": column - 0.5, "x1": column + 0.5, "y0": 0, "y1": 1, "yref": "paper"}
    return {
        "type": "rect",
        **place,
        "fillcolor": translucent(ACCENT, 0.1),
        "line": {"width": 0},
        "layer": "below",
    }


def _rule(y: float) -> dict[str, object]:
    place = {"x0": 0, "x1": 1, "xref": "paper", "y0": y, "y1": y}
    return {"type": "line", **place, "line": {"color": RULE, "width": 1, "dash": "dot"}}


def _tooltips(topics: pd.DataFrame) -> list[str]:
    return [
        f"<b>{text(row.m, 12)} topic {text(caption)}</b><br>"
        + (f"{verdict(row)}. At best:<br>" if verdict(row) else "")
        + f"{text(row.mixture or 'nothing', 80)}<br>Similarity {row.mixture_similarity:.2f}"
        for caption, row in zip(captions(topics), topics.itertuples(), strict=True)
    ]
