import pytest

from alto_core.errors import InputError
from tests.readers.helpers import cells


def test_blank_cells_are_zeros_and_are_counted(read_text):
    table = read_text("sample,a,b,c\nx,,2,\ny,3,,1\nz,,,\n")
    assert cells(table) == [[0, 2, 0], [3, 0, 1], [0, 0, 0]]
    assert "Read 6 blank cells as 0." in table.notes


@pytest.mark.parametrize("word", ["NA", "n.d.", "<5", "#DIV/0!", "inf", "1..2"])
def test_stray_text_is_refused_naming_its_cell(word, read_text):
    with pytest.raises(InputError, match=r"^counts.csv: Row 'y' \(line 3\), column 'b' holds"):
        read_text(f"sample,a,b\nx,1,2\ny,3,{word}\n")


def test_a_column_is_judged_by_all_its_values(read_text):
    rows = "".join(f"g{i},,,{i}\n" for i in range(200))
    table = read_text(f"gene,name,x,y\n{rows}g200,ACTB,5,1\n")
    assert list(table.samples) == ["x", "y"]
    assert (table.depths[0], table.taxonomy["name"].iloc[-1]) == (5, "ACTB")
