import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from alto_core.readers.read import read_counts
from tests.readers.helpers import COUNTS, check


@pytest.mark.parametrize("place", ["X", "raw.X", "umis"])
@pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad_counts_are_found_wherever_they_are_kept(place, layout, tmp_path):
    obs = pd.DataFrame({"n": [1, 2]}, index=pd.Index(list("xy"), dtype=object))
    var = pd.DataFrame(index=pd.Index(list("abc"), dtype=object))
    data = anndata.AnnData(layout(COUNTS.astype(np.float32)), obs=obs, var=var)
    if place == "raw.X":
        data.raw = data.copy()
    elif place == "umis":
        data.layers[place] = data.X.copy()
    if place != "X":
        data.X = layout(np.log1p(COUNTS))
    data.write_h5ad(tmp_path / "a.h5ad")
    table = read_counts(tmp_path / "a.h5ad")
    check(table)
    assert (table.reading.part, list(table.metadata["n"])) == (place, [1, 2])
    assert read_counts(tmp_path / "a.h5ad", part="X").is_counts == (place == "X")
    moved = read_counts(tmp_path / "a.h5ad", as_metadata=["b"])
    assert (list(moved.features), list(moved.metadata["b"])) == (["a", "c"], [0, 5])


def test_h5ad_from_before_anndata_0_7_keeps_its_categories(tmp_path):
    with h5py.File(tmp_path / "a.h5ad", "w") as file:
        file["X"] = COUNTS
        file["obs"] = np.array([(b"x", 1), (b"y", 0)], [("index", "S1"), ("type", "i1")])
        file["var"] = np.array([(b"a",), (b"b",), (b"c",)], [("index", "S1")])
        file["uns/type_categories"] = [b"B", b"T"]
    table = read_counts(tmp_path / "a.h5ad")
    check(table)
    assert list(table.metadata["type"]) == ["T", "B"]


def test_loom_has_genes_in_rows(tmp_path):
    with h5py.File(tmp_path / "a.loom", "w") as file:
        file["matrix"] = COUNTS.T
        file["row_attrs/Gene"] = [b"a", b"b", b"c"]
        file["col_attrs/CellID"] = [b"x", b"y"]
    check(read_counts(tmp_path / "a.loom"))


def test_loom_gives_its_counts_layer_and_unescapes_its_text(tmp_path):
    with h5py.File(tmp_path / "a.loom", "w") as file:
        file["matrix"], file["layers/counts"] = np.log1p(COUNTS.T), COUNTS.T
        file["row_attrs/Gene"] = [b"a", b"b", b"c"]
        file["col_attrs/area"] = [b"for&#234;t"] * 2
        file["col_attrs/barcode"] = [b"x", b"y"]
    table = read_counts(tmp_path / "a.loom")
    check(table)
    assert (table.reading.parts, list(table.metadata["area"])) == (("counts", "X"), ["forêt"] * 2)


def test_numbered_clusters_stay_categories_when_metadata_is_added(tmp_path):
    clusters = pd.Categorical.from_codes([0, 1], pd.Index(["0", "10"], dtype=object))
    obs = pd.DataFrame({"leiden": clusters}, index=pd.Index(list("xy"), dtype=object))
    var = pd.DataFrame(index=pd.Index(list("abc"), dtype=object))
    anndata.AnnData(COUNTS, obs=obs, var=var).write_h5ad(tmp_path / "a.h5ad")
    table = read_counts(tmp_path / "a.h5ad", pd.DataFrame({"id": ["y", "x"], "n": [2, 1]}))
    assert table.metadata.to_dict("list") == {"n": [1, 2], "leiden": ["0", "10"]}
