"""Held taxa, from the fit to the saved file."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import alto_core as alto
from alto_core.alignment.settings import METHODS
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.files import digest
from alto_core.analysis.findings import result_tables
from alto_core.analysis.methods import methods_paragraph
from alto_core.analysis.naming import topic_ids
from alto_core.analysis.plan import Plan
from alto_core.analysis.reuse import fit_key, keeps_models
from alto_core.analysis.tasks import cohort, crossvalidation
from alto_core.figures.flow_geometry import place_ribbons, place_topics
from alto_core.insight.features import find_names
from alto_core.insight.misfit import misfit, sample_composition
from alto_core.insight.names import automatic_names
from alto_core.models.settings import FitSettings
from alto_core.readers.objects import as_table
from alto_core.tables.holding import held_groups

HOLD = ("Lactobacillus", "Lactobacillus crispatus")
# The first three samples have nothing but Lactobacillus.
ONLY_HELD = slice(0, 3)
KS = (1, 2, 3, 4)


def with_taxonomy(counts, species):
    features = pd.Index([f"ASV{v}" for v in range(counts.shape[1])])
    n = len(features) - len(species)
    ranks = {
        "Genus": ["Lactobacillus"] * len(species) + ["Prevotella", "Sneathia"] * (n // 2),
        "Species": [*species, *[None] * n],
    }
    samples = pd.Index([f"S{i}" for i in range(len(counts))])
    taxonomy = pd.DataFrame(ranks, features)
    return alto.CountTable(sparse.csr_array(counts), samples, features, taxonomy=taxonomy)


@pytest.fixture(scope="module")
def counts():
    rest = alto.simulate(n_samples=60, n_features=30, k=3, depth=600, seed=2).table.counts.toarray()
    rest[ONLY_HELD] = 0
    rng = np.random.default_rng(0)
    return np.hstack([1 + rng.poisson(rng.gamma(0.4, 600, (60, 4))), rest])


@pytest.fixture(scope="module")
def table(counts):
    return with_taxonomy(counts, ["crispatus", "crispatus", "iners", None])


@pytest.fixture(scope="module")
def models(table):
    return alto.fit_models(table, KS, hold=HOLD)


@pytest.fixture(scope="module")
def analysis(table):
    return Analysis.create(table, Plan(ks=KS, fit=FitSettings(hold=HOLD)))


def observed(counts):
    parts = [counts[:, 2:4].sum(axis=1), counts[:, :2].sum(axis=1)]
    return np.column_stack(parts) / counts.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("settings", [{}, {"model": "nmf"}, {"model": "nmf", "loss": "squared"}])
def test_held_taxa_keep_their_shares_and_the_rest_is_fitted_as_if_alone(table, counts, settings):
    (model,) = alto.fit_models(table, 3, hold=HOLD, **settings)
    (alone,) = alto.fit_models(counts[:, 4:], 3, **settings)
    assert (model.name, model.n_fitted, model.n_topics, model.set_aside) == ("K3", 3, 5, ())
    assert_allclose(model.gamma[:, 3:], observed(counts))
    rest = 1 - observed(counts).sum(axis=1, keepdims=True)
    assert_allclose(model.gamma[:, :3], alone.gamma * rest, atol=1e-12)
    assert not model.gamma[ONLY_HELD, :3].any()
    assert_allclose(model.beta[:3, 4:], alone.beta)
    assert_allclose(model.beta[4, :2], counts[:, :2].sum(axis=0) / counts[:, :2].sum())


@given(st.permutations(["Lactobacillus", "Lactobacillus crispatus", "ASV1", "Sneathia"]))
def test_the_most_specific_name_wins_in_any_order(table, names):
    taken = [names[i] if i >= 0 else "" for i in held_groups(table, names)[:6]]
    genus = "Lactobacillus"
    assert taken == [f"{genus} crispatus", "ASV1", genus, genus, "", "Sneathia"]


def test_species_in_ids_are_held_by_genus_without_a_taxonomy():
    names = ["Lactobacillus_iners", "Lactobacillus_gasseri", "Prevotella_bivia", "g_Gardnerella"]
    table = as_table(pd.DataFrame(np.ones((3, 4), int), columns=names))
    assert held_groups(table, ["Lactobacillus", "Lactobacillus iners"]).tolist() == [1, 0, -1, -1]


def test_held_topics_are_named_for_their_taxon(table, models):
    names = ["Other Lactobacillus (held)", "Lactobacillus crispatus (held)"]
    assert automatic_names(models[2])[3:] == names
    assert "Lactobacillus crispatus" in find_names(table, "crisp", 5)


@pytest.mark.parametrize(
    ("hold", "words"),
    [
        (["lactobacilus"], "Did you mean 'Lactobacillus'"),
        (["ASV2", "Lactobacillus iners"], "other held names take all"),
        (["Lactobacillus", "Prevotella", "Sneathia"], "no sample with counts that are not held"),
    ],
)
def test_a_name_that_cannot_be_held_is_refused(table, hold, words):
    with pytest.raises(alto.InputError, match=words):
        alto.fit_models(table, 2, hold=hold)


@pytest.mark.parametrize("method", METHODS)
def test_held_topics_run_straight_through_the_flow(models, counts, method):
    alignment = alto.align_topics(models, method)
    weights, topics = alignment.matrix("K2", "K4"), alignment.topics
    assert_allclose(weights[2:, 4:], np.diag(observed(counts).mean(axis=0)))
    assert not weights[2:, :4].any() and not weights[:2, 4:].any()
    assert_allclose(weights.sum(axis=1), models[1].gamma.mean(axis=0))
    assert_allclose(weights.sum(axis=0), models[3].gamma.mean(axis=0))
    assert topics[topics["held"]]["path"].tolist() == [5, 6] * 4
    assert topics[~topics["held"]]["path"].max() == 4
    assert alignment.n_paths()["n_topics"].tolist() == list(KS)
    assert alignment.switching_scores("K4")["k2"].max() == 4
    nodes = place_topics(topics)
    ribbons = place_ribbons(alignment, nodes).query("weight > 0")
    held = ribbons[nodes["held"].to_numpy()[ribbons["source"]]]
    assert len(held) == 6
    assert_allclose(held["left"], held["right"])


def test_k_and_stability_are_judged_on_the_fitted_topics(table, models, counts, analysis):
    choice = alto.suggest_k(table, models)
    assert choice.k == crossvalidation.choice(analysis).k == 3
    assert choice.held_out.n_available == 57
    assert choice.topics.groupby("n_topics").size().tolist() == [2 * k for k in KS]
    found = alto.stability(table, models[:3], refits=2).topics.query("m == 'K3'")
    assert_array_equal(found["stability"], [1, 1, 1, np.nan, np.nan])


def test_replication_compares_fitted_topics_as_shares_of_the_whole(table, counts, analysis):
    rest = 1 - observed(counts).sum(axis=1).mean()
    direct = alto.replicate(table, table, ks=(1, 2, 3), k=3, hold=HOLD)
    attached = replace(analysis.plan, attached={"second": "Again"})
    second = replace(analysis, plan=attached, attached={"second": table})
    for result in (direct, cohort.replication(second, None, k=3)):
        assert result.paths["verdict"].tolist() == ["recurs"] * 3
        assert result.paths[["prop_a", "prop_b"]].sum().tolist() == pytest.approx([rest, rest])


def test_new_samples_get_their_observed_shares_even_from_unseen_features(table, models, counts):
    assert_allclose(alto.project(models[2], table), models[2].gamma, atol=1e-3)
    renamed = pd.Index(["New crispatus", *table.features[1:-1], "New Sneathia"])
    new = replace(table, features=renamed, taxonomy=table.taxonomy.set_axis(renamed))
    gamma = alto.project(models[2], new)
    assert_allclose(gamma[:, 3:], observed(counts))
    assert_allclose(gamma.sum(axis=1), 1)


def test_held_counts_are_never_misfitted(table, models):
    scores = misfit(table, models[2])
    assert not scores[ONLY_HELD].any() and np.abs(scores).max() < 0.05
    shares = sample_composition(table, models[2], "S0")
    assert_allclose(shares["fitted"], shares["observed"])


def test_python_the_analysis_and_the_file_agree(table, models, analysis, tmp_path):
    alto.save_analysis(models, tmp_path / "held.alto", table=table)
    saved = alto.open_analysis(tmp_path / "held.alto")
    assert (saved.plan.ks, saved.plan.fit.hold, saved.plan.imported) == (KS, HOLD, ())
    for one in (saved, analysis):
        assert_allclose(one.model("K3").gamma, models[2].gamma, atol=1e-12)
    assert "K3/5" in topic_ids(saved.plan)
    assert "reported for K = 3" in methods_paragraph(saved, "K3")
    gamma = dict(result_tables(analysis))["gamma_K1.csv"]
    assert gamma.columns[-1] == "Topic 3: Lactobacillus crispatus (held)"


def test_results_are_reused_only_while_the_same_features_are_held(table, counts, analysis):
    retyped = with_taxonomy(counts, ["crispatus", "iners", "iners", None])
    assert keeps_models(analysis, Analysis.create(table, analysis.plan))
    assert not keeps_models(analysis, Analysis.create(retyped, analysis.plan))
    before = {"model": "lda", "gamma_prior": 0.1, "beta_prior": 0.01, "starts": None, "seed": 0}
    plain = Analysis.create(table, Plan(ks=KS))
    assert digest(fit_key(plain)) == digest(before | {"loss": "poisson"})
