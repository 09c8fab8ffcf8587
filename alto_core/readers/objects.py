"""Tables that are already in memory: arrays, sparse matrices, DataFrames and AnnData."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Annotated, Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from ..arguments import Kind, is_list, public
from ..errors import InputError
from ..tables.ids import as_ids, as_names, as_text, numbered
from ..tables.matrices import to_sparse
from ..tables.metadata.frames import MISSING
from ..tables.table import CountTable
from ..tables.wording import listed, quoted, remedy
from .block import Block, Request, table_fields
from .formats.anndata import from_anndata
from .layout.apply import apply_to_matrix
from .layout.guess import plain_layout
from .layout.roles import correct
from .vocabulary import are_measurements, is_id_name


class AnnDataLike(Protocol):
    """What identifies an AnnData, so that anndata need not be imported to name its type."""

    obs: Any
    layers: Any

    def __getattr__(self, name: str) -> Any: ...


def is_table(value: object) -> bool:
    """Whether `as_table` takes this sort of object."""
    if isinstance(value, list | tuple):
        return all(is_list(row) or isinstance(row, int | float) for row in value[:1])
    is_array = hasattr(value, "__array__") or sparse.issparse(value)
    return isinstance(value, CountTable) or is_array or hasattr(value, "layers")


TABLE_WORDS = "a table (a CountTable, array, sparse matrix, DataFrame or AnnData)"
TableLike: TypeAlias = Annotated[
    CountTable | np.ndarray | sparse.sparray | sparse.spmatrix | pd.DataFrame | AnnDataLike,
    Kind(TABLE_WORDS, is_table),
]
Names: TypeAlias = Annotated[
    Sequence[str],
    Kind("a name or a list of names", lambda v: isinstance(v, str | Integral) or is_list(v)),
]


@public
def as_table(
    data: TableLike,
    *,
    part: str | None = None,
    as_metadata: Names = (),
    as_features: Names = (),
) -> CountTable:
    """Make a CountTable from a table in memory, with samples in rows.

    Nothing is guessed: every row is a sample, every column of numbers is a feature, and columns of
    text are metadata.

    Parameters
    ----------
    data : CountTable, array, sparse matrix, DataFrame or AnnData
        The counts.
    part : str, optional
        The layer or feature type of an AnnData.
    as_metadata : list of str, optional
        Numeric columns of a DataFrame or AnnData that are metadata too.
    as_features : list of str, optional
        Columns that must be features.

    Returns
    -------
    CountTable
        The table. `data` is left as it was.

    Examples
    --------
    >>> import alto_core as alto
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"Prevotella": [5, 1], "Blautia": [0, 7], "Age": [31, 58]})
    >>> list(alto.as_table(frame, as_metadata=["Age"]).features)
    ['Prevotella', 'Blautia']
    """
    if isinstance(data, CountTable):
        return data
    block = from_object(data, as_names(as_metadata), as_names(as_features), part)
    return CountTable(**table_fields(block))


def from_object(
    data: Any, as_metadata: tuple[str, ...], as_features: tuple[str, ...], part: str | None
) -> Block:
    """An object with samples in rows, with nothing guessed. The object is left as it was."""
    if isinstance(data, pd.DataFrame):
        block = _from_frame(data, as_metadata)
    elif hasattr(data, "obs") and hasattr(data, "layers"):
        block = from_anndata(data, part)
    else:
        values = to_sparse(data)
        n, v = values.shape
        return Block(values, numbered("Sample", n), numbered("Feature", v), "array")
    if not (as_metadata or as_features):
        return block
    held = set() if block.row_data is None else set(as_ids(block.row_data.columns))
    request = Request(as_metadata=tuple(set(as_metadata) - held), as_features=as_features)
    return apply_to_matrix(block, correct(plain_layout(block), request))


def _from_frame(frame: pd.DataFrame, as_metadata: tuple[str, ...]) -> Block:
    """Without an index, a first column of distinct text names the samples."""
    rows, columns = as_ids(frame.index), as_ids(frame.columns)
    is_text = columns.isin(as_metadata) | [t.kind in "mM" or t == "category" for t in frame.dtypes]
    parsed = {}
    for j in np.flatnonzero(~is_text & [t.kind not in "biuf" for t in frame.dtypes]).tolist():
        cells = frame.iloc[:, j].astype(object).map(as_text).astype(object)
        parsed[j] = numbers = pd.to_numeric(cells, errors="coerce")
        words = cells[numbers.isna() & ~cells.isin(MISSING)]
        is_text[j] = not numbers.count() or words.nunique() > numbers.count()
    is_id = np.zeros(len(columns), bool)
    if isinstance(frame.index, pd.RangeIndex) and len(columns) > 1 and _names_rows(frame, is_text):
        rows, is_id[0] = as_ids(frame.iloc[:, 0]), True
    is_counts, is_text = ~is_text & ~is_id, is_text & ~is_id
    numeric = frame if is_counts.all() and not parsed else frame.loc[:, is_counts].copy(deep=False)
    for place, j in enumerate(np.flatnonzero(is_counts).tolist()):
        if j in parsed and parsed[j].isna().any():
            i = int(parsed[j].isna().argmax())
            raise InputError(
                f"Row {quoted(rows[i])}, column {quoted(columns[j])} holds "
                f"{quoted(as_text(frame.iat[i, j]))} among numbers. "
                + remedy(are_measurements(columns[is_counts]))
            )
        if j in parsed:
            numeric.isetitem(place, parsed[j].to_numpy())
    block = Block(_values(numeric), rows, columns[is_counts], "DataFrame", "rows")
    note = f"Columns taken as metadata: {listed(columns[is_text])}."
    return replace(block, row_data=frame.loc[:, is_text], notes=(note,)) if is_text.any() else block


def _names_rows(frame: pd.DataFrame, is_text: np.ndarray) -> bool:
    first = frame.iloc[:, 0]
    is_named = is_text[0] or is_id_name(as_text(first.name))
    return bool(first.dtype.kind in "OUT" and is_named and as_ids(first).is_unique)


def _values(numeric: pd.DataFrame) -> Any:
    kinds = set(numeric.dtypes)
    if kinds and all(isinstance(k, pd.SparseDtype) and k.fill_value == 0 for k in kinds):
        return sparse.csr_array(numeric.sparse.to_coo())
    if len(kinds) == 1 and all(isinstance(k, np.dtype) and k.kind != "O" for k in kinds):
        return to_sparse(numeric.to_numpy())
    return to_sparse(numeric.to_numpy(dtype=float, na_value=np.nan))
