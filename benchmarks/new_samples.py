"""How closely projection recovers memberships: `python benchmarks/new_samples.py [FILES]`.

With FILES, that table's own samples are also projected onto its models, whole and with
some features removed.
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

import alto_core as alto

SEEDS = range(1000, 1010)
FITS = {
    "LDA": {},
    "Poisson NMF": {"model": "nmf"},
    "Squared NMF": {"model": "nmf", "loss": "squared"},
}
# The number of new samples, and which features their table keeps.
LACKING: dict[str, tuple[int, Callable[..., np.ndarray]]] = {
    "A random fifth of the features": (100, lambda x, rng: rng.random(x.shape[1]) < 0.2),
    "The 500 commonest": (100, lambda x, _: (-x.sum()).rank(method="first").to_numpy() <= 500),
    "Those in 10% of its samples": (100, lambda x, _: (x > 0).mean().to_numpy() >= 0.1),
    "Those seen in its 100 samples": (100, lambda x, _: x.any().to_numpy()),
    "Those seen in its one sample": (1, lambda x, _: x.any().to_numpy()),
}


def errors(seed: int, settings: dict[str, str]) -> list[float]:
    made = alto.simulate(n_samples=300, seed=seed)
    counts = pd.DataFrame(made.table.counts.toarray(), made.table.samples, made.table.features)
    model = alto.fit_models(counts[:200], 5, **settings)[0]  # type: ignore[arg-type]
    _, order = linear_sum_assignment(made.truth.beta @ model.beta.T, maximize=True)
    truth = made.truth.gamma
    return [
        abs(alto.project(model, counts[:200]) - model.gamma).max(),
        abs(model.gamma[:, order] - truth[:200]).mean(),
        abs(alto.project(model, counts[200:])[:, order] - truth[200:]).mean(),
    ]


def main() -> None:
    print("| Fit | Largest change | Error, fitted | Error, new |\n|---|---|---|---|")
    for name, settings in FITS.items():
        change, fitted, new = np.array([errors(seed, settings) for seed in SEEDS]).T
        print(f"| {name} | {change.max():.4f} | {fitted.mean():.4f} | {new.mean():.4f} |")
    if sys.argv[1:]:
        table = alto.read_counts(sys.argv[1:])
        print("\n| Fit | K | Median | 99th percentile | Largest |\n|---|---|---|---|---|")
        for name, settings in FITS.items():
            for model in alto.fit_models(table, [7, 18], **settings):  # type: ignore[arg-type]
                change = abs(alto.project(model, table) - model.gamma).max(axis=1)
                cells = " | ".join(f"{q:.1g}" for q in np.nanquantile(change, [0.5, 0.99, 1]))
                print(f"| {name} | {model.n_topics} | {cells} |")
        lacking(table)


def lacking(table: alto.CountTable) -> None:
    """The share of a sample that moves to other topics when a new table lacks features."""
    model = alto.fit_models(table, 6)[0]
    print("\n| The new table has | Taken as not measured | Moved, as zeros | Moved |")
    print("|---|---|---|---|")
    for name, (size, keep) in LACKING.items():
        runs = []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            rows = rng.permutation(len(table.samples))[:size]
            whole = pd.DataFrame(table.counts[rows].toarray(), columns=table.features)
            kept = keep(whole, rng)
            found, right = alto.place_samples(model, whole.loc[:, kept]), alto.project(model, whole)
            both = alto.project(model, whole * kept), found.gamma
            runs.append([found.unmeasured, *(np.nanmean(abs(g - right).sum(1)) / 2 for g in both)])
        times, zeros, moved = np.mean(runs, axis=0)
        print(f"| {name} | {times * len(runs):.0f} of {len(runs)} | {zeros:.1%} | {moved:.1%} |")


if __name__ == "__main__":
    main()
