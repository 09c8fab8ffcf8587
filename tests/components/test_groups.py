"""The question under Groups, and its answer."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from click.testing import CliRunner

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.answers import whole_answer
from alto_core.analysis.findings import result_tables
from alto_core.analysis.methods_statistics import question_paragraph
from alto_core.analysis.plan import Plan
from alto_core.analysis.question import Question
from components.cli.main import main
from components.factory import create_app
from components.screen.scene import Scene
from components.server.settings import Settings
from components.tabs import CARDS


def scene_of(table, k):
    return Scene(Analysis.create(table, Plan(ks=(k,))), {})


def finding(scene):
    return CARDS["question"].draw(scene).hint[0].children


def test_the_chart_opens_on_the_studys_question_and_never_on_what_topics_follow(study):
    leading = alto.fit_models(study, ks=[3])[0].gamma.argmax(axis=1)
    columns = {"Run": leading, "shelf": [*"ab"] * 30, "habitat": np.take([*"xyz"], leading)}
    frame = pd.DataFrame(columns, study.samples)
    scene = scene_of(replace(study, metadata=frame), 3)
    assert "No clear evidence that the mix of topics differs with shelf" in finding(scene)
    assert "differed with shelf" in question_paragraph(scene.analysis, "K3")
    asked = frame.rename(columns={"shelf": "Carrier status", "habitat": "Outcome"})
    scene = scene_of(replace(study, metadata=asked), 3)
    assert "differs with Outcome" in finding(scene)


def test_among_ten_meaningless_columns_the_opening_one_is_seldom_a_finding(study):
    analysis, found = Analysis.create(replace(study, metadata=None), Plan(ks=(3,))), 0
    for seed in range(40):
        frame = pd.DataFrame(np.random.default_rng(seed).choice([*"ab"], (60, 10)), study.samples)
        table = replace(study, metadata=frame.add_prefix("c"))
        found += whole_answer(replace(analysis, table=table), "K3").p <= 0.05
    # 5% of 40 is 2, and the best of ten columns would give 16.
    assert found <= 5


@pytest.fixture(scope="module")
def analysis(study):
    metadata = study.metadata.assign(Sex=np.repeat([*"fm" * 8][:15], 4))
    return Analysis.create(replace(study, metadata=metadata), Plan(ks=(1, 2, 3)))


ASKED = {
    "model": "K3",
    "group_by": "Main community",
    "adjust": '["Week"]',
    "among": '{"Sex":["f"]}',
}
KEYWORDS = {"adjust": ["Week"], "where": {"Sex": ["f"]}}


def test_the_cards_show_the_numbers_that_python_gives(analysis):
    scene, study = Scene(analysis, ASKED), (analysis.table, analysis.model("K3"))
    whole = alto.composition_test(*study, "Main community", **KEYWORDS)
    assert CARDS["question"].draw(scene).table()["p"].item() == whole.p
    assert "Main community, adjusted for Week, among samples with Sex f" in finding(scene)
    tests = alto.associations(*study, columns=["Main community"], **KEYWORDS).sort_values("k")
    marks = CARDS["effects"].draw(scene).figure.data[0]
    np.testing.assert_allclose(marks.x, tests["effect"])
    np.testing.assert_allclose(marks.x + marks.error_x.array, tests["high"])
    assert CARDS["group-shares"].draw(scene).table()["n"].max() <= 8


@pytest.mark.parametrize(
    ("text", "rows", "words"),
    [
        ("10..39", slice(20, 50), "from 10 to 39"),
        ("..29.5", slice(0, 40), "≤ 29.5"),
        ("-5..", slice(5, 60), "≥ -5"),
    ],
)
def test_a_range_chooses_the_samples_between_its_ends(analysis, text, rows, words):
    inside = np.isin(np.arange(60), np.arange(60)[rows])
    frame = analysis.table.metadata.assign(
        Day=np.arange(-10, 50), Inside=np.where(inside, "y", "n")
    )
    table, model = replace(analysis.table, metadata=frame), analysis.model("K3")
    expected = alto.composition_test(table, model, "Sex", where={"Inside": "y"})
    assert alto.composition_test(table, model, "Sex", where={"Day": text}) == expected
    query = {"model": "K3", "group_by": "Sex", "among": json.dumps({"Day": [text]})}
    scene = Scene(replace(analysis, table=table), query)
    assert f"among samples with Day {words} " in finding(scene)
    assert CARDS["question"].draw(scene).table()["p"].item() == expected.p
    assert "range-ends" in str(CARDS["question"].controls(scene))
    with pytest.raises(alto.InputError, match="No sample meets"):
        alto.composition_test(table, model, "Sex", where={"Day": "60..70"})


def test_an_unadjusted_effect_is_the_gap_between_the_means_beside_it(analysis):
    scene = Scene(analysis, {"model": "K3", "group_by": "Sex", "topic": "2"})
    female, male = CARDS["group-shares"].draw(scene).figure.data[1].x
    assert CARDS["effects"].draw(scene).figure.data[0].x[1] == pytest.approx(100 * (male - female))


def test_the_flow_is_coloured_by_each_models_own_answer(analysis):
    query = {"group_by": "Sex", "adjust": '["Week"]', "flow_color": "effect"}
    flow = CARDS["flow"].draw(Scene(analysis, query)).table()
    for name in ("K2", "K3"):
        tests = CARDS["effects"].draw(Scene(analysis, query | {"model": name})).table()
        own = flow[flow["m"] == name]
        np.testing.assert_allclose(own["Effect (points)"], tests["effect"])
        np.testing.assert_allclose(own[["low", "high", "q"]], tests[["low", "high", "q"]])
    drawing = CARDS["flow"].draw(Scene(analysis, query | {"group_by": "Main community"}))
    assert "at K = 2–3." in drawing.hint
    go.Figure(json.loads(drawing.figure.to_json()))


@pytest.mark.parametrize(
    "stale", [{"adjust": "["}, {"adjust": '["Gone", "Subject"]'}, {"among": '{"Sex":["x"],"y":[]}'}]
)
def test_an_outdated_link_asks_what_it_still_can(analysis, stale):
    query = {"model": "K3", "group_by": "Sex"}
    assert finding(Scene(analysis, query | stale)) == finding(Scene(analysis, query))


def test_exports_follow_the_question_on_screen(analysis, store, add_analysis, tmp_path):
    record = add_analysis(store, analysis.table, ks=(2, 3))
    client = create_app(Settings(data_dir=str(store.root))).server.test_client()
    path = tmp_path / "asked.alto"
    with client.get(f"/api/analyses/{record.id}/analysis.alto", query_string=ASKED) as response:
        path.write_bytes(response.data)
    saved = alto.open_analysis(path)
    assert saved.plan.question == Question("Main community", ("Week",), {"Sex": ("f",)})
    tables, scene = dict(result_tables(saved)), Scene(analysis, ASKED)
    assert finding(Scene(saved, {"model": "K3"})) == finding(scene)
    for name, card in {"effects.csv": "effects", "composition_test.csv": "question"}.items():
        exported = tables[name].query("m == 'K3'")
        np.testing.assert_allclose(exported["p"], CARDS[card].draw(scene).table()["p"])
        assert set(exported["adjusted_for"] + " " + exported["among"]) == {"Week Sex=f"}

    def export(*options):
        return CliRunner().invoke(main, ["export", str(path), f"--out={tmp_path}/out", *options])

    assert "Question: Main community, adjusted for Week" in export().output
    assert "Question: Sex\n" in export("--test=Sex").output
    assert "no column 'Gone'" in export("--adjust=Gone").output


def test_two_peoples_body_sites_are_described_but_not_tested(shared):
    files = ["qza/moving-pictures-table.qza", "qiime2-metadata/moving-pictures.tsv"]
    scene = scene_of(alto.read_counts([shared / "tables" / file for file in files]), 3)
    assert finding(scene).startswith("Too few subjects differ in body-site")
    found = CARDS["associations"].draw(scene).table()
    assert {"gut vs the rest", "tongue vs the rest"} <= set(found["contrast"][:3])
    assert found["q"].isna().all()


@pytest.mark.slow
def test_each_topic_of_global_patterns_is_named_with_a_habitat_that_has_it(shared):
    scene = scene_of(alto.read_counts(shared / "tables/phyloseq/GlobalPatterns.RData"), 8)
    assert finding(scene).startswith("The mix of topics differs with SampleType")
    found = CARDS["associations"].draw(scene).table()
    assert set(found["column"]) == {"SampleType"}
    assert (found["effect"] > 25).all()
