"""Test many responses against one metadata column, counting subjects rather than samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ..tables.column_types import is_quantity, to_days
from .regression import ALPHA, Regression, orthonormal

# Fewer subjects than this, in all or on one side of a comparison, give no estimate of spread.
MIN_SUBJECTS = 3
# Only this many of the commonest levels are told apart. Rarer ones count as one more level.
MAX_LEVELS = 20
INDEPENDENT, BETWEEN, WITHIN = "independent samples", "between subjects", "within subjects"
# A column is tested within subjects if more than this share of its variance lies within them.
_WITHIN_SHARE = 0.25
# A topic is a level's own if that level explains this share of its variance.
_OWN_TOPIC = 0.8
_ROUNDING = 1e-12


@dataclass(frozen=True)
class ColumnFit:
    """Responses regressed on one column.

    `contrasts` says in words what each predictor's slope is, and `tested` whether enough subjects
    differ in it. `hypothesis` is that of the overall test, or None if there can be none. `n` counts
    the subjects or samples that the fit rests on.
    """

    regression: Regression
    contrasts: list[str]
    tested: np.ndarray
    hypothesis: np.ndarray | None
    design: str
    n: int

    def p_values(self) -> np.ndarray:
        """For each response, the overall test of whether the column has any effect."""
        if self.hypothesis is None:
            return np.full(len(self.regression.total), np.nan)
        return self.regression.p_values(self.hypothesis)

    def estimable(self) -> list[int]:
        """The contrasts that the adjustment leaves something of."""
        return [c for c in range(len(self.contrasts)) if self.regression.is_estimable[c]]

    def interval(self, contrast: int) -> tuple[np.ndarray, np.ndarray]:
        """A contrast's slopes and their 95% margins, which allow for the number of contrasts."""
        slope = self.regression.slope(contrast)
        if self.hypothesis is None or not self.tested[contrast]:
            return slope, np.full(len(slope), np.nan)
        return slope, self.regression.margin(contrast, ALPHA / self.tested.sum())

    def effects(self) -> dict[str, np.ndarray]:
        """The columns of `column_effects`. A frame for each fit would slow a scan."""
        fit, contrasts = self.regression, self.estimable()
        slope, margin = np.array([self.interval(c) for c in contrasts]).swapaxes(0, 1)
        spread = (fit.columns[:, contrasts] ** 2).sum(axis=0)[:, None]
        r2 = slope**2 * spread / np.maximum(fit.total, _ROUNDING)
        # Report the contrast that explains most, or a significant one that explains a third as
        # much. The smallest p would be a poor choice: it often belongs to a level that merely lacks
        # the topic. A level that is too small to test comes last, unless the topic is its own.
        scores = np.where(np.abs(slope) > margin, 3 * r2, r2)
        scores -= np.isnan(margin) & (r2 < _OWN_TOPIC)
        chosen = scores.argmax(axis=0), np.arange(len(fit.total))
        return {
            "contrast": np.array(self.contrasts, object)[contrasts][chosen[0]],
            "effect": slope[chosen],
            "low": (slope - margin)[chosen],
            "high": (slope + margin)[chosen],
            "explained": r2[chosen],
            "p": self.p_values(),
            "design": np.full(len(fit.total), self.design, object),
            "n": np.full(len(fit.total), self.n),
        }


def column_effects(
    responses: np.ndarray,
    column: pd.Series,
    *,
    subjects: pd.Series | None = None,
    adjust: Sequence[pd.Series] = (),
) -> pd.DataFrame:
    """How each of `responses` (samples × R, finite) changes with a `variable` of the samples.

    One row a response, or none if `fit_column` finds nothing to fit. `effect`, from `low` to `high`
    (95%), is in the response's units and is described by `contrast`: a step of a number, or the
    level that stands out most. `explained` is the share of the variance that it accounts for. `p`
    is the overall test of the column. Where too few subjects differ in the contrast the interval
    is NaN, and where no two levels have enough, `p` is too.
    """
    fit = fit_column(responses, column, subjects=subjects, adjust=adjust)
    return pd.DataFrame(None if fit is None else fit.effects())


