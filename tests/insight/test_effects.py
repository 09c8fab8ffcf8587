import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

from alto_core.insight.effects import column_effects, explained
from alto_core.insight.groups import subject_shares
from benchmarks.associations import DESIGNS, draw, rates


def bell_mccaffrey(design, y, clusters):
    """The last coefficient's p-value, straight from the matrices that define CR2."""
    solve = np.linalg.pinv(design)
    residual = np.eye(len(y)) - design @ solve
    columns = []
    for cluster in np.unique(clusters):
        rows = clusters == cluster
        values, vectors = linalg.eigh(residual[np.ix_(rows, rows)])
        root = np.where(values > 1e-9, np.abs(values).clip(1e-9) ** -0.5, 0)
        columns.append(residual[:, rows] @ (vectors * root) @ vectors.T @ solve[-1, rows])
    g = np.column_stack(columns)
    spectrum = linalg.eigvalsh(g.T @ g)
    t = solve[-1] @ y / np.linalg.norm(g.T @ y)
    return 2 * stats.t.sf(abs(t), spectrum.sum() ** 2 / (spectrum**2).sum())


def test_two_equal_groups_of_independent_samples_get_students_test():
    y = np.random.default_rng(0).normal(size=(20, 4))
    found = column_effects(y, pd.Series(["a"] * 10 + ["b"] * 10))
    expected = stats.ttest_ind(y[10:], y[:10])
    np.testing.assert_allclose(found["p"], expected.pvalue)
    np.testing.assert_allclose(found[["low", "high"]].T, expected.confidence_interval())
    assert set(found["contrast"]) == {"b vs a"}


@pytest.mark.parametrize(
    "name", ["Two arms, 6 against 54, very skewed", "A skewed number for each subject"]
)
def test_a_column_fixed_for_each_subject_is_regressed_on_subject_means(name):
    y, column, subjects, _ = draw(DESIGNS[name], np.random.default_rng(1))
    found = column_effects(y, column, subjects=subjects)
    x = column if column.dtype.kind == "f" else column.cat.codes
    design = sm.add_constant(x.groupby(subjects).mean().to_numpy())
    for row, (_, means) in zip(
        found.itertuples(), pd.DataFrame(y).groupby(subjects).mean().items(), strict=True
    ):
        fit = sm.OLS(means.to_numpy(), design).fit()
        robust = bell_mccaffrey(design, means.to_numpy(), np.arange(len(means)))
        assert row.p == pytest.approx(max(fit.pvalues[1], robust))
        assert row.effect == pytest.approx(fit.params[1])
        assert (row.design, row.n) == ("between subjects", len(means))


def test_a_column_that_changes_is_regressed_with_an_intercept_for_each_subject():
    y, week, subjects, _ = draw(DESIGNS["Week, 6 subjects"], np.random.default_rng(2))
    found = column_effects(y, week.rename("weeks"), subjects=subjects)
    design = np.column_stack([np.eye(6)[subjects], week / 10])
    for row, response in zip(found.itertuples(), y.T, strict=True):
        fit = sm.OLS(response, design).fit()
        robust = bell_mccaffrey(design, response, subjects.to_numpy())
        assert row.p == pytest.approx(max(fit.pvalues[-1], robust))
        assert row.effect == pytest.approx(fit.params[-1])
        assert (row.design, row.contrast) == ("within subjects", "per 10 units")


@pytest.mark.parametrize(
    "name", ["Two arms, confounded by site", "Week, confounded by a drug taken later on"]
)
def test_an_adjusted_effect_is_that_of_a_multiple_regression(name):
    y, column, subjects, [other] = draw(DESIGNS[name], np.random.default_rng(3))
    y, column, subjects, other = (part[subjects % 3 == 0] for part in (y, column, subjects, other))
    found = column_effects(y, column, subjects=subjects, adjust=[other])
    x = column / 10 if column.dtype.kind == "f" else column.cat.codes
    design, clusters = np.column_stack([other.cat.codes, x]), subjects.to_numpy()
    if name.startswith("Week"):
        design = np.column_stack([pd.get_dummies(subjects), design])
    else:
        design, y = (pd.DataFrame(part).groupby(clusters).mean().to_numpy() for part in (design, y))
        design, clusters = sm.add_constant(design), np.arange(len(y))
    for row, response in zip(found.itertuples(), y.T, strict=True):
        fit = sm.OLS(response, design).fit()
        assert row.effect == pytest.approx(fit.params[-1])
        assert row.p == pytest.approx(
            max(fit.pvalues[-1], bell_mccaffrey(design, response, clusters))
        )


def test_several_levels_get_an_overall_test_that_is_no_bolder_than_an_analysis_of_variance():
    column = pd.Series([*"abc"] * 40)
    y = np.random.default_rng(0).normal(size=(120, 8)) + 0.5 * (column == "b").to_numpy()[:, None]
    found, expected = column_effects(y, column), stats.f_oneway(y[::3], y[1::3], y[2::3]).pvalue
    assert (found["p"] >= expected * (1 - 1e-9)).all()
    np.testing.assert_allclose(np.log(found["p"]), np.log(expected), rtol=0.1)
    assert found["contrast"].mode()[0] == "b vs the rest"


