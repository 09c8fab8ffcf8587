"""What every card's figure says, on a table of long names, years and very small shares."""

import json
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.findings import methods_text
from alto_core.analysis.plan import Plan
from alto_core.tables.preparation import Preparation
from components.factory import create_app
from components.screen.scene import Scene
from components.server.settings import Settings
from components.tabs import CARDS

SHOWN = {"text", "hovertext", "hovertemplate", "texttemplate", "ticktext", "name", "children"}
# Exponents, and the formats of d3 that give exponents or prefixes such as "k".
MACHINE_NUMBER = re.compile(r"\de[-+]\d|%\{[^}]*:[^}]*[egs]\}|\b(nan|inf|NaT)\b|00:00:00")
VIEWS = [
    {"model": "K3", "map_color": "column:Year", "flow_color": "column:Year", "width": "380"},
    {"model": "K3", "topic": "2", "flow_color": "column:Dose"},
    {"model": "K3", "topic": "2", "versus": "K2/1", "map_color": "column:Dose"},
]


@pytest.fixture(scope="module")
def analysis(study, tmp_path_factory):
    create_app(Settings(data_dir=str(tmp_path_factory.mktemp("data"))))
    features = pd.Index([f"Family with a very long name, strain {v}" for v in range(40)])
    samples = pd.Index([f"Specimen_of_the_cohort_{i}" for i in range(60)])
    metadata = study.metadata.set_axis(samples).assign(
        Year=2000.0 + np.arange(60) // 2,
        Dose=1e-7 * np.arange(1, 61),
        Site=np.repeat([f"Hospital of the northern district {i}" for i in range(3)], 20),
    )
    table = alto.CountTable(study.counts * 100, samples, features, metadata)
    return Analysis.create(table, Plan(ks=(1, 2, 3)))


def figures_of(card, analysis):
    for view in VIEWS:
        try:
            figure = card.draw(Scene(analysis, view)).figure
        except alto.InputError:
            continue
        if figure is not None:
            yield json.loads(to_json_plotly(figure))


def words_in(part, is_shown=False):
    if isinstance(part, dict):
        return [it for name, value in part.items() for it in words_in(value, name in SHOWN)]
    if isinstance(part, list):
        return [it for value in part for it in words_in(value, is_shown)]
    return [part] if is_shown and isinstance(part, str) else []


@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
def test_numbers_are_written_for_people_and_labels_are_cut_apart(analysis, card):
    for figure in figures_of(card, analysis):
        assert [it for it in words_in(figure) if MACHINE_NUMBER.search(it)] == []
        layout = figure["layout"]
        axes = [axis for name, axis in layout.items() if re.fullmatch(r"[xy]axis\d*", name)]
        for axis in axes:
            assert {**layout["template"]["layout"]["xaxis"], **axis}["exponentformat"] == "none"
            assert axis.get("type") != "log" or "ticktext" in axis
        legend = {
            (trace.get("legendgroup"), trace["name"])
            for trace in figure["data"]
            if "name" in trace and trace.get("showlegend", True)
        }
        for labels in ([name for _, name in legend], *(axis.get("ticktext", []) for axis in axes)):
            cut = [re.sub(r"\d+ · ", "", label) for label in labels if "…" in label]
            assert len(set(cut)) == len(cut)


def test_cards_about_text_say_documents_and_spare_the_users_words(analysis, tmp_path):
    rng = np.random.default_rng(0)
    themes = [["sample"] * 3 + ["dog", "paw", "fur"], ["tax", "law", "vote", "court"]]
    texts = [" ".join(rng.choice(themes[i % 2], 12)) for i in range(24)]
    posts = pd.DataFrame({"answer": texts, "Sample type": ["first sample", "later"] * 12})
    posts.to_csv(tmp_path / "posts.csv", index=False)
    table = alto.read_counts(tmp_path / "posts.csv", text="answer")
    words = Analysis.create(table, Plan(ks=(1, 2)))
    scene, said = Scene(words, {"model": "K2", "map_color": "column:Sample type"}), {}
    for card in CARDS.values():
        with suppress(alto.InputError):
            drawing = card.draw(scene)
            parts = [drawing.hint, drawing.figure, card.controls(scene)]
            said[card.id] = " ".join(words_in(json.loads(to_json_plotly(parts))))
    assert "first sample" in said["sample-map"]
    assert "Sample type" in said["sample-map"]
    assert "<b>sample</b>" in said["topic-bars"]
    assert "of the average document" in said["flow"]
    assert not re.search(r"(?i)\bsamples\b|average sample|\bfeatures\b", " ".join(said.values()))
    methods = methods_text(words, "K2")
    assert "Documents were treated as independent." in methods
    assert not re.search(r"(?i)\bsamples\b", methods)
    held = Analysis.create(table, Plan(ks=(1, 2), preparation=Preparation(exclude=("sample",))))
    assert "left out sample" in methods_text(held, "K2")
