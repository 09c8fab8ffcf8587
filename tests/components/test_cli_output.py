"""No command overwrites a user's file, leaves half its output, or mixes two studies."""

import errno
import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from alto_core.models.settings import FitSettings
from alto_core.tables.preparation import Preparation
from components.cli import output
from components.cli.main import main

# Each way to write, and one file that it writes.
WRITERS = {
    "fit counts.csv --k=1-2 --starts=1 --out=out/x.alto": "x.alto",
    "import counts.csv --models gamma_K2.csv beta_K2.csv --out=out/x.alto": "x.alto",
    "export a.alto --out=out": "samples.csv",
    "export a.alto --model=2 --out=out/x.h5ad": "x.h5ad",
    "report a.alto --out=out/x.html": "x.html",
    "project a.alto counts.csv --out=out": "new_K2.csv",
    "project a.alto counts.csv --model=2 --out=out/x.csv": "x.csv",
    "project a.alto counts.csv --out=out/x.alto": "x.alto",
    "decompose a.alto counts.csv --out=out": "reference_weights.csv",
    "decompose a.alto counts.csv --out=out/x.alto": "x.alto",
    "simulate --samples=10 --features=10 --out=out/x.csv": "x-beta.csv",
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    table = alto.simulate(n_samples=12, n_features=15, k=2, depth=300).table
    frame = pd.DataFrame(table.counts.toarray(), table.samples, table.features)
    frame.to_csv(folder / "counts.csv", index_label="sample")
    named = Plan(
        name="Named",
        ks=(1, 2, 3),
        fit=FitSettings(model="nmf", seed=5, starts=1),
        preparation=Preparation(top=12),
        topic_names={"K2/1": "Mine"},
        topic_colors={"K2/1": "#123456"},
    )
    alto.save_analysis(Analysis.create(table, named), folder / "named.alto")
    analysis = Analysis.create(table, Plan(ks=(1, 2), fit=FitSettings(starts=1)))
    alto.save_analysis(analysis, folder / "a.alto")
    model = analysis.model("K2")
    pd.DataFrame(model.gamma, table.samples).to_csv(folder / "gamma_K2.csv")
    pd.DataFrame(model.beta.T, model.features).to_csv(folder / "beta_K2.csv")
    return folder


@pytest.fixture(autouse=True)
def here(inputs, tmp_path, monkeypatch):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def run(command, code=0):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def held(folder="out"):
    return {path.name: path.is_file() and path.read_bytes() for path in Path(folder).iterdir()}


def test_every_command_with_an_output_has_force_and_is_tested_here():
    flags = {name: {one.name for one in c.params} for name, c in main.commands.items()}
    writers = {name for name in flags if "out" in flags[name]}
    assert writers == {command.split()[0] for command in WRITERS}
    assert all("force" in flags[name] for name in writers)


@pytest.mark.parametrize("command", WRITERS)
def test_only_altos_own_unchanged_file_is_replaced_without_force(command):
    Path("out").mkdir()
    (file := Path("out", WRITERS[command])).write_text("mine")
    assert "--force" in run(command, 1)
    assert held() == {file.name: b"mine"}
    run(f"{command} --force")
    assert file.read_bytes() != b"mine"
    run(command)
    file.write_text("edited")
    before = held()
    assert "changed since" in run(command, 1)
    assert held() == before


@pytest.mark.parametrize("command", WRITERS)
def test_a_disk_that_fills_up_leaves_nothing_behind(command):
    resource = pytest.importorskip("resource")
    run(command)
    before, limits = held(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        said = run(command, 1), run(command.replace("=out", "=new/deeper"), 1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert all(f"({os.strerror(errno.EFBIG)}). Nothing was changed" in words for words in said)
    assert held() == before
    assert not Path("new").exists()


def test_a_second_export_leaves_none_of_the_first_study_and_all_of_the_users():
    run("export named.alto --out=out")
    run("project named.alto counts.csv --out=out")
    run("simulate --samples=10 --features=10 --out=out/x.csv")
    simulated = {name for name in held() if name.startswith("x")}
    mine = {"gamma_K9.csv": b"my own", "beta_K3.csv": b"edited"}
    for name, content in mine.items():
        Path("out", name).write_bytes(content)
    assert "beta_K3.csv" in run("export a.alto --out=out")
    run("export a.alto --out=clean")
    assert held().keys() == {*held("clean"), *mine, *simulated}
    assert held().items() >= mine.items()
    assert held()["gamma_K2.csv"] == held("clean")["gamma_K2.csv"]


def test_tables_about_one_study_gather_in_a_folder():
    run("project a.alto counts.csv --model=1 --out=out")
    run("project a.alto counts.csv --model=2 --out=out")
    run("export a.alto --out=out")
    assert held().keys() >= {"new_K1.csv", "new_K2.csv", "topics.csv"}
    run("project named.alto counts.csv --model=3 --out=out")
    assert held().keys() & {"new_K1.csv", "new_K3.csv", "topics.csv"} == {
        "new_K3.csv",
        "topics.csv",
    }


def test_a_new_simulation_leaves_none_of_the_old_truth():
    run("simulate --samples=20 --features=30 --switched=8 --out=out/x.csv")
    run("simulate --samples=20 --features=30 --out=out/x.csv")
    assert held().keys() == {output.LIST, "x.csv", "x-metadata.csv", "x-gamma.csv", "x-beta.csv"}


def test_an_input_is_kept_even_if_alto_wrote_it():
    run("simulate --samples=12 --features=15 --k=2 --out=x.csv")
    assert "this command reads" in run("project a.alto x.csv --model=2 --out=x.csv", 1)


def test_a_failure_while_moving_files_in_puts_the_old_ones_back(monkeypatch):
    run("export named.alto --out=out")
    before, move = held(), Path.replace

    def locked(source, target):
        if source.name == "beta_K2.csv" and source.parent.suffix == ".partial":
            raise PermissionError(errno.EACCES, "In use")
        return move(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    assert "In use" in run("export a.alto --out=out", 1)
    assert held() == before


def test_a_terminated_export_leaves_nothing(monkeypatch):
    monkeypatch.setattr(output, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    run("export a.alto --out=out", 128 + signal.SIGTERM)
    assert not Path("out").exists()


def test_a_damaged_list_makes_no_file_altos():
    run("export a.alto --out=out")
    Path("out", output.LIST).write_text("{")
    assert "no record" in run("export a.alto --out=out", 1)


def test_a_refit_in_place_keeps_the_settings_and_names():
    before = alto.open_analysis("named.alto").plan
    run("fit named.alto --k=1-4 --out=named.alto")
    assert alto.open_analysis("named.alto").plan == replace(before, ks=(1, 2, 3, 4))
    assert "no record" in run("fit counts.csv --k=1-2 --out=named.alto", 1)
    assert "lose its topic names and" in run("fit named.alto --seed=1 --out=named.alto", 1)
    run("fit named.alto --k=1-2 --seed=1 --out=named.alto --force")
    assert alto.open_analysis("named.alto").plan.fit == replace(before.fit, seed=1)


def test_a_fit_past_the_memory_limit_is_refused_beforehand(monkeypatch):
    monkeypatch.setenv("ALTO_MEMORY_GB", "0.1")
    said = run("fit counts.csv --k=1-2 --out=out/x.alto", 1)
    assert "the limit here is 0.1 GB" in said
    assert "--top" in said
    assert not Path("out").exists()
