"""The home screen's list of a user's analyses, and how they reach them from another browser."""

import time
from dataclasses import replace
from typing import Any

from dash import Dash, Input, get_relative_path, html

from alto_core.tables.wording import listed
from alto_core.workspace.plan import MAX_NAME, k_range
from alto_core.workspace.storage import runs
from alto_core.workspace.storage.record import Record
from alto_core.workspace.storage.store import Store

from .. import ui
from ..server import access, sign_in


def layout(store: Store) -> ui.Node:
    records = [r for r in store.records(access.owner()) if r.shelf or r.draft.files]
    rows = [_row(r) for r in sorted(records, key=lambda record: not record.shelf)]
    if not rows:
        return None
    items = html.Ul(rows, className="card rows")
    head = html.Div([html.H2("Your analyses"), html.Small(len(rows))], className="section-head")
    return html.Section([head, items, ui.inbox("manage")])


def account() -> list[ui.Node]:
    """For the bar at the top: who this browser is, on a hosted instance."""
    match access.settings().mode:
        case "local":
            return []
        case "proxy":
            return [html.Small(access.owner().removeprefix("user:"), className="account")]
    words = (
        "Your analyses are private to this browser. Keep this link somewhere safe: it brings them "
        "to another browser, or back after you sign out or clear your cookies. Do not share it."
    )
    out = html.Form(
        html.Button("Sign out", className="button"),
        action=get_relative_path("/sign-out"),
        method="post",
    )
    body = [html.P(words), ui.copyable_link("Personal link", sign_in.personal_path()), out]
    opener = html.Button(
        "Your personal link", className="button account", **ui.attributes(data_dialog="account")
    )
    return [opener, ui.dialog("account", "Keep your analyses", body)]


def register(app: Dash, store: Store) -> None:
    @app.callback(Input("manage", "data"), prevent_initial_call=True)
    def manage(action: dict[str, Any]) -> None:
        verb, id = action["payload"]
        record = access.record(store, id, write=True)
        if verb == "delete":
            store.delete(id)
        elif verb == "duplicate":
            _rename(store, runs.duplicate(store, record), f"{record.plan.name} (copy)")
        else:
            _rename(store, record, action["answer"])
        ui.go()


def _rename(store: Store, record: Record, name: str) -> None:
    if name := name.strip()[:MAX_NAME]:
        store.change_plan(record.id, lambda plan: replace(plan, name=name))


def _row(record: Record) -> ui.Node:
    plan = record.plan
    facts = [listed(record.draft.files, 2), "Not run yet"]
    if record.shape:
        facts = [f"{record.shape[0]:,} × {record.shape[1]:,}"]
        facts += [f"K = {k_range(plan.ks)}"] if plan.ks else []
    facts.append(time.strftime("%d %b %Y", time.localtime(record.updated)).lstrip("0"))

    def button(verb: str, **more: str) -> ui.Node:
        label = f"{verb.capitalize()} {plan.name}"
        return ui.action(
            verb.capitalize(), "manage", [verb, record.id], "quiet", aria_label=label, **more
        )

    title = html.Strong([plan.name, record.share and html.Span("Shared", className="tag")])
    return html.Li(
        [
            ui.link([title, html.Span(" · ".join(facts))], f"a/{record.id}"),
            button("rename", data_prompt="A new name:", data_default=plan.name),
            button("duplicate"),
            button(
                "delete", data_confirm=f"Delete “{plan.name}” and its data? This cannot be undone."
            ),
        ]
    )
