import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import alto_core as alto


def aligned(simulation):
    models = alto.fit_models(simulation.table, ks=range(1, 11))
    return models, alto.align_topics(models)


def distances(truth, model):
    """Total variation between each true topic and each fitted one."""
    return abs(truth.beta[:, None] - model.beta).sum(axis=2) / 2


@pytest.mark.slow
def test_true_lda_levels_off_at_five_paths_and_loses_coherence_after():
    alignment = aligned(alto.simulate(seed=1))[1]
    assert alignment.n_paths()["n_paths"].mode().tolist() == [5]
    lowest = alignment.topics.groupby("m", observed=True)["coherence"].min()
    assert lowest["K5"] > max(lowest[f"K{k}"] for k in range(6, 10))


@pytest.mark.slow
def test_scores_fall_with_alpha():
    topics = [aligned(alto.simulate(alpha=alpha, seed=1))[1].topics for alpha in (1, 0.5, 0)]
    for score in ("coherence", "refinement"):
        pure, mixed, noise = (frame[score].mean() for frame in topics)
        assert pure > mixed > noise


@pytest.mark.slow
def test_variants_separate_at_seven_topics_and_top_the_switching_scores():
    drawn = alto.simulate(switched=230, seed=1)
    models, alignment = aligned(drawn)
    assert sorted(distances(drawn.truth, models[4]).argmin(axis=1)) == list(range(5))
    apart = distances(drawn.variants, models[6])
    found = apart.argmin(axis=1) + 1
    assert len(set(found)) == 7
    assert apart.min(axis=1).max() < 0.05
    top = alignment.switching_scores("K7").nlargest(2, "score")
    pairs = {frozenset(pair) for pair in zip(top["k1"], top["k2"], strict=True)}
    assert pairs == {frozenset(found[:2]), frozenset(found[2:4])}


@given(k=st.integers(2, 5), switched=st.integers(2, 30), seed=st.integers(0, 99))
def test_a_sample_holds_one_variant_and_variants_differ_only_where_perturbed(k, switched, seed):
    drawn = alto.simulate(n_samples=12, n_features=30, k=k, switched=switched, seed=seed)
    truth, variants, table = drawn.truth, drawn.variants, drawn.table
    assert_allclose(variants.beta.sum(axis=1), np.ones(k + 2))
    for c, ids in enumerate(drawn.perturbed):
        pair, same = slice(2 * c, 2 * c + 2), ~table.features.isin(ids)
        assert (~same).sum() == switched
        assert_array_equal(*variants.beta[pair][:, same])
        assert_allclose(variants.beta[pair].mean(axis=0), truth.beta[c])
        assert_array_equal(variants.gamma[:, pair].max(axis=1), truth.gamma[:, c])
        assert not variants.gamma[:, pair].min(axis=1).any()
        second = table.metadata[f"Variant of community {c + 1}"].str.endswith("b")
        assert_array_equal(second, variants.gamma[:, pair].argmax(axis=1))


@pytest.mark.parametrize("switched", [0, 10])
def test_deep_samples_have_the_composition_that_the_truth_gives(switched):
    drawn = alto.simulate(n_samples=8, n_features=20, depth=10**8, switched=switched)
    model = drawn.variants or drawn.truth
    shares = drawn.table.counts.toarray() / drawn.table.depths[:, None]
    assert_allclose(shares, model.gamma @ model.beta, atol=1e-3)


def test_a_seed_gives_one_table():
    first, again, other = (alto.simulate(n_samples=9, switched=50, seed=s) for s in (1, 1, 2))
    assert (first.table.counts != again.table.counts).nnz == 0
    assert (first.table.counts != other.table.counts).nnz > 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"n_samples": 0}, "number of samples"),
        ({"n_features": 2.5}, "n_features must be a whole number"),
        ({"n_samples": 10**6, "n_features": 10**5}, "cells at most"),
        ({"k": 101}, "number of topics"),
        ({"depth": 10**30}, "depth"),
        ({"alpha": float("nan")}, "alpha"),
        ({"alpha": "half"}, "alpha"),
        ({"switched": 1001}, "switched features"),
        ({"switched": 1}, "two switched features"),
        ({"switched": 9, "k": 1}, "two topics"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_wrong_or_huge_simulation_is_refused(options, words):
    with pytest.raises(alto.InputError, match=words):
        alto.simulate(**options)
