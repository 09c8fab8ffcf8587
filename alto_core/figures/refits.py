"""What the refits say: each topic's stability, above the K that each refit suggests."""

from collections.abc import Iterable

import numpy as np
import plotly.graph_objects as go
from pandas import DataFrame

from ..arguments import public
from ..insight.stability import Stability
from .bars import topic_links, words_at
from .key import captions
from .palette import color_scale, on_ramp
from .style import ACCENT, INK, MUTED, Trace, color_bar, figure, is_saving, link, text, texts

# A tile's least height, and the width of one of its letters, in pixels.
_TILE, _LETTER = 17, 5.6
_MOST_NAMED_ROWS = 30
# The marked model's tiles are widened to at least this many pixels, to show names on any screen.
_NAMED_WIDTH = 120
_TICK_WIDTH = 28
# Above this stability a tile is so dark that its name is white.
_DARK = 0.65
_SEAM = {"color": "white", "width": 1.5}
_SCALE: Trace = {
    "type": "scatter",
    "mode": "markers",
    "x": [None],
    "y": [None],
    "marker": {
        "color": [0],
        "cmin": 0,
        "cmax": 100,
        "colorscale": color_scale(),
        "colorbar": color_bar("Stability (%)", y=1, yanchor="top", len=0.7),
    },
}


@public
def stability_grid(
    stability: Stability, key: DataFrame, *, model: str | None = None, width: int = 1360
) -> go.Figure:
    """Draw a column of tiles for each model, with the most stable topics lowest.

    Parameters
    ----------
    stability : Stability
        What `stability` returned.
    key : DataFrame
        The topics' names and colours, from `topic_key`.
    model : str, optional
        The name of a model to mark, such as "K7". Its column always has room for names.
    width : int, default 1360
        The width to lay the figure out for, in pixels.

    Returns
    -------
    plotly.graph_objects.Figure
        The figure.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> models = alto.fit_models(table, ks=range(1, 4))
    >>> key = alto.figures.topic_key(alto.align_topics(models))
    >>> figure = alto.figures.stability_grid(alto.stability(table, models, refits=2), key)
    """
    topics = stability.topics.dropna(subset="stability").merge(key[["m", "k", "name"]])
    models = topics.drop_duplicates("m")
    names, n = models["m"].tolist(), len(stability.choices)
    places = {name: x for x, name in enumerate(names)}
    rows = int(topics["m"].value_counts().max())
    tall = int(np.clip(_TILE * rows, 210, _TILE * _MOST_NAMED_ROWS))
    marked, columns = places.get(model), topics["m"].map(places).to_numpy()
    wanted = max(_name_pixels(topics["name"][columns == marked]), _NAMED_WIDTH)
    if is_saving() and not has_room_for_names(topics[columns == marked], width):
        wanted = _TICK_WIDTH
    widths, unit = _column_widths(len(names) + 1, marked, wanted, _room(width))
    middles = widths.cumsum() - widths / 2 - 0.5
    letters = ((widths - 0.06) * unit / _LETTER).astype(int) * (rows <= _MOST_NAMED_ROWS)
    tiles: Trace = {
        "type": "bar",
        "x": middles[columns],
        "y": np.ones(len(topics)),
        "base": topics.groupby("m")["stability"].rank(method="first", ascending=False).to_numpy()
        - 0.5,
        "width": widths[columns] - 0.06,
        # Given numbers for colours, Plotly logs a warning for each tile, which is slow.
        "marker": {"color": list(map(on_ramp, topics["stability"])), "line": _SEAM},
        "customdata": topic_links(topics),
        "hoverinfo": "text",
        "hovertext": [
            f"<b>{text(m)} topic {text(caption)}</b><br>Recurs in {share * n:.0f} of {n} refits"
            for m, caption, share in zip(
                topics["m"].tolist(), captions(topics), topics["stability"], strict=True
            )
        ],
    }
    inks = np.where(topics["stability"] > _DARK, "white", INK).tolist()
    words = _tile_words(topics, columns, letters)
    tile_names = words_at(tiles["x"], tiles["base"] + 0.5, words, "center", size=9.5, color=inks)
    votes = stability.choices["k"].value_counts()
    first = models[models["n_topics"].isin(votes.index)].drop_duplicates("n_topics")
    counts = [int(votes[k]) for k in first["n_topics"]]
    counts.append(n - sum(counts))
    voted = [*(places[name] for name in first["m"]), len(names)]
    bars: Trace = {
        "type": "bar",
        "x": middles[voted],
        "y": counts,
        "yaxis": "y2",
        "width": 0.94,
        "marker": {"color": [ACCENT] * len(first) + ["#98a2b3"]},
        "text": [str(count or "") for count in counts],
        "textposition": "outside",
        "textfont": {"size": 11, "color": MUTED},
        "cliponaxis": False,
        "customdata": [*(link(model=name, topic="", versus="") for name in first["m"]), ""],
        "hovertemplate": f"%{{y}} of {n} refits<extra></extra>",
    }
    shown = _labelled(middles * unit, marked)
    labels = [
        f"<b><span style='color:{INK}'>{text(name)}</span></b>" if name == model else text(name, 10)
        for name in (names[x] for x in shown)
    ]
    still = {"fixedrange": True, "showgrid": False, "showticklabels": False}
    return figure(
        [tiles, bars, _SCALE, tile_names],
        height=tall + 130,
        margin={"l": 24, "r": 82, "b": 26},
        xaxis={
            "anchor": "y2",
            "range": [-0.6, widths.sum() - 0.4],
            "tickvals": middles[[*shown, len(names)]],
            "ticktext": [*labels, "None"],
            "tickangle": 0,
            "showline": True,
            "fixedrange": True,
        },
        yaxis={
            **still,
            "domain": [90 / (tall + 90), 1],
            "range": [0.5, 0.5 + 1.05 * rows],
            "title": {"text": "Topics"},
        },
        yaxis2={
            **still,
            "domain": [0, 72 / (tall + 90)],
            "range": [0, 1.3 * max(counts)],
            "title": {"text": "Suggested"},
        },
        barmode="overlay",
        showlegend=False,
    )


