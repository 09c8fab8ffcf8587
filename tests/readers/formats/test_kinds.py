import gzip

import numpy as np
import pandas as pd
import pytest

from alto_core.errors import InputError
from alto_core.readers.read import read_counts

COUNTS = pd.DataFrame(
    [[10, 0, 5, 1], [3, 20, 1, 0], [0, 4, 30, 2], [9, 7, 9, 8], [1, 2, 3, 41]],
    pd.Index([f"s{i}" for i in range(5)], name="sample"),
    ["Blautia", "Dorea", "Rothia", "Gemella"],
)


def check(table):
    assert (list(table.samples), list(table.features)) == (list(COUNTS.index), list(COUNTS))
    np.testing.assert_array_equal(table.counts.toarray(), COUNTS)


PLAIN = "sample,a,b,c\nforêt,1,0,1200\nS2,4,5,6\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("sample,a,b\n", "no rows"),
        ("sample,a,b\nx,1,2\ny,1,2\nz,1", "Line 4 has only 2 of 3"),
        ("sample,a,b\nx,1,2\ny,1,2\nz,1,2,3\n", "Line 4 has 4 cells"),
        ("sample,site\nx,gut\ny,skin\n", "looks like metadata"),
        ("sample,a,b\nx,-,-\ny,1,2\n", "Row 'x'.*holds '-'"),
        ("taxlevel,rankID,taxon,total,x\n0,0,Root,4,4\n", "every rank"),
        ("#Compressed Format: x\nRepresentative_Sequence\ttotal\tA\nr\t5\t1,5\n", "compress=f"),
        ("sample,a\nx,1e999\n", "infinite"),
        (gzip.compress(PLAIN.encode())[:-12], "damaged"),
        (bytes(range(256)) * 9, "binary data"),
        ('{"a": 1}', "not a BIOM table"),
        (">read1\nACGTACGTACGTACGTACGTACGT\n", "sequences"),
    ],
)
def test_what_is_not_a_table_is_refused_with_its_cause(content, cause, read_text):
    with pytest.raises(InputError, match=cause):
        read_text(content)


def test_trees_and_sequences_beside_counts_are_left_out(write):
    extras = [write("((a:0.1,b:0.2):0.3,c:1);", "tree.nwk"), write(">a\n" + "ACGT" * 9, "a.fa")]
    table = read_counts([*extras, write(COUNTS.to_csv())])
    check(table)
    assert table.notes[0] == "Left out 'tree.nwk', which holds a phylogeny."
    with pytest.raises(InputError, match=r"tree\.nwk: This file holds a phylogeny"):
        read_counts([*extras, write("sample,site\nx,gut\n")])


@pytest.mark.parametrize(
    ("content", "held"),
    [
        (b"%PDF-1.4\n", "a PDF"),
        (b"\x89PNG\r\n", "an image"),
        (b"II*\0\x08\0", "an image"),
        (gzip.compress(b"@r\n" + b"ACGT" * 9 + b"\n+\n" + b"I" * 36), "sequences"),
        (gzip.compress(b"BAM\x01\0\0"), "sequences"),
        ("##fileformat=VCFv4.2\n#CHROM\tPOS\n1\t100\n", "variant calls"),
        ("Status\ta.bam\nAssigned\t90\nUnassigned_Unmapped\t3\n", "a featureCounts summary"),
    ],
)
def test_other_files_are_named_for_what_they_hold(content, held, read_text):
    with pytest.raises(InputError, match=f"holds {held}, not a count table"):
        read_text(content)
