"""The question that Groups opens on: its controls, and the test of the whole composition."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from dash import Dash, Input, State, html

from alto_core.analysis import answers
from alto_core.analysis.question import Question
from alto_core.errors import InputError
from alto_core.figures.effects import p_text
from alto_core.insight.effects import INDEPENDENT, MAX_LEVELS, MIN_SUBJECTS, WITHIN, is_known
from alto_core.insight.regression import ALPHA
from alto_core.storage.store import Store
from alto_core.tables.column_types import is_quantity, value_text, variable
from alto_core.tables.ranges import range_ends
from alto_core.tables.wording import counted

from .. import ui
from ..screen.cards import Card, Drawing, open_scene
from ..screen.scene import Scene
from ..screen.view import names
from ..server import access
from . import selection, subjects

_SAVE = "save-question"


@dataclass(frozen=True)
class Options:
    """The question in the URL. `adjust` and `among` are JSON, and an empty field is the plan's."""

    group_by: str = ""
    adjust: str = ""
    among: str = ""


FIELDS = names(Options)


def chosen(scene: Scene) -> Question:
    """What the user has asked, in the URL or else in the plan. It may lack a column."""
    options, question = scene.options(Options), scene.analysis.plan.question
    question = replace(question, column=options.group_by or question.column)
    with suppress(msgspec.DecodeError):
        adjust = msgspec.json.decode(options.adjust, type=tuple[str, ...])
        question = replace(question, adjust=adjust)
    with suppress(msgspec.DecodeError):
        where = msgspec.json.decode(options.among, type=dict[str, tuple[str, ...]])
        question = replace(question, where=where)
    return answers.fitting_question(scene.analysis, question)


def shown(scene: Scene) -> Question:
    return answers.asked(scene.analysis, chosen(scene))


def as_fields(question: Question) -> dict[str, str]:
    """The fields of the URL that ask this question, whatever the plan's is."""
    where = _json(question.where)
    return {"group_by": question.column, "adjust": _json(question.adjust), "among": where}


def _controls(scene: Scene) -> list[ui.Node]:
    if not (question := shown(scene)).column:
        return []
    columns, adjust = answers.question_columns(scene.analysis), question.adjust
    where = [(name, value) for name, values in question.where.items() for value in values]
    # A guessed column goes into the URL with the first change, so that it does not move.
    pinned = {"group_by": question.column}
    more = {_json([*adjust, it]): it for it in columns if it not in (*adjust, question.column)}
    values, steps = scene.analysis.cached(_choices, scene.analysis.table.metadata, columns)
    others = {_among([*where, it]): " = ".join(it) for it in values if it not in where}
    for name, ends in steps.items():
        if name not in question.where:
            others[_among([*where, (name, f"{ends[0]}..{ends[-1]}")])] = f"{name} in a range"
    adjusted = [_chip(it, adjust=_json([a for a in adjust if a != it])) for it in adjust]
    among = [_condition(it, where, steps) for it in where]
    more = {_json(adjust): "Add…" if adjust else "Nothing"} | more
    others = {_among(where): "Add…" if where else "All samples"} | others
    controls = [
        ui.select("Test", "group_by", {it: it for it in columns}, question.column),
        _with_chips(ui.select("Adjusted for", "adjust", more, _json(adjust), **pinned), adjusted),
        _with_chips(ui.select("Among", "among", others, _among(where), **pinned), among),
    ]
    if scene.editable and question != scene.analysis.plan.question:
        controls.append(ui.action("Save question", _SAVE, style="quiet"))
    return [*controls, ui.action_store(_SAVE), ui.action_store(subjects.ACTION_STORE)]


def _choices(
    metadata: pd.DataFrame | None, columns: list[str]
) -> tuple[list[tuple[str, str]], dict[str, list[str]]]:
    """What samples can be chosen by: columns with their levels, and each numeric one's `_steps`."""
    assert metadata is not None
    values, steps = [], {}
    for name in columns:
        column = variable(metadata[name])
        if not is_quantity(column) and len(levels := column.dtype.categories) <= MAX_LEVELS:
            values += [(name, level) for level in levels]
        elif column.dtype == float and (ends := _steps(column.to_numpy()[is_known(column)])):
            steps[name] = ends
    return values, steps


