from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from alto_core import InputError, align_topics
from alto_core.alignment.settings import METHODS

SAMPLES, FEATURES = pd.Index(list("abcdefghijkl")), pd.Index(list("rstuvwxyz"))


@pytest.fixture
def named(draw_models):
    return [replace(model, samples=SAMPLES, features=FEATURES) for model in draw_models([2, 3])]


@pytest.mark.parametrize("method", METHODS)
def test_samples_and_features_are_matched_by_name(named, method):
    first, second = named[0], replace(named[1], set_aside=(4,))
    rows, columns = np.roll(np.arange(12), 3), np.roll(np.arange(9), 2)
    shuffled = replace(
        second,
        gamma=second.gamma[rows],
        beta=second.beta[:, columns],
        samples=SAMPLES[rows],
        features=FEATURES[columns],
        set_aside=(7,),
    )
    ours, expected = align_topics([first, shuffled], method), align_topics([first, second], method)
    pd.testing.assert_frame_equal(ours.weights, expected.weights)
    np.testing.assert_array_equal(ours.models[1].beta, second.beta)
    assert ours.models[0] is first


@pytest.mark.parametrize("method", METHODS)
def test_samples_that_any_model_sets_aside_are_left_out(draw_models, method):
    first, second = draw_models([2, 3])
    ours = align_topics([replace(first, set_aside=(0,)), replace(second, set_aside=(0, 1))], method)
    expected = align_topics([replace(m, gamma=m.gamma[2:]) for m in (first, second)], method)
    pd.testing.assert_frame_equal(ours.topics, expected.topics)
    pd.testing.assert_frame_equal(ours.weights, expected.weights)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "M0"}, "2 models are named 'M0'"),
        ({"gamma": np.eye(3)}, "'M1' has 3 samples, but 'M0' has 12"),
        ({"beta": np.eye(3)}, "'M1' has 3 features, but 'M0' has 9"),
        ({"samples": SAMPLES[:5]}, "12 samples but 5 names"),
        ({"features": pd.Index(list("rstuvwxy?"))}, "lacks 'z'"),
        ({"features": pd.Index(list("rstuvwxyy"))}, "names repeat"),
        ({"set_aside": (12,)}, "rows from 0 to 11"),
        ({"set_aside": tuple(range(12))}, "Every sample is set aside"),
    ],
)
def test_models_that_do_not_fit_together_are_refused(named, change, message):
    with pytest.raises(InputError, match=message):
        align_topics([named[0], replace(named[1], **change)])


@pytest.mark.parametrize("models", [[], None, [np.eye(2)]])
def test_anything_but_a_list_of_models_is_refused(models):
    with pytest.raises(InputError, match=r"(at least one|item a|must be a) TopicModel"):
        align_topics(models)
