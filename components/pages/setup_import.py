"""The set-up screen's way in for models that were fitted elsewhere."""

from typing import Any

from dash import Dash, Input, Output, State, ctx, html

from alto_core.errors import InputError
from alto_core.models.imported.pairs import look_like_models
from alto_core.tables.wording import counted
from alto_core.workspace import imports
from alto_core.workspace.plan import Plan
from alto_core.workspace.storage.record import Record
from alto_core.workspace.storage.store import Store

from .. import ui
from ..server import access


def layout(record: Record) -> ui.Node:
    astray = look_like_models(record.draft.files)
    advice = (
        "Some of the files above look like models. Remove them there and drop them here. "
        "Above, Alto needs the count table that they were fitted to."
    )
    parts = [
        ui.notice(advice, "question") if astray else None,
        html.Small(
            "Add a gamma and a beta table for each model, from R alto, tidytext, fastTopics, "
            "MALLET, scikit-learn or Alto's export. They are matched by name to your table as it "
            "was read, without filters."
        ),
        ui.drop_zone(
            "Drop or choose model files, such as gamma_K5.csv and beta_K5.csv", to="models"
        ),
        html.Div(id="models-found", className="stack"),
        ui.inbox("models-change"),
        ui.inbox("models-open"),
    ]
    return html.Details(
        [html.Summary("Use models fitted elsewhere"), html.Div(parts)],
        className="fold drop-area",
        open=astray or bool(record.plan.imported),
    )


def run_notice(plan: Plan) -> ui.Node:
    words = "These models were fitted elsewhere. Run keeps them, and fits new ones in a copy."
    return ui.notice(words, "question") if plan.imported else None


def register(app: Dash, store: Store) -> None:
    @app.callback(
        Output("models-found", "children"),
        Input("models-change", "data"),
        Input("source", "data"),
        State("handle", "data"),
        running=[(Output("models-found", "className"), "stack stale", "stack")],
        prevent_initial_call=True,
    )
    def show(action: dict[str, Any] | None, source: str | None, handle: str) -> ui.Node:
        id = access.record(store, handle, write=True).id
        if ctx.triggered_id == "models-change" and (change := (action or {}).get("payload")):
            imports.remove_uploaded(store, id, change["remove"])
        if not (names := [path.name for path in imports.uploaded(store, id)]):
            return None
        if source is None:
            words = "Add the count table that these models were fitted to, above."
            return [_files(names), ui.notice(words, "question")]
        try:
            return _recognized(store, id)
        except InputError as error:
            return [_files(names), ui.notice(str(error))]

    @app.callback(
        Input("models-open", "data"),
        State("name", "value"),
        State("weights", "value"),
        State("handle", "data"),
        running=[(Output("models-found", "className"), "stack stale", "stack")],
        prevent_initial_call=True,
    )
    def open_models(_action: object, name: str | None, method: str, handle: str) -> None:
        try:
            id = access.record(store, handle, write=True).id
            ui.go(f"a/{imports.open_uploaded(store, id, name=name or '', method=method).id}")
        except InputError as error:
            ui.toast(str(error))


def _recognized(store: Store, id: str) -> list[ui.Node]:
    analysis, found = imports.read_uploaded(store, id)
    rows = [[one.model.name, *one.files, one.changes or "As written"] for one in found]
    notes = analysis.table.notes[len((analysis.source or analysis.table).notes) :]
    label = f"Open {counted(len(found), 'model')}"
    if store.record(id).shelf:
        label += " as a new analysis"
    return [
        ui.table(["Model", "Memberships", "Compositions", "Read"], rows),
        html.Ul(
            [html.Li(f"Matched {analysis.table.size}.", className="good"), *map(html.Li, notes)],
            className="notes",
        ),
        html.Div(
            [ui.action(label, "models-open", style="button primary"), _clear()], className="buttons"
        ),
    ]


def _files(names: list[str]) -> ui.Node:
    def chip(name: str) -> ui.Node:
        remove = ui.action("×", "models-change", {"remove": name}, "", aria_label=f"Remove {name}")
        return html.Li([html.Span(name), remove])

    return html.Div([html.Ul(list(map(chip, names)), className="files"), _clear()])


def _clear() -> ui.Node:
    return ui.action("Remove all", "models-change", {"remove": None}, "quiet")
