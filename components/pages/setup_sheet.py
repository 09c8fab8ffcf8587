"""The sheet as it was read, and the ways to correct it. `assets/sheet.js` draws the grid."""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from dash import html

from alto_core.analysis.plan import ReadOptions
from alto_core.errors import InputError
from alto_core.storage.record import Draft
from alto_core.tables.preparation import Preparation
from alto_core.tables.preview import Line, Preview
from alto_core.tables.table import CountTable, Reading
from alto_core.tables.words import word_filters

from .. import ui

_CORNER = 4


def change(label: ui.Node, payload: dict[str, Any], style: str = "quiet", **more: Any) -> ui.Node:
    return ui.action(label, "draft-change", payload, style, **more)


def of_table(table: CountTable, draft: Draft, before: ReadOptions | None) -> ui.Node:
    """The preview of a table that was read, with controls to correct the reading.

    A table from a .alto file or an example has no uploaded file, so it cannot be corrected.
    """
    reading = table.reading or Reading("")
    has_files = draft.base is None
    if reading.sheet:
        grid = _grid(reading.sheet, draft.reading if has_files else None)
    else:
        can_move = has_files and reading.can_flip
        grid = _grid(_corner(table), draft.reading if can_move else None, has_positions=False)
    controls = [*_whole_sheet(reading), *_undo(draft.reading, before)] if has_files else []
    return _section(grid, controls)


def of_error(error: InputError, draft: Draft, before: ReadOptions | None) -> ui.Node:
    # Corrections go to the count file, so another file's sheet is only shown.
    counts = [file for file in draft.table_files if file.holds_counts]
    is_about_counts = not any(file.is_faulty and file not in counts for file in draft.table_files)
    can_correct = draft.base is None and (is_about_counts or not counts)
    if error.sheet and error.sheet.cells:
        grid = _grid(error.sheet, draft.reading if can_correct else None)
    else:
        grid = ui.table([], cells) if (cells := getattr(error, "preview", None)) else None
    return _section(grid, _undo(draft.reading, before) if can_correct else [])


def _section(grid: ui.Node, controls: list[ui.Node]) -> ui.Node:
    if grid is None and not controls:
        return None
    below = html.Div(controls, className="corrections") if controls else None
    return html.Div([grid, below], className="sheet")


def _whole_sheet(reading: Reading) -> list[ui.Node]:
    other = "columns" if reading.samples_in == "rows" else "rows"
    parts = [html.Span(f"{reading.format}, with samples in {reading.samples_in}.")]
    if reading.text:
        parts = [html.Span("Each row is a document, and each column a word.")]
        others = [name for name in reading.text_columns if name != reading.text]
        choices = [change(f"Count the words in {name}", {"text": name}, "") for name in others]
        choices.append(change("Read it as a table of counts", {"text": ""}, ""))
        parts.append(ui.menu("Read it another way", choices, "quiet"))
    if reading.can_flip:
        parts.append(change("Swap samples and features", {"samples_in": other}))
    if len(reading.parts) > 1:
        choices = [change(p, {"part": p}, "") for p in reading.parts if p != reading.part]
        parts.append(ui.menu(f"Read another part than {reading.part}", choices, "quiet"))
    return parts


def _undo(now: ReadOptions, before: ReadOptions | None) -> list[ui.Node]:
    untouched = ReadOptions(roles=now.roles)
    buttons = []
    if before and before != now:
        buttons.append(change("Undo", {"undo": asdict(before)}))
    if untouched not in (now, before):
        buttons.append(change("Undo all corrections", asdict(untouched)))
    return buttons


def _grid(sheet: Preview, options: ReadOptions | None, *, has_positions: bool = True) -> ui.Node:
    """The element that `assets/sheet.js` draws the grid in.

    Without `options` the grid is read-only. With `has_positions=False`, corrections can refer to
    rows and columns only by name, not by their position in the file.
    """

    def side(noun: str, lines: tuple[Line, ...], names: tuple[str, ...], roles: Any) -> Any:
        pairs = enumerate(zip(names, sheet.addresses[noun], strict=True), 1)
        return {
            "lines": list(map(asdict, lines)),
            "names": names if options else [],
            "roles": roles if options else {},
            "byPosition": [n for n, (name, address) in pairs if options and name != address],
        }

    data = {
        "row": side("row", sheet.rows, sheet.row_names, sheet.row_roles),
        "column": side("column", sheet.columns, sheet.column_names, sheet.column_roles),
        "cells": sheet.cells,
        "shape": dict(zip(("row", "column"), sheet.shape, strict=True)),
        "canCorrect": options is not None,
        "hasPositions": has_positions,
        "chosen": [*options.as_metadata, *options.as_features, *options.ignore] if options else [],
    }
    return html.Div(id="sheet", **ui.attributes(data_sheet=json.dumps(data, ensure_ascii=False)))


def _telling_words(table: CountTable) -> np.ndarray:
    """The first documents' commonest words, with those that the default filters remove last."""
    masks = [kept for kept, _ in word_filters(table.counts, table.features, Preparation())]
    order = np.lexsort((-table.counts[:_CORNER].sum(axis=0), ~np.all(masks, axis=0)))
    return np.sort(order[:_CORNER])


def _corner(table: CountTable) -> Preview:
    """A preview of the first samples and features, for a table stored without its sheet."""
    # If the first cells are all zero, show the most abundant features instead.
    places = np.arange(min(_CORNER, len(table.features)))
    if table.is_text:
        places = _telling_words(table)
    elif not table.counts[:_CORNER, :_CORNER].nnz:
        places = np.sort(np.argsort(-table.totals, kind="stable")[:_CORNER])
    values = table.counts[:_CORNER][:, places].toarray()
    samples = table.samples[:_CORNER]
    cells = (
        (sample, *(f"{value:.0f}" if value % 1 == 0 else f"{value:.4g}" for value in row))
        for sample, row in zip(samples, values, strict=True)
    )
    names = Line(0, "", "names")
    rows = (names, *(Line(i, name, "counts") for i, name in enumerate(samples, 1)))
    columns = (names, *(Line(j + 1, table.features[j], "counts") for j in places.tolist()))
    # Columns that were moved to the metadata can be found, and moved back.
    moved = table.reading.moved if table.reading else ()
    features = (*table.features, *moved)
    shape = len(table.samples), len(features)
    sheet = Preview(rows, columns, ((table.worded("Sample"), *table.labels[places]), *cells), shape)
    roles = dict.fromkeys(range(len(table.features) + 1, len(features) + 1), "metadata")
    return replace(sheet, row_names=tuple(table.samples), column_names=features, column_roles=roles)
