"""The editor of metadata columns: their types, the order of their levels, the subject and the time.

`assets/columns.js` draws the editor, because hundreds of rows of Dash components would slow every
click. The script sends the user's choices with each request, and nothing is stored until the user
presses Save.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import msgspec
from dash import Dash, Input, State, dcc, html, set_props

from alto_core.analysis.analysis import Analysis
from alto_core.analysis.columns import check_columns, choices, fitting_choices, with_columns
from alto_core.analysis.plan import Plan
from alto_core.errors import InputError
from alto_core.storage.sharing import catch_up
from alto_core.storage.store import Store
from alto_core.tables.column_types import labels, summary, type_of
from alto_core.tables.metadata.dates import ORDERS
from alto_core.tables.metadata.parsing import UndecidedDates, unparsed_notes
from alto_core.tables.retype import set_types, undecided_dates, written
from alto_core.tables.table import CountTable

from . import ui
from .server import access

_ASK, _REPLY = "columns-ask", "columns-reply"
_MAX_LEVELS = 100


def button(label: str = "Columns", style: str = "button", action_store: str = _ASK) -> ui.Node:
    """A button that opens the editor. The editor's requests go to the Store `action_store`."""
    data = ui.attributes(data_columns=action_store, aria_haspopup="dialog")
    return html.Button(label, type="button", className=style, **data)


def stores() -> list[ui.Node]:
    return [dcc.Store(_ASK), dcc.Store(_REPLY)]


def register(app: Dash, store: Store) -> None:
    app.clientside_callback(
        "reply => { alto.columnsReplied(reply) }", Input(_REPLY, "data"), prevent_initial_call=True
    )

    @app.callback(Input(_ASK, "data"), State("handle", "data"), prevent_initial_call=True)
    def edit(question: dict[str, Any], handle: str) -> None:
        record = access.record(store, handle, write=True)

        def save(chosen: Plan) -> None:
            store.change_plan(record.id, lambda plan: replace(plan, **choices(chosen)))
            catch_up(store, record.id)
            ui.go(refresh=True)

        answer(question, store.table(record.table) if record.table else None, record.plan, save)


def answer(
    question: dict[str, Any], table: CountTable | None, plan: Plan, save: Callable[[Plan], None]
) -> None:
    """Reply to the editor's request to "open", "preview" or "save". Call it from a callback."""
    reply: dict[str, Any]
    try:
        if table is None or table.metadata is None:
            raise InputError("There is no metadata to edit. Add a metadata file in Set-up.")
        if question["step"] == "open":
            reply = _initial_state(table, fitting_choices(table, plan))
        elif question["step"] == "preview":
            types = read_choices(question["choices"]).types
            reply = {"columns": [_preview(table, name, types[name]) for name in question["names"]]}
        else:
            chosen = read_choices(question["choices"])
            check_columns(table, chosen)
            save(chosen)
            reply = {"saved": True}
    except InputError as error:
        reply = {"error": getattr(error, "question", str(error))}
    set_props(_REPLY, {"data": reply | {"at": time.time()}})


def read_choices(sent: Any) -> Plan:
    """Validate the column choices that the editor sent, and return them in a default Plan."""
    try:
        return replace(Plan(), **choices(msgspec.convert(sent, Plan)))
    except msgspec.ValidationError:
        raise InputError("The choices about columns could not be read. Reload the page.") from None


def _initial_state(table: CountTable, plan: Plan) -> dict[str, Any]:
    typed = with_columns(table, plan)
    assert typed.metadata is not None
    analysis, undecided = Analysis(typed, plan), undecided_dates(typed)
    columns = [
        _describe(typed, name) | _date_order_question(undecided.get(name))
        for name in typed.metadata
    ]
    roles = {"subject": analysis.subject, "time": analysis.time}
    return {"columns": columns, "choices": choices(plan), "roles": roles}


def _preview(table: CountTable, name: str, kind: str) -> dict[str, Any]:
    try:
        return _describe(set_types(table, {name: kind}), name)
    except UndecidedDates as question:
        return _describe(table, name) | _date_order_question(question)
    except InputError as error:
        return _describe(table, name) | {"note": str(error), "levels": []}


def _describe(table: CountTable, name: str) -> dict[str, Any]:
    assert table.metadata is not None
    column = table.metadata[name]
    kind = type_of(column)
    has_order = kind in ("category", "ordered") and 1 < column.nunique() <= _MAX_LEVELS
    has_gaps = kind in ("number", "date") and column.hasnans
    return {
        "name": name,
        "type": kind,
        "summary": summary(column),
        "levels": list(labels(column).cat.categories) if has_order else [],
        "note": " ".join(unparsed_notes(written(table, name), column)) if has_gaps else "",
    }


def _date_order_question(question: UndecidedDates | None) -> dict[str, Any]:
    if question is None:
        return {}
    answers = {f"date-{order}": ORDERS[order].capitalize() for order in question.orders}
    return {"note": question.question, "answers": answers, "levels": []}
