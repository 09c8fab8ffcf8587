from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import alto_core as alto
from alto_core.readers.objects import as_table
from alto_core.tables.prepare import keep_samples
from benchmarks.associations import DESIGNS, draw


def trial(seed, effect=0):
    shares, arm, subjects, _ = draw(DESIGNS["Two arms"], np.random.default_rng(seed), effect)
    table = as_table(np.ones((len(arm), 2)))
    metadata = pd.DataFrame({"Patient": subjects, "Arm": arm}).set_axis(table.samples)
    metadata["Week"] = metadata.groupby("Patient").cumcount()
    return replace(table, metadata=metadata), alto.TopicModel("K10", shares, np.full((10, 2), 0.5))


def test_a_planted_effect_comes_first_in_percentage_points():
    table, model = trial(0, effect=2)
    found = alto.associations(table, model)
    by = [table.metadata[name].to_numpy() for name in ("Arm", "Patient")]
    means = pd.Series(model.gamma[:, 0]).groupby(by).mean().groupby(level=0).mean()
    assert tuple(found.loc[0, ["k", "column", "subject"]]) == (1, "Arm", "Patient")
    assert found.loc[0, "effect"] == pytest.approx(100 * (means["True"] - means["False"]))
    assert set(found["column"]) == {"Arm", "Week"}
    np.testing.assert_allclose(found["q"], stats.false_discovery_control(found["p"]))


def test_by_default_repeated_samples_make_no_false_discoveries():
    studies = [trial(seed) for seed in range(25)]

    def discoveries(**subject):
        return sum(alto.associations(*study, **subject)["q"].min() < 0.05 for study in studies)

    assert discoveries() <= 3
    assert discoveries(subject="") >= 23


def test_samples_that_were_set_aside_are_not_evidence():
    table, model = trial(0)
    found = alto.associations(table, replace(model, set_aside=(0, 1)), subject="")
    assert set(found["n"]) == {len(table.samples) - 2}


def test_mistakes_say_what_to_change():
    table, model = trial(0)
    with pytest.raises(alto.InputError, match="no column 'Who'"):
        alto.associations(table, model, subject="Who")
    with pytest.raises(alto.InputError, match="Add a metadata file"):
        alto.associations(replace(table, metadata=None), model)
    with pytest.raises(alto.InputError, match="other samples"):
        alto.associations(table, replace(model, samples=table.samples[::-1]))


def confounded(seed=0):
    """Site shifts the topics. Arm goes with Site, and does nothing."""
    design = replace(DESIGNS["Two arms, confounded by site"], subjects=120)
    shares, arm, subjects, [site] = draw(design, np.random.default_rng(seed))
    table = as_table(np.ones((len(arm), 2)))
    frame = pd.DataFrame({"Patient": subjects, "Arm": arm, "Site": site}).set_axis(table.samples)
    frame["Visit"] = frame.groupby("Patient").cumcount() % 3 + 1
    return replace(table, metadata=frame), alto.TopicModel("K10", shares, np.full((10, 2), 0.5))


def test_adjusting_removes_a_confounded_finding_and_the_scan_says_so():
    study = confounded()
    assert alto.composition_test(*study, "Arm").p < 0.001
    assert alto.composition_test(*study, "Arm", adjust=["Site"]).p > 0.05
    assert alto.associations(*study, columns=["Arm"], adjust=["Site"])["q"].min() > 0.05
    found = alto.associations(*study).query("q <= 0.05").groupby("column")["vanishes_with"]
    assert found.get_group("Arm").eq("Site").mean() > 0.8
    assert found.get_group("Site").eq("").mean() >= 0.5


def test_the_scan_tests_a_repeated_column_once():
    table, model = trial(0)
    frame = table.metadata
    more = frame.assign(
        Placebo=frame["Arm"] == "False", Day=7 * frame["Week"] + frame["Patient"] % 3
    )
    table = replace(table, metadata=more)
    found = alto.associations(table, model)
    assert dict(zip(found["column"], found["same_as"], strict=True)) == {
        "Arm": "Placebo",
        "Week": "Day",
    }
    assert len(alto.associations(table, model, columns=["Arm", "Placebo"])) == 20


@pytest.mark.parametrize("visits", [[1, 3], ["1", 3.0], np.array([1, 3])])
def test_where_is_the_same_as_testing_those_samples_alone(visits):
    table, model = confounded()
    kept = table.metadata["Visit"].isin([1, 3]).to_numpy()
    part = keep_samples(table, kept, "for a test"), replace(model, gamma=model.gamma[kept])
    where = {"Visit": visits}
    pd.testing.assert_frame_equal(
        alto.associations(table, model, columns=["Arm"], where=where),
        alto.associations(*part, columns=["Arm"]),
    )
    whole = alto.composition_test(table, model, "Arm", where=where)
    assert whole == alto.composition_test(*part, "Arm")


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ({"adjust": ["Nothing"]}, "no column 'Nothing'"),
        ({"adjust": ["Arm"]}, "both tested and adjusted"),
        ({"adjust": ["Patient"]}, "names the subjects"),
        ({"adjust": ["Copy"]}, "cannot be told apart from 'Copy'"),
        ({"adjust": ["Patient"], "subject": ""}, "120 levels"),
        ({"where": {"Visit": [9]}}, "No sample has Visit '9'"),
        ({"where": {"Arm": True}}, "does not vary"),
        ({"where": {"Arm": [True], "Copy": [False]}}, "No sample meets"),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(question, words):
    table, model = confounded()
    frame = table.metadata.assign(Copy=table.metadata["Arm"]).astype({"Patient": str})
    table = replace(table, metadata=frame)
    with pytest.raises(alto.InputError, match=words):
        alto.composition_test(table, model, "Arm", **question)
    with pytest.raises(alto.InputError, match=words):
        alto.associations(table, model, columns=["Arm"], **question)


def test_untested_columns_come_last_and_cost_the_others_nothing():
    table, model = trial(0, effect=2)
    rare = table.metadata.assign(Rare=table.metadata["Patient"] == 0)
    found = alto.associations(replace(table, metadata=rare), model)
    pd.testing.assert_frame_equal(found[:20], alto.associations(table, model))
    assert set(found["column"][20:]) == {"Rare"}
    assert found["q"][20:].isna().all()
