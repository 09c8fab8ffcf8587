import numpy as np
import pandas as pd
import pytest

from alto_core.errors import DoubtfulLines, InputError
from alto_core.readers.objects import as_table
from tests.readers.helpers import cells

COUNTS = pd.DataFrame(
    [[10, 0, 5, 1], [3, 20, 1, 0], [0, 4, 30, 2], [9, 7, 9, 8], [1, 2, 3, 41]],
    pd.Index([f"s{i}" for i in range(5)], name="sample"),
    ["Blautia", "Dorea", "Rothia", "Gemella"],
)
FRACTIONS = [1.1, 2.3, 0.7, 1.9, 2.0]


@pytest.fixture(params=["file", "flipped file"])
def read(request, read_text):
    return {
        "file": lambda frame, **how: read_text(frame.to_csv(), **how),
        "flipped file": lambda frame, **how: read_text(frame.T.to_csv(index_label="taxon"), **how),
    }[request.param]


def check(table):
    assert (list(table.samples), list(table.features)) == (list(COUNTS.index), list(COUNTS))
    np.testing.assert_array_equal(table.counts.toarray(), COUNTS)


def test_totals_are_set_aside_on_both_axes(read_text):
    table = read_text("sample,a,b,Total\nx,1,2,3\ny,3,4,7\nGrand Total,4,6,10\n")
    assert cells(table) == [[1, 2], [3, 4]]
    assert sum("totals" in note for note in table.notes) == 2


def test_a_total_in_another_language_is_known_by_its_sums(read_text):
    table = read_text("sample,a,b,c,d\nx,1,2,3,1\ny,3,4,1,1\nz,1,1,1,1\nGesamt,5,7,5,3\n")
    assert list(table.samples) == ["x", "y", "z"]


def test_the_word_total_in_a_vocabulary_stays(read_text):
    assert "total" in read_text("doc,the,total,was\ndoc1,9,1,4\ndoc2,7,0,3\n").features
    with pytest.raises(DoubtfulLines, match="named like a total, but no sum"):
        read_text("sample,the,total,was\nd1,9,1,4\nd2,7,0,3\n")


@pytest.mark.parametrize(
    "extra",
    [
        {"Shannon": FRACTIONS, "reads": range(9000, 9005), "Day": 7},
        {"Observed": 4, "Chao1": 5, "ACE": 6},
        {"age": range(30, 35)},
        {"Median": 3, "SD": 2},
        {"Mittel": COUNTS.mean(axis=1)},
        {"crp": FRACTIONS},
    ],
)
def test_summaries_of_samples_are_metadata_until_moved_back(extra, read):
    table = read(COUNTS.assign(**extra))
    check(table)
    assert list(table.metadata) == list(extra)
    assert all(name in "".join(table.notes) for name in extra)
    assert list(read(COUNTS.assign(**extra), as_features=list(extra)).features[4:]) == list(extra)


@pytest.mark.parametrize(
    ("name", "values"), [("Mean", 4), ("Moyenne", COUNTS.mean()), ("Total", COUNTS.sum())]
)
def test_a_summary_of_features_is_no_sample_until_moved_back(name, values, read):
    frame = COUNTS.T.assign(**{name: values}).T
    check(read(frame))
    assert read(frame, as_features=[name]).samples[-1] == name


def test_lookalikes_of_summaries_stay(read):
    frame = COUNTS.assign(MAX=3).T.assign(s5=[*COUNTS.mean(), 3], SD=2).T
    with pytest.raises(DoubtfulLines) as asked:
        read(frame)
    assert list(asked.value.choices) == ["SD"]
    assert read(frame, as_features=["SD"]).counts.shape == (7, 5)
    assert read(COUNTS.assign(Gemella=[1, 2, 3.5, 4, 5])).counts.shape == (5, 4)


def test_notes_say_whether_a_total_was_a_row_or_a_column(read_text):
    assert read_text("taxon,x,y,Sum\na,1,2,3\nb,3,4,7\nTotal,4,6,10\n").notes == (
        "Set aside the row 'Total' as totals: equal to a sum of other rows.",
        "Set aside the column 'Sum' as totals: equal to a sum of other columns.",
    )


def test_nothing_is_guessed_about_a_frame_which_is_left_as_it_was():
    frame = COUNTS.assign(age=30, Total=COUNTS.sum(axis=1), site="gut").astype({"Dorea": str})
    frame.loc["Mean"] = frame.iloc[0]
    before = frame.copy()
    table = as_table(frame)
    assert list(table.features) == [*COUNTS, "age", "Total"]
    assert (list(table.samples), list(table.metadata)) == (list(frame.index), ["site"])
    assert list(as_table(frame, as_metadata=["age", "Total"]).features) == list(COUNTS)
    pd.testing.assert_frame_equal(frame, before)


def test_percentages_are_proportions(read):
    table = read(COUNTS.astype(str) + "%")
    np.testing.assert_allclose(table.counts.toarray(), COUNTS / 100)


def test_percentages_take_decimal_commas_but_no_bare_numbers(read_text):
    assert list(read_text("sample;a;b\nx;12,5 %;87,5 %\ny;0;100%\n").totals) == [0.125, 1.875]
    with pytest.raises(InputError, match="Line 3, column 2 has no % sign"):
        read_text("sample,a,b\nx,10%,90%\ny,40,60%\n")


def test_percentages_beside_counts_or_above_them_are_not_counts(read_text):
    check(read_text(COUNTS.assign(mapped="90%").to_csv()))
    check(as_table(COUNTS.assign(mapped="90%")))
    assert list(read_text("salt,5%,10%\nOTU1,1,2\nOTU2,3,4\n").samples) == ["5%", "10%"]


def test_measurements_are_called_so_and_never_filled_with_zeros(read):
    frame = COUNTS.set_axis(["bill_length_mm", "body mass (g)", "Sepal.Width", "fat_kg"], axis=1)
    assert "look like measurements" in read(frame).notes[-1]
    with pytest.raises(InputError, match="look like measurements") as refusal:
        as_table(frame.replace(20, np.nan))
    assert "0 if none" not in str(refusal.value)


def test_a_stray_word_gets_advice_that_needs_no_control(read):
    with pytest.raises(InputError, match=r"0 if none was seen\), or delete the column"):
        read(COUNTS.astype(str).replace("20", "O"))


@pytest.mark.parametrize("place", [0, 300])
@pytest.mark.parametrize("axis", [0, 1])
def test_an_unnamed_total_is_found_at_either_end_of_a_large_table(place, axis, read_text):
    counts = np.random.default_rng(0).poisson(2, (300, 300))
    frame = pd.DataFrame(np.insert(counts, place, counts.sum(axis=axis), axis=axis))
    table = read_text(frame.add_prefix("OTU").add_prefix("S", axis=0).to_csv())
    np.testing.assert_array_equal(table.counts.toarray(), counts)


def test_a_sample_as_deep_as_all_the_others_is_no_total(read_text):
    table = read_text("sample,a,b,c,d\nx,1,2,3,1\ny,3,4,1,1\nz,1,1,1,1\nw,7,5,3,5\n")
    assert list(table.samples) == ["x", "y", "z", "w"]
