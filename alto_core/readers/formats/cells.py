"""Rows of text from any source: a file, a sheet or an R data frame."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

HEAD_ROWS = 200


@dataclass(frozen=True, eq=False)
class Cells:
    """A text file or a sheet: its first rows, and all its rows as Arrow lists of text.

    `has_fractions` says that the source stored numbers as such, so its points are decimal points.
    """

    head: list[list[str]]
    batches: Iterable[pa.ListArray]
    separator: str = ""
    has_fractions: bool = False


def from_rows(rows: list[list[str]], has_fractions: bool) -> Cells:
    head = [[cell.strip() for cell in row] for row in rows[:HEAD_ROWS]]
    return Cells(head, [pa.array(rows, pa.list_(pa.string()))], has_fractions=has_fractions)


def from_frame(frame: pd.DataFrame) -> Cells:
    """The frame's names and then its rows. A missing number is `NA`, as R would write it."""
    width = frame.shape[1]
    columns = [
        pa.array(column, from_pandas=True)
        .cast(pa.string())
        .fill_null("NA" if column.dtype.kind == "f" else "")
        for _, column in frame.items()
    ]

    def batches() -> Iterator[pa.ListArray]:
        yield pa.array([list(frame.columns)], pa.list_(pa.string()))
        step = max(2**22 // width, 1)
        for start in range(0, len(frame), step):
            flat = pa.concat_arrays([column.slice(start, step) for column in columns])
            order = np.arange(len(flat)).reshape(width, -1).T.ravel()
            offsets = np.arange(0, len(flat) + 1, width, dtype=np.int32)
            yield pa.ListArray.from_arrays(offsets, flat.take(order))

    top = zip(*(column[:HEAD_ROWS].to_pylist() for column in columns), strict=True)
    return Cells([list(frame.columns), *map(list, top)], batches(), has_fractions=True)
