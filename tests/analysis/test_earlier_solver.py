"""New fits are never passed off as those that Alto 0.1.0 stored, and never take their place."""

from dataclasses import replace

import numpy as np
import pytest

import alto_core as alto
from alto_core.analysis.archive import open_analysis, save_analysis
from alto_core.analysis.methods import methods_paragraph
from alto_core.analysis.replay import replay_caveat
from alto_core.analysis.task import Pending, Task
from alto_core.analysis.tasks import cohort as cohort_task
from alto_core.analysis.tasks import map as map_task
from alto_core.analysis.tasks import misfit
from alto_core.maps.settings import MapSettings
from alto_core.models.settings import FitSettings
from alto_core.models.version import SOLVER_VERSION
from alto_core.storage import runs
from alto_core.storage.gallery import examples
from alto_core.storage.record import Draft
from alto_core.storage.worker import drain
from tests.stored import ANALYSES, FIXTURES, assert_whole, models_of, topics_of

FULL = ANALYSES["full"]
OLD = dict.fromkeys(FULL["models"], 1)
WIDER = (1, 2, 3, 4, 5, 6)


@pytest.fixture
def lab(old_store):
    old_store.queue.cancel("")
    return old_store


def rerun(store, refit=False, **changes):
    record = store.record(FULL["id"])
    record = runs.run(store, record, record.source, replace(record.plan, **changes), refit=refit)
    drain(store, "fit")
    return record


def test_widening_keeps_the_stored_models_and_says_which_are_new(lab, tmp_path):
    record = rerun(lab, ks=WIDER)
    assert record.id == FULL["id"]
    save_analysis(lab.open(record), tmp_path / "wider.alto")
    for analysis in (lab.open(record), open_analysis(tmp_path / "wider.alto")):
        assert models_of(analysis).items() >= FULL["models"].items()
        assert topics_of(analysis) == FULL["topics"]
        # 0.1.0 had fitted K5 too, before the range was narrowed.
        assert analysis.solvers == OLD | {"K5": 1, "K6": SOLVER_VERSION}
        words = methods_paragraph(analysis)
        assert (
            "Alto 0.1.0 was used for K = 1–5. Each model was fitted independently, from the best "
            "of 8 random starts (seed 7). A later, revised solver was used for K = 6."
        ) in words
        assert replay_caveat(analysis).startswith("Alto 0.1.0 fitted K = 1–5. This command gives")


def test_a_resumed_run_says_which_models_are_new(old_store):
    drain(old_store, "fit")
    analysis = old_store.open(old_store.record(ANALYSES["stopped"]["id"]))
    assert analysis.solvers == {"K2": SOLVER_VERSION, "K3": SOLVER_VERSION, "K4": 1, "K5": 1}
    assert "revised solver was used for K = 2–3." in methods_paragraph(analysis)


def test_a_new_analysis_of_the_same_table_reuses_no_old_fit(lab):
    old = lab.record(FULL["id"])
    new = runs.run(lab, lab.create(old.owner), old.source, old.plan)
    assert len(lab.open(new).results) == 0
    drain(lab, "fit")
    analysis = lab.open(new)
    assert set(analysis.solvers.values()) == {SOLVER_VERSION}
    assert replay_caveat(analysis).startswith("The command does not attach")
    assert "solver" not in replay_caveat(analysis)
    assert "was used for" not in methods_paragraph(analysis)


def test_imported_models_have_no_solver():
    analysis = open_analysis(FIXTURES / "imported.alto")
    assert (analysis.solvers, replay_caveat(analysis)) == ({}, "")


def test_refitting_makes_a_copy_with_todays_defaults(lab):
    copy = lab.open(rerun(lab, refit=True))
    assert (copy.plan.fit, copy.plan.topic_names) == (FitSettings(seed=7), {})
    assert copy.solvers == dict.fromkeys(OLD, SOLVER_VERSION)
    for model, expected in zip(
        copy.models, alto.fit_models(copy.table, WIDER[:4], seed=7), strict=True
    ):
        np.testing.assert_array_equal(model.gamma, expected.gamma)
    old = lab.record(FULL["id"])
    assert_whole(lab.open(old), lab.table(old.source), FULL)


def test_other_settings_run_in_a_copy_even_if_nothing_was_named_or_shared(lab):
    expected = ANALYSES["nmf"]
    old = lab.record(expected["id"])
    new = runs.run(lab, old, old.source, replace(old.plan, fit=replace(old.plan.fit, seed=1)))
    assert new.id != old.id
    assert_whole(lab.open(lab.record(old.id)), lab.table(old.source), expected)


def test_the_gallery_does_not_open_an_old_analysis_for_a_new_one(lab):
    old = lab.update(FULL["id"], lambda r: replace(r, draft=Draft(), inputs=Draft()))
    assert examples._open(lab, old.owner, old.plan, lambda: lab.table(old.source)).id != old.id


def test_a_map_or_misfit_of_an_old_model_is_not_shown_for_its_successor(tmp_path, monkeypatch):
    monkeypatch.setattr(misfit, "_INSTANT_CELLS", 0)
    views = (
        lambda analysis: map_task.layout(analysis, MapSettings("tsne"), "K3"),
        lambda analysis: misfit.ranking(analysis, "K3"),
    )
    old = open_analysis(FIXTURES / "trial.alto")
    save_analysis(replace(old, plan=replace(old.plan, ks=(1, 2))), tmp_path / "narrow.alto")
    widened = replace(open_analysis(tmp_path / "narrow.alto"), plan=old.plan)
    widened.need(widened.model_tasks)
    for view in views:
        view(replace(old, deferred=True))
        with pytest.raises(Pending):
            view(replace(widened, deferred=True))


@pytest.mark.parametrize(
    ("column", "later"), [(None, "the second study"), (cohort_task.HALVES, "both sides")]
)
def test_an_old_replication_stands_until_it_needs_more_fits(lab, column, later):
    old = lab.open(lab.record(FULL["id"]))
    assert len(cohort_task.replication(old, column).paths)
    caveat = " It did not apply “Leave out” to the second study." if column is None else ""
    assert cohort_task.solver_note(old, column, None) == f"Alto 0.1.0 fitted both sides.{caveat}"
    # Small sides are not fitted at large K, so a missing result stands for a wider range.
    del old.results[cohort_task.tasks(old, column, None)[1][-1].name]
    wanted = [u for one in cohort_task.tasks(old, column, None) for u in one if u.kind == "side"]
    assert not any(task.name in old.results for task in wanted)
    assert cohort_task.solver_note(old, column, None).endswith(f"today's solver fitted {later}.")


def test_a_side_that_was_queued_before_the_upgrade_is_not_fitted_among_the_old_ones(lab):
    record = lab.record(FULL["id"])
    params = cohort_task.tasks(lab.open(record), cohort_task.HALVES, None)[1][-1].params
    task = Task("side", params | {"k": 6}, "K6")
    job = lab.queue.submit(record, [task])
    drain(lab, "fit")
    assert "upgraded" in lab.queue.failure(job)
    assert task.name not in lab.open(record).results


def test_a_file_whose_model_names_an_unknown_solver_is_refused(tmp_path):
    analysis = open_analysis(FIXTURES / "trial.alto")
    analysis.results[analysis.model_tasks[0].name]["solver"] = np.array(99)
    save_analysis(analysis, tmp_path / "odd.alto")
    with pytest.raises(alto.InputError, match="damaged"):
        open_analysis(tmp_path / "odd.alto")
