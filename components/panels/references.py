"""Topics named after the known compositions that they resemble."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal

from dash import Dash, Input, State, html
from msgspec import Meta

from alto_core import figures
from alto_core.alignment.settings import THRESHOLD
from alto_core.analysis import references
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.naming import adopt_names, drop_names, name_changes
from alto_core.analysis.references import ROLE
from alto_core.errors import InputError
from alto_core.figures.key import captions
from alto_core.figures.legend import topic_entries
from alto_core.insight.mixtures import pair_features
from alto_core.insight.references import ReferenceMatches, topics_as_references, verdict
from alto_core.insight.samples import sample_order
from alto_core.storage.record import Record
from alto_core.storage.store import Store
from alto_core.tables.table import CountTable
from alto_core.tables.wording import counted

from .. import naming_undo, ui
from ..screen.cards import SELECTION, Caption, Card, Drawing, open_scene
from ..screen.scene import Scene
from ..screen.view import names
from ..server import access
from .attach import Attachment

_ACTION_STORE = "reference-adopt"
_LEVELS = (0.6, 0.7, 0.8, THRESHOLD, 0.9, 0.95)
_VIEWS = {"grid": "Across K", "mixtures": "Mixtures", "activities": "Samples"}
_UNITS = {"counts": "Mutations", "shares": "Shares"}
_UNMATCHED_SHOWN = 6


@dataclass(frozen=True)
class Options:
    """If `match_from` is 0, the plan's least similarity is used."""

    match_from: Annotated[float, Meta(ge=0, le=1)] = 0
    match_view: Literal["grid", "mixtures", "activities"] = "grid"
    match_unit: Literal["counts", "shares"] = "counts"


def _suggested_topics(store: Store, other: Record) -> CountTable:
    scene = Scene(store.open(other), {})
    return topics_as_references(scene.model, scene.topics["name"])


_TABLE = Attachment(
    ROLE,
    "Drop or choose a table of known compositions",
    read=references.read_references,
    borrow=_suggested_topics,
    check=lambda table, analysis: pair_features(table, analysis.models[0]),
)


def as_viewed(scene: Scene) -> Analysis:
    """The analysis with the least similarity that is on screen."""
    analysis, asked = scene.analysis, scene.options(Options).match_from
    level = max(asked, 0.01) if asked else analysis.plan.least_similarity
    return replace(analysis, plan=replace(analysis.plan, least_similarity=level))


def _matches(scene: Scene) -> ReferenceMatches:
    return references.matches(as_viewed(scene))


def _controls(scene: Scene) -> list[ui.Node]:
    controls = [*_TABLE.controls(scene), ui.action_store(_ACTION_STORE)]
    if ROLE in scene.analysis.attached:
        level = as_viewed(scene).plan.least_similarity
        levels = {value: f"{value:.2f}" for value in sorted({*_LEVELS, level})}
        controls += [
            ui.segmented("Show", "match_view", _VIEWS, scene.options(Options).match_view),
            ui.select("Least similarity", "match_from", levels, level),
        ]
        chosen = scene.options(Options)
        if chosen.match_view == "activities" and references.has_mutation_counts(scene.analysis):
            controls.insert(-1, ui.segmented("Unit", "match_unit", _UNITS, chosen.match_unit))
    return controls


def _draw(scene: Scene) -> Drawing:
    if ROLE not in scene.analysis.attached:
        if not scene.editable:
            raise InputError("The owner of this analysis has not added references.")
        words = (
            "Explain topics as mixtures of compositions that you know, such as community state "
            "types, cell types or mutational signatures, and see at which K each one appears."
        )
        return Drawing(words, content=_TABLE.invitation(scene))
    draw = {"grid": _grid, "mixtures": _mixtures, "activities": _activities}
    drawing = draw[scene.options(Options).match_view](scene)
    return replace(drawing, hint=[html.Strong(_finding(scene), className="finding"), drawing.hint])


def _finding(scene: Scene) -> str:
    matches = _matches(scene)
    here = matches.topics[matches.topics["m"] == scene.model.name]
    finding = f"The references explain {(~here['novel'] & ~here['loose']).sum()} of "
    finding += f"{scene.model.name}'s {counted(len(here), 'topic')}."
    if loose := here["loose"].sum():
        finding += f" They fit {loose} more only loosely: too poorly to give a name."
    if matches.topics["name"].isin(matches.joint).any():
        finding += " Names joined by / differ only in taxa that this table does not tell apart."
    return finding


