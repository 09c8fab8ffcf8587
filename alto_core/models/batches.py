"""Batches, each of which multiplies every feature by a factor of its own.

docs/models.md gives the model. Its topics are those of the average batch, and its memberships are
what each sample would have there.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from ..tables.retype import check_column, written
from ..tables.table import CountTable
from ..tables.wording import quoted

# A factor is (observed + this) / (expected + this), so a rare feature's factor stays near 1.
FACTOR_PRIOR = 2.0
MAX_BATCHES = 200
# Each batch has a factor for every feature, which a sample or two could not determine.
_MIN_MEAN_SIZE = 3


@dataclass(frozen=True, eq=False)
class Batches:
    """The batch of each sample, as a position in `names`, and `factors` (batches × features)."""

    names: pd.Index
    codes: np.ndarray
    factors: np.ndarray

    @classmethod
    def of(cls, table: CountTable, column: str) -> "Batches":
        """The batches in a metadata column, with factors of 1.

        Samples with no value form one batch, named "". Values are taken as the file wrote them, so
        the column's type changes nothing.
        """
        check_column(table, column)
        values = written(table, column).astype(object).fillna("")
        codes, names = pd.factorize(values, sort=True)
        return cls(pd.Index(names), codes, np.broadcast_to(1.0, (len(names), len(table.features))))

    def take(self, rows: np.ndarray) -> "Batches":
        return replace(self, codes=self.codes[rows])


def check_batches(table: CountTable, column: str) -> None:
    n = len(Batches.of(table, column).names)
    if n > (most := min(MAX_BATCHES, max(1, len(table.samples) // _MIN_MEAN_SIZE))):
        raise InputError(
            f"{quoted(column)} has {n:,} values, and this table can be fitted around at most "
            f"{most} batches. Choose a column that names the run or plate of each sample."
        )


def batch_totals(counts: sparse.csr_array, codes: np.ndarray) -> np.ndarray:
    """Each batch's total of each feature."""
    n = len(codes)
    members = sparse.csr_array((np.ones(n, np.float32), (codes, np.arange(n))))
    return (members @ counts).toarray().astype(np.float64)


def mean_factors(totals: np.ndarray) -> np.ndarray:
    """The factors if every batch had the same mix of topics: the fit's starting point."""
    expected = np.outer(totals.sum(axis=1), totals.sum(axis=0)) / totals.sum()
    return (totals + FACTOR_PRIOR) / (expected + FACTOR_PRIOR)


def divided_by_means(counts: sparse.csr_array, codes: np.ndarray) -> sparse.csr_array:
    factors = mean_factors(batch_totals(counts, codes)).astype(np.float32)
    values = counts.data / factors[np.repeat(codes, np.diff(counts.indptr)), counts.indices]
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)


def topic_scales(beta: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """What each batch's factors multiply each topic's sum by, batches × K."""
    # einsum does not call BLAS, whose rounding depends on the number of threads.
    return np.einsum("gv,kv->gk", factors, beta)
