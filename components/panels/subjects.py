"""The subject of each sample, and the line where the owner confirms the subject column."""

from dataclasses import replace

import pandas as pd
from dash import Dash, Input, State, html

from alto_core.errors import InputError
from alto_core.storage import runs
from alto_core.storage.store import Store
from alto_core.tables import column_types
from alto_core.tables.retype import undecided_dates
from alto_core.tables.wording import counted, listed

from .. import column_editor, ui
from ..screen.scene import Scene
from ..server import access

ACTION_STORE = "subject"


def labels(scene: Scene) -> pd.Series | None:
    """Each sample's subject, or None if samples are independent."""
    name, frame = scene.analysis.subject, scene.analysis.own_metadata
    if not name or frame is None:
        return None
    return scene.from_column(column_types.labels, name)


def line(scene: Scene) -> ui.Node:
    subject, frame = scene.analysis.subject, scene.analysis.own_metadata
    if frame is None:
        return None
    asking = scene.editable and scene.analysis.plan.subject != subject
    words = "Every sample counts as a different subject."
    if (subjects := labels(scene)) is not None:
        words = f"The samples come from {counted(subjects.nunique(), 'subject')}, by “{subject}”."
        if absent := subjects.isna().sum():
            words += f" Left out for having no subject: {counted(absent, 'sample')}."
    words += " Is that right?" if asking else ""
    table = scene.analysis.table
    if undecided := list(scene.analysis.cached(undecided_dates, table)):
        words += f" Not tested until the order of day and month is set: {listed(undecided)}."
    parts = [html.Span(words)]
    if scene.editable:
        parts += [ui.action("Yes", ACTION_STORE, subject, "quiet")] if asking else []
        parts.append(column_editor.button("Change", "quiet"))
    return html.Div(parts, className="subject-line unsaid" if asking else "subject-line")


def register(app: Dash, store: Store) -> None:
    @app.callback(Input(ACTION_STORE, "data"), State("handle", "data"), prevent_initial_call=True)
    def set_subject(action: dict[str, str], handle: str) -> None:
        record, name = access.record(store, handle, write=True), action["payload"]
        frame = store.open(record).own_metadata
        if name != "" and (frame is None or name not in list(frame)):
            raise InputError("The metadata no longer has that column. Reload the page.")
        runs.resume(store, store.change_plan(record.id, lambda plan: replace(plan, subject=name)))
        ui.go(refresh=True)
