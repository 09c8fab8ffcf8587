from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import alto_core as alto
from alto_core.insight.visits import MAX_BARS, Timeline, rows_to_draw, visit_shares


def study(first, **columns):
    """A table and a two-topic model in which topic 1 has the shares `first`."""
    gamma = np.column_stack([first, 1 - np.array(first)])
    table = alto.as_table(np.ones((len(gamma), 2), int))
    metadata = pd.DataFrame(columns).set_axis(table.samples)
    return replace(table, metadata=metadata), alto.TopicModel("K2", gamma, np.eye(2))


def counts(found):
    return {(row.group, row.k, row.k_next): row[5] for row in found.itertuples()}


@pytest.mark.parametrize("seed", range(5))
def test_counts_match_a_plain_loop_in_any_order_of_samples(seed):
    rng = np.random.default_rng(seed)
    who, first = rng.integers(15, size=200), rng.random(200)
    day = np.where(rng.random(200) < 0.1, np.nan, rng.integers(60, size=200))
    table, model = study(first, Subject=who, Day=day, Arm=np.where(who % 2, "a", "b"))
    expected = Counter()
    for one in set(who):
        days = sorted(set(day[(who == one) & ~np.isnan(day)]))
        states = [1 if first[(who == one) & (day == d)].mean() > 0.5 else 2 for d in days]
        expected.update(("a" if one % 2 else "b", *pair) for pair in pairwise(states))
    found = alto.transitions(table, model, by="Arm")
    assert counts(found) == expected
    assert found.groupby(["group", "k"], observed=True)["share"].sum().tolist() == pytest.approx(
        [1] * 4
    )
    assert found.loc[0, ["subject", "time", "site", "by"]].tolist() == ["Subject", "Day", "", "Arm"]


@pytest.mark.parametrize(
    "times",
    [
        [10, 2, 30],
        pd.to_datetime(["2021-02-01", "2020-12-31", "2021-10-01"]),
        ["Week 2", "Baseline", "Month 1"],
        ["Round 10", "Round 2", "Round 30"],
        pd.Categorical(["b", "c", "a"], ["c", "b", "a"], ordered=True),
    ],
)
def test_numbers_dates_and_visits_are_put_in_order(times):
    table, model = study([0.9, 0.8, 0.1], Subject=["p"] * 3, When=times)
    assert counts(alto.transitions(table, model, time="When")) == {("", 1, 1): 1, ("", 1, 2): 1}


def test_labels_without_an_order_are_refused_until_they_have_one():
    table, model = study([0.9, 0.1] * 2, Subject=[*"ppqq"], When=["wet", "dry"] * 2)
    with pytest.raises(alto.InputError, match="order of 'When' is not known"):
        alto.transitions(table, model, time="When")
    table = alto.set_types(table, {}, orders={"When": ["wet", "dry"]})
    assert counts(alto.transitions(table, model, time="When")) == {("", 1, 2): 2}


def test_body_sites_are_followed_separately_whatever_the_grouping():
    columns = {"Subject": ["p"] * 4, "Day": [1, 1, 2, 2], "Swab": ["gut", "skin"] * 2}
    table, model = study([0.9, 0.2] * 2, **columns)
    assert counts(alto.transitions(table, model)) == {("gut", 1, 1): 1, ("skin", 2, 2): 1}
    assert counts(alto.transitions(table, model, by="")) == {("", 1, 1): 1, ("", 2, 2): 1}
    assert counts(alto.transitions(table, model, site="")) == {("", 1, 1): 1}


def test_a_group_that_changes_or_is_missing_skips_no_visit():
    columns = {"Subject": ["p"] * 4, "Day": [1, 2, 3, 4], "Diet": ["a", None, "a", "b"]}
    found = alto.transitions(*study([0.9, 0.1, 0.9, 0.9], **columns), time="Day", by="Diet")
    assert counts(found) == {("a", 1, 2): 1, ("(not given)", 2, 1): 1, ("a", 1, 1): 1}


def test_visits_keep_every_subject_and_time_although_the_chart_is_thinned():
    rng, who = np.random.default_rng(0), np.arange(3000) // 6
    day = np.where(who == 3, np.nan, rng.random(3000) * 300)
    table, model = study(rng.random(3000), Subject=who, Day=day, Arm=who < 20)
    visits = visit_shares(table, model, Timeline("Subject", "Day", by="Arm"))
    assert visits["subject"].nunique() == 500
    assert sorted(visits["time"].dropna()) == sorted(day[who != 3])
    drawn = rows_to_draw(visits, 100).groupby("group", observed=True)["row"].nunique()
    assert drawn.to_dict() == {"False": 81, "True": 19}


def test_a_time_for_every_cell_is_thinned_evenly_and_a_short_course_is_whole():
    rng, who = np.random.default_rng(0), np.repeat(["a", "b", "c"], [30_000, 9_000, 7])
    table, model = study(rng.random(len(who)), Subject=who, Day=rng.permutation(len(who)))
    visits = visit_shares(table, model, Timeline("Subject", "Day"))
    drawn = rows_to_draw(visits, 100)
    assert len(visits) == len(who)
    assert MAX_BARS / 2 < len(drawn) <= MAX_BARS
    assert (drawn["subject"] == "c").sum() == 7
    for subject in "ab":
        shown, whole = (it.loc[it["subject"] == subject, "time"] for it in (drawn, visits))
        assert shown.quantile([0, 0.5, 1]).tolist() == pytest.approx(
            whole.quantile([0, 0.5, 1]).tolist(), abs=50
        )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"time": "Dya"}, "no column .Dya."),
        ({"subject": ""}, "subject="),
        ({"time": "Subject"}, "both the subject and the time"),
        ({"time": "Arm"}, "sampled at two values"),
    ],
)
def test_columns_that_cannot_be_followed_say_why(options, words):
    table, model = study([0.9, 0.1] * 2, Subject=[*"ppqq"], Day=[1, 2] * 2, Arm=[0, 0, 1, 1])
    with pytest.raises(alto.InputError, match=words):
        alto.transitions(table, model, **options)
