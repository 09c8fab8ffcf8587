import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import alto_core as alto
from alto_core.tables.prepare import prepare

COUNTS = pd.DataFrame(
    [[10, 0, 5, 0, 1], [0, 0, 0, 0, 0], [1, 90, 5, 0, 0], [2, 0, 0, 0, 0]],
    index=["s1", "s2", "s3", "s4"],
    columns=list("abcde"),
)


@pytest.fixture
def table():
    metadata = pd.DataFrame(
        {"site": ["gut", "gut", "skin", None], "day": [1.0, 1, 2, 2]}, COUNTS.index
    )
    lineages = {"Family": ["F1", "F1", "F1", "F2", "F2"], "Genus": ["G1", "G1", None, "G2", None]}
    taxonomy = pd.DataFrame(lineages, COUNTS.columns)
    return alto.CountTable(
        sparse.csr_array(COUNTS.to_numpy()), COUNTS.index, COUNTS.columns, metadata, taxonomy
    )


@pytest.mark.parametrize(
    ("steps", "samples", "features"),
    [
        ({}, "s1 s3 s4", "a b c e"),
        ({"min_depth": 16}, "s1 s3", "a b c e"),
        ({"min_prevalence": 2 / 3}, "s1 s3 s4", "a c"),
        ({"top": 2}, "s1 s3 s4", "a b"),
        ({"keep": {"site": "gut"}}, "s1", "a c e"),
        ({"keep": {"day": [2]}}, "s3 s4", "a b c"),
        ({"exclude": ["a"]}, "s1 s3", "b c e"),
        ({"exclude": ["F2"]}, "s1 s3 s4", "a b c"),
    ],
)
def test_each_filter_keeps_the_right_cells(table, steps, samples, features):
    prepared = prepare(table, **steps)
    expected = COUNTS.loc[samples.split(), features.split()]
    assert np.array_equal(prepared.counts.toarray(), expected)
    assert prepared.samples.tolist() == prepared.metadata.index.tolist() == samples.split()
    assert prepared.features.tolist() == prepared.taxonomy.index.tolist() == features.split()


def test_samples_that_are_empty_or_emptied_are_listed(table):
    assert "Set aside 1 sample with no counts: 's2'." in prepare(table).notes
    emptied = prepare(table, exclude=["a"], min_prevalence=0.9)
    assert emptied.samples.tolist() == ["s1", "s3"]
    assert "'s4'" in " ".join(emptied.notes)


def test_the_most_variable_features_are_not_the_most_abundant():
    counts = np.array([[500, 40, 0, 5], [500, 0, 40, 5]])
    assert alto.prepare(counts, top=2, top_by="variable").features.tolist() == [
        "Feature 2",
        "Feature 3",
    ]


def test_collapsing_keeps_unnamed_taxa_of_different_families_apart(table):
    collapsed = prepare(table, rank="genus")
    assert collapsed.features.tolist() == ["F1;G1", "F1", "F2"]
    assert collapsed.counts.toarray().tolist() == [[10, 5, 1], [91, 5, 0], [2, 0, 0]]


@given(seed=st.integers(0, 1000), depth=st.integers(2, 10**6))
def test_scaling_gives_exact_depths_within_one_count_of_the_shares(seed, depth):
    shares = np.random.default_rng(seed).dirichlet(np.full(30, 0.3), 8)
    scaled = alto.prepare(shares, depth=depth)
    kept = [int(name.split()[1]) - 1 for name in scaled.features]
    assert scaled.is_counts
    assert (scaled.depths == depth).all()
    assert np.abs(scaled.counts.toarray() - shares[:, kept] * depth).max() <= 1


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ({"min_depth": 1000}, "No sample is left.*below depth 1,000"),
        ({"min_prevalence": 5}, "from 0 to 1"),
        ({"keep": {"site": "gutt"}}, "No sample has site 'gutt'"),
        ({"keep": {"place": "gut"}}, "no such column"),
        ({"exclude": ["zz"]}, "no feature or taxon"),
        ({"rank": "Species"}, "Choose from Family, Genus"),
        ({"top": 2.5}, "whole number"),
    ],
)
def test_a_step_that_cannot_apply_says_why(table, steps, cause):
    with pytest.raises(alto.InputError, match=cause):
        prepare(table, **steps)
