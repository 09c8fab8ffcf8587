"""Topic shares averaged by group, along a numeric column, and over time for each subject."""

import numpy as np
import pandas as pd
from scipy import special

from ..errors import InputError
from ..tables.column_types import is_quantity, to_dates, to_days, variable
from .effects import explained
from .metadata import interest_rank

MAX_GROUPS = 20
MAX_PANELS = 4
MAX_SUBJECTS = 120
_BINS = 12
_TIME_STEPS = 50


def leading_column(gamma: np.ndarray, columns: pd.DataFrame) -> str:
    """The metadata column to show first.

    Of the columns that tie for the best `interest_rank`, it is the one that explains most of the
    variance in the memberships.
    """
    ranks = {name: interest_rank(column) for name, column in columns.items()}
    best = (str(name) for name, rank in ranks.items() if rank == min(ranks.values()))
    return max(best, key=lambda name: explained(gamma, variable(columns[name])))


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


def time_courses(
    gamma: np.ndarray,
    subjects: pd.Series,
    time: pd.Series,
    *,
    split: pd.Series | None = None,
    topic: int | None = None,
) -> pd.DataFrame:
    """Each subject's largest topic at each time, or its share of `topic` if that is given.

    The columns are group, subject, time, k, share, n and row. The `n` samples at one time are
    averaged; a time with more than 50 distinct values is first rounded to 50 steps. `row` is the
    subject's position in its group, and puts similar subjects together, in the same order for all
    groups. A group with more than `MAX_SUBJECTS` subjects keeps that many, drawn at random.
    """
    if is_quantity(time):
        time = time.where(np.isfinite(time))
        if time.nunique() > _TIME_STEPS:
            step = (time.max() - time.min()) / (_TIME_STEPS - 1)
            if time.dtype.kind == "M" and step > pd.Timedelta(days=1):
                step = step.ceil("D")
            time = time.min() + ((time - time.min()) / step).round() * step
    groups = pd.Series("", time.index) if split is None else _pool_rare_levels(split, MAX_PANELS)
    pairs = pd.DataFrame({"group": groups, "subject": subjects}).where(time.notna(), axis=0)
    ids = pairs.groupby(["group", "subject"], observed=True).ngroup()
    drawn = ids.dropna().drop_duplicates().sample(frac=1, random_state=0)
    drawn = drawn.groupby(groups[drawn.index], observed=True).head(MAX_SUBJECTS)
    kept = ids.isin(drawn).to_numpy()
    keys = {"group": groups[kept], "subject": subjects[kept], "time": time[kept]}
    shares = _means(gamma[kept], **keys)
    sizes = pd.DataFrame(keys).groupby(list(keys), observed=True).size().to_numpy()
    overall = shares.groupby("subject", observed=True).transform("mean")
    overall = overall.groupby(["group", "subject"], observed=True).first()

    def leading(frame: pd.DataFrame) -> pd.DataFrame:
        values = frame.to_numpy()
        k = np.full(len(frame), topic) if topic else values.argmax(axis=1) + 1
        share = values[np.arange(len(k)), k - 1]
        return frame.index.to_frame(index=False).assign(k=k, share=share)

    order = leading(overall).sort_values(["k", "share"], ascending=[True, False])
    order["row"] = order.groupby("group", observed=True).cumcount()
    return leading(shares).assign(n=sizes).merge(order[["group", "subject", "row"]])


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
