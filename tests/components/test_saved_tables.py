"""A card's CSV says what its rows are about, and its name says the model."""

from dataclasses import replace

import pytest

from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from alto_core.analysis.tasks import cohort
from alto_core.models.settings import FitSettings
from components.saved_charts import saved_table
from components.screen.scene import Scene
from components.tabs import CARDS


@pytest.fixture(scope="module")
def analysis(study):
    fit, names = FitSettings("nmf", starts=1), {"K2/1": "Mine"}
    plan = Plan(name="My gut", ks=(1, 2), fit=fit, topic_names=names, attached={"second": "Theirs"})
    return replace(Analysis.create(study, plan), attached={"second": study})


@pytest.mark.parametrize(
    ("card", "file", "first_row"),
    [
        ("topic-bars", "K2-topic1", {"m": "K2", "k": 1, "name": "Mine"}),
        ("sample-fit", "K2", {"m": "K2", "sample": "Sample 7"}),
        ("effects", "K2", {"m": "K2", "question": "<b>Arm</b>"}),
        ("k-paths", "K1-2", {"m": "K1"}),
        ("replication", "K2", {"letter": "A", "side_a": "My gut", "side_b": "Theirs"}),
    ],
)
def test_a_table_stands_alone(analysis, card, file, first_row):
    view = {"model": "K2", "topic": "1", "sample": "Sample 7", "group_by": "<b>Arm</b>"}
    view |= {"replicate_run": cohort.tasks(analysis, None, None)[1][0].name, "replicate_k": "2"}
    name, table = saved_table(CARDS[card], Scene(analysis, view))
    assert name == f"My_gut-NMF-{file}-{card}"
    assert table.iloc[0][list(first_row)].to_dict() == first_row
