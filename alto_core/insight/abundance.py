"""One feature across the samples, to colour a map by."""

import numpy as np
import pandas as pd

from ..tables.table import CountTable


def search_features(table: CountTable, typed: str, n: int) -> list[int]:
    """The columns of up to `n` features whose name holds `typed`, or whose ID is `typed`.

    An exact match comes first, then names that start with it, and otherwise the most abundant.
    """
    typed = typed.strip()
    names, lower = table.labels.str.lower(), typed.lower()
    is_exact = np.any([column == typed for column in (table.features, *table.spellings)], axis=0)
    found = np.flatnonzero(is_exact | names.str.contains(lower, regex=False))
    names = names[found]
    keys = -table.totals[found].astype(float), ~names.str.startswith(lower), names != lower
    return found[np.lexsort((*keys, ~is_exact[found]))[:n]].tolist()


def abundance(table: CountTable, column: int) -> tuple[pd.Series, str]:
    """A feature's value in each sample, and what the values are.

    Genes are log-normalised as Scanpy and Seurat do it. Other features are percentages.
    """
    shares = table.counts[:, [column]].toarray().ravel() / np.maximum(table.depths, 1e-300)
    shares = shares if table.coverage is None else shares * table.coverage
    name = table.labels[column]
    if table.feature_noun == "genes":
        values = pd.Series(np.log1p(10_000 * shares), table.samples, name=name)
        return values, "log(1 + counts per 10,000)"
    return pd.Series(100 * shares, table.samples, name=f"{name} (%)"), "a percentage of the total"
