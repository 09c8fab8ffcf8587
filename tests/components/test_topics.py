"""The flow's colourings, the Topics tab, and users' names for topics."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.naming import Change
from alto_core.analysis.plan import Plan
from alto_core.analysis.selections import keep_samples
from alto_core.insight.topic_values import match_features
from alto_core.storage import runs
from alto_core.storage.store import Store
from alto_core.storage.worker import drain
from components.panels import flow_colors
from components.panels.compositions import DOT_PLOT, PATH_COMPOSITION
from components.panels.flow import FLOW
from components.panels.topic_bars import TOPIC_BARS, TOPIC_FEATURES
from components.panels.topic_editor import Edit, editor
from components.screen.scene import Scene


@pytest.fixture(scope="module")
def analysis(study):
    return Analysis.create(study, Plan(ks=(1, 2, 3, 4)))


def edited(analysis, **fields):
    now = analysis.key().query("m == 'K3' and k == 1").iloc[0]
    edit = Edit("product", "K3", 1, **{"name": now["name"], "color": now["color"], **fields})
    return replace(analysis, plan=edit.apply(analysis.plan, analysis.key()))


def test_a_search_colours_topics_by_the_taxons_share(analysis):
    drawn = FLOW.draw(Scene(analysis, {"find": "prevotella"})).table()
    columns = (analysis.table.taxonomy["Genus"] == "Prevotella").to_numpy()
    expected = np.vstack([model.beta for model in analysis.models]) @ columns
    np.testing.assert_allclose(drawn["Share of prevotella (%)"], 100 * expected)


def test_a_search_without_a_match_says_so_and_keeps_the_flow(analysis):
    coloring = flow_colors.coloring(Scene(analysis, {"find": "zebra"}))
    assert coloring.by == "topic"
    assert "zebra" in coloring.hint.children


def test_the_only_topic_of_k1_has_the_metadatas_plain_average(analysis):
    def first(**query):
        return flow_colors.coloring(Scene(analysis, query)).by[0]

    assert first(flow_color="column:Week") == pytest.approx(analysis.table.metadata["Week"].mean())
    assert first(flow_color="column:<b>Arm</b>", flow_level="placebo") == pytest.approx(100 / 3)
    assert first(flow_color="column:Subject", flow_level="gone") == pytest.approx(100 / 15)


def test_a_new_selection_colours_the_flow_until_the_user_chooses_otherwise(analysis):
    id = keep_samples(analysis, [5])
    query = {"samples": id, "flow_color": "coherence"}
    shares = flow_colors.coloring(Scene(analysis, query)).by
    np.testing.assert_allclose(shares[-4:], 100 * analysis.models[-1].gamma[5])
    assert flow_colors.coloring(Scene(analysis, query | {"flow_seen": id})).by == "coherence"
    assert flow_colors.coloring(Scene(analysis, {"flow_color": "samples"})).by == "topic"


@pytest.mark.parametrize("card", [TOPIC_FEATURES, DOT_PLOT, PATH_COMPOSITION], ids=lambda c: c.id)
def test_the_topics_tab_groups_by_rank(analysis, card):
    table = card.draw(Scene(analysis, {"rank": "Genus"})).table()
    assert table["feature"].nunique() == 5
    np.testing.assert_allclose(table.groupby(["m", "k"])["share"].sum(), 1)


def test_a_ribbons_two_ends_are_compared_on_the_same_features(analysis):
    table = TOPIC_BARS.draw(
        Scene(analysis, {"model": "K3", "topic": "2", "versus": "K2/1"})
    ).table()
    shares = table.pivot(index="feature", columns="m", values="share")
    gaps = np.abs(analysis.model("K2").beta[0] - analysis.model("K3").beta[1])
    np.testing.assert_allclose(np.sort((shares["K2"] - shares["K3"]).abs()), np.sort(gaps)[-14:])


def test_only_what_the_user_changed_is_saved(analysis):
    plan = edited(analysis, name="  My   type ").plan
    assert (plan.topic_names, plan.topic_colors) == ({"K3/1": "My type"}, {})
    assert edited(analysis).plan == analysis.plan


def test_a_name_and_colour_spread_along_the_path_and_can_be_reset(analysis):
    named = edited(analysis, name="Mine", color="#aa3366", name_path="on", color_path="on")
    key = named.key()
    on_path = key["path"] == key.query("m == 'K3' and k == 1")["path"].item()
    assert on_path.sum() > 1
    assert (key["name"] == "Mine").tolist() == on_path.tolist()
    assert set(key[on_path].groupby("m")["color"].agg(lambda c: (c == "#aa3366").sum())) == {1}
    assert len(edited(named, button="reset").plan.topic_names) == on_path.sum() - 1
    assert edited(named, button="reset-path").plan == analysis.plan


@pytest.mark.parametrize("fields", [{"name": "Mine", "name_path": "on"}, {"button": "reset-path"}])
def test_a_path_keeps_the_users_other_names_unless_they_insist(analysis, fields):
    key = analysis.key()
    path = key[key["path"] == key.query("m == 'K3' and k == 1")["path"].item()]
    other = f"K4/{path['k'].iloc[-1]}"
    before = replace(analysis.plan, topic_names={"K3/1": "Old", other: "Precious"})
    edit = Edit("product", "K3", 1, color=path.query("m == 'K3'")["color"].iloc[0], **fields)
    names = edit.apply(before, key).topic_names
    assert (names.get("K3/1"), names[other]) == (fields.get("name"), "Precious")
    assert edit.apply(before, key, spare=False).topic_names.get(other) == fields.get("name")


def test_undoing_restores_all_but_what_has_been_changed_since(analysis):
    before = edited(analysis, name="Old").plan
    after = replace(before, topic_names={"K3/1": "New", "K2/1": "New"})
    after = replace(after, topic_colors={"K3/1": "#aa3366"})
    undo = Change.between(after, before)
    assert undo.apply(after) == before
    later = replace(after, topic_names=after.topic_names | {"K2/1": "Later"})
    assert undo.apply(later).topic_names == {"K3/1": "Old", "K2/1": "Later"}
    assert Change({"K3/1": ("New", "x" * 99)}, {}).apply(after).topic_names["K3/1"] == "x" * 80


@pytest.mark.parametrize("fields", [{"color": "red", "color_path": "on"}, {"name": "x" * 81}])
def test_a_bad_name_or_colour_is_refused(analysis, fields):
    with pytest.raises(alto.InputError, match=r"colour is written|Shorten"):
        edited(analysis, **fields)


def test_a_reader_is_offered_no_editor(analysis):
    assert editor(Scene(analysis, {"topic": "1"}))
    assert not editor(Scene(analysis, {"topic": "1"}, editable=False))


def test_names_survive_a_restart_another_method_and_a_wider_range(store, study, add_analysis):
    record = add_analysis(store, study, ks=(2, 3))
    before = edited(store.open(record), name="Mine", color="#aa3366")
    record = store.change_plan(record.id, lambda _: before.plan)
    runs.run(store, record, record.source, replace(record.plan, ks=(1, 2, 3, 4, 5)))
    drain(store, "fit")
    again = Store(store.root)
    after = again.open(again.record(record.id))
    assert len(after.models) == 5
    np.testing.assert_array_equal(after.model("K3").beta, before.model("K3").beta)
    for method in ("product", "transport", "exact"):
        mine = after.key(method).query("name == 'Mine'")
        assert mine[["m", "k", "color"]].to_numpy().tolist() == [["K3", 1, "#aa3366"]]


@pytest.mark.parametrize("typed", ["L. crispatus", "l.crispatus", "L. crisp…", "L. crispatus, …"])
def test_find_takes_names_as_the_charts_shorten_them(study, typed):
    names = ["Lactobacillus crispatus", "Lactobacillus iners", "Bacillus crispatus", "a(b"]
    table = alto.CountTable(study.counts[:, :4], study.samples, pd.Index(names))
    assert match_features(table, typed).tolist() == [0]
    assert match_features(table, "a(").tolist() == [3]


def test_the_bars_hint_tells_of_scales_and_tells_only_the_owner_of_naming(analysis):
    hints = [TOPIC_FEATURES.draw(Scene(analysis, {}, editable=can)).hint for can in (True, False)]
    assert ["own scale" in hint for hint in hints] == [True, True]
    assert ["to name it" in hint for hint in hints] == [True, False]