def fit_column(
    responses: np.ndarray,
    column: pd.Series,
    *,
    subjects: pd.Series | None = None,
    adjust: Sequence[pd.Series] = (),
) -> ColumnFit | None:
    """Regress on a `variable` and those in `adjust`. None if they leave it no variation.

    Samples that lack any of the values, or a subject, are left out. A column that varies mostly
    between subjects is fitted to each subject's mean. A subject with samples at two levels gives a
    mean to each, so that an effect is a difference between the groups' averages.
    """
    needed = [column, *adjust, *([] if subjects is None else [subjects])]
    rows = np.flatnonzero(np.all([is_known(one) for one in needed], axis=0))
    owners = np.arange(len(rows))
    if subjects is not None:
        owners = pd.factorize(subjects.iloc[rows])[0]
        rows, owners = rows[np.argsort(owners, kind="stable")], np.sort(owners)
    column = pd.Series(column.array[rows], copy=False)
    if not len(rows) or (column.array == column.array[0]).all():
        return None
    x, contrasts = predictors(column)
    others = [predictors(one.iloc[rows], len(rows))[0] for one in adjust]
    y, z = np.asarray(responses, float)[rows], np.hstack([x[:, :0], *others])
    design, n = INDEPENDENT, owners[-1] + 1
    if n < len(rows):
        means = _averager(owners)
        inside = (x - (means @ x)[owners]) ** 2
        design = WITHIN if inside.mean(axis=0).sum() > _WITHIN_SHARE * x.var(0).sum() else BETWEEN
    if design == WITHIN:
        varies = means @ inside > _ROUNDING * x.var(axis=0)
        enough, n = varies.sum(axis=0) >= MIN_SUBJECTS, varies.any(axis=1).sum()
    else:
        if design == BETWEEN:
            levels = 0 if is_quantity(column) else (x @ np.arange(1, x.shape[1] + 1)).astype(int)
            keys = owners * (MAX_LEVELS + 2) + levels
            _, first, cells = np.unique(keys, return_index=True, return_inverse=True)
            means, owners = _averager(cells), owners[first]
            y, x, z = means @ y, means @ x, means @ z
        enough = _has_two_sides(x, owners)
    fit = Regression(y, x, z, owners, within=design == WITHIN)
    if not fit.is_estimable[: len(contrasts)].any():
        return None
    tested = (enough & fit.is_estimable)[: len(contrasts)]
    return ColumnFit(fit, contrasts, tested, _hypothesis(fit, enough), design, int(n))


def explained(responses: np.ndarray, column: pd.Series) -> float:
    """The share of all variance in `responses` (samples × R) that a `variable` accounts for.

    It is the adjusted R², so a column gains nothing by having many levels.
    """
    known = is_known(column)
    y, column = responses[known], to_days(column)
    if column.dtype.kind == "f":
        x = column.to_numpy()[known]
        terms = 2 if len(x) and np.ptp(x) else 1
    else:
        codes, levels = pd.factorize(column if known.all() else column[known])
        terms = len(levels)
    if terms < 2 or len(y) <= terms:
        return 0.0
    y = y - y.mean(axis=0)
    if not (total := np.vdot(y, y)):
        return 0.0
    if column.dtype.kind == "f":
        x = x - x.mean()
        fitted = ((x @ y) ** 2).sum() / (x @ x)
    else:
        fitted = np.bincount(codes) @ ((_averager(codes) @ y) ** 2).sum(axis=1)
    return max(1 - (1 - fitted / total) * (len(y) - 1) / (len(y) - terms), 0.0)


def is_known(column: pd.Series) -> np.ndarray:
    return np.isfinite(column.to_numpy()) if column.dtype == float else column.notna().to_numpy()


def predictors(column: pd.Series, most: int = MAX_LEVELS) -> tuple[np.ndarray, list[str]]:
    """Predictors for a `variable` without gaps, and in words what a step of 1 in each is.

    Levels beyond the `most` commonest share a last predictor, which has no words.
    """
    if is_quantity(column):
        values = to_days(column).to_numpy(float)
        unit = "day" if column.dtype.kind == "M" else "unit"
        low, high = np.quantile(values, [0.05, 0.95])
        step = 10 ** np.floor(np.log10(high - low or np.ptp(values) or 1))
        words = f"per {unit}" if step == 1 else f"per {step:,.12g} {unit}s"
        return ((values - low) / step)[:, None], [words]
    levels = column.astype("category").array
    codes, names = levels.codes, levels.categories
    sizes = np.bincount(codes)
    present = np.flatnonzero(sizes)
    if len(present) == 2:
        first, second = present
        return (codes == second)[:, None].astype(float), [f"{names[second]} vs {names[first]}"]
    common = present[np.argsort(-sizes[present], kind="stable")[:most]]
    x = codes[:, None] == common
    if len(present) > most:
        x = np.column_stack([x, ~x.any(axis=1)])
    return x.astype(float), [f"{names[c]} vs the rest" for c in common]


def _averager(groups: np.ndarray) -> sparse.csc_array:
    """The matrix (groups × rows) that averages each group's rows."""
    weights, n = 1 / np.bincount(groups)[groups], len(groups)
    return sparse.csc_array((weights, groups, np.arange(n + 1)), (groups.max() + 1, n))


def _has_two_sides(x: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """For each predictor, whether enough subjects lie above its minimum and below its maximum.

    Otherwise one or two unusual subjects would decide the comparison. `owners` must be sorted.
    """
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    sides = x > x.min(axis=0) + _ROUNDING, x < x.max(axis=0) - _ROUNDING
    above, below = (np.logical_or.reduceat(side, starts).sum(axis=0) for side in sides)
    return np.minimum(above, below) >= MIN_SUBJECTS


def _hypothesis(fit: Regression, enough: np.ndarray) -> np.ndarray | None:
    """That the levels with `enough` subjects do not differ. The others are adjusted for."""
    columns = fit.columns * fit.is_estimable
    norms = (columns**2).sum(axis=0)
    rare = orthonormal(columns[:, ~enough], norms[~enough])
    hypothesis = orthonormal(columns - rare @ (rare.T @ columns), norms)
    return hypothesis if hypothesis.size and fit.freedom > 0 else None
