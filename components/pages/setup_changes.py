"""Changes on the set-up screen that are not run yet: saving, showing and discarding them."""

from contextlib import suppress
from typing import Any

from dash import Dash, Input, Output, State, ctx, dcc, html

from alto_core.errors import InputError
from alto_core.storage import drafts, runs
from alto_core.storage.record import Record
from alto_core.storage.store import Store

from .. import ui
from ..server import access
from . import setup_form as form


def bar(record: Record) -> list[ui.Node]:
    link = ui.link("Back to the analysis", f"a/{record.id}", "button back")
    back = link if record.has_run else None
    unrun = html.Div(_unrun_notice(record), id="unrun", role="status")
    return [unrun, back, dcc.Store("typed"), ui.action_store("discard")]


def register(app: Dash, store: Store) -> None:
    app.clientside_callback(
        "(...values) => ({values, at: Date.now()})",
        Output("typed", "data"),
        [Input(id, part) for id, part in form.KEPT.items()],
        prevent_initial_call=True,
    )

    @app.callback(
        Output("unrun", "children"),
        Output("run-note", "children"),
        Input("typed", "data"),
        Input("revision", "data"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def remember(sent: dict[str, Any] | None, _revision: str, handle: str) -> tuple[Any, Any]:
        record = access.record(store, handle, write=True)
        if sent and "values" in sent and "typed.data" in ctx.triggered_prop_ids:
            values = dict(zip(form.KEPT, sent["values"], strict=True))
            # Take the lock, because Run may be saving these same values as the plan right now.
            # After that they no longer count as changes.
            with store.lock():
                typed = form.changed_values(store.record(record.id), values)
                record = drafts.remember_typed(store, record.id, typed, sent["at"])
        return _unrun_notice(record), _what_run_does(store, record)

    @app.callback(Input("discard", "data"), State("handle", "data"), prevent_initial_call=True)
    def discard(_action: object, handle: str) -> None:
        drafts.discard(store, access.record(store, handle, write=True).id)
        ui.go()


def _unrun_notice(record: Record) -> list[ui.Node]:
    if not drafts.has_changes(record):
        return []
    return [
        html.Span("Your changes apply when you press Run."),
        ui.action("Discard changes", "discard"),
    ]


def _what_run_does(store: Store, record: Record) -> ui.Node:
    """When there are imported models, a note on whether Run will fit new ones."""
    if not record.plan.imported:
        words = "Run fits new models. To use the dropped ones, choose Open under your table."
        return html.Small(words) if record.draft.model_files else None
    words = "Run fits new models in a copy. The imported models stay as they are."
    with suppress(InputError):
        plan, source = form.plan(record, form.saved_values(record)), record.draft.source
        if source and runs.only_annotates(store, record, source, plan):
            words = "Run applies your changes to the imported models, and fits nothing."
    return ui.notice(words, "question")
