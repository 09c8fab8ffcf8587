import pytest

from alto_core.readers.sources import read_frame


def test_a_frame_of_text_keeps_every_cell_as_written(write):
    frame = read_frame(write('Title\n\nid,x,x\n#q2:types,a,b\n001,NA,"1,5"\n1.10,,é\n'))
    assert list(frame.columns) == ["id", "x", "x"]
    assert frame.to_numpy().tolist() == [["001", "NA", "1,5"], ["1.10", "", "é"]]


def test_qiime_metadata_keeps_its_declared_types_and_skips_comments(read_text, write):
    content = (
        "id\tsubject\tph\n#q2:types\tcategorical\tnumeric\n#q2:missing\t\tINSDC:missing\n"
        "x\t1\t4.5\n# a\tlong\tremark\there\ny\t2\tnot collected\n"
    )
    table = read_text("sample,a\nx,1\ny,2\n", write(content, "m.tsv"))
    assert list(table.metadata["subject"]) == ["1", "2"]
    assert table.metadata["ph"].dropna().to_dict() == {"x": 4.5}


@pytest.mark.parametrize(("ph", "expected"), [("4,5", 1200), ("4.5", 1.2)])
def test_points_separate_thousands_only_beside_decimal_commas(ph, expected, read_text, write):
    metadata = write(f"id;ph;cells\n1.100;{ph};1.200\ny;7;31\n", "m.csv")
    table = read_text("sample,a\n1.100,1\ny,2\n", metadata)
    assert table.metadata.loc["1.100"].tolist() == [4.5, expected]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("1.234;12,345", [1.234, 12345]),
        ("1,234;20,5", [1.234, 20.5]),
        ("1,234;20.5", [1234, 20.5]),
        ("1,234;20", [1.234, 20]),
        ("1.234;20", [1.234, 20]),
    ],
)
def test_a_files_numbers_follow_one_convention(row, expected, read_text, write):
    table = read_text("sample,a\nx,1\ny,2\n", write(f"id;od;cells\nx;{row}\ny;2;3\n", "m.csv"))
    assert table.metadata.loc["x"].tolist() == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id\tvisits\tn\nx\t1,2\t1.250\ny\t1\t2.125\n", 1.25),
        ("id\tlanes\tn\nx\t1,2\t12,500\ny\t1\t950\n", 12500),
        ("id;ph;kit;n\nx;7,1;2.1;1.200\ny;7;2.1;950\n", 1200),
    ],
)
def test_a_list_or_a_version_does_not_change_other_columns(content, expected, read_text, write):
    table = read_text("sample,a\nx,1\ny,2\n", write(content, "m.txt"))
    assert table.metadata.loc["x", "n"] == expected
