"""The two sides of a replication: their samples, their common features and their fits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..models.ensemble import largest_k
from ..models.settings import FitSettings
from ..models.subjects import subject_codes
from ..readers.other_tables import common_features, left_out_too, summed
from ..tables.column_types import labels, take_rows
from ..tables.holding import emptied, held_groups
from ..tables.labels import taxon_names
from ..tables.preparation import unfiltered
from ..tables.prepare import keep_features, prepare
from ..tables.table import CountTable
from ..tables.wording import counted, listed, quoted
from .metadata import grouping_columns

SAMPLES_PER_TOPIC = 5
MIN_SAMPLES = 2 * SAMPLES_PER_TOPIC
# The part of a table's counts, or of a topic, that must lie in common features to be compared.
MIN_COVER = 0.5
_FEW_KS = 3
_MAX_LEVELS = 30
_ANSWERS = ("true", "false", "yes", "no")


@dataclass(frozen=True, eq=False)
class Cohort:
    """`places` gives the common feature that each of `table`'s counts towards, from 0, or -1."""

    name: str
    table: CountTable = field(repr=False)
    places: np.ndarray = field(repr=False)

    @property
    def n_common(self) -> int:
        return int(self.places.max()) + 1

    @property
    def cover(self) -> float:
        """The share of its counts that lie in the common features."""
        return float(self.table.totals[self.places >= 0].sum() / (self.table.totals.sum() or 1))

    def common(self, beta: np.ndarray) -> np.ndarray:
        """Topics × the common features, not rescaled."""
        return summed(beta, self.places, self.n_common)

    @property
    def n_samples(self) -> int:
        return int(np.count_nonzero(self.table.depths))

    def ks(self, wanted: Sequence[int]) -> list[int]:
        """Those of `wanted` that it can bear, or else all that it can if that leaves too few."""
        if max(wanted) < 2:
            raise InputError("One topic is only a table's average. Raise the largest K.")
        limit = min(self.n_samples // SAMPLES_PER_TOPIC, largest_k(self.table), max(wanted))
        kept = sorted({k for k in wanted if k <= limit})
        return kept if len(kept) >= min(_FEW_KS, len(set(wanted))) else list(range(1, limit + 1))


CohortPair = tuple[Cohort, Cohort]


def cohort_settings(settings: FitSettings, cohort: Cohort, side: int) -> FitSettings:
    """Cohort 0 or 1 gets a seed of its own: a shared start could make spurious topics recur.

    A second study that lacks the batch column is fitted as one batch.
    """
    metadata = cohort.table.metadata
    batch = settings.batch if metadata is not None and settings.batch in metadata else ""
    return replace(settings.without_hold, batch=batch, seed=(settings.seed + side) % 2**32)


def without_held(both: CohortPair, whole: CountTable, names: Sequence[str]) -> CohortPair:
    """The cohorts without the counts that `names` hold in `whole`, which the first comes from.

    A held topic is the same on both sides by definition, so only fitted topics are compared.
    """
    if not names:
        return both
    held = held_groups(whole, names) >= 0
    common = both[0].places[held & (both[0].places >= 0)]

    def rest(cohort: Cohort) -> Cohort:
        table = cohort.table
        taxa = [column.isin(names) for column in taxon_names(table.features, table.taxonomy)]
        gone = np.any([np.isin(cohort.places, common), *taxa], axis=0)
        is_part = table.features is whole.features
        return replace(cohort, table=emptied(table, held if is_part else gone))

    return _checked((rest(both[0]), rest(both[1])))


def usable_levels(column: pd.Series) -> list[str]:
    """The levels with enough samples both inside and outside them, in natural order."""
    sizes = labels(column).value_counts(sort=False)
    return list(sizes.index[(sizes >= MIN_SAMPLES) & (sizes.sum() - sizes >= MIN_SAMPLES)])


def split_columns(metadata: pd.DataFrame | None) -> dict[str, list[str]]:
    """The columns that can split the samples into two cohorts, with their levels."""
    if metadata is None:
        return {}
    few = (name for name in grouping_columns(metadata) if metadata[name].nunique() <= _MAX_LEVELS)
    return {name: levels for name in few if (levels := usable_levels(metadata[name]))}


def split_table(table: CountTable, column: str, level: object = None) -> CohortPair:
    """The samples of one level (by default the first large enough), and those of all others."""
    if table.metadata is None or column not in table.metadata:
        raise InputError(f"The metadata has no column {quoted(column)}. Name one that it has.")
    values = labels(table.metadata[column])
    if not (levels := usable_levels(values)):
        raise InputError(
            f"{quoted(column)} does not part the samples into two sides of {MIN_SAMPLES} or more. "
            "Choose another column."
        )
    chosen = levels[0] if level is None else str(labels(pd.Series([level])).iloc[0])
    if chosen not in levels:
        raise InputError(f"{quoted(level)} cannot be a side. Choose from {listed(levels)}.")
    inside = (values == chosen).to_numpy()
    outside = values.notna().to_numpy() & ~inside
    others = values[outside].unique()
    # "1" or "Yes" says nothing without its column.
    is_bare = chosen.lower() in _ANSWERS or not any(letter.isalpha() for letter in chosen)
    first, second = (f"{column} {name}" if is_bare else name for name in (chosen, others[0]))
    second = second if len(others) == 1 else f"Not {first}"
    return _checked((_part(table, first, inside), _part(table, second, outside)))


def first_half(table: CountTable, subject: str) -> np.ndarray:
    """A mask of a random half of the samples, or as near as keeping subjects whole allows."""
    codes = np.unique(subject_codes(table, subject), return_inverse=True)[1]
    turns = np.random.default_rng(0).permutation(codes.max() + 1)[codes]
    return turns <= np.abs(np.bincount(turns).cumsum() - len(turns) / 2).argmin()


def halve_table(table: CountTable, subject: str) -> CohortPair:
    rows = first_half(table, subject)
    return _checked((_part(table, "Half 1", rows), _part(table, "Half 2", ~rows)))


def _part(table: CountTable, name: str, rows: np.ndarray) -> Cohort:
    metadata = take_rows(table.metadata, rows)
    part = replace(table, counts=table.counts[rows], samples=table.samples[rows], metadata=metadata)
    part = replace(part, embeddings={}, documents=None)
    # Namesakes are numbered by size, and must keep the numbers they have in the whole table.
    vars(part)["spellings"] = table.spellings
    return Cohort(name, part, np.arange(len(table.features)))


def prepared_like(first: CountTable, second: CountTable, *, leave_out: bool = True) -> CountTable:
    """`second` without what was left out of `first`, at its rank and scaled to its total."""
    if leave_out:
        second = keep_features(second, ~left_out_too(second, first), "by name")
    rank = first.recipe.rank
    has_rank = rank and rank.casefold() in map(str.casefold, second.ranks)
    if not (has_rank or first.recipe.depth):
        return second
    return prepare(
        second,
        unfiltered(second.is_text),
        rank=rank if has_rank else None,
        depth=first.recipe.depth,
    )


def pair_tables(one: CountTable, other: CountTable, names: Sequence[str]) -> CohortPair:
    """Two tables, with their features matched by ID, or else by taxon or symbol."""
    first, second = names if names[0] != names[1] else (f"{names[0]} (1)", f"{names[1]} (2)")
    theirs, ours = common_features(other, one.features, one.taxonomy, one.totals)
    a, b = Cohort(first, one, ours), Cohort(second, other, theirs)
    if a.n_common > 1 and min(a.cover, b.cover) >= MIN_COVER:
        return _checked((a, b))
    raise InputError(
        f"The tables have too little in common: {counted(a.n_common, 'feature')}, holding "
        f"{a.cover:.0%} of the counts of {quoted(a.name)} and {b.cover:.0%} of {quoted(b.name)}, "
        f"where {MIN_COVER:.0%} of each is needed. Give both the same feature IDs, or give both "
        "a taxonomy."
    )


def _checked(cohorts: CohortPair) -> CohortPair:
    for cohort in cohorts:
        if cohort.n_samples < MIN_SAMPLES or largest_k(cohort.table) < 2:
            raise InputError(
                f"{quoted(cohort.name)} is too small to fit alone. A side needs {MIN_SAMPLES} "
                "samples and two features with counts."
            )
    return cohorts


def overlap(cohorts: CohortPair, subject: str = "") -> str:
    """What both sides hold, such as "the same 12 subjects", or "" if nothing."""
    a, b = (cohort.table for cohort in cohorts)
    if (
        a.metadata is not None
        and b.metadata is not None
        and subject in set(a.metadata) & set(b.metadata)
    ):
        mine, theirs = (set(labels(frame[subject]).dropna()) for frame in (a.metadata, b.metadata))
        if both := mine & theirs:
            return f"the same {counted(len(both), 'subject')}"
    n = len(a.samples.intersection(b.samples))
    return f"the same {counted(n, 'sample ID')}" if n else ""