def _steps(known: np.ndarray) -> list[str]:
    """Up to about 50 round numbers at which a range can end. None if the numbers do not vary."""
    if not len(known) or not np.ptp(known):
        return []
    step = 10 ** np.floor(np.log10(np.ptp(known) / 5))
    step = max(step, 1) if (known % 1 == 0).all() else step
    ends = np.arange(np.floor(known.min() / step), np.ceil(known.max() / step) + 1)
    return [value_text(end) for end in (ends * step + 0.0).tolist()]


def _condition(
    condition: tuple[str, str], where: list[tuple[str, str]], steps: dict[str, list[str]]
) -> ui.Node:
    """The chip that removes one of the conditions. A range also has a menu for each end."""
    (name, value), without = condition, _among([it for it in where if it != condition])
    if name not in steps or not (ends := range_ends(value)):
        return _chip(f"{name} = {value}", among=without)

    def changed(low: str, high: str) -> str:
        return _among([(name, f"{low}..{high}") if it == condition else it for it in where])

    low, high = ends[0] or steps[name][0], ends[1] or steps[name][-1]
    numbers = sorted({*steps[name], low, high}, key=float)
    lows = {changed(it, high): it for it in numbers if float(it) <= float(high) or it == low}
    highs = {changed(low, it): it for it in numbers if float(it) >= float(low) or it == high}
    menus = [
        ui.select("from", "among", lows, changed(low, high)),
        ui.select("to", "among", highs, changed(low, high)),
    ]
    return html.Div([_chip(name, among=without), *menus], className="range-ends")


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _among(pairs: list[tuple[str, str]]) -> str:
    return _json({name: [value for other, value in pairs if other == name] for name, _ in pairs})


def _chip(words: str, **without: Any) -> ui.Node:
    label = [html.Span("Remove ", className="unseen"), words]
    return ui.view_button(label, "chip", **without)


def _with_chips(menu: ui.Node, chips: list[ui.Node]) -> ui.Node:
    return html.Div([menu, *chips], className="chips")


def _draw(scene: Scene) -> Drawing:
    analysis, question, model = scene.analysis, shown(scene), scene.model.name
    if not scene.columns:
        raise InputError(answers.NO_GROUPS)
    # The subject column may be the cause of an error, so the control that sets it always stays.
    line = [selection.caution(scene, question), subjects.line(scene)]
    try:
        test = answers.whole_answer(analysis, model, question)
    except InputError as error:
        return Drawing(html.Strong(str(error), className="finding", role="status"), content=line)
    noun = "sample" if test.design == INDEPENDENT and not test.subject else "subject"
    amount = "under 0.1%" if test.explained < 0.001 else f"{test.explained:.1%}"
    asked, p = question.column + question.conditions, p_text("p", test.p)
    if pd.isna(test.p):
        finding = f"Too few {noun}s differ in {asked}: a test needs {MIN_SUBJECTS} on each side."
    elif question.column in analysis.plan.selections:
        finding = f"The mix of topics against {asked}: {p}, in a test that may be circular."
    elif test.p <= ALPHA:
        finding = f"The mix of topics differs with {asked} ({p})."
    else:
        finding = f"No clear evidence that the mix of topics differs with {asked} ({p})."
    how = "within each of" if test.design == WITHIN else "across"
    words = f"It accounts for {amount} of the variation, {how} {counted(test.n, noun)}."
    planned = replace(analysis, plan=replace(analysis.plan, question=question))
    return Drawing(
        [html.Strong(finding, className="finding"), words],
        table=lambda: answers.composition_table(planned, model),
        content=line,
    )


def _register(app: Dash, store: Store) -> None:
    subjects.register(app, store)

    @app.callback(Input(_SAVE, "data"), State("handle", "data"), prevent_initial_call=True)
    def save_question(action: dict[str, Any], handle: str) -> None:
        record = access.record(store, handle, write=True)
        question = shown(open_scene(store, handle, action["query"]))
        store.change_plan(record.id, lambda plan: replace(plan, question=question))
        ui.go(refresh=True, note="Groups now opens on this question, for visitors too.")


QUESTION = Card(
    "question", "Question", ("model", *FIELDS), _draw, _controls, span=6, callbacks=_register
)
