from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

import alto_core as alto
from alto_core.analysis.files import pack_table, unpack_table
from alto_core.models.inference import infer_gamma
from alto_core.readers.objects import as_table

DISJOINT = alto.TopicModel(
    "K2",
    np.full((1, 2), 0.5),
    np.array([[0.5, 0.5, 0, 0], [0, 0, 1, 0]]),
    features=pd.Index(["a", "b", "c", "never"]),
)


def frame(table):
    return pd.DataFrame(table.counts.toarray(), table.samples, table.features)


def fit(table, **settings):
    return alto.fit_models(table, 3, **settings)[0]


@pytest.fixture(scope="module")
def model(study):
    return fit(study)


@pytest.mark.parametrize(
    "settings", [{}, {"gamma_prior": 50.0}, {"model": "nmf"}, {"model": "nmf", "loss": "squared"}]
)
def test_projecting_the_fitted_samples_returns_their_memberships(study, settings):
    # Surplus topics are alike, which makes memberships slow to settle.
    for model in alto.fit_models(study, [3, 8], **settings):
        np.testing.assert_allclose(alto.project(model, study), model.gamma, atol=2e-3)


@pytest.mark.parametrize(
    "steps",
    [
        {"rank": "Genus"},
        {"rank": "Family", "exclude": ["Sneathia", "Prevotella 1"]},
        {"top": 12, "depth": 40},
        {"min_prevalence": 0.6, "min_depth": 800},
    ],
)
@pytest.mark.parametrize("form", [frame, lambda table: table], ids=["bare", "with-taxonomy"])
def test_the_table_as_read_is_prepared_as_the_models_was(study, steps, form):
    prepared = unpack_table(pack_table(alto.prepare(study, **steps)))
    model = alto.fit_models(prepared, 2, gamma_prior=2.0)[0]
    gamma = alto.project(model, form(study))
    assert len(gamma) == len(study.samples)
    fitted = study.samples.get_indexer(prepared.samples)
    # Scaling rounds a running total, so it is exact only for the same rows and columns.
    expected = infer_gamma(prepared.counts, model.beta, gamma_prior=2.0)
    np.testing.assert_allclose(gamma[fitted], expected, atol=0.03 if "depth" in steps else 5e-4)
    np.testing.assert_allclose(alto.project(model, prepared), expected, atol=1e-6)


def test_unseen_features_go_by_their_lineage_unless_their_taxon_was_left_out(study):
    prepared = alto.prepare(study, rank="Family", exclude="Sneathia")
    model = alto.fit_models(prepared, 2)[0]
    names = pd.Index([f"unseen-{v}-x" for v in range(40)])
    found = alto.place_samples(
        model, replace(study, features=names, taxonomy=study.taxonomy.set_axis(names))
    )
    np.testing.assert_allclose(found.gamma, infer_gamma(prepared.counts, model.beta))
    left_out = study.totals[study.taxonomy["Genus"] == "Sneathia"].sum()
    assert found.unused_share == pytest.approx(left_out / study.totals.sum())


def test_serial_ids_that_are_other_taxa_are_refused_or_placed_by_lineage(study, model):
    shift = np.roll(np.arange(40), 1)
    taxonomy = study.taxonomy.iloc[shift].set_axis(study.features)
    other = replace(study, counts=study.counts[:, shift], taxonomy=taxonomy)
    with pytest.raises(alto.InputError, match="other taxa"):
        alto.project(model, other)
    genera = fit(alto.prepare(study, rank="Genus"))
    np.testing.assert_allclose(alto.project(genera, other), alto.project(genera, study), atol=1e-5)


@given(st.permutations(range(40)))
def test_the_order_of_the_features_does_not_matter(study, model, order):
    shuffled = alto.project(model, frame(study).iloc[:, order])
    np.testing.assert_array_equal(shuffled, alto.project(model, study))


def test_unusable_counts_are_reported_and_give_no_memberships():
    new = pd.DataFrame(
        {"c": [10, 0, 0], "a": [30, 0, 0], "never": [5, 1, 0], "alien": [5, 9, 0]}, list("xyz")
    ).assign(b=0)
    found = alto.place_samples(DISJOINT, new)
    np.testing.assert_allclose(found.gamma[0], np.array([30.1, 10.1]) / 40.2, atol=1e-5)
    assert np.isnan(found.gamma[1:]).all()
    np.testing.assert_allclose(found.unused, [0.2, 1, 1])
    assert found.unused_share == pytest.approx(20 / 60)
    assert "33.3%" in found.summary
    assert "y" in found.summary.rpartition(":")[2]


def test_proportions_are_not_outweighed_by_the_prior():
    gamma = alto.project(DISJOINT, pd.DataFrame({"a": [0.9], "b": [0], "c": [0.1]}))
    np.testing.assert_allclose(gamma, [[0.9, 0.1]], atol=1e-3)


