"""How the parts of the analysis screen are drawn, and drawn again when the view changes.

Each part names the fields of the view that it `needs`. `assets/view.js` asks for it again when one
of those changes, or when a job that it waited for ends.
"""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from dash import Dash, Input, Output, State, dcc, html, no_update

from alto_core.analysis.task import Pending
from alto_core.errors import InputError
from alto_core.figures.deferred import deferring, from_parts, layout_of
from alto_core.figures.legend import Entry
from alto_core.figures.style import HIDDEN
from alto_core.storage.sharing import visitors_may_start
from alto_core.storage.store import Store
from alto_core.storage.worker import explain

from .. import ui
from ..server import access
from . import patches
from .scene import Scene

Query = Mapping[str, str]
# The checksums of what the browser has of a card: see patches.py.
Shown = Mapping[str, Any]
SELECTION = ("method", "model", "topic")
_OWNERS_ONLY = (
    "Only the owner can compute this view. Ask them to open it once, or export the analysis file "
    "and open it in your own Alto."
)
_NOT_IN_GALLERY = (
    "The gallery does not compute this view. Export the analysis file and open it in your own Alto."
)
_FAILED = "This could not be computed."
with deferring():
    _NO_FIGURE = from_parts([], {"template": {}, "xaxis": HIDDEN, "yaxis": HIDDEN})


@dataclass(frozen=True)
class Caption:
    """The plain text with which a saved chart can be read away from the screen.

    `title` replaces the card's, and `note` says what the marks mean. `legend` adds to the figure's
    own. The subtitle names the study and the chosen model, or else `models`, or else the `ks` of
    models that were fitted for this chart. It also names `topic`, if the chart is about that one.
    If the chart `has_shares` of samples, the note says what they are shares of.
    """

    title: str = ""
    note: str = ""
    legend: Sequence[Entry] = ()
    models: Sequence[str] = ()
    ks: Sequence[int] = ()
    topic: int | None = None
    has_shares: bool = False


@dataclass(frozen=True)
class Drawing:
    """What a card shows.

    `hint` is one sentence on how to read it. `table` returns the numbers behind it, for export.
    `content` is shown below `figure`, or instead of it. If `pending` is set, the figure is
    temporary, and the progress of the pending work is shown instead of the hint.
    """

    hint: ui.Node = ""
    figure: go.Figure | None = None
    table: Callable[[], pd.DataFrame] | None = None
    content: ui.Node = None
    pending: Pending | None = None
    caption: Caption = Caption()


