"""The first step of reading: guess a layout. The user's corrections are applied afterwards."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...tables import ids
from ...tables.wording import quoted
from ..block import Block, Request, choose
from ..vocabulary import LEFTOVER, TOTAL
from .dialects import PLAIN, Dialect, find_dialect, key
from .grid import Grid
from .id_column import find_ids
from .lookalikes import refuse_descriptions, refuse_reports
from .masks import BLANK, TEXT, in_use, text_columns, text_rows
from .names import UNLIKE, by_name, informative_names, odd_names, unnamed
from .orientation import describes_samples, find_orientation
from .profiles import counters_and_strata, one_rank
from .roles import CHOSEN, Finding, Layout, Lines, Mark
from .totals import digest, find_fractions, find_totals, named_totals, unlike_samples

FORMAT = Mark("metadata", "the format says so")
_STRANDS = ("unstranded", "forward", "reverse")


def guess_layout(grid: Grid, request: Request = Request()) -> Layout:  # noqa: B008 (it is frozen)
    """What each row and column is. The roles that the user gave are not used here."""
    dialect = find_dialect(grid.names)
    refuse_reports(grid, dialect)
    header = grid.header.start if grid.header.names else 0
    layout = Layout(*in_use(grid), dialect.name, header=header, notes=grid.notes)
    layout = _mark_ids_and_text(grid, _one_label(grid, layout, dialect, request), dialect, request)
    layout = _one_strand(layout, request)
    corner = grid.names[layout.id_columns[0]] if layout.id_columns else ""
    layout = _bar_plot_metadata(layout) if corner == "index" else layout
    rows, columns = layout.rows, layout.columns
    annotation_vote = describes_samples(_texts(grid, layout)) - describes_samples(
        pd.DataFrame(columns=rows.names[rows.having("metadata")])
    )
    fixed = layout.samples_in or dialect.samples_in
    side = request.samples_in or fixed or find_orientation(layout, corner, annotation_vote, request)
    layout = replace(layout, samples_in=side, can_flip=not fixed)
    if dialect is PLAIN and not (request.samples_in or request.as_features or request.is_counts):
        refuse_descriptions(grid, layout)
    if request.header == 0:  # The user has said that the first row is counts.
        first = [rows.counts.argmax()], Mark("counts", CHOSEN)
        layout = replace(layout, rows=rows.marked([first]))
    if request.is_one_sample:  # The rows are judged once the files are merged.
        found = by_name(columns, informative_names(columns, rows), are_features=False)
        return replace(layout, columns=columns.marked((where, FORMAT) for where, _ in found))
    return _mark_non_counts(grid.numbers, layout, request, grid.blanks(rows.counts, columns.counts))


def guess_matrix(block: Block, request: Request) -> Layout:
    """The layout of a matrix, which has no titles or text. Most formats hold nothing but counts."""
    layout = plain_layout(block)
    annotation_vote = 0
    if not (side := request.samples_in or block.samples_in):
        annotation_vote = describes_samples(block.row_data) - describes_samples(block.column_data)
    layout = replace(
        layout, samples_in=side or find_orientation(layout, "", annotation_vote, request)
    )
    blanks = tuple(np.zeros(size, int) for size in block.values.shape)
    return _mark_non_counts(block.values, layout, request, None if block.samples_in else blanks)


def plain_layout(block: Block) -> Layout:
    """Every row and column as counts."""
    rows, columns = (
        Lines(noun, np.full(n, "", object), is_named=False)
        if names is None
        else Lines(noun, names.to_numpy(object))
        for noun, names, n in zip(
            ("row", "column"), (block.rows, block.columns), block.values.shape, strict=True
        )
    )
    known = (block.format, block.samples_in, block.samples_in is None)
    return Layout(rows, columns, *known, part=block.part, parts=block.parts, notes=block.notes)


def _mark_non_counts(values: Any, layout: Layout, request: Request, blanks: Any) -> Layout:
    """Mark the numeric rows and columns that are not counts.

    `blanks` has the number of blank cells in each row and in each column. It is None for a format
    that fixes its own layout, where only counters, strata, other ranks and totals that are named as
    such are looked for. Otherwise all names and values are examined.
    """
    if not layout.samples_in or not (layout.rows.counts.any() and layout.columns.counts.any()):
        return layout
    order = slice(None, None, 1 if layout.samples_in == "columns" else -1)
    features, samples = [layout.rows, layout.columns][order]
    values = values if layout.samples_in == "columns" else values.T
    features = features.marked(counters_and_strata(features))
    layout, features = one_rank(values, layout, features, samples, request.part)
    if blanks is None:
        features = _mark_named_totals(values, features, samples)
        samples = _mark_named_totals(values.T, samples, features)
    elif features.counts.any():
        features, samples = _mark_by_evidence(values, features, samples, blanks[order])
    # A line of metadata among the samples has a value for each feature, so it is taxonomy.
    renamed = {i: samples.marks[i]._replace(role="taxonomy") for i in samples.having("metadata")}
    rows, columns = [features, replace(samples, marks={**samples.marks, **renamed})][order]
    return replace(layout, rows=rows, columns=columns)


def _mark_named_totals(values: Any, lines: Lines, others: Lines) -> Lines:
    letters = "".join(lines.names.tolist()).lower()
    if "total" not in letters and "sum" not in letters:
        return lines
    named = [i for i, name in informative_names(lines, others).items() if TOTAL.fullmatch(name)]
    if not named or not others.counts.any():
        return lines
    return lines.marked(
        [next(named_totals(digest(values, lines.counts, others.counts), lines, named))]
    )


def _mark_by_evidence(
    values: Any, features: Lines, samples: Lines, blanks: tuple[np.ndarray, np.ndarray]
) -> tuple[Lines, Lines]:
    """Mark lines by their names and values: first what is certain, on both sides, then doubts."""
    sides, matrices = [features, samples], (values, values.T)
    informative = [informative_names(features, samples), informative_names(samples, features)]
    doubts: list[list[Finding]] = [[], []]

    def note(k: int, findings: Any) -> None:
        """Record each line's first finding. Doubts are held back, in case later evidence is
        certain.
        """
        found = replace(sides[k], marks={}).marked(findings).marks
        doubts[k] += [([i], mark) for i, mark in found.items() if mark.role == "doubtful"]
        certain = {i: mark for i, mark in found.items() if mark.role != "doubtful"}
        sides[k] = replace(sides[k], marks={**certain, **sides[k].marks})

    for k in (0, 1):
        note(k, by_name(sides[k], informative[k], are_features=k == 0))
    for k in (0, 1):
        # A row of totals is often blank in the columns that are not counts, so doubtful columns and
        # those with many blanks are left out of the search.
        usable = sides[1 - k].marked(doubts[1 - k]).counts
        usable = usable if usable.any() else sides[1 - k].counts
        usable = usable & (blanks[1 - k] <= np.median(blanks[1 - k][usable]))
        cells = digest(matrices[k], sides[k].counts, usable)
        note(k, find_fractions(cells, sides[k]))
        cells[~sides[k].counts] = 0
        findings, gaps = find_totals(matrices[k], cells, sides[k], sides[1 - k], informative[k])
        note(k, findings)
        doubts[1 - k].append((gaps, Mark("doubtful", "left out of the totals")))
    for k in (0, 1):
        unlike = odd_names(sides[k], informative[k], are_features=k == 0)
        unlike = unlike_samples(values.T, unlike, *sides[::-1]) if k else unlike
        doubts[k].append((unlike, Mark("doubtful", UNLIKE)))
        doubts[k].append((unnamed(sides[k]), Mark("doubtful", "has no name")))
    return sides[0].marked(doubts[0]), sides[1].marked(doubts[1])


def _mark_ids_and_text(grid: Grid, layout: Layout, dialect: Dialect, request: Request) -> Layout:
    keys = [key(name) for name in grid.names]
    unused = [name in dialect.ignored for name in keys]
    rows = layout.rows
    columns = layout.columns.marked([(unused, Mark("ignored", FORMAT.reason, False))])
    text = text_columns(grid, rows.counts, columns.counts)
    where, names = find_ids(grid, dialect, rows.counts, columns.counts, text, request.known)
    names = np.full(len(rows.names), "", object) if names is None else names.copy()
    for i, mark in rows.marks.items():
        if mark.role == "ignored" or (i < grid.header.start and not names[i]):
            names[i] = names[i] or rows.names[i]
    rows = replace(rows, names=names, is_named=bool(where))
    found = [re.fullmatch(dialect.counts, name) for name in grid.names] if dialect.counts else []
    columns = columns.marked([(where, Mark("names", "the IDs", False)), (text, TEXT)])
    columns = columns.marked([([k in dialect.marks for k in keys], FORMAT)] if not found else [])
    if any(found):
        others = np.array([match is None for match in found])
        described = others & [k in dialect.marks and k != "relative_abundance" for k in keys]
        columns = columns.marked([(described, FORMAT), (others, Mark("ignored", FORMAT.reason))])
        titles = [match[1] if match else n for match, n in zip(found, grid.names, strict=True)]
        columns = replace(columns, names=np.array(titles, object))
    wordy = text_rows(grid, rows, columns.counts)
    directives = [i for i in wordy if names[i].startswith("#q2:")]
    rows = rows.marked([(directives, Mark("ignored", FORMAT.reason, False)), (wordy, TEXT)])
    return replace(layout, rows=rows, columns=columns, id_columns=tuple(where))


def _texts(grid: Grid, layout: Layout) -> pd.DataFrame:
    """The first rows of the columns of text."""
    rows, columns = np.flatnonzero(layout.rows.counts)[:500], layout.columns.having("metadata")[:50]
    return pd.DataFrame(grid.window(rows, columns), columns=layout.columns.names[columns])


def _one_label(grid: Grid, layout: Layout, dialect: Dialect, request: Request) -> Layout:
    """Keep one label of a mothur shared file. Each label has a table, all of the same reads."""
    if not dialect.stacked:
        return layout
    labels = grid.column([key(name) for name in grid.names].index(dialect.stacked))
    parts = tuple(p for p in pd.unique(labels[layout.rows.counts]) if p != dialect.stacked)
    part = choose(request.part, parts) or parts[0]
    rows = layout.rows.marked([(labels != part, Mark("ignored", "another label", False))])
    empty = grid.blanks(rows.counts, layout.columns.counts)[1] == rows.counts.sum()
    layout = replace(layout, rows=rows, columns=layout.columns.marked([(empty, BLANK)]), part=part)
    note = f"Of the file's {len(parts)} labels, only {quoted(part)} was read."
    return replace(layout, parts=parts, notes=(*layout.notes, note)) if parts[1:] else layout


def _bar_plot_metadata(layout: Layout) -> Layout:
    """In the CSV of a QIIME 2 bar plot, mark the columns that are not lineages as metadata."""
    columns, kinds = layout.columns, (ids.LINEAGE, LEFTOVER, TOTAL)
    if ids.share(columns.names[columns.counts], ids.LINEAGE) <= 0.1:
        return layout
    others = [not any(kind.fullmatch(name) for kind in kinds) for name in columns.names]
    return replace(layout, columns=columns.marked([(others, Mark("metadata", "no lineage"))]))


def _one_strand(layout: Layout, request: Request) -> Layout:
    """Keep one of STAR's three columns, which count the same sample by different strand rules."""
    places = np.flatnonzero(layout.columns.counts)
    if layout.header or len(places) != 3 or "N_unmapped" not in layout.rows.names[:5]:
        return layout
    part = choose(request.part, _STRANDS) or _STRANDS[0]
    others = np.delete(places, _STRANDS.index(part)), Mark("ignored", "another strand", False)
    note = f"Of STAR's three columns, the {part} counts were read."
    layout = replace(layout, columns=layout.columns.marked([others]), notes=(*layout.notes, note))
    return replace(layout, format="STAR counts", part=part, parts=_STRANDS)
