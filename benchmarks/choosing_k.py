"""How often `suggest_k` is right on simulated tables: python benchmarks/choosing_k.py [RUNS]."""

import sys

import numpy as np

from alto_core import fit_models, simulate, suggest_k

# Samples, and the topics' share of each.
ROWS = [(20, 1.0), (40, 1.0), (80, 0.6), (80, 0.0)]
# The rule was set on seeds under 100.
FIRST_SEED = 1000


def trial(n_samples: int, alpha: float, seed: int) -> tuple[bool, bool, bool]:
    """Whether the answer is right, whether it is called clear, and whether wrongly so."""
    rng = np.random.default_rng([seed, n_samples])
    k, n_features = int(rng.integers(3, 8)), int(rng.integers(100, 1001))
    table = simulate(n_samples=n_samples, n_features=n_features, k=k, alpha=alpha, seed=seed).table
    # The models only say which Ks there are to choose from.
    choice = suggest_k(table, fit_models(table, range(1, 11), starts=1))
    right = choice.k == k if alpha else choice.verdict == "no clear K"
    return right, choice.verdict == "clear", choice.verdict == "clear" and not right


def main(runs: int) -> None:
    print("| Samples | Background | Right | Called clear | Clear and wrong |\n" + "|---" * 5 + "|")
    for n_samples, alpha in ROWS:
        seeds = range(FIRST_SEED, FIRST_SEED + runs)
        shares = np.mean([trial(n_samples, alpha, seed) for seed in seeds], axis=0)
        cells = " | ".join(f"{share:.0%}" for share in shares)
        print(f"| {n_samples} | {1 - alpha:.0%} | {cells} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
