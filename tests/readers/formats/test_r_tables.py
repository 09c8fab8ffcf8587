"""R objects, serialised here as R's `saveRDS` and `save` lay them out."""

import gzip
import struct

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from alto_core.errors import AmbiguousInput, InputError

COUNTS = np.array([[1, 0, 3], [4, 5, 0]])
NA = -(2**31)


def ints(*values):
    return struct.pack(f">{len(values)}i", *values)


def char(text):
    return ints(9, -1) if text is None else ints(0x8009, len(text.encode())) + text.encode()


def pairs(named):
    cells = (ints(0x402, 1) + char(name.rstrip("_")) + r(value) for name, value in named.items())
    return b"".join(cells) + ints(254)


def r(value, **slots):
    """An R value: text from a tuple, numbers from an array, a list from a list, S4 from None."""
    if isinstance(value, bytes):
        return value
    if isinstance(value, dict):
        return r(list(value.values()), names=tuple(value), **slots)
    if value is None:
        kind, body = 25, b""
    elif isinstance(value, np.ndarray):
        kind, form = {"i": (13, ">i4"), "f": (14, ">f8"), "b": (10, ">i4")}[value.dtype.kind]
        body = ints(value.size) + value.astype(form).tobytes("F")
    else:
        kind, write = (16, char) if isinstance(value, tuple) else (19, r)
        body = ints(len(value)) + b"".join(map(write, value))
    return ints(kind | 512) + body + pairs(slots) if slots else ints(kind) + body


def rds(value):
    return gzip.compress(b"X\n" + ints(2, 0x40000, 0x20300) + r(value))


def rda(**objects):
    return gzip.compress(b"RDX2\nX\n" + ints(2, 0x40000, 0x20300) + pairs(objects))


def matrix(values=COUNTS.T, names=(("OTU1", "OTU2", "OTU3"), ("x", "y")), **slots):
    return r(values, dim=np.array(values.shape), dimnames=list(names), **slots)


def frame(columns, rows=None):
    rows = rows or np.array([NA, -2])
    return r(columns, class_=("data.frame",), **{"row.names": rows})


def dgc(names=(("OTU1", "OTU2", "OTU3"), ("x", "y"))):
    m = sparse.csc_array(COUNTS.T.astype(float))
    shape = {"Dim": np.array(m.shape), "Dimnames": list(names)}
    return r(None, i=m.indices, p=m.indptr, x=m.data, class_=("dgCMatrix",), **shape)


def members(names):
    return matrix(np.ones((len(names), 1), bool), (names, ("counts",)))


SITE = r(np.array([2, 1]), levels=("gut", "skin"), class_=("factor",))
SAMPLES = frame({"site": SITE}, rows=("y", "x"))
GENERA = r(("A", None, "C"), dim=np.array([3, 1]), dimnames=[("OTU1", "OTU2", "OTU3"), ("Genus",)])
PHYLOSEQ = r(
    None,
    otu_table=matrix(taxa_are_rows=np.array([True])),
    tax_table=GENERA,
    sam_data=SAMPLES,
    refseq=ints(24, 4) + b"ACGT",
    class_=("phyloseq",),
)
SEURAT_5 = r(
    None,
    layers={"counts": dgc((ints(254), ints(254)))},
    features=members(("OTU1", "OTU2", "OTU3")),
    cells=members(("x", "y")),
)
EXPERIMENT = r(
    None,
    assays=r(None, data=r(None, listData={"log": matrix(np.log1p(COUNTS.T)), "counts": dgc()})),
    colData=r(None, listData={"site": ("gut", "skin")}, rownames=("x", "y"), class_=("DFrame",)),
)
OTUS = {f"OTU{j + 1}": COUNTS[:, j] for j in range(3)}


def check(table):
    np.testing.assert_array_equal(table.counts.toarray(), COUNTS)
    assert (list(table.samples), list(table.features)) == (["x", "y"], ["OTU1", "OTU2", "OTU3"])


