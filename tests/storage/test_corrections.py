"""Corrections of how a sheet is read: how they add up, and where its preview may go."""

import io
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import alto_core as alto
from alto_core.analysis.archive import write_analysis
from alto_core.analysis.plan import ReadOptions
from alto_core.errors import DoubtfulLines
from alto_core.storage import drafts
from tests.drafts import read_draft
from tests.storage.test_setup_transaction import COUNTS, SetUp

LISTS = ("as_metadata", "as_features", "ignore")
# The cell 7777123 is in a row that is ignored.
PRIVATE = COUNTS + b"Withdrawn,7777123,1,1,1,1,1\n"
DOUBTFUL = "Genus,Length,S1,S2,S3,S4\n" + "".join(
    f"ASV{i},{250 + i},{i},{3 * i % 7},{9 - i},{i * i}\n" for i in range(1, 8)
)


@given(st.lists(st.tuples(st.lists(st.sampled_from("abcd")), st.sampled_from([*LISTS, ""]))))
def test_each_line_stands_only_in_the_list_that_it_was_last_moved_to(moves):
    options, last = ReadOptions(), {}
    for lines, to in moves:
        options = options.corrected({"lines": lines, "to": to})
        last |= dict.fromkeys(lines, to)
    for name in LISTS:
        assert sorted(getattr(options, name)) == sorted(k for k, to in last.items() if to == name)


def test_another_header_or_part_drops_the_corrections_that_depended_on_it():
    options = ReadOptions("rows", "Sheet1", ignore=("Age",), header=2)
    assert options.corrected({"header": 3}) == ReadOptions("rows", "Sheet1", header=3)
    assert options.corrected({"part": "Sheet2"}) == ReadOptions(part="Sheet2")
    assert options.corrected({"header": 2}) == options
    assert options.corrected({"samples_in": "columns"}).ignore == ("Age",)


def test_a_line_is_addressed_by_position_unless_its_whole_name_is_its_own(tmp_path):
    long = "ACGT" * 60
    path = tmp_path / "counts.csv"
    path.write_text(f"sample,{long},S2,row:3,c\nS1,1,2,3,4\nS2,9,7,1,1\nS3,2,8,8,5\n")
    table = alto.read_counts(path, samples_in="rows", as_features=[long])
    assert table.reading.sheet.addresses["column"][1:] == [long, "column:3", "column:4", "c"]


def test_a_doubtful_table_replaces_the_counts_and_is_asked_about(store):
    setup = SetUp(store)
    setup.drop(("first.csv", COUNTS))
    setup.drop(("second.csv", DOUBTFUL.encode()))
    with pytest.raises(DoubtfulLines):
        read_draft(store, setup.id)
    drafts.choose_reading(store, setup.id, {"lines": ["Length"], "to": "ignore"})
    assert list(setup.table.samples) == ["S1", "S2", "S3", "S4"]


def test_only_the_draft_keeps_the_cells_that_are_not_in_the_table(store):
    setup = SetUp(store)
    setup.drop(("counts.csv", PRIVATE))
    drafts.choose_reading(store, setup.id, {"lines": ["Withdrawn"], "to": "ignore"})
    assert any("7777123" in row for row in setup.table.reading.sheet.cells)
    record = setup.run()
    analysis = store.open(store.record(record.id))
    assert analysis.table.reading.sheet is None
    write_analysis(replace(analysis, source=setup.table), file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        assert "source/table.json" in archive.namelist()
        assert not any(b"7777123" in archive.read(name) for name in archive.namelist())
