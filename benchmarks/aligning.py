"""Time `align_topics` by each method: python benchmarks/aligning.py [REFERENCE_FOLDER].

A reference folder holds models.npz and summary.json, as those in tests/alignment/reference do.
"""

import importlib
import json
import sys
import timeit
from functools import partial
from pathlib import Path

import numpy as np

from alto_core import TopicModel, align_topics
from alto_core.alignment.settings import METHODS

# Samples, features and the largest K.
SIZES = [(2_179, 2_699, 18), (2_179, 2_699, 50), (100_000, 2_699, 20), (100_000, 20_000, 20)]


def nested_models(n_samples: int, n_features: int, k_max: int) -> list[TopicModel]:
    rng = np.random.default_rng(0)
    gamma = rng.dirichlet(np.full(k_max, 0.1), n_samples)
    beta = rng.dirichlet(np.full(n_features, 0.05), k_max)
    return merged_models(gamma, beta, rng)


def merged_models(
    gamma: np.ndarray, beta: np.ndarray, rng: np.random.Generator
) -> list[TopicModel]:
    """A model for each K up to that of `gamma` and `beta`, as a noisy merging of their topics."""
    models, k_max = [], len(beta)
    for k in range(1, k_max + 1):
        merge = 0.9 * np.eye(k)[np.arange(k_max) % k] + 0.1 * rng.dirichlet(np.ones(k), k_max)
        merge = merge[:, rng.permutation(k)]
        models.append(TopicModel(f"K{k}", gamma @ merge, (merge / merge.sum(axis=0)).T @ beta))
    return models


def saved_models(folder: Path) -> list[TopicModel]:
    names = json.loads((folder / "summary.json").read_text())["models"]
    with np.load(folder / "models.npz") as saved:
        return [TopicModel(m, saved[f"{m}.gamma"], saved[f"{m}.beta"]) for m in names]


def report(label: str, models: list[TopicModel]) -> None:
    runs = (timeit.repeat(partial(align_topics, models, m), number=1, repeat=3) for m in METHODS)
    print(f"| {label} |", *(f"{min(seconds):.3f} s |" for seconds in runs), flush=True)


def main() -> None:
    seconds = timeit.timeit(partial(importlib.import_module, "ot"), number=1)
    print(f"Best of three runs, after importing POT ({seconds:.1f} s).\n")
    print("| Models |", *(f"{method} |" for method in METHODS))
    print("|---" * (len(METHODS) + 1) + "|")
    for folder in map(Path, sys.argv[1:]):
        report(folder.name, saved_models(folder))
    for size in SIZES:
        report("{:,} × {:,}, K = 1-{}".format(*size), nested_models(*size))


if __name__ == "__main__":
    main()
