from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alto_core as alto
from alto_core.models.agreement import pair_topics
from alto_core.models.likelihood import log_likelihood
from alto_core.models.merge import merge_topics
from alto_core.models.search import Search


def moved(one, other):
    return pair_topics(one.gamma, other.gamma)[1]


@given(seed=st.integers(0, 1000), k=st.integers(1, 4))
def test_the_share_moved_is_the_least_over_all_pairings(seed, k):
    one, other = np.random.default_rng(seed).dirichlet(np.ones(k), (2, 9))
    shares = [
        np.abs(one - other[:, order]).sum(axis=1).mean() / 2 for order in permutations(range(k))
    ]
    assert pair_topics(one, other)[1] == pytest.approx(min(shares), abs=1e-6)


@pytest.mark.parametrize("power", [0.5, 1.0])
@given(seed=st.integers(0, 1000), k=st.integers(2, 6))
def test_a_topic_that_was_cut_in_two_is_made_whole(power, seed, k):
    rng = np.random.default_rng(seed)
    gamma, beta = rng.dirichlet(np.ones(k), 30), rng.dirichlet(np.full(40, 0.3), k)
    part = rng.random((30, 1))
    cut = np.hstack([gamma[:, :1] * part, gamma[:, 1:], gamma[:, :1] * (1 - part)])
    merged = merge_topics(cut, np.vstack([beta, beta[:1]]), rng.random(30), 1, power, rng)
    np.testing.assert_allclose(merged[0], gamma, atol=1e-6)
    np.testing.assert_allclose(merged[1], beta, atol=1e-6)


@pytest.mark.parametrize("model", ["lda", "nmf"])
def test_seeds_and_sample_orders_agree_where_single_starts_do_not(model):
    # Six topics for twelve communities: there are many ways to merge them.
    table = alto.simulate(n_samples=60, n_features=80, k=12, depth=2000, seed=4).table
    order = np.random.default_rng(0).permutation(60)

    def disagreement(**more):
        first = alto.fit_models(table, 6, model=model, **more)[0]
        others = alto.fit_models(table.counts[order], [6] * 4, model=model, seed=1, **more)
        return np.mean([pair_topics(first.gamma[order], other.gamma)[1] for other in others])

    assert disagreement(starts=1) > 0.1
    assert disagreement() < 0.02


@pytest.mark.parametrize(("starts", "made"), [(None, 4), (1, 1), (9, 9)])
def test_the_search_stops_once_starts_agree_unless_their_number_is_set(monkeypatch, starts, made):
    numbers, start = [], Search._start
    monkeypatch.setattr(Search, "_start", lambda self, n: numbers.append(n) or start(self, n))
    alto.fit_models(alto.simulate(n_samples=60, n_features=80, k=3).table, 3, starts=starts)
    assert len(numbers) == made


@pytest.mark.slow
def test_the_vaginal_study_is_fitted_well_and_the_same_way_twice(shared):
    table = alto.read_counts(shared / "studies/vaginal/counts.csv.gz")
    one, other = (alto.fit_models(table, range(2, 19), seed=seed) for seed in (0, 1))
    assert np.mean([log_likelihood(table.counts, m.gamma, m.beta) for m in one]) > -1.782
    assert np.mean(list(map(moved, one[2:11], other[2:11]))) < 0.04


@pytest.mark.slow
def test_the_blood_cells_are_fitted_as_well_as_by_fasttopics(shared):
    table = alto.read_counts(shared / "tables/single-cell-other/pbmc-facs.RData")
    for model in alto.fit_models(table, [6, 6]):
        assert log_likelihood(table.counts, model.gamma, model.beta) > -6.69846
