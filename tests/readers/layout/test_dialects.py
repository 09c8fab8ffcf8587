import pytest

from alto_core.errors import InputError
from tests.readers.helpers import cells, tabs

METAPHLAN = """#mpa_vJan21
clade_name NCBI_tax_id x y
UNCLASSIFIED -1 20 0
k__B 2 80 100
k__B|g__Aa 2|5 50 100
k__B|g__Bb 2|6 30 0
k__B|g__Aa|s__Aa_one 2|5|7 50 100
k__B|g__Aa|s__Aa_one|t__SGB1 2|5|7| 50 100
"""
MOTHUR = (
    "label Group numOtus Otu1 Otu2 Otu3 \nunique x 3 1 2 3 \nunique y 3 4 5 6 \n"
    "0.03 x 2 3 3 \n0.03 y 2 9 6 \n"
)


@pytest.mark.parametrize(
    "content",
    [
        "#~From~biom\n#OTU~ID x y taxonomy\n7 1.0 2.0 k__A;~p__B\n9 3.0 4.0 k__A\n",
        "#OTU~ID x y\n#q2:types numeric numeric\n7 1 2\n9 3 4\n",
        "#NAME x y\n#CLASS ill well\nOTU1 1 2\nOTU2 3 4\n",
        "label Group numOtus Otu1 Otu2\n1 x 2 1 3\n1 y 2 2 4\n",
        "Representative_Sequence total x y\nr1 3 1 2\nr2 7 3 4\n",
        "#~Program:featureCounts\nGeneid Chr Start End Strand Length x y\n"
        "a 1 10 90 + 81 1 2\nb 2;2 5;9 7;20 -;- 15 3 4\n",
        " x y\na 1 2\nb 3 4\n__no_feature 90 90\n__ambiguous 5 5\n",
        "name taxonomy_id taxonomy_lvl x_num x_frac y_num y_frac\n"
        "A 5 S 1 0.25 2 0.33\nB 6 S 3 0.75 4 0.67\n",
        "name tax_id tax_level x_num x_frac y_num y_frac\nA 5 S 1 0.2 2 0.3\nB 6 S 3 0.8 4 0.7\n",
        "gene_id gene_name x y\n101 ACTB 1 2\n102 LYZ 3 4\n",
        "#1.2\n2 2\nName Description x y\nENSG00000000003 a 1 2\nENSG00000000005 b 3 4\n",
        "Kingdom Phylum Class OTU x y\nB Firm Bac o1 1 2\nB Firm Clo o2 3 4\n",
        "#~Pathway x y\nUNMAPPED 9 9\nP1 1 2\nP1|g__A.s__A_b 1 1\nP1|unclassified 0 1\nP2 3 4\n",
        "OTU x y Kingdom Species\no1 1 2 B \no2 3 4 B \n",
        "count sample_id taxon_id\n1 x a\n2 y a\n3 x b\n4 y b\n",
        "plot thing n\nx a 1\nx b 3\ny a 2\ny b 4\n",
        "sample otu reads\nx a 1\nx b 1\nx b 2\ny a 2\ny b 4\n",
    ],
)
def test_only_the_counts_are_read_as_counts(content, read_text):
    table = read_text(tabs(content))
    assert (list(table.samples), cells(table)) == (["x", "y"], [[1, 3], [2, 4]])


def test_mothur_labels_are_never_summed(read_text):
    table = read_text(tabs(MOTHUR))
    assert (cells(table), table.reading.parts) == ([[1, 2, 3], [4, 5, 6]], ("unique", "0.03"))
    assert cells(read_text(tabs(MOTHUR), part="0.03")) == [[3, 3], [9, 6]]
    assert not table.reading.can_flip


@pytest.mark.parametrize("content", [METAPHLAN, MOTHUR, "sample a\nx 1\n"])
def test_a_part_that_is_not_there_is_refused(content, read_text):
    with pytest.raises(InputError, match="no part called 'other'"):
        read_text(tabs(content), part="other")
