"""The gene sets that hold more of a topic's markers than chance would give them."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from ..arguments import public
from ..errors import InputError, number
from ..readers.gene_sets import read_gene_sets, set_table
from ..tables.table import CountTable
from ..tables.wording import listed
from .association import FALSE_DISCOVERY_RATE, q_values
from .markers import MIN_LOG2_FOLD_CHANGE, is_marker

_ENSEMBL_VERSION = r"^(ens[a-z]*\d+)\.\d+$"


@public
def enrich(
    markers: pd.DataFrame,
    sets: str | Path | Mapping[str, Collection[str]],
    *,
    max_q: float = FALSE_DISCOVERY_RATE,
    min_log2_fold_change: float = MIN_LOG2_FOLD_CHANGE,
) -> pd.DataFrame:
    """Test which gene sets hold more of each topic's markers than expected.

    The test is the one-sided hypergeometric test, and its background is the fitted genes. A set's
    genes are matched to the features' names and IDs, whatever their letter case.

    Parameters
    ----------
    markers : DataFrame
        What `markers` returned. Keep all of a topic's rows, since they are the background.
    sets : path or dict
        A GMT file, or each set's name with its genes.
    max_q : float, default 0.05
        The largest q of a gene that counts as a marker.
    min_log2_fold_change : float, default 1.0
        Its smallest log2 fold change.

    Returns
    -------
    DataFrame
        A row for each topic and each set that holds any of its markers, by k and then p: k, set,
        overlap (the markers in the set), size (the fitted genes in it), fold_enrichment, p, q and
        genes (the markers in the set, best first). q is Benjamini and Hochberg's adjustment within
        the topic, over all sets that hold a fitted gene.

    Examples
    --------
    >>> import alto_core as alto
    >>> drawn = alto.simulate(n_samples=100, n_features=200, k=3)
    >>> found = alto.markers(drawn.table, drawn.truth, subject="")
    >>> sets = {"Mine": found["feature"][:10].tolist()}
    >>> alto.enrich(found, sets)[["k", "set", "overlap"]].values.tolist()[0]
    [1, 'Mine', 10]
    """
    max_q = number(max_q, "max_q", float, 0, 1)
    least = number(min_log2_fold_change, "min_log2_fold_change", float, 0, 100)
    if missing := [c for c in ("k", "feature", "log2_fold_change", "q") if c not in markers]:
        raise InputError(f"markers has no column {missing[0]!r}. Pass what alto.markers returns.")
    genes = markers.drop_duplicates("feature")
    chosen = is_marker(markers, max_q, least)
    if chosen.all() or len(markers) != len(genes) * markers["k"].nunique():
        raise InputError(
            "Pass every row of each topic, from one model, since the other genes are the "
            "background. To choose the markers, set max_q and min_log2_fold_change."
        )
    table = set_table(sets) if isinstance(sets, Mapping) else read_gene_sets([Path(sets)])
    names = pd.Index(genes["feature"])
    members = match_sets(table, names, pd.Index(genes.get("id", names)))
    hits = {k: names.get_indexer(rows["feature"]) for k, rows in markers[chosen].groupby("k")}
    return describe(overlaps(hits, members), hits, members, table.samples, names)


def match_sets(sets: CountTable, names: pd.Index, ids: pd.Index) -> sparse.csr_array:
    """Sets × features, with 1 where the set lists the feature's name or its ID."""
    codes, keys = _keys(sets.features).factorize()
    by_key = sets.counts @ _indicator(np.arange(len(codes)), codes, (len(codes), len(keys)))
    names, ids = names.astype(str), ids.astype(str)
    # Features that share a symbol have a number after it.
    symbols = names.where(names == ids, names.str.replace(r" #?\d+$", "", regex=True))
    places = keys.get_indexer(_keys(names.append([symbols, ids])))
    columns = np.tile(np.arange(len(names)), 3)[places >= 0]
    members = by_key @ _indicator(places[places >= 0], columns, (len(keys), len(names)))
    if not members.nnz:
        raise InputError(
            f"No gene of these sets is in the table. The sets have {listed(sets.features, 3)}, "
            f"and the table has {listed(names, 3)}. Use a GMT file with the table's kind of name."
        )
    return (members > 0).astype(np.int32)


def overlaps(hits: Mapping[int, np.ndarray], members: sparse.csr_array) -> pd.DataFrame:
    """The numeric columns of `enrich`, with each set as its row of `members`.

    `hits` holds each topic's markers, as columns of `members`.
    """
    from scipy.stats import hypergeom

    n_genes, sizes = members.shape[1], np.diff(members.indptr)
    tested = np.flatnonzero(sizes)
    parts = []
    # Without any markers, a topic that has none gives the result its columns.
    for k, columns in (hits or {0: np.zeros(0, int)}).items():
        overlap = (members @ np.bincount(columns, minlength=n_genes))[tested]
        # Most sets of a large catalogue repeat another's overlap and size.
        cases, case = np.unique([overlap, sizes[tested]], axis=1, return_inverse=True)
        p = hypergeom.sf(cases[0] - 1, n_genes, cases[1], len(columns))[case]
        part = {
            "k": k,
            "set": tested,
            "overlap": overlap,
            "size": sizes[tested],
            "fold_enrichment": overlap * n_genes / (sizes[tested] * max(len(columns), 1.0)),
            "p": p,
            "q": q_values(p),
        }
        parts.append(pd.DataFrame(part)[overlap > 0])
    return pd.concat(parts).sort_values(["k", "p"], kind="stable", ignore_index=True)


def describe(
    found: pd.DataFrame,
    hits: Mapping[int, np.ndarray],
    members: sparse.csr_array,
    set_names: pd.Index,
    names: pd.Index,
) -> pd.DataFrame:
    """Some rows of `overlaps`, with the name of each set and of the markers in it."""
    genes = pd.Series("", found.index, dtype=str)
    for k, rows in found.groupby("k"):
        inside = members[rows["set"].to_numpy()][:, hits[k]].sorted_indices()
        listed_names = np.asarray(names[hits[k]], object)[inside.indices]
        genes[rows.index] = [", ".join(row) for row in np.split(listed_names, inside.indptr[1:-1])]
    return found.assign(set=set_names[found["set"].to_numpy()], genes=genes)


def _keys(names: pd.Index) -> pd.Index:
    return (
        names.astype(str).str.strip().str.lower().str.replace(_ENSEMBL_VERSION, r"\1", regex=True)
    )


def _indicator(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
