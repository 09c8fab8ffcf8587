"""The held-out scores are queued with a run, and extend a range that the user did not set."""

from dataclasses import replace

import pytest

from alto_core.analysis.analysis import Analysis
from alto_core.analysis.archive import open_analysis
from alto_core.analysis.extension import extended, extension_note, may_extend
from alto_core.analysis.memory import needed
from alto_core.analysis.plan import Plan
from alto_core.analysis.replay import replay_command
from alto_core.analysis.task import Task
from alto_core.analysis.tasks import crossvalidation
from alto_core.models.settings import FitSettings
from alto_core.storage import runs
from alto_core.storage.store import Store
from alto_core.storage.worker import drain
from tests.stored import FIXTURES

QUICK = FitSettings(starts=1)


def start(store, study, add_analysis, **plan):
    """The study has three topics, and this fits two."""
    record = add_analysis(store, study, (1, 2), fit=False, **plan)
    runs.resume(store, record)
    return record


def test_the_scores_wait_behind_the_models_and_a_set_range_stays(store, study, add_analysis):
    record = start(store, study, add_analysis)
    assert [job.tasks[0].kind for job in store.queue.in_turn("fit")] == ["model", "crossvalidation"]
    drain(store, "fit")
    analysis = store.open(store.record(record.id))
    assert analysis.plan.ks == (1, 2)
    assert crossvalidation.choice(analysis).supported == (3,)


def test_stability_holds_up_no_other_work(store, study, add_analysis):
    record = add_analysis(store, study, (1, 2))
    for kind in ("stability", "side", "crossvalidation"):
        store.queue.submit(record, [Task(kind, {}, kind)])
    kinds = [job.tasks[0].kind for job in store.queue.in_turn("fit")]
    assert kinds == ["crossvalidation", "side", "stability"]


def test_an_open_range_grows_only_once_its_new_models_exist(
    store, study, add_analysis, monkeypatch
):
    record, write, lacking = start(store, study, add_analysis, open_range=True), Store._write, []

    def watched(self, new, *rest):
        analysis = self.open(new)
        lacking.append([u.label for u in analysis.model_tasks if u.name not in analysis.results])
        write(self, new, *rest)

    monkeypatch.setattr(Store, "_write", watched)
    drain(store, "fit")
    analysis = store.open(store.record(record.id))
    assert lacking == [[]]
    assert analysis.plan.ks == (1, 2, 3, 4)
    assert crossvalidation.choice(analysis).k == 3
    assert "from 2 to 4" in extension_note(analysis.plan)
    assert "--k=1-4" in replay_command(analysis)
    assert not store.queue.jobs()


@pytest.fixture(scope="module")
def results():
    return {}


@pytest.mark.parametrize(("top", "end"), [(2, 4), (3, 4), (4, None)])
def test_the_range_ends_one_past_the_supported_ks(study, results, top, end):
    plan = Plan(ks=tuple(range(1, top + 1)), fit=QUICK, open_range=True)
    wider = extended(Analysis(study, plan, results=results), 2**40)
    assert (wider and wider.plan.ks[-1]) == end


def test_the_range_stops_where_memory_does(study, results):
    def up_to(k):
        plan = Plan(ks=tuple(range(1, k + 1)), fit=QUICK, open_range=True)
        return Analysis(study, plan, results=results)

    assert extended(up_to(2), needed(up_to(3))).plan.ks == (1, 2, 3)
    assert extended(up_to(2), needed(up_to(2))) is None


@pytest.mark.parametrize("name", ["study.alto", "imported.alto"])
def test_old_and_imported_models_are_never_extended(name):
    analysis = open_analysis(FIXTURES / name)
    assert not analysis.plan.open_range
    assert not may_extend(replace(analysis, plan=replace(analysis.plan, open_range=True)))