def has_room_for_names(topics: DataFrame, width: int) -> bool:
    """Whether the marked model's tiles, which are these rows of the key, show whole names."""
    return _name_pixels(topics["name"]) <= _room(width) / 2


def _room(width: int) -> int:
    return max(width - 110, _TICK_WIDTH)


def _name_pixels(names: Iterable[str]) -> float:
    return _LETTER * (max(map(len, names), default=0) + 2)


def _column_widths(
    n: int, marked: int | None, wanted: float, room: int
) -> tuple[np.ndarray, float]:
    """The widths of `n` columns in `room` pixels, where a plain one is 1, and its pixels."""
    widths, wanted = np.ones(n), min(wanted, room / 2)
    if marked is not None:
        widths[marked] = max(wanted * (n - 0.8) / (room - wanted), 1)
    return widths, room / (widths.sum() + 0.2)


def _labelled(pixels: np.ndarray, marked: int | None) -> list[int]:
    """The models whose names fit under the axis, beside the last column's. The marked one does."""
    shown = [] if marked is None else [marked]
    for column in range(len(pixels) - 1):
        if np.abs(pixels[[*shown, -1]] - pixels[column]).min() >= _TICK_WIDTH:
            shown.append(column)
    return sorted(shown)


def _tile_words(topics: DataFrame, columns: np.ndarray, letters: np.ndarray) -> list[str]:
    """Each tile's name, or its number where its column has too few `letters` for a name."""
    words = np.full(len(topics), "", object)
    for column in np.unique(columns):
        here, room = columns == column, int(letters[column])
        names = texts(topics["name"][here], room)
        # A saved chart has no tooltips to complete a name.
        is_named = room >= 8 and not (is_saving() and any("…" in name for name in names))
        if room >= 2:
            words[here] = names if is_named else texts(topics["k"][here], room)
    return words.tolist()
