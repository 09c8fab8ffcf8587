import numpy as np
import pandas as pd
import pytest

from alto_core.readers.layout.matching import pair


@pytest.mark.parametrize(
    ("ours", "theirs", "said"),
    [
        (["X3.a", "X4.b"], ["3-a", "4-b"], "R's renaming"),
        (["3-a", "4-b"], ["X3.a", "X4.b"], "R's renaming"),
        (["007", "012"], ["7", "12"], "leading zeros"),
        (["a_1", "b_2"], ["A-1", "B-2"], "case and punctuation"),
        (["out/a.bam", "out/b.bam"], ["a", "b"], "file endings"),
        (["a_S1_L001", "b_S2_L001"], ["a", "b"], "text added"),
    ],
)
def test_ids_changed_in_one_file_are_repaired_and_noted(ours, theirs, said, read_text):
    metadata = pd.DataFrame({"id": theirs[::-1], "site": ["second", "first"]})
    table = read_text("sample,f,g\n{},1,2\n{},3,4\n".format(*ours), metadata)
    assert list(table.samples) == ours
    assert list(table.metadata["site"]) == ["first", "second"]
    assert said in table.notes[-1]


def test_a_trailing_space_does_not_stop_a_match(read_text, write):
    table = read_text("sample,f\na ,1\nb,2\n", write("id,site\na,x\nb ,y\n", "samples.csv"))
    assert list(table.metadata["site"]) == ["x", "y"]


def test_a_repair_that_is_not_one_to_one_is_not_made(read_text):
    metadata = pd.DataFrame({"id": ["3-a", "3+a", "b"], "site": ["x", "y", "z"]})
    table = read_text("sample,f\nX3.a,1\nb,2\n", metadata)
    assert table.reading.metadata_match.only_in_table == ("X3.a",)


def test_the_join_keeps_every_sample_and_lists_both_sides(read_text):
    metadata = pd.DataFrame({"id": ["c", "z"], "age": [30, 40]})
    table = read_text("sample,f\na,1\nb,2\nc,4\n", metadata)
    match = table.reading.metadata_match
    np.testing.assert_array_equal(table.metadata["age"], [np.nan, np.nan, 30])
    assert (match.matched, match.only_in_table, match.only_in_file) == (1, ("a", "b"), ("z",))


def test_the_id_column_is_the_one_that_matches_best(read_text):
    metadata = pd.DataFrame({"sample": ["a", "q", "r"], "x": [1, 2, 3], "run": ["c", "b", "a"]})
    table = read_text("sample,f\na,1\nb,2\nc,4\n", metadata)
    assert (table.reading.metadata_match.column, list(table.metadata["x"])) == ("run", [3, 2, 1])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["A-1", "a_1", "b"], ["a.1", "b", "z"]),
        (["a", "a_2", "b_1", "c_1", "d_1", "e_1"], ["a", "b", "c", "d", "e", "z"]),
    ],
)
def test_a_repair_never_gives_two_samples_one_row(ours, theirs):
    rows = pair(pd.Index(ours), pd.DataFrame({"id": theirs})).rows
    assert rows[1] == -1
    assert pd.Index(rows[rows >= 0]).is_unique


def test_one_id_that_starts_like_another_is_no_match():
    frame = pd.DataFrame({"id": ["a", "b", "P1"]})
    assert pair(pd.Index(["a", "b", "P1_week2"]), frame).rows.tolist() == [0, 1, -1]
