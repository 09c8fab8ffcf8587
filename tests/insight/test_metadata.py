import numpy as np
import pandas as pd
import pytest

from alto_core.insight import metadata
from alto_core.insight.subject import likely_subject
from alto_core.tables.column_types import variable

WHO = np.repeat(np.arange(20), 4)
NAMES = [f"P{i}" for i in WHO]
WEEK = np.tile([1, 2, 4, 8], 20)


def test_many_numbers_are_a_quantity_and_few_are_labels():
    assert variable(pd.Series(range(9))).dtype == float
    few = variable(pd.Series([10.0, 2.0, None, 2.0]))
    assert list(few.cat.categories) == ["2", "10"]
    assert list(few.cat.codes) == [1, 0, -1, 0]


def test_labels_are_in_natural_order_and_keep_their_index():
    found = variable(pd.Series(["day 10", "Day 2", None], list("abc"), name="t"))
    assert list(found.cat.categories) == ["Day 2", "day 10"]
    assert (found.name, found["a"]) == ("t", "day 10")
    assert variable(pd.Series([None, None])).isna().all()


def test_numbered_subjects_are_not_a_quantity():
    assert variable(pd.Series(WHO, name="SubjectID")).dtype == "category"
    assert variable(pd.Series(WHO, name="patient_age")).dtype == float


def test_constant_columns_and_sample_ids_are_not_usable():
    frame = pd.DataFrame(
        {"same": 1, "tube": list("abc"), "SampleID": [1, 2, 3], "ph": [4, 5, 6], "arm": list("aab")}
    )
    assert metadata.usable_columns(frame) == ["ph", "arm"]
    assert metadata.usable_columns(None) == []


@pytest.mark.parametrize(
    "name", ["SubjectID", "host_subject_id", "Patient", "mouse.no", "PID", "participantid", "cage"]
)
def test_a_subject_column_is_found_by_name(name):
    frame = pd.DataFrame({"patient_age": np.arange(80) // 2, name: WHO})
    assert likely_subject(frame) == name


@pytest.mark.parametrize("evidence", [{"sex": WHO % 2}, {"week": WEEK}])
def test_a_subject_column_is_found_by_structure(evidence):
    assert likely_subject(pd.DataFrame({"who": NAMES, **evidence})) == "who"


@pytest.mark.parametrize(
    "columns",
    [
        {"Run": NAMES, "machine": WHO % 2},
        {"bmi": WHO + 18, "obese": WHO > 11},
        {"subject": range(80), "town": NAMES, "county": WHO % 2},
        {"town": NAMES, "sex": np.arange(80) % 2},
    ],
)
def test_other_repeated_values_are_not_taken_for_subjects(columns):
    assert likely_subject(pd.DataFrame(columns)) is None


def test_a_time_axis_keeps_dates_and_the_spacing_of_a_few_numbers():
    dates = pd.Series(pd.to_datetime(["2020-03-01", "2020-02-28", None]))
    assert metadata.time_variable(dates).equals(dates)
    assert metadata.time_variable(pd.Series([0, 1, 30, 30])).tolist() == [0.0, 1.0, 30.0, 30.0]
    assert metadata.time_variable(pd.Series(["early", "late"])).dtype == "category"


def test_first_choices_for_the_vaginal_study(shared):
    frame = pd.read_csv(shared / "studies/vaginal/samples.csv", index_col=0)
    assert likely_subject(frame) == "SubjectID"
    assert metadata.grouping_columns(frame, "SubjectID")[0] == "Outcome"
    assert metadata.time_columns(frame, "SubjectID")[0] == "GWcoll"


def test_outcomes_come_before_batches_and_weeks_before_other_numbers():
    frame = pd.DataFrame(
        {"Run": WEEK % 2, "ph": np.arange(80.0), "week": WEEK, "Diet": WHO % 2, "who": NAMES}
    )
    assert metadata.grouping_columns(frame, "who") == ["Diet", "week", "ph", "Run"]
    assert metadata.time_columns(frame, "who") == ["week", "ph", "Run"]


def test_a_description_that_repeats_once_is_no_subject():
    words = [f"Site {i}" for i in (*range(25), 0)]
    metadata = pd.DataFrame({"Description": words, "Kind": [word[-1] for word in words]})
    assert likely_subject(metadata) is None


def test_a_measurement_is_no_time_axis():
    frame = pd.DataFrame(
        {"Cage": list("aabb"), "Weight": [24.9, 25.5, 26.8, 24], "Round": [1, 2] * 2}
    )
    assert metadata.likely_time(frame[["Cage", "Weight"]], "Cage") == ""
    assert metadata.likely_time(frame[["Cage", "Round"]], "Cage") == "Round"


def test_the_date_of_collection_comes_before_an_age_and_an_upload_is_no_time():
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(WEEK * 100, "D")
    columns = {"create_date": dates[::-1], "Host_age": WHO + WEEK // 4, "Collection_Date": dates}
    frame = pd.DataFrame({"who": NAMES, **columns})
    assert metadata.time_columns(frame, "who") == ["Collection_Date", "Host_age"]


def test_a_read_length_that_differs_between_runs_is_no_time():
    frame = pd.DataFrame({"who": NAMES, "AvgSpotLen": [300, 500] * 40})
    assert metadata.likely_time(frame, "who") == ""
