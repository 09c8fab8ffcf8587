"""Agreement with R's lm and vegan::adonis2, on the files that r-reference/make.R wrote."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import alto_core as alto

FOLDER = Path(__file__).parent / "r-reference"
ANSWERS = pd.read_csv(FOLDER / "answers.csv", keep_default_na=False).groupby(["column", "adjust"])


@pytest.fixture(scope="module")
def study():
    frame, table = pd.read_csv(FOLDER / "study.csv"), alto.as_table(np.ones((72, 2)))
    model = alto.TopicModel("K4", frame.iloc[:, -4:].to_numpy(), np.full((4, 2), 0.5))
    return replace(table, metadata=frame.iloc[:, :-4].set_axis(table.samples)), model


@pytest.mark.parametrize(("column", "adjust"), ANSWERS.groups)
def test_the_composition_test_agrees_with_adonis2(study, column, adjust):
    expected = ANSWERS.get_group((column, adjust)).iloc[0]
    found = alto.composition_test(*study, column, adjust=adjust.split())
    assert (found.explained, found.f) == pytest.approx((expected["r2"], expected["f"]))
    # R's p-value comes from 9,999 permutations.
    assert found.p == pytest.approx(expected["whole_p"], rel=0.2, abs=0.003)


@pytest.mark.parametrize(("column", "adjust"), ANSWERS.groups)
def test_each_topic_agrees_with_lm(study, column, adjust):
    expected = ANSWERS.get_group((column, adjust))
    found = alto.associations(*study, columns=[column], adjust=adjust.split()).sort_values("k")
    if column != "Site":
        np.testing.assert_allclose(found["effect"], expected["effect"])
    # Where the robust test is the more cautious one, p is a little larger than lm's.
    assert (found["p"].to_numpy() >= expected["p"].to_numpy() * (1 - 1e-9)).all()
    np.testing.assert_allclose(found["p"], expected["p"], rtol=0.2, atol=0.005)
