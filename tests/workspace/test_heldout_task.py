from dataclasses import replace

import pandas as pd
import pytest

import alto_core as alto
from alto_core.models.settings import FitSettings
from alto_core.workspace.analysis import Analysis
from alto_core.workspace.plan import Plan
from alto_core.workspace.tasks import heldout
from alto_core.workspace.units import Pending


@pytest.mark.parametrize("fit", [FitSettings(), FitSettings("nmf", seed=4)])
def test_the_choice_is_provisional_until_its_folds_exist_and_then_is_suggest_ks(study, fit):
    analysis = Analysis.create(study, Plan(ks=tuple(range(1, 7)), fit=fit))
    assert analysis.subject == "Subject"
    expected = alto.suggest_k(analysis.table, analysis.models)
    waiting = replace(analysis, deferred=True)
    with pytest.raises(Pending) as pending:
        heldout.choice(waiting)
    assert heldout.choice_so_far(waiting).held_out is None
    analysis.need(pending.value.units)
    final = heldout.choice_so_far(waiting)
    assert final.k == expected.k == 3
    pd.testing.assert_frame_equal(final.held_out.scores, expected.held_out.scores)


def test_a_wider_range_reuses_every_fold(study):
    narrow, wide = (
        heldout.units(Analysis.create(study, Plan(ks=ks))) for ks in ((2, 3), (2, 3, 3, 4))
    )
    assert {unit.name for unit in narrow} < {unit.name for unit in wide}
    assert len({unit.label for unit in wide}) == len(wide) == 20
