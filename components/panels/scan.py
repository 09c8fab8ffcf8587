"""Every topic against every metadata column, in a ranked list."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from dash import html

from alto_core.analysis import answers
from alto_core.errors import InputError
from alto_core.figures.effects import effect_text, p_text
from alto_core.figures.key import captions
from alto_core.insight.association import FALSE_DISCOVERY_RATE
from alto_core.insight.effects import MIN_SUBJECTS
from alto_core.tables.wording import counted

from .. import ui
from ..screen.cards import SELECTION, Card, Drawing
from ..screen.scene import Scene
from . import question

_ROWS = 25
_HEAD = "Topic", "Comparison", "Points (95% interval)", "q"


@dataclass(frozen=True)
class Options:
    scan: bool = False


def _controls(scene: Scene) -> list[ui.Node]:
    if scene.options(Options).scan:
        return [ui.view_button("Hide", "quiet", scan="")]
    return [ui.view_button("Scan all columns", "quiet", scan="true")]


def _draw(scene: Scene) -> Drawing:
    if not (asked := question.shown(scene)).column:
        raise InputError(answers.NO_GROUPS)

    def table() -> pd.DataFrame:
        return answers.association_table(scene.analysis, scene.model.name, asked)

    if not scene.options(Options).scan and scene.is_live:
        return Drawing("To look for leads, test every topic against every column.", table=table)
    found, noun = table(), "subject" if scene.analysis.subject else "sample"
    few, notes = f"A test needs {MIN_SUBJECTS} {noun}s on each side", []
    hint = f"{few}, so these differences are only described. Click a row."
    is_found = found["q"] <= FALSE_DISCOVERY_RATE
    if tests := found["q"].count():
        hint = (
            f"Every topic against {counted(found['column'].nunique(), 'column')}"
            f"{asked.conditions}: {is_found.sum()} of {tests:,} tests passed at a "
            f"{FALSE_DISCOVERY_RATE:.0%} false-discovery rate (bold). Click a row."
        )
        if found["low"].head(_ROWS).isna().any():
            notes.append(f"{few}.")
    if (found["vanishes_with"] != "").any():
        notes.append("Where a finding vanishes, the data may not tell which column matters.")
    if len(found) > _ROWS:
        notes.append(f"Showing the first {_ROWS}; the exported table has all.")
    copies = found[found["same_as"] != ""].drop_duplicates("column")
    if len(copies):
        pairs = "; ".join(f"{row.same_as} (as {row.column})" for row in copies.itertuples())
        notes.append(f"Left out as duplicates: {pairs}.")
    # List a large difference that cannot be tested above the tests that were not significant.
    is_large = (found["explained"] > 0.5) & (found["n"] > found["n"].max() / 2)
    leads = is_found | (found["p"].isna() & is_large)
    listed = pd.concat([found[leads], found[~leads]]).head(_ROWS)
    content = [_rows(scene, listed, asked.column), html.Small(" ".join(notes))]
    return Drawing(hint, table=table, content=content)


def _rows(scene: Scene, found: pd.DataFrame, column: str) -> ui.Node:
    names, colors = captions(scene.topics), scene.topics["color"].tolist()

    def button(row: Any) -> ui.Node:
        compared = f"{row.column}: {row.contrast}"
        q = p_text("q", row.q).lstrip("q= ") if pd.notna(row.low) else "too few"
        cells = [
            ui.swatched(names[row.k - 1], colors[row.k - 1]),
            html.Span(compared, title=compared),
            html.Span(effect_text(row), title=f"{row.design}, n = {row.n:,}"),
            html.Span(q),
            html.Span(row.vanishes_with, title=row.vanishes_with),
        ]
        view = {"model": row.m, "topic": row.k, "versus": "", "group_by": row.column}
        style = "found" if row.q <= FALSE_DISCOVERY_RATE else ""
        return ui.view_button(cells, style, (row.k, row.column) == (scene.topic, column), **view)

    vanishes = "Vanishes if adjusted for" if (found["vanishes_with"] != "").any() else ""
    head = html.Div([html.Span(words) for words in (*_HEAD, vanishes)])
    return html.Div([head, *map(button, found.itertuples())], className="associations")


ASSOCIATIONS = Card(
    "associations", "All columns", (*SELECTION, *question.FIELDS, "scan"), _draw, _controls, span=6
)
