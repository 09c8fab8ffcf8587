import numpy as np
import pandas as pd
import pytest

from alto_core.errors import InputError
from alto_core.readers.joins.join import with_metadata
from alto_core.readers.objects import as_table

COUNTS = ",f1,f2,f3\nk,1,2,3\nm,4,5,7\n"


@pytest.fixture
def table(read_text):
    return read_text(COUNTS, samples_in="rows")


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
