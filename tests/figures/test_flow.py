from itertools import pairwise

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plotly.colors import hex_to_rgb

import alto_core as alto
from alto_core.figures.flow_geometry import outlines, place_ribbons, place_topics, spread
from alto_core.figures.palette import HUES
from alto_core.figures.style import text


@pytest.fixture(scope="module")
def alignment(study):
    return alto.align_topics(alto.fit_models(study, [1, 2, 3, 6]))


def blocks(figure):
    [bars] = [trace for trace in figure.data if trace.type == "bar"]
    marks = zip(bars.x, bars.base, bars.y, bars.marker.opacity, strict=True)
    return dict(zip(bars.customdata, marks, strict=True))


def test_blocks_stand_in_k_order_with_heights_by_mass(alignment):
    drawn = blocks(alto.figures.flow(alignment))
    topics = alignment.topics
    x, top, height, _ = np.array(
        [drawn[f"?model={t.m}&topic={t.k}&versus="] for t in topics.itertuples()]
    ).T
    assert x.tolist() == [0, 1, 1, 2, 2, 2, *[3] * 6]
    np.testing.assert_allclose(height / height[0], topics["prop"])
    assert (np.argsort(np.argsort(top[-6:])) + 1).tolist() == topics["position"][-6:].tolist()


def test_ribbons_fill_their_topics_exactly_and_do_not_overlap(alignment):
    nodes = place_topics(alignment.topics)
    ribbons = place_ribbons(alignment, nodes)
    for end, edge in (("source", "left"), ("target", "right")):
        for node, group in ribbons.sort_values(edge).groupby(end):
            assert group[edge].iloc[0] == pytest.approx(nodes["top"][node])
            assert group["thickness"].sum() == pytest.approx(nodes["height"][node])
            np.testing.assert_allclose(np.diff(group[edge]), group["thickness"][:-1], atol=1e-12)


def test_a_ribbons_outline_runs_between_its_two_blocks():
    ribbon = pd.DataFrame({"left": [0.1], "right": [0.5], "thickness": [0.25]})
    assert outlines(ribbon, np.array([2]), 0.1) == [
        "M2.05,0.1C2.35,0.1 2.65,0.5 2.95,0.5V0.75C2.65,0.75 2.35,0.35 2.05,0.35Z"
    ]


def test_hiding_weak_ribbons_moves_no_topic(alignment):
    every, strong = (alto.figures.flow(alignment, min_weight=w) for w in (0, 0.05))
    names = [model.name for model in alignment.models]
    expected = sum((alignment.matrix(a, b) >= 0.05).sum() for a, b in pairwise(names))
    assert sum(shape.path.count("M") for shape in strong.layout.shapes) == expected
    assert blocks(every) == blocks(strong)


def test_choosing_a_topic_lights_its_path_alone(alignment):
    topics = alignment.topics
    path = topics.query("m == 'K3' and k == 2")["path"].item()
    figure = alto.figures.flow(alignment, model="K3", topic=2)
    assert {shape.name for shape in figure.layout.shapes if shape.opacity == 1} == {str(path)}
    drawn = blocks(figure)
    lit = {link for link, block in drawn.items() if block[3] == 1}
    assert lit == {
        f"?model={t.m}&topic={t.k}&versus=" for t in topics.itertuples() if t.path == path
    }


@pytest.mark.parametrize("color_by", ["path", "coherence", "refinement"])
@pytest.mark.parametrize("count", [1, 4])
def test_every_colouring_is_a_valid_figure(alignment, color_by, count):
    figure = alto.figures.flow(alto.align_topics(alignment.models[:count]), color_by=color_by)
    assert len(blocks(go.Figure({"data": list(figure.data), "layout": figure.layout}))) in (1, 12)


def test_topics_of_one_model_never_share_a_colour(alignment):
    key = alto.figures.topic_key(alignment, {"K3/2": "Mine"}, {"K3/2": "#123456"})
    assert not key.duplicated(["m", "color"]).any()
    assert key.query("m == 'K3' and k == 2")[["name", "color"]].to_numpy().tolist() == [
        ["Mine", "#123456"]
    ]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_labels_keep_their_order_and_their_distance(wanted):
    placed = spread(np.array(wanted), 0.04)[np.argsort(wanted)]
    assert (np.diff(placed) > 0.04 - 1e-9).all()
    assert placed[0] >= 0
    assert placed[-1] <= 1 + 1e-9


def test_names_stay_text():
    assert text('<a href="x">%{y}</a> & co') == '&lt;a href="x"&gt;%&#123;y}&lt;/a&gt; &amp; co'


# Machado, Oliveira and Fernandes (2009), at full severity.
VISION = {
    "normal": np.eye(3),
    "protanopia": [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.052]],
    "deuteranopia": [[0.3673, 0.8606, -0.228], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
}


@pytest.mark.parametrize("vision", VISION)
def test_thirty_hues_stay_twice_a_noticeable_difference_apart(vision):
    light = ((np.array([hex_to_rgb(hue) for hue in HUES]) / 255 + 0.055) / 1.055) ** 2.4
    seen = np.clip(light @ np.transpose(VISION[vision]), 0, 1)
    cones = np.cbrt(
        seen @ [[0.4122, 0.2119, 0.0883], [0.5363, 0.6807, 0.2817], [0.0514, 0.1074, 0.63]]
    )
    oklab = cones @ [[0.2105, 1.978, 0.0259], [0.7936, -2.4286, 0.7828], [-0.0041, 0.4506, -0.8087]]
    assert (np.linalg.norm(oklab[:, None] - oklab, axis=2) + np.eye(30)).min() > 0.04


def test_without_names_the_last_columns_topics_are_numbered_instead(alignment):
    last = alignment.models[-1]
    figure = alto.figures.flow(alignment, model=last.name, names=False)
    shown = [note.text for note in figure.layout.annotations if note.visible is not False]
    assert sorted(map(int, shown)) == list(range(1, last.n_topics + 1))
    assert not [trace for trace in figure.data if getattr(trace, "mode", "") == "text"]
