"""Test many responses against one metadata column, counting subjects rather than samples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse, special

from ..tables.column_types import is_quantity, to_days

# Fewer subjects than this, in all or on one side of a comparison, give no estimate of spread.
MIN_SUBJECTS = 3
# Only this many of the commonest levels are tested. Rarer ones still count among "the rest".
MAX_LEVELS = 20
# A column is tested within subjects if more than this share of its variance lies within them.
_WITHIN_SHARE = 0.25
_ALPHA = 0.05
_ROUNDING = 1e-12


@dataclass(frozen=True)
class _Variances:
    """Two estimates of the variance of slopes (contrasts × responses): classical, then robust."""

    variances: tuple[np.ndarray, np.ndarray]
    freedoms: tuple[np.ndarray, np.ndarray]


def column_effects(
    responses: np.ndarray, column: pd.Series, *, subjects: pd.Series | None = None
) -> pd.DataFrame:
    """How each of `responses` (samples × R, finite) changes with a `variable` of the samples.

    One row a response, or none if the column does not vary. `effect`, from `low` to `high` (95%),
    is in the response's units and is described by `contrast`: a step of a number, or the level that
    stands out most. `explained` is the share of the variance that it accounts for. `p` tests
    whether any contrast has an effect, and it and the interval allow for their number. Where too
    few subjects differ in the contrast the interval is NaN, and where that is so of every contrast,
    `p` is too. `design` is "within subjects", "between subjects" or "independent samples", and `n`
    counts the subjects or samples that it rests on. Samples that lack a value or a subject are left
    out.
    """
    known = _known(column)
    if subjects is not None:
        known = known & subjects.notna().to_numpy()
    if column[known].nunique() < 2:
        return pd.DataFrame()
    x, contrasts = _contrasts(column[known])
    y = np.asarray(responses, float)[known]
    y -= y.mean(axis=0)
    subject_codes = np.arange(len(y)) if subjects is None else pd.factorize(subjects[known])[0]
    sizes = np.bincount(subject_codes)
    spread: Callable[..., _Variances]
    design, n, x_means, y_means = "independent samples", len(sizes), x, y
    if n < len(y):
        add = sparse.csr_array((np.ones(len(y)), (subject_codes, np.arange(len(y)))))
        x_means, y_means = add @ x / sizes[:, None], add @ y / sizes[:, None]
        inside = x - x_means[subject_codes]
        is_within = (inside**2).sum() > _WITHIN_SHARE * len(x) * x.var(axis=0).sum()
        design = "within subjects" if is_within else "between subjects"
    if design == "within subjects":
        varies = add @ inside**2 > _ROUNDING * x.var(axis=0)
        tested, n = varies.sum(axis=0) >= MIN_SUBJECTS, varies.any(axis=1).sum()
        whole = y
        x, y, spread = inside, y - y_means[subject_codes], partial(_within, add=add)
    else:
        tested = _has_two_sides(x_means)
        x, y, spread = x_means - x_means.mean(axis=0), y_means - y_means.mean(axis=0), _between
        whole = y
    total = np.maximum((x * x).sum(axis=0), _ROUNDING)[:, None]
    slope = x.T @ y / total
    r2 = slope**2 * total / np.maximum((whole * whole).sum(axis=0), _ROUNDING)
    p, margin = np.full((2, *slope.shape), np.nan)
    if tested.any():
        p[tested], margin[tested] = _test(slope[tested], spread(x[:, tested], y, slope[tested]))
    # Report the contrast that explains most, preferring significant ones. The smallest p would be a
    # poor choice: when no level is significant, it often belongs to one that merely lacks the
    # topic.
    chosen = np.argmax(r2 + 2 * (p < _ALPHA), axis=0), np.arange(y.shape[1])
    return pd.DataFrame(
        {
            "contrast": np.take(contrasts, chosen[0]),
            "effect": slope[chosen],
            "low": (slope - margin)[chosen],
            "high": (slope + margin)[chosen],
            "explained": r2[chosen],
            "p": np.fmin.reduce(p),
            "design": design,
            "n": int(n),
        }
    )


def explained(responses: np.ndarray, column: pd.Series) -> float:
    """The share of all variance in `responses` (samples × R) that a `variable` accounts for.

    It is the adjusted R², so a column gains nothing by having many levels.
    """
    known = _known(column)
    y, column = pd.DataFrame(responses[known]), to_days(column[known])
    terms = 2 if column.dtype.kind == "f" else column.nunique()
    if column.nunique() < 2 or len(y) <= terms or not (total := y.var(ddof=0).sum()):
        return 0.0
    y -= y.mean()
    if column.dtype.kind == "f":
        x = (column - column.mean()).to_numpy()
        fitted = ((x @ y) ** 2).sum() / (x @ x)
    else:
        groups = y.groupby(pd.factorize(column)[0])
        fitted = groups.size() @ (groups.mean() ** 2).sum(axis=1)
    return max(1 - (1 - fitted / total / len(y)) * (len(y) - 1) / (len(y) - terms), 0.0)


def _known(column: pd.Series) -> np.ndarray:
    return (np.isfinite(column) if column.dtype.kind == "f" else column.notna()).to_numpy(bool)


def _has_two_sides(x: np.ndarray) -> np.ndarray:
    """For each contrast, whether enough rows lie above its minimum and below its maximum.

    Otherwise one or two unusual subjects would decide the comparison.
    """
    above, below = x > x.min(axis=0) + _ROUNDING, x < x.max(axis=0) - _ROUNDING
    return np.minimum(above.sum(axis=0), below.sum(axis=0)) >= MIN_SUBJECTS


def _contrasts(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Predictors (samples × contrasts), and in words what a step of 1 in each is."""
    if is_quantity(column):
        values, unit = (
            to_days(column).to_numpy(float),
            "day" if column.dtype.kind == "M" else "unit",
        )
        low, high = np.quantile(values, [0.05, 0.95])
        step = 10 ** np.floor(np.log10(high - low or np.ptp(values)))
        return ((values - low) / step)[:, None], [
            f"per {unit}" if step == 1 else f"per {step:,.12g} {unit}s"
        ]
    levels = column.astype("category").cat.remove_unused_categories().cat
    codes, names = levels.codes.to_numpy(), levels.categories
    if len(names) == 2:
        return codes[:, None].astype(float), [f"{names[1]} vs {names[0]}"]
    common = np.argsort(-np.bincount(codes), kind="stable")[:MAX_LEVELS]
    return (codes[:, None] == common).astype(float), [f"{names[c]} vs the rest" for c in common]


