import numpy as np
import pandas as pd
import pytest

import alto_core as alto
from alto_core.insight.samples import sample_order, top_samples


def fitted(n):
    rng = np.random.default_rng(0)
    models = [
        alto.TopicModel(f"K{k}", rng.dirichlet([0.4] * k, n), rng.dirichlet([1] * 6, k))
        for k in (2, 3)
    ]
    alignment = alto.align_topics(models)
    return models, alto.figures.topic_key(alignment), sample_order(alignment)


def layers(figure, key, model, axis):
    """The width of each step, and the height on show of each topic there."""
    areas = [t for t in figure.data if t.yaxis == axis and t.fill and t.name]
    shown = -np.diff([*(area.y for area in areas), 0 * areas[0].y], axis=0)
    heights = dict(zip((area.fillcolor for area in areas), shown, strict=True))
    colors = key[key["m"] == model].sort_values("k")["color"]
    return np.diff(areas[0].x), np.array([heights[color] for color in colors]).T[:-1]


def test_every_model_shows_each_samples_memberships_in_one_order():
    models, key, order = fitted(25)
    figure = alto.figures.structure_plot(models, key, order)
    for model, axis in zip(models, ("y", "y2"), strict=True):
        widths, heights = layers(figure, key, model.name, axis)
        assert (widths == 1).all()
        np.testing.assert_allclose(heights, model.gamma[order], atol=1e-6)
    [tips] = [trace for trace in figure.data if trace.customdata]
    assert list(tips.customdata) == [f"?sample=Sample+{row + 1}" for row in order]


def test_binning_keeps_each_topics_area_in_each_group():
    models, key, order = fitted(5000)
    groups = pd.Series(pd.Categorical(np.where(np.arange(5000) % 5, "<b>big</b>", "small")))
    figure = alto.figures.structure_plot(models[1:], key, order, groups=groups, width=600)
    widths, heights = layers(figure, key, "K3", "y")
    assert len(widths) <= 301
    [gap] = np.flatnonzero(heights.sum(axis=1) == 0)
    for part, name in ((slice(gap), "<b>big</b>"), (slice(gap, None), "small")):
        expected = models[1].gamma[groups == name].sum(axis=0)
        np.testing.assert_allclose(widths[part] @ heights[part], expected, rtol=1e-4)
    assert list(figure.layout.xaxis.ticktext) == ["&lt;b&gt;big&lt;/b&gt;", "small"]


def test_a_few_samples_are_parted_and_named_in_their_order():
    models, key, order = fitted(12)
    figure = alto.figures.structure_plot(models[1:], key, order)
    axis = figure.layout.xaxis
    names = dict(zip(axis.tickvals, axis.ticktext, strict=True))
    assert names == {i + 0.5: f"Sample {row + 1}" for i, row in enumerate(order)}
    [borders] = [trace for trace in figure.data if trace.line.color == "white"]
    assert set(borders.x) == set(range(12))


def test_the_strip_marks_just_the_selected_samples():
    models, key, order = fitted(25)
    figure = alto.figures.structure_plot(models, key, order, selected=np.array([2, 11]))
    [strip] = [trace for trace in figure.data if trace.name == "Selected"]
    assert sorted(order[np.flatnonzero(strip.y)]) == [2, 11]


def test_top_sample_bars_start_with_the_topic_and_open_their_sample():
    (_, model), key, _ = fitted(25)
    topics = key[key["m"] == "K3"]
    [bars] = alto.figures.top_sample_bars(top_samples(model, 2, 4), topics, 2).data
    first, best = np.flatnonzero(bars.base == 0), np.argsort(-model.gamma[:, 1])[:4]
    assert bars.x[first] == pytest.approx(model.gamma[best, 1])
    assert {bars.marker.color[i] for i in first} == set(topics.query("k == 2")["color"])
    assert [bars.customdata[i] for i in first] == [f"?sample=Sample+{row + 1}" for row in best]


def test_misfit_and_fit_bars_match_their_tables():
    worst = pd.DataFrame({"sample": ["<i>", "b"], "excess": [0.4, -0.01], "misfit": [0.5, 0.09]})
    worst = worst.assign(typical=0.1, depth=20.0)
    figure = alto.figures.misfit_bars(worst, sample="b")
    assert list(figure.data[0].x) == [0.4, 0]
    assert list(figure.layout.yaxis.ticktext) == ["&lt;i&gt;", "<b>b</b>"]
    shares = pd.DataFrame({"feature": ["u", "v"], "observed": [0.9, 0.1], "fitted": [0.6, 0.4]})
    marks = {trace.name: list(trace.x) for trace in alto.figures.fit_bars(shares).data}
    assert marks == {"Observed": [0.9, 0.1], "Fitted": [0.6, 0.4]}
