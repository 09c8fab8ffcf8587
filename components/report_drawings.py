"""Cards drawn for a report, stored compactly for `assets/report.js` to show."""

import re
from contextlib import suppress
from dataclasses import replace
from html import escape
from typing import Any
from urllib.parse import parse_qsl

import orjson
from dash import html
from dash.development.base_component import Component

from alto_core.analysis.task import Pending
from alto_core.errors import InputError
from alto_core.figures.deferred import deferring

from .panels import map_options
from .screen.cards import Card, Drawing, Query
from .screen.patches import to_json
from .screen.scene import Scene

_SLOW_OPTIONS = (*map_options.FIELDS, "flow_color")
# Matches a hint's closing "Click …" sentence, which is true only in the dashboard.
_CLICK_SENTENCE = re.compile(r"(?<=\.) Click [a-z ]+\.$")
_WIDE, _PHONE = "1440", "390"


class Drawings:
    """Each distinct value is stored once, since much of a figure is the same at every K.

    A value is known by its place in `values`. A drawing is such a value too: it has the places of
    its hint and content, and of each property of its layout and traces.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._scenes: dict[frozenset[tuple[str, str]], Scene] = {}
        self._added: dict[tuple[str, frozenset[tuple[str, str]]], list[int]] = {}
        self._places: dict[bytes, int] = {}
        self._empty: set[int] = set()

    @property
    def values(self) -> orjson.Fragment:
        return orjson.Fragment(b"[" + b",".join(self._places) + b"]")

    def place(self, value: Any) -> int:
        return self._places.setdefault(to_json(value), len(self._places))

    def scene(self, query: Query) -> Scene:
        """The report's scene with `query` merged in. An empty value removes a field."""
        merged = {name: value for name, value in {**self._scene.query, **query}.items() if value}
        return self._scenes.setdefault(
            frozenset(merged.items()), replace(self._scene, query=merged)
        )

    def add(self, card: Card, query: Query) -> list[int]:
        """Draw a card, and return the places of its drawings for a wide window and for a phone."""
        key = card.id, frozenset(query.items())
        if key not in self._added:
            wide = self._draw(card, self.scene({**query, "width": _WIDE}))
            is_same = "width" not in card.needs or self.is_empty(wide)
            phone = wide if is_same else self._draw(card, self.scene({**query, "width": _PHONE}))
            self._added[key] = [wide, phone]
        return self._added[key]

    def message(self, words: str) -> int:
        return self._store(Drawing(content=html.P(words, className="empty")))

    def is_empty(self, place: int) -> bool:
        """Whether this drawing only says that its card does not apply."""
        return place in self._empty

    def _draw(self, card: Card, scene: Scene) -> int:
        try:
            with deferring():
                return self._store(_drawing(card, scene))
        except InputError as error:
            self._empty.add(place := self.message(str(error)))
            return place

    def _store(self, drawing: Drawing) -> int:
        hint = _CLICK_SENTENCE.sub("", _html(drawing.hint))
        drawn: dict[str, Any] = {
            "text": self._parts({"hint": hint, "body": _html(drawing.content)})
        }
        if drawing.figure is not None:
            figure = drawing.figure.to_dict()
            drawn["data"] = [self.place(self._parts(trace)) for trace in figure["data"]]
            drawn["layout"] = self._parts(figure["layout"])
        return self.place(drawn)

    def _parts(self, parts: dict[str, Any]) -> dict[str, int]:
        return {name: self.place(value) for name, value in parts.items()}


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
