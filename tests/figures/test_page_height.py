"""Saved charts with a panel for each topic keep to a journal's page."""

import pytest

import alto_core as alto
from alto_core.figures.legend import plain
from alto_core.figures.style import saving
from alto_core.insight.signatures import CHANNELS
from components.saved_charts import COLUMNS, pixels


@pytest.mark.parametrize("width", list(map(pixels, COLUMNS.values())))
@pytest.mark.parametrize("features", [CHANNELS, [f"Taxon {i}" for i in range(96)]])
def test_seven_topics_leave_room_for_a_title_and_note(width, features):
    truth = alto.simulate(n_samples=40, n_features=96, k=7).truth
    model = alto.TopicModel("K7", truth.gamma, truth.beta, features=features)
    key = alto.figures.topic_key(alto.align_topics([model]))
    top, mixtures = alto.top_features(model, 6), alto.decompose(model, model)
    assert alto.figures.reconstructions(mixtures, key, width=width).layout.height > pixels(240)
    with saving():
        bars = alto.figures.topic_bars(top, key, width=width)
        mixed = alto.figures.reconstructions(mixtures, key, width=width)
    assert max(bars.layout.height, mixed.layout.height) < pixels(210)
    each = len(bars.data[0].x) // 7
    assert each == 6 if width > 600 else each >= 3
    assert list(map(plain, bars.data[2].text)) == list(top.groupby("k").head(each)["feature"])
