"""Choose the screen to show for a URL."""

import re
from typing import Any

from dash import Dash, Input, Output, dcc, get_relative_path, html

from alto_core.analysis.task import Pending
from alto_core.errors import InputError
from alto_core.storage import repair, runs
from alto_core.storage.damage import Lost
from alto_core.storage.record import Record
from alto_core.storage.store import Store

from . import column_editor, naming_undo, ui
from .pages import analysis, demo, home, losses, progress, setup
from .server import access, background

_ANALYSIS = re.compile(r"a/([\w-]+)(/setup)?/?")
_SIGN_IN = ui.attributes(data_sign_in="")


def layout() -> html.Div:
    stores = [dcc.Store(id=name) for name in ("route", "go", "message", naming_undo.STORE)]
    close = html.Button("×", type="button", **ui.attributes(aria_label="Close", data_dismiss=""))
    toast = [html.Span(id="toast-text"), html.Span(id="toast-offers"), close]
    sign_in = html.A("Sign in again", href=get_relative_path("/"), className="button", **_SIGN_IN)
    ended = [html.Span("You are signed out, so that was not done. Saved work is safe."), sign_in]
    return html.Div(
        [
            html.Div(id="page"),
            html.Div(ui.notice(toast), id="toast", hidden=True),
            html.Div("Cannot reach the server. Trying again…", id="offline", role="status"),
            html.Div(ended, id="signed-out", className="notice warning", role="alert"),
            *stores,
            *column_editor.stores(),
            *background.layout(),
        ]
    )


def register(app: Dash, store: Store) -> None:
    app.clientside_callback("order => alto.navigate(order)", Input("go", "data"))

    app.clientside_callback(
        "message => [message.text, !message.text, message.kind]",
        Output("toast-text", "children"),
        Output("toast", "hidden"),
        Output("toast", "className"),
        Input("message", "data"),
        prevent_initial_call=True,
    )

    column_editor.register(app, store)
    naming_undo.register(app, store)
    access.public_callback(app, "route")

    @app.callback(Output("page", "children"), Input("route", "data"), prevent_initial_call=True)
    def show(route: dict[str, Any]) -> ui.Node:
        try:
            try:
                return _screen(store, route["path"], route["query"])
            # Damage within a file shows only when it is read. The second try mends or names it.
            except (Lost, Pending):
                return _screen(store, route["path"], route["query"])
        except access.SignedOut:
            return _signed_out()
        except InputError as error:
            return _error_page(str(error))

    for page in (home, demo, setup, progress, analysis):
        page.register(app, store)


def _screen(store: Store, path: str, query: dict[str, str]) -> ui.Node:
    if not path:
        return (demo if access.settings().demo else home).layout(store)
    if not (match := _ANALYSIS.fullmatch(path)):
        return _error_page("There is no page at this address.")
    handle = match[1]
    # A visitor gets an altered record, which is not the one to mend.
    repair.mend(store, store.record(access.record(store, handle).id))
    record = access.record(store, handle)
    screen = _analysis_screen(store, record, handle, query, is_setup=bool(match[2]))
    return losses.with_notices(screen, store, record) if handle == record.id else screen


def _analysis_screen(
    store: Store, record: Record, handle: str, query: dict[str, str], *, is_setup: bool
) -> ui.Node:
    if is_setup or not record.has_run:
        return setup.layout(store, access.record(store, handle, write=True))
    if lost := runs.lost_models(store, record):
        if handle != record.id:
            raise lost[0]
        return losses.without_models(store, record)
    opened = store.open(record)
    if any(task.name not in opened.results for task in opened.model_tasks):
        if handle != record.id:
            return _error_page("This analysis has no finished models to show.")
        return progress.layout(store, record, handle)
    return analysis.layout(store, handle, query)


def _signed_out() -> ui.Node:
    if access.settings().mode == "demo":
        return _error_page("There is no page at this address.")
    button = html.A("Sign in", href=get_relative_path("/"), className="button primary", **_SIGN_IN)
    body = [html.H1("You are not signed in"), html.P("Sign in to see your own analyses."), button]
    return ui.screen("Sign in", [], html.Section(body, className="card centered asks-to-sign-in"))


def _error_page(message: str) -> ui.Node:
    body = [
        html.H1("Nothing to show here"),
        html.P(message),
        ui.link("Go to the home page", "", "button"),
    ]
    return ui.screen("Not found", [], html.Section(body, className="card centered"))
