import io
import shlex
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.archive import open_analysis
from alto_core.analysis.findings import write_tables
from alto_core.analysis.imports import import_models
from alto_core.analysis.methods import methods_paragraph
from alto_core.analysis.plan import Plan
from alto_core.analysis.replay import replay_command
from alto_core.analysis.tasks import crossvalidation
from alto_core.readers.objects import as_table
from alto_core.storage import drafts, imports, runs
from alto_core.storage.record import Draft
from components.cli.main import main
from components.factory import create_app
from components.report import report
from components.screen.scene import Scene
from components.server.settings import Settings
from components.tabs import CARDS
from tests.reports import report_text


@pytest.fixture(scope="module")
def table(study):
    samples = pd.Index(["=1+1", "-a", "@b", "'=c", "007", *study.samples[5:]], dtype=str)
    features = pd.Index(["+x", *study.features[1:]], dtype=str)
    sides = study.metadata.set_axis(samples), study.taxonomy.set_axis(features)
    return alto.CountTable(study.counts, samples, features, *sides)


@pytest.fixture(scope="module")
def fitted(table):
    return Analysis.create(table, Plan(ks=(1, 2, 3, 3, 4), topic_names={"K3/2": "=Gut: a"}))


@pytest.fixture
def export(fitted, tmp_path):
    with (tmp_path / "tables.zip").open("wb") as file:
        write_tables(fitted, file)
    return tmp_path / "tables.zip"


def assert_same_models(found, expected):
    assert [model.name for model in found.models] == [model.name for model in expected.models]
    for mine, theirs in zip(found.models, expected.models, strict=True):
        np.testing.assert_array_equal(mine.gamma, theirs.gamma)
        np.testing.assert_array_equal(mine.beta, theirs.beta)


def upload(store, record, path):
    content = path.read_bytes()
    drafts.receive(store, record.id, path.name, len(content), 0, io.BytesIO(content), "models")
    return drafts.read(store, record.id)[0]


def test_an_export_comes_back_identical(table, fitted, export):
    analysis, _ = import_models(table, export, Plan())
    assert_same_models(analysis, fitted)
    assert analysis.plan.topic_names == fitted.plan.topic_names
    assert list(alto.read_models(export)[0].samples[:3]) == ["=1+1", "-a", "@b"]


def test_what_the_models_lack_is_set_aside_with_a_note(tmp_path):
    counts = pd.DataFrame([[1, 2, 0, 1], [0, 0, 0, 9], [3, 1, 0, 1], [5, 5, 0, 5]], list("abcd"))
    pd.DataFrame({"k1": [0.2, 0.5, 0.9], "k2": [0.8, 0.5, 0.1]}, list("cba")).to_csv(tmp_path / "L")
    pd.DataFrame({"k1": [0.1, 0.8, 0.1], "k2": [0.7, 0.3, 0]}, list("wxy")).to_csv(tmp_path / "F")
    source = as_table(counts.set_axis(list("wxyz"), axis=1))
    analysis, _ = import_models(source, tmp_path, Plan())
    assert analysis.table.notes[-3:] == (
        "Set aside 1 sample that the models lack: 'd'.",
        "Set aside 1 feature that the models lack.",
        "Set aside 1 sample with no counts or no membership: 'b'.",
    )
    np.testing.assert_allclose(analysis.models[0].gamma, [[0.9, 0.1], [0.2, 0.8]])
    np.testing.assert_array_equal(analysis.table.counts.toarray(), [[1, 2, 0], [3, 1, 0]])


@pytest.mark.slow
def test_every_card_and_the_report_draw_without_replacing_the_models(table, export, tmp_path):
    create_app(Settings(data_dir=str(tmp_path / "data")))
    counts = table.counts.copy()
    counts.data[counts.indices == 3] = 0  # Other tools keep features that have no counts.
    counts.eliminate_zeros()
    analysis, _ = import_models(replace(table, counts=counts), export, Plan())
    for card in CARDS.values():
        with suppress(alto.InputError):
            drawing = card.draw(Scene(analysis, {"model": "K3", "topic": "1"}))
            assert drawing.figure is not None or drawing.content is not None
    assert "Alto scored its own LDA fits" in report_text(report(Scene(analysis, {})))
    assert crossvalidation.choice(analysis).held_out is not None
    assert not [name for name in analysis.results if name.startswith(("model-", "refit-"))]


def test_a_run_leaves_imported_models_where_they_are(store, table, fitted, export):
    source = store.put_table(table)
    record = store.create("local", draft=Draft(base=source, source=source))
    record = imports.open_uploaded(store, upload(store, record, export))
    wider = runs.run(store, record, source, replace(record.plan, ks=(1, 2, 3, 4, 5)))
    assert wider.id != record.id
    assert (wider.plan.imported, wider.plan.topic_names) == ((), {})
    assert len(store.result_cache(wider.shelf)) == 0
    assert_same_models(store.open(store.record(record.id)), fitted)


def test_an_import_leaves_fitted_models_where_they_are(store, table, export, add_analysis):
    record = add_analysis(store, table, ks=(1, 2), fit=False)
    new = imports.open_uploaded(store, upload(store, record, export))
    assert new.id != record.id
    assert new.shelf != record.shelf
    assert store.record(record.id) == record


def test_the_command_imports_and_its_replay_does_the_same(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        result = CliRunner().invoke(main, shlex.split(line)[1:])
        assert result.exit_code == 0, result.output

    pd.DataFrame(study.counts.toarray(), study.samples, study.features).to_csv("counts.csv")
    run("alto fit counts.csv --k 2-3 --top 20 --out own.alto")
    run("alto export own.alto --out .")
    files = "gamma_K2.csv beta_K2.csv gamma_K3.csv beta_K3.csv"
    run(f"alto import counts.csv --models {files} --out study.alto")
    analysis = open_analysis("study.alto")
    assert_same_models(analysis, open_analysis("own.alto"))
    words = methods_paragraph(analysis)
    assert "K = 2–3 were fitted elsewhere" in words
    assert "Dirichlet" not in words
    run(replay_command(analysis))
    assert_same_models(open_analysis("counts-replay.alto"), analysis)
    run("alto fit study.alto --k 2 --out again.alto")
    assert open_analysis("again.alto").plan.imported == ()
