"""Tables from objects in memory, and the names of their features."""

import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from alto_core.errors import InputError
from alto_core.tables.annotations.join import with_taxonomy
from alto_core.tables.table import as_table

COUNTS = np.array([[1, 0, 200], [4, 5, 200]])


def named(features, totals=None):
    return as_table(pd.DataFrame([totals or [1] * len(features)], columns=features))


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
        "import sys; from alto_core.tables.read import read_counts; read_counts(sys.argv[1]);"
        "print(sorted({'anndata', 'biom', 'h5py', 'rdata', 'python_calamine'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", code, write("sample,a\nx,1\n")]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"


def test_labels_use_the_deepest_informative_rank_and_number_repeats_by_abundance():
    taxonomy = pd.DataFrame(
        {
            "Species": ["iners", "s__Lactobacillus_iners", "uncultured_bacterium", None, None],
            "Genus": ["Lactobacillus", "g__Lactobacillus", "Prevotella(98)", "uncultured", None],
            "Family": [None, None, "Prevotellaceae", "Lachnospiraceae", None],
        },
        index=[base * 50 for base in "ACGTN"],
    )
    table = with_taxonomy(named(list(taxonomy.index), [2, 9, 4, 3, 1]), taxonomy)
    assert table.ranks == ("Family", "Genus", "Species")
    assert list(table.labels) == [
        *("Lactobacillus iners 2", "Lactobacillus iners 1"),
        *("Prevotella", "Lachnospiraceae", "ASV 5"),
    ]


def test_ids_that_are_names_are_not_replaced_by_a_coarser_rank():
    taxonomy = pd.DataFrame({"Phylum": ["Firmicutes"] * 2}, index=["Blautia", "Dorea"])
    assert list(with_taxonomy(named(["Blautia", "Dorea"]), taxonomy).labels) == ["Blautia", "Dorea"]


@pytest.mark.parametrize(
    ("features", "labels", "noun"),
    [
        (["0" * 32, "f" * 32], ["ASV 2", "ASV 1"], "ASVs"),
        (["Otu01", "Otu02"], ["Otu01", "Otu02"], "OTUs"),
        (["k__B;g__Dorea;s__", "k__B;__;__"], ["Dorea", "B"], "taxa"),
        (["CD3E", "MS4A1"], ["CD3E", "MS4A1"], "genes"),
        (["apple", "pear"], ["apple", "pear"], "features"),
    ],
)
def test_ids_alone_give_labels_and_a_noun(features, labels, noun):
    table = named(features, [1, 2])
    assert (list(table.labels), table.feature_noun) == (labels, noun)


@given(st.lists(st.sampled_from(["A", "A 1", "A 2", "A 1 1", "f0", None]), min_size=1, max_size=9))
def test_labels_are_always_unique(symbols):
    features = [f"f{i}" for i in range(len(symbols))]
    taxonomy = pd.DataFrame({"symbol": symbols, "note": "x"}, index=features)
    assert with_taxonomy(named(features), taxonomy).labels.is_unique
