"""BIOM 1 (JSON) and BIOM 2 (HDF5), with the taxonomy and metadata in them."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from biom import Table
from biom.exception import TableException

from ...errors import InputError
from ...tables import limits
from ...tables.ids import as_ids, as_text
from ..block import Block


def from_json(path: Path) -> Block:
    limits.check_bytes(path.stat().st_size, limits.MAX_DOCUMENT_BYTES, "The JSON")
    document = json.loads(path.read_bytes())
    if not isinstance(document, dict) or not {"rows", "columns", "data"} <= set(document):
        raise InputError("This JSON is not a BIOM table. Save the counts as CSV or BIOM.")
    # Other programs omit fields that the biom library requires, and write metadata as bare lists.
    # So the library is given defaults and placeholder IDs, and reads only the matrix.
    axes = [document["rows"], document["columns"]]
    shape = [len(axis) for axis in axes]
    bare = [[{"id": str(i), "metadata": None} for i in range(size)] for size in shape]
    usual: dict[str, Any] = {
        "type": None,
        "generated_by": "",
        "date": "",
        "matrix_element_type": "float",
    }
    usual["shape"] = shape
    table = Table.from_json(document | usual | {"rows": bare[0], "columns": bare[1]})
    return _block(
        table,
        [[entry["id"] for entry in axis] for axis in axes],
        [[entry.get("metadata") for entry in axis] for axis in axes],
    )


def from_hdf5(file: Any) -> Block:
    from .hdf5 import check_size, sparse_group

    for axis in ("observation", "sample"):
        for name in {"ids", "metadata", "group-metadata"} & set(file[axis]):
            check_size(file[axis][name])
    # This only checks the indices, which the biom library would use unchecked.
    sparse_group(file["sample/matrix"], file.attrs["shape"], "csc")
    try:
        table = Table.from_hdf5(file)
    except TableException as error:
        raise InputError(f"The BIOM table is not valid: {error} Export it again.") from None
    axes = ("observation", "sample")
    return _block(table, [table.ids(a) for a in axes], [table.metadata(axis=a) for a in axes])


def _block(table: Table, ids: list[Any], notes: list[Any]) -> Block:
    return Block(
        *(table.matrix_data, as_ids(ids[0]), as_ids(ids[1]), "BIOM table", "columns"),
        row_data=_frame(notes[0], "Rank"),
        column_data=_frame(notes[1], "Column "),
    )


def _frame(entries: Any, stem: str) -> pd.DataFrame | None:
    def named(values: Any) -> dict[str, Any]:
        return {f"{stem}{i}": value for i, value in enumerate(values or (), 1)}

    def text(value: Any) -> str:
        return ";".join(map(as_text, value)) if isinstance(value, list) else as_text(value)

    if entries is None:
        return None
    records = [entry if isinstance(entry, dict) else named(entry) for entry in entries]
    return pd.DataFrame([{name: text(value) for name, value in r.items()} for r in records])
