from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import distance

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from alto_core.analysis.task import Pending
from alto_core.analysis.tasks import stability as task
from alto_core.insight.stability import recurs
from alto_core.models.folds import Folds
from alto_core.models.settings import FitSettings
from alto_core.readers.objects import as_table


def model_of(*rows):
    sizes = np.arange(len(rows), 0, -1)
    return alto.TopicModel("M", [sizes / sizes.sum()], rows)


def test_the_lesser_half_of_a_topic_recurs_only_if_the_refit_cuts_it_the_same_way():
    other = [0, 0, 0, 0, 1]
    model = model_of(other, [0.3, 0.2, 0.25, 0.25, 0], [0.2, 0.3, 0.25, 0.25, 0])
    crosswise = np.array([other, [0.25, 0.25, 0.3, 0.2, 0], [0.25, 0.25, 0.2, 0.3, 0]])
    assert recurs(model, crosswise).tolist() == [True, True, False]
    assert recurs(model, model.beta).all()


def test_two_topics_cannot_claim_one_match():
    model = model_of([1, 0, 0, 0], [0, 0.6, 0.4, 0], [0, 0.4, 0.6, 0])
    merged = np.array([[1, 0, 0, 0], [0, 0.4, 0.6, 0], [0, 0, 0, 1]])
    assert recurs(model, merged).tolist() == [True, False, True]


@pytest.mark.parametrize(("way", "expected"), [(0.49, True), (0.51, False)])
def test_a_match_lies_within_half_the_hellinger_distance_to_the_next_topic(way, expected):
    kept = (1 - way**2) ** 2
    refit = np.array([[1, 0, 0], [0, kept, 1 - kept]])
    assert distance.euclidean(np.sqrt(refit[1]), [0, 1, 0]) == pytest.approx(way * np.sqrt(2))
    assert recurs(model_of([1, 0, 0], [0, 1, 0]), refit).tolist() == [True, expected]


def test_an_exact_copy_never_recurs():
    model = model_of([1, 0, 0], [0, 0.5, 0.5], [0, 0.5, 0.5])
    assert recurs(model, model.beta).tolist() == [True, True, False]


@given(st.integers(0, 1000), st.integers(1, 8))
def test_distinct_topics_recur_in_any_order(seed, k):
    rng = np.random.default_rng(seed)
    beta = rng.dirichlet(np.full(30, 0.3), k)
    assert recurs(model_of(*beta), rng.permutation(beta)).all()


@pytest.mark.parametrize("alpha", [1.0, 0.7])
def test_true_topics_are_more_stable_than_surplus_ones(alpha):
    made = alto.simulate(n_samples=80, n_features=120, k=3, alpha=alpha, seed=77)
    models = alto.fit_models(made.table, range(1, 7))
    found = alto.stability(made.table, models)
    for model in models[3:]:
        scores = found.topics.loc[found.topics["m"] == model.name, "stability"].to_numpy()
        source = (np.sqrt(made.truth.beta) @ np.sqrt(model.beta).T).argmax(axis=0)
        # A true topic is often cut into equal parts, of which either may stand for it.
        for true in range(3):
            *surplus, whole = np.sort(scores[source == true])
            assert whole >= 0.8
            assert max(surplus, default=0) <= 0.5
    assert found.choices["k"].mode().tolist() == [3]


def test_no_refit_suggests_more_topics_than_a_third_of_the_samples():
    table = alto.simulate(n_samples=12, n_features=200, k=7, seed=1).table
    analysis = Analysis.create(table, Plan(ks=tuple(range(1, 8))))
    models = alto.fit_models(table, range(1, 8))
    for found in (task.stability(analysis), alto.stability(table, models)):
        assert found.choices["k"].max() == 4


@pytest.mark.parametrize("folds", [2, 5])
def test_a_subject_lies_in_one_fold(study, folds):
    dealt = Folds(study, FitSettings(), "Subject", folds=folds)
    held = [dealt.score(1, fold)["subject"] for fold in range(folds)]
    assert sum(len(set(subjects)) for subjects in held) == 15
    assert all((np.unique(subjects, return_counts=True)[1] == 4).all() for subjects in held)


def test_a_topic_of_one_subject_recurs_only_in_the_halves_that_hold_them():
    counts = alto.simulate(n_samples=80, n_features=60, k=2, depth=500, seed=1).table.counts
    counts = np.hstack([counts.toarray(), np.repeat([[2000], [0]], [8, 72], axis=0)])
    table = alto.CountTable(
        (plain := as_table(counts)).counts,
        plain.samples,
        plain.features,
        pd.DataFrame({"Patient": np.arange(80) // 8}, plain.samples),
    )
    (model,) = alto.fit_models(table, 3)
    own = model.beta[:, -1].argmax()
    assert alto.stability(table, [model]).topics["stability"][own] == 0.5
    assert alto.stability(table, [model], subject="").topics["stability"][own] == 1


@pytest.mark.parametrize("model", ["lda", "nmf"])
def test_an_analysis_gives_the_functions_result_and_a_wider_range_reuses_its_refits(study, model):
    plan = Plan(ks=(2, 3, 3), fit=FitSettings(model=model))
    analysis = Analysis.create(study, plan)
    found = task.stability(analysis)
    expected = alto.stability(analysis.table, analysis.models)
    pd.testing.assert_frame_equal(found.topics, expected.topics)
    pd.testing.assert_frame_equal(found.choices, expected.choices)
    with pytest.raises(Pending) as pending:
        task.stability(replace(analysis, plan=replace(plan, ks=(2, 3, 4)), deferred=True))
    lacking = [u for u in pending.value.tasks if u.name not in analysis.results]
    assert [u.params["k"] for u in lacking if u.kind == "refit"] == [4] * 10


def test_what_cannot_be_refitted_is_refused(study):
    models = alto.fit_models(study, 2)
    with pytest.raises(alto.InputError, match="at least 6 subjects"):
        alto.stability(study, models, subject="<b>Arm</b>")
    with pytest.raises(alto.InputError, match="no column"):
        alto.stability(study, models, subject="Who")
    with pytest.raises(alto.InputError, match="other features"):
        alto.stability(study.counts[:, :9], models)
    with pytest.raises(alto.InputError, match="fitted elsewhere"):
        task.stability(Analysis(study, Plan(ks=(2,), imported=("Theirs",))))
