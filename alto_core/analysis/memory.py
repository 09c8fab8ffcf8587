"""Estimate how much memory a run needs, before it starts."""

from joblib import cpu_count

from ..errors import InputError
from .analysis import Analysis
from .memory_limit import GB

# The memory of a worker and a web process before either has read a table.
_PROGRAM_BYTES = 0.5 * GB
# The sketch that is searched seldom keeps more samples than this.
_SEARCHED_SAMPLES = 100_000
_LESS_MEMORY = (
    "Under “Filter and prepare”, keep fewer features or samples, or raise the minimum prevalence; "
    "or lower the largest K."
)


def needed(analysis: Analysis) -> float:
    """Bytes for the worker that fits the models, and the page that then shows them."""
    counts, ks = analysis.table.counts, analysis.plan.ks
    (n, v), largest = counts.shape, max(ks, default=0)
    # The table in the worker and in the page, and the kernels' copy of its values.
    table = 2 * (counts.data.nbytes + counts.indices.nbytes) + 4 * counts.nnz
    # A search holds two solvers with some extra topics and the best few optima, all in float32.
    searched = v + min(n, _SEARCHED_SAMPLES)
    # The last run holds one solver, and its result in float64.
    fit = (24 * (largest + 24) + 56 * largest) * searched + (256 + 36 * largest) * (n + v)
    # The models, a copy of their topics for aligning, and matrices of all topics by all topics.
    models = 8 * (n + 2 * v) * sum(ks) + 48 * sum(ks) ** 2
    # Cross-validation holds each fold's part of a few million cells at most.
    folds = 100 * min(counts.nnz, 3_000_000)
    return _PROGRAM_BYTES + table + folds + min(cpu_count(), len(ks)) * fit + models


def check_memory(analysis: Analysis, limit: float, advice: str = _LESS_MEMORY) -> None:
    if (size := needed(analysis)) > limit:
        raise InputError(
            f"This fit would need about {size / GB:.1f} GB of memory, and the limit here is "
            f"{limit / GB:.1f} GB. {advice}"
        )
