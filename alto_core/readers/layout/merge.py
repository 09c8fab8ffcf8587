"""Merge files that hold one sample each into one table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from ...errors import InputError
from ...tables.ids import as_ids, distinct
from ..block import Block
from ..formats.files import in_file
from .matching import file_stem


def side_by_side(files: Sequence[str], blocks: Sequence[Block]) -> Block:
    """Features in rows, matched by ID. A sample with no name of its own takes its file's."""
    features = []
    for file, block in zip(files, blocks, strict=True):
        if block.rows is None or block.values.shape[1] != 1:
            raise in_file(file, "To be merged, each file needs feature IDs and one sample.")
        features.append(distinct(block.rows))
    name, copies = Counter(files).most_common(1)[0]
    if copies > 1:
        raise InputError(f"{copies} files are called {name}. Name each after its sample.")
    codes, union = pd.factorize(np.concatenate(features))
    if len(union) == len(codes):
        raise InputError("The files have no feature in common. Bring one count table.")
    samples = np.repeat(np.arange(len(blocks)), [len(ids) for ids in features])
    in_common = np.bincount(samples, np.bincount(codes)[codes] > 1)
    # A file with under 20 features may share none with the others by chance, so it is accepted.
    if unrelated := [
        f for f, n, own in zip(files, in_common, features, strict=True) if not n and len(own) > 19
    ]:
        raise InputError(
            f"{unrelated[0]} has no feature in common with the other files. If it is metadata, "
            "call its first column 'sample'."
        )
    counts = np.concatenate([block.values.toarray()[:, 0] for block in blocks])
    names = as_ids("" if block.columns is None else block.columns[0] for block in blocks)
    about = [block.row_data for block in blocks if block.row_data is not None]
    first = np.unique(codes, return_index=True)[1]
    notes = [f"Merged {len(files):,} files of one sample each."]
    if len(codes) < len(union) * len(blocks):
        notes.append("A feature that a file does not list counts as 0 there.")
    return replace(
        blocks[0],
        values=sparse.csc_array((counts, (codes, samples)), shape=(len(union), len(blocks))),
        rows=as_ids(union),
        columns=names if names.is_unique and all(names) else as_ids(map(file_stem, files)),
        samples_in="columns",
        row_data=pd.concat(about).iloc[first] if len(about) == len(blocks) else None,
        column_data=None,
        notes=(*dict.fromkeys(note for block in blocks for note in block.notes), *notes),
    )
