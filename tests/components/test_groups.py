"""What the Groups tab opens on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from components.screen.scene import Scene
from components.tabs import CARDS


def scene_of(table, k):
    return Scene(Analysis.create(table, Plan(ks=(k,))), {})


def finding(scene):
    return CARDS["group-shares"].draw(scene).hint[0].children


def test_the_chart_opens_on_the_studys_question_or_else_on_what_topics_follow(study):
    leading = alto.fit_models(study, ks=[3])[0].gamma.argmax(axis=1)
    columns = {"Run": leading, "shelf": [*"ab"] * 30, "habitat": np.take([*"xyz"], leading)}
    frame = pd.DataFrame(columns, study.samples)
    assert finding(scene_of(replace(study, metadata=frame), 3)).startswith("habitat accounts")
    asked = frame.rename(columns={"shelf": "Treatment"})
    assert finding(scene_of(replace(study, metadata=asked), 3)).startswith("Treatment accounts")


def test_two_peoples_body_sites_are_described_but_not_tested(shared):
    files = ["qza/moving-pictures-table.qza", "qiime2-metadata/moving-pictures.tsv"]
    scene = scene_of(alto.read_counts([shared / "tables" / file for file in files]), 3)
    assert finding(scene).startswith("body-site accounts for ")
    assert finding(scene).endswith("with only 2 subjects a group.")
    found = CARDS["associations"].draw(scene).table()
    assert {"gut vs the rest", "tongue vs the rest"} <= set(found["contrast"][:3])
    assert found["q"].isna().all()


@pytest.mark.slow
def test_each_topic_of_global_patterns_is_named_with_a_habitat_that_has_it(shared):
    scene = scene_of(alto.read_counts(shared / "tables/phyloseq/GlobalPatterns.RData"), 8)
    assert finding(scene).endswith("with only 2–4 samples a group.")
    found = CARDS["associations"].draw(scene).table()
    assert set(found["column"]) == {"SampleType"}
    assert (found["effect"] > 25).all()
