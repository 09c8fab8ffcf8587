"""The Report dialog: choose what the report holds, see that listed, and download it."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from dash import Dash, Input, Output, State, html

from alto_core.analysis.exposure import exposed, exposed_ids
from alto_core.storage.store import Store

from . import disclosure, ui
from .screen.scene import Scene
from .server import access

_ACTION_STORE, _FIELD = "report-control", "with"


def opener(label: ui.Node, style: str) -> ui.Node:
    return ui.action(label, _ACTION_STORE, "open", style, data_dialog="report")


def dialog() -> ui.Node:
    body = html.Div(id="report-body", className="stack")
    return ui.dialog("report", "Report", [body, ui.action_store(_ACTION_STORE)])


def as_chosen(scene: Scene) -> Scene:
    """The scene of an owner's report. Its query lists the switches that were on."""
    on = scene.query.get(_FIELD, "").split(",")
    analysis = exposed(scene.analysis, on, neutral_ids=disclosure.NEUTRAL in on)
    # The plan already has the question's samples.
    query = {**scene.query, "among": ""}
    if disclosure.NEUTRAL in on:
        query = exposed_ids(scene.analysis, on).view(query)
    return replace(scene, analysis=analysis, query=query)


def register(app: Dash, store: Store) -> None:
    @app.callback(
        Output("report-body", "children"),
        Input(_ACTION_STORE, "data"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def choose(action: dict[str, Any], handle: str) -> ui.Node:
        record = access.record(store, handle, write=True)
        analysis, chosen = store.open(record), action["payload"]
        if chosen == "open":
            chosen = [disclosure.NEUTRAL] if record.neutral_ids else []
        on = {key for key in (disclosure.NEUTRAL, *analysis.attached) if key in chosen}
        query = urlencode({_FIELD: ",".join(sorted(on))})
        download = html.Button(
            "Download the report",
            className="button primary",
            **ui.attributes(data_download="report.html", data_also=query),
        )
        return [
            html.P("One interactive HTML file, which works offline in any browser."),
            disclosure.choices(analysis, on, _ACTION_STORE, lambda key, _: sorted(on ^ {key})),
            disclosure.of_report(analysis, on),
            html.Div(download, className="buttons"),
        ]
