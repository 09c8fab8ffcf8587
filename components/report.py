"""One HTML file that shows an analysis anywhere: interactive, offline, and with no server."""

import base64
import gzip
from contextlib import suppress
from dataclasses import replace
from functools import cache
from html import escape
from itertools import count

import orjson
from plotly.offline import get_plotlyjs

from alto_core.analysis.findings import methods_text
from alto_core.analysis.methods import ASK_WHY
from alto_core.analysis.replay import replay_caveat, replay_command
from alto_core.analysis.task import Pending
from alto_core.analysis.tasks import crossvalidation
from alto_core.figures.style import CONFIG
from alto_core.models.model import TopicModel

from . import report_tour
from .on_screen import on_screen
from .panels.choose_k import model_choices
from .report_contents import TEST_EVERY_COLUMN, Reach, Section, Slot, reach, sections
from .report_drawings import Drawings
from .screen.scene import Scene
from .server.settings import ASSETS

_NOTHING_SELECTED = dict.fromkeys(("topic", "versus", "samples", "sample"), "")
# The Content-Security-Policy forbids every network request, so the report is sure to work offline.
_PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data: blob:;
 font-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline' 'unsafe-eval'">
<title>{title} · Alto</title><style>{style}</style></head>
<body class="report"><header class="bar"><span class="brand">{icon}Alto</span>
<div class="study"><h1>{title}</h1><span>{size} · {method} weights</span></div>
<nav aria-label="Sections">{links}<a href="#section-methods">Methods</a></nav>
<label class="control"><span>Model</span><select id="model">{models}</select></label></header>
<main><div id="tab"><p id="unpacking" class="notice span-6" role="status">The charts need
JavaScript, in a browser from 2023 or later.</p>{note}{cards}
<h2 class="section-title span-6" id="section-methods">Methods</h2>
<section class="card span-6 stack"><p id="methods">{methods}</p>
<h3>Command that replays it</h3><p class="copy code">{command}</p>
<small>{caveat}</small></section></div></main><p id="aside" role="status" hidden></p>
<script type="application/gzip" id="data">{data}</script>
<script type="application/gzip" id="plotly">{plotly}</script>
<script>window.alto = {{ onPageChange() {{}} }};{script}</script></body></html>"""
_HEADING = '<h2 class="section-title span-6" id="section-{number}">{title}</h2>'
_CARD = """<section class="card span-{span}" data-part="{id}" data-slot="{slot}">
<div class="card-head"><h2>{title}</h2></div>
<p class="hint"></p><div class="card-body" tabindex="0"><div class="frame"></div>
<div class="content"></div></div></section>"""


def report(scene: Scene) -> str:
    """The report's HTML, which opens at the model of `scene`. Any tour comes first."""
    analysis = scene.analysis
    # The flow, the methods text and the opening model use the scores only if they exist.
    with suppress(Pending):
        crossvalidation.held_out(analysis)
    scene = replace(scene, query={**scene.query, **_NOTHING_SELECTED}, handle="", editable=False)
    drawings = Drawings(scene)
    steps = report_tour.sections(scene)
    parts = [*steps, *sections(scene)]
    scope = reach(scene, [slot.query["model"] for step in steps for slot in step.slots])
    slots = [slot for part in parts for slot in part.slots]
    drawn: list[dict[str, list[int]]] = [{} for _ in slots]
    methods = {}
    # One model at a time, so that its cards and its methods share results while they are in memory.
    for model in scope.models:
        for slot, places in zip(slots, drawn, strict=True):
            if found := _draw(slot, model, scope, drawings):
                places[model.name] = found
        methods[model.name] = _methods(drawings.scene({"model": model.name}), scope)
    # A card that applies at no K, such as Groups without metadata, is left out.
    is_shown = [any(not drawings.is_empty(wide) for wide, _ in one.values()) for one in drawn]
    links, cards = _sections(parts, len(steps), is_shown, scene)
    data = {
        "slots": drawn,
        "methods": methods,
        "values": drawings.values,
        "config": CONFIG,
        "model": scene.model.name,
        "fitted": [model.name for model in analysis.models],
    }
    font = base64.b64encode((ASSETS / "inter.woff2").read_bytes()).decode()
    style = "".join(map(_asset, ("style.css", "tabs.css", "report.css")))
    menu = model_choices(scene)
    return _PAGE.format(
        title=escape(analysis.plan.name),
        size=escape(analysis.table.size),
        method=scene.method,
        icon=_asset("icon.svg"),
        style=style.replace("inter.woff2", f"data:font/woff2;base64,{font}"),
        links=links,
        models="".join(f'<option value="{escape(m)}">{escape(menu[m])}</option>' for m in methods),
        note=scope.note and f'<p class="notice span-6">{escape(scope.note)}</p>',
        cards=cards,
        methods=escape(methods[scene.model.name], quote=False),
        command=escape(replay_command(analysis)),
        caveat=escape(replay_caveat(analysis)),
        data=_packed(orjson.dumps(data)),
        plotly=_packed_plotly(),
        script="".join(map(_asset, ("internals.js", "flow.js", "report-tour.js", "report.js"))),
    )


def _draw(slot: Slot, model: TopicModel, scope: Reach, drawings: Drawings) -> list[int]:
    """The places of a slot's drawings while this model is chosen, or [] if it is then hidden."""
    if slot.query.get("model"):
        return drawings.add(slot.card, slot.query)
    query = {**slot.query, "model": model.name}
    if (more := slot.at(drawings.scene(query))) is None:
        return []
    if reason := scope.leaves_out(slot.card, model):
        return [drawings.message(reason)] * 2
    return drawings.add(slot.card, {**query, **more})


def _sections(
    parts: list[Section], steps: int, is_shown: list[bool], scene: Scene
) -> tuple[str, str]:
    """The markup of the links to the sections, and of the sections, of which `steps` are the tour.

    Slots are numbered in order.
    """
    numbers = count()
    numbered = [[(slot, next(numbers)) for slot in part.slots] for part in parts]
    cards = ["".join(_card(slot, n, scene) for slot, n in its if is_shown[n]) for its in numbered]
    links, markup = report_tour.markup(parts[:steps], cards[:steps])
    for section, (part, its) in enumerate(zip(parts[steps:], cards[steps:], strict=True), 1):
        if its:
            markup += _HEADING.format(number=section, title=escape(part.title)) + its
            links += f'<a href="#section-{section}">{escape(part.title)}</a>'
    return links, markup


def _card(slot: Slot, number: int, scene: Scene) -> str:
    return _CARD.format(
        span=slot.card.span,
        id=slot.card.id,
        slot=number,
        title=escape(slot.title or scene.analysis.table.worded(slot.card.title), quote=False),
    )


def _methods(scene: Scene, scope: Reach) -> str:
    """The methods text of the results that the report shows for the scene's model."""
    without = () if scene.model in scope.tested else TEST_EVERY_COLUMN
    text = methods_text(scene.analysis, scene.model.name, on_screen(scene), without)
    return text.replace(ASK_WHY, "")


def _packed(data: bytes) -> str:
    return base64.b64encode(gzip.compress(data, 5, mtime=0)).decode()


@cache
def _packed_plotly() -> str:
    return _packed(get_plotlyjs().encode())


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")