def _between(x: np.ndarray, y: np.ndarray, slope: np.ndarray) -> _Variances:
    """For regressions over independent, centred rows: classical and HC2 variances."""
    n, x2, y2 = len(x), x * x, y * y
    total = x2.sum(axis=0)
    pooled = (y2.sum(axis=0) / total[:, None] - slope**2) / (n - 2)
    leverage = 1 / n + x2 / total
    weight = x2 / np.maximum(1 - leverage, _ROUNDING)
    weighted = weight * x
    second = (weighted * x).sum(axis=0)
    # The weighted sum of squared residuals, expanded so that no contrast needs its own residuals.
    robust = weight.T @ y2 - 2 * slope * (weighted.T @ y) + slope**2 * second[:, None]
    cross = (weight.sum(axis=0) / n) ** 2 + 2 * weighted.sum(axis=0) ** 2 / (n * total)
    freedom = _degrees_of_freedom(total, weight, leverage, cross + (second / total) ** 2)
    return _Variances((pooled, robust / total[:, None] ** 2), (np.array([n - 2]), freedom))


def _within(x: np.ndarray, y: np.ndarray, slope: np.ndarray, add: sparse.csr_array) -> _Variances:
    """For regressions of deviations from subjects' means: classical and CR2 variances.

    `add` (subjects × samples) sums each subject's rows.
    """
    spread = add @ x**2
    total = spread.sum(axis=0)
    residual_freedom = len(x) - add.shape[0] - 1
    pooled = ((y * y).sum(axis=0) / total[:, None] - slope**2) / residual_freedom
    leverage = spread / total
    inflation = 1 / np.maximum(1 - leverage, _ROUNDING)
    robust = np.empty_like(slope)
    for c in range(x.shape[1]):
        scores = add.multiply(x[:, c]) @ y - np.outer(spread[:, c], slope[c])
        robust[c] = inflation[:, c] @ scores**2 / total[c] ** 2
    weight = spread * inflation
    freedom = _degrees_of_freedom(total, weight, leverage, (weight * leverage).sum(axis=0) ** 2)
    return _Variances((pooled, robust), (np.array([residual_freedom]), freedom))


def _degrees_of_freedom(
    total: np.ndarray, weight: np.ndarray, leverage: np.ndarray, cross: np.ndarray
) -> np.ndarray:
    """Bell and McCaffrey's degrees of freedom, which are low if few subjects inform the contrast.

    `cross` is the sum over pairs of subjects of both weights times their squared hat entry.
    """
    square = (weight**2 * (1 - 2 * leverage)).sum(axis=0) + cross
    return total**2 / np.where(square > 0, np.minimum(square, total**2), total**2)


def _test(slope: np.ndarray, spread: _Variances) -> tuple[np.ndarray, np.ndarray]:
    """Bonferroni's p and margin for each slope, by the more cautious of the two variances.

    The classical variance fails under unequal spread or serial correlation. The robust one fails
    when a small group happens to lack a rare topic, and so seems to have no spread.
    """
    ps, margins = [], []
    for variance, freedom in zip(spread.variances, spread.freedoms, strict=True):
        error = np.sqrt(np.maximum(variance, _ROUNDING**2))
        ps.append(2 * special.stdtr(freedom[:, None], -np.abs(slope) / error))
        margins.append(error * special.stdtrit(freedom[:, None], 1 - _ALPHA / 2 / len(slope)))
    return np.minimum(np.maximum(*ps) * len(slope), 1), np.maximum(*margins)
