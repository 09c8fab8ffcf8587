"""Real files from each upstream tool, against readings that were worked out independently."""

import json
from pathlib import Path

import pandas as pd
import pytest

from alto_core.errors import InputError
from alto_core.readers.read import read_counts

MANIFEST = Path(__file__).resolve().parents[3] / "shared/tables/manifest.json"
CASES = json.loads(MANIFEST.read_text())["cases"] if MANIFEST.exists() else []
CAUSES = {
    "h5ad/pbmc-small.h5ad": r"no counts: X is scaled.*raw\.X is normalised",
    "penguins/penguins.csv": "column 'bill_length_mm' holds 'NA'.*look like measurements",
    "qza/moving-pictures-tree.qza": "a phylogeny, not a count table",
    "ms-gut/count_matrix_clr.rds": "is negative.*log-ratio",
}
# The manifest counts exact matches; these IDs match once their common ending is allowed for.
REPAIRED = {"bracken/rhodnius-metadata.csv": 30}


def cases(wanted):
    return pytest.mark.parametrize(
        "case", [pytest.param(case, id=case["counts"]) for case in CASES if wanted(case)]
    )


def check(table, case):
    assert table.counts.shape == (case["n_samples"], case["n_features"])
    assert table.depths.sum() == pytest.approx(case["total"], abs=1e-4)
    assert table.reading.samples_in == case["samples_in"]
    assert table.samples[0] == (case["first_sample"] or "Sample 1")
    assert table.is_counts == (case["values"] == "counts")
    assert not table.is_logged
    assert table.labels.is_unique
    for role in {"metadata", "taxonomy"} & set(case):
        expected = REPAIRED.get(case[role], case[f"{role}_exact_matches"])
        assert getattr(table.reading, f"{role}_match").matched == expected


@cases(lambda case: "refuse" not in case)
def test_a_real_file_reads_right_without_a_question(case, shared, tmp_path):
    files = [case.get(role) for role in ("counts", "metadata", "taxonomy")]
    table = read_counts(*(name and shared / "tables" / name for name in files))
    check(table, case)
    for frame in (table.metadata, table.taxonomy):
        if frame is not None:
            frame.to_parquet(tmp_path / "frame")
            back = pd.read_parquet(tmp_path / "frame")
            assert back.to_csv() == frame.to_csv()


@cases(lambda case: "metadata" in case or "taxonomy" in case)
def test_real_files_brought_together_find_their_roles(case, shared):
    roles = [role for role in ("taxonomy", "metadata", "counts") if role in case]
    table = read_counts([shared / "tables" / case[role] for role in roles])
    check(table, case)
    assert set(table.reading.roles) == {(Path(case[role]).name, role) for role in roles}


@cases(lambda case: "refuse" in case)
def test_a_real_file_without_counts_is_refused_with_its_cause(case, shared):
    with pytest.raises(InputError, match=CAUSES[case["counts"]]) as refusal:
        read_counts(shared / "tables" / case["counts"])
    assert str(shared) not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "column", "rank"),
    [
        ("biom-hdf5/spec-rich-sparse.biom", "BODY_SITE", "Genus"),
        ("biom-json/urt-dense.biom", "condition", "genus"),
        ("phyloseq/dietswap.rda", "nationality", "Genus"),
        ("xlsx/carbom.xlsx", "fraction", "Genus"),
        ("single-cell-other/pbmc-facs.RData", "celltype", "symbol"),
    ],
)
def test_metadata_and_taxonomy_come_from_inside_the_file(name, column, rank, shared):
    table = read_counts(shared / "tables" / name)
    assert table.metadata[column].notna().all()
    assert table.taxonomy[rank].notna().any()


@pytest.mark.slow
def test_the_vaginal_study_is_the_same_from_csv_and_from_r(shared):
    folder = shared / "studies/vaginal"
    text = read_counts([folder / n for n in ("samples.csv", "taxonomy.csv.gz", "counts.csv.gz")])
    native = read_counts(folder / "vm_data.rda")
    assert (text.counts != native.counts).nnz == 0
    assert list(text.labels) == list(native.labels)
    assert list(text.labels[:2]) == ["Lactobacillus iners #1", "Lactobacillus crispatus #1"]
    assert list(text.metadata["GWcoll"]) == list(native.metadata["GWcoll"])
