from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls
from scipy.spatial.distance import cosine

import alto_core as alto
from alto_core.analysis.naming import adopt_names
from alto_core.analysis.plan import Plan
from alto_core.insight.sparse_nnls import MIN_GAIN
from alto_core.tables.channels import SBS96
from tests.insight.test_references import TAXONOMY, topics

KNOWN = pd.DataFrame(
    np.random.default_rng(0).dirichlet(np.full(96, 0.15), 20),
    [f"SBS{i}" for i in range(1, 21)],
    SBS96.channels,
)


def blend(**weights):
    return pd.Series(weights) @ KNOWN.loc[list(weights)]


@given(st.integers(0, 1000), st.integers(1, 4))
def test_a_noisy_mixture_gets_its_members_and_scipys_weights(seed, size):
    rng = np.random.default_rng(seed)
    members = np.sort(rng.choice(20, size, replace=False))
    profile = rng.multinomial(20_000, rng.dirichlet(np.full(size, 60)) @ KNOWN.iloc[members]) / 2e4
    found = alto.decompose(topics([profile], KNOWN.columns), KNOWN * rng.uniform(1, 9, (20, 1)))
    weights, expected = found.weights.loc[1].to_numpy(), nnls(KNOWN.iloc[members].T, profile)[0]
    assert np.flatnonzero(weights).tolist() == members.tolist()
    np.testing.assert_allclose(weights[members], expected / expected.sum(), atol=1e-5)
    assert found.similarity[1] == pytest.approx(1 - cosine(profile, weights @ KNOWN))
    np.testing.assert_allclose(found.reconstruction["fitted"], weights @ KNOWN, atol=1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_the_best_of_all_subsets_among_similar_references(seed):
    rng = np.random.default_rng(seed)
    known = pd.DataFrame(rng.dirichlet(np.ones(96), 8), columns=KNOWN.columns)
    profile = rng.dirichlet(np.ones(8)) @ known.to_numpy()

    def cost(rows):
        return nnls(known.iloc[list(rows)].T, profile / np.linalg.norm(profile))[
            1
        ] + MIN_GAIN * len(rows)

    found = np.flatnonzero(alto.decompose(topics([profile], known.columns), known).weights)
    best = min(cost(rows) for n in range(1, 9) for rows in combinations(range(8), n))
    assert cost(found) == pytest.approx(best)


def test_a_topic_is_named_for_what_it_mostly_is_and_novel_only_if_no_mixture_fits():
    novel = np.random.default_rng(1).dirichlet(np.full(96, 0.05))
    many = blend(**{f"SBS{i}": 0.2 for i in range(1, 6)})
    beta = [blend(SBS2=0.48, SBS13=0.52), blend(SBS5=0.85, SBS1=0.15), many, novel]
    model = topics(np.array(beta), KNOWN.columns)
    found = alto.match_references(model, KNOWN).topics
    assert found["novel"].tolist() == [False, False, False, True]
    assert found["mixture"][0] == "52% SBS13 + 48% SBS2"
    assert found["reference"].dropna().tolist() == ["SBS5"]
    assert adopt_names(Plan(), found).topic_names == {"K/1": "SBS2 + SBS13", "K/2": "SBS5"}


def test_several_references_that_only_roughly_fit_give_no_name():
    known = pd.DataFrame(np.eye(96)[:3], list("ABC"), [f"f{v}" for v in range(96)])
    beta = np.pad([[1, 1, 1, 0.8], [1, 1, 1, 0.3], [1, 0, 0, 0.46]], [(0, 0), (0, 92)])
    model = topics(beta / beta.sum(axis=1, keepdims=True), known.columns)
    found = alto.match_references(model, known).topics
    assert found["mixture_similarity"].round(2).tolist() == [0.91, 0.99, 0.91]
    assert found["name"].fillna("").tolist() == ["", "A + B + C", "A"]
    assert found["loose"].tolist() == [True, False, False] and not found["novel"].any()


def test_a_signature_is_not_named_after_a_relative_or_a_mixture_that_is_only_fairly_near():
    known = pd.DataFrame(np.eye(96)[:2], list("AB"), KNOWN.columns)
    beta = np.pad([[1, 0, 0.46], [1, 0, 0.3], [1, 1, 0.4], [1, 1, 0.3]], [(0, 0), (0, 93)])
    model = topics(beta / beta.sum(axis=1, keepdims=True), known.columns)
    found = alto.match_references(model, known).topics
    assert found["mixture_similarity"].round(2).tolist() == [0.91, 0.96, 0.96, 0.98]
    assert found["name"].fillna("").tolist() == ["", "A", "", "A + B"]
    assert found["loose"].tolist() == [True, False, True, False]


@pytest.mark.parametrize("seed", range(3))
def test_a_genome_has_its_own_signatures_and_no_others(seed):
    rng = np.random.default_rng(seed)
    truth = np.zeros((30, 20))
    truth[:, :5] = rng.uniform(300, 1500, (30, 5)) * (rng.random((30, 5)) < [1, *[0.4] * 4])
    # One genome has a signature that is too rare to show in a topic.
    truth[0, 9] = 300
    own = KNOWN * rng.lognormal(0, 0.1, KNOWN.shape)
    counts = pd.DataFrame(rng.poisson(truth @ own), columns=KNOWN.columns)
    model = alto.fit_models(counts, 1, model="nmf")[0]
    found = alto.decompose(model, KNOWN, table=counts)
    assert not found.weights["SBS10"].any() and found.activities["SBS10"].iloc[0] > 200
    activities = found.activities.reindex(columns=KNOWN.index, fill_value=0).to_numpy()
    assert ((activities > 0) != (truth > 0)).sum() <= 1
    told = np.zeros_like(truth)
    for row, members, observed in zip(told, truth > 0, counts.to_numpy(), strict=True):
        row[members] = nnls(KNOWN[members].T, observed)[0]
    assert abs(activities - truth).sum() < 1.1 * abs(told - truth).sum()


def test_platinum_is_not_spread_over_a_cohort(shared):
    """SigProfilerAssignment finds COSMIC's platinum signature, SBS31, in Sample7 alone."""
    table = alto.read_counts(shared / "tables/sbs96/pcawg-style-two-id-columns.csv")
    model = alto.fit_models(table, 3, model="nmf")[0]
    found = alto.decompose(model, shared / "tables/signature-reference/signal-snv.txt", table=table)
    platinum = found.activities["Ref.Sig.PLATINUM"]
    assert platinum.idxmax() == "Sample7" and (platinum > 0).sum() <= 2


def test_housekeeping_genes_do_not_name_a_missing_cell_type_after_another():
    genes = pd.Index([f"ENSG{v:011}" for v in range(310)])
    types = np.hstack([np.full((3, 10), 0.06), np.kron(np.eye(3), np.full(100, 0.004))])
    assert 1 - cosine(types[0], types[2]) > 0.95
    known = pd.DataFrame(types[:2], ["T", "NK"], genes)
    found = alto.match_references(topics([[0.3, 0.7, 0] @ types, types[2]], genes), known).topics
    assert found["mixture"][0] == "70% NK + 30% T"
    assert found["novel"].tolist() == [False, True]


def test_a_peaked_minority_does_not_name_a_mostly_flat_topic():
    known = pd.DataFrame([np.eye(96)[0], np.full(96, 1 / 96)], ["peaked", "flat"], KNOWN.columns)
    row = alto.match_references(topics([[0.2, 0.8] @ known], known.columns), known).topics.iloc[0]
    assert (row["nearest"], row["name"]) == ("peaked", "flat")
    assert row["similarity"] > 0.9


def test_activities_divide_every_mutation_and_keep_novel_topics_apart():
    beta = np.array([blend(SBS2=0.25, SBS13=0.75), np.eye(96)[KNOWN.sum().argmin()]])
    gamma = np.array([[1, 0], [0.4, 0.6]])
    # The two samples hold SBS2 and SBS13 in other ratios than their topic does.
    truth = np.array([[90_000, 10_000, 0], [0, 20_000, 30_000]])
    profiles = np.vstack([KNOWN.loc[["SBS2", "SBS13"]], beta[1]])
    counts = pd.DataFrame(np.rint(truth @ profiles).astype(int), ["a", "b"], KNOWN.columns)
    model = alto.TopicModel("K2", gamma, beta, samples=counts.index, features=KNOWN.columns)
    found = alto.decompose(model, KNOWN, table=counts.iloc[::-1, ::-1]).activities
    assert found.columns.tolist() == ["SBS2", "SBS13", "Novel topic 2"]
    np.testing.assert_allclose(found, truth, atol=100)
    np.testing.assert_allclose(found.sum(axis=1), counts.sum(axis=1), rtol=1e-6)
    by_topic = [[0.25, 0.75, 0], [0.1, 0.3, 0.6]]
    np.testing.assert_allclose(alto.decompose(model, KNOWN).activities, by_topic, atol=1e-6)
    with pytest.raises(alto.InputError, match="other samples"):
        alto.decompose(model, KNOWN, table=counts[:1])


def test_repeated_and_empty_references_do_no_harm():
    known = pd.concat([KNOWN, KNOWN[:2].set_axis(["a", "b"]), 0 * KNOWN[:1].set_axis(["empty"])])
    found = alto.decompose(topics([blend(SBS1=0.5, SBS2=0.5)], KNOWN.columns), known)
    assert np.count_nonzero(found.weights) == 2
    assert found.similarity[1] == pytest.approx(1)


def test_references_that_differ_only_in_species_share_a_name_at_the_genus():
    genera = TAXONOMY.iloc[[0, 3], :2]
    names = ["Lactobacillus_crispatus", "Lactobacillus_iners", "Gardnerella_vaginalis", "BVAB1"]
    known = pd.DataFrame(np.eye(4)[:3], ["I", "III", "IV"], names)
    known.loc["IV"] = [0, 0, 0.94, 0.06]
    found = alto.match_references(topics(np.eye(2), genera.index, taxonomy=genera), known)
    assert found.topics["name"].tolist() == ["I / III", "IV"]
    assert found.unmatched.to_numpy().tolist() == [["references", "BVAB1", pytest.approx(0.02)]]


def test_summed_taxa_are_shown_under_their_common_name():
    known = pd.DataFrame([[0.5, 0.5]], ["IV"], ["Gardnerella_vaginalis", "g_Lactobacillus"])
    unnamed = TAXONOMY.assign(Species=["iners", "iners", "crispatus", None, None])
    model = topics([[0.2] * 5], unnamed.index, taxonomy=unnamed)
    found = alto.decompose(replace(model, labels=pd.Index(unnamed["Genus"])), known)
    shares = found.reconstruction.set_index("feature")["share"].to_dict()
    assert shares == pytest.approx({"Gardnerella": 0.4, "Lactobacillus": 0.6})


def test_no_two_rows_of_a_reconstruction_share_a_name():
    columns = ["Gardnerella", "Lactobacillus_iners", "g_Lactobacillus"]
    known = pd.DataFrame([[0.2, 0.5, 0.3]], ["Type"], columns)
    species = ["iners/crispatus", "iners", "gasseri", "jensenii", None]
    taxonomy = TAXONOMY.assign(Genus=["Lactobacillus"] * 4 + ["Gardnerella"], Species=species)
    model = topics([[0.2] * 5], taxonomy.index, taxonomy=taxonomy)
    found = alto.decompose(replace(model, labels=pd.Index(taxonomy["Genus"])), known)
    assert found.reconstruction["feature"].is_unique


@pytest.mark.slow
@pytest.mark.parametrize("rank", [None, "Genus"])
def test_the_vaginal_topics_get_their_valencia_types(shared, rank):
    folder = shared / "studies/vaginal"
    table = alto.read_counts(folder / "counts.csv.gz", taxonomy=folder / "taxonomy.csv.gz")
    model = alto.fit_models(alto.prepare(table, rank=rank), 4 if rank else 10, starts=2)[0]
    found = alto.match_references(model, folder / "valencia-centroids.csv")
    lactobacilli = {"I-A / I-B / II / III-A / III-B / V"} if rank else {"I-A", "II", "III-A", "V"}
    assert set(found.topics["name"].dropna()) == {"IV-B", *lactobacilli}
    assert found.unmatched.query("side == 'references'")["feature"].iloc[0] == "BVAB1"
