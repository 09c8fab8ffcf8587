"""What the set-up screen says about the files: how they were read, or why they could not be."""

from typing import Any

import numpy as np
from dash import html

from alto_core import figures
from alto_core.errors import AmbiguousInput, InputError, NoCounts
from alto_core.tables.annotations.parsing import about
from alto_core.tables.retype import undecided_dates
from alto_core.tables.table import CountTable, Match, Reading
from alto_core.tables.wording import counted, listed
from alto_core.workspace.storage.record import Draft

from .. import ui
from . import setup_files

_CORNER = 4
_MOVABLE = 300


def layout(table: CountTable, draft: Draft, *, is_waiting: bool = False) -> list[ui.Node]:
    """`is_waiting` says that the analysis has another table until Run is pressed."""
    reading = table.reading or Reading("")
    depth = np.median(table.depths)
    facts = {
        "Samples": f"{len(table.samples):,}",
        table.feature_noun[0].upper() + table.feature_noun[1:]: f"{len(table.features):,}",
        "Median depth": f"{depth:,.0f}" if depth >= 1000 else f"{depth:.4g}",
        "Non-zero cells": f"{table.counts.nnz / np.prod(table.counts.shape, dtype=float):.1%}",
    }
    # Several files of one role each have their own result, in the list of files.
    found = [file.found for file in draft.table_files]
    titles = {"metadata": "Metadata", "taxonomy": "Taxonomy" if table.ranks else "Annotation"}
    matches = [
        _match(titles[role], noun, getattr(reading, f"{role}_match"), is_waiting)
        for role, noun in (("metadata", "samples"), ("taxonomy", "features"))
        if found.count(role) < 2
    ]
    # The form asks about these dates, and knows whether the user has answered.
    asked = tuple(map(about, undecided_dates(table)))
    notes = [note for note in table.notes if not note.startswith(asked)]
    lines = [*filter(None, matches), *map(html.Li, notes)]
    histogram = (
        ui.graph("depths", figures.depth_histogram(table.depths)) if table.counts.nnz else None
    )
    return [
        setup_files.layout(draft),
        html.Dl(
            [html.Div([html.Dt(name), html.Dd(value)]) for name, value in facts.items()],
            className="facts",
        ),
        html.Div(histogram, className="histogram"),
        _corner(table),
        _corrections(table, reading, draft) if draft.base is None else None,
        html.Ul(lines, className="notes"),
    ]


def problem(error: InputError, draft: Draft) -> list[ui.Node]:
    if not isinstance(error, AmbiguousInput):
        words, files = str(error), draft.table_files
        if draft.model_files and not files:
            words = "These are models. Alto also needs the count table that they were fitted to."
        is_beside_file = any(file.is_faulty for file in files)
        notice = None if is_beside_file else ui.notice(words, "error" if files else "question")
        is_guess = isinstance(error, NoCounts) and error.is_guess
        return [setup_files.layout(draft), notice, _overrule() if is_guess else None]
    answers = [
        _change(words[0].upper() + words[1:], "button", **{error.option: value})
        for value, words in error.choices.items()
    ]
    question = ui.notice(
        [html.Strong(error.question), html.Div(answers, className="buttons")], "question"
    )
    return [setup_files.layout(draft), question, ui.table([], error.preview)]


def _overrule() -> ui.Node:
    sides = [_change(f"Samples are in {side}", samples_in=side) for side in ("rows", "columns")]
    return html.Div([html.Span("Are these counts after all?"), *sides], className="corrections")


def totals(table: CountTable, prepared: CountTable) -> list[ui.Node]:
    """What is left of a table after its preparation."""
    steps = [html.Li(note) for note in prepared.notes[len(table.notes) :]]
    return [
        html.Strong(prepared.size),
        f", {prepared.depths.sum():,.0f} counts",
        html.Ul(steps, className="notes"),
    ]


def _change(label: ui.Node, style: str = "quiet", **change: Any) -> ui.Node:
    return ui.action(label, "draft-change", change, style)


def _corner(table: CountTable) -> ui.Node:
    # The true corner of a very sparse table would show nothing but zeros.
    columns = np.arange(min(_CORNER, len(table.features)))
    if not table.counts[:_CORNER, :_CORNER].nnz:
        columns = np.argsort(-table.totals, kind="stable")[:_CORNER]
    values = table.counts[:_CORNER][:, columns].toarray()
    rows = [
        [sample, *(f"{value:,.0f}" if value % 1 == 0 else f"{value:.4g}" for value in row)]
        for sample, row in zip(table.samples[:_CORNER], values, strict=True)
    ]
    return ui.table(["Sample", *table.labels[columns]], rows, numeric=range(1, _CORNER + 1))


def _corrections(table: CountTable, reading: Reading, draft: Draft) -> ui.Node:
    """The ways in which the user can overrule the reader."""
    other = "columns" if reading.samples_in == "rows" else "rows"
    parts = [html.Span(f"{reading.format}, with samples in {reading.samples_in}.")]
    if reading.can_flip:
        parts.append(
            _change("Swap samples and features", samples_in=other, as_metadata=[], as_features=[])
        )
    if len(reading.parts) > 1:
        choices = [_change(part, "", part=part) for part in reading.parts if part != reading.part]
        parts.append(ui.menu(f"Read another part than {reading.part}", choices, "quiet"))
    if reading.can_flip:
        parts.append(ui.menu("Move columns", _moves(table, reading, draft), "quiet"))
    return html.Div(parts, className="corrections")


def _moves(table: CountTable, reading: Reading, draft: Draft) -> list[ui.Node]:
    def move(name: str, to: str, away: str) -> ui.Node:
        options = draft.reading
        change = {
            to: [*getattr(options, to), name],
            away: [other for other in getattr(options, away) if other != name],
        }
        return _change(
            [labels.get(name, name)[:60], html.Small(f"Move to the {to.removeprefix('as_')}")],
            "",
            **change,
        )

    # A stray column, such as Age, stands at one end of a wide table.
    names, labels = table.features, dict(zip(table.features, table.labels, strict=True))
    ends = names if len(names) <= _MOVABLE else names[:20].append(names[-20:])
    return [move(name, "as_features", "as_metadata") for name in reading.moved] + [
        move(name, "as_metadata", "as_features") for name in ends
    ]


def _match(title: str, noun: str, match: Match | None, is_waiting: bool) -> ui.Node:
    if match is None:
        return None
    total = match.matched + len(match.only_in_table)
    column = f" by “{match.column}”" if match.column else ""
    words: list[ui.Node] = [f"{title} matches {match.matched:,} of {total:,} {noun}{column}."]
    if is_waiting:
        words.append(" Run applies it.")
    for ids, where in (
        (match.only_in_table, "the table"),
        (match.only_in_file, f"the {title.lower()}"),
    ):
        if ids:
            heading = html.Summary(f"{counted(len(ids), 'ID')} only in {where}")
            words.append(html.Details([heading, listed(ids, 200)]))
    return html.Li(
        words, className="warning" if match.only_in_table else "" if is_waiting else "good"
    )
