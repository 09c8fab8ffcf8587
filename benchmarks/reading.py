"""Time and peak memory of read_counts, against pandas or anndata reading the same file.

    python benchmarks/reading.py [--scale 0.1]

Each reader runs in a process of its own. Times leave out imports; memory includes them.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

TIMED = """
import sys, time
from pathlib import Path
import anndata, pandas
from alto_core.readers.read import read_counts
path, start = sys.argv[1], time.perf_counter()
{}
peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
print(time.perf_counter() - start, int(peak) / 1024)
"""


def write_csv(path: Path, size: float, columns: int, density: float) -> None:
    """About `size` bytes, with quoted names as R writes them."""
    rng = np.random.default_rng(0)
    counts = rng.geometric(0.02, (50, columns)) * (rng.random((50, columns)) < density)
    lines = [",".join(map(str, row)) for row in counts]
    with path.open("w") as out:
        out.write('"sample",' + ",".join(f'"gene{j}"' for j in range(columns)) + "\n")
        for i in range(int(size / np.mean([len(line) + 10 for line in lines]))):
            out.write(f'"S{i}",{lines[i % 50]}\n')


def write_h5ad(path: Path, cells: int, genes: int = 20_000, per_cell: int = 500) -> None:
    rng = np.random.default_rng(0)
    gap = genes // per_cell
    indices = rng.integers(gap, size=(cells, per_cell), dtype=np.int32)
    indices += np.arange(per_cell, dtype=np.int32) * gap
    counts = rng.integers(1, 9, indices.size, dtype=np.int8).astype(np.float32)
    pointers = np.arange(cells + 1, dtype=np.int32) * per_cell
    matrix = sparse.csr_matrix((counts, indices.ravel(), pointers), shape=(cells, genes))
    obs = pd.DataFrame({"batch": rng.integers(9, size=cells)}, [f"cell{i}" for i in range(cells)])
    anndata.AnnData(matrix, obs).write_h5ad(path)


def measure(code: str, path: Path) -> tuple[float, float]:
    """The better of two runs, as seconds and peak MB."""
    command = [sys.executable, "-c", TIMED.format(code), str(path)]
    root = Path(__file__).resolve().parents[1]
    runs = [subprocess.check_output(command, text=True, cwd=root).split() for _ in range(2)]
    return min((float(seconds), float(peak)) for seconds, peak in runs)


def compare(name: str, path: Path, other: str) -> None:
    ours, theirs = measure("read_counts(path)", path), measure(other, path)
    print(
        f"{name}, {path.stat().st_size / 1e6:.0f} MB: {ours[0]:.2f} s and {ours[1]:.0f} MB; "
        f"{other.split('.')[0]} {theirs[0]:.2f} s and {theirs[1]:.0f} MB; "
        f"{ours[0] / theirs[0]:.2f}× the time"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="a fraction of the full sizes")
    scale = parser.parse_args().scale
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "counts"
        for columns, density in ((20_000, 0.05), (2_000, 0.2), (100, 0.9)):
            write_csv(path, 200e6 * scale, columns, density)
            name = f"CSV, {columns:,} columns, {density:.0%} non-zero"
            compare(name, path, "pandas.read_csv(path, index_col=0)")
        write_h5ad(path, int(100_000 * scale))
        compare(f"h5ad, {int(100_000 * scale):,} × 20,000", path, "anndata.read_h5ad(path)")


if __name__ == "__main__":
    main()
