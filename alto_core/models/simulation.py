"""Count tables drawn from a known topic model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ..arguments import public
from ..display import Details, Printable
from ..errors import InputError, number
from ..tables.table import CountTable
from .model import TopicModel
from .settings import MAX_K

# Every cell is drawn, so time and memory follow samples × features.
MAX_CELLS = 25_000_000
_SWITCHING_TOPICS = 2


@dataclass(frozen=True, repr=False)
class Simulation(Printable):
    """A table, and the `truth` that it was drawn from: a topic for each community.

    With strain switching, `variants` has two more topics, in the order 1a, 1b, 2a, 2b, 3, 4, ...,
    and each community of `truth` is the mean of its variants. `perturbed` names the features in
    which the variants of community 1, and of community 2, differ.
    """

    table: CountTable
    truth: TopicModel
    variants: TopicModel | None = None
    perturbed: tuple[pd.Index, ...] = ()

    def _headline(self) -> str:
        return f"{self.table.size}, drawn from {self.truth.n_topics} topics"

    def _details(self) -> Details:
        return self.truth._details()


@public
def simulate(
    *,
    n_samples: int = 250,
    n_features: int = 1000,
    k: int = 5,
    depth: int = 10_000,
    alpha: float = 1.0,
    switched: int = 0,
    seed: int = 0,
) -> Simulation:
    """Draw a table from known topics, by LDA with Poisson depths.

    Parameters
    ----------
    n_samples : int, default 250
        The number of samples.
    n_features : int, default 1000
        The number of features.
    k : int, default 5
        The number of true topics.
    depth : int, default 10000
        The mean total of a sample.
    alpha : float, default 1.0
        The topics' share of each sample. The rest is background: a composition that is the sample's
        own, and tells nothing about any other.
    switched : int, default 0
        If above 0, the first two topics each have two variants that differ in this many features,
        and a sample holds one variant of each.
    seed : int, default 0
        The seed of the draw.

    Returns
    -------
    Simulation
        The `table`, and the `truth` that it was drawn from.

    Examples
    --------
    >>> import alto_core as alto
    >>> drawn = alto.simulate(n_samples=40, n_features=30, k=3)
    >>> drawn.table.counts.shape, drawn.truth.n_topics
    ((40, 30), 3)
    """
    _check(n_samples, n_features, k, depth, alpha, switched, seed)
    rng = np.random.default_rng(seed)
    samples = pd.Index([f"Sample {i + 1}" for i in range(n_samples)])
    features = pd.Index([f"Taxon {v + 1}" for v in range(n_features)])
    gamma = rng.dirichlet(np.full(k, 0.5), n_samples)
    beta = rng.dirichlet(np.full(n_features, 0.1), k)
    metadata = {"Main community": [f"Community {c + 1}" for c in gamma.argmax(axis=1)]}
    variants, perturbed = None, []
    if switched:
        memberships, topics = [], []
        for c in range(_SWITCHING_TOPICS):
            chosen = np.sort(rng.choice(n_features, switched, replace=False))
            pair = np.tile(beta[c], (2, 1))
            pair[:, chosen] = beta[c, chosen].sum() * rng.dirichlet(np.full(switched, 0.3), 2)
            held = rng.integers(2, size=n_samples)
            beta[c] = pair.mean(axis=0)
            topics.append(pair)
            memberships.append(gamma[:, [c]] * np.eye(2)[held])
            perturbed.append(features[chosen])
            metadata[f"Variant of community {c + 1}"] = [f"{c + 1}{'ab'[i]}" for i in held]
        variants = TopicModel(
            "Variants",
            np.hstack([*memberships, gamma[:, _SWITCHING_TOPICS:]]),
            np.vstack([*topics, beta[_SWITCHING_TOPICS:]]),
            samples,
            features,
        )
    shares = variants.gamma @ variants.beta if variants else gamma @ beta
    if alpha < 1:
        shares = alpha * shares + (1 - alpha) * rng.dirichlet(np.full(n_features, 0.5), n_samples)
    counts = rng.multinomial(rng.poisson(depth, n_samples), shares)
    table = CountTable(sparse.csr_array(counts), samples, features, pd.DataFrame(metadata, samples))
    truth = TopicModel("Truth", gamma, beta, samples, features)
    return Simulation(table, truth, variants, tuple(perturbed))


def _check(
    n_samples: int, n_features: int, k: int, depth: int, alpha: float, switched: int, seed: int
) -> None:
    number(n_samples, "The number of samples", int, 1, 1_000_000)
    number(n_features, "The number of features", int, 2, 100_000)
    number(k, "The number of topics", int, 1, MAX_K)
    number(depth, "The depth", int, 1, 10**9)
    number(switched, "The number of switched features (S)", int, 0, n_features)
    number(seed, "The seed", int, 0, 2**63 - 1)
    number(alpha, "The topics' share of a sample (alpha)", float, 0, 1)
    if int(n_samples) * int(max(n_features, k)) > MAX_CELLS:
        raise InputError(
            f"A simulation can have {MAX_CELLS:,} cells at most. Ask for fewer samples or features."
        )
    if switched and (switched < 2 or k < _SWITCHING_TOPICS):
        raise InputError("Strain switching needs at least two topics and two switched features.")
