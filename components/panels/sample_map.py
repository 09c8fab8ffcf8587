"""The samples on a map, and the lasso that picks some out."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from dash import Dash, Input, Output, State, html

from alto_core import figures
from alto_core.analysis.files import digest
from alto_core.analysis.selections import keep_samples
from alto_core.analysis.task import Pending
from alto_core.errors import InputError
from alto_core.figures.deferred import layout_of, set_layout
from alto_core.figures.key import captions
from alto_core.figures.legend import Entry
from alto_core.figures.scatter import MAX_POINTS
from alto_core.figures.style import INK
from alto_core.maps.given import COLUMNS, is_spatial
from alto_core.maps.lasso import inside
from alto_core.storage.store import Store

from .. import ui
from ..screen.cards import SELECTION, Caption, Card, Drawing, open_scene
from ..screen.scene import Scene
from ..screen.view import names
from ..server import access
from . import map_colors, map_options
from .samples import Chosen


def _controls(scene: Scene) -> list[ui.Node]:
    found = None
    with suppress(Pending, InputError):
        found = map_options.layout(scene)
    return [
        map_options.shortcuts(scene),
        *map_colors.controls(scene),
        map_options.menu(scene, found),
        ui.action_store("sample-map-lasso"),
        ui.action_store("sample-map-kept"),
    ]


def _reading(scene: Scene, arrows: bool) -> str:
    model = map_options.model_name(scene)
    words = f"Close dots are samples with similar {'topics' if model else 'compositions'}"
    if not model and scene.analysis.plan.fit.batch:
        words += ", batch effects included"
    if map_options.given(scene):
        words = "These coordinates came with your data, and do not depend on the topics"
    if arrows:
        words += f"; arrows are the strongest {'topics' if model else 'loadings'}"
    return words


def _hint(scene: Scene, arrows: bool, about_color: list[ui.Node]) -> ui.Node:
    table, words = scene.analysis.table, _reading(scene, arrows)
    thinned = ""
    if len(table.samples) > MAX_POINTS:
        thinned = f"Showing a random {MAX_POINTS:,} of {len(table.samples):,}; a lasso takes all. "
    sample = scene.options(Chosen).sample
    elsewhere = sample in table.samples and scene.view.tab != "samples"
    opener = [ui.view_button(f"Open {sample}", "inline", tab="samples")] if elsewhere else []
    # The button replaces the hint, because a second line of text would shift the map while the user
    # draws a lasso.
    return [
        *(opener or about_color or [f"{words}. "]),
        thinned,
    ]


def _draw(scene: Scene) -> Drawing:
    layout, model = map_options.layout(scene), map_options.model_name(scene)
    axes, coloring = map_options.axes(scene, layout), map_colors.coloring(scene)
    color, given = coloring.values, map_options.given(scene)
    features = captions(scene.topics) if model else scene.analysis.table.labels
    figure = figures.sample_map(
        layout,
        color,
        colors=coloring.colors,
        shares=coloring.are_shares,
        axes=axes,
        features=features if map_options.has_arrows(scene, layout) else None,
        selected=scene.samples,
        sample=scene.options(Chosen).sample,
        painted=scene.is_live,
        width=scene.pixels(1 / 2),
    )
    # Plotly keeps the user's zoom until `place` changes, which is when the dots move. It keeps the
    # chosen tool until the figure is replaced by a progress bar.
    place = digest(map_options.settings(scene).relevant(), given, model, axes)
    look = {
        "uirevision": "map",
        "xaxis.uirevision": place,
        "yaxis.uirevision": place,
        "legend.uirevision": digest(color.name, scene.model.name),
        # On a phone, a drag scrolls the page until a tool is chosen.
        "dragmode": "lasso" if scene.view.width >= 900 else False,
        "margin.t": 24,
    }
    if given == COLUMNS:
        look["xaxis.showticklabels"] = look["yaxis.showticklabels"] = True
    elif given and is_spatial(given):
        look["yaxis.scaleanchor"] = "x"
    set_layout(figure, look)

    def table() -> pd.DataFrame:
        samples = scene.analysis.table.samples
        places = pd.DataFrame(layout.coordinates, samples, layout.axes)
        return pd.concat([samples.to_series(name="sample"), places, color], axis=1)

    notes = list(layout.notes)
    if unplaced := int((~np.isfinite(layout.coordinates[:, list(axes)])).any(axis=1).sum()):
        notes.append(f"Not drawn, for lack of coordinates: {unplaced:,} of {len(color):,}.")
    arrows = bool(layout_of(figure, "annotations"))
    hint = _hint(scene, arrows, coloring.hint)
    content = html.Ul(list(map(html.Li, notes)), className="notes")
    caption = _caption(scene, color.name, arrows, notes)
    return Drawing(hint, figure, table, content, caption=caption)


def _caption(scene: Scene, color: object, arrows: bool, notes: list[str]) -> Caption:
    table, sample = scene.analysis.table, scene.options(Chosen).sample
    words = [f"{_reading(scene, arrows)}.", *notes]
    if len(table.samples) > MAX_POINTS:
        words.append(f"A random {MAX_POINTS:,} of {len(table.samples):,} are drawn.")
    if scene.samples is not None:
        words.append(f"All but {len(scene.samples):,} selected dots are faded.")
    ring = [Entry(sample, INK, "ring")] if sample in table.samples else []
    topic = scene.topic if color == f"Share of topic {scene.topic}" else None
    return Caption(note=" ".join(words), legend=ring, topic=topic)


def _callbacks(app: Dash, store: Store) -> None:
    app.clientside_callback(
        "drawn => alto.lassoed(drawn)",
        Output("sample-map-lasso", "data"),
        Input("sample-map", "selectedData"),
        prevent_initial_call=True,
    )

    access.public_callback(app, "sample-map-lasso")

    # The browser sends the lasso's outline rather than the dots inside it, because a large map
    # draws only some of the samples.
    @app.callback(
        Output("sample-map-kept", "data"),
        Input("sample-map-lasso", "data"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def keep(lasso: dict[str, Any], handle: str) -> dict[str, str]:
        scene = open_scene(store, handle, lasso["query"])
        layout = map_options.layout(scene)
        points = layout.coordinates[:, list(map_options.axes(scene, layout))]
        rows = inside(points, lasso["outline"])
        return {"samples": keep_samples(scene.analysis, rows, lasting=scene.editable)}

    app.clientside_callback(
        "changes => alto.changeView(changes)",
        Input("sample-map-kept", "data"),
        prevent_initial_call=True,
    )


SAMPLE_MAP = Card(
    "sample-map",
    "Sample map",
    (*SELECTION, *map_colors.FIELDS, *map_options.FIELDS, *names(Chosen), "samples", "width"),
    _draw,
    _controls,
    config={
        "displayModeBar": True,
        # Plotly's "reset" would return to the range of the first map that it drew here.
        "modeBarButtons": [["lasso2d", "zoom2d", "pan2d", "autoScale2d"]],
        "doubleClick": "autosize",
        "showTips": False,
    },
    callbacks=_callbacks,
)
