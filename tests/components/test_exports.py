"""What leaves the dashboard: tables, the report, the methods paragraph and saved charts."""

import io
import re
import zipfile
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.archive import open_analysis
from alto_core.analysis.findings import result_tables
from alto_core.analysis.methods import methods_paragraph
from alto_core.analysis.methods_results import map_paragraph, stability_paragraph
from alto_core.analysis.methods_statistics import associations_paragraph
from alto_core.analysis.plan import Plan
from alto_core.analysis.tasks import crossvalidation, stability
from alto_core.maps.embedding import embed
from alto_core.maps.settings import MapSettings
from alto_core.storage import sharing
from alto_core.tables.preparation import Preparation
from components.factory import create_app
from components.report import report
from components.screen.scene import Scene
from components.server.settings import Settings
from components.tabs import CARDS
from tests.reports import cards_of, report_text

LONG = "Megasphaera 1, Lachnospiraceae BVAB1 and other anaerobes"


@pytest.fixture
def analysis(study):
    return Analysis.create(study, Plan(ks=(1, 2, 3, 4, 5), topic_names={"K3/2": LONG}))


@pytest.fixture
def waiting(analysis):
    """Only the models are ready, as just after a run in the dashboard."""
    analysis.need(analysis.model_tasks)
    return replace(analysis, deferred=True)


@pytest.fixture
def client(store):
    return create_app(Settings(data_dir=str(store.root))).server.test_client()


def test_all_tables_hold_the_findings_and_start_no_refits(analysis):
    tables, model = dict(result_tables(analysis)), analysis.model("K3")
    tests = tables["associations.csv"].query("m == 'K3'")
    np.testing.assert_array_equal(tests["q"], alto.associations(analysis.table, model)["q"])
    assert tables["switching.csv"].groupby("m").size().tolist() == [1, 3, 6, 10]
    assert tables["perplexity.csv"]["n_topics"].tolist() == [1, 2, 3, 4, 5, 6]
    places = tables["map.csv"].set_index("sample").loc[analysis.table.samples]
    np.testing.assert_allclose(places, alto.embed(analysis.table).coordinates)
    assert not {"stability.csv", "not_ready.csv"} & set(tables)
    assert not [name for name in analysis.results if name.startswith(("refit", "stability"))]


@pytest.mark.slow
def test_stability_is_exported_once_it_exists(analysis):
    found = stability.stability(analysis)
    assert dict(result_tables(analysis))["stability.csv"].equals(found.topics)


def test_tables_that_are_not_computed_yet_are_listed(waiting):
    assert dict(result_tables(waiting))["not_ready.csv"]["file"].tolist() == ["perplexity.csv"]


@pytest.mark.parametrize("card", ["structure", "top-samples"])
def test_tables_of_memberships_name_their_model_and_topics(analysis, card):
    table = CARDS[card].draw(Scene(analysis, {"model": "K3"})).table().set_index("sample")
    assert set(table["m"]) == {"K3"}
    shares = table.loc[analysis.table.samples, f"Topic 2: {LONG}"]
    np.testing.assert_array_equal(shares, analysis.model("K3").gamma[:, 1])


@pytest.mark.parametrize("topic", ["", "2"])
@pytest.mark.parametrize("card", ["group-shares", "time-courses"])
def test_tables_of_groups_name_their_model_and_topics(analysis, card, topic):
    table = CARDS[card].draw(Scene(analysis, {"model": "K3", "topic": topic})).table()
    assert set(table["m"]) == {"K3"}
    assert set(table.query("k == 2")["name"]) == {LONG}


def test_exports_follow_the_grouping_of_visits_on_screen(client, store, study, add_analysis):
    url = f"/api/analyses/{add_analysis(store, study, [3]).id}/{{}}?course_split=none"
    tables = client.get(url.format("tables.zip"), buffered=True).data
    with zipfile.ZipFile(io.BytesIO(tables)) as archive:
        found, visits = (pd.read_csv(archive.open(f"{n}.csv")) for n in ("transitions", "visits"))
    assert (found["count"].sum(), found["group"].count()) == (45, 0)
    assert sorted(visits["time"]) == sorted(study.metadata["Week"])
    page = client.get(url.format("report.html"), buffered=True).text
    assert "We counted 45 transitions" in page
    assert "--visits-by= " in page


def test_the_report_says_what_was_not_ready_and_falls_back_to_pca(waiting, client):
    page = report(Scene(waiting, {"map": "umap", "sample": waiting.table.samples[0]}))
    cards = {id: drawn[0] for id, drawn in cards_of(page, "K3").items()}
    assert cards["sample-map"]["traces"]
    assert cards["sample-map"]["hint"].startswith("The chosen view was not computed yet")
    assert "not computed yet" in cards["k-perplexity"]["body"]
    for card in (
        "k-gains",
        "k-perplexity",
        "question",
        "effects",
        "associations",
        "time-courses",
        "dot-plot",
        "switching",
    ):
        assert card in cards
    assert not [card for card in cards.values() if re.search("<button|Click", card["hint"])]
    assert "Choose a larger K" in cards_of(page, "K1")["switching"][0]["body"]


def test_a_report_without_metadata_has_no_groups(study, client):
    bare = Analysis.create(replace(study, metadata=None), Plan(ks=(2,)))
    assert "<h2>Question" not in report(Scene(bare, {}))
    assert associations_paragraph(bare, "K2") == ""


def models_of(analysis):
    tasks = analysis.model_tasks
    return dict(zip((task.name for task in tasks), analysis.need(tasks), strict=True))


