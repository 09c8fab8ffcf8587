import json

import numpy as np
import plotly.graph_objects as go
import pytest
from plotly.io.json import to_json_plotly

import alto_core as alto
from alto_core.figures.replication_flow import row_letter
from tests.insight.test_replication import known
from tests.insight.two_studies import two_studies


@pytest.fixture(scope="module")
def result():
    return alto.replicate(*two_studies(3)[:2], ks=range(1, 8), names=("<i>x</i>", "South"))


def test_the_flows_face_each_other_and_end_at_the_topics_that_were_judged(result):
    colors = {number: f"#00000{number}" for number in result.paths["number"]}
    figure = alto.figures.facing_flows(result, colors=colors)
    bars = [trace for trace in figure.data if trace.type == "bar"]
    for bar, whole, ks in zip(bars, result.alignments, ("k_a", "k_b"), strict=True):
        assert np.array(bar.y) / bar.y[0] == pytest.approx(whole.topics["prop"][:15].to_numpy())
        rows = result.paths.dropna(subset=ks).sort_values(ks)
        assert list(bar.marker.color[10:]) == [colors[number] for number in rows["number"]]
    assert np.diff(figure.layout.xaxis.range) > 0 > np.diff(figure.layout.xaxis2.range)


def test_a_rows_lines_start_at_its_judged_topics(result):
    figure = alto.figures.facing_flows(result)
    bars = [trace for trace in figure.data if trace.type == "bar"]
    lines = [trace for trace in figure.data if trace.xaxis == "x3"][: len(result.paths)]
    for line, ks in zip(lines, result.paths[["k_a", "k_b"]].fillna(0).to_numpy(int), strict=True):
        starts = {x: y for x, y in zip(line.x, line.y, strict=True) if x in (0, 1)}
        middles = [bar.base[9 + k] + bar.y[9 + k] / 2 for bar, k in zip(bars, ks, strict=True)]
        assert starts == pytest.approx({side: middles[side] for side in np.flatnonzero(ks)})


def test_two_topics_that_resemble_one_both_have_a_line_to_it():
    whole, rest, tilt = np.repeat([0.25, 0], 4), np.eye(8)[4:7], np.repeat([0.1, -0.1, 0, 0], 2)
    split = known([np.vstack([whole, rest])], [np.vstack([whole + tilt, whole - tilt, rest])]).at()
    figure = alto.figures.facing_flows(split)
    lines = [trace for trace in figure.data if trace.xaxis == "x3"][: len(split.paths)]
    assert (split.paths["k_a"] == 1).sum() == 2
    assert all({0, 1} <= set(line.x) for line in lines)


@pytest.mark.parametrize("width", [320, 1300])
def test_the_figure_is_valid_and_names_stay_text(result, width):
    drawn = json.loads(to_json_plotly(alto.figures.facing_flows(result, width=width)))
    go.Figure(drawn)
    assert "<i>" not in json.dumps(drawn)


def test_rows_have_distinct_letters():
    assert len({row_letter(number) for number in range(1, 201)}) == 200
