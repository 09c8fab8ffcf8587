"""The set-up screen: what was read on one side, and what to fit on the other."""

import time
from typing import Any

from dash import Dash, Input, Output, State, ctx, dcc, html, no_update, set_props

from alto_core.analysis.plan import ReadOptions
from alto_core.analysis.solvers import fitted_earlier
from alto_core.errors import InputError
from alto_core.models.batch_cautions import confounded_columns
from alto_core.models.ensemble import NotCounts, check_table, default_ks
from alto_core.models.settings import DEFAULT_MAX_K, FitSettings
from alto_core.storage import drafts, runs
from alto_core.storage.record import Record
from alto_core.storage.store import Store
from alto_core.tables.prepare import prepare

from .. import ui
from ..server import access
from . import setup_changes, setup_model
from . import setup_form as form
from . import setup_import as imported
from . import setup_summary as summary

_ELSEWHERE = "The files were changed in another tab. Reload this page to see them."
_COPIED = "This run is a new analysis. The earlier one is on the home page, just as you left it."


def layout(store: Store, record: Record) -> ui.Node:
    earlier = fitted_earlier(store.open(record), outside_plan=True) if record.has_run else ""
    reading = [
        html.H2("Your table"),
        html.Div(html.Div("Reading…", className="busy"), id="summary"),
        *imported.found(),
        ui.drop_zone("Drop or choose more files: metadata, a taxonomy, or another table"),
        imported.layout(),
    ]
    body = [
        html.Section(reading, className="card"),
        html.Section(
            [_solver_notice(earlier), *form.layout(record)],
            className="card form",
        ),
        ui.action_store("draft-change"),
        dcc.Store("source"),
        dcc.Store("revision", data=record.draft.revision),
    ]
    bar = [html.Div(html.H1("Set up the analysis"), className="study"), *setup_changes.bar(record)]
    return ui.screen("Set-up", bar, html.Div(body, className="setup"), record.id)


def register(app: Dash, store: Store) -> None:
    @app.callback(
        Output("summary", "children"),
        Output("source", "data"),
        Output("revision", "data"),
        Output("name", "placeholder"),
        Input("draft-change", "data"),
        State("handle", "data"),
        running=[(Output("summary", "className"), "stale", "")],
    )
    def read(action: dict[str, Any] | None, handle: str) -> tuple[ui.Node, str | None, str, str]:
        id, action = access.record(store, handle, write=True).id, action or {}
        before = _change(store, id, action.get("payload") or {})
        set_props("run-error", {"children": action.get("error") and ui.notice(action["error"])})
        record, error = drafts.read(store, id)
        draft = record.draft
        if error:
            found = summary.problem(error, draft, before)
        else:
            is_waiting = record.has_run and draft.source != record.source
            table = store.table(draft.source)
            found = summary.layout(table, draft, is_waiting=is_waiting, before=before)
        return found, draft.source, draft.revision, drafts.draft_plan(record).name

    @app.callback(
        Output("k-max", "value"),
        Output("default-k", "data"),
        Input("source", "data"),
        State("k-max", "value"),
        State("default-k", "data"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def shrink_range(
        source: str, k: int | None, default: int | None, handle: str
    ) -> tuple[Any, Any]:
        """Adjust the default largest K to the table's size, unless the user has changed it."""
        table = form.draft_table(store, handle, source)
        fitting = max(len(default_ks(table)), 1) if table else DEFAULT_MAX_K
        return (fitting, fitting) if k == default != fitting else (no_update, no_update)

    @app.callback(
        Output("totals", "children"),
        inputs={
            "source": Input("source", "data"),
            "values": form.fields(Input, (*form.PREPARATION, "model", "hold", "batch")),
        },
        state={"handle": State("handle", "data")},
        prevent_initial_call=True,
    )
    def totals(source: str, values: dict[str, Any], handle: str) -> ui.Node:
        if (table := form.table_to_filter(store, handle, source)) is None:
            return ui.notice(_ELSEWHERE, "warning") if source else None
        try:
            prepared = prepare(table, form.preparation(values))
            fit = FitSettings(
                values["model"], hold=values["hold"] or (), batch=values["batch"] or ""
            )
            check_table(prepared, fit)
        except NotCounts:
            return setup_model.fractions_notice("warning")
        except InputError as error:
            return ui.notice(str(error), "warning")
        cautions = confounded_columns(prepared, fit.batch) if fit.batch else []
        return [
            *summary.totals(table, prepared, fit.hold),
            html.P(f"Topics will be fitted around {fit.batch}.") if fit.batch else None,
            *(ui.notice(c, "warning") for c in cautions),
        ]

    @app.callback(
        Output("run-error", "children"),
        inputs={"_clicks": (Input("run", "n_clicks"), Input("refit", "n_clicks"))},
        state={
            "values": form.fields(State, form.KEPT),
            "revision": State("revision", "data"),
            "handle": State("handle", "data"),
        },
        running=[(Output(id, "disabled"), True, False) for id in ("run", "refit")],
        prevent_initial_call=True,
    )
    def run(_clicks: object, values: dict[str, Any], revision: str, handle: str) -> ui.Node:
        try:
            record = drafts.shown(store, access.record(store, handle, write=True).id, revision)
            source, plan = str(record.draft.source), form.plan(record, values)
            record = runs.run(store, record, source, plan, refit=ctx.triggered_id == "refit")
        except drafts.DraftChanged as error:
            set_props("draft-change", {"data": {"error": str(error), "at": time.time()}})
            return ui.notice(str(error))
        except NotCounts:
            set_props("totals", {"children": setup_model.fractions_notice("error")})
            return None
        except InputError as error:
            return ui.notice(getattr(error, "question", str(error)))
        ui.go(f"a/{record.id}", note=_COPIED if record.id != handle else "")
        return None

    form.register(app, store)
    setup_changes.register(app, store)
    imported.register(app, store)


def _solver_notice(earlier: str) -> ui.Node:
    """The notice about models from an earlier solver.

    When there are none it is hidden rather than left out, because the Run callback needs its button
    to exist.
    """
    words = earlier and (
        f"{earlier}, and today's solver can give different topics. Run keeps those models and "
        "their names, and fits any new K with today's solver. Other filters or model settings "
        "are run in a copy."
    )
    button = html.Button("Refit every K in a copy", id="refit", className="button")
    notice = ui.notice([words, html.Div(button, className="buttons")], "question")
    return html.Div(notice, hidden=not earlier)


def _change(store: Store, id: str, change: dict[str, Any]) -> ReadOptions | None:
    """Make a change to the draft. After a correction, returns the options that would undo it."""
    if "remove" in change:
        drafts.remove_file(store, id, change["remove"])
    elif "file" in change:
        drafts.set_role(store, id, change["file"], change["role"])
    elif "undo" in change:
        drafts.choose_reading(store, id, change["undo"])
    elif change:
        before = store.record(id).draft.reading
        drafts.choose_reading(store, id, change)
        return before
    return None
