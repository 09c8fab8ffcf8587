"""The part of the set-up screen that imports models fitted with other tools."""

import time
from dataclasses import replace

from dash import Dash, Input, Output, State, html, set_props

from alto_core.errors import InputError
from alto_core.storage import drafts, imports
from alto_core.storage.record import Record
from alto_core.storage.store import Store
from alto_core.tables.wording import counted

from .. import ui
from ..server import access
from . import setup_columns


def layout() -> ui.Node:
    parts = [
        html.Small(
            "Add a gamma and a beta table for each model, from R alto, tidytext, fastTopics, "
            "MALLET, scikit-learn or Alto's export. They are matched by name to your table as it "
            "was read, without filters."
        ),
        ui.drop_zone(
            "Drop or choose model files, such as gamma_K5.csv and beta_K5.csv", to="models"
        ),
    ]
    return html.Details(
        [html.Summary("Use models fitted elsewhere"), html.Div(parts)], className="fold drop-area"
    )


def found() -> list[ui.Node]:
    """The container that lists the models found in the draft's files."""
    return [html.Div(id="models-found", className="stack"), ui.action_store("models-open")]


def register(app: Dash, store: Store) -> None:
    @app.callback(
        Output("models-found", "children"),
        Input("revision", "data"),
        State("handle", "data"),
        running=[(Output("models-found", "className"), "stack stale", "stack")],
        prevent_initial_call=True,
    )
    def show(_revision: str, handle: str) -> ui.Node:
        record = access.record(store, handle, write=True)
        if not (record.draft.model_files and record.draft.source):
            return None
        try:
            return _recognized(store, record)
        except InputError as error:
            return ui.notice(str(error))

    @app.callback(
        Input("models-open", "data"),
        State("name", "value"),
        State("weights", "value"),
        State(setup_columns.FIELD, "value"),
        State("revision", "data"),
        State("handle", "data"),
        running=[(Output("models-found", "className"), "stack stale", "stack")],
        prevent_initial_call=True,
    )
    def open_models(
        _action: object, name: str | None, method: str, columns: str, revision: str, handle: str
    ) -> None:
        try:
            record = drafts.shown(store, access.record(store, handle, write=True).id, revision)
            chosen = replace(record, plan=setup_columns.with_choices(record.plan, columns))
            ui.go(f"a/{imports.open_uploaded(store, chosen, name=name or '', method=method).id}")
        except InputError as error:
            ui.toast(str(error))
            set_props("draft-change", {"data": {"at": time.time()}})


def _recognized(store: Store, record: Record) -> list[ui.Node]:
    analysis, found = imports.read_uploaded(store, record)
    rows = [[one.model.name, *one.files, one.changes or "As written"] for one in found]
    notes = [n for n in analysis.table.notes if n not in (analysis.source or analysis.table).notes]
    label = f"Open {counted(len(found), 'model')}"
    if record.has_run:
        label += " as a new analysis"
    return [
        ui.table(["Model", "Memberships", "Compositions", "Read"], rows),
        html.Ul(
            [html.Li(f"Matched {analysis.table.size}."), *map(html.Li, notes)], className="notes"
        ),
        html.Div(ui.action(label, "models-open", style="button primary"), className="buttons"),
    ]
