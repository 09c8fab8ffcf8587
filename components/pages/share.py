"""The Share dialog: make a read-only link, and revoke it."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from dash import Dash, Input, Output, State, html

from alto_core.analysis.task import Pending
from alto_core.errors import InputError
from alto_core.storage import sharing
from alto_core.storage.record import Record
from alto_core.storage.store import Store

from .. import ui
from ..screen.cards import Query
from ..screen.scene import Scene
from ..server import access
from ..tabs import CARDS

_WHAT_IT_OPENS = (
    "Anyone with the link can see and download this analysis, its counts and its metadata, "
    "without signing in. They also see the results on its Compare tab, but not the tables "
    "behind those. They can change nothing, and see none of your other analyses."
)
_OF_DOCUMENTS = (
    " They cannot read the documents, but the counts say which words each one uses, and every "
    "other column of your table is metadata."
)
_ON_A_LAPTOP = (
    "This Alto runs on your own computer, so a link would work for no one else. Send the report, "
    "which opens in any browser, or the analysis file, which opens in any Alto."
)


def button() -> ui.Node:
    return ui.action("Share", "share-control", "show", data_dialog="share")


def dialog() -> ui.Node:
    return ui.dialog(
        "share",
        "Share",
        [html.Div(id="share-body", className="stack"), ui.action_store("share-control")],
    )


def register(app: Dash, store: Store) -> None:
    @app.callback(
        Output("share-body", "children"),
        Input("share-control", "data"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def control(action: dict[str, Any], handle: str) -> ui.Node:
        record = access.record(store, handle, write=True)
        if access.settings().mode == "local":
            files = {
                "Download the report": "report.html",
                "Download the analysis file": "analysis.alto",
            }
            buttons = [
                html.Button(words, className="button", **ui.attributes(data_download=file))
                for words, file in files.items()
            ]
            return [html.P(_ON_A_LAPTOP), html.Div(buttons, className="buttons")]
        if action["payload"] == "revoke":
            record = sharing.revoke(store, record.id)
        elif action["payload"] == "create":
            record = sharing.share(store, record.id)
        about = _WHAT_IT_OPENS + (_OF_DOCUMENTS if store.open(record).table.is_text else "")
        if record.share:
            return [html.P(about), *_link(store, record, action["query"])]
        create = ui.action("Create a read-only link", "share-control", "create", "button primary")
        return [html.P(about), html.Div(create, className="buttons")]


def queue_views(store: Store, record: Record, query: Query) -> list[str]:
    """Queue the results that each tab first needs, as visitors cannot start most jobs."""
    scene, jobs = Scene(store.open(record), query, editable=False), set()
    for view in (scene, replace(scene, query={})):
        for card in CARDS.values():
            try:
                card.draw(view)
            except Pending as pending:
                jobs.add(store.queue.submit(record, pending.tasks))
            except InputError:
                continue
    return sorted(jobs)


def _link(store: Store, record: Record, query: Query) -> list[ui.Node]:
    # The views are prepared for this model, so the link names it.
    query = {**query, "model": Scene(store.open(record), query).model.name}
    view = urlencode(
        {name: value for name, value in query.items() if name not in ("width", "revision")}
    )
    jobs = queue_views(store, record, query)
    return [
        ui.copyable_link("Read-only link", f"a/{record.share}?{view}"),
        *(ui.waiting(job, "Computing what your visitors will see…", "hide") for job in jobs),
        html.Div(ui.action("Revoke the link", "share-control", "revoke"), className="buttons"),
    ]
