"""Every card, under the tables and views that are most likely to break one."""

import json
from contextlib import suppress

import numpy as np
import plotly.graph_objects as go
import pytest
from plotly.io.json import to_json_plotly

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.export import csv_bytes
from alto_core.analysis.plan import Plan
from alto_core.analysis.selections import keep_samples
from alto_core.readers.objects import as_table
from components.factory import create_app
from components.screen.scene import Scene
from components.server.settings import Settings
from components.tabs import CARDS

VIEWS = {
    "default": {},
    "one-topic": {"model": "K1", "topic": "1"},
    "pair": {"model": "K3", "topic": "2", "versus": "K2/1", "method": "transport", "width": "380"},
    "stale": {"model": "K99", "topic": "77", "versus": "K5/9", "method": "x", "samples": "gone"},
}


@pytest.fixture(scope="module", params=["study", "ten-samples", "only-K1", "two-by-two"])
def analysis(request, study, tmp_path_factory):
    create_app(Settings(data_dir=str(tmp_path_factory.mktemp("data"))))
    table, ks = {
        "study": (study, (1, 2, 3, 4, 5)),
        "ten-samples": (
            alto.CountTable(study.counts[:10], study.samples[:10], study.features),
            (1, 2, 3),
        ),
        "only-K1": (study, (1,)),
        "two-by-two": (as_table(np.array([[5, 1], [2, 9]])), (1, 2)),
    }[request.param]
    return Analysis.create(table, Plan(ks=ks, topic_names={"K1/1": "<b>x</b>", "K3/2": "=1+1"}))


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
def test_a_card_draws_a_valid_figure_or_says_why_not(analysis, card, view):
    picked = {"samples": keep_samples(analysis, [0, 1])} if view == "pair" else {}
    scene = Scene(analysis, VIEWS[view] | picked)
    to_json_plotly(card.controls(scene))
    with suppress(alto.InputError):
        drawing = card.draw(scene)
        assert drawing.figure is not None or drawing.content is not None
        if drawing.figure is not None:
            assert drawing.hint
            drawn = to_json_plotly(drawing.figure)
            go.Figure(json.loads(drawn))
            assert "<b>x</b>" not in json.dumps(json.loads(drawn))
            assert b'"=1+1' not in csv_bytes(drawing.table())
