import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn.decomposition import FactorAnalysis

from alto_core import embed
from alto_core.maps import factors


def draw(noise, n=400, v=30):
    """Three factors and a mean, without and with noise of this standard deviation."""
    rng = np.random.default_rng(1)
    clean = rng.normal(size=(n, 3)) * [3, 2, 1] @ rng.normal(size=(3, v)) + rng.normal(5, 2, v)
    return clean, clean + noise * rng.normal(size=(n, v))


def masked(data, share):
    return np.where(np.random.default_rng(2).random(data.shape) < share, np.nan, data)


@pytest.mark.parametrize("noise", [0.05, 1, 4])
def test_ppca_of_complete_data_matches_its_closed_form(noise):
    _, data = draw(noise)
    variances, axes = np.linalg.eigh(np.cov(data.T, bias=True))
    variances, axes = variances[::-1], axes[:, ::-1]
    signal = variances[:3] - variances[3:].mean()
    layout = embed(data, "ppca", transform=None, components=3)
    loadings = axes[:, :3] * np.sqrt(signal)
    loadings *= np.sign((loadings * layout.loadings).sum(axis=0))
    assert_allclose(layout.loadings, loadings, rtol=2e-3)
    assert_allclose(layout.explained, signal / variances.sum(), rtol=2e-3)
    scores = (data - data.mean(axis=0)) @ loadings / variances[:3]
    assert_allclose(layout.coordinates, scores, rtol=2e-3)


@pytest.mark.parametrize("method", ["ppca", "fa"])
def test_masked_values_are_recovered_to_within_the_noise(method):
    clean, data = draw(0.5)
    holed = masked(data, 0.4)
    layout = embed(holed, method, transform=None, components=3)
    fitted = layout.coordinates @ layout.loadings.T
    errors = (fitted + np.nanmean(holed - fitted, axis=0) - clean)[np.isnan(holed)]
    assert np.sqrt(np.mean(errors**2)) < 0.3 < 3 < np.std(clean - clean.mean(axis=0))


def test_ppca_with_missing_values_matches_direct_maximum_likelihood():
    _, data = draw(1, n=2000, v=4)
    data[:700, 0] = data[700:1200, 1] = np.nan
    blocks = [(data[:700], [1, 2, 3]), (data[700:1200], [0, 2, 3]), (data[1200:], [0, 1, 2, 3])]

    def loss(x):
        w = x[:8].reshape(4, 2)
        cov = w @ w.T + np.exp(x[12]) * np.eye(4)
        return -sum(
            stats.multivariate_normal.logpdf(y[:, c], x[8:12][c], cov[np.ix_(c, c)]).sum()
            for y, c in blocks
        ) / len(data)

    start = np.r_[np.random.default_rng(0).normal(size=8), np.nanmean(data, axis=0), 0]
    best = optimize.minimize(loss, start).x[:8].reshape(4, 2)
    found = embed(data, "ppca", transform=None, components=2).loadings
    assert_allclose(found @ found.T, best @ best.T, atol=0.005 * (best @ best.T).max())


def test_factor_analysis_matches_scikit_learn():
    _, data = draw(np.linspace(0.5, 4, 30))
    expected = FactorAnalysis(3, svd_method="lapack", tol=1e-8).fit(data)
    layout = embed(data, "fa", transform=None, components=3)
    w = expected.components_.T
    assert_allclose(layout.loadings @ layout.loadings.T, w @ w.T, atol=0.02)
    assert_allclose(
        layout.coordinates @ layout.loadings.T, expected.transform(data) @ w.T, atol=0.05
    )


@pytest.mark.parametrize("scale", [False, True])
def test_robust_clr_treats_zeros_as_missing(counts, scale):
    logs = np.log(np.where(counts > 0, counts, np.nan))
    logs -= np.nanmean(logs, axis=1, keepdims=True)
    expected = embed(logs, "ppca", transform=None, scale=scale)
    found = embed(counts, "ppca", transform="rclr", scale=scale)
    assert_allclose(found.coordinates, expected.coordinates, atol=1e-5)


def test_a_feature_known_in_three_samples_gets_no_wild_loading():
    _, data = draw(1)
    data[3:, 0] = np.nan
    lengths = np.linalg.norm(embed(data, "ppca", transform=None).loadings, axis=1)
    assert lengths[0] < lengths[1:].max()


@pytest.mark.parametrize("share", [0, 0.2])
def test_a_model_fitted_to_a_subset_places_every_sample(monkeypatch, share):
    data = masked(draw(0.5)[1], share)
    whole = embed(data, "ppca", transform=None, components=3)
    monkeypatch.setattr(factors, "MAX_FITTED", 200)
    part = embed(data, "ppca", transform=None, components=3)
    assert abs(np.corrcoef(whole.coordinates[:, 0], part.coordinates[:, 0])[0, 1]) > 0.98
    assert "200 random samples" in part.notes[0]


@pytest.mark.parametrize("transform", ["hellinger", "clr"])
def test_rare_features_that_share_a_sample_take_no_factor(transform):
    rng = np.random.default_rng(0)
    rates = np.exp(3 + 0.5 * rng.normal(size=(200, 3)) @ rng.normal(size=(3, 30)))
    rare = np.zeros((200, 120), int)
    rare[np.repeat([0, 1, 2], 40), np.arange(120)] = 5
    layout = embed(np.hstack([rng.poisson(rates), rare]), "fa", transform=transform, components=3)
    squares = layout.coordinates**2
    assert (squares.max(axis=0) / squares.sum(axis=0)).max() < 0.15
    assert not layout.loadings[30:].any()
    assert "30 features" in layout.notes[0]