@dataclass(frozen=True)
class Card:
    """A titled chart. `span` is its share of a wide window, in sixths.

    `needs` lists every field of the URL that `draw` or `controls` reads, and a test checks that
    none is missing. A card that did not look at the selection, such as one that only asks for a
    file, is not drawn again when that changes.

    A change to one of the `steady` fields among them redraws only the controls and the `overlay`,
    which is hidden data for a script to draw on the figure, and takes the place of the content.
    `config` is added to Plotly's config. `callbacks` registers the card's own callbacks, for
    actions. A card is left off its tab if it never `suits` the table.
    """

    id: str
    title: str
    needs: tuple[str, ...]
    draw: Callable[[Scene], Drawing]
    controls: Callable[[Scene], list[ui.Node]] = lambda _: []
    span: int = 3
    steady: tuple[str, ...] = ()
    overlay: Callable[[Scene], ui.Node] = lambda _: None
    config: dict[str, Any] = field(default_factory=dict)
    callbacks: Callable[[Dash, Store], None] = lambda *_: None
    suits: Callable[[Scene], bool] = lambda _: True

    def __post_init__(self) -> None:
        for name in ("draw", "controls"):
            object.__setattr__(self, name, partial(_worded, getattr(self, name)))

    def layout(self, store: Store, scene: Scene) -> ui.Node:
        controls, hint, style, content, figure, checksums, needs = self._parts(store, scene, {})
        title = scene.analysis.table.worded(self.title)
        head = [
            html.H2(title),
            html.Div(controls, id=f"{self.id}-controls", className="controls"),
            html.Button(className="save-chart", title=f"Save “{title}” as SVG, PNG or CSV"),
        ]
        chart = html.Div(
            ui.graph(self.id, figure, **self.config), id=f"{self.id}-frame", style=style
        )
        return html.Section(
            [
                html.Div(head, className="card-head"),
                html.P(hint, id=f"{self.id}-hint", className="hint"),
                html.Div(
                    [chart, html.Div(content, id=f"{self.id}-content")],
                    className="card-body",
                    tabIndex=0,
                ),
                ui.action_store(f"{self.id}-ask"),
                dcc.Store(f"{self.id}-shown", data=checksums),
            ],
            className=f"card span-{self.span}",
            key=self.id,
            **_watching(self.id, needs.split(), scene.query),
        )

    def register(self, app: Dash, store: Store) -> None:
        outputs = [
            Output(f"{self.id}-controls", "children"),
            Output(f"{self.id}-hint", "children"),
            Output(f"{self.id}-frame", "style"),
            Output(f"{self.id}-content", "children"),
            Output(self.id, "figure"),
            Output(f"{self.id}-shown", "data"),
            Output(f"{self.id}-part", "data-needs"),
        ]
        _on_ask(
            app,
            store,
            self.id,
            outputs,
            self._redraw,
            State(f"{self.id}-shown", "data"),
            State(f"{self.id}-part", "data-drawn"),
        )
        self.callbacks(app, store)
        app.clientside_callback(
            "click => alto.chartClicked(click)",
            Output(self.id, "clickData"),
            Input(self.id, "clickData"),
            prevent_initial_call=True,
        )

    def _redraw(
        self, store: Store, scene: Scene, shown: Shown | None, drawn: str | None
    ) -> tuple[Any, ...]:
        before, shown = json.loads(drawn or "null"), shown or {}
        moving = {*self.needs, "revision"} - set(self.steady)
        is_same = before and all(before.get(name) == scene.query.get(name) for name in moving)
        if self.steady and is_same:
            first, hint, style, last = shown.get("parts") or [-1] * 4
            parts = self.controls(scene), self.overlay(scene)
            (controls, overlay), (first, last) = patches.unless_shown(parts, [first, last])
            sums = {"parts": [first, hint, style, last], "figure": shown.get("figure")}
            return controls, no_update, no_update, overlay, no_update, sums, no_update
        return self._parts(store, scene, shown)

    def _parts(self, store: Store, scene: Scene, shown: Shown) -> tuple[Any, ...]:
        scene = replace(scene, read=set())
        try:
            with deferring():
                drawing = self.draw(scene)
        except Pending as pending:
            drawing = Drawing(content=wait_for(store, scene, pending))
        except InputError as error:
            drawing = Drawing(content=html.P(str(error), className="empty"))
        figure, hint = drawing.figure, drawing.hint
        if drawing.pending:
            hint = html.Span(wait_for(store, scene, drawing.pending, hint), className="hint-wait")
        if figure is None:
            style, figure = {"display": "none"}, _NO_FIGURE
        else:
            style = {"height": layout_of(figure, "height") or "var(--chart-height)"}
        content = self.overlay(scene) if drawing.content is None else drawing.content
        parts = self.controls(scene), hint, style, content
        changed, sums = patches.unless_shown(parts, shown.get("parts"))
        patch, figure_sums = patches.update(figure, shown.get("figure"))
        unread = () if self.steady else {*SELECTION, "versus"} - scene.read
        needs = " ".join(name for name in (*self.needs, "revision") if name not in unread)
        return *changed, patch, {"parts": sums, "figure": figure_sums}, needs


