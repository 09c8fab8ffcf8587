"""The home screen's example cards, and its form for a simulation of one's own."""

import re
from collections.abc import Callable
from typing import Any

import msgspec
from dash import Dash, Input, Output, dcc, html

from alto_core.errors import InputError
from alto_core.storage.gallery.examples import EXAMPLES, open_example, open_simulation
from alto_core.storage.store import Store

from .. import ui
from ..panels import guide
from ..server import access

# Wraps a card in a button or a link, given its content, its example's key and its CSS class.
Opener = Callable[[list[ui.Node], str, str], ui.Node]


class _Form(msgspec.Struct):
    """The simulation settings that a user may choose. The table's size is fixed."""

    alpha: float
    switched: int


def cards(opener: Opener, last: ui.Node = None, note: str = "") -> list[ui.Node]:
    """A section of real studies and one of simulations, which ends with `last`."""
    real: list[ui.Node] = []
    simulated: list[ui.Node] = []
    for key, example in EXAMPLES.items():
        content = [
            html.Span(example.field, className="tag"),
            html.Strong(example.title),
            html.Span(example.summary),
            html.Small(example.credit) if example.sources else None,
        ]
        (real if example.sources else simulated).append(opener(content, key, "card example"))
    return [
        _section("Real studies", f"Published data{note}", real),
        _section(
            "Simulations",
            "Generated from known topics, with nothing to download",
            [*simulated, last],
        ),
    ]


def layout() -> ui.Node:
    wait = [html.Span("Opening… A real study is downloaded the first time."), html.Progress()]
    body = [
        html.Div(id="example-error"),
        *cards(
            lambda content, key, style: ui.action(content, "open-example", key, style),
            _form(),
            ", downloaded on first use",
        ),
        html.Div(wait, className="card waiting", role="status"),
        ui.action_store("open-example"),
        ui.action_store("open-simulation"),
    ]
    return html.Div(body, id="examples")


def register(app: Dash, store: Store) -> None:
    running = [(Output("examples", "className"), "opening", "")]

    @app.callback(
        Output("example-error", "children"),
        Input("open-example", "data"),
        running=running,
        prevent_initial_call=True,
    )
    def example(action: dict[str, str]) -> ui.Node:
        key, base_url = action["payload"], access.settings().examples_url
        try:
            record = open_example(store, access.owner(), key, base_url=base_url)
        except InputError as error:
            return ui.notice(html.P(_with_links(str(error))), "warning")
        ui.go(guide.path(record.id, record.plan.tour[0], 1))
        return None

    @app.callback(Input("open-simulation", "data"), running=running, prevent_initial_call=True)
    def simulation(action: dict[str, Any]) -> None:
        try:
            form = msgspec.convert(action["payload"], _Form, strict=False)
        except msgspec.ValidationError:
            raise InputError("α must be a number, and S a whole number.") from None
        record = open_simulation(store, access.owner(), alpha=form.alpha, switched=form.switched)
        ui.go(f"a/{record.id}")


def _section(title: str, note: str, items: list[ui.Node]) -> ui.Node:
    head = html.Div([html.H2(title), html.Small(note)], className="section-head")
    return html.Section([head, html.Div(items, className="examples")])


def _form() -> ui.Node:
    parts = [
        html.Div(
            [html.Strong("Your own"), html.Button("Simulate", className="button")],
            className="card-head",
        ),
        _slider("Topics’ share, α", "alpha", 0.6, max=1, step=0.05),
        _slider("Switched taxa, S", "switched", 110, max=500, step=10),
    ]
    data = ui.attributes(data_submit="open-simulation", data_payload="{}")
    return html.Form(parts, className="card simulation", **data)


def _slider(label: str, name: str, value: float, **limits: Any) -> ui.Node:
    slider = dcc.Input(value=value, type="range", name=name, min=0, **limits)
    shown = html.Span(f"{value:g}", className="value", **ui.attributes(aria_hidden="true"))
    return html.Label([html.Span(label), shown, slider], className="control range")


def _with_links(message: str) -> list[ui.Node]:
    parts = re.split(r"(https://\S+)", message)
    return [
        html.A(part, href=part, target="_blank", rel="noreferrer") if i % 2 else part
        for i, part in enumerate(parts)
    ]
