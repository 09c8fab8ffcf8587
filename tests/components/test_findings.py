"""Everything that was done is in the report, the tables and the methods, in every interface."""

import io
import re
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.findings import FINDINGS, methods_text, paragraphs, result_tables
from alto_core.analysis.plan import Plan, TourStep
from alto_core.analysis.shown import Shown
from alto_core.analysis.tasks import cohort, crossvalidation, markers, stability
from alto_core.analysis.tasks.map import layout
from alto_core.analysis.tour import stamped
from alto_core.insight.references import topics_as_references
from alto_core.insight.signatures import CHANNELS
from alto_core.maps.settings import MapSettings
from alto_core.models.imported.read import _EXPORTED
from alto_core.models.settings import FitSettings
from alto_core.readers.gene_sets import set_table
from alto_core.storage import runs
from alto_core.storage.worker import drain
from components import report_contents
from components.cli.main import main
from components.factory import create_app
from components.report import report
from components.screen.scene import Scene
from components.server.settings import Settings
from components.tabs import CARDS
from tests.genes import SETS, cells
from tests.reports import cards_of, report_text

# The cards that no finding lists, and why a report does without them.
NOT_REPORTED = {
    "topic-features": "It is the same chart as topic-bars, with more controls.",
    "top-samples": "It needs a chosen topic, and the structure plot has the same shares.",
    "sample-fit": "It shows a sample's counts, which a report does not give out.",
}
INCLUDE = [f"--include={n}" for n in ("references", "gene-sets", "new-samples", "second-study")]
SIGNATURES = "signatures' activities"


