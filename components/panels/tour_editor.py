"""The Tour dialog: keep the view on screen with a sentence, and edit the steps."""

import json
from dataclasses import dataclass, replace
from typing import Any, Literal

import msgspec
from dash import Dash, Input, Output, State, dcc, html, no_update

from alto_core.analysis import tour
from alto_core.analysis.files import digest
from alto_core.analysis.plan import Plan, TourStep
from alto_core.analysis.selections import keep_samples
from alto_core.errors import InputError
from alto_core.storage.store import Store

from .. import ui
from ..screen.cards import open_scene
from ..screen.scene import Scene
from ..server import access
from . import guide, question, references, time_courses

_ACTION_STORE = "tour-edit"
# Fields of the query that say nothing of what is shown. `replicate_run` would start a fit.
_NOT_KEPT = ("width", "revision", "guide", "replicate_run")
_MAX_VIEW_BYTES = 8000


@dataclass(frozen=True)
class Edit:
    """`at` is a step's place from 0, and `step` its hash, in case another tab has moved it."""

    verb: Literal["open", "add", "reword", "retake", "up", "down", "delete"]
    at: int = 0
    step: str = ""
    words: str = ""


def button() -> ui.Node:
    return ui.action("Tour", _ACTION_STORE, {"verb": "open"}, data_dialog="tour")


def dialog() -> ui.Node:
    parts = [html.Div(id=id, className="stack") for id in ("tour-new", "tour-body")]
    body = html.Div(parts, className="stack")
    return ui.dialog("tour", "Tour", [body, ui.action_store(_ACTION_STORE)])


def register(app: Dash, store: Store) -> None:
    @app.callback(
        Output("tour-new", "children"),
        Output("tour-body", "children"),
        Input(_ACTION_STORE, "data"),
        State("handle", "data"),
        State("tour-new", "children"),
        prevent_initial_call=True,
    )
    def edit(action: dict[str, Any], handle: str, form: ui.Node) -> tuple[Any, ui.Node]:
        id, problem = access.record(store, handle, write=True).id, None
        # A new form would lose what has been typed since the request was sent.
        keeps_form = bool(form)
        try:
            asked = msgspec.convert(action["payload"], Edit)
            query = msgspec.convert(action["query"], dict[str, str])
            asked = replace(asked, words=str(action.get("answer") or asked.words))
            if asked.verb != "open":
                scene = open_scene(store, handle, query)
                store.change_plan(id, lambda plan: _edited(plan, asked, scene))
                ui.go(refresh=True)
                keeps_form &= asked.verb != "add"
        except (InputError, msgspec.ValidationError) as error:
            problem = ui.notice(str(error))
        scene = open_scene(store, handle, {})
        rows = [_row(scene, at) for at in range(len(scene.analysis.plan.tour))]
        steps = [problem, html.Ol(rows, className="tour-steps")]
        return no_update if keeps_form else _form(str(action.get("at"))), steps


def _edited(plan: Plan, edit: Edit, scene: Scene) -> Plan:
    if edit.verb == "add":
        return tour.with_step(plan, _showing(scene, TourStep(tour.sentence(edit.words), {})))
    steps, at = list(plan.tour), edit.at
    if not (0 <= at < len(steps) and digest(steps[at]) == edit.step):
        raise InputError("The tour had changed, perhaps in another tab. This is how it is now.")
    if edit.verb == "reword":
        steps[at] = replace(steps[at], words=tour.sentence(edit.words))
    elif edit.verb == "retake":
        steps[at] = _showing(scene, steps[at])
    elif edit.verb == "delete":
        del steps[at]
    else:
        steps.insert(max(at - 1, 0) if edit.verb == "up" else at + 1, steps.pop(at))
    return replace(plan, tour=tuple(steps))


def _showing(scene: Scene, step: TourStep) -> TourStep:
    """The step with the view on screen. Defaults that could change later are written out."""
    analysis, asked = scene.analysis, question.shown(scene)
    view = {**scene.query, "model": scene.model.name, "method": scene.method}
    view["samples"] = "" if scene.samples is None else keep_samples(analysis, scene.samples)
    if view.get("sample") not in analysis.table.samples:
        view["sample"] = ""
    view |= dict.fromkeys((*_NOT_KEPT, *question.FIELDS), "")
    if asked.column and (scene.view.tab == "groups" or view.get("flow_color") == "effect"):
        view |= question.as_fields(asked)
    if scene.view.tab == "groups":
        view |= time_courses.as_fields(scene)
    if scene.view.tab == "compare":
        view["match_from"] = str(references.as_viewed(scene).plan.least_similarity)
    if len(json.dumps(view)) > _MAX_VIEW_BYTES:
        raise InputError("This view's address is too long to keep. Choose fewer options.")
    kept = {field: value for field, value in view.items() if value}
    return tour.stamped(analysis, [replace(step, view=kept)])[0]


def _form(key: str) -> list[ui.Node]:
    box = dcc.Input(
        name="words",
        type="text",
        maxLength=tour.MAX_WORDS,
        required=True,
        autoFocus=True,
        autoComplete="off",
    )
    parts = [
        html.Label([html.Span("What should a visitor see in the view on screen?"), box]),
        html.Button("Keep this view", type="submit", className="button primary"),
    ]
    data = ui.attributes(data_submit=_ACTION_STORE, data_payload=json.dumps({"verb": "add"}))
    about = (
        "Visitors and the report step through the views that you keep: each with its model, topic, "
        "tab, colouring and selection, under your sentence."
    )
    return [
        html.Small(about),
        # A new key makes React create a new form, so that the box is emptied once a step is added.
        html.Form(parts, className="tour-form", key=key, **data),
    ]


def _row(scene: Scene, at: int) -> ui.Node:
    steps = scene.analysis.plan.tour
    step = steps[at]

    def action(label: str, verb: str, name: str, **more: Any) -> ui.Node:
        payload = {"verb": verb, "at": at, "step": digest(step)}
        named = name.format(f"step {at + 1}")
        return ui.action(
            label, _ACTION_STORE, payload, "quiet", aria_label=named, title=named, **more
        )

    topic = f", topic {step.view['topic']}" if "topic" in step.view else ""
    tab = step.view.get("tab", "overview").replace("-", " ").title()
    note = html.Small(f"{step.view.get('model', '')}{topic} · {tab}")
    if not tour.is_current(scene.analysis, step):
        remedy = "Find the view that it describes, and press Retake."
        note = html.Small(f"{guide.STALE} {remedy}", className="stale-step")
    retake = f"Give step {at + 1} the view that is on screen now?"
    buttons = [
        action("↑", "up", "Move {} up", disabled=at == 0),
        action("↓", "down", "Move {} down", disabled=at == len(steps) - 1),
        action("Edit", "reword", "Edit {}", data_prompt="Sentence", data_default=step.words),
        action("Retake", "retake", "Retake {} with the view on screen", data_confirm=retake),
        action("Delete", "delete", "Delete {}", data_confirm=f"Delete step {at + 1}?"),
    ]
    link = ui.link(step.words, guide.path(scene.handle, step, at + 1))
    return html.Li(
        [html.Strong(at + 1), html.P([link, note]), html.Div(buttons, className="buttons")]
    )
