"""A topic's markers as a volcano plot, and its gene sets along a path."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..insight.association import FALSE_DISCOVERY_RATE
from ..insight.markers import MIN_LOG2_FOLD_CHANGE, is_marker
from ..tables.wording import number_text
from .palette import translucent
from .style import ACCENT, CHARACTER, INK, MUTED, Trace, figure, link, name_limit, text, texts

_HEIGHT, _ROW_HEIGHT, _LABELS = 420, 22, 6
_GREY = "#c3cad6"
_SMALLEST_Q = 1e-300
# Dots that are closer than this many pixels hide each other, so only one of them is drawn.
_DOT_SPACING = 3


@public
def volcano(
    markers: pd.DataFrame,
    *,
    color: str = ACCENT,
    named: pd.DataFrame | None = None,
    width: int = 600,
) -> go.Figure:
    """Draw one topic's features by fold change and significance, with its markers in colour.

    Parameters
    ----------
    markers : DataFrame
        One topic's rows of what `alto.markers` returned.
    color : str, default "#2b5fad"
        The colour of the markers.
    named : DataFrame, optional
        The rows to label, as far as there is room. By default the first markers, and the most
        significant ones. Without markers, the most significant features that are raised.
    width : int, default 600
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> drawn = alto.simulate(n_samples=100, n_features=200, k=3)
    >>> found = alto.markers(drawn.table, drawn.truth, subject="")
    >>> figure = alto.figures.volcano(found[found["k"] == 1])
    """
    is_asked = named is not None
    if named is None:
        best = markers[is_marker(markers)]
        named = pd.concat([best.head(_LABELS), best.nsmallest(_LABELS, "q")]).drop_duplicates()
        if best.empty:
            named = markers[markers["log2_fold_change"] > 0].nsmallest(_LABELS, "q")
    named = named.head(2 * _LABELS)
    x, y = _coordinates(markers)
    x_range = [min(x.min(), -1.5) - 0.5, max(x.max(), 1.5) + 0.5]
    y_range = np.array([-0.02, 1.08]) * max(y.max(), 3)
    scale = np.array([(width - 60) / np.ptp(x_range), (_HEIGHT - 50) / np.ptp(y_range)])
    labels = _labels(named, scale, x_range[0])
    # A ring without a name would only clutter the names beside it.
    ringed = named if is_asked else named.iloc[list(labels)]
    cells = pd.DataFrame(np.column_stack([x, y]) * scale // _DOT_SPACING)
    shown = markers[~cells.assign(kind=is_marker(markers).to_numpy()).duplicated().to_numpy()]
    marked = is_marker(shown)
    ring = {"color": "rgba(0,0,0,0)", "size": 8, "line": {"color": INK, "width": 1}}
    dotted = {"type": "line", "line": {"color": MUTED, "width": 1, "dash": "dot"}, "layer": "below"}
    level, change = -np.log10(FALSE_DISCOVERY_RATE), MIN_LOG2_FOLD_CHANGE
    return figure(
        [
            _dots(shown[~marked], {"color": _GREY, "size": 4}),
            _dots(shown[marked], {"color": color, "size": 5}),
            _dots(ringed, ring),
        ],
        height=_HEIGHT,
        xaxis={
            "title": {"text": "log<sub>2</sub> fold change against the other topics"},
            "range": x_range,
            "fixedrange": True,
        },
        yaxis={"title": {"text": "−log<sub>10</sub> q"}, "range": y_range, "fixedrange": True},
        shapes=[
            {**dotted, "xref": "paper", "x0": 0, "x1": 1, "y0": level, "y1": level},
            {**dotted, "yref": "paper", "y0": 0, "y1": 1, "x0": change, "x1": change},
        ],
        annotations=list(labels.values()),
        showlegend=False,
        dragmode=False,
    )


def _coordinates(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return rows["log2_fold_change"].to_numpy(), _significance(rows["q"])


def _significance(q: pd.Series) -> np.ndarray:
    return -np.log10(np.maximum(q.to_numpy(float), _SMALLEST_Q))


def q_text(q: float) -> str:
    if q < _SMALLEST_Q:
        return f"<{number_text(_SMALLEST_Q)}"
    return number_text(q, 2 if q >= 0.001 else 1)


def _dots(rows: pd.DataFrame, marker: dict[str, object]) -> Trace:
    x, y = _coordinates(rows)
    tooltips = [
        f"<b>{text(name)}</b><br>log<sub>2</sub> fold change {change:.1f}, q {text(q_text(q))}"
        for name, change, q in zip(rows["feature"], x, rows["q"], strict=True)
    ]
    points = {"x": x.round(3), "y": y.round(3), "hovertext": tooltips, "hoverinfo": "text"}
    return {"type": "scatter", "mode": "markers", "marker": marker, **points}


def _labels(rows: pd.DataFrame, scale: np.ndarray, left: float) -> dict[int, dict[str, object]]:
    """By row, a name to the left of each dot, unless it would cover an earlier name or its dot."""
    labels: dict[int, dict[str, object]] = {}
    taken: list[tuple[float, float, float]] = []
    for i, (name, x, y) in enumerate(zip(rows["feature"], *_coordinates(rows), strict=True)):
        across, up = (x - left) * scale[0], y * scale[1]
        length = CHARACTER * min(len(str(name)), 20) + 10
        flipped = across < length
        start, end = (across - 5, across + length) if flipped else (across - length, across + 5)
        if all(abs(up - row) > 13 or end < a or start > b for a, b, row in taken):
            taken.append((start, end, up))
            place = {"xanchor": "left" if flipped else "right", "xshift": 5 if flipped else -5}
            look = {"showarrow": False, "font": {"size": 11}, "bgcolor": "rgba(255,255,255,0.7)"}
            labels[i] = {"x": x, "y": y, "text": text(name, 20), "borderpad": 0, **place, **look}
    return labels


def set_grid(
    found: pd.DataFrame, sets: list[str], topics: pd.DataFrame, chosen: tuple[str, int], width: int
) -> go.Figure:
    """Draw a dot wherever one of `sets` is enriched in one of `topics`, which are rows of the key.

    `found` holds the significant rows of `enrich`, with each one's model as `m`. `chosen` is the
    model and number of the topic to mark.
    """
    columns = topics.assign(x=np.arange(len(topics)))
    cells = found[found["set"].isin(sets)].merge(columns[["m", "k", "x", "color"]], on=["m", "k"])
    strength = _significance(cells["q"])
    letters = int(min(name_limit(44), 0.42 * width / CHARACTER))
    step = (width - CHARACTER * min(letters, max(map(len, sets)))) / len(columns)
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": cells["x"].to_numpy(),
        "y": pd.Index(sets).get_indexer(pd.Index(cells["set"])),
        "marker": {
            "size": 5 + np.clip(step - 5, 3, 13) * np.sqrt(strength / strength.max()),
            "color": cells["color"].tolist(),
            "line": {"width": 0},
            "opacity": 0.9,
        },
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{text(name)}</b><br>{text(m, 12)} topic {k}: {n} of {size}, q {text(q_text(q))}"
            for name, m, k, n, size, q in cells[["set", "m", "k", "overlap", "size", "q"]].values
        ],
        "customdata": [link(model=m, topic=k, versus="") for m, k in cells[["m", "k"]].values],
    }
    band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    band |= {"fillcolor": translucent(ACCENT, 0.1), "line": {"width": 0}}
    marked = columns["x"][(columns["m"] == chosen[0]) & (columns["k"] == chosen[1])]
    ticks = columns.iloc[:: int(np.ceil(30 / max(step, 1)))]
    return figure(
        [dots],
        height=_ROW_HEIGHT * len(sets) + 56,
        # With few rows, Plotly would cut the headings to keep the plot 64 pixels tall.
        minreducedheight=10,
        xaxis={
            "side": "top",
            "range": [-0.6, len(columns) - 0.4],
            "tickvals": ticks["x"].tolist(),
            "ticktext": [f"{text(m, 8)}<br>{k}" for m, k in ticks[["m", "k"]].values],
            "tickangle": 0,
            "showgrid": False,
            "fixedrange": True,
        },
        yaxis={
            "range": [len(sets) - 0.5, -0.5],
            "tickvals": list(range(len(sets))),
            "ticktext": [name + " " for name in texts(sets, name_limit(letters))],
            "tickfont": {"size": 11, "color": INK},
            "fixedrange": True,
        },
        shapes=[{**band, "x0": at - 0.5, "x1": at + 0.5} for at in marked],
        showlegend=False,
        dragmode=False,
    )
