from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alto_core as alto
from alto_core.insight import topic_values
from alto_core.insight.features import (
    feature_grid,
    find_names,
    top_features,
    topic_differences,
    topics_of,
)
from alto_core.insight.names import automatic_names
from alto_core.readers.objects import as_table

IDS = pd.Index(["a", "b", "c", "d"])
MODEL = alto.TopicModel(
    "K2",
    [[1, 0], [0.5, 0.5], [0.25, 0.75]],
    [[0.6, 0.3, 0.1, 0], [0.55, 0.05, 0.05, 0.35]],
    features=IDS,
)
TABLE = as_table(pd.DataFrame([[50, 5, 5, 0], [10, 3, 2, 5], [10, 2, 3, 5]], columns=IDS))
TAXA = replace(
    TABLE,
    taxonomy=pd.DataFrame(
        {"Family": ["F", "F", "G", "G"], "Genus": ["Alpha", "Alphabet", "Gamma", None]}, IDS
    ),
)


def test_overall_is_the_tables_own_frequency_where_one_is_given():
    first = top_features(MODEL, table=TABLE).query("k == 1")
    assert first["feature"].tolist() == list("abcd")
    assert first["overall"].tolist() == pytest.approx([0.7, 0.1, 0.1, 0.1])
    assert top_features(MODEL)["overall"][0] == pytest.approx((7 * 0.6 + 5 * 0.55) / 12)


@given(st.floats(0, 1), st.integers(0, 1000))
def test_ranking_follows_sievert_and_shirleys_relevance(weight, seed):
    rng = np.random.default_rng(seed)
    counts, beta = rng.integers(1, 99, (3, 12)), rng.dirichlet(np.ones(12), 2)
    lift = beta / (counts.sum(axis=0) / counts.sum())
    best = np.argsort(-(weight * np.log(beta) + (1 - weight) * np.log(lift)))[:, :5]
    found = top_features(alto.TopicModel("m", MODEL.gamma, beta), 5, relevance=weight, table=counts)
    assert found["share"].tolist() == np.take_along_axis(beta, best, 1).ravel().tolist()


def test_a_feature_that_the_table_never_saw_is_not_the_most_distinctive():
    table = pd.DataFrame([[5, 1, 0, 1], [5, 1, 0, 1]], columns=IDS)
    assert top_features(MODEL, 1, relevance=0, table=table)["feature"].tolist() == ["b", "d"]


def test_a_tables_features_are_matched_by_name():
    backwards = pd.DataFrame(TABLE.counts.toarray(), columns=IDS).iloc[:, ::-1]
    pd.testing.assert_frame_equal(
        top_features(MODEL, 2, table=backwards), top_features(MODEL, 2, table=TABLE)
    )


def test_a_rank_sums_the_features_of_each_taxon():
    found = top_features(MODEL, table=TAXA, rank="Family")
    assert [name[0] for name in found["feature"]] == list("FGFG")
    assert found["share"].tolist() == pytest.approx([0.9, 0.1, 0.6, 0.4])
    assert found["overall"].tolist() == pytest.approx([0.8, 0.2] * 2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"relevance": 2}, "from 0 to 1"),
        ({"rank": "Genus"}, "pass the table"),
        ({"rank": "Order", "table": TAXA}, "Choose from Family"),
        ({"table": pd.DataFrame([[1, 2], [3, 4]], columns=["a", "z"])}, "other features"),
    ],
)
def test_a_wrong_option_says_what_to_change(options, words):
    with pytest.raises(alto.InputError, match=words):
        top_features(MODEL, **options)


def test_differences_pass_over_a_large_feature_that_both_topics_share():
    found = topic_differences((MODEL, 2), (MODEL, 1), 2)
    assert found[["k", "feature", "share"]].to_numpy().tolist() == [
        [2, "d", 0.35],
        [2, "b", 0.05],
        [1, "d", 0],
        [1, "b", 0.3],
    ]
    with pytest.raises(alto.InputError, match="topics 1 to 2"):
        topic_differences((MODEL, 0), (MODEL, 1))


def test_the_grid_gives_every_topic_the_features_that_peak_highest():
    grid = feature_grid(topics_of([MODEL]), 3)
    assert grid["feature"].tolist() == list("abd") * 2
    assert grid["share"].tolist() == MODEL.beta[:, [0, 1, 3]].ravel().tolist()


def test_topics_are_named_for_what_sets_them_apart():
    assert [name[0] for name in automatic_names(MODEL)] == ["b", "d"]


def test_suggested_names_put_the_most_abundant_first():
    assert find_names(TAXA, "ALPHA", 2) == ["Alpha", "Alphabet"]


@pytest.mark.parametrize(
    ("typed", "columns"),
    [
        (" ALPHA ", [0]),
        ("alph", [0, 1]),
        ("g", [2, 3]),
        ("d", [3]),
        (".*", []),
        ("nan", []),
        ("", []),
    ],
)
def test_a_search_takes_whole_names_before_parts_of_names(typed, columns):
    assert topic_values.match_features(TAXA, typed).tolist() == columns


def test_topics_values_match_sums_by_hand():
    assert topic_values.feature_shares([MODEL], [1, 3]) == pytest.approx([0.3, 0.4])
    assert topic_values.mean_memberships([MODEL], [0, 1]) == pytest.approx([0.75, 0.25])
    weeks = np.array([3.0, 10, 20])
    expected = [np.average(weeks, weights=column) for column in MODEL.gamma.T]
    assert topic_values.weighted_means([MODEL, MODEL], weeks) == pytest.approx(expected * 2)


def test_samples_without_a_value_count_for_nothing():
    means = topic_values.weighted_means([MODEL], np.array([3, np.nan, np.nan]))
    np.testing.assert_equal(means, [3, np.nan])
    arms = pd.Series(["x", None, "y"], dtype="category")
    assert topic_values.level_shares([MODEL], arms, "x") == pytest.approx([0.8, 0])


def test_variants_are_named_by_what_tells_them_apart():
    beta = [[0.5, 0.3, 0.05, 0, 0.15], [0.5, 0.3, 0, 0.05, 0.15], [0, 0, 0, 0, 1]]
    model = alto.TopicModel("K3", np.eye(3), np.array(beta), features=pd.Index(list("abcde")))
    assert automatic_names(model) == ["a, c", "a, d", "e"]


@pytest.mark.parametrize(("prefix", "leader"), [("ENSG0000000000", 2), ("Taxon ", 0)])
def test_only_genes_are_named_after_rare_markers(prefix, leader):
    beta = np.array([[0.42, 0.44, 0.14, 0], [0.15, 0.71, 0, 0.14]])
    features = pd.Index([f"{prefix}{v}" for v in range(4)])
    name = automatic_names(alto.TopicModel("K2", np.eye(2), beta, features=features))[0]
    assert name.startswith(features[leader])


@pytest.mark.slow
def test_blood_cells_are_named_after_their_markers(shared):
    table = alto.read_counts(shared / "tables/single-cell-other/pbmc-facs.RData")
    key = alto.figures.topic_key(alto.align_topics(alto.fit_models(table, [6])))
    assert {"CD3D", "CD74", "GNLY", "S100A9"} <= {name.split(",")[0] for name in key["name"]}
