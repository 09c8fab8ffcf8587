"""Catalogues of every mutation scheme, from the file to the cards, exports and command line."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from click.testing import CliRunner
from plotly.io.json import to_json_plotly

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.archive import save_analysis
from alto_core.analysis.findings import methods_text, result_tables
from alto_core.analysis.plan import Plan
from alto_core.models.settings import FitSettings
from alto_core.tables.channels import DBS78, ID83, SCHEMES
from alto_core.tables.ids import as_channels
from components.cli.main import main
from components.factory import create_app
from components.screen.scene import Scene
from components.server.settings import Settings
from components.tabs import CARDS


@pytest.fixture(scope="module", params=SCHEMES, ids=lambda scheme: scheme.name)
def tumours(request, tmp_path_factory):
    """An analysis and its folder. One process, a blend of two signatures, drives the burden."""
    folder, channels = tmp_path_factory.mktemp("tumours"), request.param.channels
    create_app(Settings(data_dir=str(folder / "data")))
    rng = np.random.default_rng(0)
    known = pd.DataFrame(
        rng.dirichlet(np.full(len(channels), 0.1), 4), ["<b>Z", "B", "C", "D"], channels
    )
    blend = np.outer(np.geomspace(10, 40_000, 30), known[:2].mean())
    counts = rng.poisson(blend + 1000 * known.loc["C"].to_numpy())
    names = [f"PD{i}" for i in range(30)]
    pd.DataFrame(counts, names, channels).T.sort_index().to_csv(folder / "counts.txt", sep="\t")
    known.T.rename_axis("Type").to_csv(folder / "catalogue.txt", sep="\t")
    plan = Plan(ks=(1, 2), fit=FitSettings("nmf", starts=1))
    analysis = Analysis.create(alto.read_counts(folder / "counts.txt"), plan)
    save_analysis(analysis, folder / "study.alto")
    plan = replace(analysis.plan, attached={"reference": "catalogue.txt"})
    analysis = replace(analysis, plan=plan, attached={"reference": alto.as_table(known)})
    return analysis, folder, channels


def test_topics_are_drawn_in_their_schemes_order_under_their_mixtures(tumours):
    analysis, _, channels = tumours
    view = {"model": "K2", "topic": "1", "match_view": "mixtures"}
    drawing = CARDS["references"].draw(Scene(analysis, view))
    traces = go.Figure(json.loads(to_json_plotly(drawing.figure))).data
    assert "<b>Z" not in str(traces)
    bars = [trace for trace in drawing.figure.data if trace.type == "bar" and trace.name]
    heights = -np.hstack([trace.y for trace in bars])
    beta = pd.Series(analysis.model("K2").beta[0], analysis.table.features)
    np.testing.assert_allclose(
        heights / heights.sum(), beta.reindex(channels, fill_value=0), atol=1e-6
    )
    rings = bars[0].base[0] - drawing.figure.data[-1].y
    assert np.corrcoef(rings, heights)[0, 1] > 0.98
    assert len(bars) == {96: 6, 78: 10, 83: 16}[len(channels)]


def test_the_card_the_export_the_command_and_python_give_the_same_activities(tumours):
    analysis, folder, _ = tumours
    paths = [str(folder / name) for name in ("study.alto", "catalogue.txt", "out", "named.alto")]
    printed = CliRunner().invoke(main, ["decompose", *paths[:2], "--out", paths[2]]).output
    assert re.search(r"K2 topic \d: 100% C \(cosine (1.000|0.99\d)\)", printed)
    expected = alto.decompose(analysis.model("K2"), paths[1], table=analysis.table).activities
    np.testing.assert_allclose(expected.sum(axis=1), analysis.table.depths, rtol=1e-6)
    for table in (
        CARDS["references"]
        .draw(Scene(analysis, {"model": "K2", "match_view": "activities"}))
        .table(),
        dict(result_tables(analysis))["activities_K2.csv"],
        pd.read_csv(folder / "out/activities_K2.csv"),
    ):
        np.testing.assert_allclose(table.set_index("sample"), expected, rtol=1e-4)
    view = {"model": "K2", "match_view": "activities", "match_unit": "shares"}
    shares = CARDS["references"].draw(Scene(analysis, view)).table().set_index("sample")
    np.testing.assert_allclose(shares, expected / analysis.table.depths[:, None], rtol=1e-4)
    arguments = ["decompose", *paths[:2], "--model", "2", "--adopt-names", "--out", paths[3]]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    named = alto.open_analysis(paths[3])
    assert sorted(named.plan.topic_names.values()) == ["<b>Z + B", "C"]
    assert "mixture of the 4 reference profiles in “catalogue”" in methods_text(named, "K2")


def test_totals_are_mutation_burdens_and_never_depths(tumours):
    analysis = tumours[0]
    fork = alto.explain_fork(analysis.table, analysis.alignment(), "K1", 1)
    assert fork.sentence.startswith("This split goes with mutation burden")
    assert fork.technical is None
    assert not CARDS["switching"].suits(Scene(analysis, {}))
    notes = alto.prepare(analysis.table, min_depth=1200, depth=500).notes
    shown = [methods_text(analysis, "K2"), *notes]
    for card in CARDS.values():
        for view in ({"model": "K2"}, {"model": "K1", "topic": "1"}):
            try:
                drawing = card.draw(Scene(analysis, view))
            except alto.InputError as error:
                shown.append(str(error))
            else:
                shown.append(to_json_plotly([drawing.hint, drawing.content, drawing.figure]))
    assert not re.findall(r"(?i).{20}(?:\bdepths?\b|sequencing).{0,20}", " ".join(shown))


def test_the_schemes_are_whole_and_other_spellings_are_understood():
    assert (DBS78.channels.nunique(), ID83.channels.nunique()) == (78, 83)
    assert as_channels(["AC_CA", "GG>AA"]).tolist() == ["AC>CA", "CC>TT"]
    pcawg = ["DEL_C_1_0", "INS:repeats:5+:5+", "DEL_MH_3_2"]
    assert as_channels(pcawg).tolist() == ["1:Del:C:0", "5:Ins:R:5", "3:Del:M:2"]
