import tracemalloc
from concurrent.futures import CancelledError

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import optimize, sparse, special
from sklearn.decomposition import NMF

import alto_core as alto
from alto_core.models import sketch
from alto_core.models.ensemble import Fitter
from alto_core.models.inference import infer_gamma
from alto_core.models.settings import LOSSES, FitSettings
from alto_core.readers.objects import as_table

each_loss = pytest.mark.parametrize("loss", LOSSES)


def mixture(n=60, v=80, k=4, seed=0):
    rng = np.random.default_rng(seed)
    return rng.dirichlet(np.full(k, 0.4), n), rng.dirichlet(np.full(v, 0.15), k)


def table(kind, **shape):
    rng, rates = np.random.default_rng(1), np.matmul(*mixture(**shape))
    counts = rng.poisson(2000 * rates)
    return {
        "counts": counts,
        "shallow": rng.poisson(30 * rates),
        "uneven": rng.poisson(rates * rng.lognormal(7, 1.5, (len(rates), 1))),
        "proportions": counts / counts.sum(axis=1, keepdims=True),
        "intensities": 1e6 * rates * rng.lognormal(0, 0.3, rates.shape),
        "noise": rng.random(rates.shape),
    }[kind].astype(float)


def fit(x, k, loss, **more):
    return alto.fit_models(x, k, model="nmf", loss=loss, **more)[0]


def distance(x, fitted, loss):
    return ((x - fitted) ** 2).sum() if loss == "squared" else special.kl_div(x, fitted).sum()


def product(x, model, loss):
    """W H: gamma · beta, with the scale of each sample put back."""
    shares = model.gamma @ model.beta
    scales = (x * shares).sum(1) / (shares**2).sum(1) if loss == "squared" else x.sum(1)
    return scales[:, None] * shares


