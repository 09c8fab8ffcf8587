import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from alto_core.insight.signatures import CHANNELS
from alto_core.models.settings import FitSettings
from alto_core.readers.joins.join import with_metadata
from alto_core.readers.objects import as_table
from components.panels.structure import STRUCTURE
from components.panels.topic_bars import TOPIC_FEATURES
from components.screen.scene import COLUMN, Scene


def tumours(n, scale=1):
    names = [f"tumour{i}" for i in range(n)]
    counts = pd.DataFrame(np.random.default_rng(0).poisson(9, (n, 96)) * scale, names, CHANNELS)
    sites = pd.DataFrame({"site": np.resize(["breast", "lung"], n)}, names)
    table = with_metadata(as_table(counts), sites)
    return Analysis.create(table, Plan(ks=(1, 2, 3), fit=FitSettings("nmf", starts=1)))


@pytest.mark.parametrize(
    ("view", "topics"),
    [
        ({"model": "K1"}, [("K1", 1)]),
        ({"model": "K2"}, [("K2", 1), ("K2", 2)]),
        ({"model": "K3", "topic": "2"}, [("K3", 2)]),
        ({"model": "K3", "topic": "2", "versus": "K2/1"}, [("K2", 1), ("K3", 2)]),
    ],
)
def test_the_chosen_topics_are_drawn_as_signatures(view, topics):
    drawing = TOPIC_FEATURES.draw(Scene(tumours(10), view))
    sizes = drawing.table().groupby(["m", "k"]).size()
    assert sizes.to_dict() == dict.fromkeys(topics, 96)
    assert len(go.Figure(drawing.figure).data[0].y) == 16 * len(topics)


@pytest.mark.parametrize("n", [10, 3000])
def test_grouped_activities_keep_every_mutation(n):
    analysis = tumours(n)
    drawing = STRUCTURE.draw(Scene(analysis, {"model": "K3", "structure_by": f"{COLUMN}site"}))
    totals = drawing.table().set_index("sample").filter(like="Topic").sum(axis=1)
    np.testing.assert_allclose(totals[analysis.table.samples], analysis.table.depths)
    figure = go.Figure(drawing.figure)
    assert figure.layout.xaxis.ticktext == ("breast", "lung")
    assert len(figure.data[0].y) <= min(n, 1000)


def test_fractions_are_not_passed_off_as_mutation_counts():
    shares = STRUCTURE.draw(Scene(tumours(10, 0.001), {"model": "K3"})).table()
    np.testing.assert_allclose(shares.filter(like="Topic").sum(axis=1), 1)