def _grid(scene: Scene) -> Drawing:
    matches = _matches(scene)
    figure = figures.reference_grid(
        matches, scene.key, model=scene.model.name, topic=scene.topic, width=scene.pixels(0.6)
    )
    hint = (
        "Each dot is a topic, in the rows of what it mostly is. Read along a row to see at which "
        "K that appears, splits or is lost. A topic is novel if no mixture fits it. Click a dot."
    )
    parts = [_listing(scene, matches), _naming_buttons(scene, matches), _unmatched(matches)]
    content = html.Div([*parts, _TABLE.notes(scene)], className="matches")
    caption = Caption(
        f"Topics matched to {_source(scene)}",
        "Each dot is a topic, in the rows of what it mostly is. A topic is novel if no mixture "
        f"fits it. Colours follow topics across K, and are named for {scene.model.name}.",
        topic_entries(scene.topics),
        models=scene.model_names,
    )
    return Drawing(hint, figure, lambda: matches.topics, content, caption=caption)


def _source(scene: Scene) -> str:
    return scene.analysis.plan.attached[ROLE]


def _mixtures(scene: Scene) -> Drawing:
    found = references.decomposed(as_viewed(scene), scene.model.name, refit=False)
    figure = figures.reconstructions(found, scene.key, topic=scene.topic, width=scene.pixels(1))
    hint = "Bars are the topic, and rings its mixture of references. They meet where it fits."
    back = ui.view_button("Show all topics", "quiet", topic="", versus="") if scene.topic else None
    title = f"Topics as mixtures of {_source(scene)}"
    caption = Caption(title, f"{hint} Each topic has its own scale.", topic=scene.topic)
    return Drawing(hint, figure, lambda: found.reconstruction, back, caption=caption)


def _activities(scene: Scene) -> Drawing:
    analysis, model = as_viewed(scene), scene.model.name
    found = references.decomposed(analysis, model)
    if found.in_counts and scene.options(Options).match_unit == "shares":
        shares = found.activities.div(found.activities.sum(axis=1), axis=0)
        found = replace(found, activities=shares, in_counts=False)
    order = analysis.cached(sample_order, scene.alignment)
    figure = figures.reference_activities(found, order=order, width=scene.pixels(1))
    hint = "Each bar is a sample, or several similar ones. " + (
        "It has only the signatures that its own mutations support. Similar signatures, and "
        "flat ones above all, can stand in for one another."
        if found.refitted
        else "Its topics are divided among the references in their mixtures, in the same "
        "proportions for every sample. So this cannot tell which of one topic's references a "
        "sample has."
    )
    return Drawing(
        hint,
        figure,
        lambda: found.activities.reset_index(allow_duplicates=True),
        caption=Caption(f"Samples divided among {_source(scene)}", hint),
    )


def _listing(scene: Scene, matches: ReferenceMatches) -> ui.Node:
    here = matches.topics[matches.topics["m"] == scene.model.name]
    rows = []
    for caption, color, row in zip(
        captions(scene.topics), scene.topics["color"], here.itertuples(), strict=True
    ):
        words = str(row.mixture).removeprefix("100% ")
        doubt = verdict(row)
        said = html.Small(f"{doubt} (at best {words})" if words else doubt) if doubt else words
        similarity = f"{row.mixture_similarity:.2f}"
        rows.append([ui.swatched(caption, color), said, similarity])
    return ui.table([f"Topic of {scene.model.name}", "Mixture", "Similarity"], rows, numeric=[2])


def _unmatched(matches: ReferenceMatches) -> ui.Node:
    lines = [html.Li(matches.coverage)]
    for side, rows in matches.unmatched.groupby("side", sort=False):
        shown = rows.head(_UNMATCHED_SHOWN)
        words = ", ".join(
            f"{name} ({share:.1%})" if share >= 0.0005 else name
            for name, share in zip(shown["feature"], shown["share"], strict=True)
        )
        more = f" and {len(rows) - len(shown):,} more" if len(rows) > len(shown) else ""
        lines.append(html.Li(f"Only in the {side}: {words}{more}."))
    return html.Ul(lines, className="notes")


def _naming_buttons(scene: Scene, matches: ReferenceMatches) -> ui.Node:
    if not scene.editable:
        return None
    free, taken = map(len, name_changes(scene.analysis.plan, matches.topics))
    parts = []
    if free:
        parts.append(ui.action("Adopt these names", _ACTION_STORE, "adopt", "button primary"))
        parts.append(html.Small("Topics are named after what they mostly are, at every K."))
    elif taken < matches.topics["name"].count():
        parts.append(ui.action("Restore automatic names", _ACTION_STORE, "drop"))
    if taken:
        mine = f"{counted(taken, 'name')} that you gave"
        ask = f"Replace {mine}?"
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
        naming_undo.save(store, id, lambda plan: rename(plan, topics))


REFERENCES = Card(
    "references",
    "What is it called?",
    (*SELECTION, *names(Options), "width"),
    _draw,
    _controls,
    span=6,
    callbacks=_register,
    suits=_TABLE.suits,
)
