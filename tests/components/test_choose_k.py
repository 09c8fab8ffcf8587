"""What the Choose K cards, the report and `alto fit` say about K."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.archive import open_analysis, save_analysis
from alto_core.analysis.methods import methods_paragraph
from alto_core.analysis.plan import Plan
from alto_core.analysis.task import Pending
from alto_core.analysis.tasks import crossvalidation
from alto_core.readers.objects import as_table
from components.factory import create_app
from components.screen.scene import Scene
from components.server.settings import Settings
from components.tabs import CARDS
from tests.components.test_cli import alto_says
from tests.reports import cards_of


@pytest.fixture(autouse=True)
def app(tmp_path):
    create_app(Settings(data_dir=str(tmp_path / "data")))


def verdict(study, **plan):
    return str(CARDS["k-verdict"].draw(Scene(Analysis.create(study, Plan(**plan)), {})).content)


def test_the_diagnostics_draw_before_the_scores_and_only_the_owner_starts_refits(study):
    analysis = Analysis.create(study, Plan(ks=(2, 3, 4)))
    analysis.need(analysis.model_tasks)
    scene = Scene(replace(analysis, deferred=True), {})
    for card in ("k-paths", "k-coherence", "k-refinement"):
        assert CARDS[card].draw(scene).figure.data
    for card in ("k-verdict", "k-gains", "k-perplexity", "stability"):
        with pytest.raises(Pending):
            CARDS[card].draw(scene)
    with pytest.raises(alto.InputError, match="when the owner opens"):
        CARDS["stability"].draw(replace(scene, editable=False))


def test_the_verdict_says_when_there_are_too_few_subjects_to_hold_out(study):
    assert "taken as independent" in verdict(study, ks=(3,), subject="<b>Arm</b>")
    assert "taken as independent" not in verdict(study, ks=(3,))


def test_only_a_user_who_set_the_range_is_told_to_widen_it(study):
    assert "Try a wider range" in verdict(study, ks=(1, 2))
    assert "wider range" not in verdict(study, ks=(1, 2), open_range=True)


def test_the_report_scores_k_before_it_writes_anything(study, tmp_path):
    save_analysis(Analysis.create(study, Plan(ks=(2, 3))), tmp_path / "a.alto")
    alto_says("report", str(tmp_path / "a.alto"))
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "This gave K = 3" in page
    assert all("Suggested K" in str(cards_of(page, m)["flow"][0]) for m in ("K2", "K3"))
    assert page.index("<h2>What each topic adds") < page.index("<h2>Held-out perplexity")


def test_fit_scores_and_extends_only_without_k(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("alto_core.models.ensemble.DEFAULT_MAX_K", 2)
    pd.DataFrame(study.counts.toarray(), study.samples, study.features).to_csv("counts.csv")
    said = alto_says("fit", "counts.csv", "--out", "open.alto")
    saved = open_analysis("open.alto")
    assert saved.plan.ks == (1, 2, 3, 4)
    assert "from 2 to 4" in said
    assert f"Suggested: K = 3. {crossvalidation.choice_if_ready(saved).reason}" in said

    alto_says("fit", "open.alto", "--out", "again.alto")
    assert open_analysis("again.alto").plan == saved.plan
    assert saved.plan.fit.starts is None

    assert "Suggested" not in alto_says("fit", "counts.csv", "--k", "1-2", "--out", "set.alto")
    assert crossvalidation.choice_if_ready(open_analysis("set.alto")) is None
    assert "wider range" in alto_says("fit", "set.alto", "--out", "still.alto")
    assert open_analysis("still.alto").plan.ks == (1, 2)


def test_gains_that_a_small_table_cannot_support_are_pale_and_explained():
    rng = np.random.default_rng(0)
    four_kinds = rng.dirichlet(np.full(60, 0.3), 4)[np.arange(9) % 4]
    table = as_table(rng.multinomial(2000, four_kinds))
    scene = Scene(Analysis.create(table, Plan(ks=(1, 2, 3, 4, 5))), {}, editable=True)
    drawing = CARDS["k-gains"].draw(scene)
    most = crossvalidation.choice(scene.analysis).held_out.max_k
    bars = drawing.figure.data[0]
    assert f"Bars beyond K = {most} do not count" in drawing.hint
    assert f"K was limited to {most} " in methods_paragraph(scene.analysis)
    assert f"K{most} leads" in CARDS["stability"].draw(scene).hint
    tall = [(k, c) for k, y, c in zip(bars.x, bars.y, bars.marker.color, strict=True) if y >= 0.04]
    assert max(tall)[0] > most
    assert all(color.startswith("rgba") == (k > most) for k, color in tall)
