"""How near a pass is to one core's limits, and whether it vectorises: python benchmarks/kernel.py.

Arithmetic peak and memory bandwidth are measured here too, by the plainest loops that reach them.
"""

import re
import timeit

import numpy as np
from numba import njit
from tables import large

import alto_core as alto
from alto_core.models import kernels
from alto_core.models.em import EMSolver
from alto_core.models.ensemble import Fitter
from alto_core.models.settings import FitSettings
from alto_core.models.simd import load, store
from alto_core.readers.objects import as_table


@njit(fastmath=True)
def multiply_add(rows, repeats, width):
    value, factor = load(rows, 0, width), rows[1, 0]
    for _ in range(repeats):
        value = value * factor + factor
    store(rows, 0, value)


@njit(fastmath=True)
def read_all(values):
    return values.sum()


def best(work) -> float:
    work()
    return min(timeit.repeat(work, number=1, repeat=7))


def main() -> None:
    # 256 lanes are enough independent registers to keep every multiplier busy.
    rows, width = np.full((2, 256), 0.5, np.float32), (0,) * 256
    peak = 2 * 256 * 10**7 / best(lambda: multiply_add(rows, 10**7, width)) / 1e9
    values = np.ones(2**27, np.float32)
    bandwidth = values.nbytes / best(lambda: read_all(values)) / 1e9
    print(f"One core: {peak:.0f} GFLOP/s, {bandwidth:.0f} GB/s from memory")
    for title, table in (
        ("250 × 1,000", alto.simulate().table),
        ("20,000 × 20,000", as_table(large(20_000))),
    ):
        counts = Fitter(table, FitSettings()).counts
        for k in (8, 16, 32):
            beta = np.random.default_rng(0).dirichlet(np.ones(counts.shape[1]), k)
            em = EMSolver(counts, beta, gamma_prior=0.1, beta_prior=0.01, checkpoint=lambda: None)
            ns = best(lambda em=em: em.advance(10)) / 10 / counts.nnz * 1e9
            # Each cell takes three multiply-adds a topic, and streams its index and its count.
            print(
                f"{title}, K = {k}: {ns:.2f} ns a cell, {6 * k / ns / peak:.0%} of peak, "
                f"{8 / ns / bandwidth:.0%} of memory bandwidth, {12 * k / ns:.0f} GB/s from cache"
            )
    # A cached kernel keeps no assembly, so this one is compiled afresh.
    fresh = njit(fastmath=True, error_model="numpy")(kernels.run_em.py_func)
    fresh.compile(next(s for s in kernels.run_em.signatures if len(s[-1]) == 16))
    assembly = fresh.inspect_asm(fresh.signatures[0])
    packed = re.findall(r"\bv?(?:fmadd\d+|mul|add|div)ps\b.*%([xyz]mm)", assembly)
    print("Packed float instructions at K = 16:", {r: packed.count(r) for r in sorted(set(packed))})


if __name__ == "__main__":
    main()
