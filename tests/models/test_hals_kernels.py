import numpy as np
import pytest
from scipy import optimize, sparse

from alto_core.models import sketch
from alto_core.models.hals import HALSSolver, Layout, hals_solvers
from alto_core.models.hals_kernels import FLOOR, feature_sums
from alto_core.models.parallel import carry_on


def problem(k, n=70, v=45):
    rng = np.random.default_rng(k)
    x = rng.poisson(rng.gamma(0.5, 10, (n, v))).astype(np.float32)
    return x, rng.dirichlet(np.ones(k), n), rng.dirichlet(np.full(v, 0.3), k)


def numpy_descent(factor, cross, gram, sweeps):
    factor = factor.copy()
    for _ in range(sweeps):
        for a in range(len(gram)):
            step = (cross[:, a] - factor @ gram[a]) / gram[a, a]
            factor[:, a] = np.maximum(factor[:, a] + step, FLOOR)
    return factor


def numpy_hals(x, gamma, beta, passes, sweeps):
    lengths = np.linalg.norm(beta, axis=1)
    last = ahead = gamma * x.sum(axis=1, keepdims=True) * lengths, beta.T / lengths
    streak = 0
    for _ in range(passes):
        grams = [ahead[1].T @ ahead[1]]
        w = numpy_descent(ahead[0], x @ ahead[1], grams[0], sweeps)
        grams.append(w.T @ w)
        h = numpy_descent(ahead[1], x.T @ w, grams[1], sweeps)
        moves = zip((w, h), ahead, last, grams, strict=True)
        downhill = sum(((new - a) * (new - b) * np.diag(g)).sum() for new, a, b, g in moves)
        streak = streak + 1 if downhill >= 0 else 0
        lengths = np.linalg.norm(h, axis=0)
        now, momentum = (w * lengths, h / lengths), streak / (streak + 3)
        ahead = [np.maximum(a + momentum * (a - b), FLOOR) for a, b in zip(now, last, strict=True)]
        last = now
    return last


@pytest.mark.parametrize("is_dense", [True, False])
@pytest.mark.parametrize(
    ("k", "n", "v"), [(1, 64, 45), (3, 1100, 45), (11, 70, 45), (18, 70, 45), (9, 30, 13_000)]
)
def test_passes_and_their_error_match_numpy(k, n, v, is_dense):
    x, gamma, beta = problem(k, n, v)
    if not is_dense:
        x[x < 7] = 0
    table = Layout(sparse.csr_array(x))
    assert table.is_dense == is_dense
    solver = HALSSolver(table, beta, gamma, checkpoint=carry_on)
    moved = solver.advance(5)
    w, h = numpy_hals(x, gamma, beta, 5, solver._sweeps)
    amounts = w * h.sum(axis=0)
    np.testing.assert_allclose(solver.beta, (h / h.sum(axis=0)).T, atol=1e-4)
    np.testing.assert_allclose(solver.gamma, amounts / amounts.sum(axis=1)[:, None], atol=1e-3)
    assert moved == pytest.approx(np.abs(solver.gamma - gamma).sum() / (2 * n), abs=1e-5)
    error = ((x - w @ h.T) ** 2).sum()
    assert np.exp(-solver.objective() / x.sum()) == pytest.approx(error, rel=1e-4)


def test_memberships_settle_in_every_block():
    x, _, beta = problem(5, n=1700)
    new_solver = hals_solvers(carry_on)
    new_solver(sparse.csr_array(x[::-1]), beta, None)  # Its layout must not be used again.
    solver = new_solver(sparse.csr_array(x), beta, None)
    solver.infer_gamma()
    weights = np.array([optimize.nnls(beta.T, row)[0] for row in x])
    np.testing.assert_allclose(solver.gamma, weights / weights.sum(axis=1)[:, None], atol=1e-4)


def test_feature_sums_match_numpy():
    x = problem(2)[0]
    table = sparse.csr_array(x)
    squares, cells = feature_sums(table.indices, table.data, x.shape[1])
    np.testing.assert_allclose(squares, (x**2).sum(axis=0))
    np.testing.assert_array_equal(cells, (x > 0).sum(axis=0))


@pytest.mark.parametrize(("affordable", "lost"), [(10**9, 0.002), (1000, 0.07)])
def test_a_sketch_keeps_the_cells_that_decide_the_error(affordable, lost, monkeypatch):
    monkeypatch.setattr(sketch, "_AFFORDABLE_CELLS", affordable)
    rng = np.random.default_rng(0)
    x = (rng.lognormal(0, 1.5, (200, 300)) / np.arange(1, 301) ** 1.5).astype(np.float32)
    x[7] *= 1e-9
    small, rows, columns = sketch.sketch_by_size(sparse.csr_array(x), 4, rng)
    assert small.nnz < x.size / 2
    assert 7 not in rows
    kept = np.zeros_like(x)
    kept[np.ix_(rows, columns)] = small.toarray()
    np.testing.assert_array_equal(kept[kept > 0], x[kept > 0])
    assert ((x - kept) ** 2).sum() < lost * np.sort((x**2).sum(axis=0))[:-4].sum()
