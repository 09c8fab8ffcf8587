"""Rows that must not be counted: other ranks, HUMAnN's strata and counters of unassigned reads."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...tables.lineage import RANKS, last_rank
from ..block import choose
from ..vocabulary import COUNTER
from .roles import Finding, Layout, Lines, Mark


def counters_and_strata(features: Lines) -> Iterator[Finding]:
    """Find the rows that count unassigned reads, and the strata of a HUMAnN table.

    HTSeq and STAR add rows for reads that went to no gene. HUMAnN lists each function's total and
    then each species' share of it, which would count the reads twice.
    """
    names = features.names.tolist()
    letters = "".join(names)
    if "no_feature" in letters or "N_unmapped" in letters or "__" in letters:
        extra = "ambiguous" if "no_feature" in names else None
        found = [bool(COUNTER.fullmatch(name)) or name == extra for name in names]
        yield found, Mark("ignored", "counters of reads that went to no gene")
    if "|" not in letters:
        return
    strata = np.array(["|g__" in name or name.endswith("|unclassified") for name in names])
    wholes = {name.split("|")[0] for name in features.names[strata]}
    if wholes and not any("__" in name for name in wholes) and wholes <= set(names):
        yield strata, Mark("ignored", "one species' share of a function in a HUMAnN table")
        unmapped = [name in ("UNMAPPED", "UNINTEGRATED", "UNGROUPED") for name in names]
        yield unmapped, Mark("ignored", "reads that went to no function")
    else:
        unknown = [name in ("UNCLASSIFIED", "UNKNOWN") for name in names]
        yield unknown if "__" in letters else [], Mark("ignored", "unclassified reads")


def one_rank(
    values: Any, layout: Layout, features: Lines, samples: Lines, wanted: str | None
) -> tuple[Layout, Lines]:
    """Keep the rows of one rank, if the table lists every clade at every rank.

    MetaPhlAn and Kraken do, so each read appears in many rows.
    """
    names = features.names.tolist()
    letters = "".join(names)
    joint = next((mark for mark in "|;" if mark in letters), "")
    if not joint or not any(joint in name and "__" in name for name in names):
        return layout, features
    totals = values @ samples.counts.astype(float)
    places = {name: i for i, name in enumerate(names) if name}
    parents = np.array([places.get(name.rpartition(joint)[0], -1) for name in names])
    ranks = np.array([(last_rank(name) or "").lower() for name in names])
    below = np.bincount(parents[parents >= 0], totals[parents >= 0], minlength=len(names))
    whole = totals[(parents < 0) & ((ranks != "") | ~features.counts)].sum()
    # Lineages that merely stop at different ranks do not contain one another's reads.
    contains = totals >= 0.99 * below
    # QIIME also joins lineages with ";", and there a shorter one may have any count. So a parent
    # must equal the sum of its children, not merely exceed it.
    if joint == ";":
        contains &= (totals <= 1.01 * below) & (below.sum() >= totals[parents < 0].sum() / 2)
    if not below.any() or contains[below > 0].mean() < 0.9 or not any(ranks[features.counts]):
        return layout, features
    parts = tuple(rank.lower() for rank in RANKS if rank.lower() in ranks)
    part = choose(wanted and wanted.lower(), parts) or [r for r in parts if r != "strain"][-1]
    covered = totals[ranks == part].sum() / whole
    note = f"Only the {part} rows were read. They cover {covered:.1%} of the profiles' total."
    layout = replace(layout, format="MetaPhlAn profile", notes=(*layout.notes, note))
    features = features.marked([(ranks != part, Mark("ignored", f"not a {part}", False))])
    return layout if layout.parts else replace(layout, part=part, parts=parts), features
