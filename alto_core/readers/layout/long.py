"""Long tables: a row for each sample and feature, with the count."""

import numpy as np
import pandas as pd
from scipy import sparse

from ...errors import InputError
from ...tables.ids import as_channels, as_ids, pattern
from ...tables.lineage import rank_columns
from ...tables.wording import counted, listed
from ..block import Block
from ..vocabulary import FEATURE_WORD, SAMPLE_WORD
from .grid import Grid
from .id_column import is_row_number
from .masks import check_cells, in_use, text_columns

_COUNT = pattern(r"((read|raw|umi|num|n).?)?(counts?|reads|abundance)|n|freq(uency)?|value")


def long_columns(names: list[str]) -> tuple[int, int, int] | None:
    """The columns named as the sample, the feature and the count, if there are all three."""
    samples, features, counts = (
        [j for j, name in enumerate(names[:200]) if word.fullmatch(name)]
        for word in (SAMPLE_WORD, FEATURE_WORD, _COUNT)
    )
    if not (samples and features and counts):
        return None
    # If several columns qualify, take the finest: a sample rather than a subject, and an ASV rather
    # than a genus.
    sample = min(samples, key=lambda j: "sample" not in names[j].lower())
    finest = pattern(r"otu|asv|id|feature|gene\b|seq")
    order = ("species", "genus", "family", "phylum")
    feature = min(
        features,
        key=lambda j: (
            not finest.search(names[j]),
            order.index(names[j].lower()) if names[j].lower() in order else -1,
        ),
    )
    return sample, feature, min(counts, key=lambda j: "count" not in names[j].lower())


def read_long(grid: Grid) -> Block | None:
    """The table that the grid lists cell by cell, or None if it is not laid out that way."""
    names, notes = grid.names, list(grid.notes)
    named = long_columns(names)
    if not named and len(names) > 4:
        return None
    used = in_use(grid)
    rows, columns = (lines.counts.copy() for lines in used)
    notes += used[0].notes()
    if is_row_number(names[0], grid.column(0)[rows]):
        columns[0] = False
    text = text_columns(grid, rows, columns)
    found = named or _by_content(grid, columns, text)
    if not found or text[found[2]]:
        return None
    (i, samples), (j, features) = (pd.factorize(grid.column(k)[rows]) for k in found[:2])
    repeats = len(i) - len(pd.unique(i.astype(np.int64) * len(features) + j))
    is_crossed = max(len(samples), len(features)) < len(i) and not repeats
    pairs = (f"{a} {b}" for a, b in zip(samples[i], features[j], strict=True))
    if not (is_crossed or (named and (columns.sum() == 3 or len(samples) < len(i)))):
        return None
    if not named and as_channels(pairs) is not None:
        return None
    if "" in samples or "" in features:
        line = np.flatnonzero(rows)[np.argmax((samples[i] == "") | (features[j] == ""))] + 1
        raise InputError(f"Line {line:,} has no sample or no feature. Fill it in, or remove it.")
    notes += check_cells(grid, rows, np.arange(len(names)) == found[2], grid.column(found[0]))
    counts = grid.numbers[:, [found[2]]].toarray()[rows, 0].astype(float)
    if repeats and counts.min() >= 0:
        notes.append(f"Added up {counted(repeats, 'row')} that repeat a sample and a feature.")
    elif repeats:
        raise InputError(
            f"Line {np.flatnonzero(rows)[counts.argmin()] + 1:,} has a negative count."
        )
    columns[list(found)] = False
    sides = _descriptions(grid, rows, columns, (i, j), notes)
    says = SAMPLE_WORD.fullmatch(names[found[0]]) or FEATURE_WORD.fullmatch(names[found[1]])
    return Block(
        sparse.csr_array((counts, (i, j)), shape=(len(samples), len(features))),
        *(as_ids(samples), as_ids(features), "Long table", "rows" if says else None),
        row_data=pd.DataFrame(sides[0]) if sides[0] else None,
        column_data=pd.DataFrame(sides[1]) if sides[1] else None,
        notes=tuple(notes),
    )


def _descriptions(
    grid: Grid,
    rows: np.ndarray,
    columns: np.ndarray,
    both: tuple[np.ndarray, ...],
    notes: list[str],
) -> tuple[dict[str, np.ndarray], ...]:
    """The columns that have one value for each sample, and those with one for each feature."""
    names = grid.names
    sides: tuple[dict[str, np.ndarray], ...] = ({}, {})
    unused = []
    firsts = [np.unique(codes, return_index=True)[1] for codes in both]
    for k in np.flatnonzero(columns).tolist():
        cells = grid.column(k)[rows]
        axes = list(zip(sides, both, firsts, strict=True))
        for side, codes, first in axes[::-1] if rank_columns([names[k]]) else axes:
            if (cells[first][codes] == cells).all():
                side[names[k]] = cells[first]
                break
        else:
            unused.append(names[k] or f"Column {k + 1}")
    if unused:
        notes.append(f"Set aside, as they describe neither samples nor features: {listed(unused)}.")
    return sides


def _by_content(grid: Grid, columns: np.ndarray, text: np.ndarray) -> tuple[int, int, int] | None:
    """Of three columns, the two that could be IDs and the one that could be counts."""
    used = np.flatnonzero(columns).tolist()
    counts = [k for k in used if _COUNT.fullmatch(grid.names[k])] or [
        k for k in used if not text[k]
    ]
    if len(used) != 3 or len(counts) != 1:
        return None
    a, b = (k for k in used if k not in counts)
    if SAMPLE_WORD.fullmatch(grid.names[b]) or FEATURE_WORD.fullmatch(grid.names[a]):
        a, b = b, a
    return a, b, counts[0]
