"""Metadata and taxonomy: finding each file's role, joining, typing and replacing."""

import json
from dataclasses import asdict
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from alto_core.errors import InputError
from alto_core.tables.annotations.join import with_metadata, with_taxonomy
from alto_core.tables.read import read_counts
from alto_core.tables.table import as_table

COUNTS = ",f1,f2,f3\nk,1,2,3\nm,4,5,7\n"


@pytest.fixture
def table(read_text):
    return read_text(COUNTS, samples_in="rows")


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_roles_come_from_content_in_any_order(order, write):
    files = [
        write(COUNTS, "1.txt"),
        write("name,age,crp,site\nm,30,0.5,gut\nk,40,2.5,skin\n", "2.txt"),
        write("Feature ID\tTaxon\nf1\tk__A;g__B\nf2\tk__A;g__C\nf3\tUnassigned\n", "3.txt"),
    ]
    table = read_counts([files[i] for i in order])
    assert dict(table.reading.roles) == {
        "1.txt": "counts",
        "2.txt": "metadata",
        "3.txt": "taxonomy",
    }
    assert (list(table.metadata["age"]), list(table.labels)) == ([40, 30], ["B", "C", "f3"])
    assert json.loads(json.dumps(asdict(table.reading)))["metadata_match"]["column"] == "name"


def test_a_fault_in_the_counts_is_not_hidden_by_reading_another_file(write):
    files = [write("id,x1\nk,3\nm,4\n", "a.csv"), write(COUNTS.replace("5", "oops"), "b.csv")]
    with pytest.raises(InputError, match=r"b\.csv: .*'oops'"):
        read_counts(files)


def test_two_count_tables_are_refused(write):
    with pytest.raises(InputError, match=r"'a\.csv', 'b\.csv'"):
        read_counts([write(COUNTS, "a.csv"), write(COUNTS, "b.csv")])


def test_a_second_study_does_not_pass_for_metadata(write):
    wide = pd.DataFrame(1, ["k", "m"], [f"OTU{j}" for j in range(20)])
    with pytest.raises(InputError, match="More than one file"):
        read_counts([write(wide.to_csv(), "a.csv"), write(wide.iloc[:, :4].to_csv(), "b.csv")])


@pytest.mark.parametrize("value", [0.5, 7])
def test_a_wide_table_of_measurements_is_still_metadata(value, write):
    counts = write(",S1,S2,S3\nOTU1,1,2,3\nOTU2,4,5,7\n")
    chemistry = pd.DataFrame(value, ["S1", "S2", "S3"], [f"chem{j}" for j in range(15)])
    table = read_counts([write(chemistry.to_csv(), "a.csv"), counts])
    assert (table.counts.shape, table.metadata.shape) == ((3, 2), (3, 15))


def test_a_missing_file_is_named_without_its_folder(tmp_path):
    with pytest.raises(InputError, match=r"^gone\.csv: There is no such file"):
        read_counts(tmp_path / "gone.csv")


def test_columns_are_numbers_only_if_every_value_is(table, write, tmp_path):
    content = "id;n;code;mixed;ph;gap;n;;none\nk;1;007;5;4,5;NA;a;p;\nm;2;12;high;7;3;;q;NA\n"
    frame = with_metadata(table, write(content, "samples.csv")).metadata
    assert list(frame) == ["n", "code", "mixed", "ph", "gap", "n-2", "Column 7"]
    assert frame.loc["k"].tolist()[:4] == [1, "007", "5", 4.5]
    assert frame["gap"].dtype == float
    assert frame.isna().sum().sum() == 2
    frame.to_parquet(tmp_path / "frame")
    assert pd.read_parquet(tmp_path / "frame").to_csv() == frame.to_csv()


@pytest.mark.parametrize(
    "content",
    [
        "m,b\nk,a\n",
        "id,m,k\nsite,b,a\n",
        "id,site\nm,b\nk,a\nm,b\n",
        ",site,id\n1,b,m\n2,a,k\n",
        "#SampleID\tsite\n#a remark\nm\tb\nk\ta\n",
    ],
)
def test_metadata_joins_however_it_is_laid_out(content, table, write):
    frame = with_metadata(table, write(content, "samples.csv")).metadata
    assert frame.to_numpy().tolist() == [["a"], ["b"]]


def test_row_numbers_do_not_outbid_whole_number_ids(read_text, write):
    metadata = write(",id,site\n1,3,c\n2,1,a\n3,9,z\n", "samples.csv")
    table = read_text("sample,f\n1,5\n2,6\n3,7\n", metadata)
    assert list(table.metadata["site"].fillna("")) == ["a", "", "c"]


def test_different_rows_with_one_id_are_refused(table):
    with pytest.raises(InputError, match="share an ID: 'k'"):
        with_metadata(table, pd.DataFrame({"id": ["k", "k", "m"], "x": [1, 2, 3]}))


def test_metadata_is_replaced_without_touching_the_counts(table, write):
    first = with_metadata(table, write("id,x\nk,1\n", "old.csv"))
    second = with_metadata(first, write("id,y\nk,1\nm,2\n", "new.csv"))
    assert (list(first.metadata), list(second.metadata)) == (["x"], ["y"])
    assert second.counts is table.counts
    assert "old.csv" not in repr((second.notes, second.reading))


def test_a_file_that_matches_nothing_is_noted_when_reading_and_refused_later(table, read_text):
    strangers = pd.DataFrame({"id": ["p", "q"], "x": [1, 2]})
    read = read_text(COUNTS, strangers, samples_in="rows")
    assert (read.metadata, read.reading.metadata_match.matched) == (None, 0)
    with pytest.raises(InputError, match="No ID in the metadata table matches"):
        with_metadata(table, strangers)


def test_a_table_without_ids_is_joined_in_order():
    table = with_metadata(as_table(np.eye(3)), pd.DataFrame({"group": ["a", "a", "b"]}))
    assert list(table.metadata["group"]) == ["a", "a", "b"]


@pytest.mark.parametrize(
    "lineage",
    [
        "k__Bacteria; p__Firmicutes; c__Bacilli; o__; f__",
        "D_0__Bacteria;D_1__Firmicutes;D_2__Bacilli;__",
        'Bacteria(100);"Firmicutes"(99);Bacilli(80);unclassified(80);',
        "Root;Bacteria;Firmicutes;Bacilli",
        "k__Bacteria|p__Firmicutes|c__Bacilli",
        "k:Bacteria(1.00),p:Firmicutes(0.98),c:Bacilli(0.90)",
        "['k__Bacteria', 'p__Firmicutes', 'c__Bacilli']",
    ],
)
def test_lineages_become_clean_ranks(lineage, table):
    joined = with_taxonomy(table, pd.DataFrame({"taxonomy": [lineage]}, index=["f2"]))
    assert joined.ranks == ("Kingdom", "Phylum", "Class")
    assert joined.taxonomy.loc["f2"].tolist() == ["Bacteria", "Firmicutes", "Bacilli"]
    assert joined.taxonomy.loc["f1"].isna().all()
