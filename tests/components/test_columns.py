"""Column types, from the command line through the saved file to the cards."""

import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import alto_core as alto
from alto_core.analysis.answers import association_table
from alto_core.analysis.export import csv_bytes
from alto_core.analysis.methods_statistics import associations_paragraph
from alto_core.analysis.replay import replay_command
from components.cli.main import main
from components.screen.scene import Scene
from components.tabs import CARDS

DAYS = pd.date_range("2021-09-01", periods=48, freq="3D")
STAGES = ["mild", "bad, worse", 'a="b"']
CHOICES = [
    "--subject=Pregnancy",
    "--time=Taken",
    "--type=Dose=mg=number",
    "--type=Seen=date-dmy",
    '--order=Stage, x=mild,"bad, worse"',
    *("--keep=Dose=mg=0", "--keep=Dose=mg=10", "--keep=Dose=mg=50"),
]


def run(*words):
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    return result.output


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("columns"), np.random.default_rng(0)
    ids, share = [f"S{i}" for i in range(48)], np.linspace(0.1, 0.9, 48)[:, None]
    counts = rng.poisson(share * [90, 50, 5, 1] + (1 - share) * [1, 5, 50, 90])
    pd.DataFrame(counts, ids, [f"OTU{j}" for j in range(4)]).to_csv(folder / "counts.csv")
    about = {
        "Pregnancy": np.tile([*map(str, range(101, 112)), "103b"], 4),
        "Taken": DAYS.strftime("%d/%m/%Y"),
        "Seen": ["1/2/2021", "3/4/2021"] * 24,
        "Shipped": "12/25/2021",
        "Dose=mg": [0, 10, 50] * 16,
        "Stage, x": np.repeat(STAGES, 16),
        "CRP": ["<0.5", *rng.uniform(1, 9, 47).round(2)],
    }
    pd.DataFrame(about, ids).to_csv(folder / "metadata.csv", index_label="sample")
    return folder


@pytest.fixture(scope="module")
def analysis(folder):
    files = [str(folder / name) for name in ("counts.csv", "metadata.csv")]
    output = run("fit", *files, "--k=1-2", *CHOICES, f"--out={folder / 'a.alto'}")
    assert "Subject: Pregnancy, with 12 subjects\nTime: Taken\n" in output
    return alto.open_analysis(folder / "a.alto")


def test_inspect_prints_types_and_questions(folder, monkeypatch):
    monkeypatch.chdir(folder)
    output = run("inspect", "counts.csv", "metadata.csv")
    assert "Taken: date (2021-09-01 to 2022-01-20)" in output
    assert "Dose=mg: category (0, 10, 50)" in output
    assert "day first or month first?" in output
    assert "(a guess: set it with --subject)" in output
    assert "Error: In column 'Seen'" in run("inspect", "counts.csv", "metadata.csv", "--time=Seen")
    assert "no column 'Who'" in run("inspect", "counts.csv", "metadata.csv", "--subject=Who")


def test_the_file_and_the_replay_hold_every_choice(analysis, folder, monkeypatch):
    monkeypatch.chdir(folder)
    metadata = analysis.table.metadata
    assert list(metadata["Stage, x"].cat.categories) == STAGES
    assert metadata["Seen"].dt.month.tolist()[:2] == [2, 4]
    run(*shlex.split(replay_command(analysis))[1:])
    again = alto.open_analysis("counts-replay.alto")
    assert again.plan == analysis.plan
    pd.testing.assert_frame_equal(again.table.metadata, metadata)


def test_a_new_type_refits_nothing_and_keeps_the_other_choices(analysis, folder, monkeypatch):
    monkeypatch.chdir(folder)
    output = run("fit", "a.alto", "--type=CRP=category", "--out=b.alto")
    assert "Keeping the saved models of K = 1–2" in output
    changed = alto.open_analysis("b.alto")
    assert changed.table.metadata["CRP"].iloc[0] == "<0.5"
    assert changed.plan == replace(analysis.plan, types=analysis.plan.types | {"CRP": "category"})


def test_a_date_is_tested_as_a_trend(analysis):
    model = analysis.model("K2")
    found = alto.associations(analysis.table, model, subject="").set_index(["column", "k"])
    slope = stats.linregress(np.arange(48) * 3, 100 * model.gamma[:, 0]).slope
    assert found.loc[("Taken", 1), "contrast"] == "per 100 days"
    assert found.loc[("Taken", 1), "effect"] == pytest.approx(100 * slope)
    assert set(association_table(analysis, "K2")["subject"]) == {"Pregnancy"}
    methods = associations_paragraph(analysis, "K2")
    assert "trend in days was fitted for Seen and Taken" in methods
    assert "CRP left out 1 unreadable value" in methods


@pytest.mark.parametrize("column", ["Taken", "Stage, x", "Dose=mg", "CRP"])
@pytest.mark.parametrize("topic", ["", "1"])
def test_every_card_that_uses_metadata_draws_each_type(analysis, column, topic):
    fields = dict.fromkeys(("flow_color", "map_color", "structure_by"), f"column:{column}")
    scene = Scene(analysis, {"model": "K2", "topic": topic, "group_by": column, **fields})
    for id in ("flow", "sample-map", "structure", "effects", "group-shares", "time-courses"):
        drawing = CARDS[id].draw(scene)
        shown = drawing.figure.to_json() + csv_bytes(drawing.table()).decode()
        # An effect of a date is a slope, so it is given per so many days.
        assert column != "Taken" or (" days" if id == "effects" else "2021-") in shown, id
