"""Topics against the metadata: what goes with what, one such pair, and subjects through time."""

from dataclasses import dataclass, replace

import pandas as pd
from dash import Dash, Input, State, html

from alto_core import figures
from alto_core.errors import InputError
from alto_core.figures.key import captions, with_names
from alto_core.figures.shares import MAX_DOTS
from alto_core.insight import groups, metadata
from alto_core.insight.association import FALSE_DISCOVERY_RATE
from alto_core.tables.wording import counted
from alto_core.workspace.export import association_table
from alto_core.workspace.storage.store import Store

from .. import ui
from ..screen.cards import SELECTION, Card, Drawing
from ..screen.scene import COLUMN, Scene
from ..server import access

_ROWS = 25
_NO_SPLIT = "none"


@dataclass(frozen=True)
class Options:
    group_by: str = ""
    course_time: str = ""
    course_split: str = ""


def _metadata(scene: Scene) -> pd.DataFrame:
    if not scene.columns:
        raise InputError("No metadata tells these samples apart. Add a metadata file in Set-up.")
    return scene.analysis.table.metadata


def subject_column(scene: Scene) -> str:
    """The column that the user named, or else the likely one. "" if samples are independent."""
    return scene.analysis.subject


def _subjects(scene: Scene) -> pd.Series | None:
    if not (name := subject_column(scene)):
        return None
    return scene.analysis.remember(
        ("subjects", name), lambda: metadata.labels(_metadata(scene)[name])
    )


def _columns(scene: Scene) -> list[str]:
    subject, frame = subject_column(scene), scene.analysis.table.metadata
    return scene.analysis.remember(
        ("grouping", subject), lambda: metadata.grouping_columns(frame, subject)
    )


def _chosen(value: str, choices: list[str]) -> str:
    return value if value in choices else next(iter(choices), "")


def _menu(label: str, field: str, choices: list[str], value: str) -> list[ui.Node]:
    return [ui.select(label, field, {name: name for name in choices}, value)] if choices else []


def _subject_line(scene: Scene) -> ui.Node:
    frame, subject = _metadata(scene), subject_column(scene)
    subjects, unsaid = _subjects(scene), scene.analysis.plan.subject != subject
    words = "Samples are treated as independent."
    if subjects is not None:
        words = (
            f"“{subject}” says whose sample it is: tests allow for repeats "
            f"from {counted(subjects.nunique(), 'subject')}."
        )
        if absent := subjects.isna().sum():
            words += f" Left out for having none: {absent:,}."
    parts = [html.Span(words + " Is that right?" * (unsaid and scene.editable))]
    if scene.editable:
        names = scene.analysis.remember("subject columns", lambda: metadata.subject_columns(frame))
        choices = {"": "Samples are independent"} | {n: f"Subjects are in {n}" for n in names}
        items = [ui.action(text, "subject", n, "") for n, text in choices.items() if n != subject]
        parts += [ui.action("Yes", "subject", subject, "quiet")] * unsaid
        parts += [ui.menu("Change", items, "quiet")] * bool(items)
    return html.Div(parts, className="subject-line" + " unsaid" * unsaid)


def _association_rows(scene: Scene, found: pd.DataFrame) -> ui.Node:
    names = dict(zip(scene.topics["k"], captions(scene.topics), strict=True))
    colors = dict(zip(scene.topics["k"], scene.topics["color"], strict=True))
    head = ["Topic", "Column", "Change in share", "q"]
    rows = [html.Div([html.Span(words) for words in head])]
    for row in found.head(_ROWS).itertuples():
        detail = f"95% interval {row.low:+.1f} to {row.high:+.1f}; {row.design}, n = {row.n:,}"
        cells = [
            html.Span(names[row.k], style={"borderColor": colors[row.k]}, title=names[row.k]),
            html.Span(row.column, title=row.column),
            html.Span(
                f"{row.effect:+.1f} points, {row.contrast}".replace("-", "−", row.effect < 0),
                title=detail,
            ),
            html.Span("<0.001" if row.q < 0.001 else f"{row.q:.3f}"),
        ]
        style = "found" if row.q <= FALSE_DISCOVERY_RATE else ""
        pressed = bool(row.k == scene.topic and row.column == _column(scene))
        view = {"model": row.m, "topic": row.k, "versus": "", "group_by": row.column}
        rows.append(ui.view_button(cells, style, pressed, **view))
    return html.Div(rows, className="associations")


def _draw_associations(scene: Scene) -> Drawing:
    line = _subject_line(scene)
    try:
        found = association_table(scene.analysis, scene.model.name)
    except InputError as error:
        # The choice of subject may be the cause, so it stays within reach.
        return Drawing(content=[line, html.P(str(error), className="empty")])
    hint = (
        f"{(found['q'] <= FALSE_DISCOVERY_RATE).sum()} of {len(found):,} pairs passed at a "
        f"{FALSE_DISCOVERY_RATE:.0%} false-discovery rate (bold). Click a row to see it."
    )
    notes = ["Each column is tested alone, so one may stand in for another."]
    if len(found) > _ROWS:
        notes.append(f"Showing the first {_ROWS}; the exported table has all.")
    if untested := sorted(set(_columns(scene)) - set(found["column"])):
        notes.append(f"Too few differ to test: {', '.join(untested)}.")
    content = [line, _association_rows(scene, found), html.Small(" ".join(notes))]
    return Drawing(hint, table=lambda: found, content=content)


