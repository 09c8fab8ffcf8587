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


def test_metaphlan_is_read_at_one_rank_and_says_what_it_covers(read_text):
    table = read_text(tabs(METAPHLAN))
    assert (list(table.labels), cells(table)) == (["Aa one"], [[50], [100]])
    assert (table.reading.part, "75.0%" in table.notes[-1]) == ("species", True)
    assert cells(read_text(tabs(METAPHLAN), part="genus")) == [[50, 30], [100, 0]]


def test_strain_rows_go_even_when_coarser_ranks_were_filtered_out(read_text):
    lines = METAPHLAN.splitlines()
    assert cells(read_text(tabs("\n".join([*lines[:2], *lines[-2:]])))) == [[50], [100]]


def test_lineages_that_stop_at_different_ranks_all_stay(read_text):
    assert cells(read_text("taxon,x\nk__B|p__F,2\nk__B|p__F|g__A,9\n")) == [[2, 9]]


def test_star_columns_are_strands_of_one_sample(read_text):
    content = tabs("N_unmapped 5 5 5\nN_noFeature 3 9 4\na 10 1 9\nb 7 0 7\n")
    assert cells(read_text(content)) == [[10, 7]]
    assert cells(read_text(content, part="reverse")) == [[9, 7]]


def test_metaphlans_gtdb_profiles_are_read_at_one_rank(read_text):
    content = "clade_name x y\nd__B 100 100\nd__B;s__a 60 1\nd__B;s__b 40 99\n"
    assert cells(read_text(tabs(content))) == [[60, 40], [1, 99]]


def test_qiimes_shorter_lineages_stay_even_if_they_are_larger(read_text):
    assert cells(read_text("taxon,x\nk__B;p__F,20\nk__B;p__F;g__A,9\n")) == [[20, 9]]
