from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from alto_core.insight.metadata import time_columns
from components.screen.scene import Scene
from components.tabs import CARDS

ELAPSED = np.tile(np.repeat([0, 84, 112, 140, 168], 3), 4)
DATES = pd.Timestamp("2008-10-28") + pd.to_timedelta(ELAPSED, "D")
VISITS = pd.DataFrame(
    {
        "year": DATES.year,
        "month": DATES.month,
        "day": DATES.day,
        "subject": np.repeat(list("abcd"), 15),
        "arm": np.repeat(["drug", "placebo"], 30),
        "site": ["gut", "palm", "tongue"] * 20,
        "days-since-start": ELAPSED,
    }
)


def courses(table, **query):
    scene = Scene(Analysis.create(table, Plan(ks=(3,))), query)
    return CARDS["time-courses"].draw(scene)


@pytest.fixture
def sites(study):
    return replace(study, metadata=VISITS.set_axis(study.samples))


def test_elapsed_time_comes_before_parts_of_a_date():
    assert time_columns(VISITS, "subject")[0] == "days-since-start"
    counted = VISITS[["subject"]].assign(age=ELAPSED // 100, day=ELAPSED // 10)
    assert time_columns(counted, "subject")[0] == "day"


def test_samples_from_one_time_are_split_by_what_tells_them_apart(sites):
    drawing = courses(sites)
    assert drawing.table()["group"].value_counts().to_dict() == dict.fromkeys(VISITS["site"], 20)
    assert "averaged" not in drawing.hint


def test_samples_that_share_a_visit_are_said_to_be_averaged(sites):
    drawing = courses(replace(sites, metadata=sites.metadata.drop(columns="site")))
    assert set(drawing.table()["group"]) == {"drug", "placebo"}
    assert set(drawing.table()["n"]) == {3}
    assert "averaged (20 visits)" in drawing.hint


def test_moving_pictures_is_followed_by_day_and_body_site(shared):
    files = ["qza/moving-pictures-table.qza", "qiime2-metadata/moving-pictures.tsv"]
    table = courses(alto.read_counts([shared / "tables" / file for file in files])).table()
    assert set(table["group"]) == {"gut", "left palm", "right palm", "tongue"}
    assert set(table["time"]) == {0, 84, 112, 140, 168}
