from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from alto_core.analysis.shown import Shown, replications
from alto_core.analysis.task import Pending
from alto_core.analysis.tasks import cohort as cohort_task
from alto_core.models.settings import FitSettings
from alto_core.storage import attachments
from alto_core.storage.worker import drain

ARM = "<b>Arm</b>"


@pytest.mark.parametrize("model", ["lda", "nmf"])
def test_an_analysis_replicates_as_the_function_does(study, model):
    analysis = Analysis.create(study, Plan(ks=(1, 2, 3, 4), fit=FitSettings(model=model, seed=4)))
    expected = alto.replicate(analysis.table, by=ARM, ks=range(1, 5), model=model, seed=4)
    pd.testing.assert_frame_equal(cohort_task.replication(analysis, ARM).paths, expected.paths)


def test_only_the_second_study_is_fitted_and_a_new_one_is_fitted_anew(store, study, add_analysis):
    id = add_analysis(store, study, scored=True).id
    for seed, recur in ((3, 3), (4, 0)):
        table = alto.simulate(n_samples=60, n_features=40, k=3, depth=800, seed=seed).table
        record = attachments.attach(store, id, cohort_task.ROLE, table, "Other")
        with pytest.raises(Pending) as pending:
            cohort_task.replication(store.open(record), None)
        lacking = [u for u in pending.value.tasks if u.name not in store.open(record).results]
        expected = ["Other, held-out scores", *(f"Other, K{k}" for k in range(1, 6))]
        assert [task.label for task in lacking] == expected
        store.queue.submit(record, pending.value.tasks)
        drain(store, "fit")
        paths = cohort_task.replication(store.open(record), None, k=3).paths
        assert (paths["verdict"] == "recurs").sum() == recur


def test_regrouped_samples_get_other_tasks(study):
    moved = replace(study, metadata=study.metadata.assign(**{ARM: np.roll(study.metadata[ARM], 1)}))
    before, after = (
        cohort_task.tasks(Analysis.create(t, Plan(ks=(2,))), ARM, None) for t in (study, moved)
    )
    assert before[0][0].name != after[0][0].name


def test_imported_models_are_not_refitted(study):
    with pytest.raises(alto.InputError, match="fitted elsewhere"):
        cohort_task.replication(Analysis(study, Plan(ks=(2,), imported=("Mine",))), ARM)


def test_an_exported_replication_has_the_users_names(study):
    names = {f"K3/{k}": f"Type {k}" for k in (1, 2, 3)}
    analysis = Analysis.create(study, Plan(ks=(1, 2, 3), topic_names=names))
    cohort_task.replication(analysis, cohort_task.HALVES, None, 3)
    (found,) = replications(analysis, Shown(replication_k=3)).values()
    assert sorted(found.paths["name_a"]) == sorted(names.values())
