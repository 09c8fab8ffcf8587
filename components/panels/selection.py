"""What can be done with the selected samples: copy, download, keep as a column, or refit."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from dash import Dash, Input, State, html

from alto_core.analysis import answers, selections
from alto_core.analysis.export import as_listed
from alto_core.analysis.plan import Plan
from alto_core.analysis.question import Question
from alto_core.errors import InputError
from alto_core.storage.store import Store
from alto_core.storage.subsets import refit_on
from alto_core.tables.wording import joined

from .. import ui
from ..screen.cards import Region, open_scene
from ..screen.scene import Scene
from ..server import access

ACTION_STORE = "selection-action"


def rows(scene: Scene) -> np.ndarray:
    if scene.samples is None:
        raise InputError("No samples are selected. Draw a lasso on the sample map.")
    return scene.samples


def id_table(scene: Scene) -> pd.DataFrame:
    ids = pd.DataFrame({"sample": scene.analysis.table.samples[rows(scene)]})
    return as_listed(scene.analysis, ids)


def caution(scene: Scene, question: Question) -> ui.Node:
    """The warning under a question that involves a kept selection, with its owner's controls."""
    if not (names := answers.selections_in(scene.analysis, question)):
        return None
    words = f"The samples in {joined(names)} were selected by hand. {answers.CIRCULAR}"
    parts: list[ui.Node] = [html.Span(words)]
    if scene.editable and (name := question.column) in names:
        sure = f"Remove the column “{name}”?"
        buttons = [
            ui.action("Select its samples", ACTION_STORE, ["select", name], "quiet"),
            ui.action("Remove column", ACTION_STORE, ["remove", name], "quiet", data_confirm=sure),
        ]
        parts.append(html.Div(buttons))
    return ui.notice(parts, "warning circular")


def _draw(_store: Store, scene: Scene) -> ui.Node:
    if scene.samples is None:
        return None
    analysis, table = scene.analysis, scene.analysis.table
    ids = "\n".join(id_table(scene)["sample"])
    size = f"{len(scene.samples):,} of {len(table.samples):,} samples"
    parts = [
        html.Strong(f"{size} selected", role="status"),
        html.Button("Copy IDs", className="quiet", **ui.attributes(data_ids=ids)),
        html.Button("Download", className="quiet", **ui.attributes(data_download="selection.csv")),
    ]
    if scene.editable:
        name = {"data_prompt": "Name of the new column"}
        name["data_default"] = selections.free_name(analysis)
        parts.append(ui.action("Keep as a column", ACTION_STORE, ["keep"], "quiet", **name))
    if scene.editable and not analysis.plan.imported:
        sure = table.worded(f"Fit these {size} as a new analysis, with the same settings?")
        parts.append(
            ui.action("Refit on these", ACTION_STORE, ["refit"], "quiet", data_confirm=sure)
        )
    close = ui.view_button("×", "close", samples="")
    setattr(close, "aria-label", "Clear selection")
    return html.Div([*parts, close], className="picked")


def register(app: Dash, store: Store) -> None:
    @app.callback(Input(ACTION_STORE, "data"), State("handle", "data"), prevent_initial_call=True)
    def act(action: dict[str, Any], handle: str) -> None:
        record = access.record(store, handle, write=True)
        scene = open_scene(store, handle, action["query"])
        analysis, chosen = scene.analysis, scene.analysis.plan.selections
        match action["payload"]:
            case ["keep"]:
                name, picked = " ".join(str(action.get("answer") or "").split()), rows(scene)

                def kept(plan: Plan) -> Plan:
                    return selections.with_selection(replace(analysis, plan=plan), name, picked)

                store.change_plan(record.id, kept)
                _show(scene, f"“{name}” is now a column.", tab="groups", group_by=name, samples="")
            case ["refit"]:
                new = refit_on(store, record, rows(scene))
                ui.go(f"a/{new.id}", note="This is a new analysis. The original is unchanged.")
            case ["remove", str(name)] if name in chosen:
                store.change_plan(record.id, lambda plan: selections.without_selection(plan, name))
                _show(scene, f"“{name}” was removed.", group_by="")
            case ["select", str(name)] if name in chosen:
                found = np.flatnonzero(analysis.table.samples.isin(chosen[name]))
                _show(scene, "", samples=selections.keep_samples(analysis, found))


def _show(scene: Scene, note: str, **changes: str) -> None:
    """Change the view, and draw the cards again, since their menus list the columns."""
    view = {**scene.query, "model": scene.model.name, **changes, "width": "", "revision": ""}
    query = urlencode({field: value for field, value in view.items() if value})
    ui.go(f"a/{scene.handle}?{query}", refresh=True, note=note)


BAR = Region("picked", ("samples",), _draw)
