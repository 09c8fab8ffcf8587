"""Save a change to topics' names and colours, and offer to undo it."""

from collections.abc import Callable
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Offer:
    """What a button of the message sends. `id` is the analysis that it was offered for."""

    id: str
    change: Change
    is_undo: bool


def save(
    store: Store, id: str, edit: Edit, insisting: Edit | None = None, *, is_undo: bool = False
) -> None:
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
    verb, back = ("Restored", "Redo") if is_undo else ("Changed", "Undo")
    words = f"{verb} {counted(undo.size, 'topic')}." if undo.size else "Nothing changed."
    if rest.size:
        words += f" Kept your own name or colour for {counted(rest.size, 'other topic')}."
    buttons = [
        ui.action(label, STORE, msgspec.to_builtins(Offer(id, change, label == "Undo")), "offer")
        for label, change in (("Replace all", rest), (back, undo))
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
            offer = msgspec.convert(action["payload"], Offer)
            if offer.id != id:
                raise InputError("That change was made to another analysis.")
            save(store, id, offer.change.apply, is_undo=offer.is_undo)
        except (InputError, msgspec.ValidationError) as error:
            ui.toast(str(error))
