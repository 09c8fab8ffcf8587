"""Number the samples by subject, for methods that must keep a subject's samples together."""

import numpy as np
import pandas as pd

from ..errors import InputError
from ..tables.table import CountTable
from ..tables.wording import listed


def subject_codes(table: CountTable, subject: str) -> np.ndarray:
    """A number for each sample, shared by those that agree in the metadata column `subject`.

    A sample without a value is a subject of its own, and so is every sample if `subject` is "".
    """
    own = np.arange(len(table.samples))
    if not subject:
        return own
    if table.metadata is None or subject not in table.metadata:
        known = "" if table.metadata is None else f" It has {listed(list(table.metadata))}."
        raise InputError(f"The metadata has no column {subject!r}.{known}")
    codes = pd.factorize(table.metadata[subject])[0]
    return np.where(codes < 0, len(own) + own, codes)


def count_subjects(table: CountTable, subject: str) -> int:
    """How many subjects have a sample with counts."""
    return len(np.unique(subject_codes(table, subject)[table.depths > 0]))
