"""Seurat objects that R wrote (see seurat/make.R), and Bioconductor's, laid out by their slots."""

from pathlib import Path

import numpy as np
import pytest

from alto_core.errors import AmbiguousInput, InputError
from alto_core.readers.read import read_counts
from tests.readers.formats.test_r_tables import COUNTS, SAMPLES, check, dgc, matrix, r, rda, rds

SEURAT = Path(__file__).with_name("seurat")
LOGS, DOUBLED = matrix(np.log1p(COUNTS.T)), matrix(2 * COUNTS.T)


def found(table):
    """The genes and cells of a Seurat table, once each count is known to be in its place."""
    genes, cells = ([int(name[1:]) for name in ids] for ids in (table.features, table.samples))
    counts = table.counts.toarray()
    assert ((counts == 0) | (counts == np.add.outer(cells, 10 * np.array(genes)))).all()
    return sorted(genes), cells, table.counts.nnz


@pytest.mark.parametrize(
    ("name", "part", "expected"),
    [
        ("merged", None, ([1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 6], 20)),
        ("merged", "RNA$counts.b", ([2, 3, 4, 5], [5, 6], 8)),
        ("split", None, ([1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 6], 30)),
        ("types", None, ([1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 6], 30)),
        ("types", "RNA$counts.Antibody Capture", ([7, 8, 9], [1, 2, 3, 4, 5, 6], 18)),
        ("version-3", None, ([1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 6], 30)),
        ("version-3", "counts", ([1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 6], 30)),
        ("version-3", "ADT", ([7, 8, 9], [1, 2, 3, 4, 5, 6], 18)),
    ],
)
def test_seurat_gives_its_raw_counts(name, part, expected):
    assert found(read_counts(SEURAT / f"{name}.rds", part=part)) == expected


def test_joined_layers_keep_their_cells_metadata():
    assert list(read_counts(SEURAT / "split.rds").metadata["batch"]) == ["b", "a"] * 3
    assert read_counts(SEURAT / "split.rds", part="RNA$data").is_logged


def test_antibodies_never_stand_in_for_missing_gene_counts(read_text):
    assays = {"RNA": r(None, data=LOGS), "ADT": r(None, counts=dgc())}
    with pytest.raises(AmbiguousInput, match=r"RNA\$data is normalised to logarithms"):
        read_text(rds(r(None, assays=assays, **{"meta.data": SAMPLES})))


@pytest.mark.parametrize("names", [("ADT", "SCT"), ("peaks", "ACTIVITY"), ("one", "two")])
def test_assays_that_no_convention_ranks_are_asked_about(names, read_text):
    assays = dict.fromkeys(names, r(None, counts=dgc()))
    with pytest.raises(AmbiguousInput) as asked:
        read_text(rds(r(None, assays=assays, **{"meta.data": SAMPLES})))
    assert list(asked.value.choices) == [f"{name}$counts" for name in names]


def dframe(columns, **slots):
    return r(None, listData=columns, class_=("DFrame",), **slots)


def experiment(assays, others=None, **slots):
    if others:
        wrapped = {name: r(None, se=other) for name, other in others.items()}
        slots["int_colData"] = dframe({"altExps": dframe(wrapped)})
    slots.setdefault("colData", dframe({"lane": ("L1", "L2")}, rownames=("x", "y")))
    return r(None, assays=r(None, data=r(None, listData=assays)), **slots)


def test_the_main_experiment_comes_before_its_alternatives(read_text):
    cells = dframe({"site": ("gut", "skin")}, rownames=("x", "y"))
    others = {"ADT": experiment({"counts": DOUBLED})}
    content = rds(experiment({"logcounts": LOGS, "X": dgc()}, others, colData=cells))
    check(read_text(content))
    table = read_text(content, part="ADT")
    assert (table.counts.sum(), list(table.metadata["site"])) == (26, ["gut", "skin"])


def test_reductions_and_reduced_dims_become_embeddings(read_text):
    places = np.array([1.5, 2.5, 3.5, 4.5])
    backwards = r(places, dim=np.array([2, 2]), dimnames=[("y", "x"), ("umap_1", "umap_2")])
    reductions = {"umap": r(None, **{"cell.embeddings": backwards})}
    assays = {"RNA": r(None, counts=dgc())}
    table = read_text(rds(r(None, assays=assays, reductions=reductions, **{"meta.data": SAMPLES})))
    assert table.embeddings["umap"].loc[["y", "x"]].to_numpy().tolist() == [[1.5, 3.5], [2.5, 4.5]]
    dims = dframe({"reducedDims": dframe({"TSNE": r(places, dim=np.array([2, 2]))})})
    table = read_text(rds(experiment({"counts": dgc()}, int_colData=dims)))
    assert table.embeddings["TSNE"].to_numpy().tolist() == [[1.5, 3.5], [2.5, 4.5]]


def test_an_experiments_feature_types_are_kept_apart(read_text):
    types = dframe({"Type": ("Gene Expression", "Antibody Capture", "Gene Expression")})
    table = read_text(rds(experiment({"counts": dgc()}, elementMetadata=types)))
    assert list(table.features) == ["OTU1", "OTU3"]


def test_the_list_from_read10x_gives_its_genes(read_text):
    check(read_text(rds({"Antibody Capture": DOUBLED, "Gene Expression": dgc()})))


def test_an_assay_on_the_writers_disk_is_refused(read_text):
    with pytest.raises(InputError, match="no matrix that can be read"):
        read_text(rds(experiment({"counts": r(None, class_=("HDF5Matrix",))})))


@pytest.mark.parametrize("microbes", [matrix(), experiment({"counts": dgc()})], ids=["bare", "SE"])
def test_a_multi_assay_experiment_joins_subjects_through_its_sample_map(microbes, read_text):
    def study(other):
        assay = r(np.array([2, 2, 1, 1]), levels=("microbes", "other"), class_=("factor",))
        links = {"assay": assay, "primary": ("p1", "p2", "p1", "p2"), "colname": tuple("xyyx")}
        experiments = r(None, listData={"other": other, "microbes": microbes})
        subjects = dframe({"diet": ("lean", "rich")}, rownames=("p1", "p2"))
        return rds(r(None, ExperimentList=experiments, sampleMap=dframe(links), colData=subjects))

    with pytest.raises(AmbiguousInput, match="microbes"):
        read_text(study(DOUBLED))
    for table in (read_text(study(LOGS)), read_text(study(DOUBLED), part="microbes")):
        check(table)
        assert table.metadata[["primary", "diet"]].values.tolist() == [
            ["p2", "rich"],
            ["p1", "lean"],
        ]


def test_questions_lead_through_one_of_several_objects_to_its_assay(read_text):
    content = rda(one=experiment({"a": DOUBLED, "b": dgc()}), two=experiment({"counts": DOUBLED}))
    with pytest.raises(AmbiguousInput, match=r"'one/a'.*'one/b'"):
        read_text(content, part="one")
    check(read_text(content, part="one/b"))
    check(read_text(content, part="one$b"))
