"""Samples on a two-dimensional map."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..arguments import public
from ..errors import InputError
from ..maps.layout import Layout
from ..tables.column_types import to_days, value_text
from ..tables.wording import number_text
from .arrows import loading_arrows
from .palette import HUES, MISSING, color_scale, level_color, on_ramp
from .style import (
    INK,
    LEGEND_ROW,
    TWO_COLUMNS,
    Trace,
    color_bar,
    date_ticks,
    figure,
    is_saving,
    legend_room,
    name_limit,
    percent,
    sample_marks,
    stacked_labels,
    text,
)

MAX_POINTS = 20_000
# Above this many points, SVG is so slow that WebGL is faster despite its start-up time.
_MAX_SVG_POINTS = 5000
_MAX_PLAIN_POINTS, _SHADES = 400, 16
# Up to this many ordered levels run from light to dark.
_MAX_RAMP_LEVELS = 16
_OPACITY, _FADED = 0.8, 0.1
# Arrow labels are spaced for the smallest plot, which has this height and the widest legend.
_LEAST_HEIGHT = 240


def thinned(n: int, limit: int) -> np.ndarray:
    """Return all n rows, or a random `limit` of them that is the same on every call."""
    return np.arange(n) if n <= limit else np.sort(np.random.default_rng(0).permutation(n)[:limit])


@public
def sample_map(
    layout: Layout,
    color: pd.Series,
    *,
    colors: Sequence[str] | None = None,
    shares: bool = False,
    axes: tuple[int, int] = (0, 1),
    features: Sequence[str] | None = None,
    selected: np.ndarray | None = None,
    sample: str | None = None,
    vector: bool = False,
    painted: bool = False,
    width: int = 680,
) -> go.Figure:
    """Draw a map of the samples. Beyond 20,000 samples, a random selection is drawn.

    Parameters
    ----------
    layout : Layout
        What `embed` returned.
    color : Series
        A number or a category for each sample, indexed by sample.
    colors : list of str, optional
        The categories' colours, in order.
    shares : bool, default False
        Write the numbers in `color` as percentages.
    axes : tuple of int, default (0, 1)
        The two axes to draw, counting from 0.
    features : list of str, optional
        The features' names. If given, the strongest loadings are drawn as arrows.
    selected : ndarray, optional
        The rows to pick out. All others are faded.
    sample : str, optional
        The ID of a sample to pick out.
    vector : bool, default False
        Do not use WebGL, so that the dots can be saved as vectors.
    painted : bool, default False
        Leave a crowd of dots to the dashboard's own script. Only the dashboard sets this.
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
    >>> figure = alto.figures.sample_map(alto.embed(table), table.metadata["Main community"])
    """
    places = layout.coordinates[:, list(axes)]
    placed = np.flatnonzero(np.isfinite(places).all(axis=1))
    if not len(placed):
        raise InputError("No sample has a value on both axes. Choose other axes.")
    rows = placed[thinned(len(placed), MAX_POINTS)]
    points = places[rows].astype(np.float32)
    names, links = sample_marks(color.index[rows])
    size = float(np.clip(22 / len(rows) ** 0.19, 3, 11))
    kind = "scatter" if vector or painted or len(rows) <= _MAX_SVG_POINTS else "scattergl"
    opacity = None if selected is None else np.where(np.isin(rows, selected), _OPACITY, _FADED)

    def dots(which: np.ndarray, name: str, hover: str, **marker: object) -> Trace:
        alpha = _OPACITY if opacity is None else opacity[which]
        return {
            "type": kind,
            "mode": "markers",
            "name": name,
            "x": points[which, 0],
            "y": points[which, 1],
            "text": names[which].tolist(),
            "customdata": links[which].tolist(),
            "marker": {"size": size, "opacity": alpha, "line": {"width": 0}, **marker},
            "hovertemplate": f"<b>%{{text}}</b><br>{hover}<extra></extra>",
        }

    shown, title = color.iloc[rows], text(color.name, name_limit(40))
    beside = width > 400
    letters = 26 if width > 560 else 18 if beside else 16
    missing = shown.isna().to_numpy()
    traces = [dots(missing, "No value", "No value", color=MISSING)] if missing.any() else []
    if numeric := color.dtype.kind in "iufM":
        ticks = {"tickformat": "~%"} if shares else date_ticks(shown)
        scale = {"colorscale": color_scale(), "colorbar": color_bar(title, **ticks)}
        values = to_days(shown[~missing]).to_numpy(np.float32)
        traces.append(dots(~missing, title, title + ": %{hovertext}", color=values, **scale))
        traces[-1]["hovertext"] = _hovers(shown[~missing], shares)
    else:
        groups, codes = _categories(shown.astype("category"), colors), pd.factorize(shown)[0]
        entries = stacked_labels([name for _, name, _ in groups], letters, _LEAST_HEIGHT * beside)
        for (which, _, fill), entry in zip(groups, entries, strict=True):
            if np.ptp(codes[which]):
                traces.append(dots(which, entry, "%{hovertext}", color=fill))
                traces[-1]["hovertext"] = _hovers(shown[which].astype(str), False)
            else:
                traces.append(dots(which, entry, text(shown.iloc[which.argmax()]), color=fill))
    if painted and len(rows) > _MAX_PLAIN_POINTS:
        traces = [part for trace in traces for part in _painted(trace)]
    if sample in color.index:
        traces.append(_ring(places[color.index == sample], kind, size))
    bounds, arrows = _bounds(places[placed], layout.loadings is not None), []
    if features is not None and layout.loadings is not None:
        room = (width - (min(250, 0.42 * width) if beside else 40), _LEAST_HEIGHT)
        arrows = loading_arrows(layout.loadings[:, list(axes)], features, bounds, room)
    legend: dict[str, object] = {
        "title": {
            "text": text(color.name, name_limit(letters)),
            "font": {"size": 11, "weight": 600},
        }
    }
    height = None
    if not (beside or numeric):
        rows_below = -(-sum(trace.get("showlegend", True) for trace in traces) // 2)
        height = _LEAST_HEIGHT + 40 + legend_room(50 + LEGEND_ROW * rows_below)
        legend = legend if is_saving() else TWO_COLUMNS | {"y": -0.12, "yanchor": "top"}
    return figure(
        traces,
        height=height,
        margin={"l": 24, "b": 24},
        xaxis=_axis(layout, axes[0], bounds[:, 0]),
        yaxis=_axis(layout, axes[1], bounds[:, 1]),
        annotations=arrows,
        showlegend=not numeric,
        legend=legend,
    )


def _painted(trace: Trace) -> list[Trace]:
    """Split a marker trace into an invisible trace per style, and an empty one for the legend."""
    marker, n = dict(trace["marker"]), len(trace["x"])
    faded = np.broadcast_to(np.equal(marker["opacity"], _FADED), n)
    steps, fills = np.zeros(n, int), [marker["color"]]
    if "colorscale" in marker:
        values = marker["color"]
        low, high = float(values.min()), float(values.max())
        steps = np.rint((values - low) / (high - low or 1) * _SHADES).astype(int)
        fills = [on_ramp(step / _SHADES) for step in range(_SHADES + 1)]
        marker |= {"color": [low], "cmin": low, "cmax": high}
    per_dot = [name for name in ("text", "customdata", "hovertext") if name in trace]
    columns = {name: np.asarray(trace[name], object) for name in per_dot}
    common = {"type": "scatter", "name": trace["name"], "legendgroup": trace["name"]}
    parts = [
        {
            **common,
            "mode": "markers",
            "x": [None],
            "y": [None],
            "marker": marker | {"opacity": _OPACITY},
        }
    ]
    for is_faded, step in sorted(
        set(zip(faded.tolist(), steps.tolist(), strict=True)), key=lambda look: (-look[0], look[1])
    ):
        which = (faded == is_faded) & (steps == step)
        look = {
            "color": fills[step],
            "size": marker["size"],
            "opacity": _FADED if is_faded else _OPACITY,
        }
        parts.append(
            {
                **common,
                **{name: column[which].tolist() for name, column in columns.items()},
                "x": trace["x"][which],
                "y": trace["y"][which],
                "mode": "none",
                "showlegend": False,
                "hovertemplate": trace["hovertemplate"],
                "meta": {"dots": look},
            }
        )
    return parts


def _hovers(values: pd.Series, are_shares: bool) -> list[str]:
    """Each sample's value in words. Each distinct value is written once."""
    if are_shares:
        values = values.where(values == 0, values.round(4).clip(1e-4))
    codes, distinct = pd.factorize(values)
    if are_shares:
        words = [percent(share) for share in distinct]
    elif values.dtype.kind in "iuf":
        words = [number_text(value, 4) for value in distinct]
    else:
        words = [text(value_text(value)) for value in distinct]
    return np.array(words, object)[codes].tolist()


