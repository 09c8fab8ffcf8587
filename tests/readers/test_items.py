import json
from dataclasses import asdict
from itertools import permutations

import pandas as pd
import pytest

from alto_core.errors import InputError
from alto_core.readers.read import read_counts

COUNTS = ",f1,f2,f3\nk,1,2,3\nm,4,5,7\n"


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_roles_come_from_content_in_any_order(order, write):
    files = [
        write(COUNTS, "1.txt"),
        write("name,age,crp,site\nm,30,0.5,gut\nk,40,2.5,skin\n", "2.txt"),
        write("Feature ID\tTaxon\nf1\tk__A;g__B\nf2\tk__A;g__C\nf3\tUnassigned\n", "3.txt"),
    ]
    table = read_counts([files[i] for i in order])
    assert dict(table.reading.roles) == {
        "1.txt": "counts",
        "2.txt": "metadata",
        "3.txt": "taxonomy",
    }
    assert (list(table.metadata["age"]), list(table.labels)) == ([40, 30], ["B", "C", "f3"])
    assert json.loads(json.dumps(asdict(table.reading)))["metadata_match"]["column"] == "name"


def test_a_fault_in_the_counts_is_not_hidden_by_reading_another_file(write):
    files = [write("id,x1\nk,3\nm,4\n", "a.csv"), write(COUNTS.replace("5", "oops"), "b.csv")]
    with pytest.raises(InputError, match=r"b\.csv: .*'oops'"):
        read_counts(files)


def test_two_count_tables_are_refused(write):
    with pytest.raises(InputError, match=r"'a\.csv', 'b\.csv'"):
        read_counts([write(COUNTS, "a.csv"), write(COUNTS, "b.csv")])


def test_a_second_study_does_not_pass_for_metadata(write):
    wide = pd.DataFrame(1, ["k", "m"], [f"OTU{j}" for j in range(20)])
    with pytest.raises(InputError, match="More than one file"):
        read_counts([write(wide.to_csv(), "a.csv"), write(wide.iloc[:, :4].to_csv(), "b.csv")])


@pytest.mark.parametrize("value", [0.5, 7])
def test_a_wide_table_of_measurements_is_still_metadata(value, write):
    counts = write(",S1,S2,S3\nOTU1,1,2,3\nOTU2,4,5,7\n")
    chemistry = pd.DataFrame(value, ["S1", "S2", "S3"], [f"chem{j}" for j in range(15)])
    table = read_counts([write(chemistry.to_csv(), "a.csv"), counts])
    assert (table.counts.shape, table.metadata.shape) == ((3, 2), (3, 15))


def test_a_missing_file_is_named_without_its_folder(tmp_path):
    with pytest.raises(InputError, match=r"^gone\.csv: There is no such file"):
        read_counts(tmp_path / "gone.csv")
