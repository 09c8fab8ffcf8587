import pytest

from alto_core.errors import InputError
from alto_core.readers.read import read_counts
from tests.readers.helpers import cells, tabs


@pytest.mark.parametrize(
    "form",
    [
        "a {}\nb {}\n__no_feature 7\n",
        "N_unmapped 5 5 5\na {} 0 0\nb {} 0 0\n",
        "Name Length EffectiveLength TPM NumReads\na 9 8.5 0.1 {}\nb 9 8.5 0.2 {}\n",
        "name taxonomy_id taxonomy_lvl kraken_assigned_reads added_reads new_est_reads\n"
        "a 5 S 1 0 {}\nb 6 S 1 1 {}\n",
        "#mpa_v30\n#SampleID Metaphlan_Analysis\n"
        "#clade_name NCBI_tax_id relative_abundance additional_species\n"
        "k__B 2 100 \nk__B|s__a 2|3 {} \nk__B|s__b 2|4 {} k__B|s__c\n",
    ],
)
def test_files_of_one_sample_each_are_merged(form, write):
    files = [write(tabs(form.format(1, 3)), "x.txt"), write(tabs(form.format(2, 4)), "y.txt")]
    table = read_counts([*files, write("sample,dose\ny,2\nx,1\n", "design.csv")])
    assert (list(table.samples), cells(table)) == (["x", "y"], [[1, 3], [2, 4]])
    assert list(table.metadata["dose"]) == [1, 2]


def test_files_with_one_name_must_be_renamed_to_be_merged(write):
    with pytest.raises(InputError, match=r"2 files are called quant\.sf"):
        read_counts([write("a\t1\nb\t3\n", "x/quant.sf"), write("a\t2\nb\t4\n", "y/quant.sf")])


def test_merged_files_are_matched_by_feature_not_by_line(write):
    table = read_counts([write("a\t1\nb\t3\n", "x.txt"), write("c\t5\na\t2\n", "y.txt")])
    assert (list(table.features), cells(table)) == (["a", "b", "c"], [[1, 3, 0], [2, 0, 5]])
