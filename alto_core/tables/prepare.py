"""Filter, collapse and scale a table before it is fitted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from .column_types import labels, take_rows
from .labels import taxon_names
from .logarithms import LOGARITHMS
from .preparation import Preparation
from .retype import written
from .table import CountTable, Recipe
from .taxa import parts_left
from .wording import counted, listed
from .words import word_filters


def prepare(table: CountTable, preparation: Preparation | None = None, **steps: Any) -> CountTable:
    """Apply a `Preparation`, or one made of `steps`. The result's notes say what each step did."""
    plan = replace(preparation or Preparation(), **steps)
    if plan.depth and table.is_logged:
        raise InputError(f"The samples cannot be scaled to a depth. {LOGARITHMS}")
    width = len(table.features)
    for column, values in plan.keep.items():
        table = keep_samples(table, has_value(table, column, values), f"by their {column}")
    if plan.exclude:
        table = _exclude(table, plan)
    if plan.rank:
        table = _collapse(table, plan.rank)
    table = keep_samples(table, table.depths > 0, "with no counts")
    shallow = f"below {table.total_noun} {plan.min_depth:,g}"
    if table.is_text:
        table = _filter_words(table, plan)
    table = keep_samples(table, table.depths >= plan.min_depth, shallow)
    table = keep_features(table, table.totals > 0, "with no counts")
    if plan.min_prevalence:
        found_in = np.bincount(table.counts.indices, minlength=len(table.features))
        common = found_in >= plan.min_prevalence * len(table.samples) - 1e-9
        rare = table.worded(f"in under {plan.min_prevalence * 100:g}% of samples")
        table = keep_features(table, common, rare)
    if plan.top and plan.top < len(table.features):
        scores = table.totals if plan.top_by == "abundant" else _variability(table)
        best = np.zeros(len(scores), bool)
        best[np.argsort(-scores, kind="stable")[: plan.top]] = True
        table = keep_features(table, best, f"outside the {plan.top:,} most {plan.top_by}")
    table = keep_samples(table, table.depths > 0, "left empty by the filters")
    if plan.depth:
        table = scale_to_depth(table, plan.depth)
        table = keep_features(table, table.totals > 0, "too rare for that total")
        table = _with_recipe(table, depth=plan.depth)
    if len(table.features) < width:
        table = _with_recipe(table, width=table.recipe.width or width)
    return table


def prepare_in_python(table: CountTable, plan: Preparation) -> CountTable:
    """`prepare`, outside any plan, so that the table itself must tell the methods text."""
    return _with_recipe(prepare(table, plan), in_python=(*table.recipe.in_python, plan))


def as_fitted(table: CountTable, fitted: Recipe | None = None) -> CountTable:
    """The table that `fit_models` fits: documents that were never prepared get the default filters.

    `fitted` is the recipe of a model of the table. One from elsewhere may have kept every word.
    """
    if table.is_text and not table.recipe.words_filtered and (not fitted or fitted.words_filtered):
        return prepare_in_python(table, Preparation())
    return table


def _filter_words(table: CountTable, plan: Preparation) -> CountTable:
    table = keep_features(table, table.totals > 0, "with no counts")
    words = table.features
    for stays, why in word_filters(table.counts, words, plan):
        table = keep_features(table, stays[words.get_indexer(table.features)], why)
    return _with_recipe(table, words_filtered=True)


def _with_recipe(table: CountTable, **steps: Any) -> CountTable:
    return replace(table, recipe=replace(table.recipe, **steps))


def _exclude(table: CountTable, plan: Preparation) -> CountTable:
    named = _features_named(table, plan.exclude)
    # Readable names are numbered by abundance, so only IDs mean the same in another table.
    gone = dict.fromkeys([*table.recipe.left_out, *plan.exclude, *table.features[named]])
    rest = _with_recipe(keep_features(table, ~named, "by name"), left_out=tuple(gone))
    rest = replace(rest, notes=(*rest.notes, *parts_left(rest.taxonomy, plan.exclude)))
    if plan.shares_of == "rest":
        return rest
    return replace(rest, kept_shares=table.shares_kept_by(rest.depths))


def lacks_kept_shares(table: CountTable, plan: Preparation) -> bool:
    """Whether a prepared table was stored without its `kept_shares`, as Alto 0.1.0 stored them."""
    return bool(plan.exclude) and plan.shares_of == "whole" and table.kept_shares is None


def with_kept_shares(table: CountTable, source: CountTable, plan: Preparation) -> CountTable:
    """Such a table with its `kept_shares`, from the `source` that `plan` prepared it from."""
    again = prepare(source, keep=plan.keep, exclude=plan.exclude)
    return replace(table, kept_shares=again.kept_shares)


def has_value(table: CountTable, column: str, values: Sequence[str]) -> np.ndarray:
    if table.metadata is None or column not in table.metadata:
        raise InputError(f"Cannot keep samples by {column!r}: the metadata has no such column.")
    # A value is named as the table shows it, or else as its file wrote it: "<0.5", "2/9/2021".
    shown, cells = labels(table.metadata[column]), written(table, column)
    others = [value for value in values if value not in shown.cat.categories]
    if unknown := [value for value in others if value not in cells.cat.categories]:
        present = listed(shown.dropna().unique())
        raise InputError(f"No sample has {column} {unknown[0]!r}. It holds {present}.")
    return (shown.isin(values) | cells.isin(others)).to_numpy()


