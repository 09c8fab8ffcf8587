"""The replication card: fit two cohorts separately, and show the topics that both give."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd
from dash import html
from msgspec import Meta

from alto_core import figures
from alto_core.analysis.methods_results import sides_text
from alto_core.analysis.tasks import cohort as cohort_task
from alto_core.errors import InputError
from alto_core.figures.legend import Entry
from alto_core.figures.replication_flow import row_colors, row_letter, row_names
from alto_core.insight.cohorts import (
    MIN_SAMPLES,
    SAMPLES_PER_TOPIC,
    first_half,
    overlap,
    split_columns,
)
from alto_core.insight.metadata import is_cohort
from alto_core.insight.recurrence import RECURS
from alto_core.insight.replication import SUFFIXES, Replication
from alto_core.insight.replication_names import with_own_names

from .. import ui
from ..screen.cards import Caption, Card, Drawing
from ..screen.scene import COLUMN, Scene
from ..screen.view import names
from .attach import Attachment

SECOND = Attachment(
    cohort_task.ROLE,
    "Drop or choose a second study's counts, and any taxonomy",
    check=lambda table, analysis: cohort_task.with_second(analysis, table),
)
_HALVES = "halves"
# Smaller halves support so few topics that a disagreement between them would mean nothing.
_LEAST_HALF = 4 * SAMPLES_PER_TOPIC
_HINT = (
    "Each side was fitted separately. K increases towards the middle, and colours follow the "
    "topic flow. Lines join topics to their verdicts; a short line means a match at another K."
)


@dataclass(frozen=True)
class Options:
    """`replicate_run` names the comparison that the user asked to fit.

    If `replicate_k` is 0, each cohort is judged at its own suggested K.
    """

    replicate_by: str = ""
    replicate_level: str = ""
    replicate_run: str = ""
    replicate_k: Annotated[int, Meta(ge=0, le=1000)] = 0


def _levels(scene: Scene) -> dict[str, list[str]]:
    return scene.analysis.cached(split_columns, scene.analysis.table.metadata)


def _choices(scene: Scene) -> dict[str, str]:
    """Return the ways to form two cohorts.

    True replicates come first, because their topics should agree. Those of treatment arms or body
    sites need not.
    """
    analysis, subject = scene.analysis, scene.analysis.subject
    half = analysis.cached(first_half, analysis.table, subject).sum()
    can_halve = min(half, len(analysis.table.samples) - half) >= _LEAST_HALF
    replicates = [
        name
        for name in _levels(scene)
        if is_cohort(name) or (name == subject and scene.variable(name).nunique() == 2)
    ]
    choices = (
        {COLUMN + name: name for name in replicates}
        | ({_HALVES: "Random halves"} if can_halve else {})
        | {cohort_task.ROLE: "A second study"}
        | {COLUMN + name: name for name in _levels(scene)}
    )
    if scene.editable:
        return choices
    fitted = {_choice_of(column) for column, _ in _fitted(scene)}
    return {choice: words for choice, words in choices.items() if choice in fitted}


def _choice_of(column: str | None) -> str:
    if column is None:
        return cohort_task.ROLE
    return _HALVES if column == cohort_task.HALVES else COLUMN + column


def _fitted(scene: Scene) -> list[tuple[str | None, str | None]]:
    return cohort_task.fitted_comparisons(scene.analysis)


def fitted_views(scene: Scene) -> dict[str, dict[str, str]]:
    """The query that shows each fitted comparison, by what its sides are."""
    return {
        sides_text(column, level): {
            "replicate_by": _choice_of(column),
            "replicate_level": level or "",
        }
        for column, level in _fitted(scene)
    }


def _offered_levels(scene: Scene, column: str) -> list[str]:
    levels = _levels(scene)[column]
    return levels if scene.editable else [one for one in levels if (column, one) in _fitted(scene)]


def first_comparison(scene: Scene) -> tuple[str | None, str | None] | None:
    """The comparison that the owner's card opens on, or None if that needs a second study."""
    sides = _chosen(scene)
    return None if sides[0] is None else sides


