import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import alto_core as alto
from alto_core.models import solve as solving
from alto_core.models.agreement import pair_topics
from alto_core.models.ensemble import Fitter
from alto_core.models.likelihood import log_likelihood
from alto_core.models.settings import FitSettings
from alto_core.models.sketch import sketch


@pytest.fixture(scope="module")
def table():
    return alto.simulate(n_samples=40, n_features=60, k=3, depth=500).table


def test_true_lda_is_recovered_and_paths_level_off_at_five():
    simulation = alto.simulate(seed=11)
    models = alto.fit_models(simulation.table, range(1, 11))
    truth, found = (
        beta / np.linalg.norm(beta, axis=1, keepdims=True)
        for beta in (simulation.truth.beta, models[4].beta)
    )
    assert (truth @ found.T).max(axis=1).min() >= 0.999
    alignment = alto.align_topics(models)
    paths = alignment.n_paths().n_paths.tolist()
    # The best way to split a topic by noise is the same in several models, and can add a path.
    assert paths[:6] == [1, 2, 3, 4, 5, 5]
    assert max(paths[:9]) <= 6
    weakest = alignment.topics.groupby("m")["coherence"].min()
    assert weakest["K5"] > 2 * weakest[["K6", "K7", "K8"]].max()


def test_a_model_does_not_depend_on_threads_or_on_the_other_ks(table):
    alone = alto.fit_models(table, [4], threads=1)[0]
    among = alto.fit_models(table, range(1, 7), threads=3)[3]
    assert np.array_equal(alone.gamma, among.gamma)
    assert np.array_equal(alone.beta, among.beta)


def test_seeds_and_repeats_start_afresh(table):
    first, repeat = alto.fit_models(table, [6, 6], starts=1)
    assert (first.name, repeat.name) == ("K6", "K6b")
    assert not np.allclose(first.beta, repeat.beta)
    assert not np.allclose(first.beta, alto.fit_models(table, 6, seed=1, starts=1)[0].beta)


def test_no_two_models_share_their_random_numbers(table, monkeypatch):
    draws, solve = set(), solving.solve

    def spy(counts, k, settings, rng, *rest):
        draws.add(rng.random())
        return solve(counts, k, settings, rng, *rest)

    monkeypatch.setattr(solving, "solve", spy)
    for seed in (0, 1):
        alto.fit_models(table, [2, 3, 3, 4], seed=seed, starts=1)
    assert len(draws) == 8


def test_a_sketch_has_fewer_cells_and_the_same_expected_values():
    x = sparse.csr_array(np.tile([1] * 10 + [200], (4000, 1)), dtype=np.float32)
    small = sketch(x, 2, np.random.default_rng(0))[0]
    assert small.nnz < x.nnz / 5
    assert small[:, :10].sum() == pytest.approx(x[:, :10].sum(), rel=0.2)


def test_a_wide_table_is_searched_on_its_common_features_and_fitted_on_all():
    """Three groups differ in 30 common features, and each sample has 100 features of its own."""
    groups = np.arange(90) % 3
    common = np.random.default_rng(0).poisson(
        np.where(np.arange(300) // 10 == groups[:, None], 60, 3)
    )
    x = sparse.hstack([common, sparse.kron(sparse.eye(90), np.ones((1, 100)))])
    x = sparse.csr_array(x, dtype=np.float32)
    x = sparse.csr_array(sparse.vstack([x, x]))
    small, rows, columns = sketch(x, 3, np.random.default_rng(0))
    assert len(columns) == small.shape[1] <= 4000
    assert len(rows) == 180
    assert set(range(30)) <= set(columns)
    (model,) = alto.fit_models(x, 3, starts=2)
    assert len({*zip(np.tile(groups, 2), model.gamma.argmax(axis=1), strict=True)}) == 3
    assert np.allclose(
        model.gamma.mean(axis=0) @ model.beta[:, 300:].sum(axis=1),
        x[:, 300:].sum() / x.sum(),
        rtol=0.1,
    )


@pytest.mark.parametrize("settings", [{}, {"model": "nmf"}, {"model": "nmf", "loss": "squared"}])
def test_a_huge_table_fitted_from_a_part_gets_the_fit_of_the_whole(monkeypatch, settings):
    counts = alto.simulate(n_samples=2000, n_features=60, k=3, depth=300).table.counts
    # The last feature is in one sample, which the part is unlikely to hold.
    counts = sparse.hstack([counts, 5 * sparse.eye(2000, 1)], format="csr")
    (whole,) = alto.fit_models(counts, 3, **settings)
    monkeypatch.setattr(solving, "_PART_CELLS", 1)
    monkeypatch.setattr(solving, "_PART_SAMPLES", 400)
    (staged,) = alto.fit_models(counts, 3, **settings)
    assert 0 < pair_topics(whole.gamma, staged.gamma)[1] < 0.01
    assert staged.beta[:, -1].sum() == pytest.approx(whole.beta[:, -1].sum(), rel=0.1)


def test_small_groups_that_have_only_rare_features_get_their_own_topics():
    rng = np.random.default_rng(0)
    groups, beta = np.repeat(range(4), [80, 80, 12, 12]), np.zeros((4, 12_000))
    beta[:2, :5000] = rng.dirichlet(np.full(5000, 2), 2)
    beta[2, 5000:8500], beta[3, 8500:] = rng.dirichlet(np.ones(3500), 2)
    (model,) = alto.fit_models(sparse.csr_array(rng.multinomial(1500, beta[groups])), 4)
    assert pair_topics(np.eye(4)[groups], model.gamma)[1] < 0.05


def test_more_starts_find_better_optima():
    table = alto.simulate(n_samples=60, n_features=80, k=10, depth=2000).table
    fits = [
        [log_likelihood(table.counts, m.gamma, m.beta) for m in models]
        for models in (alto.fit_models(table, [5] * 12, starts=starts) for starts in (1, 8))
    ]
    assert np.mean(fits[1]) > np.mean(fits[0])


def test_one_topic_is_the_pooled_table(table):
    np.testing.assert_allclose(
        alto.fit_models(table, 1)[0].beta[0], table.totals / table.totals.sum()
    )


def test_a_fit_is_a_fixed_point_under_its_priors(table):
    model = alto.fit_models(table, 3, gamma_prior=5, beta_prior=2)[0]
    used = table.totals > 0
    x, beta = table.counts.toarray()[:, used], model.beta[:, used]
    ratio = x / (model.gamma @ beta)
    for found, expected in (
        (model.gamma, model.gamma * (ratio @ beta.T) + 5),
        (beta, beta * (model.gamma.T @ ratio) + 2),
    ):
        np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=5e-4)


