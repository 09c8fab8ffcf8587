from itertools import pairwise

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plotly.colors import hex_to_rgb

import alto_core as alto
from alto_core.figures.flow_geometry import frame, outlines, place_ribbons, place_topics, spread
from alto_core.figures.palette import HUES, SUPPORTED, blend
from alto_core.figures.sankey import focus, painted_traces
from alto_core.figures.style import text


@pytest.fixture(scope="module")
def alignment(study):
    return alto.align_topics(alto.fit_models(study, [1, 2, 3, 6]))


def blocks(figure):
    bars = figure.data[0]
    marks = zip(bars.x, bars.base, bars.y, bars.marker.opacity, strict=True)
    return dict(zip(bars.customdata, marks, strict=True))


def ribbons_of(figure):
    return [shape for shape in figure.layout.shapes if shape.type == "path"]


def test_blocks_stand_in_k_order_with_heights_by_mass(alignment):
    drawn = blocks(alto.figures.flow(alignment))
    topics = alignment.topics
    x, top, height, _ = np.array(
        [drawn[f"?model={t.m}&topic={t.k}&versus="] for t in topics.itertuples()]
    ).T
    assert x.tolist() == [0, 1, 1, 2, 2, 2, *[3] * 6]
    np.testing.assert_allclose(height / height[0], topics["prop"], atol=1e-6)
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
    assert sum(shape.path.count("M") for shape in ribbons_of(strong)) == expected
    assert blocks(every) == blocks(strong)


def test_choosing_a_topic_lights_its_path_alone(alignment):
    topics = alignment.topics
    path = topics.query("m == 'K3' and k == 2")["path"].item()
    figure = alto.figures.flow(alignment, model="K3", topic=2)
    assert {shape.name for shape in ribbons_of(figure) if shape.opacity == 1} == {str(path)}
    drawn = blocks(figure)
    lit = {link for link, block in drawn.items() if block[3] == 1}
    assert lit == {
        f"?model={t.m}&topic={t.k}&versus=" for t in topics.itertuples() if t.path == path
    }


@pytest.mark.parametrize("color_by", ["topic", "path", "coherence", "refinement"])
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


@pytest.mark.parametrize("names", [True, False])
@pytest.mark.parametrize("model", ["K1", "K3", "K6", None])
def test_each_label_stands_on_its_own_block_of_the_chosen_model(alignment, model, names):
    figure = alto.figures.flow(alignment, model=model, names=names)
    drawn, key = blocks(figure), alto.figures.topic_key(alignment)
    labels = [note for note in figure.layout.annotations if 0 < note.y < 1 and "%" not in note.text]
    topics = key[key["m"] == (model or "K6")]
    assert len(labels) == len(topics)
    for topic in topics.itertuples():
        x, top, height, _ = drawn[f"?model={topic.m}&topic={topic.k}&versus="]
        [label] = [it for it in labels if it.text.partition(" ")[0] == str(topic.k)]
        assert label.y == pytest.approx(top + height / 2, abs=1e-3)
        assert x < label.x < min([it[0] for it in drawn.values() if it[0] > x], default=np.inf)
        assert (text(topic.name[:5]) in label.text) == names


@pytest.mark.parametrize("names", [True, False])
def test_the_number_on_a_topic_is_the_value_that_colours_it(alignment, names):
    def numbers(*color_by):
        figure = alto.figures.flow(alignment, *color_by, model="K2", names=names)
        notes = [it for it in figure.layout.annotations if it.xanchor == "right"]
        tops = {k: blocks(figure)[f"?model=K2&topic={k}&versus="][1] for k in (1, 2)}
        found = zip(sorted(tops, key=tops.get), sorted(notes, key=lambda it: it.y), strict=False)
        return {k: note.text for k, note in found}

    def series(one, two, name):
        return pd.Series([one, one, two, *[one] * 9], name=name)

    shares = alignment.topics.query("m == 'K2'")
    assert numbers() == {it.k: f"{it.prop:.0%}" for it in shares.itertuples()}
    assert numbers(series(88.0, 12.0, "Share from sick (%)")) == {1: "88%", 2: "12%"}
    assert numbers(series(0.25, np.nan, "Mean dose")) == {1: "0.25"}
    assert numbers(series(*pd.to_datetime(["2020-01-01", "2021-01-01"]), "Mean date")) == {}


@pytest.mark.parametrize(("k", "columns"), [(5, [5]), (6, [3, 3]), (11, [4, 4, 3])])
def test_the_strip_lists_topics_in_the_order_of_their_blocks(k, columns):
    alignment = alto.align_topics(random_models([3, k]))
    layout = frame(alto.figures.topic_key(alignment), 1200, folded=True)
    notes = focus(alignment, layout, None, None, color_by="topic", supported=())["annotations"]
    labels = sorted((it["x"], it["y"], it["text"]) for it in notes if " · " in it["text"])
    order = alignment.topics.query(f"m == 'K{k}'").sort_values("position")["k"].tolist()
    assert order != sorted(order)
    assert [int(words.split()[0]) for *_, words in labels] == order
    assert np.unique([x for x, *_ in labels], return_counts=True)[1].tolist() == columns


