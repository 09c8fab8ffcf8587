"""Real samples and features are never set aside unasked, and ordinary files bring no question."""

import numpy as np
import pandas as pd
import pytest

from alto_core.errors import DoubtfulLines

GENERA = ["Blautia", "Dorea", "Rothia", "Gemella", "Prevotella", "Sneathia", "Roseburia"]


def numbered(stem, n):
    return [f"{stem}{i + 1}" for i in range(n)]


def counts(samples=None, features=GENERA, seed=0, mean=150):
    samples, rng = samples or numbered("S", 9), np.random.default_rng(seed)
    values = rng.poisson(rng.gamma(0.8, mean, (len(samples), len(features))))
    return pd.DataFrame(values, pd.Index(samples, name="sample"), features)


def with_row(frame, name, values):
    return frame.T.assign(**{name: values}).T.rename_axis("sample")


@pytest.fixture(params=["rows", "columns"])
def read(request, read_text):
    def read(frame, **how):
        frame = frame if request.param == "rows" else frame.T.rename_axis("taxon")
        return read_text(frame.to_csv(), **how)

    return read


def check(table, frame):
    assert (list(table.samples), list(table.features)) == (list(frame.index), list(frame))
    np.testing.assert_allclose(table.counts.toarray(), frame, rtol=1e-6)


def asked(read, frame):
    with pytest.raises(DoubtfulLines) as doubts:
        read(frame)
    return list(doubts.value.choices)


@pytest.mark.parametrize(
    "frame",
    [
        counts([*numbered("S", 20), "Soil", "Saliva", "Stool_A"], numbered("OTU", 60)),
        counts([*numbered("Total_RNA_", 3), *numbered("PolyA_", 3)]),
        counts(features=[*numbered("ASV", 30), *GENERA, "Chloroplast", "ASV31_Dorea"]),
        counts(features=[*numbered("ENSG0000000", 30), "GFP"]),
    ],
)
def test_a_few_names_of_another_style_bring_no_question(frame, read):
    check(read(frame), frame)


@pytest.mark.parametrize("how", ["mean", "max", "count"])
def test_a_summary_under_an_unknown_name_is_asked_about_among_numbered_samples(how, read):
    frame = counts(numbered("S", 20), numbered("OTU", 60))
    assert asked(read, with_row(frame, "Overall", frame.agg(how).round())) == ["Overall"]


@pytest.mark.parametrize(
    ("frame", "name"),
    [
        (counts(features=["love", "mean", "war", "peace", "king"]), "mean"),
        (counts(features=["LAT", "SET", "CAD", "TNF", "IFNG"]), "LAT"),
        (counts(features=["lon", "dnaK", "recA", "gyrB", "rpoB"]), "lon"),
        (counts(features=[*GENERA, "Mouse lemur"]), "Mouse lemur"),
        (counts(["CHR", "ABD", "KLM", "NOP"]), "CHR"),
        (counts().eval("Dorea = Dorea + 0.25"), "Dorea"),
        (counts(["Spr", "Sum", "Aut", "Win"]).mul([1, 3, 1, 1], axis=0), "Sum"),
        (with_row(counts(), "S10", counts().iloc[2:4].sum()), "S10"),
        (with_row(counts(), "Mix", counts().iloc[2:4].sum()), "Mix"),
    ],
)
def test_counts_that_pass_for_something_else_are_asked_about(frame, name, read):
    assert asked(read, frame) == [name]
    check(read(frame, as_features=[name]), frame)


def test_a_total_that_is_only_nearly_the_sum_is_asked_about(read):
    frame = counts()
    shares = (100 * frame.div(frame.sum(axis=1), axis=0)).round(1)
    stale = frame.sum(axis=1) + np.arange(1, 10)
    for clean, total in ((shares, 100), (frame, stale)):
        assert asked(read, clean.assign(All=total)) == ["All"]
        check(read(clean.assign(All=total), ignore=["All"]), clean)


def test_small_sparse_tables_and_their_proportions_are_read_whole(read):
    for seed in range(40):
        frame = counts(list("abcdefghi")[: 4 + seed % 6], GENERA[: 3 + seed % 5], seed, 0.4)
        if seed % 2:
            frame = frame.div(frame.sum(axis=1).clip(lower=1), axis=0).round(2)
        check(read(frame), frame)


def test_a_correction_changes_no_other_line(read):
    frame = counts()
    dressed = frame.assign(Age=range(9), Total=frame.sum(axis=1))
    check(read(dressed, ignore=["Dorea"]), frame.drop(columns="Dorea"))
    check(read(dressed, ignore=["S3"]), frame.drop("S3"))
    check(read(dressed, as_features=["Age"]), dressed.drop(columns="Total"))


def test_proportions_of_low_counts_are_not_sums_by_chance(read):
    for seed in range(12):
        frame = counts(numbered("S", 2 + seed % 2), numbered("OTU", 100), seed, 3)
        frame = frame.div(frame.sum(axis=1), axis=0)
        check(read(frame), frame)


def test_subtotals_of_proportions_are_set_aside(read):
    frame = counts()
    frame = frame.div(frame.sum(axis=1), axis=0)
    sums = {"Gut": frame[GENERA[:3]].sum(axis=1), "Skin": frame[GENERA[3:]].sum(axis=1)}
    check(read(frame.assign(**sums, All=1)), frame)
