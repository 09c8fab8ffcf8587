"""The set-up screen: what was read on one side, and what to fit on the other."""

from dataclasses import replace
from typing import Any

from dash import Dash, Input, Output, State, ctx, dcc, html, no_update, set_props

from alto_core.errors import InputError
from alto_core.models.ensemble import NotCounts, check_table, default_ks
from alto_core.models.settings import DEFAULT_MAX_K, FitSettings
from alto_core.tables.prepare import prepare
from alto_core.workspace.solvers import fitted_earlier
from alto_core.workspace.storage import drafts, runs
from alto_core.workspace.storage.record import Record
from alto_core.workspace.storage.store import Store

from .. import ui
from ..server import access
from . import setup_form as form
from . import setup_import as imported
from . import setup_model
from . import setup_summary as summary

_COPIED = "This run is a new analysis. The earlier one is on the home page, just as you left it."


def layout(store: Store, record: Record) -> ui.Node:
    plan = record.plan
    if plan.imported or not record.shelf:
        # Nobody chose these settings: they are the defaults of the Alto that stored them.
        plan = replace(plan, fit=FitSettings())
    earlier = fitted_earlier(store.open(record), outside_plan=True) if record.shelf else ""
    reading = [
        html.H2("Your table"),
        html.Div(html.Div("Reading…", className="busy"), id="summary"),
        ui.drop_zone("Drop or choose more files: metadata, a taxonomy, or another table"),
        imported.layout(record),
    ]
    body = [
        html.Section(reading, className="card"),
        html.Section(
            [imported.run_notice(plan), _solver_notice(earlier), *form.layout(plan)],
            className="card form",
        ),
        ui.inbox("draft-change"),
        dcc.Store("source"),
    ]
    back = record.shelf and ui.link("Back to the analysis", f"a/{record.id}", "button")
    bar = [html.Div(html.H1("Set up the analysis"), className="study"), back]
    return ui.screen("Set-up", bar, html.Div(body, className="setup"), record.id)


def register(app: Dash, store: Store) -> None:
    @app.callback(
        Output("summary", "children"),
        Output("source", "data"),
        Output("name", "placeholder"),
        Input("draft-change", "data"),
        State("handle", "data"),
        running=[(Output("summary", "className"), "stale", "")],
    )
    def read(action: dict[str, Any] | None, handle: str) -> tuple[ui.Node, str | None, str]:
        _change(
            store, access.record(store, handle, write=True), (action or {}).get("payload") or {}
        )
        set_props("run-error", {"children": None})
        try:
            source = drafts.read_draft(store, handle)
            found = summary.layout(store.table(source), store.record(handle).draft)
        except InputError as error:
            source, found = None, summary.problem(error, store.record(handle).draft)
        return found, source, store.record(handle).plan.name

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
        _source: str, k: int | None, default: int | None, handle: str
    ) -> tuple[Any, Any]:
        """The largest K follows the table's size until the user sets it."""
        table = form.draft_table(store, handle)
        fitting = max(len(default_ks(table)), 1) if table else DEFAULT_MAX_K
        return (fitting, fitting) if k == default != fitting else (no_update, no_update)

    @app.callback(
        Output("totals", "children"),
        inputs={
            "_source": Input("source", "data"),
            "values": form.fields(Input, (*form.PREPARATION, "model")),
        },
        state={"handle": State("handle", "data")},
        prevent_initial_call=True,
    )
    def totals(_source: str, values: dict[str, Any], handle: str) -> ui.Node:
        if (table := form.draft_table(store, handle)) is None:
            return None
        try:
            prepared = prepare(table, form.preparation(values))
            check_table(prepared, FitSettings(values["model"]))
        except NotCounts:
            return setup_model.ways_out("warning")
        except InputError as error:
            return ui.notice(str(error), "warning")
        return summary.totals(table, prepared)

    @app.callback(
        Output("run-error", "children"),
        inputs={"_clicks": (Input("run", "n_clicks"), Input("refit", "n_clicks"))},
        state={
            "values": form.fields(State, form.ALL),
            "default_k": State("default-k", "data"),
            "handle": State("handle", "data"),
        },
        running=[(Output(id, "disabled"), True, False) for id in ("run", "refit")],
        prevent_initial_call=True,
    )
    def run(_clicks: object, values: dict[str, Any], default_k: int | None, handle: str) -> ui.Node:
        try:
            source = drafts.read_draft(store, access.record(store, handle, write=True).id)
            record = store.record(handle)
            plan = form.plan(drafts.draft_plan(record), values, default_k)
            record = runs.run(store, record, source, plan, refit=ctx.triggered_id == "refit")
        except NotCounts:
            set_props("totals", {"children": setup_model.ways_out("error")})
            return None
        except InputError as error:
            return ui.notice(getattr(error, "question", str(error)))
        ui.go(f"a/{record.id}", note=_COPIED if record.id != handle else "")
        return None

    form.register(app, store)
    imported.register(app, store)


def _solver_notice(earlier: str) -> ui.Node:
    """Hidden, not left out, where it does not apply: the Run callback needs its button."""
    words = earlier and (
        f"{earlier}, and today's solver can give different topics. Run keeps those models and "
        "their names, and fits any new K with today's solver. Other filters or model settings "
        "are run in a copy."
    )
    button = html.Button("Refit every K in a copy", id="refit", className="button")
    notice = ui.notice([words, html.Div(button, className="buttons")], "question")
    return html.Div(notice, hidden=not earlier)


def _change(store: Store, record: Record, change: dict[str, Any]) -> None:
    if "remove" in change:
        drafts.remove_file(store, record, change["remove"])
    elif change:
        drafts.choose_reading(store, record, change)
