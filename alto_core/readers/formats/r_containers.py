"""The matrices in Seurat's and Bioconductor's containers."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...tables.ids import pattern
from ...tables.metadata.frames import beside
from ..block import Block
from .containers import Layer
from .embeddings import embedding
from .feature_types import GENES, OTHER_TYPES
from .r_objects import Value
from .r_values import is_matrix, names_of, peek, shape_of, to_block, to_frame

_DERIVED_ASSAY = pattern(r"SCT.*|integrated|sketch|prediction\.score.*")
# Seurat 5 names a split layer `counts.a`, or `counts.Gene Expression.a` if it was given types.
_SPLIT = pattern(rf"(counts|data|scale\.data)(?:\.({GENES.pattern}|{OTHER_TYPES.pattern}))?(\..+)?")


def find_layers(value: Value) -> list[Layer] | None:
    """A container's matrices, or None if the value is not a container."""
    if value["meta.data"].data and value["assays"].data:
        return list(_seurat(value))
    if value["ExperimentList"]["listData"].data:
        return list(_multi_assay(value))
    if value["assays"]["data"]["listData"].data:
        return list(_experiment(value, "", None))
    types = value.elements()
    if "Gene Expression" in types and all(map(is_matrix, types.values())):  # From Read10X.
        layers = (_layer(kind, matrix, format="R matrix") for kind, matrix in types.items())
        return [replace(layer, is_secondary=not GENES.fullmatch(layer.label)) for layer in layers]
    return None


def find_embeddings(value: Value) -> dict[str, pd.DataFrame]:
    """A Seurat object's reductions, or a SingleCellExperiment's reducedDims."""
    matrices = {
        name: one["cell.embeddings"] for name, one in value["reductions"].elements().items()
    }
    matrices |= value["int_colData"]["listData"]["reducedDims"]["listData"].elements()
    found: dict[str, pd.DataFrame] = {}
    for name, matrix in matrices.items():
        if isinstance(matrix.data, np.ndarray) and len(shape := shape_of(matrix)) == 2:
            cells = names_of((matrix["dimnames"].data or [Value()])[0])
            # A SingleCellExperiment's rows follow its cells, whatever names they still carry.
            if value["colData"]["rownames"].data:
                cells = names_of(value["colData"]["rownames"])
            places = np.ma.filled(matrix.data.astype(float), np.nan).reshape(shape, order="F")
            found |= embedding(name, places, cells)
    return found


def _layer(label: str, matrix: Value, assay: str = "", **known: Any) -> Layer:
    """`known` holds the fields of the matrix's Block that its container supplies."""
    known = {key: value for key, value in known.items() if value is not None}

    def read() -> Block:
        return replace(to_block(matrix), samples_in="columns", **known)

    return Layer(label, partial(peek, matrix), read, assay)


def _matrices(values: dict[str, Value]) -> dict[str, Value]:
    """The values that are matrices held in the file.

    Empty matrices are left out, as are those that only point to files on the writer's disk.
    """
    values = {name: v["seed"] if v.inherits("DelayedMatrix") else v for name, v in values.items()}
    return {
        name: value for name, value in values.items() if is_matrix(value) and all(shape_of(value))
    }


def _experiment(value: Value, assay: str, outer: pd.DataFrame | None) -> Iterator[Layer]:
    """A SummarizedExperiment's assays and altExps. `outer` describes its samples further."""
    ranges = value["rowRanges"]
    genes = [value["NAMES"], ranges["partitioning"]["NAMES"], ranges["ranges"]["NAMES"]]
    own = to_frame(value["colData"])
    if own is not None and outer is not None:
        outer = outer.drop(columns=own.columns, errors="ignore")
    samples = beside(own, outer)
    for label, matrix in _matrices(value["assays"]["data"]["listData"].elements()).items():
        yield _layer(
            *(label, matrix, assay),
            format="SummarizedExperiment",
            rows=next((names_of(names) for names in genes if names.data), None),
            columns=names_of(value["colData"]["rownames"]),
            row_data=beside(*(to_frame(side["elementMetadata"]) for side in (value, ranges))),
            column_data=samples,
        )
    for name, other in value["int_colData"]["listData"]["altExps"]["listData"].elements().items():
        for layer in _experiment(other["se"], f"{assay}${name}".lstrip("$"), samples):
            yield replace(layer, is_secondary=True)


