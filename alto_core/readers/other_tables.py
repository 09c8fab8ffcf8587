"""Match another table's features to our own, by ID or by the taxa that they belong to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import AmbiguousInput, DoubtfulLines
from ..tables import ids
from ..tables.labels import names_by_rank
from ..tables.lineage import clean_rank, rank_columns
from ..tables.table import CountTable
from ..tables.taxa import known_lineages, lineages, named_lineages, plain_name
from .common_taxa import group_by_taxa
from .layout.matching import pair
from .layout.names import UNLIKE
from .read import read_counts

Files = str | Path | Sequence[str | Path]
# Serial IDs such as ASV1, which mean a different feature in each run of a pipeline.
_SERIAL = re.compile(r"\D{0,10}\d{1,6}")


def find_ids(wanted: pd.Index, among: pd.Index) -> np.ndarray:
    """The position in `among` of each wanted ID, or -1, allowing for what R and Excel do to IDs."""
    return pair(wanted, pd.DataFrame({"id": among.astype(str)}, dtype=object)).rows


def summed(values: Any, places: np.ndarray, width: int) -> Any:
    """Add up the columns of `values` into `width` columns.

    Column j goes to `places[j]`, or is left out if that is -1.
    """
    kept = np.flatnonzero(places >= 0)
    ones = np.ones(len(kept), np.int64)
    return values @ sparse.csr_array((ones, (kept, places[kept])), shape=(len(places), width))


def ids_clash(
    table: CountTable, places: np.ndarray, features: pd.Index, taxonomy: pd.DataFrame | None
) -> bool:
    """Whether the two tables use the same serial IDs, such as ASV1, for mostly different taxa.

    `places` gives the position in `features` of each of the table's features, or -1.
    """
    if ids.share(table.features, _SERIAL) < 0.5:
        return False
    theirs, ours = names_by_rank(table.features, table.taxonomy), names_by_rank(features, taxonomy)
    rank = next((r for r in ("Genus", "Family", *ours) if r in ours and r in theirs), None)
    if rank is None:
        return False
    found = places >= 0
    a, b = _keys(theirs[rank])[found], _keys(ours[rank])[places[found]]
    named = (a != "") & (b != "")
    return bool(named.any() and (a != b)[named].mean() > 0.5)


def common_features(
    table: CountTable, features: pd.Index, taxonomy: pd.DataFrame | None, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A group number, from 0, for each feature of `table` and for each of `features`.

    Features with the same number match, and -1 means no match. They meet by ID, then by name or
    gene symbol, and then at the finest rank that both have. `totals` are those of `features`.
    """
    theirs = find_ids(table.features, features)
    our_taxa = known_lineages(features, taxonomy)
    their_taxa = lineages(table.features, table.taxonomy)
    clash = ids_clash(table, theirs, features, taxonomy)
    shares_ids = not clash and table.totals[theirs >= 0].sum() >= table.totals.sum() / 2
    if our_taxa and their_taxa and not shares_ids:
        # Two studies that share few IDs can still share taxa.
        theirs[np.array([clash or bool(lineage) for lineage in their_taxa])] = -1
    elif clash:
        theirs[:] = -1
    ours = np.where(np.isin(np.arange(len(features)), theirs), np.arange(len(features)), -1)
    if not (our_taxa and their_taxa):
        _group_by_name(table, features, taxonomy, theirs, ours, use_ids=not clash)
    if our_taxa or their_taxa:
        if their_taxa is None or (shares_ids and ids.share(table.features, ids.LINEAGE) < 0.5):
            their_taxa = named_lineages(table.features)
        both = their_taxa, our_taxa or named_lineages(features)
        group_by_taxa(both, (table.totals, totals), (theirs, ours))
    shared = pd.Index(np.intersect1d(theirs[theirs >= 0], ours))
    return shared.get_indexer(pd.Index(theirs)), shared.get_indexer(pd.Index(ours))


def _group_by_name(
    table: CountTable,
    features: pd.Index,
    taxonomy: pd.DataFrame | None,
    theirs: np.ndarray,
    ours: np.ndarray,
    *,
    use_ids: bool,
) -> None:
    """Group the features that are still at -1 by gene symbol, or by ID in any case and spacing."""
    for names, other in product(
        _names(table.features, table.taxonomy, use_ids), _names(features, taxonomy, use_ids)
    ):
        free = [np.where(own < 0, keys, "") for own, keys in ((theirs, names), (ours, other))]
        shared = pd.Index(sorted(set(free[0]) & set(free[1]) - {""}), dtype=object)
        first = max(theirs.max(initial=0), len(features)) + 1
        for own, keys in zip((theirs, ours), free, strict=True):
            found = shared.get_indexer(pd.Index(keys, dtype=object))
            own[found >= 0] = first + found[found >= 0]


