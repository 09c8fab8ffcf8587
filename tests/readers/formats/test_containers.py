"""The choice among a container's matrices. R's containers are in test_r_containers.py."""

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from alto_core.errors import AmbiguousInput, InputError
from alto_core.readers.formats import scanpy
from alto_core.readers.objects import as_table
from alto_core.readers.read import read_counts

RAW, OTHER, RARE = (
    np.random.default_rng(0).poisson(mean, (12, 20)).astype("f") for mean in (2, 1, 0.2)
)
NORMALISED = 1e4 * RAW / RAW.sum(axis=1, keepdims=True)
LOGS, SCALED = np.log1p(NORMALISED), RAW - RAW.mean(axis=0)


def adata(X, var=None, layout=np.array, **layers):
    obs = pd.DataFrame(index=pd.Index([f"c{i}" for i in range(12)], dtype=object))
    var = pd.DataFrame(var, index=pd.Index([f"g{i}" for i in range(20)], dtype=object))
    layers = {name: layout(values) for name, values in layers.items()}
    return anndata.AnnData(layout(X), obs=obs, var=var, layers=layers)


@pytest.fixture(params=["memory", "dense", "csr", "csc", "backed", "loom"])
def read(request, tmp_path):
    def read(layers, part=None, var=None):
        path, way = tmp_path / "data", request.param
        if way == "loom":
            with h5py.File(path, "w") as file:
                for name, values in layers.items():
                    file["matrix" if name == "X" else f"layers/{name}"] = values.T
                for name, values in {"Gene": [f"g{i}" for i in range(20)], **(var or {})}.items():
                    file[f"row_attrs/{name}"] = np.array(values, "S")
                file["col_attrs/CellID"] = np.array([f"c{i}" for i in range(12)], "S")
            return read_counts(path, part=part)
        layout = {"dense": np.array, "csc": sparse.csc_matrix}.get(way, sparse.csr_matrix)
        data = adata(var=var, layout=layout, **layers)
        if way == "memory":
            return as_table(data, part=part)
        data.write_h5ad(path)
        if way != "backed":
            return read_counts(path, part=part)
        data = anndata.read_h5ad(path, backed="r")
        try:
            return as_table(data, part=part)
        finally:
            data.file.close()

    return read


def holds(table, values):
    return np.array_equal(table.counts.toarray(), values)


@pytest.mark.parametrize(
    "layers",
    [
        {"X": LOGS, "ambiguous": RARE, "matrix": RAW, "spliced": OTHER, "unspliced": RARE},
        {"X": LOGS, "ambiguous": RARE, "spliced": RAW, "unspliced": OTHER},
        {"X": RAW, "ambiguous": RARE, "spliced": OTHER, "spliced_counts": OTHER},
        {"X": RAW, "logcounts": LOGS, "normcounts": NORMALISED, "decontXcounts": OTHER},
        {"X": RAW, "counts": LOGS},
        {"X": OTHER, "counts": RAW, "SCT_counts": RARE},
        {"X": SCALED, "anything": RAW, "copy": RAW},
        {"X": 0 * RAW, "anything": RAW},
    ],
    ids=" ".join,
)
def test_the_raw_counts_are_found(layers, read):
    assert holds(read(layers), RAW)


@pytest.mark.parametrize(
    ("layers", "choices"),
    [
        ({"X": OTHER, "original": RAW}, {"X", "original"}),
        ({"X": LOGS, "counts": OTHER, "raw_counts": RAW}, {"counts", "raw_counts"}),
        ({"X": SCALED, "unspliced": OTHER, "cpm": NORMALISED}, {"unspliced", "cpm"}),
    ],
)
def test_true_candidates_are_asked_about(layers, choices, read):
    with pytest.raises(AmbiguousInput) as asked:
        read(layers)
    assert (asked.value.option, set(asked.value.choices)) == ("part", choices)
    assert all(holds(read(layers, part), layers[part]) for part in choices)


def test_estimated_counts_come_before_whole_gene_lengths():
    assert holds(as_table(adata(LOGS, counts=RAW * 1.25, length=OTHER + 900)), RAW * 1.25)


def test_x_is_no_rival_of_the_raw_matrix_that_it_was_cut_from():
    data = adata(RAW)
    data.raw = data.copy()
    data = data[:, [7, 3, 5]].copy()
    assert holds(as_table(data), RAW[:, [7, 3, 5]])
    data.X = data.X + 1
    with pytest.raises(AmbiguousInput):
        as_table(data)


def test_without_counts_the_error_says_what_each_matrix_holds():
    with pytest.raises(InputError, match=r"X is scaled.*data is normalised to logarithms"):
        as_table(adata(SCALED, data=LOGS))


def test_scanpys_mark_is_believed_unless_the_values_are_whole():
    for values, expected in ((np.sqrt(RAW), True), (RAW, False)):
        data = adata(values)
        data.uns["log1p"] = {"base": 2}
        assert as_table(data).is_logged == expected


def test_only_the_chosen_matrix_is_loaded(tmp_path, monkeypatch):
    adata(LOGS, None, sparse.csr_matrix, a=SCALED, b=RAW, c=NORMALISED).write_h5ad(tmp_path / "a")
    loaded, load = [], scanpy.sparse_group
    monkeypatch.setattr(scanpy, "sparse_group", lambda g, *a: loaded.append(g.name) or load(g, *a))
    assert holds(read_counts(tmp_path / "a"), RAW)
    assert loaded == ["/layers/b"]


def test_feature_types_are_kept_apart(read):
    var = {"feature_types": ["Antibody Capture"] * 5 + ["Gene Expression"] * 15}
    layers = {"X": OTHER, "counts": RAW}
    assert holds(read(layers, None, var), RAW[:, 5:])
    assert holds(read(layers, "Antibody Capture", var), RAW[:, :5])
    assert holds(read(layers, "X/Antibody Capture", var), OTHER[:, :5])
    with pytest.raises(InputError, match=r"no part called 'Peaks'.*'Antibody Capture'"):
        read(layers, "Peaks", var)


def test_biotypes_are_all_genes():
    assert holds(as_table(adata(RAW, {"feature_type": ["protein_coding", "lncRNA"] * 10})), RAW)


@pytest.mark.parametrize("types", [["RNA", "DNA"], ["protein", "lncRNA"], ["custom", "panel"]])
def test_everyday_words_in_a_type_column_drop_no_feature(types):
    assert holds(as_table(adata(RAW, {"type": types * 10})), RAW)
