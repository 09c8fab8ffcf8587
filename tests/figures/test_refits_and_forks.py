import json

import numpy as np
import plotly.graph_objects as go
import pytest
from plotly.colors import hex_to_rgb, sample_colorscale, unlabel_rgb
from plotly.io.json import to_json_plotly

import alto_core as alto
from alto_core.insight.forks import column_values


@pytest.fixture(scope="module")
def alignment(study):
    return alto.align_topics(alto.fit_models(study, range(1, 6)))


def test_the_grid_has_a_tile_for_each_topic_and_a_vote_for_each_refit(study, alignment):
    found = alto.stability(study, alignment.models, refits=4)
    figure = alto.figures.stability_grid(found, alto.figures.topic_key(alignment), width=340)
    go.Figure(json.loads(to_json_plotly(figure)))
    tiles, votes, key, _ = figure.data
    shades = sample_colorscale(list(map(list, key.marker.colorscale)), found.topics["stability"])
    drawn = list(map(hex_to_rgb, tiles.marker.color))
    np.testing.assert_allclose(drawn, list(map(unlabel_rgb, shades)), atol=1)
    assert (key.marker.cmin, key.marker.cmax) == (0, 100)
    np.testing.assert_array_equal(tiles.x, found.topics["n_topics"] - 1)
    assert sum(votes.y) == 4
    assert dict(zip(votes.x, votes.y, strict=True))[2] == (found.choices["k"] == 3).sum()


@pytest.mark.parametrize("column", ["<b>Arm</b>", "Week", "Subject"])
def test_each_sample_is_a_dot_at_its_lean_on_its_own_side(study, alignment, column):
    fork = alto.explain_fork(study, alignment, "K1", 1)
    values = column_values(study, fork.samples["row"].to_numpy(), column, "metadata")
    figure = alto.figures.fork_samples(fork, alto.figures.topic_key(alignment), values)
    drawn = json.loads(to_json_plotly(figure))
    go.Figure(drawn)
    assert "<b>x</b>" not in json.dumps(drawn)
    for k, trace in zip(fork.children, figure.data, strict=True):
        np.testing.assert_array_equal(trace.x, fork.samples["lean"][fork.samples["k"] == k])


@pytest.mark.parametrize("width", [300, 340, 1360])
def test_the_marked_models_tiles_have_names_at_any_width(study, alignment, width):
    found, key = (
        alto.stability(study, alignment.models, refits=2),
        alto.figures.topic_key(alignment),
    )
    key = key.assign(name="Topic named " + key["k"].astype(str))
    figure = alto.figures.stability_grid(found, key, model="K3", width=width)
    tiles, axis = figure.data[0], figure.layout.xaxis
    marked = (found.topics["m"] == "K3").to_numpy()
    assert list(np.array(figure.data[-1].text)[marked]) == [f"Topic named {k}" for k in (1, 2, 3)]
    ticks = dict(zip(axis.tickvals, axis.ticktext, strict=True))
    assert "K3" in ticks[tiles.x[marked][0]]
    middles, firsts = np.unique(tiles.x, return_index=True)
    halves = tiles.width[firsts] / 2
    np.testing.assert_allclose((middles - halves)[1:] - (middles + halves)[:-1], 0.06)
