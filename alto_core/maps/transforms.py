"""Turn a table, a model or an array into the transformed values that a map is drawn from."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from ..models.model import TopicModel
from ..readers.objects import as_table
from ..tables.matrices import sums
from ..tables.table import CountTable
from .settings import MapSettings
from .source import Source
from .values import Values, by_row, reciprocal, with_data

# Log-normalisation brings each sample to this total, as is usual for single cells.
LOG_TOTAL = 10_000
# The methods that model unknown values.
ALLOW_MISSING = ("ppca", "fa")


def prepare(data: Any, settings: MapSettings) -> tuple[Source, np.ndarray, list[str]]:
    """The samples that are not empty, a mask of those samples, and notes."""
    transform = settings.relevant().get("transform", "proportions")
    allow_missing = settings.method in ALLOW_MISSING
    notes = []
    if isinstance(data, TopicModel):
        matrix, missing = sparse.csr_array(data.gamma), False
        used = ~np.isin(np.arange(len(data.gamma)), data.set_aside)
    elif transform is None and not isinstance(data, CountTable):
        matrix, missing = _as_given(data, allow_missing)
        used = np.diff(matrix.indptr) > 0 if missing else np.ones(matrix.shape[0], bool)
    else:
        matrix, missing = as_table(data).counts, False
        used = np.diff(matrix.indptr) > 0
    if not used.any():
        raise InputError("Every sample is empty, so there is nothing to map.")
    if not used.all():
        matrix = matrix[used]
        notes.append(f"Empty samples ({(~used).sum():,}) are drawn at the centre of the map.")
    if transform == "rclr" and matrix.nnz < matrix.shape[0] * matrix.shape[1]:
        missing = allow_missing
        if not allow_missing:
            notes.append(
                "Zeros are set to their sample's mean. Probabilistic PCA treats them as missing."
            )
    if transform == "proportions":
        notes.append("Bray–Curtis compares proportions, with no other transform or scaling.")
    added = (settings.pseudocount or _pseudocount(matrix)) if transform == "clr" else 0
    source = Source(
        matrix, lambda part: replace(transformed(part, transform, added), missing=missing)
    )
    if settings.relevant().get("scale"):
        variances = source.whole().variances
        source = source.then(lambda values: values.standardised(variances))
    return source, used, notes


def _pseudocount(counts: sparse.csr_array) -> float:
    return max(float(counts.data.min()) / 2, float(np.finfo(float).tiny))


def transformed(counts: sparse.csr_array, transform: str | None, added: float) -> Values:
    """Transform a table that has no stored zeros and no empty sample, into float64.

    `added` is the pseudocount of "clr".
    """
    if transform not in (None, "clr", "rclr"):
        return Values.of(with_data(counts, _of_proportions(counts, transform)))
    counts = with_data(counts, counts.data.astype(np.float64, copy=False))
    if transform is None:
        return Values.of(counts)
    if transform == "clr":
        # Subtracting log(pseudocount) from every cell keeps the matrix sparse. It does not change
        # the result, because each sample's mean is subtracted too.
        logs = with_data(counts, np.log(counts.data + added) - np.log(added))
        return replace(Values.of(logs), offsets=-logs.sum(axis=1) / counts.shape[1])
    data = np.log(counts.data)
    data -= by_row(counts, with_data(counts, data).sum(axis=1) / np.diff(counts.indptr))
    # A cell that equals its sample's mean must be exactly zero, or scaling would magnify its
    # rounding error.
    data[np.abs(data) < 1e-12] = 0
    return Values.of(with_data(counts, data))


def _of_proportions(counts: sparse.csr_array, transform: str) -> np.ndarray:
    """The stored cells under a transform of proportions, made without a second copy of them."""
    data = by_row(counts, reciprocal(sums(counts, axis=1)))
    data *= counts.data
    if transform == "hellinger":
        np.sqrt(data, out=data)
    elif transform == "log":
        data *= LOG_TOTAL
        np.log1p(data, out=data)
    return data


def _as_given(data: Any, allow_missing: bool) -> tuple[sparse.csr_array, bool]:
    """Real numbers as CSR, and whether any are missing. If so, just the known ones are stored."""
    if not isinstance(data, pd.DataFrame) and hasattr(data, "obs"):
        data = data.X
    if isinstance(data, pd.DataFrame):
        for name, dtype in data.dtypes.items():
            if not pd.api.types.is_numeric_dtype(dtype):
                raise InputError(f"Column {name!r} is not numeric. Leave it out of the map.")
        data = data.to_numpy(dtype=np.float64, na_value=np.nan)
    try:
        data = data if sparse.issparse(data) else np.asarray(data, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("A map needs a table of numbers, with samples in rows.") from None
    if data.ndim != 2 or 0 in data.shape:
        raise InputError(f"A map needs a samples × features table, not shape {data.shape}.")
    matrix = sparse.csr_array(data, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    # Beyond this, sums of squares overflow.
    if (np.abs(matrix.data) > 1e100).any():
        raise InputError("The table holds infinite or enormous values. Replace or rescale them.")
    if not np.isnan(matrix.data).any():
        return matrix, False
    if not allow_missing or sparse.issparse(data):
        raise InputError(
            "The table has missing values. Fill them in, or pass a dense table to method 'ppca'."
        )
    known = ~np.isnan(data)
    return with_data(sparse.csr_array(known), data[known]), True
