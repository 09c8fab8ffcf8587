"""Time `embed` by each method: python benchmarks/maps.py [COUNT_FILE ...] [--large] [--cold].

`--large` adds a simulated table of 100,000 samples × 20,000 features.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import timeit
from functools import partial

import numpy as np
from scipy import sparse

import alto_core as alto
from alto_core.maps.settings import METHODS
from alto_core.maps.warm import warm
from alto_core.readers.objects import as_table

CASES = [(method, "hellinger") for method in METHODS] + [("pca", "clr"), ("ppca", "rclr")]


def communities(n: int, v: int, depth: int) -> alto.CountTable:
    """Samples of `depth` counts, each a mixture of two of twelve topics."""
    rng = np.random.default_rng(0)
    draws = np.stack([rng.choice(v, 100_000, p=p) for p in rng.dirichlet(np.full(v, 0.02), 12)])
    blocks = []
    for rows in np.array_split(np.arange(n), 20):
        shape = len(rows), depth
        first, second = rng.integers(0, 12, (2, len(rows), 1))
        topics = np.where(rng.random(shape) < rng.random((len(rows), 1)), first, second)
        features = draws[topics, rng.integers(0, draws.shape[1], shape)].ravel()
        cells = np.repeat(np.arange(len(rows)), depth), features
        blocks.append(sparse.csr_array((np.ones(len(features)), cells), shape=(len(rows), v)))
    return as_table(sparse.vstack(blocks))


def report(label: str, table: alto.CountTable, repeat: int) -> None:
    print(f"| {label}, {table.counts.nnz:,} non-zeros |", end="")
    for method, transform in CASES:
        run = partial(alto.embed, table, method, transform=transform)
        print(f" {min(timeit.repeat(run, number=1, repeat=repeat)):.3f} s |", end="", flush=True)
    print()


def start_up() -> None:
    """Time a new process's first UMAP, with numba's cache empty and then full."""
    command = [sys.executable, "-c", "from alto_core.maps.warm import warm; warm()"]
    with tempfile.TemporaryDirectory() as cache:
        run = partial(
            subprocess.run, command, check=True, env=os.environ | {"NUMBA_CACHE_DIR": cache}
        )
        cold, again = timeit.repeat(run, number=1, repeat=2)
    print(f"\nFirst UMAP in a new process: {cold:.1f} s cold, {again:.1f} s warm.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--cold", action="store_true", help="also time compiling UMAP")
    arguments = parser.parse_args()
    warm()
    print("| Table |", *(f"{METHODS[method]}, {transform} |" for method, transform in CASES))
    print("|---" * (len(CASES) + 1) + "|")
    for file in arguments.files:
        report(file, alto.read_counts(file), repeat=2)
    report("2,000 × 3,000", communities(2000, 3000, 200), repeat=2)
    if arguments.large:
        report("100,000 × 20,000", communities(100_000, 20_000, 700), repeat=1)
    if arguments.cold:
        start_up()


if __name__ == "__main__":
    main()
