from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alto_core as alto
from alto_core.insight.cohorts import prepared_like
from alto_core.insight.topic_values import match_features
from alto_core.readers.other_tables import common_features


def named(*names):
    return alto.as_table(pd.DataFrame(np.ones((2, len(names)), int), columns=list(names)))


def classified(*lineages, prefix="ASV"):
    """A table of features such as "Family;Genus;species"."""
    table = named(*(f"{prefix}{i}" for i in range(len(lineages))))
    rows = [[*one.split(";"), None, None][:3] for one in lineages]
    return replace(
        table, taxonomy=pd.DataFrame(rows, table.features, ["Family", "Genus", "Species"])
    )


def groups(ours, theirs):
    """The features that meet, as a set of (our positions, their positions)."""
    b, a = common_features(theirs, ours.features, ours.taxonomy, ours.totals)
    return {tuple(tuple(np.flatnonzero(own == g)) for own in (a, b)) for g in range(a.max() + 1)}


@pytest.mark.parametrize(
    ("genus", "name"),
    [
        ("Gardnerella", "Gardnerella_vaginalis"),
        ("Gardnerella", "s__Gardnerella vaginalis"),
        ("Corynebacterium_1", "g_Corynebacterium"),
        ("Prevotella 9", "Prevotella_copri"),
        ("Clostridium_sensu_stricto_1", "g__Clostridium_AQ"),
        ("g__Blautia_A", "D_5__Blautia"),
        ("Escherichia/Shigella", "g_Escherichia.Shigella"),
        ("Escherichia-Shigella", "Escherichia coli"),
        ("Ruminococcaceae_UCG-014", "g_Ruminococcaceae_UCG.014"),
        ("Candidatus_Saccharimonas", "Saccharimonas"),
        ("[Eubacterium] hallii group", "Eubacterium_hallii_group"),
        ("Blautia", "d__Bacteria;f__Lachnospiraceae;g__Blautia_A;s__Blautia_A wexlerae"),
    ],
)
def test_one_genus_is_found_under_each_databases_spelling(genus, name):
    ours = classified(f"Aceae;{genus}", "Baceae;Dorea")
    assert groups(ours, named(name)) == {((0,), (0,))}


@pytest.mark.parametrize(
    ("lineage", "name"),
    [
        ("Family_XI", "f_Family_X"),
        ("Aceae;Ruminococcaceae_UCG-014", "g_Ruminococcaceae_UCG.002"),
        ("Aceae;Lactobacillus;iners", "Lactobacillus_crispatus"),
        ("Aceae;uncultured", "g_uncultured"),
    ],
)
def test_different_taxa_do_not_meet(lineage, name):
    assert groups(classified(lineage), named(name)) == set()


def test_each_genus_is_compared_at_the_finest_rank_that_both_resolve():
    lactobacilli = [f"Lact;Lactobacillus{end}" for end in (";iners", ";crispatus", ";jensenii", "")]
    ours = classified(*lactobacilli, *["Prev;Prevotella"] * 2, "Prev;Prevotella_6;bivia")
    theirs = named(
        "Lactobacillus_iners",
        "Lactobacillus_crispatus",
        "Prevotella_bivia",
        "Prevotella_amnii",
        "BVAB1",
    )
    assert groups(ours, theirs) == {((0,), (0,)), ((1,), (1,)), ((4, 5, 6), (2, 3))}


def test_two_species_are_not_equated_through_their_genus():
    ours, theirs = (
        classified("L;Lactobacillus;iners", f"L;Lactobacillus;{own}", "L;Lactobacillus", prefix=own)
        for own in ("gasseri", "jensenii")
    )
    assert not any(1 in a and 1 in b for a, b in groups(ours, theirs))


def test_suffixes_are_kept_where_both_tables_have_them():
    ours = classified("P;Prevotella", "P;Prevotella_9")
    assert groups(ours, named("g_Prevotella_9", "g_Prevotella")) == {((0,), (1,)), ((1,), (0,))}


TAXA = ["Aceae", "Aceae;Dorea", "Aceae;Blautia", "Aceae;Blautia_A;obeum", "Aceae;Blautia;luti"]
SOME = st.lists(st.sampled_from([*TAXA, "Baceae;Sneathia", "Baceae;Sneathia;amnii"]), min_size=1)


@given(SOME, SOME)
def test_equal_lineages_always_meet_and_other_families_never_do(first, second):
    ours, theirs = classified(*first), classified(*second, prefix="OTU")
    b, a = common_features(theirs, ours.features, ours.taxonomy, ours.totals)
    for i, j in np.ndindex(len(a), len(b)):
        if first[i] == second[j]:
            assert a[i] == b[j] >= 0
        elif first[i][0] != second[j][0]:
            assert a[i] != b[j] or a[i] == -1


def test_find_includes_the_parts_of_a_divided_genus():
    genera = [
        "Corynebacterium",
        "Corynebacterium_1",
        "Corynebacterium_B",
        "Dorea",
        "Corynebacterium",
    ]
    table = classified(*(f"C;{genus}" for genus in genera))
    assert match_features(table, "Corynebacterium").tolist() == [0, 1, 2, 4]
    assert match_features(table, "g__corynebacterium").tolist() == [0, 1, 2, 4]
    assert match_features(table, "Corynebacterium_1").tolist() == [1]
    assert match_features(table, "Corynebacterium 1").tolist() == [0]


@pytest.mark.parametrize("rank", [None, "Genus"])
def test_what_was_left_out_is_left_out_of_a_second_study(rank):
    kept = ["B;Dorea", "B;Sneathia"]
    first = alto.prepare(
        classified("L;Lactobacillus;iners", *kept), exclude="Lactobacillus", rank=rank
    )
    second = classified(*kept, "L;Lactobacillus_B;gasseri", "L;Lactobacillus")
    assert prepared_like(first, second).taxonomy["Genus"].tolist() == ["Dorea", "Sneathia"]


def test_one_left_out_feature_does_not_take_its_genus_with_it():
    table = classified("P;Prevotella", "P;Prevotella", "P;Prevotella_2", "B;Dorea")
    first = alto.prepare(table, exclude="Prevotella 2")
    assert prepared_like(first, table).features.tolist() == ["ASV0", "ASV2", "ASV3"]
