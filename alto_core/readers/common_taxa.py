"""Group two tables' features by the finest taxa that both tables name."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from ..tables.lineage import RANKS
from ..tables.taxa import Lineage

# A table does not resolve a taxon if over this share of its counts there have no finer name.
_UNRESOLVED = 0.5
# A feature such as "g_Prevotella" beside Prevotella's species stands for all that the table does
# not list. Above the family, in a table that has finer names, it is only what was not classified.
_REMAINDERS = ("Genus", "Family")
_TOO_BROAD = ("Domain", "Superkingdom", "Kingdom")


@dataclass
class _Members:
    """One table's features in a taxon: those whose lineage `ends` there, and `finer` ones."""

    ends: list[int] = field(default_factory=list)
    finer: list[int] = field(default_factory=list)

    def unresolved(self, weights: np.ndarray) -> float:
        ends, finer = weights[self.ends].sum(), weights[self.finer].sum()
        return float(ends / (ends + finer)) if ends + finer else float(not self.finer)


def group_by_taxa(
    lineages: Sequence[list[Lineage]], weights: Sequence[np.ndarray], groups: Sequence[np.ndarray]
) -> None:
    """Give features of the same taxon the same number in `groups`, where -1 is no group yet.

    Each argument has an entry for each of the two tables. `weights` are the features' totals.
    Taxa are visited from species upwards. A genus that either table does not resolve becomes one
    group. Otherwise a feature with no partner joins the other table's feature for a higher taxon.
    """
    numbers = count(max(int(own.max(initial=-1)) for own in groups) + 1)
    for rank, sides in _taxa(_completed(*lineages), _completed(*lineages[::-1])):
        unresolved = [side.unresolved(own) for side, own in zip(sides, weights, strict=True)]
        whole = [np.array(side.ends + side.finer, int) for side in sides]
        free = [rows[own[rows] < 0] for rows, own in zip(whole, groups, strict=True)]
        if not all(map(len, whole)) or not any(map(len, free)):
            continue
        if rank == "Genus" and max(unresolved) > _UNRESOLVED and any(s.finer for s in sides):
            joining = whole
        else:
            joining = [np.intersect1d(rows, s.ends) for rows, s in zip(free, sides, strict=True)]
            # Only one table's finer names join, so that two different species are never equated.
            coarser = int(unresolved[1] > unresolved[0])
            is_remainder = rank in _REMAINDERS or unresolved[coarser] > _UNRESOLVED
            if len(joining[coarser]) and is_remainder and rank not in _TOO_BROAD:
                joining[1 - coarser] = free[1 - coarser]
        if all(map(len, joining)):
            number = next(numbers)
            for own, rows in zip(groups, joining, strict=True):
                own[rows.astype(int)] = number


def _completed(own: list[Lineage], other: list[Lineage]) -> list[Lineage]:
    """Extend lineages that start at a genus, say, with what the other table has above it."""
    above: dict[str, Lineage] = {}
    for lineage in dict.fromkeys(other):
        for i, step in enumerate(lineage):
            for name in (step.name, step.stem):
                if len(lineage) - i > len(above.get(name, ())):
                    above[name] = lineage[i:]

    def completed(lineage: Lineage) -> Lineage:
        if not 0 < len(lineage) <= 2:
            return lineage
        top = lineage[-1]
        known = above.get(top.name) or above.get(top.stem)
        if known is None or len(known) == 1:
            return lineage
        # The other table also knows the rank of a name that came without one.
        return (*lineage[:-1], replace(top, rank=known[0].rank), *known[1:])

    done = {lineage: completed(lineage) for lineage in dict.fromkeys(own)}
    return [done[lineage] for lineage in own]


def _taxa(*tables: list[Lineage]) -> list[tuple[str, tuple[_Members, _Members]]]:
    """Each taxon's rank and members, from fine to coarse."""
    divided = [
        {(step.stem, step.name) for one in set(own) for step in one if step.stem != step.name}
        for own in tables
    ]
    # Suffixes are kept only for a taxon that both tables divide in the same way.
    alike = {stem for stem, _ in divided[0] & divided[1]}
    members: dict[str, tuple[_Members, _Members]] = defaultdict(lambda: (_Members(), _Members()))
    ranks: dict[str, str] = {}
    for side, own in enumerate(tables):
        for row, lineage in enumerate(own):
            names = {s.name if s.stem in alike else s.stem: s.rank for s in lineage}
            for i, (name, rank) in enumerate(names.items()):
                found = members[name][side]
                (found.finer if i else found.ends).append(row)
                ranks[name] = min(rank, ranks.get(name, rank), key=RANKS.index)
    order = sorted(members, key=lambda name: -RANKS.index(ranks[name]))
    return [(ranks[name], members[name]) for name in order]