def _features_named(table: CountTable, names: Sequence[str]) -> np.ndarray:
    columns = [table.features, *table.spellings]
    if table.taxonomy is not None:
        columns += [pd.Index(table.taxonomy[rank]) for rank in table.ranks]
    known = set().union(*columns)
    named = [column.isin(names) for column in columns]
    if others := [name for name in names if name not in known]:
        taxa = taxon_names(table.features, table.taxonomy)
        if unknown := [name for name in others if not any(name in column for column in taxa)]:
            raise InputError(f"Cannot leave out {unknown[0]!r}: no feature or taxon has that name.")
        named += [column.isin(others) for column in taxa]
    return np.any(named, axis=0)


def group_by_rank(table: CountTable, rank: str) -> tuple[sparse.csr_array, pd.DataFrame]:
    """A features × taxa matrix of ones, and those taxa's lineages, indexed by their full names.

    Taxa are told apart by the whole lineage: unnamed genera of two families are two taxa.
    """
    ranks = [name.casefold() for name in table.ranks]
    if table.taxonomy is None or rank.casefold() not in ranks:
        offer = f"Choose from {', '.join(table.ranks)}." if ranks else "Add a taxonomy file."
        raise InputError(f"The features have no rank called {rank!r}. {offer}")
    lineages = table.taxonomy[list(table.ranks[: ranks.index(rank.casefold()) + 1])]
    joined = [";".join(row) for row in lineages.astype(object).fillna("").to_numpy()]
    codes, names = pd.factorize(pd.Index([name.rstrip(";") or "Unassigned" for name in joined]))
    members = sparse.csr_array((np.ones(len(codes), np.int64), (np.arange(len(codes)), codes)))
    return members, lineages.iloc[np.unique(codes, return_index=True)[1]].set_axis(names)


def _collapse(table: CountTable, rank: str) -> CountTable:
    members, taxonomy = group_by_rank(table, rank)
    counts = table.counts @ members
    counts.sort_indices()
    note = f"Collapsed {len(table.features):,} features to {len(taxonomy):,} by {rank}."
    notes = (*table.notes, note)
    taxa = dict(zip(table.features.tolist(), taxonomy.index[members.indices].tolist(), strict=True))
    taxa |= {id: taxa[taxon] for id, taxon in table.recipe.taxa.items() if taxon in taxa}
    table = _with_recipe(table, rank=rank, taxa=taxa)
    return replace(table, counts=counts, features=taxonomy.index, taxonomy=taxonomy, notes=notes)


def _variability(table: CountTable) -> np.ndarray:
    """The variance of the square root of each feature's share.

    The square root keeps abundant features from ranking as variable just because they are large.
    """
    counts = table.counts
    roots = np.sqrt(counts.data / np.repeat(table.depths, np.diff(counts.indptr)))
    n, v = counts.shape
    mean = np.bincount(counts.indices, roots, v) / n
    return np.bincount(counts.indices, roots**2, v) / n - mean**2


def scale_to_depth(table: CountTable, depth: int) -> CountTable:
    counts = table.counts
    exact = counts.data * np.repeat(depth / table.depths, np.diff(counts.indptr))
    # Rounding the running total, not each cell, keeps every depth exact and does not round all rare
    # features down to zero.
    whole = np.diff(np.rint(np.cumsum(exact)), prepend=0).astype(np.int64)
    scaled = sparse.csr_array((whole, counts.indices, counts.indptr), counts.shape, copy=True)
    scaled.eliminate_zeros()
    return replace(
        table,
        counts=scaled,
        notes=(*table.notes, f"Scaled samples to {table.total_noun} {depth:,}."),
    )


def keep_samples(table: CountTable, kept: np.ndarray, why: str) -> CountTable:
    if kept.all():
        return table
    notes = _notes_after_filter(table, kept, "sample", why, table.samples)
    metadata = take_rows(table.metadata, kept)
    return replace(
        table,
        counts=table.counts[kept],
        samples=table.samples[kept],
        metadata=metadata,
        documents=None if table.documents is None else table.documents[kept],
        embeddings={name: frame[kept] for name, frame in table.embeddings.items()},
        notes=notes,
    )


def keep_features(table: CountTable, kept: np.ndarray, why: str) -> CountTable:
    if kept.all():
        return table
    return replace(
        table,
        counts=table.counts[:, kept],
        features=table.features[kept],
        taxonomy=None if table.taxonomy is None else table.taxonomy[kept],
        notes=_notes_after_filter(table, kept, "feature", why, None),
    )


def _notes_after_filter(
    table: CountTable, kept: np.ndarray, noun: str, why: str, names: pd.Index | None
) -> tuple[str, ...]:
    noun = table.worded(noun)
    if not kept.any():
        raise InputError(f"No {noun} is left after setting aside those {why}.")
    lost = int(np.count_nonzero(~kept))
    which = "" if names is None else f": {listed(names[~kept], 20)}"
    return (*table.notes, f"Set aside {counted(lost, noun)} {why}{which}.")