def _register(app: Dash, store: Store) -> None:
    @app.callback(Input("subject", "data"), State("handle", "data"), prevent_initial_call=True)
    def set_subject(action: dict[str, str], handle: str) -> None:
        record, name = access.record(store, handle, write=True), action["payload"]
        frame = store.open(record).table.metadata
        if name != "" and (frame is None or name not in list(frame)):
            raise InputError("The metadata no longer has that column. Reload the page.")
        store.change_plan(record.id, lambda plan: replace(plan, subject=name))
        ui.go(refresh=True)


def _column(scene: Scene) -> str:
    return _chosen(scene.options(Options).group_by, _columns(scene))


def _share_controls(scene: Scene) -> list[ui.Node]:
    back = [ui.view_button("Show all topics", "quiet", topic="", versus="")] * bool(scene.topic)
    return [*back, *_menu("By", "group_by", _columns(scene), _column(scene))]


def _draw_shares(scene: Scene) -> Drawing:
    if not (column := _column(scene)):
        raise InputError("No metadata puts these samples in groups. Add a metadata file in Set-up.")
    subjects, model, values = _subjects(scene), scene.model, scene.variable(column)
    shares = groups.subject_shares(model.gamma, values, subjects=subjects)
    means, width = groups.group_means(shares), scene.pixels(1 / 2)
    unit = "sample" if subjects is None else "subject"
    where = f"range of {column}" if values.dtype.kind == "f" else "group"
    if not scene.topic:
        figure = figures.group_composition(means, scene.topics, column=column, width=width)
        hint = f"The average {unit} in each {where}. Click a topic."
        return Drawing(hint, figure, lambda: with_names(means, scene.topics))
    hint = f"Each dot is a {unit} in one {where}; black marks the mean and its 95% interval."
    if len(shares) > MAX_DOTS:
        hint += f" Showing {MAX_DOTS:,} random dots."
    figure = figures.group_shares(
        shares, means, scene.topics, scene.topic, column=column, width=width
    )

    def table() -> pd.DataFrame:
        rows = shares[scene.topic].rename("share").reset_index()
        return with_names(rows.assign(k=scene.topic), scene.topics)

    return Drawing(hint, figure, table)


def _times(scene: Scene) -> tuple[list[str], str]:
    subject = subject_column(scene)
    times = scene.analysis.remember(
        ("times", subject),
        lambda: metadata.time_columns(scene.analysis.table.metadata, subject) if subject else [],
    )
    return times, _chosen(scene.options(Options).course_time, times)


def _splits(scene: Scene) -> tuple[dict[str, str], str]:
    """The choices, and the one in force: at first, `course_split`'s."""
    names = [name for name in _columns(scene) if scene.variable(name).dtype.kind != "f"]
    choices = {_NO_SPLIT: "Nothing"} | {COLUMN + name: name for name in names}
    if (asked := scene.options(Options).course_split) in choices:
        return choices, asked

    subject, time = subject_column(scene), _times(scene)[1]
    first = scene.analysis.remember(
        ("split", subject, time),
        lambda: metadata.course_split(_metadata(scene), subject, time, names),
    )
    return choices, _NO_SPLIT if first is None else COLUMN + first


def _course_controls(scene: Scene) -> list[ui.Node]:
    if not _times(scene)[0]:
        return []
    split = ui.select("Split by", "course_split", *_splits(scene))
    return [*_menu("Time", "course_time", *_times(scene)), split]


def _draw_courses(scene: Scene) -> Drawing:
    subjects, name = _subjects(scene), _times(scene)[1]
    if subjects is None or not name:
        raise InputError(
            "To follow subjects, the metadata needs a column of times and one that says whose "
            "sample it is. Choose that one under Associations."
        )
    time = scene.analysis.remember(
        ("time", name), lambda: metadata.time_variable(_metadata(scene)[name])
    )
    choices, choice = _splits(scene)
    split = None if choice == _NO_SPLIT else scene.variable(choices[choice])
    courses = groups.time_courses(scene.model.gamma, subjects, time, split=split, topic=scene.topic)
    shown = (
        f"shaded by topic {scene.topic}'s share" if scene.topic else "in its leading topic's colour"
    )
    hint = f"Each row is a subject and each tile a time when they were sampled, {shown}."
    if averaged := (courses["n"] > 1).sum():
        hint += f" Samples that share a tile are averaged ({counted(averaged, 'tile')})."
    if courses["row"].max() + 1 == groups.MAX_SUBJECTS:
        hint += f" A panel shows at most {groups.MAX_SUBJECTS} subjects, chosen at random."
    figure = figures.subject_courses(
        courses, scene.topics, topic=scene.topic, time=str(time.name), width=scene.pixels(1)
    )
    return Drawing(hint, figure, lambda: with_names(courses.drop(columns="row"), scene.topics))


GROUPS = (
    Card(
        "associations",
        "Associations",
        (*SELECTION, "group_by"),
        _draw_associations,
        lambda _: [ui.inbox("subject")],
        callbacks=_register,
    ),
    Card(
        "group-shares",
        "Share by group",
        (*SELECTION, "group_by", "width"),
        _draw_shares,
        _share_controls,
    ),
    Card(
        "time-courses",
        "Subjects over time",
        (*SELECTION, "course_time", "course_split", "width"),
        _draw_courses,
        _course_controls,
        span=6,
    ),
)