@dataclass(frozen=True)
class Region:
    """A part of the screen that is not a chart."""

    id: str
    needs: tuple[str, ...]
    draw: Callable[[Store, Scene], ui.Node]

    def __post_init__(self) -> None:
        object.__setattr__(self, "draw", partial(_worded, self.draw))

    def layout(self, store: Store, scene: Scene) -> ui.Node:
        body = html.Div(self.draw(store, scene), id=self.id)
        parts = [body, ui.action_store(f"{self.id}-ask")]
        return html.Div(parts, className="region", **_watching(self.id, self.needs, scene.query))

    def placeholder(self) -> ui.Node:
        """Return an empty region, which the page fills after it has drawn what is in view."""
        parts = [html.Div(id=self.id), ui.action_store(f"{self.id}-ask")]
        watching = _watching(self.id, self.needs, dict.fromkeys(self.needs, "?"))
        return html.Div(parts, className="region", key=str(time.time_ns()), **watching)

    def register(self, app: Dash, store: Store) -> None:
        outputs = [Output(self.id, "children")]
        _on_ask(app, store, self.id, outputs, lambda *both: [self.draw(*both)])


def _worded(draw: Callable[..., Any], *arguments: Any) -> Any:
    """`draw(*arguments)`, in the words for the table of the scene, which is the last argument."""
    if not (wording := arguments[-1].wording):
        return draw(*arguments)
    try:
        drawn = draw(*arguments)
    except InputError as error:
        error.args = (wording.sentence(str(error)),)
        raise
    if not isinstance(drawn, Drawing):
        return wording.node(drawn)
    figure = None if drawn.figure is None else wording.figure(drawn.figure)
    hint, content = wording.node([drawn.hint, drawn.content])
    return replace(drawn, hint=hint, figure=figure, content=content)


def open_scene(store: Store, handle: str, query: Query) -> Scene:
    record = access.record(store, handle)
    return Scene(store.open(record), query, handle, editable=handle == record.id)


def wait_for(store: Store, scene: Scene, pending: Pending, words: str = "Computing…") -> ui.Node:
    """Queue the tasks that a card is waiting for, and show their progress."""
    record = access.record(store, scene.handle)
    job = store.queue.job_id(record, pending.tasks)
    retry = ui.action("Try again", "retry", job) if scene.editable else None
    if reason := store.queue.failure(job):
        # The reason was written for the owner, and may name a sample.
        return ui.notice([html.Span(reason if scene.editable else _FAILED), retry])
    if not (scene.editable or store.queue.is_queued(job)):
        if not all(visitors_may_start(scene.analysis, task) for task in pending.tasks):
            return html.P(
                _NOT_IN_GALLERY if access.settings().demo else _OWNERS_ONLY, className="empty"
            )
        # Visitors get one job at a time, so that they cannot use up the owner's share of the queue.
        if ahead := store.queue.jobs(record.id):
            return ui.waiting(ahead[0].id, words)
    try:
        return ui.waiting(store.queue.submit(record, pending.tasks), words)
    except (InputError, OSError) as error:
        return ui.notice([html.Span(explain(error)), retry])


def _watching(id: str, needs: Sequence[str], query: Query) -> dict[str, Any]:
    data = ui.attributes(data_part=id, data_needs=" ".join(needs), data_drawn=json.dumps(query))
    return {"id": f"{id}-part", **data}


def _on_ask(
    app: Dash,
    store: Store,
    id: str,
    outputs: list[Output],
    draw: Callable[..., Any],
    *states: State,
) -> None:
    access.public_callback(app, f"{id}-ask")

    # Each response names the view that it shows, so the page can tell if it is out of date.
    @app.callback(
        [Output(f"{id}-part", "data-drawn"), *outputs],
        Input(f"{id}-ask", "data"),
        State("handle", "data"),
        *states,
        prevent_initial_call=True,
    )
    def redraw(query: Query, handle: str, *more: Any) -> Any:
        values = draw(store, open_scene(store, handle, query), *more)
        return [json.dumps(query), *map(patches.encoded, values)]
