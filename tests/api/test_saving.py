import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.methods import methods_paragraph
from alto_core.tables.preparation import Preparation
from tests.servers import ROOT


@pytest.fixture(scope="module")
def models(study):
    return alto.fit_models(study, [1, 2, 3])


def saved(folder, models, table, **more):
    alto.save_analysis(models, folder / "gut.alto", table=table, **more)
    return alto.open_analysis(folder / "gut.alto")


@pytest.mark.parametrize("settings", [{"seed": 5, "gamma_prior": 0.3}, {"model": "nmf"}])
def test_saved_models_are_those_that_their_plan_fits(study, tmp_path, settings):
    counts = np.pad(study.counts.toarray(), ((1, 0), (1, 0)))
    models = alto.fit_models(counts, [3, 2, 3], **settings)
    analysis = saved(tmp_path, models, counts)
    assert (analysis.plan.name, analysis.plan.ks, analysis.plan.imported) == ("gut", (2, 3, 3), ())
    again = Analysis.create(analysis.source, analysis.plan)
    for model in models:
        np.testing.assert_array_equal(analysis.model(model.name).gamma, model.gamma[1:])
        np.testing.assert_array_equal(again.model(model.name).beta, model.beta[:, counts.any(0)])


def test_models_from_elsewhere_are_matched_by_name_and_not_called_altos(study, models, tmp_path):
    _, two, three = models
    foreign = [
        alto.TopicModel("K3", three.gamma[::-1], three.beta, study.samples[::-1], study.features),
        alto.TopicModel("K2", two.gamma[::-1], two.beta, study.samples[::-1], study.features),
    ]
    analysis = saved(tmp_path, foreign, study)
    assert analysis.plan.imported == ("K2", "K3")
    np.testing.assert_array_equal(analysis.model("K3").gamma, three.gamma)
    assert "seed" not in methods_paragraph(analysis)


def test_models_of_mixed_settings_are_saved_as_imported(study, models, tmp_path):
    mixed = [*models, *alto.fit_models(study, 4, seed=1)]
    assert saved(tmp_path, mixed, study).plan.imported == ("K1", "K2", "K3", "K4")


def test_an_opened_analysis_is_saved_again_with_its_metadata(study, models, tmp_path):
    analysis = saved(tmp_path, saved(tmp_path, models, study), None, name="Second")
    assert analysis.plan.name == "Second"
    pd.testing.assert_series_equal(analysis.table.metadata["Week"], study.metadata["Week"])


def test_the_methods_text_gives_the_filters_that_were_applied_in_python(study, tmp_path):
    table = alto.prepare(alto.prepare(study, min_prevalence=0.05), top=np.int64(10), depth=1e3)
    table = alto.prepare(table, min_depth=np.float32(5))
    analysis = saved(tmp_path, alto.fit_models(table, 2), table)
    noun = table.feature_noun
    words = (
        f"Before fitting, we removed {noun} found in under 5% of samples, kept the 10 most "
        f"abundant {noun}, scaled each sample's proportions to 1,000 whole counts, removed any "
        f"{noun} that then had none"
    )
    assert words in methods_paragraph(analysis)
    narrower = replace(analysis.plan, preparation=Preparation(top=5))
    text = methods_paragraph(Analysis.create(analysis.source, narrower))
    assert f"{words}, removed samples with a total under 5 and kept the 5 most abundant" in text


def test_an_unknown_model_is_refused_with_the_names_of_the_others(study, models, tmp_path):
    with pytest.raises(alto.InputError, match="Choose from K1, K2, K3"):
        saved(tmp_path, models, study).model("K9")


def test_reading_a_saved_analysis_as_a_table_points_to_open_analysis(study, models, tmp_path):
    saved(tmp_path, models, study)
    with pytest.raises(alto.InputError, match="open_analysis"):
        alto.read_counts(tmp_path / "gut.alto")


def test_mistakes_write_nothing(study, models, tmp_path):
    for file, table, words in [
        ("a.alto", None, "table=table"),
        ("a.alto", replace(study, counts=study.counts * 2), "other counts"),
        ("a.alto", alto.prepare(study, top=10), "after any filters"),
        ("counts.csv", study, "ends in .alto"),
        ("missing/a.alto", study, "Cannot write"),
    ]:
        with pytest.raises(alto.InputError, match=words):
            alto.save_analysis(models, tmp_path / file, table=table)
    assert list(tmp_path.iterdir()) == []


def test_the_version_is_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert alto.__version__ == project["version"]
