"""The matrices and data frames in R objects, phyloseq, Bioconductor and Seurat among them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..tables.ids import as_ids
from ..tables.matrices import all_whole
from ..tables.metadata.frames import text_frame
from .block import Block, Request
from .formats.cells import from_frame
from .formats.containers import WHOLE, Layer, read_container
from .formats.r_containers import find_embeddings, find_layers
from .formats.r_objects import Value, read_r
from .formats.r_values import is_matrix, shape_of, to_block, to_frame
from .items import Item, from_cells


def r_items(path: Path) -> list[Item]:
    items = [item for name, value in read_r(path).items() for item in _walk(name, value, [], 0)]
    if not items:
        raise InputError(
            "It holds no matrix, data frame or phyloseq object. Save the counts with saveRDS."
        )
    return items


def _walk(name: str, value: Value, siblings: list[Value], depth: int) -> Iterator[Item]:
    if value.inherits("phyloseq"):
        yield _counts(name, value["otu_table"], format="phyloseq object")
        for slot, role in (("sam_data", "metadata"), ("tax_table", "taxonomy")):
            if (frame := to_frame(value[slot])) is not None:
                yield Item(f"{name}@{slot}", frame=partial(text_frame, frame), role=role, of=name)
    elif (layers := find_layers(value)) is not None:
        yield _container(name, value, layers)
        if (cells := to_frame(value["meta.data"])) is not None:
            read = partial(text_frame, cells)
            yield Item(f"{name}@meta.data", frame=read, role="metadata", of=name)
    elif is_matrix(value):
        yield _counts(name, value, siblings)
    elif (frame := to_frame(value)) is not None:
        if not frame.index.equals(pd.RangeIndex(len(frame))):
            frame = frame.reset_index(names="", allow_duplicates=True)
        item = from_cells(name, from_frame(frame), "R data frame", named=True)
        yield replace(item, frame=partial(text_frame, frame))
    elif depth < 3:
        elements = value.elements()
        for key, element in elements.items():
            yield from _walk(_within(name, key), element, list(elements.values()), depth + 1)


def _container(name: str, value: Value, layers: list[Layer]) -> Item:
    def read(request: Request) -> Block:
        return replace(read_container(layers, request.part), embeddings=find_embeddings(value))

    strength = 2 if any(layer.content == WHOLE for layer in layers) else 1
    # A container claims 100 count columns, as a long table does, so that `pick` never takes it for
    # a single sample or for metadata.
    return Item(name, read, None, strength, 100)


def _within(name: str, key: str) -> str:
    return f"{name}${key}" if name else key


def _counts(name: str, value: Value, siblings: list[Value] | None = None, **known: Any) -> Item:
    """An Item for a matrix. `known` holds the Block fields that its container supplies."""
    if not is_matrix(value):
        raise InputError("The object holds no count matrix. Save the counts with saveRDS.")
    numbers = next(v.data for v in (value["x"], value["v"], value) if v.data is not None)
    some = np.ma.filled(numbers[:: len(numbers) // 2**16 + 1], 0)
    whole = all_whole(some[~np.isnan(some)]) and not (some < 0).any()

    def read(request: Request) -> Block:
        block = to_block(value)
        block = replace(block, **{key: v for key, v in known.items() if v is not None})
        return _with_siblings(block, siblings or [])

    return Item(name, read, strength=2 if whole else 1, columns=min(shape_of(value)))


def _with_siblings(block: Block, siblings: list[Value]) -> Block:
    """Attach data frames from the same R list by position, if they have no IDs to join by.

    A frame must have as many rows as one side of the matrix. A square matrix gets none, since the
    side would be unclear.
    """
    n, v = block.values.shape
    for frame in map(to_frame, siblings if n != v else []):
        if frame is None or len(frame) not in (n, v) or not isinstance(frame.index, pd.RangeIndex):
            continue
        names, side = (block.rows, "row") if len(frame) == n else (block.columns, "column")
        columns = [] if names is None else [as_ids(column) for _, column in frame.items()]
        if getattr(block, f"{side}_data") is None and not any(c.isin(names).any() for c in columns):
            note = f"The list's data frame of {len(frame):,} rows was joined in row order."
            block = replace(block, notes=(*block.notes, note), **{f"{side}_data": frame})
    return block
