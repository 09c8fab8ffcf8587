"""Workbooks, BIOM, QIIME 2 and single-cell files, written by their own libraries."""

import gzip
import io
import json
import shutil
import zipfile

import anndata
import biom
import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

from alto_core.errors import AmbiguousInput, InputError
from alto_core.tables.annotations.join import with_metadata
from alto_core.tables.formats.sources import read_frame
from alto_core.tables.read import read_counts

COUNTS = np.array([[1, 0, 3], [4, 5, 0]])
SHEET = [["otu", "x", "y"], ["a", 1, 4], ["b", 0, 5], ["c", 3, 0]]
SAMPLES = [["id", "site", "age"], ["y", "skin", 4], ["x", "gut", 3]]
UUID = "0" * 8 + "-0000" * 3 + "-" + "0" * 12


def check(table):
    np.testing.assert_array_equal(table.counts.toarray(), COUNTS)
    assert (list(table.samples), list(table.features)) == (["x", "y"], ["a", "b", "c"])


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def test_the_sheets_of_a_workbook_find_their_roles(workbook):
    taxonomy = [["otu", "Genus"], ["c", "C"], ["a", "A"], ["b", "B"]]
    path = workbook(
        About=[["Our study"]], One=SAMPLES, Two=[["Counts"], [], *SHEET], Three=taxonomy
    )
    table = read_counts(path)
    check(table)
    assert (list(table.metadata["age"]), list(table.labels)) == ([3, 4], ["A", "B", "C"])
    assert list(with_metadata(table, path).metadata["site"]) == ["gut", "skin"]
    assert read_frame(path, sheet="One").to_numpy().tolist()[0] == ["y", "skin", "4"]


def test_counts_are_preferred_to_proportions_which_can_still_be_chosen(workbook):
    path = workbook(Shares=[SHEET[0], ["a", 0.25, 1.125], ["b", 0.75, 0]], Reads=SHEET)
    table = read_counts(path)
    check(table)
    assert (table.reading.part, table.reading.parts) == ("Reads", ("Shares", "Reads"))
    assert table.taxonomy is None
    assert list(read_counts(path, part="Shares").depths) == [1, 1.125]


def test_a_sheet_that_cannot_be_joined_does_not_stop_the_counts(workbook):
    visits = [["sample", "visit"], ["x", "first"], ["x", "second"], ["y", "first"]]
    table = read_counts(workbook(Reads=SHEET, Visits=visits, Info=SAMPLES))
    assert list(table.metadata) == ["site", "age"]
    assert "In 'Visits', different rows share an ID" in table.notes[0]


def test_two_sheets_of_counts_are_asked_about(workbook):
    with pytest.raises(AmbiguousInput) as asked:
        read_counts(workbook(Bacteria=SHEET, Fungi=SHEET))
    assert (asked.value.option, list(asked.value.choices)) == ("part", ["Bacteria", "Fungi"])


def test_a_stored_fraction_is_never_taken_for_thousands(workbook):
    assert read_counts(workbook(A=[*SHEET, ["d", 1.125, 0]])).depths[0] == 5.125


def test_an_error_cell_is_not_a_zero(workbook):
    with pytest.raises(InputError, match=r"Row 'd' \(line 5\), column 'y' holds '#DIV/0!'"):
        read_counts(workbook(A=[*SHEET, ["d", 1, "#DIV/0!"]]))


@pytest.fixture
def biom_table():
    lineages = [{"taxonomy": ["k__K", f"g__{name}"]} for name in "ABC"]
    return biom.Table(COUNTS.T, list("abc"), list("xy"), lineages, [{"pH": "4.5"}, {"pH": "7"}])


@pytest.fixture
def biom_file(biom_table, tmp_path):
    with h5py.File(tmp_path / "table.biom", "w") as file:
        biom_table.to_hdf5(file, "test")
    return tmp_path / "table.biom"


def test_both_versions_of_biom_bring_taxonomy_and_metadata(biom_table, biom_file, write):
    for path in (biom_file, write(gzip.compress(biom_table.to_json("test").encode()))):
        table = read_counts(path)
        check(table)
        assert (list(table.labels), list(table.metadata["pH"])) == (list("ABC"), [4.5, 7])


def test_biom_written_by_r_has_bare_lists_for_taxonomy(write):
    document = {
        "rows": [{"id": name, "metadata": ["K", name.upper()]} for name in "abc"],
        "columns": [{"id": name, "metadata": None} for name in "xy"],
        "matrix_type": "dense",
        "data": COUNTS.T.tolist(),
    }
    table = read_counts(write(json.dumps(document)))
    check(table)
    assert list(table.labels) == ["A", "B", "C"]


