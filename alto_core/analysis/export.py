"""Tables as CSV, and users' text as file names."""

import io
import re

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ..tables.column_types import value_text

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


def file_stem(name: str) -> str:
    """Make a user's text safe to use in a file name on any operating system."""
    return re.sub(r"[^\w.-]+", "_", name).strip("._-")[:80] or "alto"


def _as_text(column: pd.Series) -> pd.Series:
    texts = {value: _inert(value_text(value)) for value in column.dropna().unique()}
    return column.astype(object).map(texts).astype("string")


def _inert(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text
