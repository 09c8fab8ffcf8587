"""Match another table's features to our own, by ID or by the taxa that they belong to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import AmbiguousInput, DoubtfulLines
from ..tables import ids
from ..tables.labels import names_by_rank
from ..tables.lineage import clean_rank
from ..tables.table import CountTable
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
    table: CountTable, features: pd.Index, taxonomy: pd.DataFrame | None
) -> tuple[np.ndarray, np.ndarray]:
    """A group number for each feature of `table`, and one for each of `features`.

    Features with the same number match, and -1 means no match. Each of `features` is matched by the
    finest name that `table` has for it: its ID, then its species, its genus and so on.
    """
    by_id = find_ids(table.features, features)
    if ids_clash(table, by_id, features, taxonomy):
        by_id[:] = -1
        own = np.full(len(features), "", object)
    else:
        own = _keys(features)
    names = _keys(table.features)
    finest = next(iter(names_by_rank(table.features, table.taxonomy).values()), None)
    if finest is not None and table.totals[by_id >= 0].sum() < table.totals.sum() / 2:
        # Two studies that share few IDs can still share taxa.
        taxa = _keys(finest)
        names, by_id = np.where(taxa != "", taxa, names), np.where(taxa != "", -1, by_id)
    theirs, known = pd.factorize(pd.Index(names, dtype=object).where((by_id < 0) & (names != "")))
    ours = np.full(len(features), -1)
    found = np.flatnonzero(by_id >= 0)
    ours[by_id[found]] = theirs[found] = len(known) + np.arange(len(found))
    lineages = list(map(_keys, names_by_rank(features, taxonomy).values()))
    if not lineages and ids.share(features, ids.LATIN) > 0.3:
        lineages = [np.array([" ".join(name.split()[:n]) for name in own]) for n in (2, 1)]
    for candidates in (own, *lineages):
        ours = np.where(ours >= 0, ours, pd.Index(known, dtype=object).get_indexer(candidates))
    return np.where(np.isin(theirs, ours), theirs, -1), ours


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
    table = replace(table, embeddings={})
    return replace(table, counts=table.counts.T.tocsr(), metadata=None, taxonomy=None, **axes)


def _keys(names: Any) -> np.ndarray:
    """Names without rank prefixes, case or separators: "g__Prevotella_9" as "prevotella 9"."""
    codes, levels = pd.factorize(np.asarray(names, dtype=object))
    plain = pd.Series(clean_rank(pd.Series(levels)), dtype=object).fillna("")
    return np.array([re.sub(r"[\s_.]+", " ", n).strip().casefold() for n in plain], object)[codes]
