from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon

import alto_core as alto
from alto_core.insight.cohorts import (
    cohort_settings,
    halve_table,
    overlap,
    pair_tables,
    split_table,
)
from alto_core.insight.replication import Comparison
from alto_core.insight.replication_names import with_own_names
from alto_core.models.settings import FitSettings
from alto_core.readers.objects import as_table
from tests.insight.two_studies import recurring, two_studies


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"background": "added"},
        {"background": "skewed"},
        {"sizes": (200, 40)},
        {"shared": 0, "background": "added"},
        {"shared": 5},
    ],
    ids=str,
)
def test_just_the_shared_topics_recur(options):
    one, other, truths = two_studies(77, **options)
    result, shared = alto.replicate(one, other, ks=range(1, 9)), options.get("shared", 3)
    assert recurring(result, truths) == [(t, t) for t in range(shared)]
    own = result.paths[result.paths["verdict"] == "one side"]
    assert own["k_a"].count() == own["k_b"].count() == 5 - shared


def test_unrelated_topics_that_a_skewed_background_makes_alike_do_not_recur():
    one, other, truths = two_studies(77, shared=0, background="skewed")
    assert jensenshannon(truths[0][3], truths[1][0], base=2) ** 2 < 0.15
    assert set(alto.replicate(one, other, ks=range(1, 9)).paths["verdict"]) == {
        "partly",
        "one side",
    }


def known(*betas, seed=0):
    """A comparison of models with these topics, a list of matrices for each side."""
    rng = np.random.default_rng(seed)
    tables = [as_table(np.ones((10, side[0].shape[1]), int)) for side in betas]
    models = [
        [alto.TopicModel(f"K{len(b)}", rng.dirichlet(np.ones(len(b)), 10), b) for b in side]
        for side in betas
    ]
    return Comparison(pair_tables(*tables, ("North", "South")), models)


@pytest.mark.parametrize(("common", "is_partly"), [(0.45, False), (0.58, True)])
def test_a_partial_match_has_half_of_its_counts_in_common(common, is_partly):
    a, b = np.zeros((2, 12))
    a[[0, 1]] = common, 1 - common
    b[[0, 2]] = 0.99, 0.01
    rest = np.eye(12)[3:8]
    paths = known([np.vstack([a, np.eye(12)[1], rest])], [np.vstack([b, rest])]).at().paths
    assert ("partly" in set(paths["verdict"])) == is_partly


def test_divergence_and_chance_are_scipys():
    topics = np.random.default_rng(0).dirichlet(np.full(50, 0.2), 4)
    near = 0.9 * topics[0] + 0.1 / 50
    result = known([topics[:3]], [np.array([topics[3], near])]).at()
    bits = [jensenshannon(p, q, base=2) ** 2 for p, q in [(topics[0], near), (near, topics[3])]]
    bits += [jensenshannon(p, q, base=2) ** 2 for p in (topics[0], near) for q in topics[1:]]
    row = result.paths.iloc[0]
    assert (row.k_a, row.k_b) == (1, 2)
    assert (row.divergence, row.chance) == pytest.approx((bits[0], min(bits[1:])), abs=3e-7)
    assert result.summary == (
        "1 topic recurs in both North and South, up to K = 2; "
        "2 are found only in North and 1 is found only in South."
    )


def test_a_path_recurs_up_to_the_k_at_which_the_sides_split_it_differently():
    whole, rest = np.repeat([0.25, 0], 4), np.eye(8)[4:]
    tilt = np.array([[1, 1, -1, -1, 0, 0, 0, 0], [1, -1, 1, -1, 0, 0, 0, 0]]) / 10
    shares = np.random.default_rng(0).dirichlet(np.full(3, 0.1), 10)
    halves = shares[:, [0, 0, 1, 2]] * [0.6, 0.4, 1, 1]
    models = [
        [
            alto.TopicModel("K3", shares, np.vstack([whole, rest[:2]])),
            alto.TopicModel("K4", halves, np.vstack([whole + t, whole - t, rest[:2]])),
        ]
        for t in tilt
    ]
    table = as_table(np.ones((10, 8), int))
    comparison = Comparison(pair_tables(table, table, "AB"), models)
    assert comparison.at(3).paths.sort_values("k_a")["up_to_k"].tolist() == [3, 4, 4]
    finer = comparison.at(4).paths
    assert sorted(finer["k_a"][finer["verdict"] == "recurs"]) == [3, 4]
    assert set(finer["verdict"]) == {"recurs", "partly"}


