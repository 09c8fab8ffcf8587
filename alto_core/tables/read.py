"""From files to a CountTable."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import AmbiguousInput, InputError
from .annotations.companions import Sheets, find_companions, join_all
from .annotations.join import Companion, load
from .block import Block, Request, choose, to_table
from .formats.files import Unpacker, blame, in_file, unpacking
from .formats.kinds import not_a_table
from .formats.sources import find_items
from .ids import as_names
from .items import COMPANION_NAME, Item, pick
from .layout.lookalikes import refuse_distances
from .layout.merge import side_by_side
from .layout.orientation import find_orientation
from .layout.trim import one_strand, trim
from .table import CountTable, Reading
from .wording import listed, quoted

FILE_ROLES = ("counts", "metadata", "taxonomy", "ignored")


def read_counts(
    source: str | Path | Sequence[str | Path],
    metadata: Companion | None = None,
    taxonomy: Companion | None = None,
    samples_in: str | None = None,
    *,
    part: str | None = None,
    as_metadata: Sequence[str] = (),
    as_features: Sequence[str] = (),
    roles: Mapping[str, str] | None = None,
) -> CountTable:
    """Read a count table, with its metadata and taxonomy, as samples × features.

    `source` is a file, a 10x folder, or several files, whose roles are found from their content.
    `metadata` and `taxonomy` are files or DataFrames. `samples_in` is "rows" or "columns". `part`
    picks a sheet, layer, R object, mothur label or MetaPhlAn rank. `as_metadata` and `as_features`
    name columns to move out of the counts or back in. `roles` says what a file holds, by its name:
    "counts", "metadata", "taxonomy" or "ignored".

    Raises AmbiguousInput where the files leave `samples_in` or `part` open, and InputError for
    anything else that the user can mend.
    """
    paths = _paths(source)
    if samples_in not in (None, "rows", "columns"):
        raise InputError(f"samples_in must be 'rows' or 'columns', not {quoted(samples_in)}.")
    given = {"metadata": metadata, "taxonomy": taxonomy}
    companions = [Sheets(*load(s, role), role) for role, s in given.items() if s is not None]
    with unpacking(lenient=True) as unpacker:
        items, helpers = _find_items(paths, unpacker, roles or {})
        left_out = _left_out(unpacker, items)
        chosen, part = _choose(items, part)
        companions = [*find_companions(items, chosen), *companions]
        known = frozenset(i for c in companions for f in c.frames for i in f.iloc[:, 0])
        request = Request(samples_in, part, as_names(as_metadata), as_names(as_features), known)
        block = _read(items, chosen, request)
    with blame(chosen[0].file):
        if not samples_in:
            refuse_distances(block)
        evidence = [(c.role, frame) for c in companions for frame in c.frames]
        samples_in = samples_in or find_orientation(block, evidence)
        can_flip = block.samples_in is None
        block = trim(block, request, samples_in)
        if part and not f"/{block.part}".lower().endswith(f"/{part.lower()}"):
            choose(part, block.parts)
        table = to_table(replace(block, notes=(*block.notes, *left_out)))
    held = (*((item.file, "counts") for item in chosen), *helpers.items())
    reading = Reading(
        block.format, held, samples_in, can_flip, block.part, block.parts, block.moved
    )
    return join_all(replace(table, reading=reading), companions)


def _paths(source: Any) -> list[Path]:
    paths = list(source) if isinstance(source, list | tuple) else [source]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError(
            "read_counts takes a file, a folder or a list of files. A table that is already in "
            "memory can go straight to fit_models."
        )
    return [Path(path).expanduser() for path in dict.fromkeys(paths)]


def _find_items(
    paths: list[Path], unpacker: Unpacker, roles: Mapping[str, str]
) -> tuple[list[Item], dict[str, str]]:
    """The tables in the files, in the roles that the user gave; and the other files' roles."""
    for name, role in roles.items():
        if role not in FILE_ROLES:
            raise InputError(f"The role of {name} must be one of {listed(FILE_ROLES)}.")
    ignored = {name: role for name, role in roles.items() if role == "ignored"}
    wanted = [path for path in paths if path.name not in ignored]
    items, helpers = find_items(wanted, unpacker)
    names = dict.fromkeys([*(path.name for path in paths), *(item.file for item in items)])
    if unknown := [name for name in roles if name not in names]:
        raise InputError(f"There is no file called {listed(unknown)}. Name one of {listed(names)}.")
    has_counts = any(roles.get(item.file) == "counts" for item in items)
    kept = []
    for item in items:
        role = roles.get(item.file)
        if role in ("metadata", "taxonomy"):
            kept.append(replace(item, role=role, block=None, strength=0))
        elif role == "counts":
            kept.append(item)
        elif role is None:
            kept.append(replace(item, block=None, strength=0) if has_counts else item)
    return kept, helpers | ignored


def _left_out(unpacker: Unpacker, items: list[Item]) -> list[str]:
    """Notes on the files that hold no table. Without counts beside them, they are the error."""
    for name, held in unpacker.left_out[:1]:
        if not any(item.strength and item.block for item in items):
            raise in_file(name, not_a_table(held))
    return [f"Left out {quoted(name)}, which holds {held}." for name, held in unpacker.left_out]


def _choose(items: list[Item], part: str | None) -> tuple[list[Item], str | None]:
    """The items that hold the counts, and what is left of `part` once it has named one."""
    for item in items:
        if part and item.block and item.name:
            if part == item.name or (item.name.endswith(f"${part}") and item.strength):
                return [item], None
            if part.startswith((f"{item.name}/", f"{item.name}$")):
                return [item], part[len(item.name) + 1 :]
    return pick(items), part


def _read(items: list[Item], chosen: list[Item], request: Request) -> Block:
    first = chosen[0]
    rivals = [i for i in items if i.strength and not COMPANION_NAME.search(i.name)]
    rivals = [i for i in rivals if i.name.count("$") <= max(first.name.count("$"), 1)]
    parts = [i.name for i in items if i.path == first.path and i.name and i in (first, *rivals)]
    if len(chosen) > 1:  # Each file's one column is a sample, whatever stands beside it.
        request = replace(request, samples_in=request.samples_in or "columns")
    blocks = []
    for item in chosen:
        assert item.block
        try:
            with blame(item.file):
                blocks.append(one_strand(item.block(request), request.part))
        except AmbiguousInput as ask:
            if len(parts) < 2 or ask.option != "part":
                raise
            choices = {f"{item.name}/{answer}": words for answer, words in ask.choices.items()}
            raise AmbiguousInput(ask.question, ask.option, choices, ask.preview) from None
    if len(blocks) > 1:
        return side_by_side([item.file for item in chosen], blocks)
    if len(parts) < 2:
        return blocks[0]
    others = [name for name in parts if name != first.name]
    note = f"The counts were taken from {quoted(first.name)}, not {listed(others)}."
    part = f"{first.name}/{blocks[0].part}" if request.part and blocks[0].part else first.name
    return replace(blocks[0], part=part, parts=tuple(parts), notes=(*blocks[0].notes, note))