def test_empty_samples_and_features_change_nothing(table):
    x = table.counts.toarray()
    padded = np.insert(np.insert(x, 3, 0, axis=0), 5, 0, axis=1)
    plain, with_empty = (alto.fit_models(counts, [2, 3]) for counts in (x, padded))
    assert with_empty[1].set_aside == (3,)
    assert np.array_equal(np.delete(with_empty[1].gamma, 3, axis=0), plain[1].gamma)
    assert np.array_equal(np.delete(with_empty[1].beta, 5, axis=1), plain[1].beta)
    np.testing.assert_allclose(
        alto.align_topics(with_empty).weights.weight, alto.align_topics(plain).weights.weight
    )


@given(
    seed=st.integers(0, 10_000),
    n=st.integers(2, 12),
    v=st.integers(2, 12),
    scale=st.sampled_from([0.3, 5, 1e8]),
)
def test_any_small_table_gives_distributions_with_the_largest_topic_first(seed, n, v, scale):
    rng = np.random.default_rng(seed)
    x = rng.poisson(rng.gamma(0.5, scale, (n, v))) + np.eye(n, v, dtype=int)
    pooled, model = alto.fit_models(x, [1, min(n, v)])
    np.testing.assert_allclose(model.gamma.sum(axis=1), 1)
    np.testing.assert_allclose(model.beta.sum(axis=1), 1)
    assert (np.diff(model.gamma.sum(axis=0)) <= 1e-9).all()
    if scale > 1e6:
        fits = [log_likelihood(sparse.csr_array(x), m.gamma, m.beta) for m in (pooled, model)]
        assert fits[1] >= fits[0] - 1e-5


def test_identical_samples_can_be_fitted():
    model = alto.fit_models(np.tile([50, 30, 20], (6, 1)), 3)[0]
    np.testing.assert_allclose(
        model.gamma @ model.beta, np.tile([0.5, 0.3, 0.2], (6, 1)), atol=0.01
    )


def test_a_sparse_table_is_never_made_dense():
    n = 20_000
    rng = np.random.default_rng(0)
    cells = (np.repeat(np.arange(n), 5), rng.integers(n, size=5 * n))
    x = sparse.csr_array((np.ones(5 * n), cells), shape=(n, n))
    alto.fit_models(x[:50], 2)
    tracemalloc.start()
    alto.fit_models(x, 2, starts=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * n / 10


def test_a_fit_makes_no_copy_of_the_counts():
    x = sparse.csr_array(np.random.default_rng(0).poisson(3, (4000, 1000)), dtype=np.float32)
    fitter = Fitter(alto.as_table(x), FitSettings())
    fitter.fit(2)
    tracemalloc.start()
    fitter.fit(2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * x.data.nbytes


def test_the_default_range_shrinks_to_the_table():
    assert [m.name for m in alto.fit_models(np.eye(3, 9, dtype=int) * 5)] == ["K1", "K2", "K3"]


@pytest.mark.parametrize(
    ("counts", "options", "cause"),
    [
        ([[1, 2, 3], [0, 0, 0]], {}, "only one sample"),
        ([[1, 0], [4, 0]], {}, "only one feature"),
        ([[1, 2], [3, 4], [5, 6]], {"ks": [3]}, r"Lower the largest K to 2.*features \(2\)"),
        ([[1, 2], [3, 4]], {"ks": [0]}, "whole number from 1"),
        ([[1, 2], [3, 4]], {"ks": range(2, 1)}, "range is empty"),
        ([[0.5, 0.5], [0.1, 0.9]], {}, "fractions"),
        ([[1, -2], [3, 4]], {}, "egative"),
        ([[1, 2], [3, 4]], {"gamma_prior": 0}, "gamma_prior"),
        ([[1, 2], [3, 4]], {"seed": -1}, "seed"),
        ([[1, 2], [3, 4]], {"ks": 1.5}, "ks must be .*a whole number"),
        ([[1, 2], [3, 4]], {"threads": -1}, "threads"),
    ],
)
def test_bad_input_is_refused_with_its_cause(counts, options, cause):
    with pytest.raises(alto.InputError, match=cause):
        alto.fit_models(np.array(counts), **options)


@pytest.mark.parametrize(
    ("gamma", "beta", "cause"),
    [
        (np.log([[0.5, 0.5]]), np.eye(2), "logarithms"),
        ([[3, 4]], np.eye(2), "row 1 sums to 7"),
        ([[0.5, 0.5]], np.eye(3), "2 topics in gamma and 3 in beta"),
    ],
)
def test_a_model_from_elsewhere_is_checked(gamma, beta, cause):
    with pytest.raises(alto.InputError, match=cause):
        alto.TopicModel(name="mine", gamma=gamma, beta=beta)
