import gzip

import pytest

import alto_core as alto
from alto_core.readers import gene_sets

CLEAN = "T cells\thttp://x\tCD3D\tCD3E\nB, naïve\t\tCD79A\n"


def read(tmp_path, content):
    (path := tmp_path / "sets.gmt").write_bytes(content)
    table = gene_sets.read_gene_sets([path])
    rows = zip(table.samples, table.counts.toarray(), strict=True)
    return {name: table.features[row > 0].tolist() for name, row in rows}, table.notes


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\t\t\r\n\r\n").encode("utf-16"),
        CLEAN.replace("B, naïve", '"B, naïve"').encode("cp1252"),
        gzip.compress(f"# Made today\n{CLEAN}{CLEAN}".encode("utf-8-sig")),
        CLEAN.replace("CD3E", " CD3E,1.0\tCD3D").encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == ({"T cells": ["CD3D", "CD3E"], "B, naïve": ["CD79A"]}, ())


def test_namesakes_are_numbered_and_empty_sets_are_noted(tmp_path):
    sets, notes = read(tmp_path, b"A\t\tX\nA\t\tY\nEmpty\tnothing\n")
    assert sets == {"A": ["X"], "A (2)": ["Y"]}
    assert "Empty" in notes[0]


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"A,about,X,Y\nB,about,Z\n", "tabs between"), (b"A\t\tX\n\t\tY\n", "Y has no name")],
)
def test_other_layouts_are_refused(tmp_path, content, words):
    with pytest.raises(alto.InputError, match=f"sets.gmt: .*{words}"):
        read(tmp_path, content)


def test_a_huge_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(gene_sets, "MAX_BYTES", 10)
    with pytest.raises(alto.InputError, match="fewer gene sets"):
        read(tmp_path, CLEAN.encode())
