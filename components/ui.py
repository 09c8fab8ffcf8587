"""Small pieces that every screen is built from.

Controls are plain HTML that the server draws from the current state. Each control describes its
action in `data-` attributes, and `assets/controls.js` carries the action out. The controls hold no
state of their own.
"""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dash import dcc, get_asset_url, get_relative_path, html, set_props
from flask import request

from alto_core.figures.style import CONFIG
from alto_core.figures.style import link as selection

Node = Any


def attributes(**values: object) -> dict[str, Any]:
    """Turn keywords such as `data_view` into attributes such as `data-view`, leaving out None."""
    return {name.replace("_", "-"): value for name, value in values.items() if value is not None}


def screen(title: str, bar: list[Node], body: Node, handle: str | None = None) -> Node:
    """A whole page. With the `handle` of an analysis, the page polls that analysis's status."""
    brand = link([html.Img(src=get_asset_url("icon.svg"), alt=""), "Alto"], "", "brand")
    return html.Div(
        [
            html.Header([brand, *bar], className="bar"),
            html.Main(body),
            dcc.Store("handle", data=handle),
        ],
        **attributes(data_title=title, data_handle=handle),
    )


def link(label: Node, path: str, style: str = "") -> Node:
    """A link that opens another screen without reloading the page."""
    href = get_relative_path("/" + path)
    return html.A(label, href=href, className=style, **attributes(data_path=path))


def action(
    label: Node, target: str, payload: object = None, style: str = "button", **more: Any
) -> Node:
    """A button that puts `payload` in the Store `target`, for a callback to act on."""
    data = attributes(data_action=target, data_payload=json.dumps(payload), **more)
    return html.Button(label, type="button", className=style, **data)


def switch(label: str, is_on: bool, target: str, payload: object) -> Node:
    """An `action` that turns something on or off. Its callback draws it again."""
    return action(label, target, payload, "switch", role="switch", aria_checked=str(is_on).lower())


def action_store(id: str) -> Node:
    """The Store that `action` buttons write to. It gets their `payload` and the view's `query`."""
    # A new key makes React create a new Store. If the old Store were drawn again, it would repeat
    # its last action.
    return html.Div(dcc.Store(id), key=f"action_store-{time.time_ns()}", hidden=True)


def go(
    path: str | None = None, *, refresh: bool = False, note: str = "", has_offers: bool = False
) -> None:
    """Navigate from a callback.

    With `path`, open that screen. Without it, draw the current screen again. With `refresh`, the
    screen stays and its cards are drawn again. A `note` is shown as a message. If it `has_offers`,
    it shows the buttons in #toast-offers, and stays until it is closed.
    """
    order = {"path": path, "refresh": refresh, "note": note, "hasOffers": has_offers}
    set_props("go", {"data": {**order, "at": time.time()}})


def view_button(
    label: Node, style: str = "", pressed: bool | None = None, **changes: object
) -> Node:
    """A button that changes the view."""
    state = None if pressed is None else str(pressed).lower()
    data = attributes(data_view=selection(**changes), aria_pressed=state)
    return html.Button(label, type="button", className=style, **data)


def segmented(label: str, field: str, options: Mapping[str, Node], value: str) -> Node:
    buttons = [
        view_button(words, "", key == value, **{field: key}) for key, words in options.items()
    ]
    return html.Div(buttons, className="segmented", role="group", **attributes(aria_label=label))


def select(
    label: str, field: str, options: Mapping[Any, str], value: object, **also: object
) -> Node:
    """A menu for one field of the view. Choosing an option also sets the fields in `also`."""
    # A script creates the <option> elements, because every Dash component on screen slows later
    # clicks.
    items = json.dumps([[str(key), words, bool(key == value)] for key, words in options.items()])
    menu = html.Select(**attributes(data_options=items))
    data = attributes(data_field=field, data_also=selection(**also))
    return html.Label([html.Span(label), menu], className="control", **data)


def entry(label: str, field: str, value: Any, kind: str, also: str = "", **limits: Any) -> Node:
    """A slider ("range"), "number" or "search" box for one field of the view.

    `also` holds other changes to make with it, as from `selection`.
    """
    # Dash's `debounce` throws an error on a slider, so we wait for the browser's change event.
    box = dcc.Input(value=value, type=kind, **limits)  # type: ignore[arg-type]
    data = attributes(data_field=field, data_also=also)
    return html.Label([html.Span(label), box], className=f"control {kind}", **data)


