"""Fitting around batches that multiply each feature by their own factor."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from alto_core.analysis.reuse import keeps_models
from alto_core.insight.misfit import misfit, sample_composition
from alto_core.models.agreement import pair_topics
from alto_core.models.batch_cautions import confounded_columns, one_batch_topics
from alto_core.models.batch_em import BatchEMSolver
from alto_core.models.batches import FACTOR_PRIOR, Batches
from alto_core.models.held import fitted_part
from alto_core.models.settings import FitSettings


def draw(spread, seed=0, n=240, v=200):
    rng = np.random.default_rng(seed)
    beta, batch = rng.dirichlet(np.ones(v), 3), np.arange(n) % 3
    gamma = np.array([rng.dirichlet(np.roll([0.6, 0.3, 0.2], b)) for b in batch])
    factors = rng.lognormal(0, spread, (3, v))
    rates = factors[batch] * (gamma @ beta)
    table = alto.as_table(rng.poisson(2000 * rates / rates.sum(axis=1, keepdims=True)))
    metadata = pd.DataFrame({"Run": np.array(["a", "b", "c"])[batch]}, table.samples)
    return replace(table, metadata=metadata), gamma, factors


def moved(gamma, truth):
    return pair_topics(gamma, truth)[1]


def some(table, rows):
    parts = {"counts": table.counts[rows], "samples": table.samples[rows]}
    return replace(table, **parts, metadata=table.metadata.iloc[rows])


@pytest.fixture(scope="module")
def fitted():
    table, gamma, factors = draw(0.9)
    return table, gamma, factors, alto.fit_models(table, 3, batch="Run")[0]


def test_it_finds_the_memberships_and_factors_that_a_plain_fit_misses(fitted):
    table, gamma, factors, model = fitted
    assert moved(model.gamma, gamma) < 0.06 < 0.2 < moved(alto.fit_models(table, 3)[0].gamma, gamma)
    found, true = (np.log(f[0] / f[1]) for f in (model.batches.factors, factors))
    assert np.corrcoef(found, true)[0, 1] > 0.97


@pytest.mark.parametrize("model", ["lda", "nmf"])
def test_it_does_no_harm_where_batches_differ_only_in_their_mix(model):
    table, gamma, _ = draw(0)
    plain, around = (alto.fit_models(table, 3, model=model, batch=b)[0] for b in ("", "Run"))
    assert moved(around.gamma, gamma) < moved(plain.gamma, gamma) + 0.01


def test_the_kernel_ends_at_a_fixed_point_of_the_updates_in_numpy():
    table, _, _ = draw(0.5, n=60, v=30)
    x, codes = table.counts.toarray(), np.arange(60) % 3
    start = np.random.default_rng(0).dirichlet(np.ones(30), 3)
    priors = {"gamma_prior": 1e-8, "beta_prior": 1e-8, "checkpoint": lambda: None}
    solver = BatchEMSolver(sparse.csr_array(x, dtype=np.float32), start, batches=codes, **priors)
    solver.converge(1e-6, 3000)
    gamma, beta, factors = solver.gamma, solver.beta, solver.factors
    rates = factors[codes] * (gamma @ beta)
    sizes = (x.sum(axis=1) / rates.sum(axis=1))[:, None]
    ratio = x / (sizes * gamma @ beta)
    np.testing.assert_allclose(
        gamma * (ratio @ beta.T) / (factors[codes] @ beta.T), gamma, atol=2e-3
    )
    weights = (sizes * gamma).T
    np.testing.assert_allclose(
        beta * (weights @ ratio) / (weights @ factors[codes]), beta, atol=1e-3
    )
    members = np.eye(3)[codes].T
    expected = members @ (sizes * gamma @ beta)
    np.testing.assert_allclose(
        (members @ x + FACTOR_PRIOR) / (expected + FACTOR_PRIOR), factors, rtol=0.03
    )


def test_a_sample_of_a_known_batch_is_placed_alone_as_it_was_fitted(fitted):
    table, _, _, model = fitted
    np.testing.assert_allclose(alto.project(model, some(table, [7]))[0], model.gamma[7], atol=0.01)


def test_a_held_feature_keeps_its_share_and_the_rest_is_fitted_around_the_batches(fitted, tmp_path):
    rest, _, _, plain = fitted
    major = np.random.default_rng(0).poisson(np.linspace(10, 9000, len(rest.samples)))
    counts = sparse.csr_array(np.column_stack([major, rest.counts.toarray()]))
    table = alto.CountTable(counts, rest.samples, rest.features.insert(0, "Major"), rest.metadata)
    (model,) = alto.fit_models(table, 3, batch="Run", hold="Major")
    assert model.gamma[:, 3] == pytest.approx(major / table.depths)
    assert moved(fitted_part(model).gamma, plain.gamma) < 0.005
    assert alto.project(model, table) == pytest.approx(model.gamma, abs=0.01)

    alto.save_analysis([model], tmp_path / "both.alto", table=table)
    (saved,) = alto.open_analysis(tmp_path / "both.alto").models
    assert saved.gamma == pytest.approx(model.gamma, abs=1e-4)
    assert misfit(table, saved).mean() < 0.01 < misfit(table, replace(saved, batches=None)).mean()


def test_a_new_batch_gets_factors_of_its_own(fitted):
    table, gamma, _, _ = fitted
    old, new = (np.flatnonzero((np.arange(240) % 3 == 2) == side) for side in (False, True))
    (model,) = alto.fit_models(some(table, old), 3, batch="Run")
    placed = alto.project(model, replace(some(table, new), metadata=None))
    ignored = alto.project(replace(model, batches=None), some(table, new))
    assert moved(placed, gamma[new]) < min(0.1, 0.7 * moved(ignored, gamma[new]))


@pytest.mark.slow
def test_held_out_scores_stability_and_misfit_allow_for_the_batches(fitted):
    table, _, _, model = fitted
    models = alto.fit_models(table, range(1, 4), batch="Run")
    assert alto.suggest_k(table, models).k == 3
    assert alto.stability(table, [model], refits=2).topics["stability"].min() == 1
    assert misfit(table, model).mean() < 0.01 < misfit(table, replace(model, batches=None)).mean()
    shares = sample_composition(table, model, table.samples[0])
    assert shares["fitted"].sum() == pytest.approx(1)
    assert shares["observed"].corr(shares["fitted"]) > 0.9


def test_a_saved_analysis_keeps_the_factors(fitted, tmp_path):
    table, _, _, model = fitted
    alto.save_analysis([model], tmp_path / "a.alto", table=table)
    (opened,) = alto.open_analysis(tmp_path / "a.alto").models
    assert opened.settings.batch == "Run"
    np.testing.assert_array_equal(opened.batches.factors, model.batches.factors)


def test_other_batches_under_the_same_name_need_a_new_fit(fitted):
    table, plan = fitted[0], Plan(ks=(2,), fit=FitSettings(batch="Run"))
    regrouped = replace(table, metadata=table.metadata.assign(Run=np.sort(table.metadata["Run"])))
    annotated = replace(table, metadata=table.metadata.assign(Age=range(240)))
    before = Analysis.create(table, plan)
    assert keeps_models(before, Analysis.create(annotated, plan))
    assert not keeps_models(before, Analysis.create(regrouped, plan))


def test_it_warns_of_a_column_that_the_batches_determine(fitted):
    table = fitted[0]
    arm = np.where(table.metadata["Run"] == "a", "treated", "control")
    table = replace(table, metadata=table.metadata.assign(Arm=arm, Sex=["f", "m"] * 120))
    assert "line up with 'Arm'." in confounded_columns(table, "Run")[0]
    with pytest.warns(UserWarning, match="Arm"):
        alto.fit_models(table, 1, batch="Run")


def test_it_names_a_topic_that_only_one_batch_has(fitted):
    model = fitted[3]
    gamma = model.gamma.copy()
    gamma[model.batches.codes != 1, 2] = 0
    alone = replace(model, gamma=(gamma + 1e-9) / (gamma + 1e-9).sum(axis=1, keepdims=True))
    assert one_batch_topics(model) == []
    assert "topic 3 in 'b'" in one_batch_topics(alone)[0]


def test_samples_without_a_batch_form_one(fitted):
    table = fitted[0]
    table = replace(table, metadata=table.metadata.where(table.metadata != "c"))
    assert Batches.of(table, "Run").names.tolist() == ["", "a", "b"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"batch": "Plate"}, "no column 'Plate'"),
        ({"batch": "Age"}, "240 values"),
        ({"batch": "Run", "model": "nmf", "loss": "squared"}, "needs the Poisson loss"),
    ],
)
def test_a_batch_that_cannot_be_used_is_refused(fitted, settings, words):
    table = replace(fitted[0], metadata=fitted[0].metadata.assign(Age=range(240)))
    with pytest.raises(alto.InputError, match=words):
        alto.fit_models(table, 2, **settings)
