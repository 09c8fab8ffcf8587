"""References and new samples, from an attached table to cards, exports and the command line."""

import json
from dataclasses import replace
from urllib.parse import parse_qs

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from click.testing import CliRunner
from plotly.io.json import to_json_plotly
from scipy.spatial.distance import pdist

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.archive import open_analysis, save_analysis
from alto_core.analysis.findings import result_tables, write_tables
from alto_core.analysis.naming import adopt_names, drop_names
from alto_core.analysis.plan import Plan
from alto_core.analysis.task import Pending
from alto_core.analysis.tasks import projection as task
from alto_core.insight.references import topics_as_references
from alto_core.insight.signatures import CHANNELS
from alto_core.models.settings import FitSettings
from alto_core.readers.objects import as_table
from alto_core.storage.attachments import attach
from alto_core.storage.worker import drain
from alto_core.tables.preparation import Preparation
from components.cli.main import main
from components.factory import create_app
from components.panels.replication import SECOND
from components.screen.scene import Scene
from components.server.settings import Settings
from components.tabs import CARDS


@pytest.fixture(scope="module")
def new(study):
    counts = pd.DataFrame(study.counts[:4].toarray(), ["<b>x</b>", "b", "c", "d"], study.features)
    counts.loc["d"] = 0
    return counts.assign(alien=[0, 0, 800, 5])


@pytest.fixture(scope="module")
def analysis(study, new, tmp_path_factory):
    create_app(Settings(data_dir=str(tmp_path_factory.mktemp("data"))))
    plain = Analysis.create(study, Plan(ks=(1, 2, 3, 4)))
    known = topics_as_references(plain.model("K3"), ["<b>x</b>", "second", "third"])
    attached = {"reference": known, "new": as_table(new)}
    plan = replace(plain.plan, attached=dict.fromkeys(attached, "Table"))
    return replace(plain, plan=plan, attached=attached)


def test_each_dot_is_in_its_models_column_and_its_references_row(analysis):
    drawing = CARDS["references"].draw(Scene(analysis, {"model": "K3"}))
    dots, axis = drawing.figure.data[-1], drawing.figure.layout.yaxis
    rows = axis.ticktext
    table = drawing.table().set_index(["m", "k"])
    unnamed = {True: "<i>Novel</i>", False: "<i>Other or unnamed</i>"}
    table = table["name"].fillna(table["novel"].map(unnamed))
    table, drawn = table.str.split(" + ", regex=False).explode(), set()
    assert len(dots.x) == len(table)
    for x, y, target in zip(dots.x, dots.y, dots.customdata, strict=True):
        asked = parse_qs(target[1:])
        assert asked["model"] == [f"K{round(x) + 1}"]
        row = rows[np.abs(np.array(axis.tickvals) - y).argmin()].strip()
        drawn.add(((asked["model"][0], int(asked["topic"][0])), row))
    assert drawn == set(table.replace("<b>x</b>", "&lt;b&gt;x&lt;/b&gt;").items())
    assert table.index.has_duplicates


@pytest.mark.parametrize("width", [320, 800])
def test_topics_without_a_match_keep_their_size_and_do_not_overlap(study, width):
    models = alto.fit_models(study, ks=range(1, 11), starts=1)
    matches = alto.match_references(models, models[1], threshold=1)
    key = alto.figures.topic_key(alto.align_topics(models))
    dots = alto.figures.reference_grid(matches, key, width=width).data[-1]
    assert dots.marker.size == 13
    assert pdist(np.column_stack([np.array(dots.x) * width / 10, dots.y])).min() > 13


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"body-site": [*"ab"] * 30, "day": [1, 2, 3] * 20}, "two random halves"),
        ({"arm": [*"ab"] * 30, "Cohort": [*"xy"] * 30}, "x (30 samples) and y"),
        ({"arm": [*"ab"] * 30, "subject": [*"ppq"] * 20}, "p (40 samples) and q"),
    ],
)
def test_the_first_sides_offered_are_ones_that_should_agree(study, columns, words):
    table = replace(study, metadata=pd.DataFrame(columns, study.samples))
    assert words in CARDS["replication"].draw(Scene(Analysis.create(table, Plan()), {})).hint


@pytest.mark.parametrize("view", ["mixtures", "activities"])
@pytest.mark.parametrize("more", [{}, {"topic": "2", "width": "390", "match_from": "1"}])
def test_mixtures_of_any_references_are_drawn(analysis, view, more):
    drawing = CARDS["references"].draw(Scene(analysis, {"model": "K4", "match_view": view, **more}))
    drawn = json.loads(to_json_plotly(drawing.figure))
    assert go.Figure(drawn).data and "<b>x</b>" not in json.dumps(drawn)
    assert len(drawing.table()) >= 60


def test_another_analysis_is_used_as_it_was_filtered(store, study, add_analysis):
    steps = Preparation(keep={"<b>Arm</b>": ("placebo",)}, exclude=(study.features[0],))
    table = SECOND.borrow(store, add_analysis(store, study, (2,), preparation=steps))
    assert table.samples.equals(study.samples[40:])
    assert study.features[0] not in table.features


