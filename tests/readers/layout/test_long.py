from tests.readers.helpers import cells


def test_a_melted_phyloseq_object_gives_metadata_and_taxonomy(read_text):
    table = read_text(
        ",OTU,Sample,Abundance,Age,Phylum,Genus\n"
        "4,a,x,1,30,P,G\n2,b,x,3,30,P,H\n1,a,y,2,40,P,G\n3,b,y,0,40,P,H\n"
    )
    assert cells(table) == [[1, 3], [2, 0]]
    assert (list(table.metadata["Age"]), list(table.labels)) == ([30, 40], ["G", "H"])


def test_repeated_rows_add_up_past_32_bits(read_text):
    assert cells(read_text("sample,otu,count\n" + "x,a,999999999\n" * 3)) == [[2_999_999_997]]
