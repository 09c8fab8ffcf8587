"""Files cannot reach other files, run code, or take more memory than their counts need."""

import gzip
import io
import pickle
import subprocess
import sys
import tarfile
import tempfile
import tracemalloc
import zipfile

import h5py
import numpy as np
import openpyxl
import pytest

from alto_core.errors import InputError
from alto_core.readers.read import read_counts
from alto_core.tables import limits

TABLE = "sample,a,b\nx,1,2\ny,3,5\n"
CAPPED = """
import resource, sys
from alto_core.errors import InputError
from alto_core.readers.read import read_counts
resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30))
for path in sys.argv[1:]:
    try:
        print(read_counts(path).counts.shape)
    except InputError as error:
        print(error)
"""


def loom(path, **matrix):
    with h5py.File(path, "w") as file:
        file.create_group("row_attrs")
        file.create_group("col_attrs")
        if matrix:
            file.create_dataset("matrix", **matrix)
    return path


def ten_x(path, size, indices=(0,), **data):
    with h5py.File(path, "w") as file:
        file.create_dataset("m/data", **(data or {"data": [1]}))
        file["m/indices"], file["m/indptr"], file["m/shape"] = indices, [0, 1], size
        file["m/genes"], file["m/barcodes"] = [b"g"], [b"c"]
    return path


@pytest.mark.parametrize("way", ["link", "soft link to a link", "virtual", "storage"])
def test_hdf5_cannot_reach_another_file(way, tmp_path):
    other = loom(tmp_path / "other.h5", data=np.ones((2, 2), "u1"))
    assert read_counts(other).counts.sum() == 4
    with h5py.File(loom(tmp_path / "a.h5"), "a") as file:
        if way == "link":
            file["matrix"] = h5py.ExternalLink(other, "matrix")
        elif way == "virtual":
            layout = h5py.VirtualLayout((2, 2), "u1")
            layout[:] = h5py.VirtualSource(other, "matrix", (2, 2))
            file.create_virtual_dataset("matrix", layout)
        elif way == "storage":
            file.create_dataset("matrix", (2, 2), "u1", external=[(other, 0, 4)])
        else:
            file["deep/down"] = h5py.ExternalLink(other, "/")
            file["matrix"] = h5py.SoftLink("/deep/down/matrix")
    with pytest.raises(InputError, match="points to data in other files"):
        read_counts(tmp_path / "a.h5")


def test_archive_entries_are_not_written_where_they_say(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../../escaped.csv", TABLE)
    assert read_counts(tmp_path / "a.zip").reading.roles == (("escaped.csv", "counts"),)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.zip", "scratch"]


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, "zip"])
def test_links_in_archives_are_not_followed(kind, write, tmp_path):
    other = str(write(TABLE, "other.csv"))
    if kind == "zip":
        link = zipfile.ZipInfo("counts.csv")
        link.external_attr = 0o120777 << 16
        with zipfile.ZipFile(tmp_path / "a", "w") as archive:
            archive.writestr(link, other)
    else:
        link = tarfile.TarInfo("counts.csv")
        link.type, link.linkname = kind, other
        with tarfile.open(tmp_path / "a", "w") as archive:
            archive.addfile(link)
    with pytest.raises(InputError, match="holds no files"):
        read_counts(tmp_path / "a")


def test_a_pickle_is_refused_unopened(read_text):
    with pytest.raises(InputError, match="pickle"):
        read_text(gzip.compress(pickle.dumps([[1, 2]])))


def test_indices_outside_the_matrix_are_refused(tmp_path):
    with pytest.raises(InputError, match="damaged"):
        read_counts(ten_x(tmp_path / "a.h5", (1, 1), indices=[10**9]))


def zipped(*contents):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for i, content in enumerate(contents):
            archive.writestr(f"{i}.csv", content)
    return out.getvalue()


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("MAX_UNPACKED_BYTES", 10, TABLE),
        ("MAX_UNPACKED_BYTES", 1000, gzip.compress(b"0" * 2000)),
        ("MAX_UNPACKED_BYTES", 1000, zipped(b"0" * 600, b"0" * 600)),
        ("MAX_ARCHIVE_FILES", 1, zipped(TABLE, TABLE)),
        ("MAX_DOCUMENT_BYTES", 5, '{"rows": []}'),
        ("MAX_NONZERO_CELLS", 3, TABLE),
        ("MAX_DENSE_CELLS", 3, TABLE),
        ("MAX_IDS", 2, TABLE),
        ("MAX_LINES", 1, TABLE),
    ],
    ids=lambda value: value if str(value).startswith("MAX") else "",
)
def test_each_limit_is_enforced(limit, value, content, read_text, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="the limit of"):
        read_text(content)


def test_metadata_has_a_limit_of_cells(read_text, write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", 5)
    with pytest.raises(InputError, match=r"m\.csv: .*the limit of"):
        read_text(TABLE, write("id,site\nx,gut\ny,skin\n", "m.csv"))


def test_archives_within_archives_end(read_text):
    content = TABLE.encode()
    for _ in range(9):
        content = gzip.compress(content)
    with pytest.raises(InputError, match="archives within archives"):
        read_text(content)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_small_files_that_claim_huge_tables_are_refused_under_a_memory_cap(write, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    banner = "%%MatrixMarket matrix {} integer general\n{}\n"
    r_range = b"X\n\0\0\0\2\0\4\0\0\0\2\3\0" + b"".join(
        [
            b"\0\0\0\xee\0\0\0\2\0\0\0\1\0\4\0\x09\0\0\0\x0ecompact_intseq\0\0\0\xfe",
            b"\0\0\0\x0e\0\0\0\3" + np.array([2e9, 1, 1], ">f8").tobytes() + b"\0\0\0\xfe",
        ]
    )
    files = [
        tmp_path / "far.xlsx",
        loom(tmp_path / "dense.h5", shape=(10**6, 10**6), dtype="f4", chunks=(100, 100)),
        ten_x(tmp_path / "wide.h5", (10**10, 1)),
        ten_x(tmp_path / "full.h5", (1, 1), shape=(10**10,), dtype="f4", chunks=(100,)),
        write(banner.format("coordinate", "9 9 9000000000"), "full.mtx"),
        write(banner.format("array", "900000 900000"), "dense.mtx"),
        write(r_range, "range.rds"),
        write(gzip.compress(b"0," * 2**22) * 12, "line.csv.gz"),
    ]
    command = [sys.executable, "-c", CAPPED, *files]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [("the limit of" in line) or line for line in said] == [True] * len(files)


def test_a_large_csv_is_never_held_dense(write, monkeypatch):
    monkeypatch.setattr("alto_core.readers.formats.text._CHUNK_CHARS", 2**17)
    n, v = 2500, 2000
    header = ",".join(["sample", *(f"g{j}" for j in range(v))])
    path = write(header + "".join(f"\ns{i},7{',0' * (v - 1)}" for i in range(n)))
    tracemalloc.start()
    table = read_counts(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (table.counts.shape, table.counts.nnz) == ((n, v), n)
    assert peak < n * v * 4
