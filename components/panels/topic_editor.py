"""The form that renames and recolours the chosen topic."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import msgspec
import pandas as pd
from dash import Dash, Input, State, dcc, html

from alto_core.analysis.files import digest
from alto_core.analysis.naming import MAX_NAME, chosen_topics, recolor, rename, sparing
from alto_core.analysis.plan import Plan
from alto_core.errors import InputError
from alto_core.storage.store import Store

from .. import naming_undo, ui
from ..screen.cards import open_scene
from ..screen.scene import Scene
from ..server import access

_ACTION_STORE = "topic-edit"


@dataclass(frozen=True)
class Edit:
    """What the form sends. A checkbox's field is non-empty if it is ticked."""

    method: str
    m: str
    k: int
    button: Literal["save", "reset", "reset-path"] = "save"
    name: str = ""
    color: str = ""
    name_path: str = ""
    color_path: str = ""

    def apply(self, plan: Plan, key: pd.DataFrame, *, spare: bool = True) -> Plan:
        """With `spare`, topics on the path keep any other name or colour that they were given."""
        now, is_reset = chosen_topics(key, self.m, self.k).iloc[0], self.button != "save"
        for change, column, given, value, path in (
            (rename, "name", plan.topic_names, self.name, bool(self.name_path)),
            (recolor, "color", plan.topic_colors, self.color, bool(self.color_path)),
        ):
            if is_reset:
                value, path = "", self.button == "reset-path"
            # What the user left alone stays automatic, and so keeps following the path.
            if path or value != now[column]:
                topics = chosen_topics(key, self.m, self.k, path=path)
                topics = sparing(topics, given, shaded=change is recolor) if spare else topics
                plan = change(plan, topics, value)
        return plan


def editor(scene: Scene) -> list[ui.Node]:
    if not (scene.editable and scene.topic):
        return []
    path = chosen_topics(scene.key, scene.model.name, scene.topic, path=True)
    topic = path.iloc[0]

    def box(label: str, name: str, kind: Any, value: str, **more: Any) -> ui.Node:
        entry = dcc.Input(name=name, type=kind, value=value, **more)
        return html.Label([html.Span(label), entry], className=kind)

    def button(label: str, value: str, style: str) -> ui.Node:
        return html.Button(label, type="submit", name="button", value=value, className=style)

    parts = [
        box(
            f"Name of {topic['m']} topic {topic['k']}",
            "name",
            "text",
            topic["name"],
            maxLength=MAX_NAME,
            placeholder="Automatic",
            autoComplete="off",
        ),
        box("Colour", "color", "color", topic["color"]),
        box("Use this name along the whole path", "name_path", "checkbox", "on"),
        box("Use this colour along the whole path", "color_path", "checkbox", "on"),
        html.Div(
            [
                button("Save", "save", "button primary"),
                button("Reset topic", "reset", "quiet"),
                button("Reset path", "reset-path", "quiet"),
            ],
            className="buttons",
        ),
    ]
    about = {"method": scene.method, "m": scene.model.name, "k": scene.topic}
    data = ui.attributes(
        data_submit=_ACTION_STORE, data_payload=msgspec.json.encode(about).decode()
    )
    # A new key makes React create a new form, so that the last form's checkboxes do not stay
    # ticked.
    key = digest(about, scene.analysis.plan.topic_names, scene.analysis.plan.topic_colors)
    form = html.Form(parts, className="topic-editor", key=key, **data)
    return [ui.menu("Name and colour", [form], "quiet"), ui.action_store(_ACTION_STORE)]


def register(app: Dash, store: Store) -> None:
    @app.callback(Input(_ACTION_STORE, "data"), State("handle", "data"), prevent_initial_call=True)
    def save(action: dict[str, Any] | None, handle: str) -> None:
        if not action:
            return
        id = access.record(store, handle, write=True).id
        try:
            edit = msgspec.convert(action["payload"], Edit)
            key = open_scene(store, handle, {"method": edit.method}).key
            apply = partial(edit.apply, key=key)
            naming_undo.save(store, id, apply, partial(apply, spare=False))
        except (InputError, msgspec.ValidationError) as error:
            ui.toast(str(error))
