"""The topic flow card, which is shown above every tab."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd
from dash import html
from msgspec import Meta
from plotly.io.json import to_json_plotly

from alto_core import figures
from alto_core.figures.flow_emphasis import emphasis
from alto_core.figures.flow_geometry import place_topics
from alto_core.figures.sankey import MIN_WEIGHT
from alto_core.insight.share_notes import shares_note

from .. import ui
from ..screen.cards import SELECTION, Card, Drawing
from ..screen.scene import COLUMN, Scene
from ..screen.view import names
from . import flow_colors, forks, question, topic_editor

_THRESHOLDS = {0.0: "All", 0.002: "Over 0.2%", 0.005: "Over 0.5%", 0.01: "Over 1%", 0.02: "Over 2%"}
_HELD = "Held topics do not count towards K."


@dataclass(frozen=True)
class Options:
    min_weight: Annotated[float, Meta(ge=0, le=1)] = MIN_WEIGHT


def _controls(scene: Scene) -> list[ui.Node]:
    menu, choice = flow_colors.choices(scene)
    typed = scene.options(flow_colors.Options).find if choice == "search" else ""
    seen, level_menu = scene.view.samples, None
    if choice.startswith(COLUMN):
        levels, level = flow_colors.levels(scene, menu[choice])
        if levels:
            level_menu = ui.select("is", "flow_level", {name: name for name in levels}, level)
    elif choice == "effect":
        levels, level = flow_colors.contrasts(scene)
        if len(levels) > 1:
            level_menu = ui.select("of", "flow_level", {name: name for name in levels}, level)
    nodes = place_topics(scene.key)
    chosen = emphasis(
        nodes,
        scene.model.name,
        scene.topic,
        dims=choice == "path",
        names=not scene.on_phone,
        named=scene.analysis.plan.topic_names,
    )
    ribbons = ui.select("Ribbons", "min_weight", _THRESHOLDS, scene.options(Options).min_weight)
    example = "Feature or taxon" if scene.analysis.table.ranks else "Feature"
    return [
        html.Span(hidden=True, **ui.attributes(data_emphasis=to_json_plotly(chosen))),
        forks.shortcut(scene),
        *topic_editor.editor(scene),
        None if scene.samples is None else ui.view_button("Clear selection", "quiet", samples=""),
        ui.view_button("Clear search", "quiet", find="") if typed else None,
        ui.entry(
            "Find", "find", typed, "search", ui.selection(flow_seen=seen), placeholder=example
        ),
        ui.select("Colour", "flow_color", menu, choice, find="", flow_level="", flow_seen=seen),
        level_menu,
        ui.options([ribbons]),
    ]


def _draw(scene: Scene) -> Drawing:
    coloring = flow_colors.coloring(scene)
    supported = scene.choice.supported if scene.choice and scene.choice.k else ()
    figure = figures.flow(
        scene.alignment,
        coloring.by,
        min_weight=scene.options(Options).min_weight,
        key=scene.key,
        model=None if scene.is_live else scene.model.name,
        topic=None if scene.is_live else scene.topic,
        names=not scene.on_phone,
        named=scene.analysis.plan.topic_names,
        supported=supported,
    )
    hint = coloring.hint
    if supported and isinstance(hint, str) and not coloring.pending:
        span = ", and the line spans K that are as good" if len(supported) > 1 else ""
        hint = f"▲ is the suggested K{span}. {hint}"
    notes = [shares_note(scene.analysis.table), _HELD if scene.analysis.models[0].held else ""]
    if note := " ".join(filter(None, notes)):
        hint = [f"{note} ", hint]
    values = [] if isinstance(coloring.by, str) else [coloring.by]
    return Drawing(
        hint,
        figure,
        lambda: pd.concat([scene.key, *values, coloring.details], axis=1),
        pending=coloring.pending,
    )


_OPTIONS = (*names(Options), *names(flow_colors.Options), *question.FIELDS)
FLOW = Card(
    "flow",
    "Topic flow",
    (*SELECTION, "versus", "samples", "width", *_OPTIONS),
    _draw,
    _controls,
    span=6,
    # assets/overlays.js draws the selection from `data-emphasis`, so the figure is not sent again.
    steady=("model", "topic", "versus"),
    callbacks=topic_editor.register,
)