def assert_no_worse_than_scikit_learn(x, k, loss):
    options = {"solver": "mu", "beta_loss": "kullback-leibler"} if loss == "poisson" else {}
    other = NMF(k, random_state=0, **options)
    theirs = distance(x, other.fit_transform(x) @ other.components_, loss)
    # Where both find one optimum, they differ by their stopping rules.
    assert distance(x, product(x, fit(x, k, loss), loss), loss) <= theirs * (1 + 1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@each_loss
class TestAgainstScikitLearn:
    @pytest.mark.parametrize("k", [1, 2, 4, 7])
    @pytest.mark.parametrize(
        "kind", ["counts", "shallow", "uneven", "proportions", "intensities", "noise"]
    )
    def test_the_fit_is_no_worse(self, kind, k, loss):
        assert_no_worse_than_scikit_learn(table(kind), k, loss)

    def test_the_fit_is_no_worse_when_the_search_sees_few_samples(self, loss, monkeypatch):
        monkeypatch.setattr(sketch, "_SKETCH_CELLS", 1000)
        assert_no_worse_than_scikit_learn(table("uneven", n=1500), 4, loss)

    @pytest.mark.parametrize("k", [2, 5, 8])
    def test_the_fit_is_no_worse_on_breast_cancers(self, shared, k, loss):
        counts = alto.read_counts(shared / "tables/sbs96/breast21.txt").counts
        assert_no_worse_than_scikit_learn(counts.toarray().astype(float), k, loss)


@each_loss
def test_an_exact_factorisation_is_recovered(loss):
    gamma, beta = mixture()
    gamma[:4] = np.eye(4)
    model = fit(gamma @ beta * np.linspace(1, 5, 60)[:, None], 4, loss)
    order = (beta @ model.beta.T).argmax(axis=1)
    np.testing.assert_allclose(model.beta[order], beta, atol=2e-3)
    np.testing.assert_allclose(model.gamma[:, order], gamma, atol=1e-2)


def test_one_squared_topic_is_the_leading_singular_vector():
    x = table("uneven")
    leading = np.abs(np.linalg.svd(x)[2][0])
    np.testing.assert_allclose(fit(x, 1, "squared").beta[0], leading / leading.sum(), atol=1e-5)


@each_loss
@pytest.mark.parametrize("scale", [1e-60, 1e-9, 0.37, 1e9, 1e60])
def test_scale_changes_nothing(loss, scale):
    x = table("uneven")
    plain, scaled = fit(x, 5, loss), fit(x * scale, 5, loss)
    np.testing.assert_allclose(scaled.gamma, plain.gamma, atol=1e-6)
    np.testing.assert_allclose(scaled.beta, plain.beta, atol=1e-6)


@each_loss
def test_a_faint_sample_has_the_memberships_of_its_bright_twin(loss):
    x = table("counts")
    model = fit(np.vstack([x, 1e-30 * x[0]]), 4, loss)
    np.testing.assert_allclose(model.gamma[-1], model.gamma[0], atol=2e-3)


@each_loss
def test_a_model_depends_on_its_seed_and_restart_but_not_on_threads_or_other_ks(loss):
    x = table("noise")
    first, again = alto.fit_models(x, [3, 20, 20], model="nmf", loss=loss, threads=2)[1:]
    np.testing.assert_array_equal(fit(x, 20, loss, threads=1).beta, first.beta)
    assert not np.allclose(again.beta, first.beta, atol=1e-3)
    assert not np.allclose(fit(x, 20, loss, seed=1).beta, first.beta, atol=1e-3)


@each_loss
@settings(max_examples=60, deadline=None, derandomize=True)
@given(arrays(float, (6, 7), elements=st.sampled_from([0, 0, 1e-40, 1e-9, 0.5, 3, 1e9])))
def test_any_table_gives_shares_under_which_every_value_is_possible(loss, x):
    x[0, 0] = x[1, 1] = 1
    k = min(x.any(axis=0).sum(), x.any(axis=1).sum())
    for model in alto.fit_models(x, [1, 2, k], model="nmf", loss=loss, starts=2):
        assert ((model.gamma @ model.beta)[x > 0] > 0).all()
        assert model.set_aside == tuple(np.flatnonzero(~x.any(axis=1)))


@each_loss
def test_a_wide_sparse_table_is_never_made_dense(loss):
    x = sparse.random_array((4000, 4000), density=0.001, format="csr", rng=0)
    fit(np.eye(3), 2, loss)
    tracemalloc.start()
    fit(x, 2, loss, starts=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 4000


@each_loss
def test_a_checkpoint_stops_the_fit(loss):
    def stop():
        raise CancelledError

    with pytest.raises(CancelledError):
        Fitter(as_table(table("counts")), FitSettings("nmf", loss=loss)).fit(3, 0, stop)


def test_settings_that_a_model_does_not_use_make_no_difference():
    assert FitSettings("nmf", gamma_prior=5, beta_prior=None) == FitSettings("nmf")
    assert FitSettings("lda", loss="squared") == FitSettings()
    assert FitSettings("nmf", loss="squared") != FitSettings("nmf")
    with pytest.raises(alto.InputError, match="poisson, squared"):
        FitSettings("nmf", loss="frobenius")


def test_lda_names_both_ways_to_fit_fractions():
    x = table("proportions")
    with pytest.raises(alto.InputError, match=r'model="nmf".*prepare\(table, depth=10000\)'):
        alto.fit_models(x, 2)
    assert alto.fit_models(alto.prepare(x, depth=10000), 2)[0].n_topics == 2


@each_loss
def test_inferred_memberships_of_faint_exact_mixtures_are_their_own(loss):
    gamma, beta = mixture()
    x = sparse.csr_array(np.vstack([1e-9 * gamma @ beta, np.zeros(80)]))
    inferred = infer_gamma(x, beta, model="nmf", loss=loss)
    np.testing.assert_allclose(inferred, np.vstack([gamma, np.full(4, 0.25)]), atol=2e-3)


def test_inferred_squared_memberships_are_non_negative_least_squares():
    x, beta = table("intensities"), mixture()[1]
    weights = np.array([optimize.nnls(beta.T, row)[0] for row in x])
    inferred = infer_gamma(sparse.csr_array(x), beta, model="nmf", loss="squared")
    np.testing.assert_allclose(inferred, weights / weights.sum(1, keepdims=True), atol=1e-4)


@each_loss
@pytest.mark.parametrize(
    ("kind", "scale"), [("counts", 1), ("proportions", 1e-9), ("intensities", 1), ("counts", 1e20)]
)
def test_the_suggested_k_is_the_true_one(loss, kind, scale):
    x = table(kind) * scale
    models = alto.fit_models(x, range(1, 9), model="nmf", loss=loss)
    choice = alto.suggest_k(x, models, model="nmf", loss=loss)
    assert (choice.k, choice.verdict) == (4, "clear")


@each_loss
def test_fractions_without_topics_have_no_suggested_k(loss):
    x = table("noise")
    models = alto.fit_models(x, range(1, 7), model="nmf", loss=loss)
    assert alto.suggest_k(x, models, model="nmf", loss=loss).k is None