@pytest.mark.parametrize(
    "value",
    [matrix(), dgc(), frame(OTUS, rows=("x", "y")), frame({"Sample": ("x", "y"), **OTUS})],
    ids=["matrix", "sparse matrix", "data frame", "tibble"],
)
def test_a_bare_table_reads_from_rds_and_rda(value, read_text):
    check(read_text(rds(value)))
    check(read_text(rda(anything=value)))


@pytest.mark.parametrize(
    "value",
    [
        PHYLOSEQ,
        EXPERIMENT,
        r(None, assays={"RNA": r(None, counts=dgc())}, **{"meta.data": SAMPLES}),
        r(None, assays={"RNA": SEURAT_5}, **{"meta.data": SAMPLES}),
        {"samples": SAMPLES, "counts_test": matrix(COUNTS.T + 1), "counts": matrix()},
        {"counts": matrix(), "samples": frame({"site": ("gut", "skin")})},
    ],
    ids=["phyloseq", "experiment", "Seurat 4", "Seurat 5", "list", "list without IDs"],
)
def test_a_container_brings_its_metadata(value, read_text):
    table = read_text(rds(value))
    check(table)
    assert list(table.metadata["site"]) == ["gut", "skin"]


def test_a_taxonomy_matrix_keeps_its_row_names(read_text, write):
    for table in (
        read_text(rds(PHYLOSEQ)),
        read_text(rds(matrix()), None, write(rds(GENERA), "t")),
    ):
        assert list(table.labels) == ["A", "OTU2", "C"]


def test_two_objects_are_asked_about(read_text):
    content = rda(one=matrix(COUNTS.T * 2), two=matrix())
    with pytest.raises(AmbiguousInput, match=r"'one'.*'two'"):
        read_text(content)
    check(read_text(content, part="two"))


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (matrix(np.where(COUNTS.T == 5, NA, COUNTS.T)), "Sample 'y', feature 'OTU2' is missing"),
        (frame({"OTU1": np.array([1, NA])}, rows=("x", "y")), "Row 'y'.*holds 'NA'"),
        (np.arange(3), "no matrix"),
    ],
    ids=["matrix", "data frame", "vector"],
)
def test_what_is_not_counts_is_refused_with_its_cause(value, cause, read_text):
    with pytest.raises(InputError, match=cause):
        read_text(rds(value))


def test_factors_stay_categories_and_times_keep_their_zone(read_text):
    columns = {
        "cage": r(np.array([2, 1]), levels=("1", "2"), class_=("factor",)),
        "day": r(np.array([-3600.0, 82800]), class_=("POSIXct",), tzone=("Europe/Berlin",)),
    }
    table = read_text(rda(counts=matrix(), samples=frame(columns, rows=("x", "y"))))
    assert table.metadata.to_dict("list") == {
        "cage": ["2", "1"],
        "day": [pd.Timestamp("1970-01-01"), pd.Timestamp("1970-01-02")],
    }


def test_unmarked_text_is_in_the_writers_encoding(read_text):
    samples = ints(16, 2, 9, 5) + "forêt".encode("cp1252") + char("côte")
    value = matrix(names=(("OTU1", "OTU2", "OTU3"), samples))
    table = read_text(b"X\n" + ints(3, 0x40100, 0x30500, 6) + b"CP1252" + value)
    assert list(table.samples) == ["forêt", "côte"]


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("kind", ["otu_table", "tm"])
def test_an_objects_own_orientation_outweighs_its_names(kind, flip, read_text):
    values, names = COUNTS, [("OTU1", "OTU2"), ("S1", "S2", "S3")]
    if flip:
        values, names = values.T, names[::-1]
    if kind == "otu_table":
        value = matrix(values, names, taxa_are_rows=np.array([flip]))
    else:
        i, j = np.nonzero(values)
        n, v = np.array(values.shape)[:, None]
        parts = {"i": i + 1, "j": j + 1, "v": values[i, j], "nrow": n, "ncol": v, "dimnames": names}
        own = "TermDocumentMatrix" if flip else "DocumentTermMatrix"
        value = r(parts, class_=(own, "simple_triplet_matrix"))
    table = read_text(rds(value))
    assert (list(table.samples), table.counts.toarray().tolist()) == (
        ["OTU1", "OTU2"],
        COUNTS.tolist(),
    )
