"""Topics under their reconstructions from a catalogue, and the samples' activities."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..insight.decomposition import Decomposition
from ..insight.references import verdict
from ..insight.signatures import signature_profiles
from ..tables.channels import scheme_of
from .bars import words_at
from .key import captions
from .mutations import signatures, stacked_activities
from .palette import level_color, shade
from .style import (
    CHARACTER,
    HIDDEN,
    INK,
    MUTED,
    Trace,
    figure,
    is_saving,
    link,
    percent,
    rows_on_page,
    text,
    texts,
)

_FEATURES, _ROW, _HEAD, _PANEL_WIDTH, _GUTTER = 6, 17, 42, 400, 28
_GAP, _PRINTED_PANEL_WIDTH = 14, 320
_NOVEL = "#98a2b3"


@public
def reconstructions(
    decomposition: Decomposition, key: pd.DataFrame, *, topic: int | None = None, width: int = 1360
) -> go.Figure:
    """Draw each topic as bars, with its mixture of references marked over them.

    Mutational signatures show every channel. Other topics show their leading features.

    Parameters
    ----------
    decomposition : Decomposition
        What `decompose` returned.
    key : DataFrame
        The topics' names and colours, from `topic_key`.
    topic : int, optional
        Draw only this topic.
    width : int, default 1360
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> model = alto.simulate(n_samples=40, n_features=30, k=3).truth
    >>> key = alto.figures.topic_key(alto.align_topics([model]))
    >>> figure = alto.figures.reconstructions(alto.decompose(model, model), key)
    """
    model, rows, found = decomposition.model, decomposition.reconstruction, decomposition.topics
    found = found[found["k"] == topic] if topic else found
    notes = [
        (f"{verdict(row)}. At best, cosine" if verdict(row) else "Cosine")
        + f" {row.mixture_similarity:.3f}"
        + (f": {row.mixture}" if row.mixture else "")
        for row in found.itertuples()
    ]
    topics = found[["m", "k"]].assign(note=notes)
    if model.features is None or scheme_of(model.features) is None:
        return _leading_features(rows, topics.merge(key), 20 if topic else _FEATURES, width)
    fitted = rows.groupby(["k", "feature"])["fitted"].sum().rename_axis(["k", "channel"])
    profiles = signature_profiles(model, topics["k"].tolist()).join(fitted, on=["k", "channel"])
    return signatures(profiles.fillna({"fitted": 0}).merge(topics), key, width=width)


def _leading_features(rows: pd.DataFrame, topics: pd.DataFrame, n: int, width: int) -> go.Figure:
    """A panel for each topic, with the `n` features that are largest in it or in its mixture."""
    # Narrower panels put two side by side at a journal's two-column width.
    least = _PRINTED_PANEL_WIDTH if is_saving() and len(topics) > 4 else _PANEL_WIDTH
    across = int(np.clip(width // least, 1, len(topics)))
    bands = -(-len(topics) // across)
    n = rows_on_page(n, 3, each=_ROW * bands, besides=(_HEAD + _GAP) * bands)
    span = min((width - _GUTTER * (across - 1)) / across, 2 * _PANEL_WIDTH)
    names, letters = min(0.42 * span, 200), int(span / CHARACTER)
    rows = rows.assign(peak=np.maximum(rows["share"], rows["fitted"]))
    rows = rows[rows["peak"] > 0].sort_values("peak", ascending=False).groupby("k").head(n)
    pitch = _HEAD + _ROW * rows["k"].value_counts().max() + _GAP
    down, column = np.divmod(np.arange(len(topics)), across)
    left, top = column * (span + _GUTTER), down * float(pitch)
    bars = topics[["k", "color"]].assign(left=left + names, top=top).merge(rows)
    x = bars["left"].to_numpy()
    y = (bars["top"] + _HEAD + _ROW * (bars.groupby("k").cumcount() + 0.5)).to_numpy()
    scale = (span - names - 8) / bars.groupby("k")["peak"].transform("max").to_numpy()
    tips = {
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{text(row.feature)}</b><br>{percent(row.share)} of topic {row.k}"
            f"<br>{percent(row.fitted)} of its mixture"
            for row in bars.itertuples()
        ],
        "customdata": [link(model=row.m, topic=row.k, versus="") for row in bars.itertuples()],
    }
    traces: list[Trace] = [
        {
            **{"type": "bar", "orientation": "h", "base": x, "y": y, "width": _ROW - 6, **tips},
            "x": bars["share"].to_numpy() * scale,
            "marker": {"color": bars["color"].tolist(), "line": {"width": 0}},
        },
        {
            **{"type": "scatter", "mode": "markers", "y": y, **tips},
            "x": x + bars["fitted"].to_numpy() * scale,
            "marker": {"color": "white", "size": 7, "line": {"color": INK, "width": 1.5}},
        },
        words_at(x - 8, y, texts(bars["feature"], int(names / CHARACTER)), "left"),
        words_at(left, top + 10, texts(captions(topics), letters), "right", weight=600),
        words_at(left, top + 27, [text(n, letters) for n in topics["note"]], "right", color=MUTED),
    ]
    bottom = float(top.max() + pitch)
    return figure(
        traces,
        height=round(bottom),
        margin={"l": 2, "r": 2, "t": 0, "b": 0, "autoexpand": False},
        xaxis={**HIDDEN, "range": [0, width]},
        yaxis={**HIDDEN, "range": [bottom, 0]},
        barmode="overlay",
        showlegend=False,
        dragmode=False,
    )


@public
def reference_activities(
    decomposition: Decomposition, *, order: np.ndarray | None = None, width: int = 1360
) -> go.Figure:
    """Draw each sample as a bar, divided among the references. Novel topics are grey.

    Parameters
    ----------
    decomposition : Decomposition
        What `decompose` returned.
    order : ndarray, optional
        The samples' rows from left to right, as from `sample_order`.
    width : int, default 1360
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> model = alto.simulate(n_samples=40, n_features=30, k=3).truth
    >>> figure = alto.figures.reference_activities(alto.decompose(model, model))
    """
    model, frame = decomposition.model, decomposition.activities
    n_novel = int(decomposition.topics["novel"].sum())
    colors = [level_color(i) for i in range(frame.shape[1] - n_novel)]
    colors += [shade(_NOVEL, i) for i in range(n_novel)]
    parts = pd.DataFrame({"caption": frame.columns, "color": colors})
    is_mutations = model.features is not None and scheme_of(model.features)
    unit = (
        "% of sample" if not decomposition.in_counts else "mutations" if is_mutations else "counts"
    )
    return stacked_activities(
        frame.to_numpy() * (1 if decomposition.in_counts else 100),
        model,
        parts.assign(position=-parts.index),
        np.arange(len(frame)) if order is None else np.asarray(order),
        width=width,
        unit=unit,
    )
