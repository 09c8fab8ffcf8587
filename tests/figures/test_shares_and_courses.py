import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy import stats

from alto_core import InputError, figures
from alto_core.insight import groups
from alto_core.tables.column_types import labels

FIRST = np.array([0.9, 0.7, 0.2, 0.4, 0.1, 0.6])
GAMMA = np.column_stack([FIRST, 1 - FIRST])
WHO, ARM = labels(pd.Series([*"ppqrrs"])), labels(pd.Series([*"aaabbb"]))
WEEK = pd.Series([1.0, 2, 1, 1, 2, 2])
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


def test_each_tile_lies_at_its_subjects_row_and_time_in_the_leading_topics_colour():
    figure = figures.subject_courses(groups.time_courses(GAMMA, WHO, WEEK, split=ARM), TOPICS)
    assert len(checked(figure)) == 4
    tiles = {
        (trace.xaxis, round(float(x)), int(y), trace.name[0])
        for trace in figure.data
        for x, y in zip(trace.x[::3], trace.y[::3], strict=True)
    }
    assert tiles == {
        *[("x", 1, 0, "1"), ("x", 2, 0, "1"), ("x", 1, 1, "2")],
        *[("x2", 2, 0, "1"), ("x2", 1, 1, "2"), ("x2", 2, 1, "2")],
    }


def test_one_topics_tiles_are_shaded_by_its_share():
    courses = groups.time_courses(GAMMA, WHO, WEEK, topic=1)
    np.testing.assert_allclose(courses["share"], FIRST)
    darkest = checked(figures.subject_courses(courses, TOPICS, topic=1))[-1]
    assert (darkest.name, darkest.text[0]) == ("72–90%", "<b>p</b> at 1<br>90%")


def test_large_studies_are_thinned_to_what_can_be_read():
    rng, who = np.random.default_rng(0), np.arange(9000) // 6
    time = pd.Series(rng.random(9000)).mask(who == 3)
    split = labels(pd.Series(who % 9).mask(who == 5))
    courses = groups.time_courses(
        rng.dirichlet([1, 1], 9000), labels(pd.Series(who)), time, split=split
    )
    rows = courses.groupby("group", observed=True)["subject"].nunique()
    assert list(rows) == [groups.MAX_SUBJECTS] * groups.MAX_PANELS
    assert rows.index[-1] == "6 others"
    assert courses["time"].nunique() == 50


def test_columns_that_never_meet_say_so():
    with pytest.raises(InputError, match="Choose another"):
        groups.time_courses(GAMMA, WHO, WEEK.where(ARM == "a"), split=ARM.where(ARM == "b"))
