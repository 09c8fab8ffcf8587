import openpyxl
import pytest

from alto_core.errors import AmbiguousInput, InputError
from alto_core.readers.joins.join import with_metadata
from alto_core.readers.read import read_counts
from alto_core.readers.sources import read_frame
from tests.readers.helpers import check

SHEET = [["otu", "x", "y"], ["a", 1, 4], ["b", 0, 5], ["c", 3, 0]]
SAMPLES = [["id", "site", "age"], ["y", "skin", 4], ["x", "gut", 3]]


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def test_the_sheets_of_a_workbook_find_their_roles(workbook):
    taxonomy = [["otu", "Genus"], ["c", "C"], ["a", "A"], ["b", "B"]]
    path = workbook(
        About=[["Our study"]], One=SAMPLES, Two=[["Counts"], [], *SHEET], Three=taxonomy
    )
    table = read_counts(path)
    check(table)
    assert (list(table.metadata["age"]), list(table.labels)) == ([3, 4], ["A", "B", "C"])
    assert list(with_metadata(table, path).metadata["site"]) == ["gut", "skin"]
    assert read_frame(path).to_numpy().tolist()[0] == ["y", "skin", "4"]


def test_counts_are_preferred_to_proportions_which_can_still_be_chosen(workbook):
    path = workbook(Shares=[SHEET[0], ["a", 0.25, 1.125], ["b", 0.75, 0]], Reads=SHEET)
    table = read_counts(path)
    check(table)
    assert (table.reading.part, table.reading.parts) == ("Reads", ("Shares", "Reads"))
    assert table.taxonomy is None
    assert list(read_counts(path, part="Shares").depths) == [1, 1.125]


def test_a_sheet_that_cannot_be_joined_does_not_stop_the_counts(workbook):
    visits = [["sample", "visit"], ["x", "first"], ["x", "second"], ["y", "first"]]
    table = read_counts(workbook(Reads=SHEET, Visits=visits, Info=SAMPLES))
    assert list(table.metadata) == ["site", "age"]
    assert "In 'Visits', different rows share an ID" in table.notes[0]


def test_two_sheets_of_counts_are_asked_about(workbook):
    with pytest.raises(AmbiguousInput) as asked:
        read_counts(workbook(Bacteria=SHEET, Fungi=SHEET))
    assert (asked.value.option, list(asked.value.choices)) == ("part", ["Bacteria", "Fungi"])


def test_a_stored_fraction_is_never_taken_for_thousands(workbook):
    assert read_counts(workbook(A=[*SHEET, ["d", 1.125, 0]])).depths[0] == 5.125


def test_an_error_cell_is_not_a_zero(workbook):
    with pytest.raises(InputError, match=r"Row 'd' \(line 5\), column 'y' holds '#DIV/0!'"):
        read_counts(workbook(A=[*SHEET, ["d", 1, "#DIV/0!"]]))


def test_a_formula_that_was_never_worked_out_is_not_a_zero(workbook):
    with pytest.raises(InputError, match=r"column 'y' holds '=B5\*2'"):
        read_counts(workbook(A=[*SHEET, ["d", 1, "=B5*2"]]))
    check(read_counts(workbook(A=[*SHEET, ["Total", "=SUM(B2:B4)", "=SUM(C2:C4)"]])))
