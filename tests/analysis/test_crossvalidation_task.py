from dataclasses import replace

import pandas as pd
import pytest

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from alto_core.analysis.task import Pending
from alto_core.analysis.tasks import crossvalidation
from alto_core.models.settings import FitSettings


@pytest.mark.parametrize("fit", [FitSettings(starts=1), FitSettings("nmf", starts=1, seed=4)])
def test_the_choice_is_missing_until_the_scores_exist_and_then_is_suggest_ks(study, fit):
    analysis = Analysis.create(study, Plan(ks=tuple(range(1, 7)), fit=fit))
    assert analysis.subject == "Subject"
    expected = alto.suggest_k(analysis.table, analysis.models)
    waiting = replace(analysis, deferred=True)
    with pytest.raises(Pending) as pending:
        crossvalidation.choice(waiting)
    assert crossvalidation.choice_if_ready(waiting) is None
    analysis.need(pending.value.tasks)
    final = crossvalidation.choice_if_ready(waiting)
    assert final.k == expected.k == 3
    pd.testing.assert_frame_equal(final.held_out.scores, expected.held_out.scores)


def test_the_scores_serve_any_range_but_only_one_grouping(study):
    plans = Plan(ks=(2, 3)), Plan(ks=(2, 3, 3, 4)), Plan(ks=(2, 3), subject="")
    narrow, wide, singly = (crossvalidation.task(Analysis.create(study, p)).name for p in plans)
    assert narrow == wide != singly
