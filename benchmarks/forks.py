"""What `explain_fork` finds in simulated tables: python benchmarks/forks.py [RUNS]."""

import sys

import numpy as np
import pandas as pd
from scipy import sparse

from alto_core import CountTable, align_topics, explain_fork, find_forks, fit_models, simulate
from alto_core.insight.forks import DEPTH, Fork

FIRST_SEED = 1000


def study(seed: int, *, bias: float = 0, contaminant: int = 0, repeats: int = 1) -> CountTable:
    """Three communities in 120 samples of uneven depth, with a batch and two idle columns.

    `bias` is the spread of the log factor by which the second batch scales each feature.
    `contaminant` reads are added to every sample. A subject gives `repeats` samples, in one batch.
    """
    truth = simulate(n_samples=120 // repeats, n_features=200, k=3, seed=seed).truth
    rng = np.random.default_rng([seed, 1])
    subject = np.repeat(np.arange(120 // repeats), repeats)
    batch, arm = rng.integers(2, size=(2, 120 // repeats))[:, subject]
    shares = truth.gamma[subject] @ truth.beta * np.exp(np.outer(batch, rng.normal(0, bias, 200)))
    depths = rng.lognormal(np.log(5000), 1, 120).astype(int) + 1
    counts = rng.multinomial(depths, shares / shares.sum(axis=1, keepdims=True))
    counts += rng.multinomial(contaminant, rng.dirichlet(np.full(200, 0.1)), 120)
    samples = pd.Index([f"Sample {i + 1}" for i in range(120)])
    columns = {"Subject": subject, "Batch": batch, "Arm": arm, "Age": rng.normal(40, 9, 120)}
    return CountTable(
        sparse.csr_array(counts), samples, truth.features, pd.DataFrame(columns, samples)
    )


def explain_all(table: CountTable, ks: range) -> list[Fork]:
    alignment = align_topics(fit_models(table, ks, threads=1))
    return [explain_fork(table, alignment, m, k) for m, k in find_forks(alignment)]


def switching(switched: int, seed: int) -> dict[str, float]:
    """Judge the forks from K = 5 to 7, where the two communities' variants should part."""
    made = simulate(switched=switched, seed=seed)
    forks = explain_all(made.table, range(5, 8))
    named, right = [], []
    for c, perturbed in enumerate(made.perturbed, 1):
        for fork in forks:
            if f"goes with Variant of community {c}," in fork.sentence:
                named.append(c)
                right.append(fork.features["feature"].drop_duplicates().isin(perturbed).mean())
    return {"variants named": len(set(named)) / 2, "features": np.mean(right) if right else np.nan}


def main(runs: int) -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + runs)
    print("| Switched features | Communities whose fork is found | Named features perturbed |")
    print("|---|---|---|")
    for switched in (30, 60, 130, 230):
        means = pd.DataFrame(switching(switched, seed) for seed in seeds).mean()
        print(f"| {switched} | {means.iloc[0]:.0%} | {means.iloc[1]:.0%} |", flush=True)
    print("\n| Planted | Tables that blame the batch | depth | Forks with any finding |")
    print("|---|---|---|---|")
    for name, options in {
        "Batch, bias 1": {"bias": 1},
        "Batch, bias 0.5": {"bias": 0.5},
        "Batch, bias 0.25": {"bias": 0.25},
        "300 contaminant reads": {"contaminant": 300},
        "Nothing": {},
        "Nothing, six samples a subject": {"repeats": 6},
    }.items():
        tables = [explain_all(study(seed, **options), range(1, 7)) for seed in seeds]
        cells = [
            f"{np.mean([any(fork.technical == cause for fork in forks) for forks in tables]):.0%}"
            for cause in ("Batch", DEPTH)
        ]
        found = [fork.columns["found"].any() for forks in tables for fork in forks]
        print(f"| {name} | {' | '.join(cells)} | {sum(found)} of {len(found)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50)
