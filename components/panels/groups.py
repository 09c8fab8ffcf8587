"""Topics against the metadata: one column in a chart, and every column in a ranked list."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from dash import html

from alto_core import figures
from alto_core.analysis.export import association_table
from alto_core.errors import InputError
from alto_core.figures.key import captions, with_names
from alto_core.figures.shares import MAX_DOTS
from alto_core.insight import groups
from alto_core.insight.association import FALSE_DISCOVERY_RATE
from alto_core.insight.effects import MIN_SUBJECTS, explained
from alto_core.models.model import TopicModel
from alto_core.tables.column_types import is_quantity
from alto_core.tables.wording import counted

from .. import ui
from ..screen.cards import SELECTION, Card, Drawing
from ..screen.scene import Scene
from . import subjects

_ROWS = 25
_SMALL_GROUP = 5
_NO_GROUPS = "No metadata puts these samples in groups. Add a metadata file in Set-up."


@dataclass(frozen=True)
class Options:
    group_by: str = ""


def _column(scene: Scene) -> str:
    analysis, names = scene.analysis, subjects.other_columns(scene)
    if (asked := scene.options(Options).group_by) in names:
        return asked
    if not names or (frame := analysis.table.metadata) is None:
        return ""
    # Choose by the largest model, so that the chart keeps its column from one K to the next.
    return analysis.cached(_leading_column, analysis.models[-1], frame, names)


def _leading_column(model: TopicModel, frame: pd.DataFrame, names: list[str]) -> str:
    return groups.leading_column(model.gamma, frame[names])


def _observation_noun(scene: Scene) -> str:
    return "subject" if scene.analysis.subject else "sample"


def _share_controls(scene: Scene) -> list[ui.Node]:
    if not (names := subjects.other_columns(scene)):
        return []
    back = [ui.view_button("Show all topics", "quiet", topic="", versus="")] if scene.topic else []
    return [*back, ui.select("By", "group_by", {name: name for name in names}, _column(scene))]


def _draw_shares(scene: Scene) -> Drawing:
    if not (column := _column(scene)):
        raise InputError(_NO_GROUPS)
    values, topic, noun, width = (
        scene.variable(column),
        scene.topic,
        _observation_noun(scene),
        scene.pixels(0.5),
    )
    shares = groups.subject_shares(scene.model.gamma, values, subjects=subjects.labels(scene))
    means, numeric = groups.group_means(shares), is_quantity(values)
    finding = _finding(scene, column, means["n"])
    where = "range" if numeric else "group"
    if not topic:
        sizes = "" if numeric else " (its size in brackets)"
        hint = [finding, f"The average {noun} in each {where}{sizes}. Click a topic."]
        figure = figures.group_composition(means, scene.topics, column=column, width=width)
        return Drawing(hint, figure, lambda: with_names(means, scene.topics))
    words = f"Each dot is a {noun} in one {where}, and black is the mean with its 95% interval."
    if len(shares) > MAX_DOTS:
        words += f" Showing {MAX_DOTS:,} dots."
    hint = [finding, words]
    figure = figures.group_shares(shares, means, scene.topics, topic, column=column, width=width)

    def table() -> pd.DataFrame:
        rows = shares[topic].rename("share").reset_index()
        return with_names(rows.assign(k=topic), scene.topics)

    return Drawing(hint, figure, table)


def _finding(scene: Scene, column: str, sizes: pd.Series) -> ui.Node:
    gamma, values, k = scene.model.gamma, scene.variable(column), scene.topic
    part = explained(gamma[:, k - 1 : k] if k else gamma, values)
    amount = "almost none" if part < 0.005 else "almost all" if part > 0.995 else f"{part:.0%}"
    cause = f"A trend in {column}" if is_quantity(values) else column
    words = f"{cause} accounts for {amount} of the variation in {f'topic {k}' if k else 'topics'}"
    if scene.model.n_topics == 1:
        words = "With one topic, every group is the same"
    elif sizes.median() <= _SMALL_GROUP:
        least = f"{sizes.min()}–" if sizes.min() < sizes.max() else ""
        words += f", with only {least}{counted(sizes.max(), _observation_noun(scene))} a group"
    return html.Strong(f"{words}.", className="finding")


def _draw_associations(scene: Scene) -> Drawing:
    if not scene.columns:
        raise InputError(_NO_GROUPS)
    line = subjects.line(scene)
    try:
        found = association_table(scene.analysis, scene.model.name)
    except InputError as error:
        # The subject column may have caused the error, so keep showing the control that sets it.
        return Drawing(content=[line, html.P(str(error), className="empty")])
    few = f"A test needs {MIN_SUBJECTS} {_observation_noun(scene)}s on each side"
    hint = f"{few}, so these differences are only described. Click a row."
    notes = ["Each column is tested separately, so its effect may be due to a related column."]
    if tests := found["q"].count():
        hint = (
            f"{(found['q'] <= FALSE_DISCOVERY_RATE).sum()} of {tests:,} tests passed at a "
            f"{FALSE_DISCOVERY_RATE:.0%} false-discovery rate (bold). Click a row."
        )
        if found["low"].head(_ROWS).isna().any():
            notes.append(f"{few}.")
    if len(found) > _ROWS:
        notes.append(f"Showing the first {_ROWS}; the exported table has all.")
    # List a large difference that cannot be tested above the tests that were not significant.
    leads = (found["q"] <= FALSE_DISCOVERY_RATE) | (found["p"].isna() & (found["explained"] > 0.5))
    listed = pd.concat([found[leads], found[~leads]])
    content = [line, _association_rows(scene, listed.head(_ROWS)), html.Small(" ".join(notes))]
    return Drawing(hint, table=lambda: found, content=content)


def _association_rows(scene: Scene, found: pd.DataFrame) -> ui.Node:
    names, colors = captions(scene.topics), scene.topics["color"].tolist()
    chosen = scene.topic, _column(scene)

    def button(row: Any) -> ui.Node:
        compared = f"{row.column}: {row.contrast}"
        q, detail = "too few", None
        if pd.notna(row.low):
            q = "<0.001" if row.q < 0.001 else f"{row.q:.{3 if row.q < 0.1 else 2}f}"
            detail = f"95% interval {row.low:+.1f} to {row.high:+.1f}; {row.design}, n = {row.n:,}"
        cells = [
            ui.swatched(names[row.k - 1], colors[row.k - 1]),
            html.Span(compared, title=compared),
            html.Span(f"{row.effect:+.1f}".replace("-", "−"), title=detail),
            html.Span(q),
        ]
        view = {"model": row.m, "topic": row.k, "versus": "", "group_by": row.column}
        style = "found" if row.q <= FALSE_DISCOVERY_RATE else ""
        return ui.view_button(cells, style, (row.k, row.column) == chosen, **view)

    head = html.Div([html.Span(words) for words in ("Topic", "Comparison", "% points", "q")])
    return html.Div([head, *map(button, found.itertuples())], className="associations")


GROUP_SHARES = Card(
    "group-shares",
    "Topics by group",
    (*SELECTION, "group_by", "width"),
    _draw_shares,
    _share_controls,
)
ASSOCIATIONS = Card(
    "associations",
    "Associations",
    (*SELECTION, "group_by"),
    _draw_associations,
    lambda _: [ui.action_store(subjects.ACTION_STORE)],
    callbacks=subjects.register,
)