@given(st.integers(0, 1000), st.integers(0, 4))
def test_swapping_the_sides_swaps_the_findings(seed, shared):
    topics = np.random.default_rng(seed).dirichlet(np.full(60, 0.2), 8)
    a, b = [topics[:4]], [topics[4 - shared : 8 - shared]]
    forth, back = (
        known(*pair).at().paths.query("verdict == 'recurs'") for pair in [(a, b), (b, a)]
    )
    expected = {(4 - shared + i, i) for i in range(1, shared + 1)}
    assert set(zip(forth.k_a, forth.k_b, strict=True)) == expected
    assert set(zip(back.k_b, back.k_a, strict=True)) == expected


def test_a_level_is_set_against_the_rest_and_unlabelled_samples_are_left_out(study):
    arms = study.metadata["<b>Arm</b>"].mask(np.arange(60) < 5)
    table = replace(study, metadata=study.metadata.assign(Arm=arms, Batch=np.arange(60) % 2))
    a, b = split_table(table, "Arm", "placebo")
    assert (a.name, a.n_samples, b.name, b.n_samples) == ("placebo", 20, "Not placebo", 35)
    assert (a.table.counts != study.counts[40:]).nnz == 0
    assert a.table.labels.equals(study.labels)
    assert overlap((a, b), "Subject") == ""
    batches = split_table(table, "Batch", 1)
    assert [side.name for side in batches] == ["Batch 1", "Batch 0"]
    assert overlap(batches, "Subject") == "the same 15 subjects"


def test_random_halves_keep_subjects_whole_and_give_the_same_topics(study):
    a, b = halve_table(study, "Subject")
    assert sorted([a.n_samples, b.n_samples]) == [28, 32]
    assert sorted([*a.table.samples, *b.table.samples]) == sorted(study.samples)
    assert overlap((a, b), "Subject") == ""
    result = alto.replicate(study, ks=range(1, 6), k=3)
    assert result.cohorts[0].table.samples.equals(a.table.samples)
    assert result.paths["verdict"].tolist() == ["recurs"] * 3


def test_each_row_finds_its_path_among_the_whole_tables_models():
    topics = np.random.default_rng(0).dirichlet(np.full(60, 0.1), 5)
    result = known([topics[[0, 1, 2]]], [topics[[0, 1, 3]]]).at()
    whole = alto.align_topics([alto.TopicModel("K4", np.eye(4), topics[[3, 4, 1, 0]])])
    rows = result.paths.fillna({"k_b": 0}).set_index("number")["k_b"]
    assert {rows[n]: path for n, path in result.counterparts(whole).items()} == {1: 4, 2: 3, 3: 1}


def test_k_is_limited_by_each_sides_size(study):
    result = alto.replicate(study, by="<b>Arm</b>", ks=range(1, 7), model="nmf")
    assert [len(one.models) for one in result.alignments] == [4, 6]
    assert result.cohorts[0].ks([10, 20, 30]) == [1, 2, 3, 4]


def test_the_sides_have_different_seeds():
    both = halve_table(alto.simulate(n_samples=40, n_features=20, k=2).table, "")
    used = [cohort_settings(FitSettings(seed=2**32 - 1, batch="Run"), both[i], i) for i in (0, 1)]
    assert [settings.seed for settings in used] == [2**32 - 1, 0]
    # These cohorts have no such column, as a second study may not.
    assert [settings.batch for settings in used] == ["", ""]


def test_features_are_matched_by_id_in_any_order_and_their_cover_is_told():
    one, other, truths = two_studies(5)
    names = [f"f{v}" for v in range(200)]
    second = pd.DataFrame(other, columns=names).iloc[:, :19:-1]
    result = alto.replicate(pd.DataFrame(one, columns=names), second, ks=range(1, 8))
    assert [s.cover for s in result.cohorts] == pytest.approx([one[:, 20:].sum() / one.sum(), 1])
    assert (result.paths["verdict"] == "recurs").sum() == 3
    assert len(truths[0]) == result.ks[0]


