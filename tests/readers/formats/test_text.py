import bz2
import csv
import gzip
import io
import lzma

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alto_core.errors import InputError
from alto_core.readers.formats import text
from alto_core.readers.read import read_counts
from tests.readers.helpers import cells

PLAIN = "sample,a,b,c\nforêt,1,0,1200\nS2,4,5,6\n"
reuses_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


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


def test_lineages_full_of_semicolons_do_not_fool_the_separator(read_text):
    table = read_text("taxon,S1\nk__A;p__B;c__C,1\nk__A;p__B;c__D,2\n")
    assert list(table.labels) == ["C", "D"]


def test_an_accent_far_into_the_file_sets_the_encoding(read_text):
    rows = "".join(f"{'s' * 500}{i},1\n" for i in range(2500))
    assert read_text(f"sample,a\n{rows}forêt1,2\n".encode("cp1252")).samples[-1] == "forêt1"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_lone_typeset_minus_is_not_taken_for_windows_text(encoding, read_text, write):
    metadata = write("id,temp\nx,−1.5\ny,2\n".encode(encoding), "m.csv")
    assert list(read_text("sample,a\nx,1\ny,2\n", metadata).metadata["temp"]) == [-1.5, 2]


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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_large_file_keeps_every_accent(encoding, read_text):
    names = [f"{'é' * 333}{i}" for i in range(4000)]
    content = "sample,a\n" + "".join(f"{name},1\n" for name in names)
    assert list(read_text(content.encode(encoding)).samples) == names


def test_text_in_two_encodings_is_refused_rather_than_mended(read_text):
    rows = "".join(f"{'s' * 500}{i},1\n" for i in range(2500))
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_text(f"sample,a\nforêt,1\n{rows}".encode() + "côte,2\n".encode("cp1252"))
