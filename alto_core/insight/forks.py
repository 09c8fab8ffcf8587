"""Where a topic splits in the next model, and what the split goes with."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..alignment.align import Alignment
from ..alignment.descent import main_sources
from ..arguments import public
from ..display import Details, Printable
from ..errors import InputError
from ..models.subjects import subject_codes
from ..readers.objects import TableLike, as_table
from ..tables.column_types import labels, variable
from ..tables.prepare import as_fitted
from ..tables.table import CountTable
from .effects import explained, fit_column
from .features import topic_differences
from .metadata import grouping_columns, is_batch
from .study_design import check_samples
from .subject import subject_or_likely

DEPTH = "sequencing depth"
_TOTALS = {"depth": DEPTH, "length": "document length"}
# A sample takes a side if the two children make up this share of it, or more than on average.
PRESENT = 0.1
# A column explains a split if it passes both: with many samples, trifles are significant too.
LEVEL, MIN_EXPLAINED = 0.01, 0.1
# Up to this p, a column is weak evidence rather than none.
_WEAK = 0.1
# A technical column that explains this share of what the best one does may be the real cause.
_RIVAL = 0.5
# A column that explains this much is named even if it cannot be tested.
_STRIKING = 0.5
# A column that explains this share of what the subject does is named in its place.
_AS_GOOD = 0.9
_FEATURES = 12


@dataclass(frozen=True, eq=False, repr=False)
class Fork(Printable):
    """Topic `k` of model `m` becomes the two `children` in `m_next`. `sentence` says why.

    `features` is the children's `topic_differences`. `samples` has a row for each sample that
    holds them: sample, row (of the table), held (their joint share of it), lean (the second
    child's part of that) and k (the child that it has more of). `columns` has a row for each
    column that could be tested or is striking, the best first:
    column, kind ("metadata", "batch" or "depth"),
    explained (share of the variance of lean), p (adjusted for the number of columns) and found.
    `technical` names the column that makes the split suspect, if any. `subject` is the column
    of subjects that the tests allowed for, or "". If no other column is found, and the subject
    explains much, it is in `columns` too, with the kind "subject".
    """

    m: str
    k: int
    m_next: str
    children: tuple[int, int]
    sentence: str
    technical: str | None
    features: pd.DataFrame
    samples: pd.DataFrame
    columns: pd.DataFrame
    subject: str = ""

    def _headline(self) -> str:
        one, other = self.children
        return (
            f"{self.m} topic {self.k} into {self.m_next} topics {one} and {other}. {self.sentence}"
        )

    def _details(self) -> Details:
        return Details({"Subject": self.subject or "none"}, self.columns)


@public
def find_forks(alignment: Alignment) -> dict[tuple[str, int], list[int]]:
    """Find the topics that are the main source of several in the next model.

    Parameters
    ----------
    alignment : Alignment
        What `align_topics` returned.

    Returns
    -------
    dict
        For each such topic (m, k), the numbers of its children. Those that take most from it come
        first.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> models = alto.fit_models(table, ks=range(1, 4))
    >>> sorted(alto.find_forks(alto.align_topics(models))["K1", 1])
    [1, 2]
    """
    return {
        (model.name, k): children
        for model, following in pairwise(alignment.models)
        for k, children in _children(alignment, model.name, following.name).items()
    }


def _children(alignment: Alignment, m: str, m_next: str) -> dict[int, list[int]]:
    """The children of each topic of `m` that splits."""
    weights = alignment.matrix(m, m_next)
    parents = main_sources(weights)
    found = {}
    for k in np.flatnonzero(np.bincount(parents + 1)[1:] > 1):
        own = np.flatnonzero(parents == k)
        found[int(k) + 1] = (own[np.argsort(-weights[k, own], kind="stable")] + 1).tolist()
    return found


@public
def explain_fork(
    table: TableLike,
    alignment: Alignment,
    m: str,
    k: int,
    *,
    child: int | None = None,
    subject: str | None = None,
) -> Fork:
    """Say why a topic splits in the next model.

    Parameters
    ----------
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The table that was fitted.
    alignment : Alignment
        What `align_topics` returned.
    m : str
        The name of the model that has the topic, such as "K5".
    k : int
        The topic's number.
    child : int, optional
        The child to compare with the main one. By default the second largest.
    subject : str, optional
        The metadata column that says whose sample it is. By default the likely one is used, and ""
        treats samples as independent.

    Returns
    -------
    Fork
        A `sentence`, and the features, samples and metadata columns that tell the two apart.

    Examples
    --------
    >>> import alto_core as alto
    >>> table = alto.simulate(n_samples=40, n_features=30, k=3).table
    >>> models = alto.fit_models(table, ks=range(1, 4))
    >>> alto.explain_fork(table, alto.align_topics(models), "K1", 1).children
    (1, 2)
    """
    table = as_fitted(as_table(table), alignment.models[0].recipe)
    model = next((after for before, after in pairwise(alignment.models) if before.name == m), None)
    if model is None or not (children := _children(alignment, m, model.name).get(k)):
        forks = find_forks(alignment)
        known = ", ".join(f"{name} topic {number}" for name, number in forks) or "none"
        raise InputError(f"Topic {k} of {m} does not split in the next model. Forks: {known}.")
    main, *others = children
    if child not in (None, main, *others):
        raise InputError(f"The children of {m} topic {k} are {children}, not {child}.")
    one, other = sorted((main, child if child and child != main else others[0]))
    check_samples(model, table.samples)
    held = (model.shares[:, one - 1] + model.shares[:, other - 1]) * (table.depths > 0)
    rows = np.flatnonzero((held >= min(PRESENT, held.mean())) & (held > 0))
    lean = model.shares[rows, other - 1] / held[rows]
    samples = pd.DataFrame(
        {
            "sample": table.samples[rows],
            "row": rows,
            "held": held[rows],
            "lean": lean,
            "k": np.where(lean > 0.5, other, one),
        }
    )
    subject = subject_or_likely(table.metadata, subject)
    columns = _rank_columns(table, rows, lean, subject)
    features = topic_differences((model, one), (model, other), _FEATURES, table=table)
    sentence, technical = _verdict(columns)
    own = None if columns["found"].any() else _subject_row(table, rows, lean, subject)
    if own and not (columns["explained"][columns["p"].isna()] > _AS_GOOD * own["explained"]).any():
        follows = (
            f"This split follows the subject: {subject} explains {own['explained']:.0%} of which "
            "way samples go."
        )
        sentence = follows if columns.empty else f"{follows} {_rest_verdict(columns)}"
        columns = pd.DataFrame([own, *columns.to_dict("records")])
    elif columns.empty and len(np.unique(subject_codes(table, subject)[rows])) < len(rows):
        sentence = (
            f"This split does not follow {subject} closely, and there are too few subjects or "
            "columns to test anything else."
        )
    return Fork(
        m, k, model.name, (one, other), sentence, technical, features, samples, columns, subject
    )


def column_values(table: CountTable, rows: np.ndarray, column: str, kind: str) -> pd.Series:
    """One of a fork's `columns`, at these rows of the table."""
    if kind == "depth":
        return pd.Series(table.depths[rows], name=column, dtype=float)
    assert table.metadata is not None
    return (labels if kind == "subject" else variable)(table.metadata[column]).iloc[rows]


def _rank_columns(
    table: CountTable, rows: np.ndarray, lean: np.ndarray, subject: str
) -> pd.DataFrame:
    subjects = pd.Series(subject_codes(table, subject)[rows])
    names = grouping_columns(table.metadata, subject)
    kinds = [(name, "batch" if is_batch(name) else "metadata") for name in names]
    # Shares that were scaled to one total differ in depth by rounding alone.
    if np.ptp(table.depths[rows]) > 0.01 * table.depths[rows].max():
        kinds.append((_TOTALS.get(table.total_noun, table.total_noun), "depth"))
    tested = []
    for name, kind in kinds:
        values = column_values(table, rows, name, kind)
        if kind == "depth":
            values = np.log10(values)
        fit = fit_column(lean[:, None], values, subjects=subjects)
        part, p = explained(lean[:, None], values), fit.p_values()[0] if fit else np.nan
        if np.isfinite(p) or part >= _STRIKING:
            tested.append((name, kind, part, p))
    columns = pd.DataFrame(tested, columns=["column", "kind", "explained", "p"])
    columns["p"] = np.minimum(columns["p"].astype(float) * columns["p"].count(), 1)
    columns["found"] = (columns["p"] <= LEVEL) & (columns["explained"] >= MIN_EXPLAINED)
    return columns.sort_values(["found", "explained"], ascending=False, ignore_index=True)


def _subject_row(
    table: CountTable, rows: np.ndarray, lean: np.ndarray, subject: str
) -> dict[str, Any] | None:
    """The subject as a row of a fork's `columns`, if an analysis of variance finds it striking."""
    codes = pd.factorize(subject_codes(table, subject)[rows])[0]
    between, within = codes.max(), len(codes) - codes.max() - 1
    if not (between and within and np.ptp(lean)):
        return None
    means = (np.bincount(codes, lean) / np.bincount(codes))[codes]
    left = max(((lean - means) ** 2).sum() / within, np.finfo(float).eps)
    p = special.fdtrc(between, within, ((means - lean.mean()) ** 2).sum() / between / left)
    part = 1 - left / lean.var(ddof=1)
    if p > LEVEL or part < _STRIKING:
        return None
    return {"column": subject, "kind": "subject", "explained": part, "p": p, "found": True}


def _rest_verdict(columns: pd.DataFrame) -> str:
    """What to add about the other columns when a split follows the subject."""
    if (untested := columns[columns["p"].isna()]).empty:
        return "There is no sign that another column explains it."
    top = untested.iloc[0]
    return (
        f"It also lines up with {top['column']} ({top['explained']:.0%}), but there are too few "
        "subjects to tell that from chance."
    )


def _verdict(columns: pd.DataFrame) -> tuple[str, str | None]:
    if columns.empty:
        return "There is too little metadata, or too few samples, to test this split.", None
    found = list(columns[columns["found"]].itertuples())
    if not found and columns["p"].isna().any():
        top = columns[columns["p"].isna()].iloc[0]
        name = f"the batch-like column {top['column']}" if top["kind"] == "batch" else top["column"]
        return (
            f"There are too few subjects to test this split. It lines up with {name} "
            f"({top['explained']:.0%} of which way samples go), as it could by chance."
        ), None
    near = columns[(columns["p"] <= _WEAK) & (columns["explained"] >= MIN_EXPLAINED)]
    if not found and len(near):
        top = near.iloc[0]
        return (
            f"This split may go with {top['column']} ({top['explained']:.0%} of which way samples "
            f"go), but the evidence is weak: p = {top['p']:.3f}, where {LEVEL} is required."
        ), None
    if not found:
        tested = columns["column"].where(columns["kind"] == "depth", "the metadata")
        what = " or ".join(sorted(set(tested), reverse=True))
        return f"There is no sign that {what} explains this split.", None
    best = found[0]
    amount = f"explains {best.explained:.0%} of which way samples go"
    # A tumour's number of mutations is biology, where a sample's number of reads is not.
    technical = [c for c in found if c.kind == "batch" or (c.kind, c.column) == ("depth", DEPTH)]
    suspects = [c for c in technical if c.explained >= _RIVAL * best.explained]
    if not suspects:
        return f"This split goes with {best.column}, which {amount}.", None
    suspect = suspects[0]
    name = DEPTH if suspect.kind == "depth" else f"the batch-like column {suspect.column}"
    if suspect is best:
        return f"This split may be technical: it follows {name}, which {amount}.", suspect.column
    return (
        f"This split goes with {best.column}, which {amount}, but it may be technical: "
        f"{name} explains {suspect.explained:.0%}."
    ), suspect.column