def _choice(scene: Scene) -> str:
    asked, choices = scene.options(Options).replicate_by, _choices(scene)
    if asked in choices:
        return asked
    if cohort_task.ROLE in scene.analysis.attached and cohort_task.ROLE in choices:
        return cohort_task.ROLE
    return next(iter(choices), cohort_task.ROLE)


def _chosen(scene: Scene) -> tuple[str | None, str | None]:
    """The column and level in force, as `cohort_task.cohorts` takes them."""
    if not (choice := _choice(scene)).startswith(COLUMN):
        return cohort_task.HALVES if choice == _HALVES else None, None
    column, asked = choice.removeprefix(COLUMN), scene.options(Options).replicate_level
    levels = _offered_levels(scene, column)
    return column, asked if asked in levels else levels[0]


def _controls(scene: Scene) -> list[ui.Node]:
    (column, level), parts = _chosen(scene), SECOND.controls(scene)
    if scene.analysis.plan.imported:
        return parts
    if len(choices := _choices(scene)) > 1:
        reset = {"replicate_level": "", "replicate_k": ""}
        parts.append(ui.select("Sides", "replicate_by", choices, _choice(scene), **reset))
    if column and scene.variable(column).nunique() > 2:
        levels = {name: f"{name} vs the rest" for name in _offered_levels(scene, column)}
        parts.append(ui.select("Level", "replicate_level", levels, level))
    if len(ks := _fitted_ks(scene)) > 1:
        sizes = {"": "Each side's own K"} | {k: f"K = {k}" for k in ks}
        parts.append(ui.select("At", "replicate_k", sizes, scene.options(Options).replicate_k))
    return parts


def _fitted_ks(scene: Scene) -> list[int]:
    """Return the Ks at which the cohorts can be compared, or [] until both have been fitted."""
    with suppress(InputError):
        first, second = cohort_task.tasks(scene.analysis, *_chosen(scene))
        if all(task.name in scene.analysis.results for task in first + second):
            return sorted({task.params["k"] for task in first + second} - {1})
    return []


def _suits(scene: Scene) -> bool:
    """Visitors cannot start a comparison, so they are offered only those that were fitted."""
    return scene.editable or bool(_choices(scene))


