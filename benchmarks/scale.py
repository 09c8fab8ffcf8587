"""Fit K = 1-20 to 5 and to 50 million non-zero cells: python benchmarks/scale.py [--save FOLDER].

Each size runs `alto fit` on an .h5ad file in a process of its own, so time and peak memory
include reading and saving.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from tables import large


def write(n: int, path: Path, **shape: int) -> int:
    counts, rng = large(n, **shape), np.random.default_rng(0)
    columns = {"donor": rng.choice(list("ABCDEFGH"), n), "age": rng.uniform(20, 80, n)}
    cells = pd.DataFrame(columns, [f"cell{i}" for i in range(n)])
    genes = pd.DataFrame(index=[f"gene{v}" for v in range(counts.shape[1])])
    anndata.AnnData(counts.astype(np.float32), cells, genes).write_h5ad(path)
    return counts.nnz


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", type=Path, help="keep the tables and analyses here")
    with tempfile.TemporaryDirectory() as scratch:
        folder = parser.parse_args().save or Path(scratch)
        for n in (10_000, 100_000):
            cells = write(n, source := folder / f"{n}.h5ad")
            alto = Path(sys.executable).with_name("alto")
            start = time.perf_counter()
            command = [alto, "fit", source, "--k=1-20", f"--out={source.with_suffix('.alto')}"]
            with subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as fit:
                _, status, usage = os.wait4(fit.pid, 0)
            seconds = time.perf_counter() - start
            assert status == 0
            print(
                f"{n:,} samples, {cells:,} cells: {seconds:.1f} s, {usage.ru_maxrss / 2**20:.2f} GB"
            )


if __name__ == "__main__":
    main()
