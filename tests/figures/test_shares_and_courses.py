from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy import stats

import alto_core as alto
from alto_core import figures
from alto_core.insight import groups
from alto_core.insight.visits import Timeline, count_transitions, rows_to_draw, visit_shares
from alto_core.tables.column_types import labels

FIRST = np.array([0.9, 0.7, 0.2, 0.4, 0.1, 0.6])
GAMMA = np.column_stack([FIRST, 1 - FIRST])
WHO, ARM = labels(pd.Series([*"ppqrrs"])), labels(pd.Series([*"aaabbb"]))
WEEK = pd.Series([1.0, 2, 1, 1, 2, 2])
LINE = Timeline("who", "week", by="arm")
TOPICS = pd.DataFrame({"m": "K2", "k": [1, 2], "name": [*"xy"], "color": ["#3274c4", "#eea52b"]})


def checked(figure):
    return go.Figure(figure.to_dict()).data


def test_bars_count_each_subject_once():
    means = groups.group_means(groups.subject_shares(GAMMA, ARM, subjects=WHO))
    first, second = checked(figures.group_composition(means, TOPICS))
    assert (first.name, second.name) == ("1 · x", "2 · y")
    np.testing.assert_allclose(figures.group_composition(means, TOPICS).data[0].x, [0.5, 0.425])


def test_dots_are_subject_means_under_their_group_mean():
    shares = groups.subject_shares(GAMMA, ARM, subjects=WHO)
    figure = figures.group_shares(shares, groups.group_means(shares), TOPICS, 1)
    assert checked(figure)[0].text == tuple("pqrs")
    dots, means = figure.data
    np.testing.assert_allclose(dots.x, [0.8, 0.2, 0.25, 0.6])
    np.testing.assert_array_equal(np.round(dots.y), [0, 0, 1, 1])
    np.testing.assert_allclose(means.x, [0.5, 0.425])


def test_a_number_is_binned_and_each_bin_gets_a_t_interval():
    gamma = np.random.default_rng(0).dirichlet([5, 5], 120)
    means = groups.group_means(groups.subject_shares(gamma, pd.Series(np.arange(120.0))))
    assert (means["group"][0], means["n"][0], len(means)) == (4.5, 10, 24)
    interval = stats.ttest_1samp(gamma[:10, 0], 0).confidence_interval()
    assert tuple(means.loc[0, ["low", "high"]]) == pytest.approx(interval)
    assert checked(figures.group_composition(means, TOPICS))[0].mode == "lines+markers"


def test_dots_lie_at_their_own_number():
    ph = pd.Series([4.0, 4.5, np.nan, 6.0, 7.0, 9.0])
    shares = groups.subject_shares(GAMMA, ph)
    dots = figures.group_shares(shares, groups.group_means(shares), TOPICS, 1).data[0]
    np.testing.assert_allclose([dots.x, dots.y], [ph.dropna(), FIRST[ph.notna()]])


def visits():
    table = alto.as_table(np.ones((6, 2), int))
    metadata = pd.DataFrame({"who": WHO, "week": WEEK, "arm": ARM}).set_axis(table.samples)
    model = alto.TopicModel("K2", GAMMA, np.eye(2))
    return visit_shares(replace(table, metadata=metadata), model, LINE)


@pytest.mark.parametrize("topic", [None, 2])
def test_each_visit_is_a_stack_of_its_shares_at_its_time(topic):
    figure = figures.subject_courses(rows_to_draw(visits(), 10), TOPICS, topic=topic)
    checked(figure)
    one, two = ([t for t in figure.data if t.name == name] for name in ("1 · x", "2 · y"))
    x, y1, y2 = (
        np.concatenate(part).reshape(-1, 3)
        for part in ([t.x for t in one], [t.y for t in one], [t.y for t in two])
    )
    first, second = y1[:, 0] - y1[:, 1], y2[:, 0] - y2[:, 1]
    drawn = sorted(zip(first / (first + second), x[:, 0], strict=True))
    np.testing.assert_allclose(drawn, sorted(zip(FIRST, WEEK, strict=True)), atol=1e-4)
    lower, upper = (y2, y1) if topic else (y1, y2)
    np.testing.assert_allclose(lower[:, 1], upper[:, 0], atol=1e-3)


def test_each_groups_grid_holds_its_counts():
    figure = figures.transition_grid(count_transitions(visits(), LINE), TOPICS)
    assert [[list(row) for row in trace.text] for trace in checked(figure)] == [
        [["1", ""], ["", ""]],
        [["", ""], ["", "1"]],
    ]
