"""Metadata and taxonomy joined to a table by ID. No sample or feature is ever dropped."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ...errors import InputError
from ...tables.ids import numbered
from ...tables.lineage import rank_columns, with_ranks
from ...tables.metadata.frames import TypedMetadata, text_frame, tidy, type_metadata
from ...tables.metadata.parsing import about
from ...tables.table import CountTable, Match, Reading
from ...tables.wording import counted, listed, quoted
from ..layout.directives import declared_types
from ..layout.id_column import is_row_number
from ..layout.matching import pair, with_ids_in_rows
from ..sources import read_frames

Companion: TypeAlias = str | Path | pd.DataFrame


def with_metadata(table: CountTable, source: Companion) -> CountTable:
    """The table with this metadata in place of any it had. At least one ID must match."""
    return _replaced(table, source, "metadata")


def with_taxonomy(table: CountTable, source: Companion) -> CountTable:
    """The table with this taxonomy in place of any it had. At least one ID must match."""
    return _replaced(table, source, "taxonomy")


def load(source: Companion, role: str) -> tuple[str, list[pd.DataFrame]]:
    """A companion's name for messages, and its sheets as text."""
    if not isinstance(source, pd.DataFrame):
        return Path(source).name, read_frames(source)
    if source.empty:
        raise InputError(f"The {role} table is empty. Give it a row for each ID.")
    return f"the {role} table", [text_frame(source)]


def join(table: CountTable, name: str, sheets: Sequence[pd.DataFrame], role: str) -> CountTable:
    """The table with the best-matching sheet's columns added to its "metadata" or "taxonomy"."""
    ids, noun = (table.samples, "sample") if role == "metadata" else (table.features, "feature")
    frames = [with_ids_in_rows(ids, sheet) for sheet in sheets]
    if not _unnamed(ids):
        frames = [frame[~frame.duplicated().to_numpy()] for frame in frames]
    frame, found = max(((f, pair(ids, f)) for f in frames), key=lambda both: both[1].matched)
    keys, rows = frame.iloc[:, found.column].to_numpy(), found.rows
    column, notes = frame.columns[found.column] or "row names", []
    if not found.matched and _unnamed(ids) and len(frame) == len(ids):
        rows, column = np.arange(len(ids)), "row order"
        notes.append(f"The {noun}s have no IDs, so {name} was joined to them in row order.")
    elif repeats := set(keys[pd.Index(keys).duplicated()]) & set(keys[rows[rows >= 0]]):
        raise InputError(
            f"In {name}, different rows share an ID: {listed(sorted(repeats))}. "
            f"Keep one row for each {noun}."
        )
    else:
        frame = frame.loc[
            :, [_adds_information(name, cells.to_numpy(), keys) for name, cells in frame.items()]
        ]
    unused = tuple(filter(None, np.delete(keys, rows[rows >= 0])))
    match = Match(column, int((rows >= 0).sum()), tuple(ids[rows < 0]), unused)
    changes: dict[str, Any] = {f"{role}_match": match}
    reading = replace(table.reading or Reading("Table"), **changes)
    notes += _describe(match, name, noun, found.repair)
    table = replace(table, notes=(*table.notes, *notes), reading=reading)
    frame = frame.reset_index(drop=True).reindex(rows)
    if role == "metadata":
        return _add_metadata(table, type_metadata(frame, ids, declared_types(frame)))
    added = tidy(frame, ids)
    ranked = None if added is None else with_ranks(added, ids)
    return replace(table, taxonomy=_merged(table.taxonomy, ranked))


def _add_metadata(table: CountTable, typed: TypedMetadata) -> CountTable:
    """Add typed columns to the metadata.

    Old columns of the same names are dropped, along with their original text and their notes.
    """
    names = [] if typed.metadata is None else list(typed.metadata)
    text = table.metadata_text
    text = None if text is None else text.drop(columns=names, errors="ignore")
    notes = [note for note in table.notes if not note.startswith(tuple(map(about, names)))]
    return replace(
        table,
        metadata=_merged(table.metadata, typed.metadata),
        metadata_text=_merged(text, typed.text),
        notes=(*notes, *typed.notes),
    )


def _replaced(table: CountTable, source: Companion, role: str) -> CountTable:
    name, sheets = load(source, role)
    old = table.reading or Reading("Table")
    gone = [file for file, held in old.roles if held == role]
    roles = (*(both for both in old.roles if both[1] != role), (name, role))
    notes = tuple(note for note in table.notes if not any(f" {file}" in note for file in gone))
    cleared: dict[str, Any] = {role: None}
    bare = replace(table, notes=notes, reading=replace(old, roles=roles), **cleared)
    joined = join(bare, name, sheets, role)
    if not getattr(joined.reading, f"{role}_match").matched:
        raise InputError(joined.notes[-1])
    if getattr(joined, role) is None:
        raise InputError(f"There is nothing but IDs in {name}. Add the columns that describe them.")
    return joined


def _adds_information(name: str, cells: np.ndarray, keys: np.ndarray) -> bool:
    """Whether a column is worth keeping, rather than a copy of the IDs or the row numbers.

    A taxonomic rank is kept even if it equals the IDs, as in a table of genera.
    """
    is_copy = (cells == keys).all() or is_row_number(name, cells)
    return not is_copy or bool(rank_columns([name]))


def _unnamed(ids: pd.Index) -> bool:
    return ids[0] in ("Sample 1", "Feature 1") and ids.equals(numbered(ids[0][:-2], len(ids)))


def _merged(old: pd.DataFrame | None, new: pd.DataFrame | None) -> pd.DataFrame | None:
    """The new columns, then the old ones that they do not replace."""
    if old is None or new is None:
        return new if old is None else old
    replaced = {name.lower() for name in new}
    return new.join(old[[name for name in old if name.lower() not in replaced]])


def _describe(match: Match, name: str, noun: str, repair: str | None) -> list[str]:
    if not match.matched:
        theirs = f" and its own like {listed(match.only_in_file[:2])}" if match.only_in_file else ""
        return [
            f"No ID in {name} matches a {noun}, so it was not used. The {noun}s' IDs look like "
            f"{listed(match.only_in_table[:2])}{theirs}: use the same IDs in both."
        ]
    notes = []
    if repair:
        notes.append(f"Column {quoted(match.column)} of {name} matched, allowing for {repair}.")
    if lost := match.only_in_table:
        notes.append(f"Kept {counted(len(lost), noun)} with no row in {name}: {listed(lost)}.")
    if extra := match.only_in_file:
        rows = counted(len(extra), "row")
        notes.append(f"Left out {rows} of {name} with no counts: {listed(extra)}.")
    return notes
