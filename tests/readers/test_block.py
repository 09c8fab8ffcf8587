import pytest

from alto_core.errors import InputError
from tests.readers.helpers import cells


def test_ids_stay_text(read_text, write):
    metadata = write("id,site\nNA,d\n1.1,c\n1.10,b\n001,a\n", "samples.csv")
    table = read_text("sample,NA,007\n001,1,2\n1.10,3,4\n1.1,5,6\nNA,7,9\n", metadata)
    assert list(table.samples) == ["001", "1.10", "1.1", "NA"]
    assert list(table.features) == ["NA", "007"]
    assert list(table.metadata["site"]) == ["a", "b", "c", "d"]


def test_repeated_genes_are_kept_apart(read_text):
    table = read_text("gene,S1,S2\nLTB,1,2\nLTB,3,4\nLTB-2,5,7\n")
    assert list(table.features) == ["LTB", "LTB-3", "LTB-2"]
    assert cells(table) == [[1, 3, 5], [2, 4, 7]]


@pytest.mark.parametrize("content", ["gene,x,y,x\ng,1,2,3\n", "sample,g\nx,1\ny,2\nx,3\n"])
def test_repeated_samples_are_an_error_that_names_them(content, read_text):
    with pytest.raises(InputError, match="repeated: 'x'"):
        read_text(content)


def test_empty_samples_stay_for_preparation_to_list(read_text):
    assert list(read_text("sample,a,b\nx,0,0\ny,1,2\n").depths) == [0, 3]


def test_fractions_are_kept_and_whole_floats_are_counts(read_text):
    assert read_text("sample,a,b\nx,23.0,1.0\n").is_counts
    table = read_text("sample,a,b\nx,99.75,0.25\n")
    assert (cells(table), table.is_counts) == ([[99.75, 0.25]], False)


def test_a_negative_value_is_refused_naming_its_cell(read_text):
    with pytest.raises(InputError, match=r"Sample 'y', feature 'b' is negative \(-0.5\)"):
        read_text("sample,a,b\nx,1,2\ny,3,-0.5\n")
