"""Automatic names of topics."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alto_core as alto
from alto_core.figures.shortening import shorten_apart
from alto_core.insight.features import ranked_features
from alto_core.insight.names import automatic_names, naming_features
from alto_core.tables.channels import DBS78, ID83, SBS96
from alto_core.tables.labels import feature_spellings

ASVS = pd.Index([f"ASV{v}" for v in range(7)])
TAXONOMY = pd.DataFrame(
    {
        "Genus": ["Corynebacterium_1"] * 2 + ["Gardnerella"] * 2 + ["Lactobacillus"] * 2 + [None],
        "Species": [None] * 4 + ["iners", "jensenii", None],
    },
    ASVS,
)
LABELS = feature_spellings(ASVS, TAXONOMY, np.ones(7)).labels


def names(beta, features, **more):
    beta = np.array(beta, float)
    beta /= beta.sum(axis=1, keepdims=True)
    return automatic_names(alto.TopicModel("M", np.eye(len(beta)), beta, features=features, **more))


def test_a_taxons_asvs_count_together_unless_they_tell_topics_apart():
    beta = [
        [5, 4, 0, 0, 0, 0, 1],
        [0, 0, 9, 1, 0, 0, 0],
        [0, 0, 1, 9, 0, 0, 0],
        [0, 0, 0, 0, 6, 4, 0],
    ]
    expected = ["Corynebacterium", *LABELS[2:4], "Lactobacillus iners, L. jensenii"]
    assert names(beta, ASVS, taxonomy=TAXONOMY, labels=LABELS) == expected


@pytest.mark.parametrize(
    ("scheme", "pattern", "name"),
    [
        (SBS96, r"T\[C>T\].", "C>T at TpC"),
        (SBS96, r".\[C>T\]G", "C>T at CpG"),
        (SBS96, r"T\[C>[GT]\].", "C>G and C>T at TpC"),
        (SBS96, r".\[C>A\].", "C>A"),
        (SBS96, r"C\[T>G\]T", "T>G at CpTpT"),
        (SBS96, r".*", "Flat spectrum"),
        (DBS78, r"CC>TT", "CC>TT"),
        (DBS78, r"TG>..", "TG>NN"),
        (ID83, r".:Del:M:.", "Deletions at microhomology"),
        (ID83, r"1:Ins:T:[45]", "1 bp T insertions in long runs"),
    ],
)
def test_a_signature_is_named_after_its_changes_and_their_context(scheme, pattern, name):
    channels = scheme.channels[::-1]
    assert names([channels.str.fullmatch(pattern) + 0.002], channels) == [name]


def test_genes_give_two_markers_and_words_three():
    beta = np.ones((2, 200))
    beta[0, :3], beta[1, 3:6] = [90, 8, 7], [90, 80, 70]
    genes = pd.Index(["CD3D", "RP11-620J15.3", "IL32", *(f"ZNF{v}" for v in range(197))])
    assert names(beta, genes) == ["CD3D, IL32", "ZNF0, ZNF1"]
    words = pd.Index([a + b for a in "abcdefghij" for b in "abcdefghijklmnopqrst"])
    assert names(beta, words) == ["aa, ab, ac", "ad, ae, af"]


@given(st.integers(0, 999), st.integers(1, 14), st.booleans(), st.integers(8, 40))
def test_names_differ_within_a_model_however_they_are_shortened(seed, k, mutations, limit):
    rng = np.random.default_rng(seed)
    known = {} if mutations else {"taxonomy": TAXONOMY, "labels": LABELS}
    features = SBS96.channels if mutations else ASVS
    # Some topics are exact copies of each other.
    beta = rng.dirichlet(np.full(len(features), rng.choice([0.05, 5])), k)[rng.integers(k, size=k)]
    assert len(set(shorten_apart(names(beta, features, **known), limit))) == k


def test_the_bars_make_room_for_the_taxon_that_names_a_topic():
    beta = np.array([[26, 25, 28, 0, 0, 0, 21], [0, 0, 40, 0, 30, 0, 30]]) / 100
    model = alto.TopicModel("M", np.eye(2), beta, features=ASVS, taxonomy=TAXONOMY, labels=LABELS)
    shown = automatic_names(model)
    assert shown[0] == "Corynebacterium"
    for names, first in ((shown, "Corynebacterium #1"), (["Mine", shown[1]], "Gardnerella #1")):
        bars = ranked_features(model, 1, 1.0, None, None, naming_features(model, names))
        assert bars["feature"][0] == first
