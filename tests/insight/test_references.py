import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import alto_core as alto
from alto_core.insight.signatures import CHANNELS

TAXONOMY = pd.DataFrame(
    {
        "Family": ["Lactobacillaceae"] * 3 + ["Bifidobacteriaceae"] * 2,
        "Genus": ["Lactobacillus"] * 3 + ["Gardnerella"] * 2,
        "Species": ["iners", "iners", "crispatus", "vaginalis", None],
    },
    [f"ASV{v}" for v in range(1, 6)],
)
BETA = [[0.5, 0.5, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 0.3, 0.7]]


def topics(beta, features, name="K", taxonomy=None):
    gamma = np.full((1, len(beta)), 1 / len(beta))
    return alto.TopicModel(name, gamma, beta, features=pd.Index(features), taxonomy=taxonomy)


ASVS = topics(BETA, TAXONOMY.index, taxonomy=TAXONOMY)


@given(st.integers(0, 1000), st.booleans())
def test_similarity_over_the_same_features_is_the_cosine_either_way_up(seed, sideways):
    rng, features = np.random.default_rng(seed), [f"word{v}" for v in range(12)]
    beta, known = rng.dirichlet(np.ones(12), 3), rng.gamma(1, 50, (4, 12))
    table = pd.DataFrame(known, list("pqrs"), features).iloc[:, rng.permutation(12)]
    found = alto.match_references(topics(beta, features), table.T if sideways else table)
    np.testing.assert_allclose(found.similarity, 1 - cdist(beta, known, "cosine"), atol=1e-6)
    assert found.similarity.columns.tolist() == list("pqrs")


def test_mass_that_either_side_lacks_counts_against_a_match():
    thin = [f"rare{v}" for v in range(50)]
    spread = pd.DataFrame([[0.5, *[0.01] * 50]], ["known"], ["main", *thin])
    theirs = alto.match_references(topics([[1.0]], ["main"]), spread).topics
    ours = alto.match_references(topics(spread.to_numpy(), spread.columns), spread[["main"]]).topics
    for found in (theirs, ours):
        assert found["similarity"].item() == pytest.approx(0.5)
        assert found["reference"].isna().all()
        assert found["nearest"].item() == "known"


@pytest.mark.parametrize(
    "names",
    [
        ["Lactobacillus iners", "Lactobacillus crispatus", "Gardnerella"],
        ["Lactobacillus_iners", "g_Lactobacillus", "f_Bifidobacteriaceae"],
        ["s__lactobacillus_iners", "ASV3", "GARDNERELLA"],
        [
            "f__Lactobacillaceae;g__Lactobacillus;s__iners",
            "f__Lactobacillaceae;g__Lactobacillus;s__crispatus",
            "f__Bifidobacteriaceae;g__Gardnerella",
        ],
    ],
)
@pytest.mark.parametrize("sideways", [False, True])
def test_features_are_summed_to_the_finest_name_that_the_references_use(names, sideways, tmp_path):
    table = pd.DataFrame(np.eye(3), ["CST III", "CST I", "CST IV"], names)
    (table.T if sideways else table).to_csv(tmp_path / "types.csv")
    found = alto.match_references(ASVS, tmp_path / "types.csv").topics
    assert found["reference"].tolist() == ["CST III", "CST I", "CST IV"]
    np.testing.assert_allclose(found["similarity"], 1)


def test_another_studys_topics_meet_by_taxon_where_equal_ids_are_other_taxa():
    taxonomy = TAXONOMY.iloc[::-1].set_axis(TAXONOMY.index)
    other = topics(np.array(BETA)[:, ::-1], taxonomy.index, "K3", taxonomy)
    found = alto.match_references(ASVS, other).topics
    assert found["reference"].tolist() == ["K3 topic 1", "K3 topic 2", "K3 topic 3"]
    np.testing.assert_allclose(found["similarity"], 1)


def test_channels_match_in_any_spelling_and_order():
    beta = np.random.default_rng(0).dirichlet(np.full(96, 0.2), 2)
    spelt = [f"{c[0]}{c[2]}{c[6]}>{c[0]}{c[4]}{c[6]}" for c in CHANNELS]
    table = pd.DataFrame(beta, ["one", "two"], spelt).iloc[:, ::-1]
    for known in (table, table.T):
        np.testing.assert_allclose(
            alto.match_references(topics(beta, CHANNELS), known).topics["similarity"], 1
        )


def test_the_history_says_where_a_reference_appears_splits_and_dissolves():
    whole, halves = [0.5, 0.5, 0], [[0.6, 0.4, 0], [0.4, 0.6, 0]]
    betas = [[[1 / 3] * 3], [whole, [0, 0, 1]], [*halves, [0, 0, 1]], np.eye(3)]
    models = [topics(beta, list("abc"), f"M{i}") for i, beta in enumerate(betas, 1)]
    known = pd.DataFrame([whole, [0, 0, 0]], ["both", "empty"], list("abc"))
    history = alto.match_references(models, known).history()
    assert history.to_numpy()[:, :4].tolist() == [["both", "M2", "M3", "M4"]]


def test_fitted_topics_find_their_truth_and_no_other():
    made = alto.simulate(n_samples=100, n_features=200, k=4, depth=3000, seed=5)
    decoys = np.random.default_rng(5).dirichlet(np.full(200, 0.1), 20)
    known = pd.DataFrame(np.vstack([made.truth.beta[:3], decoys]), columns=made.table.features)
    found = alto.match_references(alto.fit_models(made.table, 4), known).topics
    assert sorted(found["reference"].fillna("none")) == ["0", "1", "2", "none"]


def test_references_with_no_shared_feature_are_refused():
    with pytest.raises(alto.InputError, match="share no feature"):
        alto.match_references(ASVS, pd.DataFrame({"x": [1], "y": [2]}, ["r"]))


def test_breast_cancers_have_the_apobec_and_repair_signatures(shared):
    table = alto.read_counts(shared / "tables/sbs96/breast21.txt")
    models = alto.fit_models(table, 3, model="nmf")
    found = alto.match_references(models, shared / "tables/signature-reference/signal-snv.txt")
    assert not found.topics["novel"].any()
    assert {"Ref.Sig.2", "Ref.Sig.3"} <= set(" + ".join(found.topics["name"].dropna()).split(" + "))
