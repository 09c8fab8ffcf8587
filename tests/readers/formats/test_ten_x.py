import gzip
import io
import shutil

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite

from alto_core.errors import InputError
from alto_core.readers.read import read_counts
from tests.readers.helpers import COUNTS, check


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
    assert (list(table.labels), table.feature_noun) == (["A #1", "B", "A #2"], "genes")
    assert list(read_counts(tmp_path / "m.h5", part="Antibody Capture").depths) == [900, 800]


@pytest.mark.parametrize("start", ["", "# id=sample\n# reference=GRCh38\n", "chrom\tstart\tend\n"])
@pytest.mark.parametrize("prefix", ["chr", ""])
def test_atac_peaks_are_named_by_their_place(start, prefix, write):
    places = [(1, 100, 600), (1, 900, 1400), (2, 100, 600)]
    write(start + "".join(f"{prefix}{c}\t{a}\t{b}\n" for c, a, b in places), "run/peaks.bed")
    write("x\ny\n", "run/barcodes.tsv")
    table = read_counts(write(market(COUNTS.T), "run/matrix.mtx").parent)
    assert list(table.features) == [f"{prefix}{c}:{a}-{b}" for c, a, b in places]
    np.testing.assert_array_equal(table.counts.toarray(), COUNTS)


@pytest.mark.parametrize(
    "names",
    [
        "GSE1_counts.mtx GSE1_features.tsv GSE1_barcodes.tsv",
        "GSE1_RNA_umi.mtx GSE1_genes.txt GSE1_RNA_cells.txt",
        "GSM3_matrix.mtx GSM2_features.tsv GSM1_barcodes.tsv",
        "cells_x_genes.mtx cells_x_genes.genes.txt cells_x_genes.barcodes.txt",
    ],
)
def test_the_lists_beside_a_matrix_are_found_under_other_names(names, write):
    contents = (market(COUNTS.T), "a\nb\nc\n", "x\ny\n")
    files = [write(c, f"run/{name}") for c, name in zip(contents, names.split(), strict=True)]
    check(read_counts(files[0].parent))


def test_a_matrix_takes_its_own_samples_barcodes(write):
    write("a\nb\nc\n", "features.tsv")
    for sample, barcodes in (("GSM1", "p\nq\n"), ("GSM10", "x\ny\n")):
        write(barcodes, f"{sample}_barcodes.tsv")
        matrix = write(market(COUNTS.T), f"{sample}_counts.mtx")
    check(read_counts(matrix))
