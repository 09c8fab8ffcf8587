"""The home screen's list of a user's analyses, and the way to their account."""

import time
from typing import Any

from dash import Dash, Input, get_relative_path, html

from alto_core.analysis.analysis import model_tasks
from alto_core.analysis.plan import k_range
from alto_core.storage import drafts, members, repair, runs
from alto_core.storage.record import Record
from alto_core.storage.store import Store
from alto_core.storage.sweep import expiry
from alto_core.tables.wording import listed

from .. import ui
from ..server import access


def layout(store: Store) -> ui.Node:
    records = [r for r in store.records(access.owner()) if r.has_run or r.draft.auto_name]
    rows = [_row(store, r) for r in sorted(records, key=lambda record: not record.has_run)]
    if not rows:
        return None
    items = html.Ul(rows, className="card rows")
    head = html.Div([html.H2("Your analyses"), html.Small(len(rows))], className="section-head")
    return html.Section([head, items, ui.action_store("manage")])


def account(store: Store) -> list[ui.Node]:
    """The top bar's account controls, on a hosted instance."""
    if access.settings().mode == "local" or access.serves_a_notebook():
        return []
    if access.settings().mode == "proxy":
        return [html.Small(members.display_name(store, access.owner()), className="account")]
    if (member := members.get(store, access.owner())) is None:
        join = get_relative_path("/join")
        return [html.A("Create your account", href=join, className="button account")]
    return [
        html.Small(member.name, className="account"),
        html.A("Account", href=get_relative_path("/account"), className="button"),
        html.Form(
            html.Button("Sign out", className="button"),
            action=get_relative_path("/sign-out"),
            method="post",
        ),
    ]


def register(app: Dash, store: Store) -> None:
    @app.callback(Input("manage", "data"), prevent_initial_call=True)
    def manage(action: dict[str, Any]) -> None:
        verb, id = action["payload"]
        record = access.record(store, id, write=True)
        if verb == "delete":
            store.delete(id)
        elif verb == "duplicate":
            drafts.rename(store, runs.duplicate(store, record).id, f"{record.plan.name} (copy)")
        else:
            drafts.rename(store, id, action["answer"])
        ui.go()


def _day(seconds: float) -> str:
    return time.strftime("%d %b %Y", time.localtime(seconds)).lstrip("0")


def _state(store: Store, record: Record) -> str:
    """The status tag of an analysis, such as "Fitting", or "" if it is up to date."""
    if repair.losses(store, record):
        return "A file is damaged"
    if not record.has_run:
        return "Not run yet"
    if all(done := runs.finished_models(store, record)):
        return "Changes not run" if drafts.has_changes(record) else ""
    job = store.queue.job_id(record, model_tasks(record.plan))
    if store.queue.is_queued(job):
        return "Fitting"
    state = "Failed" if store.queue.failure(job) else "Stopped"
    return f"{state} at {sum(done)} of {len(done)} models"


def _row(store: Store, record: Record) -> ui.Node:
    name, files = record.plan.name, record.draft.table_files
    if ends := expiry(record):
        name = record.draft.typed.get("name") or name
        details = [listed([file.name for file in files], 2)] if files else []
        details.append(f"Will be deleted on {_day(ends)} unless it is run")
    else:
        details = [f"{record.shape[0]:,} × {record.shape[1]:,}"] if record.shape else []
        details += [f"K = {k_range(record.plan.ks)}", _day(record.updated)]

    def button(verb: str, **more: str) -> ui.Node:
        label = f"{verb.capitalize()} {name}"
        return ui.action(
            verb.capitalize(), "manage", [verb, record.id], "quiet", aria_label=label, **more
        )

    tags = filter(
        None, [_state(store, record), record.share and "Shared", record.lab_share and "Lab"]
    )
    title = html.Strong([name, *(html.Span(tag, className="tag") for tag in tags)])
    return html.Li(
        [
            ui.link([title, html.Span(" · ".join(details))], f"a/{record.id}"),
            button("rename", data_prompt="New name", data_default=name),
            button("duplicate"),
            button("delete", data_confirm=f"Delete “{name}” and its data? This cannot be undone."),
        ]
    )
