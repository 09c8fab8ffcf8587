"""One HTML file that shows an analysis anywhere: interactive, offline, and with no server."""

import base64
import gzip
import json
import re
from contextlib import suppress
from dataclasses import replace
from html import escape
from typing import Any
from urllib.parse import parse_qsl

from dash import html
from dash.development.base_component import Component
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from alto_core.analysis.methods import ASK_WHY, methods_paragraph
from alto_core.analysis.methods_markers import markers_paragraph
from alto_core.analysis.methods_statistics import statistics_text
from alto_core.analysis.over_time import transitions_paragraph
from alto_core.analysis.replay import replay_caveat, replay_command
from alto_core.analysis.task import Pending
from alto_core.analysis.tasks import crossvalidation
from alto_core.errors import InputError
from alto_core.figures.style import CONFIG

from .panels import map_options
from .screen.cards import Card, Drawing
from .screen.scene import Scene
from .server.settings import ASSETS
from .tabs import REPORT

_SLOW_OPTIONS = (*map_options.FIELDS, "flow_color")
# Matches a hint's closing "Click …" sentence, which is true only in the dashboard.
_CLICK_SENTENCE = re.compile(r"(?<=\.) Click [a-z ]+\.$")
# The Content-Security-Policy forbids every network request, so the report is sure to work offline.
_PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data: blob:;
 font-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline' 'unsafe-eval'">
<title>{title} · Alto</title><style>{style}</style></head>
<body class="report"><header class="bar"><span class="brand">{icon}Alto</span>
<div class="study"><h1>{title}</h1><span>{size} · {method} weights</span></div>
<label class="control"><span>Model</span><select id="model">{models}</select></label></header>
<main><div id="tab">{cards}<section class="card span-6 stack"><h2>Methods</h2>
<p class="copy" id="methods"></p><p class="copy code">{command}</p>
<small>{caveat}</small></section></div></main>
<script type="application/json" id="data">{data}</script>
<script>{plotly}</script><script>{script}</script></body></html>"""
_CARD = """<section class="card span-{span}" data-part="{id}">
<div class="card-head"><h2>{title}</h2></div>
<p class="hint"></p><div class="card-body" tabindex="0"><div id="{id}-frame"></div>
<div class="content"></div></div></section>"""


def report(scene: Scene) -> str:
    """The report's HTML. It has each card at every K, and opens at the model of `scene`."""
    analysis, pool = scene.analysis, _Pool()
    # The flow, the methods text and the opening model use the scores only if they exist.
    with suppress(Pending):
        crossvalidation.held_out(analysis)
    views: dict[str, dict[str, Any]] = {}
    for model in analysis.models:
        chosen = {"model": model.name, "width": "1440"}
        chosen |= dict.fromkeys(("topic", "versus", "samples", "sample"), "")
        at_model = replace(scene, query={**scene.query, **chosen}, handle="", editable=False)
        cards = {card.id: _draw(card, at_model, pool) for card in REPORT}
        methods = methods_paragraph(analysis, model.name).replace(ASK_WHY, "")
        tests = statistics_text(analysis, model.name)
        changes = transitions_paragraph(analysis, model.name)
        markers = markers_paragraph(analysis, model.name)
        on_phone = replace(at_model, query={**at_model.query, "width": "390"})
        views[model.name] = {
            "cards": cards,
            "phone": {c.id: _draw(c, on_phone, pool) for c in REPORT if "width" in c.needs},
            "methods": "\n\n".join(filter(None, [methods, tests, changes, markers])),
        }
    data = {"views": views, "pool": pool.packed(), "config": CONFIG, "model": scene.model.name}
    # A card that applies at no K, such as Groups without metadata, is left out.
    shown = [c for c in REPORT if any("empty" not in v["cards"][c.id] for v in views.values())]
    table = analysis.table
    font = base64.b64encode((ASSETS / "inter.woff2").read_bytes()).decode()
    return _PAGE.format(
        title=escape(analysis.plan.name),
        size=escape(table.size),
        method=scene.method,
        icon=_asset("icon.svg"),
        style=(_asset("style.css") + _asset("tabs.css")).replace(
            "inter.woff2", f"data:font/woff2;base64,{font}"
        ),
        models="".join(f'<option value="{escape(m)}">{escape(m)}</option>' for m in views),
        cards="".join(
            _CARD.format(span=c.span, id=c.id, title=table.worded(c.title)) for c in shown
        ),
        command=escape(replay_command(analysis)),
        caveat=escape(replay_caveat(analysis)),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        plotly=get_plotlyjs(),
        script=_asset("report.js"),
    )


class _Pool:
    """Stores each distinct value once: most of a figure is the same at every K."""

    def __init__(self) -> None:
        self._places: dict[str, int] = {}

    def add(self, parts: dict[str, Any]) -> dict[str, int]:
        return {name: self._place(value) for name, value in parts.items()}

    def _place(self, value: Any) -> int:
        return self._places.setdefault(json.dumps(value, separators=(",", ":")), len(self._places))

    def packed(self) -> str:
        """The values as a JSON list, gzipped and in base 64."""
        values = f"[{','.join(self._places)}]".encode()
        return base64.b64encode(gzip.compress(values, 5, mtime=0)).decode()


def _drawing(card: Card, scene: Scene) -> Drawing:
    """Draw the card with the scene's options.

    If that needs a result that is not computed yet, use the default options. If those need one too,
    return a message that says so.
    """
    with suppress(Pending):
        if not (drawing := card.draw(scene)).pending:
            return drawing
    quick = {field: value for field, value in scene.query.items() if field not in _SLOW_OPTIONS}
    with suppress(Pending):
        drawing = card.draw(replace(scene, query=quick))
        return replace(
            drawing,
            hint=["The chosen view was not computed yet, so this is the default. ", drawing.hint],
        )
    words = "This was not computed yet when the report was made. Export it again to include it."
    return Drawing(content=html.P(words, className="empty"))


def _draw(card: Card, scene: Scene, pool: _Pool) -> dict[str, Any]:
    try:
        drawing = _drawing(card, scene)
    except InputError as error:
        return {"hint": "", "content": _html(html.P(str(error), className="empty")), "empty": True}
    hint = _CLICK_SENTENCE.sub("", _html(drawing.hint))
    drawn: dict[str, Any] = {"hint": hint, "content": _html(drawing.content)}
    if drawing.figure is not None:
        figure = json.loads(to_json_plotly(drawing.figure))
        drawn |= {"data": list(map(pool.add, figure["data"])), "layout": pool.add(figure["layout"])}
    return drawn


def _html(node: Any) -> str:
    """Dash's plain HTML components as markup, without the controls that need a server."""
    if isinstance(node, list | tuple):
        return "".join(map(_html, node))
    if not isinstance(node, Component):
        return "" if node is None or isinstance(node, bool) else escape(str(node))
    described = node.to_plotly_json()
    props, tag = described["props"], described["type"].lower()
    if described["namespace"] != "dash_html_components" or {"data-action", "data-field"} & set(
        props
    ):
        return ""
    link = props.get("data-view")
    view = dict(parse_qsl(link[1:])) if link else {}
    if link and "model" not in view:
        return ""
    kept = {
        "class": props.get("className"),
        "title": props.get("title"),
        "aria-pressed": props.get("aria-pressed"),
        "style": (color := props.get("style", {}).get("borderColor")) and f"border-color:{color}",
        # A topic cannot be selected in a report, so a button that selects one loses its action.
        "data-view": None if "topic" in view else link,
    }
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in kept.items() if value)
    return f"<{tag}{attributes}>{_html(props.get('children'))}</{tag}>"


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")
