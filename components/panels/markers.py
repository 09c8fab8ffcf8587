"""The chosen topic's markers, as a volcano plot beside a table that can be searched."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd
from dash import html

from alto_core import figures
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.task import Pending, Task
from alto_core.analysis.tasks.markers import marker_task, markers
from alto_core.errors import InputError
from alto_core.figures.key import captions, with_names
from alto_core.figures.markers import q_text
from alto_core.insight.markers import has_markers, is_marker, part_note
from alto_core.models.subjects import count_subjects
from alto_core.tables.wording import counted

from .. import ui
from ..screen.cards import SELECTION, Caption, Card, Drawing
from ..screen.scene import Scene
from ..screen.view import names

_ROWS = 12
# With fewer subjects than this, few genes can be significant.
_FEW_SUBJECTS = 6
# The same holds for a topic whose memberships add up to fewer samples than this.
_FEW_SAMPLES = 30
_LIST_HINT = "The list has markers in bold. Only q, not the interval, allows for the many tests."


@dataclass(frozen=True)
class Options:
    marker_search: str = ""


def suits(scene: Scene) -> bool:
    return has_markers(scene.analysis.table)


def shown_topic(scene: Scene) -> int:
    """The chosen topic, or else the largest."""
    if not suits(scene):
        raise InputError("Markers are shown for tables of genes.")
    return scene.topic or int(scene.topics["prop"].argmax()) + 1


def other_models(scene: Scene, task: Callable[[Analysis, str], Task]) -> Pending | None:
    """The work that is left for the other models, which the exports and the report will need."""
    tasks = []
    for model in scene.analysis.models:
        with suppress(InputError):
            tasks.append(task(scene.analysis, model.name))
    try:
        if any(one.name not in scene.analysis.results for one in tasks):
            scene.analysis.need(tasks)
    except Pending as pending:
        return pending
    return None


def _controls(scene: Scene) -> list[ui.Node]:
    typed = scene.options(Options).marker_search
    return [ui.entry("Find a gene", "marker_search", typed, "search", placeholder="Name or ID")]


def _matching(rows: pd.DataFrame, typed: str) -> pd.DataFrame:
    """The rows whose name or ID holds any of the typed words. Whole names come first."""
    words = typed.replace(",", " ").lower().split()[:_ROWS]
    texts = [rows[column].str.lower() for column in ("feature", "id")]
    whole = texts[0].isin(words) | texts[1].isin(words)
    partly = pd.Series(False, rows.index)
    for word in words:
        partly |= texts[0].str.contains(word, regex=False) | texts[1].str.startswith(word)
    return pd.concat([rows[whole], rows[partly & ~whole]])


def _listing(rows: pd.DataFrame, topics: list[str] | None = None) -> ui.Node:
    columns = rows[["feature", "log2_fold_change", "low", "high", "q"]].to_numpy()
    cells = [
        [name, f"{change:.1f}", f"{low:.1f} to {high:.1f}".replace("-", "−"), q_text(q)]
        for name, change, low, high, q in columns
    ]
    for row, marks in zip(cells, is_marker(rows), strict=True):
        row[0] = html.Strong(row[0]) if marks else row[0]
        row[1] = row[1].replace("-", "−")
    header = ["Gene", "log₂ fold", "95% interval", "q"]
    if topics is None:
        return ui.table(header, cells, numeric=[1, 2, 3])
    cells = [[topics[k - 1], *row] for k, row in zip(rows["k"], cells, strict=True)]
    return ui.table(["Topic", *header], cells, numeric=[2, 3, 4])


def _subject_note(analysis: Analysis) -> str:
    if not (subject := analysis.subject):
        return ""
    n = analysis.cached(count_subjects, analysis.table, subject)
    note = f" The tests allow for the {n:,} subjects in {subject}."
    return note + (" So few can confirm only the strongest markers." if n < _FEW_SUBJECTS else "")


def _part_note(analysis: Analysis) -> str:
    return f" {part_note(analysis.table)}".rstrip()


def _finding(caption: str, n_markers: int, size: float) -> str:
    """`size` is the sum of the topic's memberships."""
    found = counted(n_markers, "marker") if n_markers else "no confirmed marker"
    words = f"Topic {caption} has {found}."
    if size < _FEW_SAMPLES:
        words += (
            f" It amounts to about {counted(max(round(size), 1), 'sample')}, "
            "so the tests may miss true markers."
        )
    return words


def _draw(scene: Scene) -> Drawing:
    k = shown_topic(scene)
    found, topics = markers(scene.analysis, scene.model.name), captions(scene.topics)
    rows = found[found["k"] == k]
    typed = scene.options(Options).marker_search.strip()
    matches = _matching(rows, typed).head(_ROWS) if typed else None
    if matches is not None:
        missing = html.Small(f"No gene of the table matches “{typed}”.")
        content = _listing(matches) if len(matches) else missing
    elif scene.handle:
        content = _listing(rows.head(_ROWS))
    else:
        # No topic can be chosen in a report, so it lists the best markers of each.
        content = _listing(found[is_marker(found)].groupby("k").head(3), topics)
    color = scene.topics["color"].iloc[k - 1]
    figure = figures.volcano(rows, color=color, named=matches, width=scene.pixels(0.55))
    size = float(scene.model.gamma[:, k - 1].sum())
    n_markers = int(is_marker(rows).sum())
    finding = _finding(topics[k - 1], n_markers, size)
    subject = "Markers, in colour," if n_markers else "Markers would"
    named = "" if n_markers or typed else " Named genes are among the closest to passing."
    how = (
        f"Each dot is a gene. {subject} make up at least twice as much of this topic as of the "
        f"others, at q ≤ 0.05.{named}{_subject_note(scene.analysis)}{_part_note(scene.analysis)}"
    )
    pending = other_models(scene, marker_task) if scene.is_live else None
    return Drawing(
        "Finding the other models' markers…"
        if pending
        else [html.Strong(finding, className="finding"), f"{how} {_LIST_HINT}"],
        figure,
        lambda: with_names(found, scene.topics),
        html.Div(content, className="marker-list"),
        pending,
        Caption("Marker genes", f"{finding} {how}", topic=k),
    )


MARKERS = Card(
    "markers",
    "Markers",
    (*SELECTION, *names(Options), "width"),
    _draw,
    _controls,
    span=6,
    suits=suits,
)
