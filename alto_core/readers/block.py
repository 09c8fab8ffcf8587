"""The `Block` that every format is read into, and the checks that make it a CountTable."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from ..tables import ids, limits
from ..tables.lineage import with_ranks
from ..tables.logarithms import LOGARITHMS, are_logarithms, sparse_rows
from ..tables.metadata.dates import gene_date_notes
from ..tables.metadata.frames import tidy, type_metadata
from ..tables.preview import Preview
from ..tables.wording import MEASUREMENTS, counted, listed, quoted, remedy
from .vocabulary import are_measurements


@dataclass(frozen=True)
class Request:
    """The user's reading options, and what is known from the other files.

    `companions` are the metadata and taxonomy tables, each with its role if that is known, and
    `known` holds their IDs. `is_counts` says that the user gave this file the role of counts.
    `is_one_sample` says that it is one of several files, of one sample each, to be merged.
    """

    samples_in: str | None = None
    part: str | None = None
    as_metadata: tuple[str, ...] = ()
    as_features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    header: int | None = None
    companions: tuple[tuple[str, pd.DataFrame], ...] = ()
    known: frozenset[str] = frozenset()
    is_counts: bool = False
    is_one_sample: bool = False


@dataclass(frozen=True, eq=False)
class Block:
    """A sparse matrix with its names and annotations, oriented as in its file.

    `rows` or `columns` is None if the file has no such names. `row_data` and `column_data` line up
    with them by position. `samples_in` is set if the format fixes the orientation, or once a layout
    has been applied, which also gives the block its preview, `sheet`. `part` is the one of the
    file's `parts` that was read. `moved` names the lines that might have been counts but were taken
    as metadata or taxonomy. `embeddings` are frames of coordinates, by sample ID. If the counts
    are of words, `documents` has each row's text, and `text` and `text_columns` are as in
    `Reading`.
    """

    values: Any
    rows: pd.Index | None
    columns: pd.Index | None
    format: str
    samples_in: str | None = None
    row_data: pd.DataFrame | None = None
    column_data: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    part: str | None = None
    parts: tuple[str, ...] = ()
    moved: tuple[str, ...] = ()
    can_flip: bool = False
    sheet: Preview | None = None
    embeddings: dict[str, pd.DataFrame] = field(default_factory=dict)
    documents: Sequence[str] | None = None
    text: str | None = None
    text_columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        limits.check_shape(self.values.shape, self.values.nnz)
        for names, size in zip((self.rows, self.columns), self.values.shape, strict=True):
            if names is not None and len(names) != size:
                raise InputError(
                    f"There are {len(names):,} names for a side of the matrix that has {size:,} "
                    "entries. Bring the names and the matrix from the same run."
                )


def choose(part: str | None, parts: Sequence[str]) -> str | None:
    """The user's `part`, checked against those that the file has."""
    if part is not None and part not in parts:
        advice = f"Choose from {listed(parts, 20)}." if parts else "Leave the part option out."
        raise InputError(f"There is no part called {quoted(part)}. {advice}")
    return part


def transposed(block: Block) -> Block:
    return replace(
        block,
        values=block.values.T,
        rows=block.columns,
        columns=block.rows,
        row_data=block.column_data,
        column_data=block.row_data,
    )


def keep(block: Block, rows: np.ndarray) -> Block:
    """The block with only the rows in a mask."""
    if rows.all():
        return block
    values = block.values if block.values.format in ("csr", "csc") else block.values.tocsr()
    return replace(
        block,
        values=values[np.flatnonzero(rows)],
        rows=None if block.rows is None else block.rows[rows],
        row_data=None if block.row_data is None else block.row_data[rows],
    )


