import pandas as pd
import pytest

from alto_core.readers.joins.join import with_metadata

COUNTS = ",f1,f2,f3\nk,1,2,3\nm,4,5,7\n"


@pytest.fixture
def table(read_text):
    return read_text(COUNTS, samples_in="rows")


def test_columns_are_numbers_only_if_every_value_is(table, write, tmp_path):
    content = "id;n;code;mixed;ph;gap;n;;none\nk;1;007;5;4,5;NA;a;p;\nm;2;12;high;7;3;;q;NA\n"
    frame = with_metadata(table, write(content, "samples.csv")).metadata
    assert list(frame) == ["n", "code", "mixed", "ph", "gap", "n-2", "Column 7"]
    assert frame.loc["k"].tolist()[:4] == [1, "007", "5", 4.5]
    assert frame["gap"].dtype == float
    assert frame.isna().sum().sum() == 2
    frame.to_parquet(tmp_path / "frame")
    assert pd.read_parquet(tmp_path / "frame").to_csv() == frame.to_csv()


def test_a_reason_for_a_gap_is_missing_among_numbers_and_a_level_among_words(table):
    frame = pd.DataFrame(
        {"id": ["k", "m"], "age": ["31", "Restricted access"], "diet": ["vegan", "not provided"]}
    )
    metadata = with_metadata(table, frame).metadata
    assert metadata["age"].dropna().to_dict() == {"k": 31}
    assert list(metadata["diet"]) == ["vegan", "not provided"]
