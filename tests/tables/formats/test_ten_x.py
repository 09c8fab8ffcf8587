import gzip
import io
import shutil

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite

from alto_core.errors import InputError
from alto_core.tables.read import read_counts
from tests.tables.helpers import COUNTS, check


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
