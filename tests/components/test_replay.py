"""The replay, run as a shell would run it, on awkward names and with attached tables."""

import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import alto_core as alto
from alto_core.analysis.exposure import exposed
from alto_core.analysis.replay import pinned_plan, replay_caveat, replay_command
from alto_core.storage import runs, uploads
from components.cli.main import main
from components.panels import references
from tests.genes import cells, write_gmt

NAMES = ["pH=7", "-dose", 'it\'s "$HOME" `x`', "a,b; c\\d", "Größe (%)"]


def run(*words):
    result = CliRunner().invoke(main, list(words), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def replayed(analysis):
    for line in replay_command(analysis).splitlines():
        run(*shlex.split(line)[1:])
    return alto.open_analysis("cells-replay.alto")


@pytest.fixture
def fit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, truth = cells(n=36)
    counts = pd.DataFrame(table.counts.toarray(), table.samples, table.features)
    counts.to_csv("cells.csv")
    counts[:6].T.to_csv("-later cells.csv")
    pd.DataFrame(truth.beta, ["A", "B", "C"], table.features).to_csv("types=3.csv")
    values = [np.resize(np.repeat(["x=1", "y, z"], i + 1), 36) for i in range(len(NAMES))]
    pd.DataFrame(dict(zip(NAMES, values, strict=True)), table.samples).to_csv("about.csv")
    write_gmt(tmp_path / "my sets.gmt")
    return ["fit", "cells.csv", "about.csv", "--k=2", "--starts=1", "--out=a.alto"]


@pytest.mark.parametrize("name", NAMES)
def test_any_column_name_is_replayed_wherever_one_can_be_given(fit, name):
    quoted = '"' + name.replace('"', '""') + '"'
    options = {
        "keep": [f"{quoted}=x=1", f"{quoted}=y, z"],
        "where": [f"{quoted}=x=1", f"{quoted}=y, z"],
        "order": [f'{quoted}="y, z",x=1'],
        "type": [f"{quoted}=ordered"],
        "test": [name],
        "batch": [name],
    }
    run(*fit, *(f"--{flag}={text}" for flag, texts in options.items() for text in texts))
    saved = alto.open_analysis("a.alto")
    assert saved.plan.orders == {name: ("y, z", "x=1")}
    assert replayed(saved).plan == pinned_plan(saved)


def test_the_replay_attaches_references_gene_sets_and_new_samples(fit):
    run(*fit, "--gene-sets=my sets.gmt")
    run("decompose", "a.alto", "types=3.csv", "--ignore=C", "--out=a.alto")
    run("project", "a.alto", "./-later cells.csv", "--out=a.alto")
    saved = alto.open_analysis("a.alto")
    again = replayed(saved)
    assert again.plan == pinned_plan(saved)
    assert list(again.attached["reference"].samples) == ["A", "B"]
    for role in ("reference", "sets", "new"):
        assert (again.attached[role].counts != saved.attached[role].counts).nnz == 0
    assert replay_caveat(saved) == ""

    shown = replay_command(exposed(saved, ["sets"], neutral_ids=False))
    assert "my sets.gmt" in shown
    assert "types=3" not in shown
    neutral = exposed(saved, saved.attached, neutral_ids=True)
    assert ".csv" not in replay_command(neutral)
    assert replay_caveat(neutral).startswith("The command does not attach")


def test_a_dropped_table_is_replayed_and_a_borrowed_one_is_named(fit, store, tmp_path):
    run(*fit)
    record = runs.adopt(store, store.create("local"), alto.open_analysis("a.alto"))
    (folder := uploads.folder(store, record.id, "reference")).mkdir(parents=True, exist_ok=True)
    (folder / "types=3.csv").write_bytes((tmp_path / "types=3.csv").read_bytes())
    table, title = references._TABLE._dropped(store, record, {"dropped": 1})
    analysis = store.open(record)
    plan = replace(analysis.plan, attached={"reference": title, "new": "Another analysis"})
    analysis = replace(analysis, plan=plan, attached={"reference": table, "new": analysis.table})
    assert replayed(analysis).plan.attached == {"reference": title}
    assert "does not attach “Another analysis”, which" in replay_caveat(analysis)


def test_new_samples_in_files_named_like_the_studys_are_not_taken_for_it(fit, tmp_path):
    run(*fit)
    (folder := tmp_path / "later").mkdir()
    for name in ("cells.csv", "about.csv"):
        pd.read_csv(name)[:6].to_csv(folder / name, index=False)
    run("project", "a.alto", "later/cells.csv", "--metadata=later/about.csv", "--out=a.alto")
    saved = alto.open_analysis("a.alto")
    assert "in a folder called new," in replay_caveat(saved)
    assert "--metadata=new/about.csv" in replay_command(saved)
    folder.rename("new")
    assert len(replayed(saved).attached["new"].samples) == 6
