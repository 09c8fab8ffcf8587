"""Which topics go with which metadata."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import public
from ..errors import InputError
from ..models.model import TopicModel
from ..readers.objects import TableLike, as_table
from ..tables.column_types import is_quantity
from ..tables.prepare import as_fitted
from ..tables.retype import check_column
from .metadata import grouping_columns
from .related_columns import distinct_columns, vanishing
from .study_design import StudyDesign, study_design, tested_shares

FALSE_DISCOVERY_RATE = 0.05
_COLUMNS = ["m", "k", "column", "contrast", "effect", "low", "high", "explained", "p", "q"]


@dataclass(frozen=True)
class CompositionTest:
    """Whether the mix of topics as a whole differs with a metadata column.

    Attributes
    ----------
    column : str
        The column that was tested.
    p : float
        The p-value, or NaN if too few subjects differ in the column.
    explained : float
        R²: the share of all variation that the column accounts for, beyond what is adjusted for.
    f : float
        The pseudo-F statistic, or NaN with `p`.
    design : str
        "between subjects", "within subjects" or "independent samples".
    n : int
        The number of subjects, or of independent samples, that the test rests on.
    subject : str
        The subject column that was used, or "" for none.
    """

    column: str
    p: float
    explained: float
    f: float
    design: str
    n: int
    subject: str


@public
def associations(
    table: TableLike,
    model: TopicModel,
    *,
    columns: Sequence[str] | None = None,
    adjust: Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    subject: str | None = None,
) -> pd.DataFrame:
    """Test each topic's share against metadata columns.

    A column with several levels gets one overall test. A column in which too few subjects differ is
    described but not tested, and comes last.

    Parameters
    ----------
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The model's table, with metadata.
    model : TopicModel
        The model whose topics to test.
    columns : list of str, optional
        The columns to test, each on its own. By default all are, without duplicates.
    adjust : list of str, optional
        Columns to adjust every test for. Samples that lack one of their values are left out.
    where : dict, optional
        Use only the samples with these values, as in ``{"Trimester": [1, 2]}``, or in a range, as
        in ``{"Week": "10..20"}``. Nothing is refitted.
    subject : str, optional
        The metadata column that says whose sample it is. By default the likely one is used, and ""
        treats samples as independent.

    Returns
    -------
    DataFrame
        A row for each topic and column, by rising p: m, k, column, contrast, effect, low, high,
        explained, p, q, design, n and the subject column that was used. Effects are in percentage
        points of a sample. q is Benjamini and Hochberg's adjustment of p over the whole table.
        Without `columns`, same_as names a column's duplicates, and vanishes_with names related
        columns, each of which leaves a finding with p > 0.05 once it is adjusted for.

    Examples
    --------
    >>> import alto_core as alto
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> alto.associations(drawn.table, drawn.truth, subject="")["column"][0]
    'Main community'
    """
    table = as_fitted(as_table(table), model.recipe)
    design = study_design(table, subject, adjust, where, model.set_aside)
    for name in () if columns is None else columns:
        check_column(table, name)
    return scan(design, model) if columns is None else topic_tests(design, model, list(columns))


@public
def composition_test(
    table: TableLike,
    model: TopicModel,
    column: str,
    *,
    adjust: Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    subject: str | None = None,
) -> CompositionTest:
    """Test whether the whole mix of topics differs with a metadata column.

    R² and the pseudo-F are those of a PERMANOVA on Hellinger distances, with the column entered
    last. The p-value needs no permutations, and allows for repeated samples and unequal spread.

    Parameters
    ----------
    table : CountTable, array, sparse matrix, DataFrame or AnnData
        The model's table, with metadata.
    model : TopicModel
        The model whose topics to test.
    column : str
        The metadata column to test.
    adjust : list of str, optional
        Columns to adjust for. Samples that lack one of their values are left out.
    where : dict, optional
        Use only the samples with these values, as in ``{"Trimester": [1, 2]}``, or in a range, as
        in ``{"Week": "10..20"}``. Nothing is refitted.
    subject : str, optional
        The metadata column that says whose sample it is. By default the likely one is used, and ""
        treats samples as independent.

    Returns
    -------
    CompositionTest
        With the p-value `p` and the share of variation `explained`.

    Examples
    --------
    >>> import alto_core as alto
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> alto.composition_test(drawn.table, drawn.truth, "Main community", subject="").p < 0.001
    True
    """
    table = as_fitted(as_table(table), model.recipe)
    design = study_design(table, subject, adjust, where, model.set_aside)
    check_column(table, column)
    return whole_test(design, model, column)


def whole_test(design: StudyDesign, model: TopicModel, column: str) -> CompositionTest:
    # Roots are taken before subjects are averaged. The root of a mean would rise with the number of
    # a subject's samples, and so differ between groups that were sampled unequally.
    shares = tested_shares(design, model)
    if model.coverage is not None:  # What was left out is one more part of the composition.
        shares = np.column_stack([shares, 1 - model.coverage[design.rows]])
    fit = design.fit_or_refuse(np.sqrt(shares), column)
    regression = fit.regression
    f, p = (np.nan, np.nan) if fit.hypothesis is None else regression.joint_test(fit.hypothesis)
    explained = float((regression.fitted**2).sum() / max(regression.total.sum(), 1e-12))
    return CompositionTest(column, p, explained, f, fit.design, fit.n, design.subject)


def topic_tests(design: StudyDesign, model: TopicModel, columns: list[str]) -> pd.DataFrame:
    """`associations` for the columns that the user named."""
    if not columns:
        raise InputError("Name at least one column, or leave out `columns` to test them all.")
    shares = 100 * tested_shares(design, model)
    effects = {name: design.fit_or_refuse(shares, name).effects() for name in columns}
    return _ranked(design, model, effects)


def scan(design: StudyDesign, model: TopicModel) -> pd.DataFrame:
    """`associations` for every column."""
    shares = 100 * tested_shares(design, model)
    names = grouping_columns(design.metadata, design.subject)
    copies = distinct_columns(design, [name for name in names if name not in design.adjust])
    effects = {name: fit.effects() for name in copies if (fit := design.fit(shares, name))}
    if not effects:
        raise InputError("No metadata column tells these samples apart. Add a metadata file.")
    tests = _ranked(design, model, effects)
    found = tests.assign(found=tests["q"] <= FALSE_DISCOVERY_RATE)
    return tests.assign(
        same_as=[", ".join(copies[name]) for name in tests["column"]],
        vanishes_with=vanishing(design, shares, found),
    )


def effects_across_k(
    design: StudyDesign, models: Sequence[TopicModel], column: str, contrast: str = ""
) -> pd.DataFrame:
    """One contrast's effect on every topic of every model, in order of model and then k.

    The columns are contrast, effect, low, high, q and found. q is adjusted within each model, as in
    `topic_tests`. An unknown `contrast` means the first, and `attrs["contrasts"]` lists them all.
    """
    shares = 100 * np.hstack([model.shares[design.rows] for model in models])
    fit = design.fit_or_refuse(shares, column)
    offered = {fit.contrasts[c]: c for c in fit.estimable()}
    contrast = contrast if contrast in offered else next(iter(offered))
    effect, margin = fit.interval(offered[contrast])
    ends = np.cumsum([model.n_topics for model in models])[:-1]
    q = np.concatenate([q_values(p) for p in np.split(fit.p_values(), ends)])
    numbers = {"effect": effect, "low": effect - margin, "high": effect + margin}
    found = (q <= FALSE_DISCOVERY_RATE) & (np.abs(effect) > margin)
    tests = pd.DataFrame(
        {"contrast": contrast, "column": column, **numbers, "q": q, "found": found}
    )
    tests = _within_bounds(design, tests)
    tests.attrs["contrasts"] = list(offered)
    return tests


def q_values(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's adjustment of the p-values that are not NaN."""
    # scipy.stats has this too, but takes longer to import than a click may.
    order, q = np.argsort(p, kind="stable"), np.empty(len(p))
    scaled = p[order] * np.isfinite(p).sum() / np.arange(1, len(p) + 1)
    q[order] = np.fmin.accumulate(scaled[::-1])[::-1]
    return q