def random_models(ks, seed=0):
    rng = np.random.default_rng(seed)
    return [
        alto.TopicModel(f"K{k}", rng.dirichlet([0.2] * k, 60), rng.dirichlet([0.2] * 30, k))
        for k in ks
    ]


@pytest.mark.parametrize(("k", "least"), [(40, 40), (100, 30)])
def test_a_large_models_labels_do_not_overlap(k, least):
    alignment = alto.align_topics(random_models([2, k]))
    figure = alto.figures.flow(alignment, topic=k)
    labels = [note for note in figure.layout.annotations if " · " in note.text]
    bottom, top = figure.layout.yaxis.range
    pixels = np.sort([note.y for note in labels]) * figure.layout.height / (bottom - top)
    assert len(labels) >= least
    assert np.diff(pixels).min() > 11
    assert any(note.text.startswith(f"{k} ·") for note in labels)


@pytest.mark.parametrize("seed", range(3))
def test_neither_the_method_nor_larger_models_change_a_colour(seed):
    models = random_models(range(1, 9), seed)
    key = alto.figures.topic_key(alto.align_topics(models))
    assert not key.duplicated(["m", "color"]).any()
    for other in (alto.align_topics(models, "exact"), alto.align_topics(models[:5])):
        colors = alto.figures.topic_key(other)["color"].tolist()
        assert colors == key["color"][: len(colors)].tolist()


def test_a_topic_keeps_its_colour_under_another_number_and_after_a_model_without_it():
    [model] = random_models([4])
    order = [2, 0, 3, 1]
    merged = np.c_[model.gamma[:, :2], model.gamma[:, 2:].sum(axis=1)]
    models = [
        model,
        alto.TopicModel("Merged", merged, model.beta[:3]),
        alto.TopicModel("Shuffled", model.gamma[:, order], model.beta[order]),
    ]
    colors = alto.figures.topic_key(alto.align_topics(models))["color"].to_numpy()
    assert colors[-4:].tolist() == colors[order].tolist()


def test_the_main_ribbons_of_mixed_samples_join_each_topic_to_itself():
    """The largest topic has the largest product weight with every topic, by its size alone."""
    rng = np.random.default_rng(0)
    gamma, beta = rng.dirichlet([12, 3, 3, 2], 200), rng.dirichlet([1] * 20, 4)
    alignment = alto.align_topics([alto.TopicModel(name, gamma, beta) for name in "AB"])
    assert (alignment.matrix("A", "B").argmax(axis=0) == 0).all()
    ribbons = place_ribbons(alignment, place_topics(alignment.topics))
    own = ribbons["target"] - ribbons["source"] == 4
    assert ribbons["main"].tolist() == own.tolist()


def test_models_beyond_the_supported_ones_are_veiled_unless_chosen_or_coloured_by_value(alignment):
    def veiled(*color_by, model):
        figure = alto.figures.flow(alignment, *color_by, model=model, supported=[2])
        veils = [it for it in figure.layout.shapes if it.fillcolor.startswith("rgba(255")]
        return {
            link[7:9]
            for link, (x, *_) in blocks(figure).items()
            if any(veil.x0 < x < veil.x1 for veil in veils)
        }

    assert veiled(model="K2") == {"K3", "K6"}
    assert veiled(model="K3") == {"K6"}
    assert veiled("coherence", model="K2") == set()


@pytest.mark.parametrize("coloring", ["topic", "path"])
def test_on_screen_a_label_is_tinted_like_its_block(coloring):
    alignment = alto.align_topics(random_models([2, 5, 6]))
    layout = frame(alto.figures.topic_key(alignment), 1000)
    bars = painted_traces(alignment, layout, coloring, 0)[0]
    colors = dict(zip(bars["customdata"], bars["marker"]["color"], strict=True))
    shapes = focus(alignment, layout, "K5", None, color_by=coloring, supported=())["shapes"]
    tints = {shape["name"]: shape["fillcolor"] for shape in shapes if "name" in shape}
    assert len(tints) == 5
    assert tints == {name: blend(colors[name], "#ffffff", 0.86) for name in tints}


@pytest.mark.parametrize(("supported", "lines"), [([1, 2, 3], 1), ([1, 3, 6], 2)])
def test_neighbouring_supported_models_share_one_line(alignment, supported, lines):
    shapes = alto.figures.flow(alignment, model="K2", supported=supported).layout.shapes
    assert [shape.fillcolor for shape in shapes].count(SUPPORTED) == lines


def test_an_unknown_model_is_refused(alignment):
    with pytest.raises(alto.InputError, match="Choose from K1, K2, K3, K6"):
        alto.figures.flow(alignment, model="K4")