def test_a_level_that_some_subjects_only_visit_is_a_difference_of_the_charts_means():
    y, run, subjects, _ = draw(
        next(d for d in DESIGNS.values() if d.column == "run"), np.random.default_rng(4)
    )
    shares = subject_shares(y, run, subjects=subjects)
    for k, row in enumerate(column_effects(y, run, subjects=subjects).itertuples(), 1):
        inside = shares.index.get_level_values("group") == row.contrast.split()[0]
        assert row.effect == pytest.approx(shares[k][inside].mean() - shares[k][~inside].mean())
        assert row.design == "between subjects"


@pytest.mark.parametrize(
    ("column", "subjects"),
    [
        ([*"aaaaaabbbbbb"], [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3]),
        (np.arange(12.0), [0] * 12),
        ([0.0] * 11 + [5.0], range(12)),
    ],
)
def test_too_few_subjects_give_an_effect_but_no_test(column, subjects):
    y = np.arange(12.0)[:, None]
    found = column_effects(y, pd.Series(column), subjects=pd.Series(subjects)).iloc[0]
    assert found["effect"] > 0
    assert found[["low", "high", "p"]].isna().all()


@pytest.mark.parametrize("value", [np.nan, 1.0, "a"])
def test_a_column_that_does_not_vary_has_no_effects(value):
    assert column_effects(np.eye(6), pd.Series([value] * 6)).empty


def test_a_topic_of_a_level_too_small_to_test_is_still_named_after_it():
    column = pd.Series([*"aaaabbbcccdd"])
    y = np.array([[0, 2, 1, 0, 1, 2, 0, 0, 1, 2, 98, 99.0]]).T
    found = column_effects(y, column).iloc[0]
    assert found["contrast"] == "d vs the rest"
    assert found["effect"] == pytest.approx(98.5 - 0.9)
    assert found["explained"] == pytest.approx(stats.pearsonr(column == "d", y[:, 0])[0] ** 2)
    assert np.isnan(found["low"])
    assert found["p"] > 0.05


def test_one_odd_sample_does_not_hide_a_level_that_passes():
    column = pd.Series([*"ab"] * 50 + ["odd"])
    y = np.array([[0, 1.0] * 50 + [7]]).T + np.random.default_rng(0).normal(0, 0.1, (101, 1))
    found = column_effects(y, column).iloc[0]
    assert (found["contrast"], found["p"] < 1e-6) == ("a vs the rest", True)


@pytest.mark.parametrize("values", [np.arange(30.0) ** 2, [*"abc"] * 10])
def test_the_variance_explained_is_the_adjusted_r_squared_of_all_responses(values):
    column = pd.Series(values).mask(np.arange(30) == 4)
    design = sm.add_constant(pd.get_dummies(column.dropna().to_frame(), drop_first=True) * 1.0)
    y = np.random.default_rng(0).normal(size=(30, 3))
    y[design.index] += np.outer(stats.zscore(design.iloc[:, 1]), [3, 1, 0])
    fits = [sm.OLS(one[design.index], design).fit() for one in y.T]
    expected = 1 - sum(fit.mse_resid for fit in fits) / sum(fit.mse_total for fit in fits)
    assert explained(y, column) == pytest.approx(expected)


def test_a_constant_response_shows_nothing():
    _, week, subjects, _ = draw(DESIGNS["Week"], np.random.default_rng(0))
    found = column_effects(np.full((len(week), 1), 0.3), week, subjects=subjects)
    assert found["p"][0] > 0.99


@given(st.sampled_from(list(DESIGNS.values())), st.integers(0, 1000))
def test_sample_order_and_samples_without_a_value_change_nothing(design, seed):
    rng = np.random.default_rng(seed)
    y, column, subjects, adjust = draw(design, rng)
    column = column.mask(rng.random(len(y)) < 0.1)
    rows = rng.permutation(np.flatnonzero(column.notna()))
    found = column_effects(y, column, subjects=subjects, adjust=adjust)
    adjust = [other.iloc[rows] for other in adjust]
    again = column_effects(y[rows], column.iloc[rows], subjects=subjects.iloc[rows], adjust=adjust)
    pd.testing.assert_frame_equal(found, again)
    single = found[~found["contrast"].str.endswith("the rest")]
    assert ((single["p"] < 0.05) == (single["low"] * single["high"] > 0)).all()


@pytest.mark.parametrize("name", DESIGNS)
def test_false_positives_stay_at_the_nominal_rate(name):
    found = rates(DESIGNS[name], 60)
    # Two standard errors above 5%, for 600 tests.
    assert found["alto"] < 0.068
    # The same for 60 tests.
    assert found["composition"] < 0.12
    if "Last visit" not in name and "phases" not in name:
        assert found["naive"] > 0.15
    if name in ("Two arms", "Week"):
        assert found["alto"] > 0.025
        assert found["power"] > 0.65


def test_a_level_of_one_sample_does_not_stand_for_the_column():
    column = pd.Series(["A"] * 10 + ["B"] * 10 + ["Alone"], dtype="category")
    values = np.r_[np.random.default_rng(0).normal(np.repeat([0, 1], 10)), 5]
    found = column_effects(values[:, None], column).iloc[0]
    assert "Alone" not in found["contrast"]
    assert found["low"] < found["effect"] < found["high"]
