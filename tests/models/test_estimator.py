import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import alto_core as alto


@pytest.fixture(scope="module")
def counts(study):
    """With an empty sample and an empty feature."""
    return np.pad(study.counts.toarray(), ((1, 0), (1, 0)))


@pytest.mark.slow
def test_it_passes_every_check_of_scikit_learn():
    results = estimator_checks.check_estimator(alto.LDA(3, n_init=2), on_skip=None)
    # scikit-learn skips that one unless SCIPY_ARRAY_API was set before SciPy was imported.
    others = [one for one in results if one["check_name"] != "check_array_api_input"]
    assert len(others) > 40
    assert {one["status"] for one in others} == {"passed"}


def test_it_gives_the_numbers_of_fit_models(counts):
    lda = alto.LDA(4, doc_topic_prior=0.5, topic_word_prior=0.2, n_init=3, random_state=7)
    (model,) = alto.fit_models(counts, 4, gamma_prior=0.5, beta_prior=0.2, starts=3, seed=7)
    np.testing.assert_array_equal(lda.fit_transform(counts), model.gamma)
    np.testing.assert_array_equal(lda.components_, model.beta)
    np.testing.assert_allclose(lda.transform(counts), model.gamma, atol=2e-3)


def test_it_classifies_text_in_a_pipeline():
    rng = np.random.default_rng(0)
    words = [["gut", "stool", "bile", "the"], ["gene", "cell", "exon", "the"]]
    labels = np.arange(40) % 2
    posts = [" ".join(rng.choice(words[label], 20)) for label in labels]
    pipeline = make_pipeline(CountVectorizer(), alto.LDA(2), LogisticRegression())
    assert pipeline.fit(posts, labels).predict(["the bile", "exon cell"]).tolist() == [0, 1]


def test_a_grid_search_finds_the_true_number_of_topics(counts):
    search = GridSearchCV(alto.LDA(n_init=2), {"n_components": [1, 2, 3, 12]}, cv=3).fit(counts)
    assert search.best_params_ == {"n_components": 3}


def test_one_topic_scores_the_entropy_of_the_pooled_counts(counts):
    shares = counts.sum(axis=0)[counts.any(axis=0)] / counts.sum()
    assert alto.LDA(1).fit(counts).score(counts) == pytest.approx(shares @ np.log(shares), abs=0.02)


def test_a_frame_keeps_its_names_and_becomes_a_model(study):
    frame = pd.DataFrame(study.counts.toarray(), study.samples, study.features)
    lda = alto.LDA(3, doc_topic_prior=2.0).set_output(transform="pandas")
    memberships = lda.fit_transform(frame)
    assert list(memberships) == ["lda0", "lda1", "lda2"]
    assert memberships.index.equals(frame.index)
    model = alto.from_sklearn(lda, frame.iloc[:, ::-1])
    np.testing.assert_allclose(model.beta[:, ::-1], lda.components_)
    np.testing.assert_allclose(model.gamma, memberships, atol=2e-3)
    np.testing.assert_allclose(alto.project(model, frame), model.gamma, atol=1e-4)


@pytest.mark.parametrize("wrong", [{"n_components": 0}, {"doc_topic_prior": -1}, {"n_init": 0.5}])
def test_a_mistaken_parameter_is_refused_by_fit(counts, wrong):
    with pytest.raises(alto.InputError, match="must be"):
        alto.LDA(**wrong).fit(counts)


def test_a_count_table_is_refused_with_what_to_pass(study):
    with pytest.raises(alto.InputError, match=r"as_table\(data\).counts"):
        alto.LDA(2).fit(study)
