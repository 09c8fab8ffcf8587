"""Selected samples: their IDs, the column that keeps them, and a refit on them."""

import io
import shlex
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import alto_core as alto
from alto_core.analysis import answers
from alto_core.analysis.findings import methods_text
from alto_core.analysis.methods import methods_paragraph
from alto_core.analysis.question import Question
from alto_core.analysis.replay import replay_command
from alto_core.analysis.selections import keep_samples
from alto_core.errors import InputError
from alto_core.models.settings import FitSettings
from alto_core.storage import repair, runs, sharing
from alto_core.storage.copies import copy_shared
from alto_core.storage.subsets import refit_on
from alto_core.storage.worker import drain
from alto_core.tables.preparation import Preparation
from components.cli.main import main
from tests.components.visitors import ANN, NOBODY, REAL, download, page, send, visited, with_ids
from tests.components.visitors import app as app

ROWS = list(range(0, 60, 3))


def act(app, store, id, *payload, rows=ROWS, answer=None):
    query = {"samples": keep_samples(store.open(store.record(id)), rows)}
    action = {"payload": list(payload), "query": query, "answer": answer}
    return send(app, ANN, "selection-action", id, action).text


def test_a_visitor_gets_the_neutral_ids_and_a_spreadsheet_gets_no_formula(
    app, store, study, add_analysis
):
    table = with_ids(study, "s")
    samples = pd.Index(["=1+1", *table.samples[1:]])
    table = replace(table, samples=samples, metadata=None, embeddings={})
    id = add_analysis(store, table, [2], owner="user:ann").id
    sharing.use_neutral_ids(store, id)
    record = sharing.share(store, id)
    picked = keep_samples(store.open(record), [0, 7])
    file = f"selection.csv?samples={picked}"
    assert download(app, ANN, id, file)[2].decode().split() == [
        '"sample"',
        '"\'=1+1"',
        f'"{REAL}s.7"',
    ]
    one, other = sorted(visited(store, id).table.samples[[0, 7]])
    assert one.startswith("Sample ")
    assert (
        download(app, NOBODY, record.share, file)[2].decode() == f'"sample"\n"{one}"\n"{other}"\n'
    )
    assert download(app, ANN, id, "selection.csv")[0] == 400
    shown = send(app, NOBODY, "picked-ask", record.share, {"samples": picked}).text
    assert "2 of 60 samples selected" in shown
    assert f"{one}\\n{other}" in shown
    assert [words for words in (REAL, "Keep as", "Refit") if words in shown] == []


def test_a_table_without_metadata_gains_a_column_to_test_and_loses_it_again(
    app, store, study, add_analysis, tmp_path
):
    before = add_analysis(store, replace(study, metadata=None), [2, 3], owner="user:ann")
    act(app, store, before.id, "keep", answer=" Left  arm ")
    record = store.record(before.id)
    analysis = store.open(record)
    assert (record.table, record.shelf, store.queue.jobs()) == (before.table, before.shelf, [])
    chosen = np.isin(np.arange(60), ROWS)
    shares = analysis.model("K3").gamma
    gaps = 100 * (shares[chosen].mean(axis=0) - shares[~chosen].mean(axis=0))
    assert np.allclose(answers.topic_answers(analysis, "K3")["effect"], gaps)
    assert "circular" in page(app, ANN, f"a/{record.id}", tab="groups")
    assert "are circular" in methods_text(analysis, "K3")
    with zipfile.ZipFile(io.BytesIO(download(app, ANN, record.id, "tables.zip")[2])) as tables:
        column = pd.read_csv(tables.open("samples.csv"))["Left arm"]
        assert pd.read_csv(tables.open("effects.csv"))["caution"].str.contains("circular").all()
    assert list(column == "selected") == list(chosen)

    copy = copy_shared(store, sharing.share(store, record.id), "user:ann")
    for id in (record.id, copy.id):
        assert list(store.open(store.record(id)).table.metadata) == ["Left arm"]
        store.change_plan(id, lambda plan: replace(plan, question=Question("Left arm")))
        act(app, store, id, "remove", "Left arm")
        assert store.open(store.record(id)).table.metadata is None
        assert store.record(id).plan.question == Question()


