"""Sets of samples, kept under ids short enough for a URL."""

import re
from collections.abc import Iterable

import numpy as np

from .analysis import Analysis
from .files import digest


def keep_samples(analysis: Analysis, rows: Iterable[int], *, lasting: bool = True) -> str:
    """Store a set of rows of the table, and return its id: "" for the empty set.

    Sets that are not `lasting` share 256 places, so visitors cannot fill the disk with them.
    """
    chosen = np.intersect1d(np.fromiter(rows, np.int64), np.arange(len(analysis.table.samples)))
    if not len(chosen):
        return ""
    id = digest(chosen)[:16]
    analysis.results[f"samples-{id if lasting else id[:2]}"] = {"rows": chosen}
    return id


def recall_samples(analysis: Analysis, id: str) -> np.ndarray | None:
    if not re.fullmatch("[0-9a-f]{16}", id):
        return None
    if lasting := analysis.results.get(f"samples-{id}"):
        return lasting["rows"]
    latest = analysis.results.get(f"samples-{id[:2]}")
    return latest["rows"] if latest and digest(latest["rows"])[:16] == id else None