def _multi_assay(value: Value) -> Iterator[Layer]:
    for name, experiment in value["ExperimentList"]["listData"].elements().items():
        if is_matrix(experiment):
            dimnames = experiment["Dimnames"].data or experiment["dimnames"].data or [Value()]
            about = _subjects(value, name, names_of(dimnames[-1]))
            yield _layer("", experiment, name, format="MultiAssayExperiment", column_data=about)
        else:
            about = _subjects(value, name, names_of(experiment["colData"]["rownames"]))
            yield from _experiment(experiment, name, about)


def _subjects(value: Value, experiment: str, samples: pd.Index | None) -> pd.DataFrame | None:
    """For each of an experiment's samples, the row of `colData` that the `sampleMap` gives it."""
    links, subjects = to_frame(value["sampleMap"]), to_frame(value["colData"])
    if links is None or samples is None:
        return None
    links = links[links["assay"] == experiment].drop_duplicates("colname").astype(object)
    primary = links.set_index("colname")["primary"].reindex(samples)
    ids = None if primary.tolist() == samples.tolist() else primary.to_frame()
    return beside(ids, None if subjects is None else subjects.reindex(primary))


def _seurat(value: Value) -> Iterator[Layer]:
    assays = value["assays"].elements()
    measured = [name for name in assays if not _DERIVED_ASSAY.fullmatch(name)]
    main = (
        [name for name in measured if GENES.fullmatch(name)]
        or [name for name in assays if name.startswith("Spatial")]
        # If the only measured assays are antibodies or peaks, the genes are in a derived assay.
        or (list(assays) if all(map(OTHER_TYPES.fullmatch, measured)) else measured)
    )
    for name, assay in assays.items():
        for layer in _assay(name, assay):
            yield layer if name in main else replace(layer, is_secondary=True)


def _assay(name: str, assay: Value) -> Iterator[Layer]:
    """The slots of a Seurat 3 or 4 assay, or the layers of a Seurat 5 one, split ones joined."""
    slots = {slot: assay[slot] for slot in ("counts", "data", "scale.data")}
    note = "SCTransform's counts are corrected for depth. The raw ones are in the RNA assay."
    known = {"format": "Seurat object", "notes": (note,) if assay.inherits("SCTAssay") else ()}
    families = defaultdict(list)
    for label, matrix in _matrices(slots | assay["layers"].elements()).items():
        rows, columns = (_members(assay[side], label) for side in ("features", "cells"))
        layer = _layer(label, matrix, name, rows=rows, columns=columns, **known)
        split = _SPLIT.fullmatch(label)
        slot, kind = split.group(1, 2) if split else (label, None)
        is_other = bool(kind and OTHER_TYPES.fullmatch(kind))
        layer = replace(layer, is_logged=slot == "data", is_secondary=is_other)
        families[f"{slot}.{kind}" if kind else slot].append((layer, columns))
    for label, family in families.items():
        pieces, cells = zip(*family, strict=True)
        if len(pieces) > 1 and cells[0].append(list(cells[1:])).is_unique:
            yield _joined(label, pieces, assay)
            pieces = tuple(replace(p, is_secondary=True) for p in pieces if p.label != label)
        yield from pieces


def _members(logical: Value, layer: str) -> pd.Index | None:
    """The names that a Seurat 5 assay lists for one of its layers."""
    if logical.data is None:
        return None
    names, layers = logical["dimnames"].data
    flags = np.asarray(logical.data).reshape(len(layers.data), -1)[layers.data.index(layer)]
    return pd.Index(names_of(names))[flags]


def _joined(label: str, pieces: tuple[Layer, ...], assay: Value) -> Layer:
    """Join layers of different cells into one, as `JoinLayers` does. A missing gene counts 0."""

    def read() -> Block:
        blocks = [piece.read() for piece in pieces]
        genes, cells = (
            pd.Index(names_of(assay[s]["dimnames"].data[0])) for s in ("features", "cells")
        )
        genes = genes[genes.isin(np.concatenate([np.asarray(b.rows) for b in blocks]))]
        slabs, order = [], []
        for block in blocks:
            x = sparse.csc_array(block.values)
            rows = genes.get_indexer(block.rows).astype(np.int32)[x.indices]
            slabs.append(sparse.csc_array((x.data, rows, x.indptr), (len(genes), x.shape[1])))
            order += cells.get_indexer(block.columns).tolist()
        values = sparse.hstack(slabs, format="csc")[:, np.argsort(order)]
        note = f"Joined {len(pieces)} split layers into one table."
        return Block(
            values, genes, cells[sorted(order)], blocks[0].format, "columns", notes=(note,)
        )

    return replace(
        pieces[0], label=label, read=read, peek=lambda: [r for p in pieces for r in p.peek()]
    )