@pytest.mark.parametrize(
    ("name", "rows", "words"),
    [
        ("week", ROWS, "already"),
        ("Mine", [1, 2], "already"),
        ("", ROWS, "Give the column a name"),
        ("All", range(60), "Every sample"),
        ("None", [], "No samples are selected"),
    ],
)
def test_no_column_is_overwritten_or_made_of_nothing(
    name, rows, words, app, store, study, add_analysis
):
    mine = {"Mine": tuple(study.samples[ROWS])}
    id = add_analysis(store, study, [2], owner="user:ann", selections=mine).id
    assert words in act(app, store, id, "keep", rows=rows, answer=name)
    assert store.record(id).plan.selections == mine


def test_new_metadata_cannot_take_a_selections_name(store, study, add_analysis):
    record = add_analysis(store, study, [2], selections={"Mine": tuple(study.samples[ROWS])})
    source = store.put_table(replace(study, metadata=study.metadata.assign(Mine=1.5)))
    with pytest.raises(InputError, match="names both"):
        runs.run(store, record, source, record.plan)


def test_a_selection_sways_no_guess_and_no_test_of_another_column(app, store, study, add_analysis):
    table = replace(study, metadata=study.metadata[["Week", "<b>Arm</b>"]])
    record = add_analysis(store, table, [3], owner="user:ann")
    before = store.open(record)
    rows = np.flatnonzero(before.model("K3").gamma[:, 0] > 0.4)
    act(app, store, record.id, "keep", rows=rows, answer="Patient")
    after = store.open(store.record(record.id))
    assert "Patient" in after.table.metadata
    assert (after.subject, answers.asked(after)) == (before.subject, answers.asked(before))
    scans = [answers.association_table(one, "K3") for one in (before, after)]
    pd.testing.assert_frame_equal(*scans)
    assert "circular" not in methods_text(after, "K3")
    adjusted = replace(after, plan=replace(after.plan, question=Question("Week", ("Patient",))))
    assert methods_text(adjusted, "K3").count("are circular") == 2


def test_a_refit_is_a_new_analysis_of_those_samples_that_replays(
    app, store, study, add_analysis, tmp_path, monkeypatch
):
    choices = {"fit": FitSettings(seed=5), "preparation": Preparation(top=30)}
    before = add_analysis(store, study, [2, 3, 25], owner="user:ann", fit=False)
    before = runs.run(store, before, before.source, replace(before.plan, **choices))
    before = store.change_plan(before.id, lambda p: replace(p, topic_names={"K2/1": "Mine"}))
    store.queue.cancel(before.id)
    act(app, store, before.id, "refit")
    drain(store, "fit")
    (new,) = [record for record in store.records() if record.origin == before.id]
    assert store.record(before.id) == before
    assert (new.plan.name, new.plan.ks, new.plan.topic_names) == ("Study (20 selected)", (2, 3), {})

    parts = {"counts": study.counts[ROWS], "samples": study.samples[ROWS], "metadata": None}
    (expected,) = alto.fit_models(alto.prepare(replace(study, **parts), top=30), [3], seed=5)
    analysis = store.open(new)
    assert np.allclose(analysis.model("K3").gamma, expected.gamma)
    assert "kept samples whose Selection 1 was selected" in methods_paragraph(analysis)
    assert "The fit depends on" in act(app, store, new.id, "remove", "Selection 1")

    monkeypatch.chdir(tmp_path)
    command = shlex.split(replay_command(analysis))
    (tmp_path / command[2]).write_bytes(download(app, ANN, new.id, "analysis.alto")[2])
    result = CliRunner().invoke(main, [*command[1:], "--out=again.alto"])
    assert result.exit_code == 0, result.output
    assert np.allclose(alto.open_analysis("again.alto").model("K3").gamma, expected.gamma)

    store.table_path(new.table).unlink()
    repair.mend_tables(store, new)
    assert store.table_path(new.table).exists()


def test_a_refit_past_the_quota_leaves_nothing_behind(store, study, add_analysis):
    record = add_analysis(store, study, [2])
    store.quota = 1
    with pytest.raises(InputError, match="To make room"):
        refit_on(store, record, np.array(ROWS))
    assert store.records() == [record]


def test_visitors_get_no_id_of_a_selected_sample_that_was_left_out(store, study, add_analysis):
    selections = {"Odd": tuple(study.samples[[0, 59]])}
    steps = Preparation(keep={"<b>Arm</b>": "placebo"})
    record = add_analysis(store, study, [2], selections=selections, preparation=steps)
    visited = store.open(sharing.as_visited(store, record))
    assert visited.plan.selections == {"Odd": (study.samples[59],)}
