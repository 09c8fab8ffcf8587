"""Metadata columns that repeat one another, and findings that a related column accounts for."""

from collections import defaultdict

import numpy as np
import pandas as pd

from ..tables.column_types import is_quantity, to_days
from .effects import MAX_LEVELS, WITHIN, is_known, predictors
from .regression import ALPHA, orthonormal
from .study_design import StudyDesign

# Numbers that correlate this well are one quantity, such as an age in days and in whole weeks.
_SAME_QUANTITY = 0.995
# A related column is tried if removing its fit takes this share of a finding's sum of squares.
_MIN_OVERLAP = 0.3
# It must be known for this share of the finding's samples. Otherwise the finding could vanish for
# lack of samples alone.
_MIN_COVERAGE = 0.9
_MOST_TRIED = 3


def distinct_columns(design: StudyDesign, names: list[str]) -> dict[str, list[str]]:
    """The first of each set of columns that say the same, with the names of the others."""
    kept: dict[str, list[str]] = {}
    alike: dict[bytes, list[tuple[str, np.ndarray]]] = defaultdict(list)
    for name in names:
        column = design.variable(name)
        if is_quantity(column) and column.nunique() > 2:
            known = is_known(column)
            values = to_days(column).to_numpy(float)[known]
            key, values = known.tobytes(), (values - values.mean()) / values.std()
        else:
            # Levels are numbered in order of appearance, so their names do not matter.
            key, values = pd.factorize(column)[0].tobytes(), np.ones(1)
        same = (other for other, its in alike[key] if abs((values * its).mean()) >= _SAME_QUANTITY)
        if (first := next(same, None)) is None:
            alike[key].append((name, values))
            kept[name] = []
        else:
            kept[first].append(name)
    return kept


def vanishing(design: StudyDesign, shares: np.ndarray, tests: pd.DataFrame) -> pd.Series:
    """For each row of `tests` that is `found`, the columns that each leave it with p > 0.05.

    Only the columns that overlap most with a finding are adjusted for, one at a time.
    """
    designs = tests.groupby("column", sort=False)["design"].first()
    result = pd.Series("", tests.index)
    if len(designs) < 2 or not tests["found"].any():
        return result
    names = list(designs.index)
    known = np.array([is_known(design.variable(name)) for name in names])
    overlaps = _overlaps(design, shares, names, known)
    is_usable = np.array([_has_few_levels(design.variable(name)) for name in names])
    for name, rows in tests[tests["found"]].groupby("column", sort=False):
        own, topics = names.index(name), rows["k"].to_numpy() - 1
        allowed = is_usable & (known[:, known[own]].mean(axis=1) >= _MIN_COVERAGE)
        if designs[name] == WITHIN:
            allowed &= (designs == WITHIN).to_numpy()
        allowed[own] = False
        overlap = overlaps[own][:, topics] * allowed[:, None]
        retested: dict[int, np.ndarray] = {}
        for place, row in enumerate(rows.index):
            for rival in np.argsort(-overlap[:, place], kind="stable")[:_MOST_TRIED]:
                if overlap[rival, place] < _MIN_OVERLAP:
                    break
                if rival not in retested:
                    fit = design.fit(shares[:, topics], str(name), names[rival])
                    retested[rival] = fit.p_values() if fit else np.ones(len(topics))
                if not retested[rival][place] <= ALPHA:
                    result[row] += f", {names[rival]}" if result[row] else names[rival]
    return result


def _has_few_levels(column: pd.Series) -> bool:
    return is_quantity(column) or column.nunique() <= MAX_LEVELS


def _overlaps(
    design: StudyDesign, shares: np.ndarray, names: list[str], known: np.ndarray
) -> np.ndarray:
    """The share of a column's fit that is lost with another's removed: column × other × topic.

    This is a quick screen on one matrix product, in which each subject has the same weight.
    """
    weights = np.ones(len(shares))
    if design.subjects is not None:
        owners = pd.factorize(design.subjects, use_na_sentinel=False)[0]
        weights = 1 / np.bincount(owners)[owners]
    bases = []
    for name, rows in zip(names, known, strict=True):
        x = predictors(design.variable(name)[rows])[0]
        centred = np.zeros((len(shares), x.shape[1]))
        centred[rows] = x - weights[rows] @ x / weights[rows].sum()
        centred *= np.sqrt(weights)[:, None]
        bases.append(orthonormal(centred, (centred**2).sum(axis=0)).astype(np.float32))
    bounds = np.cumsum([0, *(basis.shape[1] for basis in bases)])
    stacked = np.hstack(bases)
    fitted = stacked.T @ (shares * np.sqrt(weights)[:, None]).astype(np.float32)
    whole = np.maximum(np.add.reduceat(fitted**2, bounds[:-1]), 1e-20)
    correlations, lost = stacked.T @ stacked, []
    for other in map(slice, bounds[:-1], bounds[1:]):
        left = fitted - correlations[:, other] @ fitted[other]
        lost.append(1 - np.add.reduceat(left**2, bounds[:-1]) / whole)
    return np.stack(lost, axis=1)
