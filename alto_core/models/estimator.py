"""Alto's LDA solver behind scikit-learn's estimator interface."""

from dataclasses import asdict
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from ..errors import InputError, number
from ..readers.objects import as_table
from ..tables.table import CountTable
from .ensemble import Fitter
from .inference import infer_gamma
from .likelihood import log_likelihood
from .settings import MAX_K, FitSettings


class LDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Latent Dirichlet allocation by Alto's solver, as a scikit-learn transformer.

    On whole counts, `fit_transform` and `components_` are the `gamma` and `beta` that
    `fit_models` gives for the same K, priors and seed. Like scikit-learn's own LDA, and unlike
    `fit_models`, it also takes fractions and weighs them as counts. Scale proportions to a
    realistic depth first, or the priors will outweigh them.

    Parameters
    ----------
    n_components : int, default 10
        The number of topics, K, from 1 to 100.
    doc_topic_prior : float, default 0.1
        The Dirichlet prior on each sample's memberships: `gamma_prior` in `fit_models`.
    topic_word_prior : float, default 0.01
        The Dirichlet prior on each topic's composition: `beta_prior` in `fit_models`.
    n_init : int or None, default None
        The number of random starts: `starts` in `fit_models`. None lets the search decide.
    random_state : int, RandomState or None, default 0
        An integer is the `seed` of `fit_models`. Otherwise a seed is drawn from the given
        generator, or from NumPy's global one.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Each topic's composition, the largest topic first. The rows sum to 1, where those of
        scikit-learn's LDA are pseudo-counts.
    mean_membership_ : ndarray of shape (n_components,)
        The average membership of the training samples. A sample with no counts is given this.
    settings_ : FitSettings
        The priors, starts and seed of the fit.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `fit` was given a DataFrame whose column names are all text.

    Examples
    --------
    >>> import alto_core as alto
    >>> counts = alto.simulate(n_samples=40, n_features=30, k=3).table.counts
    >>> lda = alto.LDA(n_components=3, random_state=0)
    >>> lda.fit_transform(counts).shape
    (40, 3)
    >>> lda.components_.shape
    (3, 30)
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        doc_topic_prior: float = FitSettings.gamma_prior,
        topic_word_prior: float = FitSettings.beta_prior,
        n_init: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_components = n_components
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.n_init = n_init
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit the topics to `X`, a dense or sparse table of samples × features. `y` is ignored."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> np.ndarray:
        """Fit the topics to `X`, and return its memberships (samples × topics)."""
        k, settings = number(self.n_components, "n_components", int, 1, MAX_K), self._settings()
        counts = self._counts(X, reset=True)
        if not counts.nnz:
            raise InputError("Every value of X is zero. Pass a table that has counts.")
        # scikit-learn's conventions ask for fits to fractions and to a single sample or feature.
        model = Fitter(as_table(counts), settings, check=False).fit(k)
        self.settings_, self.components_ = settings, model.beta
        self.mean_membership_ = model.gamma.mean(axis=0)
        return model.gamma

    def transform(self, X: Any) -> np.ndarray:
        """The memberships (samples × topics) of `X` in the fitted topics. The rows sum to 1."""
        check_is_fitted(self)
        return self._memberships(self._counts(X, reset=False))

    def score(self, X: Any, y: object = None) -> float:
        """The held-out log-likelihood of `X` per count. Higher is better. `y` is ignored.

        A random half of each sample's counts gives its memberships, and the other half is scored.
        Scoring the counts that gave the memberships would always favour more topics. The halves
        depend on `X` alone. Features that had no counts in `fit` are left out.
        """
        check_is_fitted(self)
        seen = self._counts(X, reset=False)
        fractions, whole = np.modf(seen.data.astype(np.float64))
        half = np.random.default_rng(0).binomial(whole.astype(np.int64), 0.5) + fractions / 2
        held_out = sparse.csr_array((half, seen.indices, seen.indptr), shape=seen.shape)
        known = self.components_.any(axis=0)
        if not (scored := held_out[:, known]).data.any():
            raise InputError("X has too few counts on the fitted features to score. Add samples.")
        gamma = self._memberships(seen - held_out)
        return log_likelihood(scored, gamma, self.components_[:, known])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    @property
    def _n_features_out(self) -> int:
        """scikit-learn's `get_feature_names_out` makes this many names: lda0, lda1, ..."""
        return len(self.components_)

    def _settings(self) -> FitSettings:
        seed: Any = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = check_random_state(seed).randint(2**31 - 1)
        return FitSettings(
            gamma_prior=self.doc_topic_prior,
            beta_prior=self.topic_word_prior,
            starts=self.n_init,
            seed=seed,
        )

    def _counts(self, X: Any, *, reset: bool) -> sparse.csr_array:
        if isinstance(X, CountTable) or hasattr(X, "var_names"):
            raise InputError(
                "LDA takes an array, a sparse matrix or a DataFrame, as scikit-learn does. "
                "Pass alto.as_table(data).counts, or use fit_models."
            )
        values = validate_data(self, X, reset=reset, accept_sparse="csr")
        check_non_negative(values, "LDA")
        return as_table(values).counts

    def _memberships(self, counts: sparse.csr_array) -> np.ndarray:
        gamma = infer_gamma(counts, self.components_, **asdict(self.settings_))
        gamma[counts @ self.components_.any(axis=0) == 0] = self.mean_membership_
        return gamma
