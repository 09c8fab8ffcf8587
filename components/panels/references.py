"""Topics named after the known compositions that they resemble."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import pandas as pd
from dash import Dash, Input, State, html
from msgspec import Meta

from alto_core import figures
from alto_core.analysis.naming import adopt_names, drop_names, name_changes
from alto_core.errors import InputError
from alto_core.figures.key import captions
from alto_core.insight.references import (
    THRESHOLD,
    ReferenceMatches,
    match_references,
    reference_table,
    topics_as_references,
)
from alto_core.storage.record import Record
from alto_core.storage.store import Store
from alto_core.tables.table import CountTable
from alto_core.tables.wording import counted

from .. import ui
from ..screen.cards import SELECTION, Card, Drawing, open_scene
from ..screen.scene import Scene
from ..screen.view import names
from ..server import access
from .attach import Attachment

_ROLE, _ACTION_STORE = "reference", "reference-adopt"
_LEVELS = (0.6, 0.7, 0.8, THRESHOLD, 0.9, 0.95)


@dataclass(frozen=True)
class Options:
    match_from: Annotated[float, Meta(gt=0, le=1)] = THRESHOLD


def _suggested_topics(store: Store, other: Record) -> CountTable:
    scene = Scene(store.open(other), {})
    return topics_as_references(scene.model, scene.topics["name"])


_TABLE = Attachment(
    _ROLE,
    "Drop or choose a table of known compositions",
    read=lambda paths, analysis, **answers: reference_table(paths, analysis.models[0], **answers),
    borrow=_suggested_topics,
    check=lambda table, analysis: match_references(analysis.models[0], table),
)


def _matches(scene: Scene) -> ReferenceMatches:
    analysis, threshold = scene.analysis, scene.options(Options).match_from
    if (table := analysis.attached.get(_ROLE)) is None:
        raise InputError("Add a table of references first.")
    return analysis.cached(match_references, analysis.models, table, threshold=threshold)


def _controls(scene: Scene) -> list[ui.Node]:
    controls = [*_TABLE.controls(scene), ui.action_store(_ACTION_STORE)]
    if _ROLE in scene.analysis.attached:
        level = scene.options(Options).match_from
        levels = {value: f"{value:.2f}" for value in sorted({*_LEVELS, level})}
        controls.append(ui.select("Least similarity", "match_from", levels, level))
    return controls


def _draw(scene: Scene) -> Drawing:
    if _ROLE not in scene.analysis.attached:
        words = (
            "Name topics after compositions that you know, such as community state types or "
            "mutational signatures, and see at which K each one appears."
        )
        return Drawing(words, content=_TABLE.invitation(scene))
    matches = _matches(scene)
    figure = figures.reference_grid(
        matches, scene.key, model=scene.model.name, topic=scene.topic, width=scene.pixels(0.6)
    )
    here = matches.topics[matches.topics["m"] == scene.model.name]
    finding = (
        f"{scene.model.name} has a match for {here['reference'].count()} of its "
        f"{counted(len(here), 'topic')}. Over all K, the topics match "
        f"{matches.topics['reference'].nunique():,} of "
        f"{counted(matches.similarity.shape[1], 'reference')}."
    )
    hint = [
        html.Strong(finding, className="finding"),
        (
            "Each dot is a topic, in the row of the reference that it matches. Read along a "
            "row to see at which K that reference appears, splits or is lost. Click a dot."
        ),
    ]
    parts = [_listing(scene, here), _naming_buttons(scene, matches), _TABLE.notes(scene)]
    content = html.Div(parts, className="matches")
    return Drawing(hint, figure, lambda: matches.topics, content)


def _listing(scene: Scene, here: pd.DataFrame) -> ui.Node:
    columns = (here[name] for name in ("reference", "nearest", "similarity"))
    rows = [
        [
            ui.swatched(caption, color),
            html.Small(f"No match (nearest: {nearest})" if similarity > 0 else "No match")
            if pd.isna(reference)
            else reference,
            f"{similarity:.2f}",
        ]
        for caption, color, reference, nearest, similarity in zip(
            captions(scene.topics), scene.topics["color"], *columns, strict=True
        )
    ]
    return ui.table([f"Topic of {scene.model.name}", "Reference", "Similarity"], rows, numeric=[2])


def _naming_buttons(scene: Scene, matches: ReferenceMatches) -> ui.Node:
    if not scene.editable:
        return None
    free, taken = map(len, name_changes(scene.analysis.plan, matches.topics))
    parts = []
    if free:
        parts.append(ui.action("Adopt these names", _ACTION_STORE, "adopt", "button primary"))
        parts.append(html.Small("Matched topics are renamed, at every K."))
    elif taken < matches.topics["reference"].count():
        parts.append(ui.action("Restore automatic names", _ACTION_STORE, "drop"))
    if taken:
        mine = f"{counted(taken, 'name')} that you gave"
        ask = f"Replace {mine}? This cannot be undone."
        parts.append(
            ui.action(f"Replace {mine}…", _ACTION_STORE, "replace", "quiet", data_confirm=ask)
        )
    return html.Div(parts, className="buttons")


def _register(app: Dash, store: Store) -> None:
    _TABLE.register(app, store)

    @app.callback(Input(_ACTION_STORE, "data"), State("handle", "data"), prevent_initial_call=True)
    def adopt(action: dict[str, Any] | None, handle: str) -> None:
        if not action:
            return
        id = access.record(store, handle, write=True).id
        try:
            topics = _matches(open_scene(store, handle, action["query"])).topics
        except InputError as error:
            ui.toast(str(error))
            return
        change = partial(adopt_names, overwrite=action["payload"] == "replace")
        rename = drop_names if action["payload"] == "drop" else change
        store.change_plan(id, lambda plan: rename(plan, topics))
        ui.go(refresh=True)


REFERENCES = Card(
    "references",
    "What is it called?",
    (*SELECTION, *names(Options), "width"),
    _draw,
    _controls,
    span=6,
    callbacks=_register,
)