def _draw(scene: Scene) -> Drawing:
    analysis, options, (column, level) = scene.analysis, scene.options(Options), _chosen(scene)
    cohort_task.check_refit(analysis)
    if not _suits(scene):
        raise InputError("No replication has been fitted for this analysis.")
    if (n := len(analysis.table.samples)) < MIN_SAMPLES:
        raise InputError(
            f"A study needs {MIN_SAMPLES} samples to be compared with another, and this one has "
            f"{n}. You can still compare its topics with known ones, below."
        )
    if column is None and cohort_task.ROLE not in analysis.attached:
        words = "Fit a second study alone, and see which of these topics it gives too."
        if _HALVES not in _choices(scene):
            words += f" This one is too small to compare its halves, which need {_LEAST_HALF} each."
        return Drawing(words, content=SECOND.invitation(scene))
    asked = cohort_task.tasks(analysis, column, level)[1][0].name
    if options.replicate_run != asked and not _fitted_ks(scene):
        a, b = cohort_task.cohorts(analysis, column, level)
        words = f"Fit {a.name} ({a.n_samples:,} samples) and {b.name} ({b.n_samples:,}) apart"
        if column == cohort_task.HALVES:
            whole = f", keeping each {analysis.subject} whole" if analysis.subject else ""
            words = f"Fit two random halves of the samples apart{whole}"
        button = ui.view_button("Fit both sides", "button primary", replicate_run=asked)
        words += ", and see which topics both give."
        return Drawing(words, content=html.Div(button, className="attach"))
    k = options.replicate_k if options.replicate_k > 1 else None
    result = cohort_task.replication(analysis, column, level, k)
    like = analysis.cached(result.counterparts, scene.alignment)
    result = analysis.cached(with_own_names, result, scene.alignment, analysis.plan.topic_names)
    colors = row_colors(result, scene.key, like)
    figure = figures.facing_flows(result, colors=colors, width=scene.pixels(1))
    content = [_list(result, colors), html.Small(_notes(scene, result))]
    finding, least = result.summary, min(one.n_samples for one in result.cohorts)
    if (most := least // SAMPLES_PER_TOPIC) < scene.model.n_fitted:
        finding += f" A side of {least} samples can show no more than {most} topics."
    hint = [html.Strong(finding, className="finding"), _HINT]
    caption = _caption(result, colors, column)
    return Drawing(hint, figure, lambda: _table(result), content, caption=caption)


def _caption(result: Replication, colors: dict[int, str], column: str | None) -> Caption:
    a, b = (
        f"{one.name} ({one.n_samples:,} samples, K = {k})"
        for one, k in zip(result.cohorts, result.ks, strict=True)
    )
    entries = [
        Entry(f"{row_letter(row.number)} · {name}: {result.verdict(row)}", colors[row.number])
        for row, name in zip(list[Any](result.paths.itertuples()), row_names(result), strict=True)
    ]
    title = "Replication of topics"
    title += f" across {column}" if column and column != cohort_task.HALVES else ""
    note = (
        f"{a} is on the left and {b} on the right. Each was fitted separately, and K increases "
        "towards the middle. Dotted lines are partial matches, and short ones are at another K."
    )
    return Caption(title, note, entries, ks=result.ks)


def _table(result: Replication) -> pd.DataFrame:
    """The rows, with their letters in the chart and each side's name before its columns."""
    frame = result.paths.copy()
    frame.insert(1, "letter", frame["number"].map(row_letter))
    for cohort, suffix in zip(result.cohorts, SUFFIXES, strict=True):
        first = next(i for i, name in enumerate(frame.columns) if name.endswith(suffix))
        frame.insert(first, f"side{suffix}", cohort.name)
    return frame


def _list(result: Replication, colors: dict[int, str]) -> ui.Node:
    a, b = (one.name for one in result.cohorts)

    def cells(row: Any) -> list[ui.Node]:
        topics = [
            "" if pd.isna(m) else [name, html.Small(f" ({prop:.0%} at {m})")]
            for name, m, prop in (
                (row.name_a, row.m_a, row.prop_a),
                (row.name_b, row.m_b, row.prop_b),
            )
        ]
        number = ui.swatched(row_letter(row.number), colors[row.number])
        bits = [f"{value:.2f}" if all(topics) else "" for value in (row.divergence, row.chance)]
        return [number, result.verdict(row), *topics, *bits]

    header = ["", "Verdict", f"In {a}", f"In {b}", "Divergence", "Nearest other topic"]
    rows = ui.table(header, map(cells, result.paths.itertuples()), numeric=(4, 5))
    return html.Div(rows, className="replicated")


def _notes(scene: Scene, result: Replication) -> str:
    (a, b), subject = result.cohorts, scene.analysis.subject
    notes = [
        "Each topic next to the middle was compared with the topics of every model of the other "
        "side. Divergence runs from 0 "
        f"(identical) to 1. A pair recurs if its divergence is under {RECURS:.0%} of that to the "
        "nearest other topic."
    ]
    if _chosen(scene)[0] is None:
        notes.append(
            f"Compared over {a.n_common:,} features in common, which hold {a.cover:.0%} of the "
            f"counts of {a.name} and {b.cover:.0%} of {b.name}."
        )
    if scene.model.held:
        notes.append("Held topics are not fitted, so they are not compared.")
    if shared := scene.analysis.cached(overlap, result.cohorts, subject):
        notes.append(f"Both sides hold {shared}, so they may not be independent.")
    notes.append(cohort_task.solver_note(scene.analysis, *_chosen(scene)))
    return " ".join(filter(None, notes))


REPLICATION = Card(
    "replication",
    "Does it replicate?",
    (*names(Options), "method", "model", "width"),
    _draw,
    _controls,
    span=6,
    callbacks=SECOND.register,
    suits=_suits,
)
