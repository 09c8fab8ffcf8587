from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import alto_core as alto
from alto_core.models import folds
from alto_core.models.gains import span
from alto_core.models.heldout import score_table, summarize
from alto_core.models.settings import FitSettings
from alto_core.readers.objects import as_table


def held_out(table, subject="", **more):
    return score_table(table, FitSettings(), subject, **more)


def test_perplexity_at_the_true_k_is_that_of_the_true_model():
    drawn = alto.simulate(n_samples=100, n_features=50, k=3, depth=4000, seed=2)
    shares = drawn.truth.gamma @ drawn.truth.beta
    entropies = stats.entropy(shares.mean(axis=0)), stats.entropy(shares, axis=1).mean()
    scores = held_out(drawn.table).scores
    np.testing.assert_allclose(scores["perplexity"][[0, 2]], np.exp(entropies), rtol=0.015)


def test_a_samples_own_noise_cannot_be_predicted():
    counts = np.random.default_rng(0).multinomial(100, np.full(50, 0.02), 40)
    assert held_out(as_table(counts)).scores["perplexity"].min() > 50


def test_the_error_of_a_gain_is_that_of_a_paired_mean(study):
    logs = np.random.default_rng(0).normal([[-300], [-250], [-240]], 20, (3, 60))
    arrays = {
        "log_likelihood": logs,
        "size": np.full(60, 100.0),
        "chance": 0 * logs,
        "folds": 5,
        "deals": 1,
    }
    scores = summarize(study, arrays | {"subject": "", "recurs": True}).scores
    gains = np.diff(logs, axis=0) / 100
    np.testing.assert_allclose(scores["gain"][1:], gains.mean(axis=1))
    np.testing.assert_allclose(scores["gain_se"][1:], stats.sem(gains, axis=1))
    assert scores["added"][2] == pytest.approx(gains[1].mean() / gains[0].mean())


def copied_subjects():
    """Twelve people, each with a profile of their own and sampled five times."""
    rng = np.random.default_rng(0)
    profiles = np.repeat(rng.dirichlet(np.full(300, 0.5), 12), 5, axis=0)
    table = as_table(rng.multinomial(2000, profiles))
    return replace(table, metadata=pd.DataFrame({"Who": np.arange(60) // 5}, table.samples))


@pytest.mark.slow
def test_people_are_not_taken_for_topics_when_subjects_are_held_out_whole():
    table = copied_subjects()
    assert held_out(table).span.first == 12
    whole = held_out(table, "Who")
    assert (whole.subject, whole.span.first) == ("Who", 1)


def test_with_fewer_subjects_than_folds_samples_are_dealt_singly(study):
    found = held_out(study, "<b>Arm</b>")
    assert (found.subject, found.span.first) == ("", 3)


def test_the_scores_do_not_depend_on_threads(study):
    one, other = (held_out(study, threads=threads).scores for threads in (1, 3))
    pd.testing.assert_frame_equal(one, other, check_exact=True)


def test_a_large_table_is_scored_on_some_of_its_samples(monkeypatch):
    monkeypatch.setattr(folds, "_MAX_SAMPLES", 50)
    result = held_out(alto.simulate(n_samples=200, n_features=30, k=2).table)
    assert (result.n_samples, result.n_available, result.span.first) == (50, 200, 2)


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        ([0.5, 0.2, 0.01, 0.0], (4, 4, True)),
        ([0.5, 0.05, 0.01, 0.0], (4, 4, False)),
        ([0.5, 0.03, 0.03, 0.01], (3, 5, False)),
        ([0.5, 0.0, 0.2, 0.0], (5, 5, True)),
        ([-0.1, -0.1, 0.0, 0.0], (2, 2, True)),
    ],
)
def test_the_rule_on_known_gains(added, expected):
    explained = np.cumprod([1, *(1 + np.array(added))])
    assert span(np.arange(1, 7), np.r_[0, explained])[:3] == expected


@given(st.lists(st.floats(-0.2, 0.6), min_size=1, max_size=20), st.floats(1e-2, 1e3))
def test_the_span_keeps_the_promise_of_its_sentence(added, scale):
    logs = np.r_[0, np.log1p(added).cumsum()]
    ks = np.arange(len(logs)) + 2
    first, last, *_ = span(ks, scale * np.exp(logs))
    assert first <= last
    for k, bar in ((first, 0.04), (last, 0.02)):
        others = ks != k
        pace = np.expm1((logs[others] - logs[k - 2]) / (ks[others] - k))
        assert (pace[ks[others] < k] >= bar - 1e-9).all()
        assert (pace[ks[others] > k] <= bar + 1e-9).all()


def test_background_lowers_the_topics_share_and_keeps_the_topics():
    pure, mixed = (alto.simulate(n_features=200, alpha=alpha) for alpha in (1, 0.6))
    np.testing.assert_array_equal(pure.truth.beta, mixed.truth.beta)
    seen = mixed.table.counts.toarray() / mixed.table.depths[:, None]
    slope = stats.linregress((pure.truth.gamma @ pure.truth.beta).ravel(), seen.ravel()).slope
    assert slope == pytest.approx(0.6, abs=0.02)
    with pytest.raises(alto.InputError, match="from 0 to 1"):
        alto.simulate(alpha=2)
