import gzip
import json
import zipfile

import biom
import h5py
import pytest

from alto_core.errors import InputError
from alto_core.readers.read import read_counts
from tests.readers.helpers import COUNTS, check

UUID = "0" * 8 + "-0000" * 3 + "-" + "0" * 12


@pytest.fixture
def biom_table():
    lineages = [{"taxonomy": ["k__K", f"g__{name}"]} for name in "ABC"]
    return biom.Table(COUNTS.T, list("abc"), list("xy"), lineages, [{"pH": "4.5"}, {"pH": "7"}])


@pytest.fixture
def biom_file(biom_table, tmp_path):
    with h5py.File(tmp_path / "table.biom", "w") as file:
        biom_table.to_hdf5(file, "test")
    return tmp_path / "table.biom"


def artifact(path, kind, name, content):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{UUID}/provenance/metadata.yaml", "type: Other\n")
        archive.writestr(f"{UUID}/metadata.yaml", f"uuid: {UUID}\ntype: {kind}\n")
        archive.writestr(f"{UUID}/data/{name}", content)
    return path


def test_both_versions_of_biom_bring_taxonomy_and_metadata(biom_table, biom_file, write):
    for path in (biom_file, write(gzip.compress(biom_table.to_json("test").encode()))):
        table = read_counts(path)
        check(table)
        assert (list(table.labels), list(table.metadata["pH"])) == (list("ABC"), [4.5, 7])


def test_biom_written_by_r_has_bare_lists_for_taxonomy(write):
    document = {
        "rows": [{"id": name, "metadata": ["K", name.upper()]} for name in "abc"],
        "columns": [{"id": name, "metadata": None} for name in "xy"],
        "matrix_type": "dense",
        "data": COUNTS.T.tolist(),
    }
    table = read_counts(write(json.dumps(document)))
    check(table)
    assert list(table.labels) == ["A", "B", "C"]


def test_qiime_artifacts_are_known_by_their_type(biom_file, tmp_path):
    content = biom_file.read_bytes()
    counts = artifact(tmp_path / "1.qza", "FeatureTable[Frequency]", "feature-table.biom", content)
    content = "Feature ID\tTaxon\na\tk__K; g__Z\n"
    taxonomy = artifact(tmp_path / "2.qza", "FeatureData[Taxonomy]", "taxonomy.tsv", content)
    table = read_counts([taxonomy, counts])
    check(table)
    assert table.labels[0] == "Z"
    with pytest.raises(InputError, match="holds a phylogeny"):
        read_counts(artifact(tmp_path / "3.qza", "Phylogeny[Rooted]", "tree.nwk", "();"))
    table = read_counts([tmp_path / "3.qza", taxonomy, counts])
    check(table)
    assert "Left out '3.qza', which holds a phylogeny." in table.notes
    with pytest.raises(InputError, match="no count table"):
        read_counts(taxonomy)
