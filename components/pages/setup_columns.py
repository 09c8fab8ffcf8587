"""The metadata columns on the set-up screen. A hidden form field holds the choices until Run."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dash import Dash, Input, Output, State, dcc, html, set_props

from alto_core.analysis.analysis import Analysis
from alto_core.analysis.columns import choices, with_columns
from alto_core.analysis.plan import Plan
from alto_core.tables.retype import undecided_dates
from alto_core.tables.table import CountTable
from alto_core.tables.wording import counted, listed

from .. import column_editor, ui

FIELD = "column-choices"
_ACTION_STORE = "setup-columns-ask"


def layout(plan: Plan) -> ui.Node:
    value = field_value(plan)
    field = [dcc.Input(id=FIELD, value=value), dcc.Store("default-columns", data=value)]
    parts = [
        html.Div(field, hidden=True),
        ui.action_store(_ACTION_STORE),
        html.Div(id="columns-line"),
    ]
    return html.Div(parts, className="columns-field")


def field_value(plan: Plan) -> str:
    return json.dumps(choices(plan))


def with_choices(plan: Plan, value: str) -> Plan:
    """The plan, with the choices that the form's `FIELD` holds."""
    return replace(plan, **choices(column_editor.read_choices(json.loads(value))))


def register(app: Dash, draft_table: Callable[[str, str], CountTable | None]) -> None:
    @app.callback(
        Output("columns-line", "children"),
        Input("source", "data"),
        Input(FIELD, "value"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def describe(source: str, value: str, handle: str) -> ui.Node:
        table = draft_table(handle, source)
        if table is None or table.metadata is None:
            return None
        plan = with_choices(Plan(), value)
        return _summary_line(Analysis(with_columns(table, plan), plan))

    @app.callback(
        Input(_ACTION_STORE, "data"),
        State(FIELD, "value"),
        State("source", "data"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def edit(question: dict[str, Any], value: str, source: str, handle: str) -> None:
        def save(chosen: Plan) -> None:
            set_props(FIELD, {"value": field_value(chosen)})

        table = draft_table(handle, source)
        column_editor.answer(question, table, with_choices(Plan(), value), save)


def _summary_line(analysis: Analysis) -> list[ui.Node]:
    metadata, subject, time = analysis.table.metadata, analysis.subject, analysis.time
    assert metadata is not None
    words = analysis.table.worded("Every sample counts as a different subject.")
    if subject:
        words = f"{counted(metadata[subject].nunique(), 'subject')}, by “{subject}”."
    if time:
        words += f" The time column is “{time}”."
    parts = [
        html.Span([html.Strong(f"{counted(metadata.shape[1], 'metadata column')}. "), words]),
        column_editor.button("Edit columns", "quiet", _ACTION_STORE),
    ]
    lines = [html.Div(parts, className="subject-line")]
    if undecided := undecided_dates(analysis.table):
        ask = f"{listed(undecided)}: day or month first? Answer under Edit columns, now or later."
        lines.append(ui.notice(ask, "warning"))
    return lines