def _ranked(
    design: StudyDesign, model: TopicModel, effects: dict[str, dict[str, np.ndarray]]
) -> pd.DataFrame:
    fits, k = list(effects.values()), np.arange(model.n_topics)
    found = pd.DataFrame(
        {"column": np.array(list(effects), object).repeat(len(k)), "k": np.tile(k, len(fits))}
        | {part: np.concatenate([fit[part] for fit in fits]) for part in fits[0]}
    )
    # Where p decides nothing, the columns keep their order: the likelier questions come first.
    order = np.lexsort((-found["explained"], pd.factorize(found["column"])[0], found["p"]))
    found = found.iloc[order].reset_index(drop=True)
    found = _within_bounds(design, found)
    q = q_values(found["p"].to_numpy())
    found = found.assign(m=model.name, k=found["k"] + 1, q=q, subject=design.subject)
    return found[[*_COLUMNS, "design", "n", "subject"]]


def _within_bounds(design: StudyDesign, tests: pd.DataFrame) -> pd.DataFrame:
    """Two groups' shares cannot differ by more than 100 points, so intervals end there."""
    names = [name for name in tests["column"].unique() if not is_quantity(design.variable(name))]
    limit = np.where(tests["column"].isin(names), 100, np.inf)
    parts = "effect", "low", "high"
    return tests.assign(**{part: np.clip(tests[part].to_numpy(), -limit, limit) for part in parts})
