from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import alto_core as alto
from alto_core.readers.objects import as_table
from benchmarks.associations import DESIGNS, draw


def trial(seed, effect=0):
    shares, arm, subjects = draw(DESIGNS["Two arms"], np.random.default_rng(seed), effect)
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


def test_untested_columns_come_last_and_cost_the_others_nothing():
    table, model = trial(0, effect=2)
    rare = table.metadata.assign(Rare=table.metadata["Patient"] == 0)
    found = alto.associations(replace(table, metadata=rare), model)
    pd.testing.assert_frame_equal(found[:20], alto.associations(table, model))
    assert set(found["column"][20:]) == {"Rare"}
    assert found["q"][20:].isna().all()
