import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alto_core.insight.share_notes import held_notes
from alto_core.readers.joins.join import with_taxonomy
from alto_core.readers.objects import as_table
from alto_core.tables.holding import held_groups
from alto_core.tables.prepare import prepare


def named(features, totals=None):
    return as_table(pd.DataFrame([totals or [1] * len(features)], columns=features))


def test_a_taxon_keeps_its_suffix_unless_it_is_numbered():
    genera = ["Corynebacterium_1", "Corynebacterium 1", "Prevotella_9", "Prevotella"]
    taxonomy = pd.DataFrame({"Genus": genera}, [f"ASV{i}" for i in range(4)])
    table = with_taxonomy(as_table(pd.DataFrame([[4, 3, 2, 1]], columns=taxonomy.index)), taxonomy)
    assert list(table.labels) == ["Corynebacterium #1", "Corynebacterium #2", *genera[2:]]


@pytest.mark.parametrize(
    ("name", "taken"),
    [
        *(("Prevotella #2", [1]), ("Prevotella_6 1", [1])),
        *(("Prevotella #3", [2]), ("Prevotella 2", [2])),
        *(("Prevotella", [0, 2]), ("Prevotella_6", [1, 3])),
    ],
)
def test_a_name_takes_the_same_features_in_the_spelling_of_the_first_release(name, taken):
    taxonomy = pd.DataFrame({"Genus": ["Prevotella", "Prevotella_6"] * 2}, list("abcd"))
    table = with_taxonomy(named(list("abcd"), [4, 3, 2, 1]), taxonomy)
    assert np.flatnonzero(held_groups(table, [name]) == 0).tolist() == taken
    rest = prepare(table, exclude=[name])
    assert list(rest.features) == list(table.features.delete(taken))
    for notes in (rest.notes, held_notes(table, [name])):
        assert ("include 'Prevotella_6'" in " ".join(notes)) == (name == "Prevotella")


def test_labels_use_the_deepest_informative_rank_and_number_repeats_by_abundance():
    taxonomy = pd.DataFrame(
        {
            "Species": ["iners", "s__Lactobacillus_iners", "uncultured_bacterium", None, None],
            "Genus": ["Lactobacillus", "g__Lactobacillus", "Prevotella(98)", "uncultured", None],
            "Family": [None, None, "Prevotellaceae", "Lachnospiraceae", None],
        },
        index=[base * 50 for base in "ACGTN"],
    )
    table = with_taxonomy(named(list(taxonomy.index), [2, 9, 4, 3, 1]), taxonomy)
    assert table.ranks == ("Family", "Genus", "Species")
    assert list(table.labels) == [
        *("Lactobacillus iners #2", "Lactobacillus iners #1"),
        *("Prevotella", "Lachnospiraceae", "ASV 5"),
    ]


def test_ids_that_are_names_are_not_replaced_by_a_coarser_rank():
    taxonomy = pd.DataFrame({"Phylum": ["Firmicutes"] * 2}, index=["Blautia", "Dorea"])
    assert list(with_taxonomy(named(["Blautia", "Dorea"]), taxonomy).labels) == ["Blautia", "Dorea"]


@pytest.mark.parametrize(
    ("features", "labels", "noun"),
    [
        (["0" * 32, "f" * 32], ["ASV 2", "ASV 1"], "ASVs"),
        (["Otu01", "Otu02"], ["Otu01", "Otu02"], "OTUs"),
        (["k__B;g__Dorea;s__", "k__B;__;__"], ["Dorea", "B"], "taxa"),
        (["CD3E", "MS4A1"], ["CD3E", "MS4A1"], "genes"),
        (["apple", "pear"], ["apple", "pear"], "features"),
    ],
)
def test_ids_alone_give_labels_and_a_noun(features, labels, noun):
    table = named(features, [1, 2])
    assert (list(table.labels), table.feature_noun) == (labels, noun)


@given(st.lists(st.sampled_from(["A", "A 1", "A 2", "A #1", "f0", None]), min_size=1, max_size=9))
def test_labels_are_always_unique(symbols):
    features = [f"f{i}" for i in range(len(symbols))]
    taxonomy = pd.DataFrame({"symbol": symbols, "note": "x"}, index=features)
    assert all(names.is_unique for names in with_taxonomy(named(features), taxonomy).spellings)


def test_a_species_run_together_with_its_genus_is_parted():
    species = ["Haemophilusparainfluenzae", "Haemophilus ducreyi", "influenzae"]
    taxonomy = pd.DataFrame({"Genus": "Haemophilus", "Species": species}, ["1", "2", "3"])
    assert list(with_taxonomy(named(["1", "2", "3"]), taxonomy).labels) == [
        f"Haemophilus {name}" for name in ("parainfluenzae", "ducreyi", "influenzae")
    ]
