import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.archive import open_analysis, save_analysis
from alto_core.analysis.export import csv_bytes, file_stem
from alto_core.analysis.findings import result_tables
from alto_core.analysis.plan import Plan
from alto_core.analysis.tasks.map import layout
from alto_core.maps.settings import MapSettings
from alto_core.tables.preparation import Preparation


@pytest.fixture(scope="module")
def analysis(study):
    plan = Plan(
        name="<b>Ünï</b>",
        ks=(1, 3, 3),
        preparation=Preparation(top=20, keep={"<b>Arm</b>": ["=1+1", "placebo"]}),
        method="exact",
        topic_names={"K3/1": "=1+1"},
        topic_colors={"K3/1": "#123456"},
    )
    return Analysis.create(study, plan)


@pytest.fixture
def saved(analysis, tmp_path):
    save_analysis(analysis, tmp_path / "a.alto")
    return tmp_path / "a.alto"


def rewrite(path, changes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | changes
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            if data is not None:
                archive.writestr(name, data)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def test_a_saved_analysis_reopens_whole_with_nothing_to_compute(analysis, tmp_path):
    mapped = layout(analysis, MapSettings(method="ppca"))
    save_analysis(analysis, tmp_path / "a.alto")
    opened = replace(open_analysis(tmp_path / "a.alto"), deferred=True)
    assert opened.plan == analysis.plan
    for before, after in ((analysis.table, opened.table), (analysis.source, opened.source)):
        assert (before.counts != after.counts).nnz == 0
        assert before.notes == after.notes
        pd.testing.assert_frame_equal(before.metadata, after.metadata)
        pd.testing.assert_frame_equal(before.taxonomy, after.taxonomy)
    for before, after in zip(analysis.models, opened.models, strict=True):
        assert before.name == after.name
        assert np.array_equal(before.gamma, after.gamma)
        assert np.array_equal(before.beta, after.beta)
    assert np.array_equal(
        layout(opened, MapSettings(method="ppca")).coordinates, mapped.coordinates
    )


def test_an_analysis_holds_the_models_that_python_fits(analysis):
    for held, fitted in zip(
        analysis.models, alto.fit_models(analysis.table, [1, 3, 3]), strict=True
    ):
        assert np.array_equal(held.beta, fitted.beta)


def test_a_newer_format_is_refused_by_name(saved):
    rewrite(saved, {"alto.json": json.dumps({"format": 99})})
    with pytest.raises(alto.InputError, match="newer Alto"):
        open_analysis(saved)


@pytest.mark.parametrize("damage", ["cut short", "pickle", "wild index", "no model"])
def test_a_damaged_file_is_refused(saved, analysis, damage):
    if damage == "cut short":
        saved.write_bytes(saved.read_bytes()[:-200])
    elif damage == "pickle":
        rewrite(saved, {"table/data.npy": npy(np.array([print], object))})
    elif damage == "wild index":
        rewrite(saved, {"table/indices.npy": npy(analysis.table.counts.indices + 10**6)})
    else:
        task = analysis.model_tasks[1].name
        rewrite(saved, {f"results/{task}/{part}.npy": None for part in ("gamma", "beta")})
    with pytest.raises(alto.InputError, match="damaged"):
        open_analysis(saved)


def test_exported_tables_hold_the_models_exactly(analysis):
    tables = {
        name: pd.read_csv(io.BytesIO(csv_bytes(frame)), engine="pyarrow")
        for name, frame in result_tables(analysis)
    }
    model = analysis.model("K3b")
    assert np.array_equal(tables["gamma_K3b.csv"].iloc[:, -3:], model.gamma)
    assert np.array_equal(tables["beta_K3b.csv"].iloc[:, -3:].T, model.beta)
    assert tables["gamma_K3b.csv"]["sample"].tolist() == analysis.table.samples.tolist()
    np.testing.assert_allclose(
        tables["weights.csv"]["weight"], analysis.alignment().weights["weight"]
    )
    assert tables["topics.csv"]["name"][1] == "'=1+1"
    assert "Topic 1: =1+1" in tables["gamma_K3.csv"]


def test_text_that_a_spreadsheet_would_run_is_made_inert():
    frame = pd.DataFrame(
        {"=h": ["=1+1", "@x", "+cmd", "-1", "001", "NA", None], "n": -np.arange(7)}
    )
    lines = csv_bytes(frame).decode().splitlines()
    assert [line.split(",")[0] for line in lines] == [
        *('"\'=h"', '"\'=1+1"', '"\'@x"', '"\'+cmd"', '"-1"', '"001"', '"NA"', "")
    ]
    assert lines[2].endswith(",-1")


def test_a_name_cannot_steer_a_file():
    assert [file_stem(name) for name in ("../../a b", "<b>x</b>", "..", "forêt")] == [
        "a_b",
        "b_x_b",
        "alto",
        "forêt",
    ]
