"""Tables as CSV, and users' text as file names."""

import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ..tables.column_types import value_text
from .analysis import Analysis

# Spreadsheets run a cell that starts like this as a formula, even inside quotes.
_FORMULA = re.compile(r"(?![+-]?\d+(\.\d*)?$)\s*[=+\-@]")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 CSV without the index. Text that a spreadsheet would run gets a leading apostrophe."""
    columns = [
        pa.array(column if column.dtype.kind in "biuf" else _as_text(column), from_pandas=True)
        for _, column in frame.items()
    ]
    file = io.BytesIO()
    csv.write_csv(pa.table(columns, names=[_inert(str(name)) for name in frame.columns]), file)
    return file.getvalue()


def as_listed(analysis: Analysis, frame: pd.DataFrame) -> pd.DataFrame:
    """Under neutral IDs, put each model's rows in their order. The table's own tells who is who."""
    names = list(frame)
    ids = next((name for name in ("sample", "document", "subject") if name in names), None)
    if not analysis.has_neutral_ids or ids is None:
        return frame
    keys = [pd.factorize(frame.iloc[:, names.index(ids)].astype(str), sort=True)[0]]
    # An "m" after the IDs is one of the user's columns.
    if "m" in names[: names.index(ids)]:
        keys.append(pd.factorize(frame.iloc[:, names.index("m")])[0])
    return frame.iloc[np.lexsort(keys)]


def file_stem(name: str) -> str:
    """Make a user's text safe to use in a file name on any operating system."""
    return re.sub(r"[^\w.-]+", "_", name).strip("._-")[:80] or "alto"


def _as_text(column: pd.Series) -> pd.Series:
    texts = {value: _inert(value_text(value)) for value in column.dropna().unique()}
    return column.astype(object).map(texts).astype("string")


def _inert(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text
