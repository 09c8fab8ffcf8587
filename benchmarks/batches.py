"""How well a fit around batches recovers memberships: python benchmarks/batches.py [DATA].

With DATA, known factors are also put on the real blood cells, whose plain fit is then the truth.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import alto_core as alto
from alto_core.models.agreement import pair_topics

SEEDS, BATCHES = range(3), 3


def simulated(seed: int, spread: float) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """1,500 cells with five topics, in batches that differ in their mix of topics."""
    rng = np.random.default_rng(seed)
    beta = rng.dirichlet(np.ones(1000), 5)
    batch, mixes = np.arange(1500) % BATCHES, rng.dirichlet(np.full(5, 2.0), BATCHES)
    gamma = np.array([rng.dirichlet(1.5 * mixes[b] + 0.01) for b in batch])
    rates = rng.lognormal(0, spread, (BATCHES, 1000))[batch] * (gamma @ beta)
    counts = rng.poisson(2000 * rates / rates.sum(axis=1, keepdims=True))
    return sparse.csr_array(counts), batch, gamma


def thinned(
    counts: sparse.csr_array, gamma: np.ndarray, seed: int, spread: float
) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """Real cells dealt unevenly into batches, each of which loses its own share of every gene."""
    rng = np.random.default_rng(seed)
    odds = rng.dirichlet(np.full(BATCHES, 3.0), gamma.shape[1])[gamma.argmax(axis=1)]
    batch = (rng.random((len(odds), 1)) > odds.cumsum(axis=1)).sum(axis=1)
    kept = np.minimum(0.4 * rng.lognormal(0, spread, (BATCHES, counts.shape[1])), 1)
    cells = counts.tocoo(copy=True)
    cells.data = rng.binomial(cells.data.astype(int), kept[batch[cells.row], cells.col])
    return cells.tocsr(), batch, gamma


def compare(counts: sparse.csr_array, batch: np.ndarray, truth: np.ndarray) -> list[float]:
    plain = alto.as_table(counts)
    metadata = pd.DataFrame({"Run": batch.astype(str)}, plain.samples)
    table, found = (
        alto.CountTable(plain.counts, plain.samples, plain.features, metadata=metadata),
        [],
    )
    for column in ("", "Run"):
        start = time.process_time()
        (model,) = alto.fit_models(table, truth.shape[1], batch=column)
        found += [pair_topics(model.gamma, truth)[1], time.process_time() - start]
    return found


def main() -> None:
    warnings.simplefilter("ignore")
    compare(*simulated(0, 0))
    cases = {"Simulated": simulated}
    if len(sys.argv) > 1:
        cells = alto.read_counts(Path(sys.argv[1]) / "tables/single-cell-other/pbmc-facs.RData")
        gamma = alto.fit_models(cells, 4)[0].gamma
        cases["Blood cells"] = lambda seed, spread: thinned(cells.counts, gamma, seed, spread)
    for title, draw in cases.items():
        for spread in (0.7, 0):
            plain, before, around, after = np.mean([compare(*draw(s, spread)) for s in SEEDS], 0)
            print(f"| {title} | {spread} | {plain:.1%} | {around:.1%} | {after / before:.1f}× |")


if __name__ == "__main__":
    main()