def test_the_methods_say_how_k_was_chosen_and_which_is_reported(analysis):
    assert "cross-validation" not in methods_paragraph(
        replace(analysis, results=models_of(analysis)), "K3"
    )
    crossvalidation.choice(analysis)
    words = methods_paragraph(analysis, "K4")
    for part in (
        "same Subject held out together",
        "This gave K = 3",
        "reported for K = 4 [say",
    ):
        assert part in words
    assert "reported for K = 3." in methods_paragraph(analysis, "K3")


def test_the_methods_describe_tests_only_when_asked_and_only_those_that_ran(analysis):
    assert not any(word in methods_paragraph(analysis, "K4") for word in ("regress", "Benjamini"))
    words = associations_paragraph(analysis, "K4")
    assert "15 subjects, identified by Subject" in methods_paragraph(analysis, "K4")
    assert "Week, the regression had an intercept for each subject" in words
    assert "independent." not in words
    alone = replace(analysis, plan=replace(analysis.plan, subject=""))
    assert "subject" not in associations_paragraph(alone, "K4")
    three = replace(analysis, plan=replace(analysis.plan, subject="<b>Arm</b>"))
    tested, untested = associations_paragraph(three, "K4").split("Too few subjects")
    assert "Subject" not in tested
    assert untested.startswith(" differed in Subject for a test.")


def test_the_map_and_stability_are_described_as_they_were_made(study):
    analysis = Analysis.create(study, Plan(ks=(2, 3)))
    model, settings = analysis.model("K3"), MapSettings("tsne", transform="clr")
    words = map_paragraph(settings, embed(study, "tsne", transform="clr"), None)
    assert words.startswith("Samples were mapped by t-SNE of their counts, after the CLR transform")
    assert "19.7" in words  # The perplexity that 60 samples allow.
    words = map_paragraph(MapSettings(), embed(model), model)
    assert "memberships at K = 3, after the Hellinger transform (components = 3)." in words
    assert stability_paragraph(analysis) == ""
    stability.stability(analysis)
    assert "10 random halves of the subjects (Subject)" in stability_paragraph(analysis)


def test_a_k_that_was_not_suggested_is_not_passed_off_as_chosen(study):
    scene = Scene(Analysis.create(study, Plan(ks=(1, 2))), {})
    assert "K = 3, which was not fitted" in str(CARDS["k-verdict"].draw(scene).content)
    words = methods_paragraph(scene.analysis, scene.model.name)
    assert "This gave K = 3." in words
    assert "reported for K = 2 [say why you chose it]" in words
    assert "say why" not in report_text(report(scene))


@pytest.mark.parametrize("card", ["structure", "sample-map", "group-shares", "time-courses"])
def test_a_saved_chart_has_its_legend_in_full(client, store, study, add_analysis, card):
    record = add_analysis(store, study, [3], topic_names={"K3/2": LONG})
    url = f"/api/analyses/{record.id}/cards/{card}.json?chart_width="
    assert f"2 · {LONG}" in [trace.get("name") for trace in client.get(url + "900").json["data"]]
    shown = CARDS[card].draw(Scene(store.open(store.record(record.id)), {"width": "400"})).figure
    assert f"2 · {LONG}" not in [trace.name for trace in shown.data]
    assert client.get(url + "0").status_code == 400


@pytest.mark.parametrize("color", ["topic", "coherence"])
def test_a_one_column_flow_names_its_topics_in_full_below_it(store, study, add_analysis, color):
    analysis = store.open(add_analysis(store, study, [2, 3], topic_names={"K3/2": LONG}))
    scene = Scene(analysis, {"model": "K3", "flow_color": color}, chart_width=336)
    drawing = CARDS["flow"].draw(scene)
    labels = {note.text for note in drawing.figure.layout.annotations}
    assert {"1", "2", "3"} <= labels
    assert not any("…" in label for label in labels)
    assert f"2 · {LONG}" in [entry.label for entry in drawing.caption.legend]


def test_a_saved_chart_is_drawn_for_its_own_width(client, store, study, add_analysis):
    url = f"/api/analyses/{add_analysis(store, study, [3]).id}/cards/topic-bars.json?chart_width="
    ends = [client.get(url + w).json["layout"]["xaxis"]["range"][1] for w in ("300", "900")]
    assert np.ceil(ends).tolist() == [1, 3]


def test_a_visitors_file_names_no_filtered_sample_and_can_be_run_again(
    client, store, study, add_analysis, tmp_path
):
    arms = study.metadata["<b>Arm</b>"].replace("=1+1", "withdrawn").astype("category")
    study = replace(study, metadata=study.metadata.assign(**{"<b>Arm</b>": arms}))
    steps = Preparation(
        keep={"<b>Arm</b>": "placebo"}, exclude="Sneathia", rank="Genus", min_depth=550, depth=300
    )
    record = sharing.share(store, add_analysis(store, study, [2], preparation=steps).id)
    with client.get(f"/api/analyses/{record.share}/analysis.alto") as reply:
        (tmp_path / "a.alto").write_bytes(reply.data)
        with zipfile.ZipFile(BytesIO(reply.data)) as archive:
            held = b"".join(map(archive.read, archive.namelist()))
    opened = open_analysis(tmp_path / "a.alto")
    assert opened.table.notes == ()
    assert b"withdrawn" not in held
    again = Analysis.create(opened.source, opened.plan).table
    assert again.features.equals(opened.table.features)
    np.testing.assert_array_equal(again.counts.toarray(), opened.table.counts.toarray())
