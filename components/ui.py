"""Small pieces that every screen is built from.

Controls are plain HTML that the server draws from the current state. They say what they do in
`data-` attributes, which `assets/controls.js` acts on, so state only ever flows one way.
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
    """`data_view=...` as `data-view=...`, leaving out None."""
    return {name.replace("_", "-"): value for name, value in values.items() if value is not None}


def screen(title: str, bar: list[Node], body: Node, handle: str | None = None) -> Node:
    """A whole page. One about an analysis has its `handle`, and polls for its status."""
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
    """To another screen, without loading the page again."""
    href = get_relative_path("/" + path)
    return html.A(label, href=href, className=style, **attributes(data_path=path))


def action(
    label: Node, target: str, payload: object = None, style: str = "button", **more: Any
) -> Node:
    """A button that puts `payload` in the Store `target`, for a callback to act on."""
    data = attributes(data_action=target, data_payload=json.dumps(payload), **more)
    return html.Button(label, type="button", className=style, **data)


def action_store(id: str) -> Node:
    """The Store that `action` buttons write to. It gets their `payload` and the view's `query`."""
    # A new key makes a new Store. An old one, drawn again, would send its last action once more.
    return html.Div(dcc.Store(id), key=f"action_store-{time.time_ns()}", hidden=True)


def go(path: str | None = None, *, refresh: bool = False, note: str = "") -> None:
    """From a callback: open another screen, this one afresh, or only `refresh` its cards."""
    set_props("go", {"data": {"path": path, "refresh": refresh, "note": note, "at": time.time()}})


def view_button(
    label: Node, style: str = "", pressed: bool | None = None, **changes: object
) -> Node:
    """A button that changes the view."""
    state = None if pressed is None else str(pressed).lower()
    data = attributes(data_view=selection(**changes), aria_pressed=state)
    return html.Button(label, type="button", className=style, **data)


def segmented(label: str, field: str, options: Mapping[str, str], value: str) -> Node:
    buttons = [
        view_button(words, "", key == value, **{field: key}) for key, words in options.items()
    ]
    return html.Div(buttons, className="segmented", role="group", **attributes(aria_label=label))


def select(
    label: str, field: str, options: Mapping[Any, str], value: object, **also: object
) -> Node:
    """A menu for one field of the view. Choosing `also` makes these other changes."""
    # The page makes the options: each Dash component on screen slows every later click.
    items = json.dumps([[str(key), words, bool(key == value)] for key, words in options.items()])
    menu = html.Select(**attributes(data_options=items))
    data = attributes(data_field=field, data_also=selection(**also))
    return html.Label([html.Span(label), menu], className="control", **data)


def entry(label: str, field: str, value: Any, kind: str, also: str = "", **limits: Any) -> Node:
    """A slider ("range"), "number" or "search" box for one field of the view.

    `also` holds other changes to make with it, as from `selection`.
    """
    # The browser's own change event is the debounce. Dash's throws on a slider.
    box = dcc.Input(value=value, type=kind, **limits)  # type: ignore[arg-type]
    data = attributes(data_field=field, data_also=also)
    return html.Label([html.Span(label), box], className=f"control {kind}", **data)


def menu(label: Node, items: Sequence[Node], style: str = "button") -> Node:
    return html.Details([html.Summary(label, className=style), html.Div(items)], className="menu")


def options(controls: Sequence[Node]) -> Node:
    """A card's less used controls, folded away."""
    return menu("Options", [html.Div(controls, className="options")], "quiet")


def dialog(id: str, title: str, body: Sequence[Node]) -> Node:
    """Opened by any button with `data-dialog=id`."""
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
    """A full address. Only the browser knows the name by which it reached this server."""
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
    """Sends what was typed. A number box would send a mistake as if it had been left empty."""
    return dcc.Input(id=id, type="text", inputMode="numeric", value=value, placeholder=placeholder)


def drop_zone(children: Node, style: str = "", to: str | None = None) -> Node:
    """Dash draws it, and `assets/upload.js` takes the files before Dash can read them.

    Files go to the draft, or `to` another place, whose Store `<to>-change` then hears of them.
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
        return html.Tr([cell(v, className="number" * (j in right)) for j, v in enumerate(values)])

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
    """A job's progress. `assets/jobs.js` keeps it true, and does `then` when the job ends."""
    bar = html.Progress(max="1", **attributes(aria_label=words))
    parts = [html.Span(words), bar, html.Small(className="job-note"), tasks]
    return html.Div(parts, className="waiting", **attributes(data_job=job, data_then=then))
