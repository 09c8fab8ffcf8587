import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import xlogy

import alto_core as alto
from alto_core.models.agreement import pair_topics
from alto_core.models.annealing import Annealer, swap_topics
from alto_core.models.deep_search import DeepSearch
from alto_core.models.em import EMSolver
from alto_core.models.simd import width_for


def topics_likelihood(parts):
    """Σ c log beta, where `parts` are samples × features × topics and beta is their best topics."""
    sums = parts.sum(axis=0, dtype=float)
    sizes = sums.sum(axis=0)
    return xlogy(sums, sums).sum() - xlogy(sizes, sizes).sum()


@given(seed=st.integers(0, 1000), k=st.sampled_from([2, 5, 8, 11]))
def test_a_cold_swap_is_the_best_one_for_its_topic(seed, k):
    rng, width = np.random.default_rng(seed), width_for(k)
    parts = np.zeros((3, 6, len(width)), np.float32)
    parts[..., :k] = rng.gamma(0.5, 100, (3, 6, k)) + 1
    # The first sample is all one topic, so that one is drawn.
    parts[0, :, 0] *= 100
    parts[0, :, 1:] = 0
    options = [parts.copy() for _ in range(k)]
    for b, option in enumerate(options):
        option[0][:, [0, b]] = option[0][:, [b, 0]]
    best = max(map(topics_likelihood, options))
    cells, six = parts.reshape(18, -1), np.arange(6, dtype=np.int32)
    rows, columns = parts[:1].sum(axis=1), parts.sum(axis=0)
    first_row = np.array([0, 6], np.int32), six, six
    swap_topics(first_row, cells.sum(axis=1), cells, rows, columns, k, 1e-3, 1.0, rng, width)
    assert topics_likelihood(parts) == pytest.approx(best, abs=1)
    np.testing.assert_allclose(columns, parts.sum(axis=0), atol=0.05)
    np.testing.assert_allclose(rows, parts[:1].sum(axis=1), atol=0.05)


def test_annealing_moves_a_sample_that_em_cannot():
    # Two groups of four samples. Most of a sample's counts are in a feature of its own.
    groups, wrong = np.repeat([0, 1], 4), np.array([1, 0, 0, 0, 1, 1, 1, 0])
    x = np.hstack([2000 * np.eye(2)[groups], 10_000 * np.eye(8)])
    counts, gamma = sparse.csr_array(x, dtype=np.float32), np.eye(2)[wrong] + 1e-6

    def converged(gamma):
        beta = gamma.T @ x + 0.01
        beta /= beta.sum(axis=1, keepdims=True)
        priors = {"gamma_prior": 0.1, "beta_prior": 0.01}
        solver = EMSolver(counts, beta, gamma, checkpoint=lambda: None, **priors)
        solver.converge(1e-5, 1000)
        return solver.gamma, solver.beta

    stuck = converged(gamma)
    assert pair_topics(stuck[0], np.eye(2)[groups])[1] > 0.15
    annealer = Annealer(counts, 2, np.random.default_rng(0))
    annealed = converged(annealer.run(*stuck, np.geomspace(0.3, 1e-3, 400))[0])
    assert pair_topics(annealed[0], np.eye(2)[groups])[1] < 0.02


@pytest.mark.parametrize(("k", "starts"), [(3, None), (12, 5)])
def test_nothing_is_bred_where_starts_agree_or_are_fixed(monkeypatch, k, starts):
    calls = []
    monkeypatch.setattr(DeepSearch, "_breed", calls.append)
    alto.fit_models(alto.simulate(n_samples=60, n_features=80, k=3).table, k, starts=starts)
    assert not calls


@pytest.mark.slow
@pytest.mark.parametrize("model", ["lda", "nmf"])
def test_samples_that_share_few_features_are_fitted_the_same_way_twice(shared, model):
    table = alto.prepare(alto.read_counts(shared / "tables/dada2-text/chuv-write-table.txt"))
    one, other = (alto.fit_models(table, range(4, 8), model=model, seed=seed) for seed in (0, 1))
    # Random starts alone, however they are recombined, leave about 30% between two seeds.
    moved = [pair_topics(a.gamma, b.gamma)[1] for a, b in zip(one, other, strict=True)]
    assert np.mean(moved) < 0.15