def feature_search(label: str, field: str, value: str) -> Node:
    """A search box for one feature. `assets/controls.js` fetches suggestions as the user types."""
    id = f"{field}-names"
    box = entry(label, field, value, "search", list=id, placeholder="Type a name")
    box.children.append(html.Datalist(id=id))
    return box


def menu(label: Node, items: Sequence[Node], style: str = "button") -> Node:
    return html.Details([html.Summary(label, className=style), html.Div(items)], className="menu")


def options(controls: Sequence[Node]) -> Node:
    """A card's less used controls, folded away."""
    return menu("Options", [html.Div(controls, className="options")], "quiet")


def dialog(id: str, title: str, body: Sequence[Node]) -> Node:
    """A dialog, which any button with `data-dialog=id` opens."""
    close = html.Button("×", type="button", className="close", **attributes(aria_label="Close"))
    head = html.Div([html.H2(title), close], className="card-head")
    return html.Dialog(
        html.Div([head, *body], className="stack"), id=id, **attributes(aria_label=title)
    )


def copyable(title: str, words: str, style: str = "") -> Node:
    copy = html.Button("Copy", type="button", className="quiet", **attributes(data_copy=words))
    head = html.Div([html.H3(title), copy], className="card-head")
    return html.Div([head, html.P(words, className=f"copy {style}")])


def copyable_link(title: str, path: str) -> Node:
    """The full URL of `path` with a Copy button. The host is the one that the browser used."""
    return copyable(
        title, (request.origin or request.host_url[:-1]) + get_relative_path("/" + path), "code"
    )


def field(label: str, control: Node, note: str = "") -> Node:
    """A labelled part of a form."""
    caption = html.Label(label, htmlFor=control.id)
    return html.Div([caption, control, note and html.Small(note)], className="field")


def pair(*parts: Node) -> Node:
    """Two fields side by side."""
    return html.Div(parts, className="pair")


def number(id: str, value: float | None, placeholder: str = "", step: Any = 1) -> Node:
    return dcc.Input(id=id, type="number", value=value, step=step, placeholder=placeholder)


def optional_number(id: str, value: float | None, placeholder: str) -> Node:
    """A text box for an optional number. A number box would report a typing mistake as empty."""
    return dcc.Input(id=id, type="text", inputMode="numeric", value=value, placeholder=placeholder)


def drop_zone(children: Node, style: str = "", to: str | None = None) -> Node:
    """An area to drop files on. `assets/upload.js` uploads them before Dash can read them.

    Files are added to the draft. With `to`, they go to the upload folder of that name instead, and
    the Store `<to>-change` is told when they have arrived.
    """
    meter = html.Div([html.Progress(max="1", value="0"), html.Span()], className="upload-progress")
    id = f"upload-{to}" if to else "upload"
    zone = dcc.Upload(children, id=id, multiple=True, className=f"drop {style}")
    return html.Div([zone, meter], className="drop-zone", **attributes(data_to=to))


def graph(id: str, figure: Any, **config: Any) -> Node:
    settings: Any = {**CONFIG, "displayModeBar": False, **config}
    return dcc.Graph(id=id, figure=figure, config=settings)


def table(
    header: Sequence[Node], rows: Iterable[Sequence[Node]], numeric: Iterable[int] = ()
) -> Node:
    right = set(numeric)

    def cells(values: Sequence[Node], cell: Any) -> Node:
        return html.Tr(
            [cell(v, className="number" if j in right else "") for j, v in enumerate(values)]
        )

    body = html.Tbody([cells(row, html.Td) for row in rows])
    whole = html.Table([html.Thead(cells(header, html.Th)), body] if header else body)
    return html.Div(whole, className="table", tabIndex=0)


def swatched(words: str, color: str) -> Node:
    """A topic's name, after a bar of its colour."""
    return html.Span(words, className="swatched", style={"borderColor": color}, title=words)


def notice(children: Node, kind: str = "error") -> Node:
    return html.Div(
        children, className=f"notice {kind}", role="alert" if kind == "error" else "status"
    )


def toast(message: str) -> None:
    """From a callback: show an error that has no place of its own on the screen."""
    set_props("message", {"data": {"text": message, "at": time.time()}})


def waiting(job: str, words: str, then: str = "refresh", tasks: Node = None) -> Node:
    """A job's progress bar. `assets/jobs.js` updates it, and does `then` when the job ends."""
    bar = html.Progress(max="1", **attributes(aria_label=words))
    parts = [html.Span(words), bar, html.Small(className="job-note"), tasks]
    return html.Div(parts, className="waiting", **attributes(data_job=job, data_then=then))
