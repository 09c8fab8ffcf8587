"""Every card, under the tables and views that are most likely to break one."""

import json
from collections import UserDict
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest
from plotly.io.json import to_json_plotly

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.export import csv_bytes
from alto_core.analysis.plan import Plan
from alto_core.analysis.selections import keep_samples
from alto_core.figures.deferred import deferring
from alto_core.models.settings import FitSettings
from alto_core.readers.objects import as_table
from alto_core.tables.preparation import Preparation
from components.factory import create_app
from components.screen.cards import SELECTION
from components.screen.patches import encoded
from components.screen.scene import Scene
from components.screen.view import View, names, parse
from components.server.settings import Settings
from components.tabs import CARDS

VIEWS = {
    "default": {},
    "one-topic": {"model": "K1", "topic": "1"},
    "pair": {"model": "K3", "topic": "2", "versus": "K2/1", "method": "transport", "width": "380"},
    "stale": {"model": "K99", "topic": "77", "versus": "K5/9", "method": "x", "samples": "gone"},
}


@pytest.fixture(scope="module", params=["study", "ten-samples", "only-K1", "two-by-two", "held"])
def analysis(request, study, tmp_path_factory):
    create_app(Settings(data_dir=str(tmp_path_factory.mktemp("data"))))
    if request.param == "held":
        steps, fit = Preparation(exclude=study.features[:2]), FitSettings(hold=study.features[2:4])
        return Analysis.create(study, Plan(ks=(1, 2, 3), preparation=steps, fit=fit))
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


@contextmanager
def may_refuse():
    """A card may refuse a table, but never because it called a function wrongly."""
    try:
        yield
    except alto.InputError as error:
        assert not isinstance(error, TypeError)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
def test_a_card_draws_a_valid_figure_or_says_why_not(analysis, card, view):
    picked = {"samples": keep_samples(analysis, [0, 1])} if view == "pair" else {}
    scene = Scene(analysis, VIEWS[view] | picked)
    to_json_plotly(card.controls(scene))
    with may_refuse():
        drawing = card.draw(scene)
        assert drawing.figure is not None or drawing.content is not None
        if drawing.figure is not None:
            assert drawing.hint
            drawn = to_json_plotly(drawing.figure)
            go.Figure(json.loads(drawn))
            assert "<b>x</b>" not in json.dumps(json.loads(drawn))
            assert b'"=1+1' not in csv_bytes(drawing.table())


def fields_read(monkeypatch, draw, scene):
    """The fields of the URL that `draw(scene)` reads, from `scene.view` or from its own options."""
    read = set()

    def parse_and_record(options, query):
        parsed = parse(options, query)

        def record(self, name):
            if name in names(options):
                read.add(name)
            return object.__getattribute__(self, name)

        recording = type(options.__name__, (options,), {"__getattribute__": record})
        return recording(**vars(parsed))

    class Query(UserDict):
        def __contains__(self, name):
            read.add(name)
            return name in self.data

        def __getitem__(self, name):
            read.add(name)
            return self.data[name]

    with monkeypatch.context() as patch, suppress(alto.InputError):
        patch.setattr(Scene, "options", lambda _, options: parse_and_record(options, scene.query))
        draw(replace(scene, query=Query(scene.query)))
    return read


@pytest.mark.parametrize("analysis", ["study"], indirect=True)
@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
def test_a_card_needs_every_field_of_the_url_that_it_reads(analysis, card, monkeypatch):
    """A field that is read and not declared would leave the card stale when that field changes."""
    picked = {"samples": keep_samples(analysis, [0, 1]), "sample": analysis.table.samples[0]}
    # A change of tab lays out the tab's cards anew. Only the flow stays on the page.
    needs = {*card.needs} if card.id == "flow" else {*card.needs, "tab"}
    for query in (*VIEWS.values(), VIEWS["pair"] | picked):
        scene = Scene(analysis, query, handle="live")
        assert fields_read(monkeypatch, card.controls, scene) - needs == set()
        assert fields_read(monkeypatch, card.overlay, scene) - needs == set()
        redrawn_for = needs - set(card.steady)
        assert fields_read(monkeypatch, card.draw, scene) - redrawn_for == set()


@pytest.mark.parametrize("analysis", ["study"], indirect=True)
@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
def test_a_card_on_screen_follows_all_of_the_selection_that_it_read(analysis, card, monkeypatch):
    for query in (VIEWS["default"], VIEWS["pair"]):
        scene = Scene(analysis, query, handle="live")
        # As in a tab of cards, where another has already read these.
        assert scene.topics is not None
        read = fields_read(monkeypatch, card.controls, scene)
        read |= fields_read(monkeypatch, card.draw, scene)
        followed = set(getattr(card.layout(None, scene), "data-needs").split())
        assert read & {*SELECTION, "versus"} <= followed


@pytest.mark.parametrize("analysis", ["study"], indirect=True)
def test_a_card_that_only_asks_for_a_file_does_not_follow_the_model(analysis):
    card = CARDS["new-samples"]
    followed = getattr(card.layout(None, Scene(analysis, {}, "live")), "data-needs").split()
    assert "model" in card.needs
    assert "model" not in followed
    assert "revision" in followed


@pytest.mark.parametrize("analysis", ["study"], indirect=True)
def test_fields_are_recorded_however_they_are_read(analysis, monkeypatch):
    def draw(scene):
        return scene.on_phone, scene.query.get("absent"), scene.options(View).tab

    assert fields_read(monkeypatch, draw, Scene(analysis, {})) == {"width", "absent", "tab"}


@pytest.mark.parametrize("analysis", ["study"], indirect=True)
@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
def test_the_browser_gets_the_figure_that_plotly_would_have_sent(analysis, card):
    for query in (VIEWS["default"], VIEWS["pair"]):
        with may_refuse():
            built = card.draw(Scene(analysis, query, handle="live")).figure
            with deferring():
                deferred = card.draw(Scene(analysis, query, handle="live")).figure
            if built is not None:
                assert "parts" in vars(deferred), "Use set_layout and layout_of: they are quicker."
                sent = to_json_plotly([encoded(deferred)])
                assert json.loads(sent) == [json.loads(to_json_plotly(built))]