def table_fields(block: Block) -> dict[str, Any]:
    """The fields of a CountTable, from a block with samples in rows.

    The IDs and counts are checked, and the metadata columns are given types.
    """
    counts = sparse.csr_array(block.values)
    if 0 in counts.shape:
        raise InputError("The table holds no counts. It needs at least one sample and one feature.")
    notes = list(block.notes)
    samples = _named(block.rows, "Sample", counts.shape[0], notes)
    features = _named(block.columns, "Feature", counts.shape[1], notes)
    if not samples.is_unique:
        raise InputError(
            f"Sample IDs are repeated: {listed(samples[samples.duplicated()].unique())}. "
            "Give each sample its own ID, or add the repeats together."
        )
    is_text = block.documents is not None
    channels = None if is_text else ids.as_channels(features)
    if channels is not None and not channels.equals(features):
        notes.append(f"Mutation channels such as {quoted(features[0])} became {channels[0]}.")
        features = channels
    if not features.is_unique:
        repeats = features[features.duplicated()].unique()
        notes.append(f"Repeated feature IDs were kept apart with a suffix: {listed(repeats)}.")
        features = ids.distinct(features)
    if are_measurements(features) and not is_text:
        notes.append(MEASUREMENTS)
    counts = _checked(counts, samples, features)
    if LOGARITHMS not in notes and are_logarithms(sparse_rows(counts.data, counts.indptr)):
        notes.append(LOGARITHMS)
    typed = type_metadata(block.row_data, samples)
    embeddings = {name: frame.reindex(samples) for name, frame in block.embeddings.items()}
    return {
        "counts": counts,
        "samples": samples,
        "features": features,
        "metadata": typed.metadata,
        "taxonomy": with_ranks(tidy(block.column_data, features), features),
        "notes": (*notes, *([] if is_text else gene_date_notes(features)), *typed.notes),
        "metadata_text": typed.text,
        "documents": pd.Series(block.documents, samples, name="text") if is_text else None,
        "embeddings": {name: f for name, f in embeddings.items() if f.notna().any(axis=None)},
    }


def _named(names: pd.Index | None, noun: str, count: int, notes: list[str]) -> pd.Index:
    if names is None:
        notes.append(f"The {noun.lower()}s have no IDs, so they are numbered in order.")
        return ids.numbered(noun, count)
    if blanks := int((names == "").sum()):
        notes.append(f"Numbered {counted(blanks, noun.lower())} that had no ID.")
        return ids.as_ids(name or f"{noun} {i + 1}" for i, name in enumerate(names))
    return names


def _checked(counts: sparse.csr_array, samples: pd.Index, features: pd.Index) -> sparse.csr_array:
    if counts.dtype.kind not in "biuf":
        raise InputError(f"Counts must be real numbers, not {counts.dtype}.")
    if counts.dtype.itemsize < 4:  # Sums of these would overflow.
        counts = counts.astype(np.float32)
    # Take the minimum and maximum in pieces that fit the processor's cache, so that the values are
    # fetched from memory only once.
    pieces = (counts.data[i : i + 2**16] for i in range(0, counts.nnz, 2**16))
    ends = np.array([(1, 1), *((piece.min(), piece.max()) for piece in pieces)], dtype=float)
    low, high = ends.min(), ends.max()
    if not (low >= 0 and np.isfinite(high)):
        at = np.argmax(~np.isfinite(counts.data) | (counts.data < 0))
        sample = samples[np.searchsorted(counts.indptr, at, side="right") - 1]
        cell = f"Sample {quoted(sample)}, feature {quoted(features[counts.indices[at]])}"
        if counts.data[at] < 0:
            raise InputError(
                f"{cell} is negative ({counts.data[at]:g}). Bring the counts as they were before "
                "any log, log-ratio or scaling step."
            )
        state = "missing" if np.isnan(counts.data[at]) else "infinite"
        raise InputError(f"{cell} is {state}. {remedy(are_measurements(features))}")
    if low == 0 or not counts.has_canonical_format:
        counts = counts.copy()
        counts.sum_duplicates()
        counts.eliminate_zeros()
    return counts
