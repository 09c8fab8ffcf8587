"""Arrays and tables as files: zips of .npy, Parquet and JSON, written atomically. No pickle."""

import hashlib
import io
import os
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np
import pandas as pd
from scipy import sparse

from ..tables.retype import guess_text_columns, written
from ..tables.table import CountTable, Reading, Recipe

# Names that end in .npy hold arrays, and the others bytes.
Members = dict[str, Any]


def patiently(act: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call `act`, and keep trying for a few seconds if the system denies permission.

    Windows refuses to replace or delete a file while it is being read, and to open one that is
    being replaced.
    """
    for pause in (0.005 * 2**n for n in range(9)):
        with suppress(PermissionError):
            return act(*args, **kwargs)
        time.sleep(pause)
    return act(*args, **kwargs)


def remove(path: Path) -> None:
    patiently(path.unlink, missing_ok=True)


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """Open a temporary file, which replaces `path` only once it is complete and on disk."""
    handle, partial = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".partial")
    try:
        with os.fdopen(handle, "w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        patiently(Path(partial).replace, path)
    finally:
        Path(partial).unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    with atomic(path) as file:
        file.write(msgspec.json.encode(value))


def write_members(file: IO[bytes], members: Mapping[str, Any]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, value in members.items():
            write_member(archive, name, value)


def write_member(archive: zipfile.ZipFile, name: str | zipfile.ZipInfo, value: Any) -> None:
    with archive.open(name, "w", force_zip64=True) as member:
        if isinstance(value, bytes):
            member.write(value)
        else:
            np.save(member, value, allow_pickle=False)


def read_members(path: Path | IO[bytes]) -> Members:
    with np.load(path, allow_pickle=False) as archive:
        return {name: archive[name] for name in archive.zip.namelist()}


def digest(*parts: Any) -> str:
    """Hash the arguments: arrays and bytes by their bytes, and anything else by its JSON."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(f"{part.dtype}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).data)
        else:
            state.update(
                part if isinstance(part, bytes) else msgspec.json.encode(part, order="sorted")
            )
    return state.hexdigest()[:32]


def counts_digest(table: CountTable) -> str:
    """Hash the counts alone, so that tables which give equal fits have equal hashes.

    Sample names, feature names and metadata do not affect it.
    """
    counts = table.counts
    return digest(
        counts.shape,
        counts.data.astype(np.float32, copy=False),
        counts.indices.astype(np.int32, copy=False),
        counts.indptr.astype(np.int64, copy=False),
    )


class _TableText(msgspec.Struct):
    samples: list[str]
    features: list[str]
    notes: tuple[str, ...]
    reading: Reading | None
    recipe: Recipe = msgspec.field(default_factory=Recipe)
    has_types: bool = False
    embeddings: tuple[str, ...] = ()


def pack_table(table: CountTable, *, with_sheet: bool = False) -> Members:
    """Turn a table into the members of a zip file.

    The sheet's preview has cells that are not in the table, so only a draft's table may keep it.
    """
    reading = table.reading
    if reading and not with_sheet:
        reading = replace(reading, sheet=None)
    text = _TableText(
        table.samples.tolist(),
        table.features.tolist(),
        table.notes,
        reading,
        table.recipe,
        has_types=True,
        embeddings=tuple(table.embeddings),
    )
    members: Members = {"table.json": msgspec.json.encode(text)}
    for part in ("data", "indices", "indptr"):
        members[f"{part}.npy"] = getattr(table.counts, part)
    if table.coverage is not None:
        members["coverage.npy"] = table.coverage
    for part in ("metadata", "taxonomy"):
        if (frame := getattr(table, part)) is not None and frame.shape[1]:
            members[f"{part}.parquet"] = frame.to_parquet(index=False)
    if table.documents is not None:
        members["documents.parquet"] = table.documents.to_frame("text").to_parquet(index=False)
    for i, frame in enumerate(table.embeddings.values()):
        members[f"embedding-{i}.parquet"] = frame.reindex(table.samples).to_parquet(index=False)
    if table.metadata is not None and table.metadata_text is not None:
        # Keep only these samples' cells, so that text from filtered-out samples is never exported.
        cells = {
            name: written(table, name) for name in table.metadata_text if name in table.metadata
        }
        if cells:
            members["metadata_text.parquet"] = pd.DataFrame(cells).to_parquet(index=False)
    return members


def unpack_table(members: Members) -> CountTable:
    text = msgspec.json.decode(members["table.json"], type=_TableText)
    samples, features = pd.Index(text.samples), pd.Index(text.features)
    parts = tuple(members[f"{part}.npy"] for part in ("data", "indices", "indptr"))
    counts = sparse.csr_array(parts, shape=(len(samples), len(features)))

    def frame(name: str, index: pd.Index) -> pd.DataFrame | None:
        if name not in members:
            return None
        return pd.read_parquet(io.BytesIO(members[name])).set_axis(index)

    kept = pd.Series(members["coverage.npy"], samples) if "coverage.npy" in members else None
    documents = frame("documents.parquet", samples)
    table = CountTable(
        counts,
        samples,
        features,
        frame("metadata.parquet", samples),
        frame("taxonomy.parquet", features),
        notes=text.notes,
        reading=text.reading,
        recipe=text.recipe,
        metadata_text=frame("metadata_text.parquet", samples),
        kept_shares=kept,
        documents=None if documents is None else documents["text"],
        embeddings={
            name: pd.read_parquet(io.BytesIO(members[f"embedding-{i}.parquet"])).set_axis(samples)
            for i, name in enumerate(text.embeddings)
        },
    )
    return table if text.has_types else guess_text_columns(table)
