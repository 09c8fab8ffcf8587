import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import alto_core as alto
from alto_core.alignment.choice import COMPARED, choose
from alto_core.models.ensemble import largest_k
from alto_core.models.heldout import HeldOut
from alto_core.tables.table import as_table


def draw(k=4, **more):
    return alto.simulate(**{"n_samples": 60, "n_features": 150, "k": k, "seed": 77} | more).table


def suggest(table, ks):
    return alto.suggest_k(table, alto.fit_models(table, ks))


@pytest.mark.parametrize(("k", "alpha"), [(2, 1), (3, 1), (6, 1), (4, 0.6)])
def test_the_true_k_is_suggested_with_and_without_held_out_scores(k, alpha):
    table = draw(k, alpha=alpha)
    models = alto.fit_models(table, range(1, 10))
    choice = alto.suggest_k(table, models)
    assert (choice.k, choice.verdict) == (k, "clear")
    assert f"K = {k}" in choice.reason
    assert choice.runners_up
    assert k not in choice.runners_up
    assert choose([alto.align_topics(models, method) for method in COMPARED]).k == k


@pytest.mark.parametrize("options", [{"alpha": 0}, {"k": 1}], ids=["background", "one-topic"])
def test_a_table_without_topics_has_no_clear_k(options):
    choice = suggest(draw(**options), range(1, 9))
    assert (choice.k, choice.verdict, choice.runners_up) == (None, "no clear K", ())


@pytest.mark.parametrize(
    ("k", "ks"),
    [
        (8, range(1, 6)),
        (6, range(1, 7)),
        (3, range(5, 10)),
        (3, range(4, 9)),
        (4, [4]),
        (4, [4, 4]),
    ],
)
def test_a_range_that_does_not_surround_the_true_k_should_be_wider(k, ks):
    choice = suggest(draw(k), ks)
    assert choice.k is None
    assert choice.reason.startswith("Try a wider range")


@pytest.mark.parametrize(
    "ks", [[2, 4, 6, 8], range(4, 9), range(1, 6), [3, 3, 4, 4, 5, 5, 6, 6], [7, 2, 4, 3, 6, 5]]
)
def test_gaps_repeats_and_order_do_not_hide_the_true_k(ks):
    assert suggest(draw(), ks).k == 4


@pytest.mark.slow
def test_of_two_elbows_the_later_is_suggested_and_both_are_named():
    choice = suggest(alto.simulate(switched=230).table, range(1, 11))
    assert (choice.k, choice.verdict, choice.runners_up) == (7, "clear", (5,))
    assert "quickly up to K = 5, more slowly up to K = 7" in choice.reason


@pytest.mark.parametrize(("error", "k"), [(0.01, 3), (0.09, None)])
def test_gains_within_two_standard_errors_make_no_elbow(error, k):
    gain = np.array([0, 0.1, 0.1, 0, 0, 0])
    scores = {"n_topics": range(1, 7), "perplexity": np.exp(5 - gain.cumsum()), "gain": gain}
    held_out = HeldOut(pd.DataFrame(scores).assign(gain_se=error), 60, 60)
    models = alto.fit_models(draw(), range(1, 7))
    assert choose([alto.align_topics(models, "transport")], held_out).k == k


def test_the_reason_names_neighbours_that_were_not_fitted():
    assert "not fitted: K = 3 and 5" in suggest(draw(), [2, 4, 6, 8]).reason


def test_models_from_elsewhere_and_a_table_of_proportions_are_judged():
    table = draw()
    fits = alto.fit_models(table, range(1, 8))
    models = [alto.TopicModel(f"mine {i}", m.gamma, m.beta) for i, m in enumerate(fits)]
    choice = alto.suggest_k(table.counts.toarray() / table.depths[:, None], models)
    assert (choice.k, choice.verdict) == (4, "clear")


def test_another_table_is_refused():
    with pytest.raises(alto.InputError, match="table that they were fitted to"):
        alto.suggest_k(np.ones((9, 9)), alto.fit_models(draw(), [1, 2]))


@given(
    arrays(
        int,
        array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=8),
        elements=st.integers(0, 4),
    )
)
def test_any_tiny_table_gets_a_sentence_and_only_fitted_ks(counts):
    counts[0, 0] = counts[1, 1] = 1
    ks = range(1, min(largest_k(as_table(counts)), 4) + 1)
    choice = suggest(counts, ks)
    assert {choice.k, *choice.runners_up} <= {None, *ks}
    assert choice.reason.endswith(".")
    assert ". " not in choice.reason


@pytest.mark.slow
def test_the_vaginal_study_gets_a_k_near_its_authors_twelve(shared):
    table = alto.read_counts(shared / "studies/vaginal/counts.csv.gz")
    choice = suggest(table, range(1, 19))
    assert 7 <= choice.k <= 14
    assert len(choice.runners_up) >= 2


def test_a_small_table_is_not_sent_to_a_range_that_it_cannot_support():
    table = draw(8, n_samples=12, seed=0)
    alignments = [
        [alto.align_topics(alto.fit_models(table, range(1, top + 1)), m) for m in COMPARED]
        for top in (5, 6)
    ]
    narrow, full = map(choose, alignments)
    assert narrow.verdict == "try a wider range"
    assert (full.k, full.verdict) == (None, "no clear K")
    assert "cannot support more topics" in full.reason
