"""Sentences that say what is held, and what topics' shares are shares of."""

from collections.abc import Sequence

import numpy as np

from ..tables.holding import held_groups
from ..tables.table import CountTable
from ..tables.taxa import parts_left
from ..tables.wording import counted


def shares_note(table: CountTable) -> str:
    """What shares are of, or "" if no feature was left out by name."""
    if table.coverage is not None:
        left_out = 1 - table.coverage.mean()
        amount = "under 1%" if left_out < 0.01 else f"{left_out:.0%}"
        return f"Shares are of the whole sample, of which {amount} was left out on average."
    if table.recipe.left_out:
        return "Shares are of what is left of each sample, without the features that were left out."
    return ""


def held_notes(table: CountTable, names: Sequence[str]) -> list[str]:
    """For each held name, how many features it takes and how much of the average sample."""
    if not names:
        return []
    groups = held_groups(table, names)
    coverage = 1 if table.coverage is None else table.coverage
    weights = coverage / np.where(table.depths > 0, table.depths, 1)
    means = weights @ table.counts / np.count_nonzero(table.depths)
    sizes = [
        f"Holding {name}: {counted(int((groups == i).sum()), 'feature')}, "
        f"{means[groups == i].sum():.1%} of the average sample."
        for i, name in enumerate(names)
    ]
    return sizes + parts_left(table.taxonomy, names)