def test_adopting_names_keeps_the_users_own_unless_told(analysis):
    matches = alto.match_references(analysis.model("K3"), analysis.attached["reference"]).topics
    plan = Plan(topic_names={"K3/2": "Mine"})
    assert adopt_names(plan, matches).topic_names == {
        "K3/1": "<b>x</b>",
        "K3/2": "Mine",
        "K3/3": "third",
    }
    assert adopt_names(plan, matches, overwrite=True).topic_names["K3/2"] == "second"
    assert drop_names(adopt_names(plan, matches), matches) == plan


@pytest.mark.parametrize(
    "view", [{}, {"structure_by": "column:Subject"}, {"structure_models": "nearby"}]
)
def test_placed_samples_end_the_structure_plot(analysis, view):
    drawing = CARDS["structure"].draw(Scene(analysis, {"model": "K3", **view}))
    last = drawing.table().set_index("sample").tail(3)
    assert last["group"].tolist() == ["New"] * 3
    expected = analysis.model("K3").gamma[:3]
    np.testing.assert_allclose(
        last.select_dtypes("number").loc[["<b>x</b>", "b", "c"]], expected, atol=2e-3
    )
    tips = next(trace for trace in drawing.figure.data if trace.customdata)
    assert [bool(target) for target in tips.customdata] == [True] * 60 + [False] * 3


@pytest.mark.parametrize("model", ["K1", "K3"])
def test_the_card_and_the_export_list_every_new_sample(analysis, model):
    drawing = CARDS["new-samples"].draw(Scene(analysis, {"model": model}))
    table = dict(result_tables(analysis))[f"new_{model}.csv"]
    pd.testing.assert_frame_equal(drawing.table(), table)
    assert table["Topic 1"].isna().tolist() == [False, False, False, True]
    np.testing.assert_allclose(table["unused"], [0, 0, 800 / table["total"][2], 1])
    assert "no memberships" in str(drawing.hint)


def test_a_large_table_is_placed_in_the_background_and_keyed_by_its_names(
    store, study, new, add_analysis, monkeypatch
):
    monkeypatch.setattr(task, "_INSTANT_CELLS", 0)
    id = add_analysis(store, study, (2, 3)).id
    for table in (new, new.set_axis(new.columns[::-1], axis=1)):
        record = attach(store, id, "new", as_table(table), "New")
        with pytest.raises(Pending) as pending:
            task.projection(store.open(record), "K3")
        store.queue.submit(record, pending.value.tasks)
        drain(store, "fit")
        opened = store.open(record)
        expected = alto.project(opened.model("K2"), table)
        np.testing.assert_allclose(task.projection(opened, "K2").gamma, expected)


@pytest.mark.parametrize("sideways", [False, True])
def test_the_command_writes_a_folder_a_table_or_an_analysis(analysis, new, tmp_path, sideways):
    save_analysis(replace(analysis, plan=Plan(ks=(2, 3)), attached={}), tmp_path / "study.alto")
    (new.T if sideways else new).to_csv(tmp_path / "later.csv")

    def run(out, *more):
        paths = [str(tmp_path / name) for name in ("study.alto", "later.csv", out)]
        return CliRunner().invoke(main, ["project", *paths[:2], "--out", paths[2], *more])

    assert "could not be used" in run("all").output
    assert run("one.csv", "--model", "3").exit_code == run("both.alto").exit_code == 0
    assert (tmp_path / "one.csv").read_bytes() == (tmp_path / "all/new_K3.csv").read_bytes()
    written = pd.read_csv(tmp_path / "one.csv").filter(like="Topic")
    np.testing.assert_allclose(written, alto.project(analysis.model("K3"), new))
    assert open_analysis(tmp_path / "both.alto").attached["new"].samples.tolist() == list(new.index)
    assert "Choose one of K2, K3" in run("two.csv").output
    assert "would overwrite" in run("later.csv", "--model", "3").output


def test_new_tumours_get_signature_activities(analysis):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(20, (8, 96)), list("abcdefgh"), CHANNELS)
    fitted = Analysis.create(as_table(counts[:6]), Plan(ks=(2,), fit=FitSettings("nmf")))
    scene = Scene(replace(fitted, attached={"new": as_table(counts[6:])}), {})
    table = CARDS["structure"].draw(scene).table().set_index("sample").select_dtypes("number")
    np.testing.assert_allclose(table.sum(axis=1)[counts.index], counts.sum(axis=1))


def test_an_export_with_new_samples_can_be_imported(analysis, study, tmp_path):
    with (tmp_path / "tables.zip").open("wb") as file:
        write_tables(analysis, file)
    models = alto.read_models(tmp_path / "tables.zip", study)
    assert [len(model.gamma) for model in models] == [60] * 4


@pytest.mark.parametrize(("n", "invited"), [(9, False), (10, True)])
def test_a_small_study_is_offered_only_what_it_can_show(analysis, n, invited):
    table = alto.simulate(n_samples=n, n_features=30, k=2).table
    scene = Scene(Analysis.create(table, Plan(ks=(2,))), {})
    if invited:
        assert "Fit a second study" in CARDS["replication"].draw(scene).hint
    else:
        with pytest.raises(alto.InputError, match="needs 10 samples"):
            CARDS["replication"].draw(scene)
    worst = CARDS["worst-fitted"].draw(scene)
    assert len(worst.table()) == n
    assert 0 < len(worst.figure.data[0].x) == (worst.table()["excess"] > 0).sum() < n