def artifact(path, kind, name, content):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{UUID}/provenance/metadata.yaml", "type: Other\n")
        archive.writestr(f"{UUID}/metadata.yaml", f"uuid: {UUID}\ntype: {kind}\n")
        archive.writestr(f"{UUID}/data/{name}", content)
    return path


def test_qiime_artifacts_are_known_by_their_type(biom_file, tmp_path):
    content = biom_file.read_bytes()
    counts = artifact(tmp_path / "1.qza", "FeatureTable[Frequency]", "feature-table.biom", content)
    content = "Feature ID\tTaxon\na\tk__K; g__Z\n"
    taxonomy = artifact(tmp_path / "2.qza", "FeatureData[Taxonomy]", "taxonomy.tsv", content)
    table = read_counts([taxonomy, counts])
    check(table)
    assert table.labels[0] == "Z"
    with pytest.raises(InputError, match="holds a phylogeny"):
        read_counts(artifact(tmp_path / "3.qza", "Phylogeny[Rooted]", "tree.nwk", "();"))
    table = read_counts([tmp_path / "3.qza", taxonomy, counts])
    check(table)
    assert "Left out '3.qza', which holds a phylogeny." in table.notes
    with pytest.raises(InputError, match="no count table"):
        read_counts(taxonomy)


def market(matrix):
    out = io.BytesIO()
    mmwrite(out, sparse.coo_array(matrix))
    return out.getvalue()


@pytest.mark.parametrize("prefix", ["", "GSM1_pbmc_"])
@pytest.mark.parametrize("line", ["{}\n", "{}\tG {}\n", "{}\tG {}\tGene Expression\n"])
def test_a_10x_triplet_reads_from_a_file_a_folder_a_list_or_an_archive(
    prefix, line, write, tmp_path
):
    genes = "".join(line.format(name, name) for name in "abc")
    files = [
        write("x\ny\n", f"run/{prefix}barcodes.tsv"),
        write(gzip.compress(genes.encode()), f"run/{prefix}features.tsv.gz"),
        write(market(COUNTS.T), f"run/{prefix}matrix.mtx.gz"),
    ]
    archives = [shutil.make_archive(tmp_path / "a", k, tmp_path, "run") for k in ("zip", "gztar")]
    for source in (files[2], tmp_path / "run", files, *archives):
        table = read_counts(source)
        check(table)
        assert table.labels[0] == ("G a" if "G" in line else "a")
        assert {role for _, role in table.reading.roles} == {"counts", "features", "barcodes"}


def test_a_matrix_of_cells_by_genes_is_known_by_its_lists(write):
    files = [write(market(COUNTS), "m.mtx"), write("gene,name\na,A\nb,B\nc,C\n", "all_genes.csv")]
    table = read_counts([*files, write("cell,well\nx,1\ny,2\n", "cell_metadata.csv")])
    check(table)
    assert list(table.metadata["well"]) == [1, 2]


def test_the_last_number_of_a_matrix_is_read_whole_or_refused(write):
    lists = [write("a\n", "genes.tsv"), write("x\ny\n", "barcodes.tsv")]
    start = "%%MatrixMarket matrix coordinate integer general\n1 2 1\n1 1 "
    for number, expected in (("1e+05", 100_000), ("7 ", 7)):
        assert read_counts([write(start + number, "m.mtx"), *lists]).depths[0] == expected
    for number in ("1,5", "11Z", "1\0"):
        with pytest.raises(InputError, match="among its numbers"):
            read_counts([write(start + number, "m.mtx"), *lists])


def test_a_matrix_without_its_lists_says_what_to_bring(write):
    with pytest.raises(InputError, match=r"features\.tsv and barcodes\.tsv"):
        read_counts(write(market(COUNTS.T), "matrix.mtx"))


def test_10x_hdf5_gives_genes_without_antibody_tags(tmp_path):
    matrix = sparse.csc_array(np.vstack([COUNTS.T, [900, 800]]))
    with h5py.File(tmp_path / "m.h5", "w") as file:
        for name in ("data", "indices", "indptr", "shape"):
            file[f"matrix/{name}"] = getattr(matrix, name)
        file["matrix/barcodes"] = [b"x", b"y"]
        file["matrix/features/id"] = [b"a", b"b", b"c", b"d"]
        file["matrix/features/name"] = [b"A", b"B", b"A", b"D"]
        file["matrix/features/feature_type"] = [b"Gene Expression"] * 3 + [b"Antibody Capture"]
    table = read_counts(tmp_path / "m.h5")
    check(table)
    assert (list(table.labels), table.feature_noun) == (["A 1", "B", "A 2"], "genes")
    assert list(read_counts(tmp_path / "m.h5", part="Antibody Capture").depths) == [900, 800]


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
