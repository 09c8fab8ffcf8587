import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from alto_core.models.em import EMSolver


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


def solver_of(x, beta):
    counts = sparse.csr_array(x, dtype=np.float32)
    return EMSolver(counts, beta, gamma_prior=0.1, beta_prior=0.01, checkpoint=lambda: None)


def start(seed, k):
    rng = np.random.default_rng(seed)
    x = rng.poisson(rng.gamma(0.3, 30, (23, 37))).astype(np.float32)
    beta = rng.dirichlet(np.ones(37), k)
    return x, beta, solver_of(x, beta)


@given(seed=st.integers(0, 1000), k=st.sampled_from([2, 7, 8, 9, 16, 17]))
def test_kernels_equal_their_numpy_twin(seed, k):
    x, beta, solver = start(seed, k)
    moved = solver.advance(3)
    gamma, beta = numpy_steps(x, beta, 0.1, 0.01, 3)
    assert moved == pytest.approx(np.abs(gamma - 1 / k).sum(axis=1).mean() / 2, rel=1e-4)
    np.testing.assert_allclose(solver.gamma, gamma, rtol=2e-4)
    np.testing.assert_allclose(solver.beta, beta, rtol=2e-4)


def test_the_objective_is_the_log_posterior():
    x, beta, solver = start(0, 8)
    gamma = np.full((len(x), 8), 1 / 8)
    expected = (x * np.log(gamma @ beta)).sum() + 0.1 * np.log(gamma).sum()
    assert solver.objective() == pytest.approx(expected + 0.01 * np.log(beta).sum(), rel=1e-6)


@given(st.floats(1e-30, 0.5))
def test_the_kernels_logarithm_equals_numpys(share):
    beta = np.tile([share, 1 - share], (8, 1))
    logs = solver_of([[1000, 0]], beta).objective() - 0.8 * np.log(1 / 8)
    assert logs == pytest.approx(1000 * np.log(share) + 0.01 * np.log(beta).sum(), rel=1e-6)


@given(seed=st.integers(0, 1000), k=st.sampled_from([2, 8, 9]))
def test_a_converged_run_is_a_fixed_point_of_the_numpy_step(seed, k):
    x, beta, solver = start(seed, k)
    solver.converge(1e-5, 3000)
    gamma, beta = solver.gamma, solver.beta
    stepped = beta * (gamma.T @ (x / (gamma @ beta))) + 0.01
    np.testing.assert_allclose(beta, stepped / stepped.sum(axis=1, keepdims=True), atol=1e-5)


@given(seed=st.integers(0, 1000), k=st.sampled_from([2, 8, 9]))
def test_settled_memberships_are_a_fixed_point_of_the_numpy_step(seed, k):
    x, beta, solver = start(seed, k)
    solver.infer_gamma()
    stepped = solver.gamma * (x / (solver.gamma @ beta) @ beta.T) + 0.1
    np.testing.assert_allclose(
        solver.gamma, stepped / stepped.sum(axis=1, keepdims=True), rtol=1e-3
    )