def _ring(place: np.ndarray, kind: str, size: float) -> Trace:
    return {
        "type": kind,
        "mode": "markers",
        "x": place[:, 0],
        "y": place[:, 1],
        "marker": {"symbol": "circle-open", "size": size + 8, "color": INK, "line": {"width": 2}},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _bounds(places: np.ndarray, with_origin: bool) -> np.ndarray:
    """The plot's low and high corners. They hold every sample, drawn or not."""
    low, high = places.min(axis=0), places.max(axis=0)
    if with_origin:
        low, high = np.minimum(low, 0), np.maximum(high, 0)
    air = np.where(high > low, 0.05 * (high - low), 1)
    return np.array([low - air, high + air])


def _categories(
    values: pd.Series, colors: Sequence[str] | None
) -> list[tuple[np.ndarray, str, str]]:
    """Each category's rows, name and colour. The rarest share a grey once the hues run out."""
    codes, names = values.cat.codes.to_numpy(), values.cat.categories
    sizes = np.bincount(codes[codes >= 0], minlength=len(names))
    if values.cat.ordered and not colors and len(names) <= _MAX_RAMP_LEVELS:
        colors = [on_ramp(step) for step in np.linspace(0, 1, len(names))]
    kept = np.sort(np.argsort(-sizes, kind="stable")[: len(colors or HUES)])
    groups = [
        (codes == c, names[c], colors[c] if colors else level_color(i)) for i, c in enumerate(kept)
    ]
    rest = (codes >= 0) & ~np.isin(codes, kept)
    groups.insert(0, (rest, f"{len(names) - len(kept):,} others", MISSING))
    return [group for group in groups if group[0].any()]


def _axis(layout: Layout, index: int, span: np.ndarray) -> dict[str, object]:
    share = "" if layout.explained is None else f" ({layout.explained[index]:.0%})"
    return {
        "title": {"text": text(layout.axes[index]) + share},
        "range": span.tolist(),
        "autorangeoptions": {"minallowed": float(span[0]), "maxallowed": float(span[1])},
        "showticklabels": False,
        "showline": True,
    }
