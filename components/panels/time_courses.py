"""Each subject's composition by visit, and the transitions between dominant topics."""

from dataclasses import dataclass

import pandas as pd

from alto_core import figures
from alto_core.analysis import over_time
from alto_core.errors import InputError
from alto_core.figures.key import with_names
from alto_core.figures.legend import topic_entries
from alto_core.insight.samples import LEFT_OUT
from alto_core.insight.visits import group_choices, rows_to_draw
from alto_core.tables.wording import counted

from .. import ui
from ..screen.cards import SELECTION, Caption, Card, Drawing
from ..screen.scene import COLUMN, Scene
from ..screen.view import names
from . import question

_NO_SPLIT = "none"
_MAX_ROWS = 200


@dataclass(frozen=True)
class Options:
    course_split: str = ""


def _choices(scene: Scene) -> dict[str, str]:
    """The "Split by" menu, which is empty unless the table has subjects and times."""
    analysis, frame = scene.analysis, scene.analysis.table.metadata
    if frame is None or not (analysis.subject and analysis.time):
        return {}
    columns = [*analysis.cached(group_choices, frame, analysis.subject)]
    columns += filter(None, [over_time.timeline(analysis).by])
    return {_NO_SPLIT: "Nothing"} | {COLUMN + name: name for name in columns}


def chosen_split(scene: Scene) -> str | None:
    """The column that was chosen on screen, "" for no split, or None if nothing was chosen."""
    asked = scene.options(Options).course_split
    if not asked or asked not in (choices := _choices(scene)):
        return None
    return "" if asked == _NO_SPLIT else choices[asked]


def as_fields(scene: Scene) -> dict[str, str]:
    """The field of the URL that gives the split on screen, whatever the plan's is."""
    if chosen_split(scene) is not None or not _choices(scene):
        return {}
    by = over_time.timeline(scene.analysis).by
    return {"course_split": COLUMN + by if by else _NO_SPLIT}


def _controls(scene: Scene) -> list[ui.Node]:
    if not (choices := _choices(scene)):
        return []
    by = over_time.timeline(scene.analysis, chosen_split(scene)).by
    return [ui.select("Split by", "course_split", choices, COLUMN + by if by else _NO_SPLIT)]


def _scope(scene: Scene) -> str:
    words = " All samples are used, not only those of the question."
    return words if question.chosen(scene).where else ""


def _draw_courses(scene: Scene) -> Drawing:
    analysis, by = scene.analysis, chosen_split(scene)
    line, visits = (
        over_time.timeline(analysis, by),
        over_time.visits(analysis, scene.model.name, by),
    )
    drawn, timed = analysis.cached(rows_to_draw, visits, _MAX_ROWS), visits["time"].notna()
    strip = f"one {line.site} of a subject" if line.site else "a subject"
    hint = f"Each strip is {strip}, and each bar shows the topics' shares at one visit"
    hint += f", with topic {scene.topic} at the foot." if scene.topic else "."
    if scene.model.coverage is not None:
        hint += " The gap above a bar is what was left out."
    if averaged := (visits["n"][timed] > 1).sum():
        hint += f" Samples from the same time are averaged ({counted(averaged, 'visit')})."
    if lost := len(analysis.table.samples) - visits["n"][timed].sum():
        hint += f" Not drawn, for lack of a subject, a time or counts: {counted(lost, 'sample')}."
    hint += _scope(scene)
    if len(drawn) < timed.sum():
        hint += " The chart has room for only some of the visits. Its CSV has them all."
    figure = figures.subject_courses(
        drawn,
        scene.topics,
        topic=scene.topic,
        time=line.time,
        painted=scene.is_live,
        width=scene.pixels(1),
    )
    title = "Subjects over time" + (f", by {line.by}" if line.by else "")
    caption = Caption(title, hint, has_shares=True)
    return Drawing(hint, figure, lambda: with_names(visits, scene.topics), caption=caption)


def _draw_transitions(scene: Scene) -> Drawing:
    if scene.model.n_topics == 1:
        raise InputError("With one topic, every visit is the same. Choose a larger K.")
    found = over_time.transition_table(scene.analysis, scene.model.name, chosen_split(scene))
    hint = (
        "Each cell counts how often the largest topic was the row's at one visit, and the column's "
        "at the next. Darker cells hold more of their row. Subjects with more visits count more, "
        f"and nothing is adjusted or tested.{_scope(scene)}"
    )
    figure = figures.transition_grid(found, scene.topics, topic=scene.topic, width=scene.pixels(1))
    named = dict(zip(scene.topics["k"], scene.topics["name"], strict=True)) | {0: LEFT_OUT}

    def table() -> pd.DataFrame:
        frame = with_names(found, scene.topics)
        frame.insert(list(frame).index("k_next") + 1, "name_next", frame["k_next"].map(named))
        return frame

    by = over_time.timeline(scene.analysis, chosen_split(scene)).by
    title = "Largest topic from one visit to the next" + (f", by {by}" if by else "")
    return Drawing(hint, figure, table, caption=Caption(title, hint, topic_entries(scene.topics)))


_NEEDS = (*SELECTION, *names(Options), *question.FIELDS, "width")
OVER_TIME = (
    Card("time-courses", "Subjects over time", _NEEDS, _draw_courses, _controls, span=6),
    Card("transitions", "From one visit to the next", _NEEDS, _draw_transitions, _controls, span=6),
)