@pytest.mark.parametrize("prefix", ["OTU", "Other"])
def test_taxa_are_matched_by_name_when_ids_differ_or_only_look_alike(prefix):
    genera = ["Prevotella", "Sneathia", "Gardnerella"]

    def table(prefix, order):
        ids = pd.Index([f"{prefix}{v}" for v in (1, 2, 3)])
        counts = as_table(pd.DataFrame(np.ones((10, 3), int), columns=ids))
        return replace(counts, taxonomy=pd.DataFrame({"Genus": np.take(genera, order)}, ids))

    a, b = pair_tables(table("OTU", [0, 1, 2]), table(prefix, [2, 0, 1]), "AB")
    assert b.places.tolist() == a.places[[2, 0, 1]].tolist()
    assert a.n_common == 3


def test_a_topic_of_features_that_the_other_table_lacks_gets_no_verdict():
    frames = [pd.DataFrame(np.ones((10, 3), int), columns=list(ids)) for ids in ("abc", "abd")]
    model = alto.TopicModel("K3", np.full((10, 3), 1 / 3), np.eye(3))
    paths = Comparison(pair_tables(*map(as_table, frames), "AB"), [[model], [model]]).at().paths
    assert paths["verdict"].tolist() == ["recurs"] * 2 + ["not comparable"] * 2


def test_what_cannot_be_compared_is_refused(study):
    alien = pd.DataFrame(np.ones((20, 3), int), columns=["x", "y", "Taxon 1"])
    for words, arguments in {
        "too little in common: 1 feature.*33% of 'B'": {"other": alien},
        "too small": {"other": replace(study, counts=study.counts[:4], samples=study.samples[:4])},
        "either a second table": {"other": study, "by": "Week"},
        "no column": {"by": "Site"},
        "two sides of 10": {"by": "Subject"},
        "cannot be a side": {"by": "<b>Arm</b>", "level": "none"},
        "Raise the largest K": {"by": "<b>Arm</b>", "ks": [1]},
        "K = 2 or more": {"by": "<b>Arm</b>", "k": 1},
    }.items():
        with pytest.raises(alto.InputError, match=words):
            alto.replicate(study, **arguments)


@pytest.mark.slow
def test_the_community_types_recur_in_both_vaginal_cohorts_unless_one_is_removed(shared):
    folder = shared / "studies/vaginal"
    files = {"metadata": folder / "samples.csv", "taxonomy": folder / "taxonomy.csv.gz"}
    table = alto.read_counts(folder / "counts.csv.gz", **files)

    def verdicts(table):
        paths = alto.replicate(table, by="Cohort").paths
        return dict(zip(paths["name_a"], paths["verdict"], strict=True))

    # A topic's name has a number only where another topic is of the same species.
    types = [f"Lactobacillus {it}" for it in ("crispatus #1", "iners #1", "gasseri", "jensenii")]
    found = verdicts(table)
    assert {found[name] for name in [*types, "Gardnerella, Atopobium"]} == {"recurs"}
    gasseri = (
        table.counts[:, [table.labels.get_loc(f"{types[2]} #1")]].toarray()[:, 0] / table.depths
    )
    cohort = table.metadata["Cohort"]
    without = table.metadata.assign(Cohort=cohort.mask((cohort == "UAB") & (gasseri > 0.01)))
    found = verdicts(replace(table, metadata=without))
    assert [found[name] for name in types[:3]] == ["recurs", "recurs", "one side"]
    assert found[types[3]] != "one side"


def test_a_name_goes_to_the_topic_of_each_side_that_is_the_named_one():
    drawn = alto.simulate(n_samples=80, n_features=30, k=3, seed=1)
    result = alto.replicate(drawn.table, ks=range(1, 4))
    named = with_own_names(result, alto.align_topics([drawn.truth]), {"Truth/2": "Mine"})
    for flow, topics in zip(named.flows, named.topics, strict=True):
        nearest = np.argmin([jensenshannon(it, drawn.truth.beta[1]) for it in flow.models[-1].beta])
        assert topics.query("name == 'Mine'")[["m", "k"]].values.tolist() == [["K3", nearest + 1]]
    assert (named.paths[["name_a", "name_b"]] == "Mine").sum().tolist() == [1, 1]
    assert "Mine" not in result.paths["name_a"].tolist()
