"""Each subject's composition by visit, and the changes of dominant topic between visits."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arguments import public
from ..errors import InputError
from ..models.model import TopicModel
from ..readers.objects import TableLike, as_table
from ..tables.column_names import TECHNICAL, TIME, says
from ..tables.column_types import is_quantity, labels, type_of
from ..tables.levels import visit_order
from ..tables.prepare import as_fitted
from ..tables.retype import check_column
from ..tables.table import CountTable
from ..tables.wording import listed, quoted
from .metadata import grouping_columns, likely_time, time_variable
from .samples import dominant_topics
from .study_design import check_samples
from .subject import subject_or_likely

MAX_GROUPS = 12
_FEW_SUBJECTS = 12
# Where each cell has a time of its own, there are far more visits than a screen has room for.
MAX_BARS = 10_000
# The group of a visit that has no value, and of one whose samples have different values.
NO_GROUP, SEVERAL_GROUPS = "(not given)", "(several)"
# If at least this share of the samples repeat a subject and a time, and a column tells nearly all
# of them apart, the study is taken to follow several sites of each subject.
_MIN_REPEATS, _MIN_TOLD_APART = 0.1, 0.8
_NOT_A_SITE = rf"{TECHNICAL}|{TIME}|\b(rep|replicate|duplicate|aliquot)\b"


@dataclass(frozen=True)
class Timeline:
    """The metadata columns by which samples become visits. "" is none.

    Each `site` of a `subject`, such as a body site, is followed on its own through `time`. Visits
    are grouped `by` a column.
    """

    subject: str
    time: str
    site: str = ""
    by: str = ""


@public
def transitions(
    table: TableLike,
    model: TopicModel,
    *,
    time: str | None = None,
    subject: str | None = None,
    by: str | None = None,
    site: str | None = None,
) -> pd.DataFrame:
    """Count how the dominant topic changes from each of a subject's visits to their next.

    A visit is a subject's samples at one time, averaged. Its dominant topic has the largest share.
    Samples without a time or a subject are left out.

    Parameters
    ----------
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The model's table, with metadata.
    model : TopicModel
        The model whose topics to follow.
    time : str, optional
        The metadata column of numbers, dates or ordered visits. By default the likely one is used.
    subject : str, optional
        The metadata column that says whose sample it is. By default the likely one is used.
    by : str, optional
        A metadata column to count by. A transition belongs to the group of its first visit. By
        default it is `site`, if there is one.
    site : str, optional
        A metadata column, such as the body site, whose levels are followed separately. By default
        it is one that tells apart samples of the same subject and time, and "" averages those.

    Returns
    -------
    DataFrame
        A row for each group and pair of topics that occurs: m, group, k, k_next, count, share (of
        the group's transitions from k), n_subjects (who made it), and the subject, time, site and
        by columns that were used. A k of 0 is a visit of which more was left out than any
        topic has.

    Examples
    --------
    >>> import alto_core as alto
    >>> import pandas as pd
    >>> from dataclasses import replace
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> visits = {"Subject": list("ABCDEFGHIJ") * 4, "Week": sorted([1, 2, 3, 4] * 10)}
    >>> table = replace(drawn.table, metadata=pd.DataFrame(visits, drawn.table.samples))
    >>> int(alto.transitions(table, drawn.truth, time="Week")["count"].sum())
    30
    """
    table = as_fitted(as_table(table), model.recipe)
    check_samples(model, table.samples)
    if (metadata := table.metadata) is None:
        raise InputError(
            "There is no metadata to say whose samples these are. Add a metadata file."
        )
    for name in filter(None, (time, subject, by, site)):
        check_column(table, name)
    if not (subject := subject_or_likely(metadata, subject)):
        raise InputError(f"Name the subject column with subject=, among {listed(list(metadata))}.")
    if not (time := likely_time(metadata, subject) if time is None else time):
        raise InputError(f"Name the time column with time=, among {listed(list(metadata))}.")
    if time == subject:
        raise InputError(f"{quoted(time)} cannot be both the subject and the time.")
    if site is None:
        site = likely_site(metadata, subject, time, by or "")
    timeline = Timeline(subject, time, site, site if by is None else by)
    found = count_transitions(visit_shares(table, model, timeline), timeline)
    found.insert(0, "m", model.name)
    return found


def group_choices(metadata: pd.DataFrame, subject: str) -> list[str]:
    """The columns that are offered for grouping visits, most useful first."""
    return [
        name
        for name in grouping_columns(metadata, subject)
        if type_of(metadata[name]) in ("category", "ordered")
        and metadata[name].nunique() <= MAX_GROUPS
    ]


def likely_timeline(metadata: pd.DataFrame, subject: str, time: str, by: str | None) -> Timeline:
    """If `by` is None, visits are grouped by site, or else by a column that subjects keep."""
    site = likely_site(metadata, subject, time, by or "")
    if by is None and not site:
        names = group_choices(metadata, subject)
        kept = metadata[names].groupby(metadata[subject], observed=True).nunique().max() <= 1
        by = next((n for n in names if kept[n] and not says(n, TECHNICAL)), "")
    return Timeline(subject, time, site, site if by is None else by)


def likely_site(metadata: pd.DataFrame, subject: str, time: str, by: str) -> str:
    """The column that tells apart a subject's samples from one time, if there are many, or ""."""
    known = metadata.dropna(subset=[subject, time])
    repeats = known.duplicated([subject, time]).sum()
    if not repeats or repeats < _MIN_REPEATS * len(known):
        return ""
    names = [name for name in group_choices(metadata, subject) if not says(name, _NOT_A_SITE)]
    left = {
        name: known.duplicated([subject, time, name]).sum() for name in filter(None, [by, *names])
    }
    best = min(left, key=left.__getitem__, default="")
    return best if best and left[best] <= (1 - _MIN_TOLD_APART) * repeats else ""


def visit_shares(table: CountTable, model: TopicModel, timeline: Timeline) -> pd.DataFrame:
    """A row for each visit, by subject, site and time.

    The columns are group, subject, site, time, n (the samples that were averaged), k (the dominant
    topic), its share, and each topic's share under its number. A subject's samples that have no
    time make a last row. Samples without a subject, or that the model set aside, are left out.
    """
    metadata = table.metadata
    assert metadata is not None

    def levels(name: str) -> pd.Series:
        if not name:
            return pd.Series("", metadata.index, "category")
        column = labels(metadata[name])
        more = [level for level in (NO_GROUP, SEVERAL_GROUPS) if level not in column.cat.categories]
        return column.cat.add_categories(more).fillna(NO_GROUP)

    keys = pd.DataFrame(
        {
            "subject": labels(metadata[timeline.subject]).array,
            "site": levels(timeline.site).array,
            "time": _times(metadata[timeline.time]).array,
        }
    )
    usable = keys["subject"].notna().to_numpy() & (table.depths > 0)
    usable[list(model.set_aside)] = False
    keys, groups = keys[usable], levels(timeline.by)[usable]
    if not keys["time"].count():
        raise InputError("No sample has both a subject and a time. Choose other columns.")
    visit = keys.groupby(list(keys), observed=True, dropna=False).ngroup().to_numpy()
    _, first, sizes = np.unique(visit, return_index=True, return_counts=True)
    shares = pd.DataFrame(model.shares[usable]).groupby(visit).mean().to_numpy()
    codes = groups.cat.codes.to_numpy()
    group = groups.iloc[first].reset_index(drop=True)
    if (is_mixed := np.bincount(visit, codes != codes[first][visit]) > 0).any():
        group[is_mixed] = SEVERAL_GROUPS
    visits = keys.iloc[first].reset_index(drop=True)
    visits.insert(0, "group", group.cat.remove_unused_categories())
    visits = visits.assign(n=sizes, k=dominant_topics(shares), share=shares.max(axis=1))
    visits = visits.join(pd.DataFrame(shares, columns=range(1, shares.shape[1] + 1)))
    return visits.sort_values(["subject", "site", "time"], ignore_index=True)


def count_transitions(visits: pd.DataFrame, timeline: Timeline) -> pd.DataFrame:
    """The table of `transitions`, without m, from `visit_shares`."""
    steps = visits.loc[visits["time"].notna(), ["group", "subject", "site", "k"]]
    steps["k_next"] = steps.groupby(["subject", "site"], observed=True)["k"].shift(-1)
    steps = steps.dropna(subset="k_next").astype({"k_next": int})
    if steps.empty:
        raise InputError(
            f"No subject, by {quoted(timeline.subject)}, was sampled at two values of "
            f"{quoted(timeline.time)}. Check the subject and time columns."
        )
    pairs = steps.groupby(["group", "k", "k_next"], observed=True)["subject"]
    found = pairs.agg(count="size", n_subjects="nunique").reset_index()
    leaving = found.groupby(["group", "k"], observed=True)["count"].transform("sum")
    found.insert(4, "share", found["count"] / leaving)
    return found.assign(**vars(timeline))


def rows_to_draw(visits: pd.DataFrame, limit: int) -> pd.DataFrame:
    """The visits that have a time, with a `row` for each group, subject and site.

    Unless subjects are few, similar ones are put together. Beyond `limit` rows, the largest groups
    are thinned evenly. `in_group` is the number of subjects in the group before that. Beyond
    `MAX_BARS` visits, the longest rows are thinned evenly too.
    """
    visits, keys = visits[visits["time"].notna()], ["group", "subject", "site"]
    topics = [name for name in visits if isinstance(name, int)]
    means = visits.groupby(keys, observed=True)[topics].mean()
    order = means.index.to_frame(index=False)
    order = order.assign(k=means.to_numpy().argmax(axis=1), share=means.to_numpy().max(axis=1))
    if order["subject"].nunique() > _FEW_SUBJECTS:
        order = order.sort_values(["group", "k", "share"], ascending=[True, True, False])
    order["in_group"] = order.groupby("group", observed=True)["subject"].transform("nunique")
    groups = [part for _, part in order.groupby("group", observed=True)]
    sizes = np.array([len(part) for part in groups])
    most = max(np.sum(np.minimum.outer(np.arange(1, limit + 1), sizes).sum(axis=1) <= limit), 1)
    kept = pd.concat(
        part.iloc[np.linspace(0, len(part) - 1, min(len(part), most)).round().astype(int)]
        for part in groups
    )
    drawn = visits.merge(kept[[*keys, "in_group"]].assign(row=np.arange(len(kept))))
    if len(drawn) <= MAX_BARS:
        return drawn
    rows = drawn.groupby("row")["row"]
    return drawn[rows.cumcount() % np.ceil(rows.transform("size") / (MAX_BARS // len(kept))) == 0]


def _times(column: pd.Series) -> pd.Series:
    """A column as numbers, dates or categories, in time order."""
    times = time_variable(column)
    if is_quantity(times):
        return times.where(np.isfinite(times))
    if times.cat.ordered:
        return times
    levels = list(times.cat.categories)
    if order := visit_order(levels, column.name):
        return times.cat.reorder_categories(order)
    # Labels that differ only in one number, such as "Round 2" and "Round 10", follow that number.
    if len({re.sub(r"-?\d+(\.\d+)?", "", level, count=1) for level in levels}) > 1:
        raise InputError(
            f"The order of {quoted(column.name)} is not known: {listed(levels)}. Set its order or "
            "type under Columns, with --order or --type, or with set_types."
        )
    return labels(times.astype(object))
