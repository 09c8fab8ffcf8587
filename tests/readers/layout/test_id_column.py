from tests.readers.helpers import cells


def test_a_first_column_of_counts_is_not_taken_for_ids(read_text):
    table = read_text("OTU1,OTU2\n5,1\n7,2\n")
    assert (list(table.samples), cells(table)) == (["Sample 1", "Sample 2"], [[5, 1], [7, 2]])


def test_row_numbers_give_way_to_the_ids_beside_them(read_text):
    table = read_text(",sample,a,b\n0,x,1,2\n1,y,3,4\n")
    assert (list(table.samples), cells(table)) == (["x", "y"], [[1, 2], [3, 4]])
