import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import alto_core as alto
from alto_core.analysis.archive import open_analysis
from alto_core.analysis.methods import methods_paragraph
from alto_core.analysis.replay import plan_command
from components.cli.main import main


@pytest.fixture
def counts(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(study.counts.toarray(), study.samples, study.features)
    frame.loc["Sample 0"] = 0
    frame.to_csv("counts.csv.gz", index_label="sample")
    study.metadata.to_csv("samples.csv", index_label="sample")
    return "counts.csv.gz"


def alto_says(*arguments, code=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def test_fit_and_export_give_the_numbers_that_python_does(counts):
    said = alto_says("fit", counts, "--k", "1-2,4", "--seed", "7", "--out", "new/study.alto")
    assert "3/3" not in said  # The progress bar is for a terminal, not for a log.
    assert "'Sample 0'" in said
    alto_says("export", "new/study.alto", "--out", "tables")
    models = alto.fit_models(alto.read_counts(counts), [1, 2, 4], seed=7)
    np.testing.assert_allclose(
        pd.read_csv("tables/gamma_K4.csv", index_col=0), models[2].gamma[:-1]
    )
    expected = alto.align_topics(models).topics
    np.testing.assert_allclose(pd.read_csv("tables/topics.csv")["coherence"], expected["coherence"])


def test_inspect_says_what_was_read_and_what_filters_leave(counts):
    said = alto_says("inspect", "samples.csv", counts, "--keep", "<b>Arm</b>=placebo", "--top", "5")
    assert "samples.csv: metadata" in said
    assert "Read 61 samples × 40" in said
    assert "Prepared 20 samples × 5" in said


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--k", "5-2"], "rising range"),
        (["--k", "1-99999999999"], "Lower the largest K"),
        (["--k", "0-3"], "from 1"),
        (["--keep", "site"], "COLUMN=VALUE"),
        (["--out", "counts.csv.gz"], "must end in .alto"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(counts, arguments, cause):
    assert cause in alto_says("fit", counts, "--out", "a.alto", *arguments, code=1)


def test_help_and_import_load_nothing_heavy():
    code = "import sys, alto_core, components.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "pandas", "dash", "numba"} & set(loaded.stdout.split())


@pytest.mark.parametrize("files_at_hand", [True, False])
def test_the_replay_command_makes_the_same_analysis(counts, files_at_hand):
    options = [
        "--k=2,2,4-5",
        "--top=20",
        "--keep=<b>Arm</b>==1+1",
        "--gamma-prior=0.5",
        "--method=exact",
    ]
    alto_says("fit", counts, "samples.csv", *options, "--exclude=Taxon 1", "--out=counts.alto")
    first = open_analysis("counts.alto")
    plan = first.plan if files_at_hand else replace(first.plan, files=())
    alto_says(*shlex.split(plan_command(plan))[1:])
    again = open_analysis("counts-replay.alto")
    assert again.plan == first.plan
    assert np.array_equal(again.models[-1].gamma, first.models[-1].gamma)
    paragraph = methods_paragraph(again, "K4")
    for words in (
        "was =1+1, left out Taxon 1 and kept the 20 most",
        "K = 2, 2, 4–5",
        "priors of 0.5",
    ):
        assert words in paragraph


def test_report_writes_a_page_beside_the_analysis(counts):
    alto_says("fit", counts, "--k=1-3", "--out=a.alto")
    alto_says("report", "a.alto")
    assert "Topic flow" in Path("a.html").read_text(encoding="utf-8")


def test_output_is_utf_8_whatever_the_code_page(tmp_path):
    (path := tmp_path / "a.csv").write_text("sample,OTU1,OTU2\nβ1,1,2\nβ2,3,4\n", encoding="utf-8")
    result = CliRunner(charset="cp1252").invoke(
        main, ["inspect", str(path)], catch_exceptions=False
    )
    assert "β1, β2".encode() in result.stdout_bytes