def run(*words, code=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stdout if code == 0 else result.output


@pytest.fixture(scope="module")
def everything():
    """A study of genes on which every kind of result was made."""
    table = cells(donors=12, n=72)[0]
    columns = {"Week": np.arange(72) // 12, "Arm": ["a", "b"] * 36, "Run": ["x", "y", "z"] * 24}
    table = replace(table, metadata=table.metadata.assign(**columns))
    fit = FitSettings(starts=1, hold=("Gene239",), batch="Run")
    analysis = Analysis.create(table, Plan(ks=(2, 3), fit=fit, subject="Donor", time="Week"))
    other = cells(seed=1, n=30)[0]
    attached = {
        "reference": topics_as_references(analysis.models[-1]),
        "sets": set_table(SETS),
        "new": replace(other, samples="later-" + other.samples),
        "second": other,
    }
    plan = replace(analysis.plan, attached={role: f"The {role} table" for role in attached})
    analysis = replace(analysis, plan=plan, attached=attached)
    crossvalidation.held_out(analysis)
    stability.stability(analysis)
    cohort.replication(analysis, None)
    cohort.replication(analysis, "Arm", "a")
    layout(analysis, MapSettings("ppca"))
    return analysis


@pytest.fixture(scope="module")
def saved(everything, tmp_path_factory):
    alto.save_analysis(everything, path := tmp_path_factory.mktemp("findings") / "all.alto")
    return path


def check_covered(analysis, page, files, methods):
    cards, texts = cards_of(page, "K3"), dict(paragraphs(analysis, "K3"))
    for finding in (one for one in FINDINGS if one.name != SIGNATURES):
        for id in finding.cards:
            assert id in cards, id
            assert "not computed yet" not in str(cards[id]), id
        assert files & finding.tables(analysis, Shown()).keys(), finding.name
        words = texts[finding.name].split("\n\n")[0]
        assert words in methods, finding.name
        assert words.replace(" [say why you chose it]", "") in report_text(page), finding.name
    assert [len(cards[id]) for id in ("replication", "references", "sample-map")] == [2, 3, 2]
    models = {name for name in files if name.startswith(("gamma_", "beta_", "."))}
    assert all(map(_EXPORTED.fullmatch, files - models)), "Import must skip the other tables."
    assert {"batch_factors_K3.csv", "enrichment_K3.csv", "map_ppca.csv"} <= files
    for words in ("We held Gene239", "batches given by Run", "Probabilistic PCA", "with Arm a"):
        assert words in methods


def test_every_card_belongs_to_a_finding():
    listed = {id for finding in FINDINGS for id in finding.cards}
    assert CARDS.keys() - listed == NOT_REPORTED.keys(), "Add the new card to a finding."
    assert listed - CARDS.keys() == {"batches"}


@pytest.mark.slow
def test_the_command_line_gives_every_finding(everything, saved, tmp_path):
    run("report", saved, *INCLUDE, "--out", tmp_path / "a.html")
    run("export", saved, "--out", tmp_path / "tables")
    page, files = (tmp_path / "a.html").read_text("utf-8"), (tmp_path / "tables").iterdir()
    methods = run("methods", saved, "--model", "3")
    check_covered(everything, page, {path.name for path in files}, methods)
    assert methods.startswith("Topic models were fitted")
    assert methods.count("Controlling the false discovery rate") == 1

    table = pd.read_csv(tmp_path / "tables/replication.csv").query("side_a == 'a'")
    assert table["verdict"].tolist() == list(
        cohort.replication(everything, "Arm", "a").paths["verdict"]
    )
    row = pd.read_csv(tmp_path / "tables/forks.csv").iloc[0]
    fork = alto.explain_fork(
        everything.table, everything.alignment(), row.m, int(row.k), subject="Donor"
    )
    assert row["verdict"] == fork.sentence


@pytest.mark.slow
def test_the_dashboard_gives_every_finding(everything, store):
    record = runs.adopt(store, store.create("local"), everything)
    store.queue.submit(record, [markers.enrichment_task(everything, m) for m in ("K2", "K3")])
    drain(store, "map")
    client = create_app(Settings(data_dir=str(store.root))).server.test_client()
    url = f"/api/analyses/{record.id}/"
    page = client.get(url + "report.html?with=reference,sets,new,second", buffered=True).text
    with zipfile.ZipFile(io.BytesIO(client.get(url + "tables.zip", buffered=True).data)) as archive:
        files = set(archive.namelist())
    assert "not_ready.csv" not in files
    check_covered(everything, page, files, methods_text(store.open(record), "K3"))


@pytest.mark.slow
def test_the_command_gives_out_ids_and_attached_tables_only_as_chosen(saved, tmp_path):
    def made(*options):
        said = run("report", saved, "--out", tmp_path / "a.html", *options)
        return said, report_text((tmp_path / "a.html").read_text("utf-8"))

    said, text = made()
    assert "c17" in text
    assert not re.search(r"later-|The \w+ table", text)
    assert "Anything of the references “The reference table”" in said
    said, text = made("--neutral-ids", *INCLUDE)
    assert not re.search(r'later-|[">=]c17\b|[">]D11\b', text)
    assert "Sample 017" in text
    assert "Neutral IDs, such as Sample 0" in said


def test_what_was_not_done_is_not_described(study, tmp_path):
    analysis = Analysis.create(replace(study, metadata=None), Plan(ks=(2,)))
    names = [name for name, _ in paragraphs(analysis, "K2")]
    assert names == ["models", "sample map", "worst-fitted samples"]
    alto.save_analysis(analysis, tmp_path / "a.alto")
    assert "no new samples" in run("report", tmp_path / "a.alto", "--include=new-samples", code=1)


def test_signatures_have_their_activities():
    counts = np.random.default_rng(0).poisson(5, (12, 96))
    table = alto.as_table(pd.DataFrame(counts, [f"t{i}" for i in range(12)], list(CHANNELS)))
    analysis = Analysis.create(table, Plan(ks=(2,), fit=FitSettings(starts=1)))
    activities = dict(result_tables(analysis))["mutations_K2.csv"].set_index("sample")
    np.testing.assert_allclose(activities.sum(axis=1), counts.sum(axis=1), rtol=1e-5)
    assert SIGNATURES in dict(paragraphs(analysis, "K2"))


def test_a_wide_range_keeps_the_models_that_matter_and_says_so(study, monkeypatch):
    limits = {"MOST_MODELS": 5, "_FIRST_MODELS": 1, "_SPREAD_MODELS": 0, "MOST_TESTED": 0}
    for name, value in limits.items():
        monkeypatch.setattr(report_contents, name, value)
    analysis = Analysis.create(study, Plan(ks=tuple(range(1, 8)), fit=FitSettings(starts=1)))
    steps = stamped(analysis, [TourStep("<b>Look</b>", {"model": "K7", "topic": "2"})])
    analysis = replace(analysis, plan=replace(analysis.plan, tour=steps))
    page = report(Scene(analysis, {"model": "K5"}))
    assert re.findall('<option value="(.*?)"', page) == ["K1", "K3", "K5", "K7"]
    assert "only K = 1, 3, 5, 7 can be chosen" in page
    assert "&lt;b&gt;Look" in page
    first, last = cards_of(page, "K1"), cards_of(page, "K7")
    assert first["topic-bars"][0] == last["topic-bars"][0] != last["topic-bars"][1]
    assert "only for K = 3, 5, 7" in first["associations"][0]["body"]
    assert "Every topic against" in last["associations"][0]["hint"]
