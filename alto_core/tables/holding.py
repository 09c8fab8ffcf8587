"""Which features each held name takes, and the rest of the table, to which topics are fitted."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from ..errors import InputError
from .labels import taxon_names
from .matrices import sums
from .table import CountTable
from .wording import quoted


def held_groups(table: CountTable, names: Sequence[str]) -> np.ndarray:
    """For each feature, the position in `names` of the name that holds it, or -1.

    A name is a feature's ID or label, or a taxon at any rank. The most specific name takes its
    features first, whatever the order of `names`. Every name must end up with some counts.
    """
    if not names:
        return np.full(len(table.features), -1)
    columns = [table.features, *table.spellings, *taxon_names(table.features, table.taxonomy)]
    groups = most_specific(columns, names)
    for i, name in enumerate(names):
        if not table.totals[groups == i].any():
            raise InputError(f"Cannot hold {quoted(name)}: {_why_empty(table, columns, name)}")
    return groups


def most_specific(columns: Sequence[pd.Index], names: Sequence[str]) -> np.ndarray:
    """For each feature, the position of the most specific of its names that is in `names`, or -1.

    `columns` name the features from fine to coarse.
    """
    matches = [np.array([column == name for column in columns]) for name in names]
    coarsest = [np.flatnonzero(match.any(axis=1)).max(initial=-1) for match in matches]
    groups = np.full(len(columns[0]), -1)
    for i in np.argsort(coarsest, kind="stable")[::-1]:
        groups[matches[i].any(axis=0)] = i
    return groups


def remainder(table: CountTable, names: Sequence[str]) -> CountTable:
    """The table without the counts that these names hold."""
    return emptied(table, held_groups(table, names) >= 0)


def emptied(table: CountTable, features: np.ndarray) -> CountTable:
    """The table with no counts in a mask of features. Its `coverage` is lowered to match."""
    if not features.any():
        return table
    counts = table.counts.copy()
    counts.data[features[counts.indices]] = 0
    counts.eliminate_zeros()
    rest = replace(table, counts=counts, kept_shares=table.shares_kept_by(sums(counts, axis=1)))
    # Namesakes are numbered by size, and must keep the numbers they have in the whole table.
    vars(rest)["spellings"] = table.spellings
    return rest


def _why_empty(table: CountTable, columns: Sequence[pd.Index], name: str) -> str:
    found = most_specific(columns, [name]) == 0
    if table.totals[found].any():
        return "the other held names take all of its counts. Remove one of them."
    if found.any():
        return "it has no counts."
    if name in table.recipe.left_out:
        return "it is also left out. Choose one or the other."
    offered = table.labels, *taxon_names(table.features, table.taxonomy)
    known = {str(one).casefold(): str(one) for column in offered for one in column.dropna()}
    if near := get_close_matches(name.casefold(), known, 1, 0.8):
        return f"no feature or taxon has that name. Did you mean {quoted(known[near[0]])}?"
    after = f" after collapsing to {table.recipe.rank}" if table.recipe.rank else ""
    return f"no feature or taxon has that name{after}."