def _names(features: pd.Index, taxonomy: pd.DataFrame | None, use_ids: bool) -> list[np.ndarray]:
    annotated = taxonomy is not None and not rank_columns(taxonomy.columns)
    symbols = list(names_by_rank(features, taxonomy).values()) if annotated else []
    return [_keys(names) for names in ([features, *symbols] if use_ids else symbols)]


def left_out_too(table: CountTable, first: CountTable) -> np.ndarray:
    """A mask of the features of `table` that are among those left out of `first`."""
    names = pd.Index(first.recipe.left_out, dtype=str)
    if names.empty:
        return np.zeros(len(table.features), bool)
    gone = find_ids(table.features, names) >= 0
    features, taxonomy = first.features, first.taxonomy
    if (collapsed := first.recipe.taxa) and taxonomy is not None:
        features = pd.Index(list(collapsed))
        taxonomy = taxonomy.reindex(list(collapsed.values())).set_axis(features)
    if ids_clash(table, find_ids(table.features, features), features, taxonomy):
        gone[:] = False
    kept = {
        name
        for lineage in set(known_lineages(first.features, first.taxonomy) or ())
        for step in lineage
        for name in (step.name, step.stem)
    }
    # A name such as "Prevotella 2" may be one ASV. It is a taxon only if none of that is left.
    taxa = set(map(plain_name, names)) - kept
    for i, lineage in enumerate(known_lineages(table.features, table.taxonomy) or ()):
        gone[i] |= any(step.name in taxa or step.stem in taxa for step in lineage)
    return gone


def orient_to_match(table: CountTable, matched: Callable[[CountTable], float]) -> CountTable:
    """The table or its transpose, whichever has more features that `matched` counts."""
    return _transposed(table) if _should_transpose(table, matched) else table


def read_oriented(
    files: Files, matched: Callable[[CountTable], float], **options: Any
) -> CountTable:
    """Call `read_counts`, choosing the orientation in which `matched` counts more features."""

    def is_feature(name: str) -> bool:
        one = CountTable(sparse.csr_array([[1]]), pd.Index(["Sample"]), pd.Index([name]))
        return name not in options.get("as_metadata", ()) and bool(matched(one))

    def read(**more: Any) -> CountTable:
        options.update(more)
        try:
            return read_counts(files, **options)
        except DoubtfulLines as doubts:
            # An odd name is no cause to ask here: nothing is fitted to this table, and a feature
            # that matches none goes unused.
            counts = [n for n, why in doubts.choices.items() if why == UNLIKE or is_feature(n)]
            if not counts:
                raise
            return read(as_features=[*options.get("as_features", ()), *counts])

    if options.get("samples_in"):
        return read()
    try:
        table = read()
    except AmbiguousInput as question:
        if question.option != "samples_in":
            raise
        table = read(samples_in="rows")
    if table.reading and table.reading.can_flip and _should_transpose(table, matched):
        table = read(samples_in="columns" if table.reading.samples_in == "rows" else "rows")
    # A column that the reader took for a description is a feature if it has a feature's name.
    back = list(filter(is_feature, table.reading.moved if table.reading else ()))
    return read(as_features=[*options.get("as_features", ()), *back]) if back else table


def _should_transpose(table: CountTable, matched: Callable[[CountTable], float]) -> bool:
    as_given = matched(table)
    return as_given < len(table.samples) and as_given < matched(_transposed(table))


def _transposed(table: CountTable) -> CountTable:
    axes = {"samples": table.features, "features": table.samples}
    table = replace(table, embeddings={}, documents=None)
    return replace(table, counts=table.counts.T.tocsr(), metadata=None, taxonomy=None, **axes)


def _keys(names: Any) -> np.ndarray:
    """Names without rank prefixes, case or separators: "g__Prevotella_9" as "prevotella 9"."""
    codes, levels = pd.factorize(np.asarray(names, dtype=object))
    plain = pd.Series(clean_rank(pd.Series(levels)), dtype=object).fillna("")
    return np.array([re.sub(r"[\s_.]+", " ", n).strip().casefold() for n in plain], object)[codes]
