"""Delimited text: separators, encodings, headers and cells."""

import bz2
import csv
import gzip
import io
import lzma

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alto_core.errors import AmbiguousInput, InputError
from alto_core.tables.formats import text
from alto_core.tables.formats.sources import read_frame
from alto_core.tables.read import read_counts

PLAIN = "sample,a,b,c\nforêt,1,0,1200\nS2,4,5,6\n"
reuses_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def cells(table):
    return table.counts.toarray().tolist()


@pytest.mark.parametrize(
    "content",
    [
        *(PLAIN.replace(",", separator) for separator in (",", "\t", ";", "|", " ", ", ", "   ")),
        *(PLAIN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", ",,\n,,,,,\n")),
        *(PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(pack(PLAIN.encode()) for pack in (gzip.compress, bz2.compress, lzma.compress)),
        pa.compress(PLAIN.encode(), "zstd", asbytes=True),
        PLAIN.rstrip(),
        PLAIN.replace("ê", "e\u0302"),
        "sep=;\n" + PLAIN.replace(",", ";"),
        "# made by a tool, v1, with, commas\n#more\n" + PLAIN,
        "#" + PLAIN,
        "My study,,,\nExported,Monday,,\n,,,\n" + PLAIN + ",,,\nSource: the lab,,,\n",
        "\n".join("," + line for line in PLAIN.splitlines()),
        PLAIN.replace("S2", "# a remark\nsample,a,b,c\nS2"),
        PLAIN.replace("1200", '"1,200"'),
        PLAIN.replace("1200", "1 200"),
        PLAIN.replace("1200", "1.200"),
        PLAIN.replace("1200", "1.2e3"),
        PLAIN.replace("1200", "1200.0").replace(",0,", ",0.0,"),
        PLAIN.replace(",", ";").replace("1200", "1.200,0"),
        '"sample","a","b","c"\n"forêt","1","0","1200"\n"S2","4","5","6"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content, read_text):
    table = read_text(content)
    assert cells(table) == [[1, 0, 1200], [4, 5, 6]]
    assert (list(table.samples), list(table.features)) == (["forêt", "S2"], ["a", "b", "c"])


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ('sample,a,b\nx,"1,200","12,345,678"', [1200, 12345678]),
        ('sample,a,b\nx,"1,200","0,500"', [1.2, 0.5]),
        ('sample,a,b\nx,"1,200","1,25"', [1.2, 1.25]),
        ("sample;a;b\nx;1,200;3", [1.2, 3]),
        ("sample;a;b\nx;1.5;3", [1.5, 3]),
        ("sample,a,b\nx,1.200,0.125", [1.2, 0.125]),
        ("sample,a,b\nx,1.200,3.125", [1.2, 3.125]),
        ("sample,a,b\nx,1.125,3000", [1.125, 3000]),
    ],
)
def test_commas_and_points_are_read_by_all_the_numbers(rows, expected, read_text):
    assert cells(read_text(rows)) == [expected]


def test_a_header_one_field_short_names_the_counts(read_text):
    table = read_text("S1\tS2\ngene1\t1\t2\ngene2\t3\t4\n")
    assert (list(table.samples), cells(table)) == (["S1", "S2"], [[1, 3], [2, 4]])


def test_lineages_full_of_semicolons_do_not_fool_the_separator(read_text):
    table = read_text("taxon,S1\nk__A;p__B;c__C,1\nk__A;p__B;c__D,2\n")
    assert list(table.labels) == ["C", "D"]


def test_a_first_column_of_counts_is_not_taken_for_ids(read_text):
    table = read_text("OTU1,OTU2\n5,1\n7,2\n")
    assert (list(table.samples), cells(table)) == (["Sample 1", "Sample 2"], [[5, 1], [7, 2]])


def test_row_numbers_give_way_to_the_ids_beside_them(read_text):
    table = read_text(",sample,a,b\n0,x,1,2\n1,y,3,4\n")
    assert (list(table.samples), cells(table)) == (["x", "y"], [[1, 2], [3, 4]])


def test_a_first_row_that_could_be_names_or_counts_is_asked_about(read_text):
    content = "Strain,517,203\nOTU1,4,5\nOTU2,6,7\n"
    with pytest.raises(AmbiguousInput) as asked:
        read_text(content)
    assert (asked.value.option, asked.value.preview[0]) == ("part", ["Strain", "517", "203"])
    assert list(read_text(content, part="header").samples) == ["517", "203"]
    assert cells(read_text(content, part="no-header")) == [[517, 4, 6], [203, 5, 7]]
    metadata = pd.DataFrame({"id": [203, 517], "site": ["a", "b"]})
    assert list(read_text(content, metadata).metadata["site"]) == ["b", "a"]


def test_blank_cells_are_zeros_and_are_counted(read_text):
    table = read_text("sample,a,b,c\nx,,2,\ny,3,,1\nz,,,\n")
    assert cells(table) == [[0, 2, 0], [3, 0, 1], [0, 0, 0]]
    assert "Read 6 blank cells as 0." in table.notes


@pytest.mark.parametrize("word", ["NA", "n.d.", "<5", "#DIV/0!", "inf", "1..2"])
def test_stray_text_is_refused_naming_its_cell(word, read_text):
    with pytest.raises(InputError, match=r"^counts.csv: Row 'y' \(line 3\), column 'b' holds"):
        read_text(f"sample,a,b\nx,1,2\ny,3,{word}\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("sample,a,b\n", "no rows"),
        ("sample,a,b\nx,1,2\ny,1,2\nz,1", "Line 4 has only 2 of 3"),
        ("sample,a,b\nx,1,2\ny,1,2\nz,1,2,3\n", "Line 4 has 4 cells"),
        ("sample,site\nx,gut\ny,skin\n", "No column holds counts"),
        ("sample,a,b\nx,-,-\ny,1,2\n", "Row 'x'.*holds '-'"),
        ("taxlevel,rankID,taxon,total,x\n0,0,Root,4,4\n", "every rank"),
        ("#Compressed Format: x\nRepresentative_Sequence\ttotal\tA\nr\t5\t1,5\n", "compress=f"),
        ("sample,a\nx,1e999\n", "infinite"),
        (gzip.compress(PLAIN.encode())[:-12], "damaged"),
        (bytes(range(256)) * 9, "not text"),
        ('{"a": 1}', "not a BIOM table"),
        (">read1\nACGTACGTACGTACGTACGTACGT\n", "sequences"),
    ],
)
def test_what_is_not_a_table_is_refused_with_its_cause(content, cause, read_text):
    with pytest.raises(InputError, match=cause):
        read_text(content)


def test_an_accent_far_into_the_file_sets_the_encoding(read_text):
    rows = "".join(f"{'s' * 500}{i},1\n" for i in range(2500))
    assert read_text(f"sample,a\n{rows}forêt,2\n".encode("cp1252")).samples[-1] == "forêt"


def test_a_frame_of_text_keeps_every_cell_as_written(write):
    frame = read_frame(write('Title\n\nid,x,x\n#q2:types,a,b\n001,NA,"1,5"\n1.10,,é\n'))
    assert list(frame.columns) == ["id", "x", "x"]
    assert frame.to_numpy().tolist() == [["001", "NA", "1,5"], ["1.10", "", "é"]]


@reuses_files
@given(
    st.lists(st.text('ab,;" \n1é', max_size=6), min_size=2, max_size=30, unique=True),
    st.sampled_from(",\t;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]),
    st.integers(5, 200),
)
def test_what_the_csv_module_writes_reads_back_at_any_chunk_size(
    write, monkeypatch, names, separator, quoting, chunk
):
    monkeypatch.setattr(text, "_CHUNK_CHARS", chunk)
    names = [f"x{name}y" for name in names]
    counts = np.random.default_rng(chunk).poisson(0.8, (len(names), 3)) * 700
    out = io.StringIO()
    rows = [[name, *row] for name, row in zip(names, counts.tolist(), strict=True)]
    writer = csv.writer(out, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerows([["sample", "a", "b", "c"], *rows])
    table = read_counts(write(out.getvalue()))
    assert (list(table.samples), cells(table)) == (names, counts.tolist())


@settings(reuses_files, max_examples=150)
@given(st.text('ab01,,\t\n\n"#.-;', max_size=40))
def test_any_text_is_read_or_refused_for_a_known_cause(write, content):
    try:
        table = read_counts(write(content))
    except InputError as error:
        assert "damaged" not in str(error), error.__cause__
    else:
        assert table.counts.shape == (len(table.samples), len(table.features))
