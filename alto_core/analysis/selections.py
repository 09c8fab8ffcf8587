"""Sets of samples, kept under ids short enough for a URL."""

import re
from collections.abc import Iterable

import numpy as np

from .analysis import Analysis
from .files import digest


def keep_samples(analysis: Analysis, rows: Iterable[int]) -> str:
    """Store a set of rows of the table, and return its id: "" for the empty set."""
    chosen = np.intersect1d(np.fromiter(rows, np.int64), np.arange(len(analysis.table.samples)))
    if not len(chosen):
        return ""
    id = digest(chosen)[:16]
    analysis.results[f"samples-{id}"] = {"rows": chosen}
    return id


def recall_samples(analysis: Analysis, id: str) -> np.ndarray | None:
    if re.fullmatch("[0-9a-f]{16}", id) and f"samples-{id}" in analysis.results:
        return analysis.results[f"samples-{id}"]["rows"]
    return None
