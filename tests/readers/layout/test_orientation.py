import numpy as np
import pandas as pd
import pytest

from alto_core.errors import AmbiguousInput, InputError

COUNTS = np.array([[5, 0, 2], [1, 7, 3]])


def export(samples, features, flip=False, corner=None):
    frame = pd.DataFrame(COUNTS, samples, features)
    return (frame.T if flip else frame).rename_axis(corner).to_csv()


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize(
    ("samples", "features"),
    [
        (["S1", "S2"], ["taxon_1", "taxon_2", "taxon_3"]),
        (["sample_1", "sample_2"], ["x", "y", "z"]),
        (["doc1", "doc2"], ["apple", "pear", "time"]),
        (["A1", "A2"], ["apple", "pear", "plum"]),
        (["liver", "brain"], ["gene1", "gene2", "gene3"]),
        (["liver", "brain"], ["TP53", "GAPDH", "CD3E"]),
        (["north", "south"], ["Prevotella", "Bacteroides", "Blautia"]),
        ([0, 1], ["OTU1", "OTU2", "OTU3"]),
        (["SRR1234567", "SRR1234568"], [10, 20, 30]),
        (["AAACCTGAGAAGGCCT-1", "AAACCTGAGACAGACC-1"], ["p", "q", "r"]),
        (["m", "n"], ["ACGT" * 30, "CCGT" * 30, "GCGT" * 30]),
        (["m", "n"], ["ENSG00000000003", "ENSG00000000005", "ENSG00000000419"]),
    ],
)
def test_ordinary_names_settle_the_orientation(samples, features, flip, read_text):
    table = read_text(export(samples, features, flip))
    assert table.reading.samples_in == ("columns" if flip else "rows")
    assert table.reading.can_flip
    np.testing.assert_array_equal(table.counts.toarray(), COUNTS)


@pytest.mark.parametrize(("corner", "expected"), [("SampleID", "rows"), ("#OTU ID", "columns")])
def test_the_corner_cell_settles_it(corner, expected, read_text):
    assert read_text(export(list("mn"), list("xyz"), corner=corner)).reading.samples_in == expected


@pytest.mark.parametrize("flip", [False, True])
def test_metadata_settles_whole_number_ids(flip, read_text):
    table = read_text(
        export([0, 1], [0, 1, 2], flip), pd.DataFrame({"id": [1, 0], "x": list("ba")})
    )
    np.testing.assert_array_equal(table.counts.toarray(), COUNTS)
    assert list(table.metadata["x"]) == ["a", "b"]


def test_matching_ids_outweigh_the_corner(read_text):
    taxonomy = pd.DataFrame({"Genus": ["A", "B"]}, index=["m", "n"])
    table = read_text(export(list("mn"), list("xyz"), corner="sample"), taxonomy=taxonomy)
    assert list(table.features) == ["m", "n"]


def test_without_evidence_one_question_is_asked_beside_a_preview(read_text):
    content = export(["A1", "B2"], ["C3", "E4", "G5"])
    with pytest.raises(AmbiguousInput, match="--samples-in") as asked:
        read_text(content)
    assert list(asked.value.choices) == ["rows", "columns"]
    assert asked.value.preview[:2] == [["", "C3", "E4", "G5"], ["A1", "5", "0", "2"]]
    assert list(read_text(content, samples_in="columns").samples) == ["C3", "E4", "G5"]


def test_a_corner_that_the_names_contradict_is_asked_about(read_text):
    with pytest.raises(AmbiguousInput):
        read_text(export(["S1", "S2"], ["OTU1", "OTU2", "OTU3"], corner="#OTU ID"))


def test_an_unknown_orientation_is_refused(read_text):
    with pytest.raises(InputError, match="one of 'rows', 'columns'"):
        read_text("sample,a\nx,1\n", samples_in="cols")