def test_squared_loss_agrees_with_scipy(study):
    model = fit(study, model="nmf", loss="squared")
    new = np.random.default_rng(0).poisson(500 * model.beta.mean(axis=0), (5, 40))
    weights = np.array([nnls(model.beta.T, row.astype(float))[0] for row in new])
    expected = weights / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(alto.project(model, new), expected, atol=2e-3)


def test_held_out_samples_get_their_true_memberships():
    made = alto.simulate(n_samples=150, n_features=100, k=3, depth=5000, seed=1)
    counts = frame(made.table)
    model = fit(counts[:100])
    order = (model.beta @ made.truth.beta.T).argmax(axis=0)
    assert abs(alto.project(model, counts[100:])[:, order] - made.truth.gamma[100:]).mean() < 0.02


def test_an_array_is_matched_by_position_and_must_be_as_wide(study, model):
    counts = study.counts.toarray()
    top = fit(alto.prepare(as_table(counts), top=10))
    np.testing.assert_allclose(alto.project(top, counts), top.gamma, atol=2e-3)
    with pytest.raises(alto.InputError, match="39 unnamed columns"):
        alto.project(model, counts[:, 1:])


def test_a_table_with_no_known_feature_is_refused(model):
    with pytest.raises(alto.InputError, match="No count is on a feature"):
        alto.project(model, pd.DataFrame({"x": [1], "y": [2]}))


def cell_types(names, seed, depth):
    """Three topics that differ in half of 400 features, and 30 samples of them."""
    rng = np.random.default_rng(seed)
    beta = rng.lognormal(0, 1, 400) * np.hstack([rng.lognormal(0, 1, (3, 200)), np.ones((3, 200))])
    beta /= beta.sum(axis=1, keepdims=True)
    gamma, features = rng.dirichlet(np.ones(3), 30), pd.Index([names.format(v) for v in range(400)])
    counts = pd.DataFrame(rng.multinomial(depth, gamma @ beta), columns=features)
    return alto.TopicModel("K3", gamma, beta, features=features), counts


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("names", ["ENSG{:011}", "m{}"])
@pytest.mark.parametrize("settings", [{}, {"model": "nmf", "loss": "squared"}, {"total": 1}])
def test_a_panel_gives_the_true_memberships_of_the_whole_sample(names, seed, settings):
    model, counts = cell_types(names, seed, 200_000)
    # The panel lacks the first topic's 25 most distinctive features.
    panel = counts.drop(columns=model.features[np.argsort(model.beta[1] - model.beta[0])[:25]])
    if "total" in settings:
        panel = panel.div(panel.sum(axis=1), axis=0)
    else:
        model = replace(model, settings=replace(model.settings, **settings))
    found = alto.place_samples(model, panel)
    assert found.unmeasured and "25 of the model's features, taken as not measured" in found.summary
    assert abs(found.gamma - model.gamma).max() < 0.02
    as_zeros = alto.project(model, panel.reindex(columns=model.features, fill_value=0))
    assert abs(as_zeros - model.gamma).max() > 0.1


@pytest.mark.parametrize("seed", range(10))
def test_genes_that_a_shallow_sample_happens_to_lack_are_zeros(seed):
    model, counts = cell_types("ENSG{:011}", seed, 200)
    found = alto.place_samples(model, counts[:1].loc[:, counts.iloc[0] > 0])
    assert found.n_lacking > 200 and not found.unmeasured
    np.testing.assert_array_equal(found.gamma, alto.project(model, counts[:1]))


@pytest.mark.parametrize("names", [["ASV1", "ASV2", "ASV3"], list("abc")])
def test_a_community_that_lacks_a_topics_main_member_has_little_of_that_topic(names):
    beta = np.array([[0.98, 0.01, 0.01], [0.05, 0.05, 0.9]])
    model = alto.TopicModel("K2", [[0.5, 0.5]], beta, features=pd.Index(names))
    found = alto.place_samples(model, pd.DataFrame([[300, 3000]], columns=names[1:]))
    assert found.gamma[0, 0] < 0.01 and "taken as zero" in found.summary


@pytest.mark.parametrize("settings", [{"hold": ["ENSG00000000399"]}, {"batch": "Run"}])
def test_a_panel_is_placed_beside_held_topics_and_in_batches(settings):
    _, counts = cell_types("ENSG{:011}", 0, 50_000)
    counts["Run"] = ["a", "b"] * 15
    model = fit(counts, **settings)
    found = alto.place_samples(model, counts.iloc[:, 100:])
    assert found.unmeasured and abs(found.gamma - model.gamma).mean() < 0.01
    np.testing.assert_allclose(found.gamma[:, 3:], model.gamma[:, 3:], rtol=0.02)
