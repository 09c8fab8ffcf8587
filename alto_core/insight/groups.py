"""Topic shares averaged by group, or along a numeric column."""

import numpy as np
import pandas as pd
from scipy import special

from ..errors import InputError
from ..tables.column_types import is_quantity, to_dates, to_days

MAX_GROUPS = 20
_BINS = 12


def subject_shares(
    gamma: np.ndarray, column: pd.Series, *, subjects: pd.Series | None = None
) -> pd.DataFrame:
    """Each subject's mean shares in each group: a column for each k, indexed by group and subject.

    `column` is a `variable`. A quantity is cut into bins of equal count, named by their means, and
    the index gains the subject's own mean `value`. Categories beyond the `MAX_GROUPS` commonest are
    pooled. Without `subjects`, each sample counts as its own subject.
    """
    if subjects is None:
        subjects = pd.Series(pd.Categorical.from_codes(np.arange(len(column)), column.index))
    if not is_quantity(column):
        return _means(gamma, group=_pool_rare_levels(column, MAX_GROUPS), subject=subjects)
    numbers = to_days(column)
    bins = _restore_dates(column, _bins(numbers))
    means = _means(np.column_stack([gamma, numbers]), group=bins, subject=subjects)
    return means.set_index(
        _restore_dates(column, means.pop(means.columns[-1])).rename("value"), append=True
    )


def group_means(shares: pd.DataFrame) -> pd.DataFrame:
    """Each group's mean of `subject_shares`, with its 95% interval.

    The columns are group, k, n, mean, low and high.
    """
    groups = shares.groupby("group", observed=True)
    means, n = groups.mean(), groups.size().to_numpy()[:, None]
    margin = groups.std().to_numpy() / np.sqrt(n) * special.stdtrit(np.maximum(n - 1, 1), 0.975)
    return pd.DataFrame(
        {
            "group": np.repeat(means.index.to_numpy(), means.shape[1]),
            "k": np.tile(means.columns, len(means)),
            "n": np.repeat(n, means.shape[1]),
            "mean": means.to_numpy().ravel(),
            "low": (means.to_numpy() - margin).clip(0, 1).ravel(),
            "high": (means.to_numpy() + margin).clip(0, 1).ravel(),
        }
    )


def _means(gamma: np.ndarray, **keys: pd.Series) -> pd.DataFrame:
    shares = pd.DataFrame(gamma, columns=range(1, gamma.shape[1] + 1))
    by = [key.reset_index(drop=True).rename(name) for name, key in keys.items()]
    means = shares.groupby(by, observed=True).mean()
    if means.empty:
        raise InputError("No sample has a value in all of these columns. Choose another.")
    return means


def _restore_dates(column: pd.Series, numbers: pd.Series) -> pd.Series:
    """Numbers that came from `to_days(column)`, as dates again if it holds dates."""
    return to_dates(numbers) if column.dtype.kind == "M" else numbers


def _bins(column: pd.Series) -> pd.Series:
    column = column.where(np.isfinite(column))
    count = int(np.clip(column.count() // 10, 2, _BINS))
    if column.nunique() <= count:
        return column
    return column.groupby(np.ceil(column.rank(pct=True) * count)).transform("mean")


def _pool_rare_levels(column: pd.Series, limit: int) -> pd.Series:
    sizes = column.value_counts()
    if len(sizes) <= limit:
        return column
    rest = f"{len(sizes) - limit + 1:,} others"
    pooled = column.cat.add_categories([rest])
    return pooled.mask(column.isin(sizes.index[limit - 1 :]), rest).cat.remove_unused_categories()
