import numpy as np
import pytest
from scipy import sparse, stats

import alto_core as alto
from alto_core.insight import misfit as module
from alto_core.insight.misfit import misfit, sample_composition, worst_fitted
from alto_core.readers.objects import as_table


@pytest.fixture(scope="module")
def drawn():
    """Counts that follow a model, from shallow to deep and from one feature to hundreds."""
    rng = np.random.default_rng(1)
    beta = np.array([rng.dirichlet([alpha] * 300) for alpha in (0.005, 0.1, 5)])
    model = alto.TopicModel("K3", rng.dirichlet([0.2] * 3, 600), beta)
    depths = np.geomspace(30, 30_000, 600).astype(int)
    return rng.multinomial(depths, model.gamma @ model.beta), model


def test_misfit_tracks_neither_depth_nor_diversity_as_the_plain_distance_does(drawn):
    counts, model = drawn
    depths, fitted = counts.sum(axis=1), model.gamma @ model.beta
    plain = np.abs(counts / depths[:, None] - fitted).sum(axis=1) / 2
    scores = misfit(as_table(counts), model)
    assert abs(scores.mean()) < 0.003
    for nuisance in (np.log(depths), stats.entropy(fitted, axis=1)):
        assert abs(np.corrcoef(plain, nuisance)[0, 1]) > 0.4
        assert abs(np.corrcoef(scores, nuisance)[0, 1]) < 0.1


def test_contaminated_samples_fit_worst(drawn):
    counts, model = drawn[0].copy(), drawn[1]
    rows = [150, 300, 599]
    counts[rows, model.beta.sum(axis=0).argmin()] += counts[rows].sum(axis=1)
    table = as_table(counts)
    worst = worst_fitted(table, misfit(table, model)).head(3)
    assert set(worst["sample"]) == set(table.samples[rows])
    assert worst["misfit"].between(0.3, 0.51).all()


def test_the_ranking_allows_for_diverse_samples_varying_more(drawn):
    model, rng = drawn[1], np.random.default_rng(2)
    shares = np.array([rng.dirichlet(50 * row + 1e-9) for row in model.gamma @ model.beta])
    table = as_table(rng.multinomial(5000, shares))
    worst = worst_fitted(table, misfit(table, model)).set_index("sample").loc[table.samples]
    diversity = stats.entropy(shares, axis=1)
    assert stats.spearmanr(worst["misfit"], diversity).statistic > 0.7
    assert abs(stats.spearmanr(worst["excess"], diversity).statistic) < 0.1


def test_misfit_averages_exactly_zero_over_all_that_a_model_can_give():
    model = alto.TopicModel("K1", np.ones((8, 1)), [[0.3, 0.7]])
    scores = misfit(as_table(np.c_[np.arange(8), 7 - np.arange(8)]), model)
    assert stats.binom.pmf(np.arange(8), 7, 0.3) @ scores == pytest.approx(0, abs=1e-12)


def test_blocks_do_not_change_the_scores(drawn, monkeypatch):
    table = as_table(drawn[0])
    whole = misfit(table, drawn[1])
    monkeypatch.setattr(module, "_BLOCK_CELLS", 5000)
    np.testing.assert_array_equal(misfit(table, drawn[1]), whole)


def test_proportions_get_the_plain_distance_and_empty_samples_none():
    names = as_table(np.ones((2, 3)))
    table = alto.CountTable(
        sparse.csr_array([[0.0, 0, 0], [0.25, 0, 0.75]]), names.samples, names.features
    )
    model = alto.TopicModel("K1", np.ones((2, 1)), [[0.6, 0.4, 0]])
    assert worst_fitted(table, misfit(table, model))["misfit"].tolist() == [0.75]
    shares = sample_composition(table, model, table.samples[1])
    assert shares["feature"].tolist() == table.labels[[2, 0, 1]].tolist()
    assert shares[["observed", "fitted"]].to_numpy().tolist() == [[0.75, 0], [0.25, 0.6], [0, 0.4]]
    for sample, words in ((table.samples[0], "is empty"), ("nobody", "No sample")):
        with pytest.raises(alto.InputError, match=words):
            sample_composition(table, model, sample)
