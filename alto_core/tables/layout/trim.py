"""Setting aside what would be counted twice, or is no feature: totals, counters, other ranks."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ..annotations.frames import beside
from ..annotations.lineage import RANKS, last_rank
from ..block import Block, Request, choose, keep, transposed
from ..ids import pattern
from ..wording import listed, quoted
from .summaries import find_fractions, find_means, find_totals
from .vocabulary import COUNTER

_STRANDS = ("unstranded", "forward", "reverse")
_UNMAPPED = pattern(r"UNMAPPED|UNINTEGRATED|UNGROUPED")
_Finder = Callable[[Block, pd.Index], list[int]]
_SUMMARIES: dict[_Finder, str] = {
    find_totals: "as totals",
    find_means: "as the mean of the others",
    find_fractions: "as fractions among whole counts",
}


def trim(block: Block, request: Request, samples_in: str) -> Block:
    """The block with samples in rows, without what is neither a sample nor a feature."""
    sides = ("column", "row") if samples_in == "rows" else ("row", "column")
    block = transposed(block) if samples_in == "rows" else block
    if block.rows is not None:
        block = _without_counters(_one_rank(_unstratified(block), request), request)
        block = _as_metadata(block, request)
    for find, why in _SUMMARIES.items():
        for side in sides:
            block = transposed(_without(block, request, find, side, why))
    return transposed(block)


def one_strand(block: Block, part: str | None) -> Block:
    """STAR counts one sample three ways, side by side."""
    star = block.rows is not None and len(block.rows) and block.rows[0] == "N_unmapped"
    if not star or block.columns is not None or block.values.shape[1] != 3:
        return block
    part = choose(part, _STRANDS) or _STRANDS[0]
    block = transposed(keep(transposed(block), np.array(_STRANDS) == part))
    note = f"Of STAR's three columns, the {part} counts were read."
    return _noted(replace(block, format="STAR counts", part=part, parts=_STRANDS), note)


def _noted(block: Block, note: str) -> Block:
    return replace(block, notes=(*block.notes, note))


def _names(block: Block) -> list[str]:
    return [] if block.rows is None else block.rows.tolist()


def _without_counters(block: Block, request: Request) -> Block:
    names = _names(block)
    counters = [n for n in filter(COUNTER.fullmatch, names) if n not in request.as_features]
    if not counters:
        return block
    counters += ["ambiguous"] * ("no_feature" in counters and "ambiguous" in names)
    note = f"Set aside the counters of reads that went to no gene: {listed(counters)}."
    return _noted(keep(block, ~pd.Index(names).isin(counters)), note)


def _unstratified(block: Block) -> Block:
    """HUMAnN lists each function's total, and then each species' share of it."""
    names = _names(block)
    if "|" not in "".join(names):
        return block
    strata = np.array(["|g__" in name or name.endswith("|unclassified") for name in names])
    wholes = {name.split("|")[0] for name, stratum in zip(names, strata, strict=True) if stratum}
    if not wholes or any("__" in name for name in wholes) or not wholes <= set(names):
        return block
    unmapped = np.array([bool(_UNMAPPED.fullmatch(name)) for name in names])
    note = "Only each function's total was read, without its shares by species or unmapped reads."
    return _noted(replace(keep(block, ~strata & ~unmapped), format="HUMAnN table"), note)


def _one_rank(block: Block, request: Request) -> Block:
    """MetaPhlAn and Kraken list every clade at every rank, so each read appears many times."""
    names = _names(block)
    letters = "".join(names)
    joint = next((mark for mark in "|;" if mark in letters), "")
    if not joint or not any(joint in name and "__" in name for name in names):
        return block
    totals = block.values.sum(axis=1)
    places = {name: i for i, name in enumerate(names)}
    parents = np.array([places.get(name.rpartition(joint)[0], -1) for name in names])
    below = np.bincount(parents[parents >= 0], totals[parents >= 0], minlength=len(names))
    # Lineages that merely stop at different ranks do not contain one another's reads.
    contains = totals >= 0.99 * below
    if joint == ";":  # QIIME joins lineages so too, and its shorter ones may be of any size.
        contains &= (totals <= 1.01 * below) & (below.sum() >= totals[parents < 0].sum() / 2)
    if not below.any() or contains[below > 0].mean() < 0.9:
        if joint == ";":
            return block
        known = np.array([name not in ("UNCLASSIFIED", "UNKNOWN") for name in names])
        return block if known.all() else _noted(keep(block, known), "Set aside the unclassified.")
    ranks = np.array([(last_rank(name) or "").lower() for name in names])
    parts = tuple(rank.lower() for rank in RANKS if rank.lower() in ranks)
    default = [rank for rank in parts if rank != "strain"][-1]
    part = choose(request.part and request.part.lower(), parts) or default
    covered = totals[ranks == part].sum() / totals[parents < 0].sum()
    note = f"Only the {part} rows were read. They cover {covered:.1%} of the profiles' total."
    block = _noted(replace(keep(block, ranks == part), format="MetaPhlAn profile"), note)
    return block if block.parts else replace(block, part=part, parts=parts)


def _as_metadata(block: Block, request: Request) -> Block:
    """Move the rows that the user names, if the reader has not."""
    if not (request.as_metadata or request.as_features):
        return block
    names = pd.Index(_names(block))
    frames = [frame for frame in (block.row_data, block.column_data) if frame is not None]
    described = {name for frame in frames for name in frame.columns}
    for option in ("as_metadata", "as_features"):
        others = [] if block.columns is None else block.columns
        if absent := set(getattr(request, option)).difference(names, described, others):
            raise InputError(f"There is no column called {listed(sorted(absent))} to move.")
    if text := described & set(request.as_features) - set(names):
        raise InputError(f"Column {quoted(min(text))} does not hold counts, so it cannot be moved.")
    chosen = names.isin(request.as_metadata)
    if not chosen.any():
        return block
    return _noted(_moved(block, chosen), f"Taken as metadata: {listed(names[chosen])}.")


def _moved(block: Block, chosen: np.ndarray) -> Block:
    """The block with the rows in a mask as descriptions of its columns."""
    taken = keep(block, chosen)
    moved = pd.DataFrame(taken.values.toarray().T, columns=taken.rows)
    block = replace(keep(block, ~chosen), column_data=beside(block.column_data, moved))
    return replace(block, moved=(*block.moved, *_names(taken)))


def _without(block: Block, request: Request, find: _Finder, side: str, why: str) -> Block:
    """Set aside the rows that are found. `side` is what they were in the user's table."""
    names = block.rows
    if names is None:
        return block
    found = [i for i in find(block, names) if names[i] not in request.as_features]
    if not found:
        return block
    chosen = np.isin(np.arange(len(names)), found)
    note = f"Set aside the {side}{'s' * (len(found) > 1)} {listed(names[chosen])} {why}."
    return _noted(keep(block, ~chosen) if find is find_totals else _moved(block, chosen), note)
