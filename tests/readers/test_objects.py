import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from alto_core.errors import InputError
from alto_core.readers.objects import as_table

COUNTS = np.array([[1, 0, 200], [4, 5, 200]])


@pytest.mark.parametrize(
    "make",
    [
        *(np.array, np.ndarray.tolist, sparse.csr_matrix, sparse.csc_array, sparse.coo_array),
        *(sparse.lil_array, pd.DataFrame, lambda x: pd.DataFrame(x).astype("Int64")),
        *(lambda x: x.astype(np.uint8), lambda x: x.astype(np.float16), lambda x: x.astype(object)),
        lambda x: pd.DataFrame(x).astype(pd.SparseDtype(int, 0)),
        lambda x: pd.DataFrame(x).astype(str),
    ],
)
def test_any_matrix_becomes_canonical_csr(make):
    table = as_table(make(COUNTS))
    assert isinstance(table.counts, sparse.csr_array)
    assert (table.counts.nnz, list(table.totals)) == (5, [5, 5, 400])
    np.testing.assert_array_equal(table.counts.toarray(), COUNTS)


def test_canonical_csr_is_not_copied_and_other_csr_is_not_changed():
    clean = sparse.csr_array(COUNTS)
    assert np.shares_memory(as_table(clean).counts.data, clean.data)
    messy = sparse.csr_array(([2, 0, 3], [1, 0, 1], [0, 3]), shape=(1, 2))
    assert list(as_table(messy).counts.data) == [5]
    assert (list(messy.data), list(messy.indices)) == ([2, 0, 3], [1, 0, 1])


def test_a_frame_gives_ids_and_text_columns_give_metadata():
    table = as_table(pd.DataFrame({"id": ["x", "y"], "site": ["a", "a"], 7: [1, 2]}))
    assert (list(table.samples), list(table.features)) == (["x", "y"], ["7"])
    assert list(table.metadata) == ["site"]


def test_anndata_gives_its_counts_layer_and_obs():
    obs = pd.DataFrame({"type": pd.Categorical(["B", None])}, index=["c1", "c2"])
    data = anndata.AnnData(np.log1p(COUNTS), obs=obs, layers={"counts": sparse.csr_matrix(COUNTS)})
    table = as_table(data)
    np.testing.assert_array_equal(table.counts.toarray(), COUNTS)
    assert list(table.metadata["type"].fillna("?")) == ["B", "?"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([[1, 2], [3, -1]], "Sample 'Sample 2', feature 'Feature 2' is negative"),
        (pd.DataFrame({"g": [1, None]}, index=["x", "y"]), "Sample 'y', feature 'g' is missing"),
        (pd.DataFrame({"g": [1, "low"]}, index=["x", "y"]), "Row 'y', column 'g' holds 'low'"),
        (np.array([["1", "x"]]), "Row 1, column 2 holds 'x'"),
        (np.array([[np.inf]]), "infinite"),
        (np.array([[1j]]), "real numbers"),
        (np.ones(3), "two-dimensional"),
        ("counts.csv", "read_counts"),
        ([[1], [1, 2]], "same length"),
        (np.ones((0, 3)), "at least one sample"),
    ],
)
def test_bad_values_are_refused_naming_their_cell(data, message):
    with pytest.raises(InputError, match=message):
        as_table(data)


def test_no_format_library_is_imported_until_its_format_is_met(write):
    code = (
        "import sys; from alto_core.readers.read import read_counts; read_counts(sys.argv[1]);"
        "print(sorted({'anndata', 'biom', 'h5py', 'rdata', 'python_calamine'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", code, write("sample,a\nx,1\n")]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"
