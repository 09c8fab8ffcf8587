"""A type of model is described in one place, and nothing else asks for it by name."""

import re
from pathlib import Path

import numpy as np
import pytest

import alto_core as alto
from alto_core.models.model_types import MODEL_TYPES
from alto_core.models.settings import LOSSES, MODELS, FitSettings

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("kind", MODEL_TYPES)
def test_each_type_is_chosen_by_its_settings_and_finds_plain_topics(kind):
    settings = {"model": kind.model, "loss": kind.loss}
    assert type(FitSettings(**settings).model_type) is kind
    counts = np.array([[90, 10, 0, 0], [45, 5, 0, 0], [0, 0, 20, 80], [0, 0, 10, 40]])
    (model,) = alto.fit_models(counts, 2, **settings)
    topics = sorted(model.beta.tolist(), reverse=True)
    np.testing.assert_allclose(topics, [[0.9, 0.1, 0, 0], [0, 0, 0.2, 0.8]], atol=0.01)
    np.testing.assert_allclose(alto.project(model, counts), model.gamma, atol=0.01)


def test_no_code_branches_on_the_name_of_a_model_or_loss():
    branch = re.compile(rf"""[=!]==? ["']({"|".join(MODELS + LOSSES)})["']""")
    sources = [*ROOT.glob("alto_core/**/*.py"), *ROOT.glob("components/**/*.py")]
    assert [path.name for path in sources if branch.search(path.read_text("utf-8"))] == []
