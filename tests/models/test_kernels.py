import numpy as np
import pytest
from alto_core.models.climb import Climb
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from alto_core.models.kernels import log_sum


def numpy_steps(x, beta, gamma_prior, beta_prior, passes):
    """The kernels' plain twin: dense, float64, with the same momentum schedule."""

    def unit(rows):
        return rows / rows.sum(axis=1, keepdims=True)

    def overshoot(new, old, m):
        return unit(new * ((1 + m) * new + (1 - m) * old) / ((1 - m) * new + (1 + m) * old))

    gamma = np.full((len(x), len(beta)), 1 / len(beta))
    g, b = gamma, beta
    for step in range(passes):
        ratio = x / (g @ b)
        new_gamma = unit(g * (ratio @ b.T) + gamma_prior)
        new_beta = unit(b * (g.T @ ratio) + beta_prior)
        momentum = step / (step + 3)
        g, b = overshoot(new_gamma, gamma, momentum), overshoot(new_beta, beta, momentum)
        gamma, beta = new_gamma, new_beta
    return gamma, beta


def start(seed, k):
    rng = np.random.default_rng(seed)
    x = rng.poisson(rng.gamma(0.3, 30, (23, 37))).astype(np.float32)
    beta = rng.dirichlet(np.ones(37), k)
    return x, beta, Climb(sparse.csr_array(x), beta, 0.1, 0.01, lambda: None)


@given(seed=st.integers(0, 1000), k=st.sampled_from([2, 7, 8, 9, 16, 17]))
def test_kernels_equal_their_numpy_twin(seed, k):
    x, beta, climb = start(seed, k)
    climb.advance(3)
    gamma, beta = numpy_steps(x, beta, 0.1, 0.01, 3)
    np.testing.assert_allclose(climb.gamma, gamma, rtol=2e-4)
    np.testing.assert_allclose(climb.beta, beta, rtol=2e-4)


def test_the_objective_is_the_log_posterior():
    x, beta, climb = start(0, 8)
    climb.advance(1)
    gamma = np.full((len(x), 8), 1 / 8)
    expected = (x * np.log(gamma @ beta)).sum() + 0.1 * np.log(gamma).sum()
    assert climb.objective == pytest.approx(expected + 0.01 * np.log(beta).sum(), rel=1e-6)


@given(st.floats(1e-30, 1e30))
def test_the_vector_logarithm_equals_numpys(value):
    values = np.full(19, value, np.float32)
    assert log_sum(values) / 19 == pytest.approx(np.log(float(values[0])), rel=3e-7, abs=2e-7)


@given(seed=st.integers(0, 1000), k=st.sampled_from([2, 8, 9]))
def test_settled_memberships_are_a_fixed_point_of_the_numpy_step(seed, k):
    x, beta, climb = start(seed, k)
    climb.settle()
    stepped = climb.gamma * (x / (climb.gamma @ beta) @ beta.T) + 0.1
    np.testing.assert_allclose(climb.gamma, stepped / stepped.sum(axis=1, keepdims=True), rtol=1e-3)
