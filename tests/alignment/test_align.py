import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alto_core import InputError, TopicModel, align_topics
from alto_core.alignment.settings import METHODS

every_method = pytest.mark.parametrize("method", METHODS)


@pytest.fixture
def tree():
    """Four samples, split into halves and then into singles."""
    return [
        TopicModel(
            f"K{k}", np.repeat(np.eye(k), 4 // k, 0), np.repeat(np.eye(k), 4 // k, 1) * k / 4
        )
        for k in (1, 2, 4)
    ]


@every_method
def test_a_perfect_tree_has_its_known_scores(tree, method):
    alignment = align_topics(tree, method, regularization=0.01)
    topics = alignment.topics
    assert " ".join(topics) == "m k position mass prop path coherence refinement"
    assert topics["path"].tolist() == [1, 1, 3, 1, 2, 3, 4]
    assert topics["mass"].tolist() == [4, 2, 2, 1, 1, 1, 1]
    np.testing.assert_allclose(topics["coherence"], [3 / 8, 1 / 2, 1 / 2, 3 / 8, 0, 1 / 2, 0])
    np.testing.assert_allclose(topics["refinement"], [1, 2, 2] + [np.nan] * 4)
    assert alignment.n_paths().to_numpy().tolist() == [["K1", 1, 1], ["K2", 2, 2], ["K4", 4, 4]]
    scores = alignment.switching_scores("K4")
    np.testing.assert_allclose(scores["score"], [2, 0, 0, 0, 0, 2], atol=1e-9)


@every_method
@given(
    ks=st.lists(st.integers(1, 6), min_size=2, max_size=5),
    concentration=st.sampled_from([0.002, 0.05, 1]),
    seed=st.integers(0, 999),
)
def test_weights_share_out_mass_and_scores_stay_in_range(
    draw_models, method, ks, concentration, seed
):
    models = draw_models(ks, n_samples=5, concentration=concentration, seed=seed)
    alignment = align_topics(models, method)
    assert alignment.models == tuple(models)
    topics, weights = alignment.topics.set_index(["m", "k"]), alignment.weights
    for (m, m_next), edges in weights.groupby(["m", "m_next"]):
        matrix = alignment.matrix(m, m_next)
        np.testing.assert_array_equal(matrix.ravel(), edges["weight"])
        np.testing.assert_allclose(matrix.sum(axis=1), topics["prop"][m], atol=1e-10)
        np.testing.assert_allclose(matrix.sum(axis=0), topics["prop"][m_next], atol=1e-10)
    assert weights.notna().all(axis=None)
    assert topics["coherence"].between(0, 1 + 1e-12).all()
    for model in models[:-1]:
        assert topics["refinement"][model.name].between(0, model.n_topics + 1e-12).all()
    assert topics["refinement"][models[-1].name].isna().all()
    assert alignment.switching_scores(models[-1].name).notna().all(axis=None)


def test_product_weights_are_right_for_many_samples(draw_models):
    one, other = draw_models([3, 4], n_samples=5000)
    alignment = align_topics([replace(one, set_aside=(4999,)), other])
    expected = one.gamma[:-1].T @ other.gamma[:-1] / 4999
    np.testing.assert_allclose(alignment.matrix("M0", "M1"), expected)
    np.testing.assert_allclose(alignment.matrix("M1", "M0"), expected.T)


@every_method
@pytest.mark.parametrize("k", [1, 3])
def test_one_model_aligns_alone(draw_models, method, k):
    alignment = align_topics(draw_models([k]), method)
    assert alignment.topics["path"].tolist() == list(range(1, k + 1))
    assert alignment.topics["coherence"].eq(0).all()
    assert alignment.crossing == 0
    assert alignment.weights.shape == (0, 8)
    assert alignment.switching_scores("M0").shape == (0, 5)


@every_method
def test_an_empty_topic_has_no_weight_and_scores_zero(tree, method):
    padded = TopicModel("K3", np.pad(tree[1].gamma, [(0, 0), (0, 1)]), tree[1].beta[[0, 1, 1]])
    alignment = align_topics([tree[0], padded, tree[2]], method)
    empty = alignment.topics.query("m == 'K3' and k == 3")
    assert empty[["mass", "coherence", "refinement"]].to_numpy().tolist() == [[0, 0, 0]]
    edges = alignment.weights.query("m == 'K3' and k == 3")
    assert edges[["weight", "fw_weight", "bw_weight"]].to_numpy().tolist() == [[0, 0, 0]] * 4


@every_method
def test_identical_topics_tie_and_the_lowest_number_wins(tree, method):
    twins = TopicModel("K3", np.full((4, 3), 1 / 3), tree[0].beta[[0, 0, 0]])
    assert align_topics([tree[0], twins], method).topics["path"].tolist() == [1, 1, 2, 3]


@pytest.mark.parametrize(("levels", "parent"), [(1, "D"), (2, "C"), (3, "B"), (9, "B")])
def test_parents_lie_at_most_levels_back_and_never_in_the_first_model(tree, levels, parent):
    alignment = align_topics([replace(tree[1], name=name) for name in "ABCDE"])
    assert alignment.switching_scores("E", levels)["parent_m"].tolist() == [parent]


def test_the_second_model_takes_its_parents_from_the_first(tree):
    scores = align_topics(tree).switching_scores("K2")
    assert scores.to_numpy().tolist() == [[1, 2, "K1", 1, 1.0]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda models: align_topics(models, "sinkhorn"), "'product', 'transport', 'exact'"),
        (lambda models: align_topics(models, regularization=0), "use the method 'exact'"),
        (lambda models: align_topics(models, regularization=np.nan), "finite number"),
        (lambda models: align_topics(models).matrix("K1", "K3"), "K1, K2, K4"),
        (lambda models: align_topics(models).matrix("K2", "K2"), "two models"),
        (lambda models: align_topics(models).switching_scores("K4", levels=0), "levels"),
    ],
)
def test_a_bad_setting_is_refused_with_the_choices(tree, call, message):
    with pytest.raises(InputError, match=message):
        call(tree)


def test_heavy_libraries_load_only_when_needed():
    script = """
import sys
import alto_core.alignment.settings
assert "numpy" not in sys.modules
from alto_core import TopicModel, align_topics
for method in "product", "transport":
    align_topics([TopicModel(name, [[1]], [[1]]) for name in "ab"], method)
assert not {"ot", "alto_core.models.kernels"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_products_of_many_topics_are_those_of_each_pair(draw_models):
    models = draw_models([90, 100, 95, 3, 99, 100, 98])
    alignment = align_topics(models)
    for one, other in (0, 1), (0, 6), (2, 3), (3, 5), (6, 4):
        expected = models[one].gamma.T @ models[other].gamma / len(models[0].gamma)
        np.testing.assert_allclose(alignment.matrix(f"M{one}", f"M{other}"), expected, atol=1e-15)
