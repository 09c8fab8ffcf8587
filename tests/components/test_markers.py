"""Markers and gene sets in the cards, the command line, the saved file and the report."""

import json
from dataclasses import replace
from unittest.mock import Mock

import pandas as pd
import plotly.graph_objects as go
import pytest
from click.testing import CliRunner
from plotly.io.json import to_json_plotly

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.findings import FINDINGS, result_tables
from alto_core.analysis.methods_markers import markers_paragraph
from alto_core.analysis.plan import Plan
from alto_core.analysis.task import Pending, kind_named
from alto_core.analysis.tasks import crossvalidation
from alto_core.analysis.tasks.markers import enrichment_task, marker_task
from alto_core.insight.markers import is_marker
from alto_core.models.settings import FitSettings
from alto_core.readers.gene_sets import set_table
from alto_core.readers.objects import as_table
from components import report_contents
from components.cli.main import main
from components.panels.gene_sets import GENE_SETS
from components.panels.markers import MARKERS
from components.screen.scene import Scene
from tests.genes import SETS, cells, write_gmt


@pytest.fixture(scope="module")
def analysis():
    plan = Plan(ks=(1, 2, 3), fit=FitSettings(starts=1), subject="Donor", attached={"sets": "Mine"})
    made = Analysis.create(cells(donors=12)[0], plan)
    return replace(made, attached={"sets": set_table(SETS)})


@pytest.mark.parametrize("card", [MARKERS, GENE_SETS], ids=["markers", "sets"])
@pytest.mark.parametrize("topic", ["", "1", "2", "3"])
def test_the_cards_draw_valid_figures_in_which_names_stay_text(analysis, card, topic):
    drawing = card.draw(Scene(analysis, {"model": "K3", "topic": topic, "width": "380"}, "live"))
    drawn = json.loads(to_json_plotly(drawing.figure))
    go.Figure(drawn)
    assert "<b>x</b>" not in json.dumps(drawn)
    assert set(drawing.table()["k"]) == {1, 2, 3}


def test_a_search_puts_whole_names_first(analysis):
    def listed(typed):
        scene = Scene(analysis, {"model": "K3", "marker_search": typed}, "live")
        return to_json_plotly(MARKERS.draw(scene).content)

    assert listed("gene20").index('"Gene20"') < listed("gene20").index('"Gene201"')
    assert '"Gene7"' in listed("ensg00000000007, .*")
    assert "No gene" in listed(".*")


def test_other_tables_have_no_markers(study):
    taxa = Analysis.create(study, Plan(ks=(2,)))
    assert not MARKERS.suits(Scene(taxa, {}))
    assert markers_paragraph(taxa, "K2") == ""


def test_markers_do_not_queue_behind_the_held_out_scores(analysis):
    for task in (marker_task(analysis, "K3"), enrichment_task(analysis, "K3")):
        assert kind_named(task.kind).queue != crossvalidation.KIND.queue


def test_other_subjects_or_sets_give_other_tasks(analysis):
    independent = replace(analysis, plan=replace(analysis.plan, subject=""))
    assert marker_task(independent, "K3") != marker_task(analysis, "K3")
    fewer = replace(analysis, attached={"sets": set_table({"Third": SETS["Third"]})})
    assert enrichment_task(fewer, "K3") != enrichment_task(analysis, "K3")
    assert "one Donor at a time" in markers_paragraph(analysis, "K3")


def test_gene_sets_go_from_the_command_line_to_the_file_the_tables_and_the_report(
    analysis, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    # The held-out scores and the report's other cards have their own tests.
    monkeypatch.setattr(crossvalidation, "held_out", Mock(side_effect=Pending([])))
    only = [finding for finding in FINDINGS if MARKERS.id in finding.cards]
    monkeypatch.setattr(report_contents, "FINDINGS", only)
    alto.save_analysis(analysis.models, "plain.alto", table=analysis.table)
    write_gmt(tmp_path / "pathways.gmt")
    for command in (
        "fit plain.alto --k 1-3 --starts 1 --gene-sets pathways.gmt --subject Donor --out c.alto",
        "export c.alto --out tables",
        "report c.alto --include gene-sets --model 3",
    ):
        result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
    found = alto.markers(analysis.table, analysis.models[2], subject="Donor")
    exported = pd.read_csv("tables/markers_K3.csv")
    assert exported["q"].tolist() == pytest.approx(found["q"][found["q"] <= 0.05].tolist())
    expected = alto.enrich(found, SETS).query("q <= 0.05").reset_index(drop=True)
    assert len(expected) == 3
    saved = dict(result_tables(alto.open_analysis("c.alto")))["enrichment_K3.csv"]
    pd.testing.assert_frame_equal(saved, expected)
    assert "'=First" in (tmp_path / "tables/enrichment_K3.csv").read_text()
    page = (tmp_path / "c.html").read_text(encoding="utf-8")
    for words in ("<h2>Markers", "<h2>Gene sets", "4 sets of “pathways”"):
        assert words in page


def test_the_list_tells_markers_from_other_genes(analysis):
    found = MARKERS.draw(Scene(analysis, {"model": "K3", "topic": "1"}, "live")).table()
    found = found[found["k"] == 1]
    for rows, bold in ((found[is_marker(found)], 1), (found[~is_marker(found)], 0)):
        view = {"model": "K3", "topic": "1", "marker_search": rows["id"].iloc[0]}
        listed = to_json_plotly(MARKERS.draw(Scene(analysis, view, "live")).content)
        assert listed.count('"Strong"') == bold


def test_a_topic_of_few_samples_is_said_to_limit_the_tests(analysis):
    def hint(made):
        return str(MARKERS.draw(Scene(made, {"model": "K3", "topic": "1"}, "live")).hint)

    table = analysis.table
    table = as_table(pd.DataFrame(table.counts[:24].toarray(), columns=table.features))
    small = Analysis.create(table, Plan(ks=(3,), fit=FitSettings(starts=1)))
    assert f"about {small.model('K3').gamma[:, 0].sum():.0f} samples" in hint(small)
    assert "may miss" not in hint(analysis)
