"""The tables that fitters are compared on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

import alto_core as alto

HELD_OUT = 0.2


@dataclass(frozen=True)
class Case:
    """Fit `train` at each of `ks`, and score `test`. Both have the same samples and features."""

    title: str
    train: sparse.csr_array
    test: sparse.csr_array
    ks: tuple[int, ...]


def load(name: str, data: Path) -> Case:
    if name == "vaginal":
        counts = alto.read_counts(data / "studies/vaginal/counts.csv.gz").counts
        return Case("Vaginal study", counts, counts, tuple(range(1, 19)))
    if name == "blood":
        counts = alto.read_counts(data / "tables/single-cell-other/pbmc-facs.RData").counts
        return _split("Blood cells", counts, (6, 12))
    if name == "text":
        return _split("Text-like", text_like(), (5, 10, 20))
    if name == "five-topics":
        return _split("Five topics", alto.simulate(seed=100).table.counts, tuple(range(2, 11)))
    counts = alto.read_counts(data / "tables/mothur/mice.shared").counts
    return _split("Mouse gut", counts, (4, 8, 12))


def text_like(seed: int = 100) -> sparse.csr_array:
    """4,000 documents of about 80 words, from ten topics over a Zipf vocabulary of 5,000."""
    rng = np.random.default_rng(seed)
    zipf = 1 / np.arange(10, 5010)
    beta = rng.dirichlet(500 * zipf / zipf.sum(), 10)
    gamma = rng.dirichlet(np.full(10, 0.2), 4000)
    return sparse.csr_array(rng.multinomial(rng.poisson(80, 4000), gamma @ beta))


def large(n_samples: int, features: int = 20_000, depth: int = 680) -> sparse.csr_array:
    """Like single cells, with twelve topics. By default each sample has 500 non-zero cells."""
    rng = np.random.default_rng(0)
    zipf = 1 / np.arange(30, features + 30)
    beta = rng.dirichlet(3000 * zipf / zipf.sum(), 12)
    pools = np.array([rng.choice(features, 2**18, p=topic) for topic in beta], np.int32)
    blocks = []
    for start in range(0, n_samples, 2000):
        n = min(2000, n_samples - start)
        sizes = rng.multinomial(depth, rng.dirichlet(np.full(12, 0.2), n))
        topics = np.repeat(np.tile(np.arange(12), n), sizes.ravel())
        words = pools[topics, rng.integers(2**18, size=len(topics))]
        cells = (np.repeat(np.arange(n, dtype=np.int32), depth), words)
        blocks.append(sparse.csr_array((np.ones(len(words), np.int32), cells), shape=(n, features)))
    return sparse.vstack(blocks, format="csr")


def _split(title: str, counts: sparse.csr_array, ks: tuple[int, ...]) -> Case:
    """Hold out a fifth of the counts. That compares fitters at one K; it would not choose K."""
    test = counts.astype(np.int64)
    test.data = np.random.default_rng(0).binomial(test.data, HELD_OUT)
    train = counts.astype(np.int64) - test
    rows, columns = train.sum(axis=1) > 0, train.sum(axis=0) > 0
    train, test = train[rows][:, columns], test[rows][:, columns]
    test.eliminate_zeros()
    return Case(title, train, test, ks)
