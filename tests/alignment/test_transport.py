import numpy as np
import ot
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

from alto_core import align_topics
from alto_core.alignment.divergence import jensen_shannon
from alto_core.alignment.transport import entropic_plan, exact_plan

masses = st.lists(
    st.sampled_from([0, 1e-300, 1e-30, 1e-12, 1e-6, 1]) | st.floats(0.01, 1), min_size=1, max_size=9
).filter(any)


def scipy_divergence(one, other):
    return cdist(one, other, "jensenshannon") ** 2 / np.log(2)


def test_divergence_matches_scipy_across_tiles_and_with_zeros():
    rng = np.random.default_rng(0)
    beta = rng.random((40, 5000)) * (rng.random((40, 5000)) < 0.3)
    beta /= beta.sum(axis=1, keepdims=True)
    ours = jensen_shannon([beta[:7], np.asfortranarray(beta[7:])])
    np.testing.assert_allclose(ours, scipy_divergence(beta, beta), rtol=0, atol=3e-7)


def test_divergence_is_zero_for_equal_topics_and_one_bit_for_disjoint_ones():
    beta = np.array([[0.3, 0.7, 0], [0.3, 0.7, 0], [0, 0, 1]])
    expected = [[0, 0, 1], [0, 0, 1], [1, 1, 0]]
    np.testing.assert_allclose(jensen_shannon([beta]), expected, rtol=0, atol=1e-15)


@pytest.mark.parametrize("regularization", [0.03, 0.1, 5])
def test_transport_weights_match_sinkhorn(draw_models, regularization):
    one, other = draw_models([4, 7])
    a, b = one.gamma.mean(axis=0), other.gamma.mean(axis=0)
    cost = 4 ** scipy_divergence(one.beta, other.beta)
    expected = ot.sinkhorn(a, b, cost, regularization, numItermax=10**6, stopThr=1e-13)
    np.testing.assert_allclose(entropic_plan(a, b, cost, regularization), expected, 0, 1e-10)
    alignment = align_topics([one, other], "transport", regularization=regularization)
    np.testing.assert_allclose(alignment.matrix("M0", "M1"), expected, rtol=0, atol=3e-7)


@pytest.mark.parametrize("seed", range(5))
def test_exact_weights_solve_the_linear_programme(draw_models, seed):
    one, other = draw_models([4, 7], seed=seed)
    best = linprog(
        scipy_divergence(one.beta, other.beta).ravel(),
        A_eq=np.vstack([np.kron(np.eye(4), np.ones(7)), np.kron(np.ones(4), np.eye(7))]),
        b_eq=np.concatenate([one.gamma.mean(axis=0), other.gamma.mean(axis=0)]),
    )
    weights = align_topics([one, other], "exact").matrix("M0", "M1")
    np.testing.assert_allclose(weights.ravel(), best.x, atol=1e-9)


@settings(max_examples=200)
@given(masses, masses, st.integers(-9, 4), st.booleans(), st.integers(0, 99))
def test_plans_move_all_the_mass(a, b, exponent, tied_costs, seed):
    a, b = np.array(a) / sum(a), np.array(b) / sum(b)
    cost = np.random.default_rng(seed).random((len(a), len(b)))
    cost = cost.round() if tied_costs else cost
    for plan in exact_plan(a, b, cost), entropic_plan(a, b, 4**cost, 10.0**exponent):
        assert plan.min() >= 0
        np.testing.assert_allclose(plan.sum(axis=1), a, rtol=0, atol=1e-11)
        np.testing.assert_allclose(plan.sum(axis=0), b, rtol=0, atol=1e-11)


def test_a_tiny_topic_receives_its_own_mass():
    a, b = np.array([0.4, 0.6, 1e-40]), np.array([0.7, 1e-30, 0.3])
    plan = entropic_plan(a, b, 4 ** np.random.default_rng(0).random((3, 3)), 0.1)
    np.testing.assert_allclose(plan.sum(axis=1), a, rtol=1e-6)
    np.testing.assert_allclose(plan.sum(axis=0), b, rtol=1e-6)


@pytest.mark.parametrize("regularization", [1e-9, 1e-4])
def test_topics_that_the_simplex_overlooks_still_get_a_plan(regularization):
    a, b = np.array([2.5e-21, 1, 0]), np.array([1.0, 0])
    cost = np.array([[1.96, 1.05], [1.36, 1.29], [1.91, 1.34]])
    plan = entropic_plan(a, b, cost, regularization)
    np.testing.assert_allclose(plan, np.outer(a, b), rtol=0, atol=1e-12)


@pytest.mark.parametrize("regularization", [0.07, 0.076, 0.1])
def test_well_separated_topics_get_the_plan_that_meets_the_optimality_conditions(regularization):
    """It has the right sums, and its logarithm is the cost plus a term for each row and column."""
    rng = np.random.default_rng(0)
    parent = np.arange(90) % 60
    b = rng.dirichlet(np.full(90, 0.5))
    a, cost = np.bincount(parent, b), np.where(np.arange(60)[:, None] == parent, 1.0, 4.0)
    a = 0.999 * a + 0.001 * rng.dirichlet(np.ones(60))
    plan = entropic_plan(b, a, cost.T, regularization).T
    np.testing.assert_allclose(plan.sum(axis=1), a, rtol=0, atol=1e-11)
    np.testing.assert_allclose(plan.sum(axis=0), b, rtol=0, atol=1e-11)
    terms = np.log(plan) + cost / regularization
    np.testing.assert_allclose(terms - terms[:, :1] - terms[:1] + terms[0, 0], 0, atol=1e-9)
