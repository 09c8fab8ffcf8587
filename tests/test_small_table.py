"""The public functions on twelve samples, with K up to the number of samples."""

from dataclasses import replace

import numpy as np
import pytest

import alto_core as alto


@pytest.fixture(scope="module")
def table():
    drawn = alto.simulate(n_samples=12, n_features=80, k=3, depth=2000).table
    return replace(drawn, metadata=drawn.metadata.assign(Group=["a", "b"] * 6))


@pytest.fixture(scope="module")
def models(table):
    return alto.fit_models(table, range(1, 13))


def test_the_default_range_stops_short_of_a_topic_a_sample(table):
    assert alto.fit_models(table)[-1].n_topics == 8


def test_the_true_k_is_suggested_and_is_more_stable_than_the_largest(table, models):
    assert alto.suggest_k(table, models).k == 3
    stability = alto.stability(table, models).topics.groupby("m")["stability"].mean()
    assert stability["K3"] > 2 * stability["K12"]


def test_a_model_with_a_topic_a_sample_can_be_used(table, models):
    last, alignment = models[-1], alto.align_topics(models)
    assert last.n_topics == 12
    np.testing.assert_allclose(alto.project(last, table), last.gamma, atol=2e-3)
    assert np.isfinite(alto.embed(last).coordinates).all()
    assert alto.associations(table, last)["q"].between(0, 1).all()
    assert alto.explain_fork(table, alignment, *list(alto.find_forks(alignment))[-1]).sentence
    assert len(alto.top_features(last, 500)) == 12 * 80


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda table, _: alto.fit_models(table, range(1, 19)), "Lower the largest K to 12"),
        (lambda table, _: alto.replicate(table, table, ks=[13]), "Lower the largest K to 12"),
        (lambda table, models: alto.project(models, table), "one model"),
        (lambda table, models: alto.associations(table, models), "one model"),
        (lambda _, models: alto.top_features(models), "one model"),
        (lambda _, models: alto.top_features(models[2], -1), "from 1 up"),
        (lambda table, models: alto.stability(table, models[2]), "a list"),
    ],
)
def test_a_mistake_is_refused_with_advice(table, models, call, advice):
    with pytest.raises(alto.InputError, match=advice):
        call(table, models)
