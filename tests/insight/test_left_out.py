"""Where left-out features carry much of a sample, shares are still of the whole of it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import alto_core as alto
from alto_core.alignment.settings import METHODS
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.findings import result_tables, write_tables
from alto_core.analysis.plan import Plan
from alto_core.figures.flow_geometry import place_ribbons, place_topics
from alto_core.insight.association import effects_across_k
from alto_core.insight.misfit import misfit, worst_fitted
from alto_core.insight.samples import dominant_topics, top_samples
from alto_core.insight.study_design import study_design
from alto_core.readers.objects import as_table
from alto_core.tables.preparation import Preparation
from components.screen.scene import Scene
from components.tabs import CARDS

STEPS = Preparation(exclude=("Major",))


@pytest.fixture(scope="module")
def table():
    """Both groups have the same 0.5% of Skin. In group A, it is nearly all that is not Major."""
    is_a = np.arange(60) < 30
    other = np.where(is_a, 2, 3000)
    rates = np.column_stack([9950 - 2 * other, np.full((60, 2), 25), other, other])
    counts = np.random.default_rng(0).poisson(rates)
    table = as_table(pd.DataFrame(counts, columns=["Major", "Skin a", "Skin b", "Gut a", "Gut b"]))
    groups = pd.DataFrame({"Group": np.where(is_a, "A", "B")}, table.samples)
    return replace(table, metadata=groups)


@pytest.fixture(scope="module")
def analysis(table):
    return Analysis.create(table, Plan(ks=(1, 2), preparation=STEPS))


def kept(table):
    return 1 - table.counts.toarray()[:, 0] / table.depths


def test_a_trace_that_fills_the_remainder_is_not_a_large_effect(table):
    effects = {}
    for shares_of in ("whole", "rest"):
        rest = alto.prepare(table, STEPS, shares_of=shares_of)
        (model,) = alto.fit_models(rest, 2)
        skin = model.beta[:, 0].argmax() + 1
        effects[shares_of] = abs(alto.associations(rest, model).set_index("k")["effect"][skin])
    assert effects["whole"] < 1 and effects["rest"] > 90


def test_leaving_out_gives_the_same_tests_as_holding(table, analysis):
    (held,), left_out = alto.fit_models(table, 2, hold="Major"), analysis.model("K2")
    pairs = (table, held), (analysis.table, left_out)
    effects = [alto.associations(*pair).query("k <= 2").sort_values("k") for pair in pairs]
    assert_allclose(*(one[["effect", "p"]] for one in effects), rtol=1e-6)
    assert_allclose(*(alto.composition_test(*pair, "Group").explained for pair in pairs))


def test_the_flow_is_coloured_by_the_effects_that_groups_shows(analysis):
    design = study_design(analysis.table)
    across = effects_across_k(design, analysis.models, "Group")[1:]
    tests = alto.associations(analysis.table, analysis.model("K2")).sort_values("k")
    assert_allclose(*(one[["effect", "low", "high", "q"]] for one in (across, tests)), atol=1e-9)


def test_a_sample_with_almost_nothing_left_has_no_dominant_topic_and_no_large_misfit(analysis):
    model, rest = analysis.model("K2"), analysis.table
    assert (dominant_topics(model.shares) == 0).tolist() == [True] * 30 + [False] * 30
    worst = worst_fitted(rest, misfit(rest, model)).set_index("sample")["misfit"]
    assert worst[rest.samples[:30]].abs().max() < 0.002


@pytest.mark.parametrize("method", METHODS)
def test_the_flow_has_shares_of_the_whole_and_still_fills_its_height(table, analysis, method):
    alignment, model = analysis.alignment(method), analysis.model("K2")
    assert_allclose(model.shares.sum(axis=1), kept(table))
    assert_allclose(alignment.topics["prop"], [kept(table).mean(), *model.shares.mean(axis=0)])
    assert_allclose(alignment.weights["document_mass"], model.shares.sum(axis=0), atol=1e-5)
    nodes = place_topics(alignment.topics)
    assert nodes["height"][0] > 0.9
    assert_allclose(place_ribbons(alignment, nodes)["thickness"], nodes["height"][1:])


def test_samples_new_samples_and_exports_have_shares_of_the_whole(table, analysis):
    model = analysis.model("K2")
    assert top_samples(model, model.beta[:, 0].argmax() + 1).iloc[0].max() < 0.7
    assert_allclose(alto.place_samples(model, table).shares, model.shares, atol=1e-3)
    assert_allclose(dict(result_tables(analysis))["shares_K2.csv"]["left_out"], 1 - kept(table))
    hint = CARDS["flow"].draw(Scene(analysis, {})).hint
    assert f"whole sample, of which {1 - kept(table).mean():.0%} was left out" in hint[0]


def test_the_chart_by_group_has_shares_of_the_whole(table, analysis):
    means = CARDS["group-shares"].draw(Scene(analysis, {"model": "K2"})).table()
    expected = [kept(table)[:30].mean(), kept(table)[30:].mean()]
    assert_allclose(means.groupby("group")["mean"].sum(), expected)


def test_a_visit_with_almost_nothing_left_is_a_state_of_its_own(table):
    visits = {"Subject": [f"P{i}" for i in range(30)] * 2, "Week": [1] * 30 + [2] * 30}
    timed = replace(table, metadata=pd.DataFrame(visits, table.samples))
    scene = Scene(Analysis.create(timed, Plan(ks=(1, 2), preparation=STEPS)), {"model": "K2"})
    drawing = CARDS["transitions"].draw(scene)
    assert drawing.table()[["name", "count"]].to_numpy().tolist() == [["Mostly left out", 30]]
    assert "Mostly left out" in drawing.figure.to_json()
    assert CARDS["time-courses"].draw(scene).table()["share"].min() < 0.01


def test_the_exported_tables_can_be_read_back(analysis, tmp_path):
    with (tmp_path / "tables.zip").open("wb") as file:
        write_tables(analysis, file)
    assert [model.name for model in alto.read_models(tmp_path / "tables.zip")] == ["K1", "K2"]


def test_coverage_survives_later_steps(table):
    later = alto.prepare(table, STEPS, min_depth=1000, depth=500)
    assert_allclose(later.coverage, kept(table)[30:])


@pytest.mark.parametrize("is_stored", [True, False])
def test_a_file_has_the_coverage_or_gets_it_from_its_source(table, analysis, tmp_path, is_stored):
    stored = analysis.table if is_stored else replace(analysis.table, kept_shares=None)
    alto.save_analysis(replace(analysis, table=stored), tmp_path / "a.alto")
    assert_allclose(alto.open_analysis(tmp_path / "a.alto").model("K2").coverage, kept(table))


def test_a_data_folder_without_the_coverage_gets_it_from_its_source(table, store, add_analysis):
    record = add_analysis(store, table, (1, 2), preparation=STEPS)
    bare = store.put_table(replace(store.open(record).table, kept_shares=None))
    assert_allclose(store.open(replace(record, table=bare)).model("K2").coverage, kept(table))
