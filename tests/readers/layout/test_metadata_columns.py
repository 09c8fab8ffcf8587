import numpy as np
import pytest

from tests.readers.helpers import cells


def test_a_numeric_age_column_is_metadata_until_moved_back(read_text):
    content = "sample,Age,site,a,b,score2\nx,31,gut,1,2,8\ny,NA,skin,3,4,9\n"
    table = read_text(content, as_metadata=["score2"])
    assert (cells(table), table.reading.moved) == ([[1, 2], [3, 4]], ("Age", "score2"))
    assert list(table.metadata) == ["Age", "site", "score2"]
    np.testing.assert_array_equal(table.metadata["Age"], [31, np.nan])
    back = read_text(content.replace("NA", "45"), as_features=["Age"])
    assert (list(back.features), back.reading.moved) == (["Age", "a", "b", "score2"], ())


def test_a_bar_plots_other_columns_are_metadata_but_position_decides_nothing(read_text):
    table = read_text("index,k__A;p__B,k__A;p__C,Unassigned,crp\nx,1,2,3,40\ny,3,4,9,50\n")
    assert table.reading.moved == ("crp",)
    assert list(read_text("sample,crp,sex,a,b\nx,40,F,1,2\n").features) == ["crp", "a", "b"]


def test_a_sample_called_treatment_and_the_word_age_are_counts(read_text):
    assert list(read_text("gene,Control,Treatment\ng,1,2\n").samples) == ["Control", "Treatment"]
    assert len(read_text(",OTU1,OTU2\nControl,1,2\nTreatment,3,4\n").samples) == 2
    words = ["age", *("b" * size for size in range(1, 60)), "year"]
    assert list(read_text(f",{','.join(words)}\ndoc1{',1' * 61}\n").features) == words


def test_rows_of_metadata_above_the_counts_describe_the_samples(read_text):
    table = read_text("OTU,x,y\nGroup,ill,well\nAge,31,45\nOTU1,1,2\nOTU2,3,4\n")
    assert cells(table) == [[1, 3], [2, 4]]
    assert table.metadata.to_dict("list") == {"Group": ["ill", "well"], "Age": [31, 45]}


@pytest.mark.parametrize("names", [["Sample_WT", "Sample_KO"], ["Site A", "Site B"]])
def test_two_samples_with_lettered_names_are_not_facts(names, read_text):
    table = read_text("id,Genus,{},{},control\nOTU1,A,1,2,3\nOTU2,B,4,5,9\n".format(*names))
    assert list(table.samples) == [*names, "control"]
    assert list(read_text("sample,{},{},c\nx,1,2,5\n".format(*names)).features) == [*names, "c"]
