import numpy as np
import pytest
from scipy import stats

import alto_core as alto
from alto_core.models.heldout import FOLDS, Folds, summarize, trials
from alto_core.models.settings import FitSettings
from alto_core.tables.table import as_table


def held_out(table, ks):
    folds, pairs = Folds(table, FitSettings()), trials(table, ks)
    return summarize(table, pairs, [folds.score(*pair) for pair in pairs])


def test_perplexity_at_the_true_k_is_that_of_the_true_model():
    drawn = alto.simulate(n_samples=100, n_features=50, k=3, depth=4000, seed=2)
    shares = drawn.truth.gamma @ drawn.truth.beta
    entropies = stats.entropy(shares.mean(axis=0)), stats.entropy(shares, axis=1).mean()
    scores = held_out(drawn.table, [1, 3]).scores
    np.testing.assert_allclose(scores["perplexity"], np.exp(entropies), rtol=0.015)


def test_a_samples_own_noise_cannot_be_predicted():
    counts = np.random.default_rng(0).multinomial(100, np.full(50, 0.02), 40)
    assert held_out(as_table(counts), [1, 8]).scores["perplexity"].min() > 50


def test_the_error_of_a_gain_is_that_of_a_paired_mean(study):
    logs = np.random.default_rng(0).normal(-300, 20, (2, 60))
    scores = [
        {"log_likelihood": part, "size": np.full(12, 100.0)}
        for row in logs
        for part in np.split(row, FOLDS)
    ]
    step = summarize(study, trials(study, [1, 2]), scores).scores.iloc[1]
    gains = (logs[1] - logs[0]) / 100
    assert (step["gain"], step["gain_se"]) == pytest.approx((gains.mean(), stats.sem(gains)))


def test_copies_of_a_subjects_sample_do_not_shrink_the_error(study):
    logs = np.random.default_rng(0).normal(-300, 20, (2, 15))
    subject, size = np.repeat(np.arange(15), 4), np.full(60, 100.0)
    scores = [{"log_likelihood": row[subject], "size": size, "subject": subject} for row in logs]
    step = summarize(study, [(1, 0), (2, 0)], scores).scores.iloc[1]
    assert step["gain_se"] == pytest.approx(stats.sem((logs[1] - logs[0]) / 100))


def test_a_large_table_is_scored_on_a_quarter_of_its_samples():
    counts = np.random.default_rng(0).poisson(20, (2400, 100))
    result = held_out(as_table(counts), [1, 2])
    assert (result.n_samples, result.n_available) == (600, 2400)


def test_the_k_below_the_range_and_one_topic_are_scored_too(study):
    assert sorted({k for k, _ in trials(study, [4, 6, 6])}) == [1, 3, 4, 6]


def test_background_lowers_the_topics_share_and_keeps_the_topics():
    pure, mixed = (alto.simulate(n_features=200, alpha=alpha) for alpha in (1, 0.6))
    np.testing.assert_array_equal(pure.truth.beta, mixed.truth.beta)
    seen = mixed.table.counts.toarray() / mixed.table.depths[:, None]
    slope = stats.linregress((pure.truth.gamma @ pure.truth.beta).ravel(), seen.ravel()).slope
    assert slope == pytest.approx(0.6, abs=0.02)
    with pytest.raises(alto.InputError, match="from 0 to 1"):
        alto.simulate(alpha=2)
