"""`alto fit` on a file that Alto 0.1.0 saved."""

import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from alto_core.analysis.archive import open_analysis
from alto_core.analysis.replay import plan_command
from alto_core.models.settings import FitSettings
from alto_core.models.version import SOLVER_VERSION
from alto_core.tables.preparation import Preparation
from components.cli.main import main
from tests.stored import ANALYSES, FIXTURES, assert_whole, models_of, topics_of

FULL = ANALYSES["full"]


@pytest.fixture(autouse=True)
def old_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(FIXTURES / "trial.alto", "old.alto")


def fit(*options, out="new.alto", code=0, file="old.alto"):
    result = CliRunner().invoke(main, ["fit", file, *options, "--out", out], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output, open_analysis(out)


def test_with_no_options_nothing_changes():
    _, again = fit()
    assert_whole(again, again.source, FULL)


def test_a_wider_range_keeps_the_models_and_says_what_is_new():
    said, wider = fit("--k=1-6", out="old.alto")
    assert "Keeping the saved models of K = 1–4" in said
    assert "K = 5–6 will be fitted by today's solver" in said
    assert models_of(wider).items() >= FULL["models"].items()
    assert (topics_of(wider), set(wider.attached)) == (FULL["topics"], set(FULL["attached"]))
    assert list(wider.solvers.values()) == [1] * 4 + [SOLVER_VERSION] * 2


@pytest.mark.parametrize("change", ["--seed=0", "--top=20", "--model=nmf", "--refit"])
def test_other_settings_keep_no_model_and_no_name(change):
    said, new = fit(change, "--k=2-3")
    assert "Keeping none" in said
    assert (set(new.solvers.values()), new.plan.topic_names) == ({SOLVER_VERSION}, {})
    if change == "--refit":
        assert (new.plan.preparation, new.plan.fit) == (Preparation(), FitSettings())
    else:
        assert new.plan.preparation.exclude == ("ASV30",)


@pytest.mark.parametrize("change", ["--seed=0", "--k=1-3", "--refit"])
def test_old_models_are_not_overwritten(change):
    said, kept = fit(change, out="old.alto", code=1)
    assert "Give --out another name" in said
    assert_whole(kept, kept.source, FULL)


def test_a_replay_from_the_file_fits_again():
    plan = replace(open_analysis("old.alto").plan, name="old", files=())
    assert CliRunner().invoke(main, shlex.split(plan_command(plan))[1:]).exit_code == 0
    again = open_analysis("old-replay.alto")
    assert (again.plan.fit, again.plan.preparation) == (plan.fit, plan.preparation)
    assert set(again.solvers.values()) == {SOLVER_VERSION}


def test_imported_models_give_way_to_a_fit_with_todays_defaults():
    _, new = fit("--k=2-3", file=str(FIXTURES / "imported.alto"))
    assert (new.plan.imported, new.plan.fit, new.plan.topic_names) == ((), FitSettings(), {})


def test_the_report_says_that_the_replay_gives_other_fits():
    assert CliRunner().invoke(main, ["report", "old.alto"]).exit_code == 0
    assert "Alto 0.1.0 fitted K = 1–4. This command" in Path("old.html").read_text("utf-8")
