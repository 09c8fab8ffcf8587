"""Each subject's samples through time."""

from dataclasses import dataclass

from alto_core import figures
from alto_core.errors import InputError
from alto_core.figures.key import with_names
from alto_core.insight import groups, metadata
from alto_core.tables.column_types import is_quantity
from alto_core.tables.wording import counted

from .. import ui
from ..screen.cards import SELECTION, Card, Drawing
from ..screen.scene import COLUMN, Scene
from ..screen.view import names
from . import subjects

_NO_SPLIT = "none"


@dataclass(frozen=True)
class Options:
    course_split: str = ""


def _splits(scene: Scene) -> tuple[dict[str, str], str]:
    """The "Split by" menu and the current choice, which defaults to `metadata.course_split`."""
    usable = [n for n in subjects.other_columns(scene) if not is_quantity(scene.variable(n))]
    choices = {_NO_SPLIT: "Nothing"} | {COLUMN + name: name for name in usable}
    if (asked := scene.options(Options).course_split) in choices:
        return choices, asked
    subject, frame, time = (
        scene.analysis.subject,
        scene.analysis.table.metadata,
        scene.analysis.time,
    )
    assert frame is not None
    first = scene.analysis.cached(metadata.course_split, frame, subject, time, usable)
    return choices, _NO_SPLIT if first is None else COLUMN + first


def _controls(scene: Scene) -> list[ui.Node]:
    if not (scene.analysis.subject and scene.analysis.time):
        return []
    return [ui.select("Split by", "course_split", *_splits(scene))]


def _draw(scene: Scene) -> Drawing:
    who, name, frame = subjects.labels(scene), scene.analysis.time, scene.analysis.table.metadata
    if who is None or frame is None or not name:
        raise InputError(
            "To follow subjects over time, mark the subject and the time under Columns."
        )
    time = scene.from_column(metadata.time_variable, name)
    choices, choice = _splits(scene)
    split = None if choice == _NO_SPLIT else scene.variable(choices[choice])
    courses = groups.time_courses(scene.model.gamma, who, time, split=split, topic=scene.topic)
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


TIME_COURSES = Card(
    "time-courses",
    "Subjects over time",
    (*SELECTION, *names(Options), "width"),
    _draw,
    _controls,
    span=6,
)
