from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import alto_core as alto
from alto_core.alignment.choice import choose, commonest_path_count
from alto_core.models.ensemble import largest_k
from alto_core.models.heldout import HeldOut, score_table
from alto_core.models.settings import FitSettings
from alto_core.readers.objects import as_table


@cache
def draw(k=4, **more):
    return alto.simulate(**{"n_samples": 60, "n_features": 150, "k": k, "seed": 77} | more).table


def suggest(table, ks, **settings):
    return alto.suggest_k(table, alto.fit_models(table, ks, starts=2, **settings))


def alignments(ks):
    models = alto.fit_models(draw(), sorted(ks), starts=1)
    return partial(alto.align_topics, models)


@cache
def four_topics():
    return score_table(draw(), FitSettings(), "")


def with_gains(*added, max_k=20):
    explained = np.r_[0, np.cumprod([1, *(1 + np.array(added))])]
    scores = pd.DataFrame({"explained": explained})
    return HeldOut(scores, 60, 60, 5, 1, "Patient", True, max_k)


@pytest.mark.parametrize(("k", "alpha"), [(2, 1), (3, 1), (6, 1), (4, 0.6), (2, 0.4)])
def test_the_true_k_is_suggested_as_clear(k, alpha):
    choice = suggest(draw(k, alpha=alpha), range(1, 8))
    assert (choice.k, choice.verdict, choice.supported) == (k, "clear", (k,))
    assert f"K = {k}" in choice.reason


def test_the_first_guess_is_the_true_k_on_a_plain_table():
    assert commonest_path_count(alignments(range(1, 10))("product")) == 4


@pytest.mark.parametrize(
    "options",
    [{"alpha": 0}, {"alpha": 0, "n_samples": 15}, {"k": 1}],
    ids=["background", "small-background", "one-topic"],
)
def test_a_table_without_topics_has_no_clear_k(options):
    choice = suggest(draw(**options), range(1, 5))
    assert (choice.k, choice.verdict, choice.supported) == (None, "no clear K", ())


@pytest.mark.parametrize(("seed", "spread"), [(0, 0), (1, 1), (2, 1.5), (3, 1.5)])
def test_noise_over_few_features_at_uneven_depths_has_no_clear_k(seed, spread):
    rng = np.random.default_rng(seed)
    depths = rng.lognormal(7, spread, 40).astype(int) + 1
    counts = rng.multinomial(depths, rng.dirichlet(np.full(30, 0.3), 40))
    assert suggest(counts, [2]).verdict == "no clear K"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("groups", "size"), [(4, 2), (2, 3), (3, 4)])
def test_a_few_samples_in_plain_groups_are_never_told_that_they_have_no_topics(groups, size, seed):
    rates = np.kron(np.eye(groups), np.ones((size, 2))) * 100 + 1
    choice = suggest(np.random.default_rng(seed).poisson(rates), range(1, 5), seed=seed)
    if size > 2:
        assert choice.k == groups
    else:
        assert choice.k in (2, 3)
        assert "too small to support more" in choice.reason


@pytest.mark.parametrize("ks", [[4], [4, 4], range(1, 5), range(4, 9), [2, 4, 6], [7, 4, 3, 3]])
def test_any_range_that_holds_the_true_k_gives_it(ks):
    choice = choose(alignments(ks), four_topics())
    assert (choice.k, choice.verdict) == (4, "clear")


@pytest.mark.parametrize("ks", [range(1, 4), range(5, 8), [3, 5]])
def test_a_range_that_lacks_the_true_k_is_told_which_to_fit(ks):
    choice = choose(alignments(ks), four_topics())
    assert (choice.k, choice.verdict, choice.supported) == (None, "try a wider range", (4,))
    assert "support K = 4," in choice.reason


def test_flat_evidence_gives_a_span_and_its_smallest_fitted_k():
    flat = with_gains(0.5, 0.03, 0.03, 0.01, 0.01)
    choice = choose(alignments(range(1, 7)), flat)
    assert (choice.k, choice.verdict) == (3, "likely")
    assert (choice.supported, choice.runners_up) == ((3, 4, 5), (4, 5))
    assert "held-out subjects" in choice.reason
    assert "K = 3–5 are about equally good" in choice.reason
    assert choose(alignments([2, 4, 6]), flat).k == 4


def test_the_largest_k_that_a_table_allows_is_never_clear():
    choice = choose(alignments(range(1, 7)), with_gains(0.5, 0.3, 0.2, 0.2, max_k=4))
    assert (choice.k, choice.verdict) == (4, "likely")
    assert "too small to support more" in choice.reason


@pytest.mark.slow
def test_fifteen_topics_are_found_from_a_range_that_stops_at_three():
    assert suggest(draw(15, n_samples=150, depth=2000), range(1, 4)).supported == (15,)


def test_models_from_elsewhere_and_a_table_of_proportions_are_judged():
    table = draw()
    fits = alto.fit_models(table, range(1, 8), starts=1)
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
def test_the_vaginal_study_gets_the_span_that_its_authors_read(shared):
    folder = shared / "studies/vaginal"
    table = alto.read_counts(folder / "counts.csv.gz", metadata=folder / "samples.csv")
    choice = suggest(table, [7, 8])
    assert choice.held_out.subject == "SubjectID"
    assert (choice.k, choice.verdict) in ((7, "likely"), (8, "likely"))
    assert 10 <= choice.supported[-1] <= 13


@pytest.mark.parametrize("seed", range(3))
def test_the_breast_genomes_have_three_signatures(shared, seed):
    table = alto.read_counts(shared / "tables/sbs96/breast21.txt")
    assert suggest(table, range(1, 6), model="nmf", seed=seed).k == 3
