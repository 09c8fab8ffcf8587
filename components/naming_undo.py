"""Save a change to topics' names and colours, and offer to undo it."""

from collections.abc import Callable
from typing import Any

import msgspec
from dash import Dash, Input, State, set_props

from alto_core.analysis.naming import Change
from alto_core.analysis.plan import Plan
from alto_core.errors import InputError
from alto_core.storage.store import Store
from alto_core.tables.wording import counted

from . import ui
from .server import access

STORE = "naming-change"
Edit = Callable[[Plan], Plan]


def save(store: Store, id: str, edit: Edit, insisting: Edit | None = None) -> None:
    """Apply `edit`, and say what changed in a message with an Undo button.

    `insisting` is the same edit without sparing the user's other names. It gets a button too.
    """
    plans: list[Plan] = []

    def apply(plan: Plan) -> Plan:
        plans[:] = plan, edit(plan)
        return plans[1]

    store.change_plan(id, apply)
    before, after = plans
    undo = Change.between(after, before)
    rest = Change.between(after, insisting(before) if insisting else after)
    words = f"Changed {counted(undo.size, 'topic')}." if undo.size else "Nothing changed."
    if rest.size:
        words += f" Kept what you gave {counted(rest.size, 'other topic')}."
    buttons = [
        ui.action(label, STORE, {"id": id, "change": msgspec.to_builtins(change)}, "offer")
        for label, change in (("Replace that too", rest), ("Undo", undo))
        if change.size
    ]
    set_props("toast-offers", {"children": buttons})
    ui.go(refresh=True, note=words, has_offers=bool(buttons))


def register(app: Dash, store: Store) -> None:
    @app.callback(Input(STORE, "data"), State("handle", "data"), prevent_initial_call=True)
    def take_offer(action: dict[str, Any] | None, handle: str) -> None:
        if not action:
            return
        id = access.record(store, handle, write=True).id
        try:
            if action["payload"]["id"] != id:
                raise InputError("That change was made to another analysis.")
            save(store, id, msgspec.convert(action["payload"]["change"], Change).apply)
        except (InputError, msgspec.ValidationError) as error:
            ui.toast(str(error))
