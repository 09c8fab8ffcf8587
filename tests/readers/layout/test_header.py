import pandas as pd
import pytest

from alto_core.errors import AmbiguousInput
from tests.readers.helpers import cells


def test_a_header_one_field_short_names_the_counts(read_text):
    table = read_text("S1\tS2\ngene1\t1\t2\ngene2\t3\t4\n")
    assert (list(table.samples), cells(table)) == (["S1", "S2"], [[1, 3], [2, 4]])


def test_a_first_row_that_could_be_names_or_counts_is_asked_about(read_text):
    content = "Strain,517,203\nOTU1,4,5\nOTU2,6,7\n"
    with pytest.raises(AmbiguousInput) as asked:
        read_text(content)
    assert (asked.value.option, asked.value.preview[0]) == ("header", ["Strain", "517", "203"])
    assert list(read_text(content, part="header").samples) == ["517", "203"]
    assert cells(read_text(content, part="no-header")) == [[517, 4, 6], [203, 5, 7]]
    assert list(read_text(content, header=1).samples) == ["517", "203"]
    assert len(read_text(content, header=0).features) == 3
    metadata = pd.DataFrame({"id": [203, 517], "site": ["a", "b"]})
    assert list(read_text(content, metadata).metadata["site"]) == ["b", "a"]


def test_the_first_taxon_is_not_eaten_as_a_header(read_text):
    table = read_text("OTU1,12,7\nOTU2,3,4\nOTU3,5,6\n")
    assert list(table.features) == ["OTU1", "OTU2", "OTU3"]
