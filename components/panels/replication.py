"""Does it replicate? Two sets of samples fitted apart, and the paths that both give."""

from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd
from dash import html
from msgspec import Meta

from alto_core import figures
from alto_core.figures.facing import row_colors, row_letter
from alto_core.insight.metadata import grouping_columns
from alto_core.insight.recurrence import RECURS
from alto_core.insight.replication import Replication
from alto_core.insight.sides import SAMPLES_PER_TOPIC, likely_cohort, overlap, usable_levels
from alto_core.workspace.tasks import side

from .. import ui
from ..screen.cards import Card, Drawing
from ..screen.scene import COLUMN, Scene
from ..screen.view import names
from .attach import Attachment

SECOND = Attachment(
    side.ROLE,
    "Drop a second study's counts, with its taxonomy",
    check=lambda table, analysis: side.with_second(analysis, table),
)
_MAX_LEVELS = 30
_HINT = (
    "Each side was fitted alone, and K rises towards the middle. Full colour recurs at that K, "
    "pale does not quite, and black is on one side only. Click a K to judge both sides there."
)


@dataclass(frozen=True)
class Options:
    """`replicate_run` names the sides that the user asked to fit. A K of 0 is each side's own."""

    replicate_by: str = ""
    replicate_level: str = ""
    replicate_run: str = ""
    replicate_k: Annotated[int, Meta(ge=0, le=1000)] = 0


def _levels(scene: Scene) -> dict[str, list[str]]:
    """The columns that can part the samples, with their levels. Cohorts and sites come first."""
    frame, subject = scene.analysis.table.metadata, scene.analysis.subject
    if frame is None:
        return {}

    def make() -> dict[str, list[str]]:
        columns = grouping_columns(frame, subject)
        columns.sort(key=lambda name: not likely_cohort(name))
        few = (name for name in columns if frame[name].nunique() <= _MAX_LEVELS)
        return {name: levels for name in few if (levels := usable_levels(frame[name]))}

    return scene.analysis.remember(("side levels", subject), make)


def _choices(scene: Scene) -> dict[str, str]:
    return {COLUMN + name: name for name in _levels(scene)} | {side.ROLE: "A second study"}


def _chosen(scene: Scene) -> tuple[str | None, str | None]:
    """The column and level in force, or neither for a second study."""
    options, choices = scene.options(Options), _choices(scene)
    default = side.ROLE if side.ROLE in scene.analysis.attached else next(iter(choices))
    choice = options.replicate_by if options.replicate_by in choices else default
    if choice == side.ROLE:
        return None, None
    levels = _levels(scene)[choices[choice]]
    return choices[
        choice
    ], options.replicate_level if options.replicate_level in levels else levels[0]


def _controls(scene: Scene) -> list[ui.Node]:
    (column, level), parts = _chosen(scene), SECOND.controls(scene)
    if scene.options(Options).replicate_k > 1:
        parts.append(ui.view_button("Back to the suggested K", "quiet", replicate_k=""))
    if _levels(scene):
        value = side.ROLE if column is None else COLUMN + column
        reset = {"replicate_level": "", "replicate_k": ""}
        parts.append(ui.select("Sides", "replicate_by", _choices(scene), value, **reset))
    if column is not None and scene.variable(column).nunique() > 2:
        levels = {name: f"{name} against the rest" for name in _levels(scene)[column]}
        parts.append(ui.select("Level", "replicate_level", levels, level))
    return parts


def _draw(scene: Scene) -> Drawing:
    analysis, options, (column, level) = scene.analysis, scene.options(Options), _chosen(scene)
    side.check_refit(analysis)
    if column is None and side.ROLE not in analysis.attached:
        words = "Fit a second study alone, and see which of these topics it gives too."
        return Drawing(words, content=SECOND.invitation(scene))
    first, second = side.units(analysis, column, level)
    asked = second[0].name
    if options.replicate_run != asked and any(
        u.name not in analysis.results for u in first + second
    ):
        a, b = (f"{s.name} ({s.n_samples:,} samples)" for s in side.sides(analysis, column, level))
        button = ui.view_button("Fit both sides", "button primary", replicate_run=asked)
        words = f"Fit {a} and {b} apart, and see which topics both of them give."
        return Drawing(words, content=html.Div(button, className="attach"))
    k = options.replicate_k if options.replicate_k > 1 else None
    result = side.replication(analysis, column, level, k)
    colors = _colors(scene, result)
    figure = figures.facing_flows(result, colors=colors, width=scene.pixels(1))
    content = [_list(result, row_colors(result, colors)), html.Small(_notes(scene, result))]
    hint = [html.Strong(result.summary, className="finding"), _HINT]
    return Drawing(hint, figure, lambda: result.paths, content)


def _colors(scene: Scene, result: Replication) -> dict[int, str]:
    """Rows take the colours that their topics have in the flow above."""
    last = scene.analysis.models[-1]
    like = scene.analysis.remember(("counterparts", result), lambda: result.counterparts(last))
    colors = scene.key["color"][scene.key["m"] == last.name].tolist()
    return {number: colors[k - 1] for number, k in like.items()}


def _list(result: Replication, colors: dict[int, str]) -> ui.Node:
    a, b = (one.name for one in result.sides)

    def cells(row: Any) -> list[ui.Node]:
        verdict = {
            "recurs": f"Recurs up to K = {row.up_to_k}",
            "partly": "Partly matched",
            "one side": f"Only in {b if pd.isna(row.k_a) else a}",
            "not comparable": "Too few features in common",
        }[row.verdict]
        topics = [
            "" if pd.isna(m) else f"{name} ({prop:.0%} of {m})"
            for name, m, prop in (
                (row.name_a, row.m_a, row.prop_a),
                (row.name_b, row.m_b, row.prop_b),
            )
        ]
        number = html.Span(row_letter(row.number), style={"borderColor": colors[row.number]})
        bits = [f"{value:.2f}" * all(topics) for value in (row.divergence, row.chance)]
        return [number, verdict, *topics, *bits]

    header = ["", "Verdict", f"In {a}", f"In {b}", "Divergence", "By chance"]
    rows = ui.table(header, map(cells, result.paths.itertuples()), numeric=(4, 5))
    return html.Div(rows, className="replicated")


def _notes(scene: Scene, result: Replication) -> str:
    (a, b), subject = result.sides, scene.analysis.subject
    notes = [
        f"{a.name} is judged at K = {result.ks[0]} and {b.name} at K = {result.ks[1]}, each "
        "against all models of the other. A topic recurs when its divergence from its match is "
        f"under {RECURS:.0%} of chance: how near either comes to another topic of their models."
    ]
    if _chosen(scene)[0] is None:
        notes.append(
            f"Compared over {a.n_common:,} features in common, which hold {a.cover:.0%} of the "
            f"counts of {a.name} and {b.cover:.0%} of {b.name}."
        )
    for one, topics in zip(result.sides, result.topics, strict=True):
        if one.n_samples // SAMPLES_PER_TOPIC < max(scene.analysis.plan.ks):
            notes.append(f"{one.name} has samples enough for K = {topics['k'].max()} at most.")
    shared = scene.analysis.remember(
        ("overlap", result.sides, subject), lambda: overlap(result.sides, subject)
    )
    if shared:
        notes.append(f"Both sides hold {shared}, so they may not be independent.")
    return " ".join(notes)


REPLICATION = Card(
    "replication",
    "Does it replicate?",
    (*names(Options), "method", "width"),
    _draw,
    _controls,
    span=6,
    callbacks=SECOND.register,
)
