"""The topic flow card, which is shown above every tab."""

import operator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import pandas as pd
from dash import html
from msgspec import Meta
from plotly.io.json import to_json_plotly

from alto_core import figures
from alto_core.figures.deferred import set_layout
from alto_core.figures.flow_emphasis import WIDE
from alto_core.figures.flow_geometry import Frame, frame
from alto_core.figures.legend import topic_entries
from alto_core.figures.palette import MISSING
from alto_core.figures.sankey import MIN_WEIGHT, focus, painted_flow, painted_traces
from alto_core.insight.share_notes import shares_note

from .. import ui
from ..screen.cards import SELECTION, Caption, Card, Drawing
from ..screen.scene import COLUMN, Scene
from ..screen.view import names
from . import flow_colors, forks, question, topic_editor

_THRESHOLDS = {0.0: "All", 0.002: "Over 0.2%", 0.005: "Over 0.5%", 0.01: "Over 1%", 0.02: "Over 2%"}
_HELD = "Held topics do not count towards K."
# What each weight method links.
_LINKS = {"product": "same samples", "transport": "similar features"}
_METHODS = {"product": "Product", "transport": "Transport", "exact": "Exact transport"}


@dataclass(frozen=True)
class Options:
    """`flow` is empty on Overview, where the flow cannot be folded: see assets/view.js."""

    min_weight: Annotated[float, Meta(ge=0, le=1)] = MIN_WEIGHT
    flow: Literal["", "open", "folded"] = ""


def _frame(scene: Scene) -> Frame:
    is_folded = scene.is_live and scene.options(Options).flow == "folded"
    has_names = not (scene.on_phone and is_folded)
    return scene.analysis.cached(
        frame, scene.key, scene.pixels(1), names=has_names, folded=is_folded
    )


def _supported(scene: Scene) -> tuple[int, ...]:
    return scene.choice.supported if scene.choice else ()


def _focus(scene: Scene) -> dict[str, Any]:
    return focus(
        scene.alignment,
        _frame(scene),
        scene.model.name,
        scene.topic,
        color_by=flow_colors.coloring(scene).by,
        supported=_supported(scene),
    )


def _overlay(scene: Scene) -> ui.Node:
    return html.Span(hidden=True, **ui.attributes(data_emphasis=to_json_plotly(_focus(scene))))


def _method_switch(scene: Scene) -> ui.Node:
    """The two usual methods. The exact one, which Options offers, joins them while it is on."""
    labels: dict[str, ui.Node] = {
        method: [_METHODS[method], html.Small(links)] for method, links in _LINKS.items()
    }
    labels.setdefault(scene.method, scene.method.capitalize())
    return ui.segmented("Weight method", "method", labels, scene.method)


def _fold_button(scene: Scene) -> ui.Node:
    if (state := scene.options(Options).flow) == "folded":
        return ui.view_button("Open", "quiet unfold", flow="open")
    return ui.view_button("Fold", "quiet refold", flow="") if state else None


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
    ribbons = ui.select("Ribbons", "min_weight", _THRESHOLDS, scene.options(Options).min_weight)
    example = "Feature or taxon" if scene.analysis.table.ranks else "Feature"
    return [
        _method_switch(scene),
        forks.shortcut(scene),
        *topic_editor.editor(scene),
        ui.view_button("Clear search", "quiet", find="") if typed else None,
        ui.entry(
            "Find", "find", typed, "search", ui.selection(flow_seen=seen), placeholder=example
        ),
        ui.select("Colour", "flow_color", menu, choice, find="", flow_level="", flow_seen=seen),
        level_menu,
        ui.options([ui.select("Weights", "method", _METHODS, scene.method), ribbons]),
        _fold_button(scene),
    ]


def _draw(scene: Scene) -> Drawing:
    coloring = flow_colors.coloring(scene)
    min_weight = scene.options(Options).min_weight
    if scene.chart_width:
        figure = figures.flow(
            scene.alignment,
            coloring.by,
            min_weight=min_weight,
            key=scene.key,
            model=scene.model.name,
            topic=scene.topic,
            names=scene.chart_width > WIDE,
            supported=_supported(scene),
            width=scene.chart_width,
        )
    else:
        # A colouring by value is a new Series each time, so it would never be found again.
        call = scene.analysis.cached if isinstance(coloring.by, str) else operator.call
        traces = call(painted_traces, scene.alignment, _frame(scene), coloring.by, min_weight)
        figure = painted_flow(traces, _frame(scene))
        if not scene.is_live:
            # A report has no overlay to carry this.
            set_layout(figure, {"meta": {"emphasis": _focus(scene)}})
    hint = coloring.hint
    if _frame(scene).folded and flow_colors.choices(scene)[1] == "topic":
        hint = ""
    notes = [shares_note(scene.analysis.table), _HELD if scene.analysis.models[0].held else ""]
    if note := " ".join(filter(None, notes)):
        hint = [f"{note} ", hint]
    values = [] if isinstance(coloring.by, str) else [coloring.by]
    return Drawing(
        hint,
        figure,
        lambda: pd.concat([scene.key, *values, coloring.details], axis=1),
        pending=coloring.pending,
        caption=_caption(scene, coloring),
    )


def _caption(scene: Scene, coloring: flow_colors.Coloring) -> Caption:
    if not scene.chart_width:
        # On screen the figure is the same whatever is chosen, so it must not read the choice.
        return Caption(models=scene.model_names)
    note = f"Each column is a model, each block a topic, and ribbons are {scene.method} weights. "
    legend = []
    if flow_colors.choices(scene)[1] == "topic":
        note += f"Colours are lines of descent, and are named for {scene.model.name}."
        legend = topic_entries(scene.topics)
    elif isinstance(coloring.hint, str):
        note += coloring.hint
    if not (isinstance(coloring.by, str) and coloring.by in ("topic", "path")):
        note += f" The numbers in {scene.model.name} are the values that give the colours."
    if scene.chart_width <= WIDE:
        legend = legend or topic_entries(scene.topics.assign(color=MISSING))
        if _supported(scene):
            note += " The green line marks the supported Ks, and ▲ the suggested one."
    return Caption(note=note, legend=legend, models=scene.model_names, has_shares=True)


_OPTIONS = (*names(Options), *names(flow_colors.Options), *question.FIELDS)
FLOW = Card(
    "flow",
    "Topic flow",
    (*SELECTION, "versus", "samples", "width", *_OPTIONS),
    _draw,
    _controls,
    span=6,
    # assets/flow.js draws the selection from `data-emphasis`, so the figure is not sent again.
    steady=("model", "topic", "versus"),
    overlay=_overlay,
    callbacks=topic_editor.register,
)
