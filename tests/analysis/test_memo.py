"""What an analysis keeps in memory is keyed on every argument, so it cannot be stale."""

import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alto_core.alignment.align import align_topics
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.memo import MAX_RESULTS
from alto_core.analysis.plan import Plan
from alto_core.analysis.tasks import cohort, crossvalidation

PLAIN = st.recursive(
    st.sampled_from([None, 0, 1, True, False, 1.0, "", "1"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.tuples(inner, inner)
        | st.dictionaries(st.sampled_from(["a", "b", 1]), inner, max_size=2)
    ),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def fitted(study):
    return Analysis.create(study, Plan(ks=(1, 2, 3)))


def changed(analysis, **choices):
    return replace(analysis, plan=replace(analysis.plan, **choices))


def test_another_k_range_gives_other_models_and_alignments(fitted):
    assert len(fitted.alignment().models) == 3
    narrow = changed(fitted, ks=(1, 2))
    assert [model.name for model in narrow.models] == ["K1", "K2"]
    assert narrow.key()["m"].tolist() == ["K1", "K2", "K2"]


def test_another_table_gives_another_subject(fitted):
    assert fitted.subject
    assert replace(fitted, table=replace(fitted.table, metadata=None)).subject == ""


def test_another_regularization_gives_another_alignment(fitted):
    before = fitted.alignment("transport")
    after = changed(fitted, regularization=1.0).alignment("transport")
    expected = align_topics(fitted.models, "transport", regularization=1.0)
    assert after.weights.equals(expected.weights)
    assert not after.weights.equals(before.weights)


def test_renaming_a_topic_recomputes_only_the_key(fitted):
    def results(analysis):
        halves = cohort.replication(analysis, cohort.HALVES)
        return analysis.models, analysis.alignment(), crossvalidation.held_out(analysis), halves

    renamed = changed(fitted, name="Other", topic_names={"K2/1": "Mine"})
    assert all(a is b for a, b in zip(results(fitted), results(renamed), strict=True))
    assert "Mine" not in set(fitted.key()["name"])
    assert "Mine" in set(renamed.key()["name"])


@settings(derandomize=True, deadline=None)
@given(values=st.lists(PLAIN, max_size=8))
def test_a_cached_call_gives_what_the_plain_call_gives(study, values):
    analysis = Analysis(study, Plan())
    assert [analysis.cached(repr, value) for value in values] == list(map(repr, values))


def test_settings_count_by_value_and_arrays_by_identity(study):
    analysis = Analysis(study, Plan())
    first = analysis.cached(repr, Plan(types={"a": "number"}))
    assert analysis.cached(repr, Plan(types={"a": "number"})) is first
    assert analysis.cached(repr, Plan(types={"a": "date"})) != first
    # Each array is dropped at once, so Python would give the next one the same id.
    assert [analysis.cached(np.sum, np.array([n])) for n in range(20)] == list(range(20))


def test_a_function_that_could_read_more_than_its_arguments_is_refused(fitted):
    with pytest.raises(TypeError, match="lambda or an inner function"):
        fitted.cached(lambda: fitted.plan.ks)
    with pytest.raises(TypeError, match="not the analysis"):
        fitted.cached(crossvalidation.held_out, fitted)
    with pytest.raises(TypeError, match="not the analysis"):
        fitted.cached(fitted.alignment)


def test_the_least_recently_used_result_is_dropped(study):
    analysis = Analysis(study, Plan())
    kept = [weakref.ref(analysis.cached(np.zeros, n)) for n in range(MAX_RESULTS + 1)]
    assert [ref() is None for ref in kept] == [True] + [False] * MAX_RESULTS


def slowly(started, finish):
    started.set()
    assert finish.wait(30)
    return object()


def test_callers_at_the_same_moment_share_one_computation(study):
    analysis, started, finish = Analysis(study, Plan()), threading.Event(), threading.Event()
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(analysis.cached, slowly, started, finish) for _ in range(4)]
        assert started.wait(30)
        assert analysis.cached(abs, -1) == 1  # Another call does not wait for them.
        finish.set()
    assert len({call.result() for call in calls}) == 1
