"""The Share dialog, and the button with which a colleague copies what was shared."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from dash import Dash, Input, Output, State, html
from flask import g

from alto_core.analysis.exposure import exposed_ids
from alto_core.analysis.task import Pending
from alto_core.errors import InputError
from alto_core.storage import sharing
from alto_core.storage.copies import copy_shared
from alto_core.storage.record import Record
from alto_core.storage.store import Store

from .. import disclosure, report_dialog, ui
from ..panels import map_options
from ..screen.cards import Query
from ..screen.scene import COLUMN, Scene
from ..screen.view import View, names
from ..server import access
from ..tabs import CARDS

_CONTROL, _COPY = "share-control", "copy-shared"
_WHAT_IT_ALLOWS = (
    "Others can browse, download and copy this analysis, but not change it. They see your later "
    "changes once those have finished."
)
_ON_A_LAPTOP = (
    "This Alto runs on your own computer, so a link would work for no one else. Send the report, "
    "which opens in any browser, or the analysis file, which opens in any Alto. The analysis file "
    "holds everything: the table before your filters, every ID, and each attached table."
)
# The fields of a view that cannot hold a sample's or a subject's ID.
_FREE_OF_IDS = (*names(View), *map_options.FIELDS, "flow_color", "group_by", "adjust")


def button() -> ui.Node:
    return ui.action("Share", _CONTROL, "show", data_dialog="share")


def copy_button() -> list[ui.Node]:
    """Only someone who is signed in has a list to copy to."""
    if g.owner is None:
        return []
    return [ui.action("Copy to my analyses", _COPY, "copy"), ui.action_store(_COPY)]


def dialog() -> ui.Node:
    body = html.Div(id="share-body", className="stack")
    return ui.dialog("share", "Share", [body, ui.action_store(_CONTROL)])


def register(app: Dash, store: Store) -> None:
    @app.callback(
        Output("share-body", "children"),
        Input(_CONTROL, "data"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def control(action: dict[str, Any], handle: str) -> ui.Node:
        id = access.record(store, handle, write=True).id
        if access.settings().mode == "local":
            file = ui.attributes(data_download="analysis.alto")
            buttons = [
                report_dialog.opener("Make a report…", "button"),
                html.Button("Download the analysis file", className="button", **file),
            ]
            return [html.P(_ON_A_LAPTOP), html.Div(buttons, className="buttons")]
        match action["payload"]:
            case "create":
                sharing.share(store, id)
            case "revoke":
                sharing.revoke(store, id)
            case ["lab", bool(on)]:
                sharing.share_with_lab(store, id, on)
            case [disclosure.NEUTRAL, bool(on)]:
                sharing.use_neutral_ids(store, id, on)
            case [str(role), bool(on)]:
                sharing.expose(store, id, role, on)
        return _body(store, store.record(id), action["query"])

    @app.callback(Input(_COPY, "data"), State("handle", "data"), prevent_initial_call=True)
    def copy(action: dict[str, Any], handle: str) -> None:
        if action["payload"] == "copy":
            mine = copy_shared(store, access.record(store, handle), access.owner())
            ui.go(f"a/{mine.id}", note="This is your own copy. The original is unchanged.")


def queue_views(store: Store, record: Record, query: Query) -> list[str]:
    """Queue the results that each tab first needs, as visitors cannot start most jobs."""
    record = sharing.as_visited(store, record)
    scene, jobs = Scene(store.open(record), query, editable=False), set()
    for view in (scene, replace(scene, query={})):
        for card in (card for card in CARDS.values() if card.suits(view)):
            try:
                card.draw(view)
            except Pending as pending:
                jobs.add(store.queue.submit(record, pending.tasks))
            except InputError:
                continue
    return sorted(jobs)


def _body(store: Store, record: Record, query: Query) -> list[ui.Node]:
    analysis = store.open(record)
    on = [*record.exposed_roles, *([disclosure.NEUTRAL] if record.neutral_ids else [])]
    # The views are prepared for this model, so the link names it.
    view = {
        name: value
        for name, value in {**query, "model": Scene(analysis, query).model.name}.items()
        if name not in ("width", "revision")
        and (not record.neutral_ids or name in _FREE_OF_IDS or value.startswith(COLUMN))
    }
    if record.neutral_ids:  # A selection's name can hold an ID.
        view = exposed_ids(analysis, on).view(view)
    jobs = queue_views(store, record, view) if record.is_shared else []
    in_lab = bool(record.lab_share)
    lab = "Share with the lab, on the home page of everyone who signs in"
    link = [
        html.Small("Anyone with the link can open it without signing in."),
        ui.action("Create a read-only link", _CONTROL, "create", "button primary"),
    ]
    if record.share:
        link[1] = ui.action("Revoke the link", _CONTROL, "revoke")
    return [
        html.P(_WHAT_IT_ALLOWS),
        disclosure.choices(analysis, on, _CONTROL, lambda *both: both),
        *_what_others_get(store, record, on),
        ui.switch(lab, in_lab, _CONTROL, ["lab", not in_lab]),
        record.share and ui.copyable_link("Read-only link", f"a/{record.share}?{urlencode(view)}"),
        *(ui.waiting(job, "Computing what your visitors will see…", "hide") for job in jobs),
        html.Div(link, className="card-head"),
    ]


def _what_others_get(store: Store, record: Record, on: list[str]) -> list[ui.Node]:
    """The list for the current run, after that for an earlier one that visitors still get."""
    current = disclosure.of_link(store.open(record), on)
    if record.shown:
        shown = replace(sharing.as_visited(store, record), for_visitors=False)
        if repr(earlier := disclosure.of_link(store.open(shown), on)) != repr(current):
            until = html.P("Until your latest change has finished:")
            return [until, earlier, html.P("After that:"), current]
    return [current]
