"""What the set-up screen says about the files: how they were read, or why they could not be."""

import numpy as np
from dash import html

from alto_core import figures
from alto_core.analysis.plan import ReadOptions
from alto_core.errors import AmbiguousInput, InputError, NoCounts, ReaderDied
from alto_core.insight.share_notes import held_notes, shares_note
from alto_core.storage.record import Draft
from alto_core.tables.metadata.parsing import about
from alto_core.tables.retype import undecided_dates
from alto_core.tables.table import CountTable, Match, Reading
from alto_core.tables.wording import counted, listed, number_text

from .. import ui
from ..reading_questions import question
from . import setup_files, setup_sheet


def layout(
    table: CountTable, draft: Draft, *, is_waiting: bool = False, before: ReadOptions | None = None
) -> list[ui.Node]:
    """The summary of a table that was read without error.

    `is_waiting` is true if the analysis keeps using another table until Run is pressed. `before`
    holds the read options from before the last correction, which Undo restores.
    """
    reading = table.reading or Reading("")
    depth = np.median(table.depths)
    statistics = {
        table.worded("Samples"): f"{len(table.samples):,}",
        table.feature_noun[0].upper() + table.feature_noun[1:]: f"{len(table.features):,}",
        f"Median {table.total_noun}": number_text(depth, 4, grouped=True),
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
    histogram = None
    if table.counts.nnz:
        nouns = {"noun": table.total_noun, "row": table.worded("sample")}
        histogram = ui.graph("depths", figures.depth_histogram(table.depths, **nouns))
    return [
        setup_files.layout(draft),
        html.Dl(
            [html.Div([html.Dt(name), html.Dd(value)]) for name, value in statistics.items()],
            className="facts",
        ),
        html.Div(histogram, className="histogram"),
        setup_sheet.of_table(table, draft, before),
        html.Ul(lines, className="notes"),
    ]


def problem(error: InputError, draft: Draft, before: ReadOptions | None = None) -> list[ui.Node]:
    sheet = setup_sheet.of_error(error, draft, before)
    if isinstance(error, AmbiguousInput):
        return [setup_files.layout(draft), question(error, setup_sheet.change), sheet]
    words, files = str(error), draft.table_files
    if draft.model_files and not (files or draft.base or isinstance(error, ReaderDied)):
        words = "These are models. Alto also needs the count table that they were fitted to."
    is_beside_file = any(file.is_faulty for file in files)
    notice = None if is_beside_file else ui.notice(words, "error" if files else "question")
    is_guess = isinstance(error, NoCounts) and error.is_guess
    return [
        setup_files.layout(draft),
        notice,
        _read_as_counts_buttons() if is_guess else None,
        sheet,
    ]


def _read_as_counts_buttons() -> ui.Node:
    sides = [
        setup_sheet.change(f"Samples are in {side}", {"samples_in": side})
        for side in ("rows", "columns")
    ]
    return html.Div([html.Span("Are these counts after all?"), *sides], className="corrections")


def totals(table: CountTable, prepared: CountTable, hold: tuple[str, ...]) -> list[ui.Node]:
    """What is left of a table after its preparation, and how much of it is held."""
    notes = [
        *prepared.notes[len(table.notes) :],
        *held_notes(prepared, hold),
        shares_note(prepared),
    ]
    steps = [html.Li(note) for note in notes if note]
    return [
        html.Strong(prepared.size),
        f", {prepared.depths.sum():,.0f} counts",
        html.Ul(steps, className="notes"),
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
