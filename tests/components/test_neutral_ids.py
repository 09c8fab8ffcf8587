"""Under neutral IDs, others get no real one."""

import io
import json
import re
import zipfile
from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest

from alto_core.analysis.analysis import Analysis
from alto_core.analysis.answers import topic_answers
from alto_core.analysis.exposure import exposed
from alto_core.analysis.neutral_ids import NeutralIds
from alto_core.analysis.plan import Plan, TourStep
from alto_core.analysis.question import Question
from alto_core.analysis.selections import keep_samples
from alto_core.analysis.tour import stamped
from alto_core.models.settings import FitSettings
from alto_core.storage import sharing
from alto_core.storage.attachments import attach
from alto_core.storage.copies import copy_shared
from alto_core.tables.preparation import Preparation
from components.tabs import CARDS
from tests.components.visitors import (
    ANN,
    BOB,
    NOBODY,
    REAL,
    dialog,
    download,
    everything,
    finish,
    fit_sides,
    page,
    readable,
    send,
    visited,
    with_ids,
)
from tests.components.visitors import app as app


def test_no_response_or_download_has_a_real_id_once_they_are_replaced(
    app, store, study, add_analysis, tmp_path
):
    table = with_ids(study, "s")
    id = add_analysis(
        store,
        table,
        [2, 3],
        owner="user:ann",
        name=f"{REAL}s.0 and others",
        files=(f"{REAL}s.0.tsv",),
        topic_names={"K3/1": f"Mostly {REAL}-p3"},
        preparation=Preparation(keep={"Subject": [f"{REAL}-p{i}" for i in range(14)]}),
        question=Question("Week", where={"Subject": tuple(f"{REAL}-p{i}" for i in range(12))}),
        orders={"Subject": (f"{REAL}-p2",)},
        subject="Subject",
    ).id
    attach(store, id, "new", with_ids(study, "n"), "Later")
    fit_sides(store, attach(store, id, "second", with_ids(study, "t"), "Other"), None)
    for payload in (["new", True], ["second", True], ["lab", True], "create"):
        dialog(app, id, payload)
    finish(store)
    record = store.record(id)
    before = everything(app, NOBODY, record.share)
    # The search does find the IDs where they are.
    for source in (
        "samples",
        "methods",
        "new-samples",
        "analysis.alto",
        "tables.zip",
        "report.html",
    ):
        assert REAL in before[source], source

    shown = dialog(app, id, ["neutral-ids", True], sample=f"{REAL}s.1", tab="samples")
    assert "neutral values in “Subject”, “Folder” and “Tube”" in shown
    assert re.search(r"a/shared-\w+\?tab=samples&model=K\d\"", shown)
    after = everything(app, NOBODY, record.share) | {"home": page(app, BOB, "")}
    assert [source for source, text in after.items() if REAL in text] == []
    assert "Sample 001" in after["tables.zip"]
    assert "the same 14 subjects" in after["replication"]
    assert not store.queue.jobs()

    send(app, BOB, "copy-shared", record.lab_share, {"payload": "copy"})
    (copy,) = store.records("user:bob")
    stored = [path for path in (store.root / "tables").iterdir() if path.stem == copy.source]
    assert REAL not in readable(stored[0].read_bytes()) + str(copy)
    assert REAL not in readable(download(app, BOB, copy.id, "analysis.alto")[2])
    assert set(copy.attached) == {"new", "second"}
    mine, theirs = store.open(record), store.open(copy)
    pd.testing.assert_series_equal(topic_answers(mine, "K3")["p"], topic_answers(theirs, "K3")["p"])


def test_a_report_has_real_ids_and_attached_tables_only_as_chosen(app, store, study, add_analysis):
    id = add_analysis(store, with_ids(study, "s"), [2], owner="user:ann").id
    attach(store, id, "new", with_ids(study, "n"), "Later")

    def report(switches):
        return readable(download(app, ANN, id, f"report.html?with={switches}")[2])

    plain, with_new, neutral = map(report, ("", "new", "new,neutral-ids"))
    assert f"{REAL}s.1" in plain
    assert f"{REAL}n.1" not in plain
    assert "Later" not in plain
    assert f"{REAL}n.1" in with_new
    assert REAL not in neutral

    def listed(payload):
        reply = send(app, ANN, "report-control", id, {"payload": payload})
        return json.dumps(reply.json, ensure_ascii=False)

    assert f"such as {REAL}s.0, and the subjects' IDs in the column “Subject”" in listed("open")
    sharing.use_neutral_ids(store, id)
    assert "with=neutral-ids" in listed("open")
    assert f"such as {REAL}s.0" in listed([])


def test_the_names_of_imported_models_files_are_listed_and_left_out_with_the_ids(
    app, store, study, add_analysis
):
    id = add_analysis(store, study, [2], owner="user:ann").id
    store.change_plan(id, lambda plan: replace(plan, files=(), model_files=(f"{REAL}_K2.csv",)))
    assert "The names of your files" in dialog(app, id, "create")
    token = store.record(id).share
    assert REAL in readable(download(app, NOBODY, token, "analysis.alto")[2])
    assert "The names of your files" not in dialog(app, id, ["neutral-ids", True])
    assert REAL not in readable(download(app, NOBODY, token, "analysis.alto")[2])


def test_columns_that_repeat_or_stand_for_an_id_are_replaced_and_others_are_not(study):
    subjects = np.repeat(np.arange(1, 16), 4)
    metadata = pd.DataFrame(
        {
            "Who": subjects,
            "Again": subjects.astype(float),
            "Surname": [f"Name{'abcdefghijklmno'[s - 1]}" for s in subjects],
            "Visit": [f"Week {1 + i % 4}" for i in range(60)],
            "Age": subjects + 20,
        },
        study.samples,
    )
    ids = NeutralIds(replace(study, metadata=metadata), {}, "Who", "")
    assert ids.columns == ["Who", "Again", "Surname"]
    who = ids.table.metadata["Who"]
    assert set(who) == {f"Subject {s:02}" for s in subjects}
    np.testing.assert_array_equal(pd.factorize(who)[0], subjects - 1)


def test_models_fitted_around_an_id_column_keep_each_samples_batch(study):
    metadata = study.metadata.assign(RunID=np.repeat(["z", "a", "m"], 20))
    plan = Plan(ks=(2,), fit=FitSettings(batch="RunID"))
    real = Analysis.create(replace(study, metadata=metadata), plan)
    neutral = exposed(real, (), neutral_ids=True)
    assert neutral.models[0].batches.names.tolist() == ["RunID 1", "RunID 2", "RunID 3"]
    np.testing.assert_array_equal(neutral.models[0].batches.codes, real.models[0].batches.codes)


def with_serial_ids(study):
    samples = pd.Index([str(i + 1) for i in range(60)])
    metadata = pd.DataFrame({"Mouse": np.repeat(list("ABCDEFGHIJKLMNO"), 4)}, samples)
    return replace(study, samples=samples, metadata=metadata)


def test_a_neutral_number_does_not_follow_a_serial_id(study):
    table = with_serial_ids(study)
    shown = NeutralIds(table, {}, "Mouse", "").table
    numbers = shown.samples.str[-2:].astype(int)
    assert sorted(numbers) == list(range(1, 61))
    assert abs(np.corrcoef(numbers, range(60))[0, 1]) < 0.4
    assert not shown.metadata["Mouse"].astype(str).is_monotonic_increasing
    later = {"new": replace(table, samples="later " + table.samples)}
    again = NeutralIds(table, later, "Mouse", "").table
    assert again.samples.str[-3:].astype(int).tolist() == numbers.tolist()


def test_the_ids_alone_do_not_give_their_neutral_numbers(study):
    table = with_serial_ids(study)
    guess = replace(table, counts=table.counts[::-1])
    real, guessed = (NeutralIds(one, {}, "Mouse", "").table for one in (table, guess))
    assert (real.samples == guessed.samples).mean() < 0.2
    assert (real.metadata["Mouse"].to_numpy() == guessed.metadata["Mouse"].to_numpy()).mean() < 0.5


def test_downloads_are_in_the_order_of_the_neutral_ids(app, store, study, add_analysis):
    id = add_analysis(store, with_ids(study, "s"), [2, 3], owner="user:ann", subject="Subject").id
    attach(store, id, "new", with_ids(study, "n"), "Later")
    for payload in (["new", True], ["neutral-ids", True], "create"):
        dialog(app, id, payload)
    finish(store)
    token = store.record(id).share

    def tables(who, handle):
        with zipfile.ZipFile(io.BytesIO(download(app, who, handle, "tables.zip")[2])) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        for card in CARDS:
            status, _, data = download(app, who, handle, f"cards/{card}.csv?model=K3&topic=1")
            files |= {card: data} if status == 200 else {}
        return {name: pd.read_csv(io.BytesIO(data)) for name, data in files.items()}

    theirs, checked = tables(NOBODY, token), set()
    lasso = keep_samples(visited(store, id), np.arange(30))
    theirs["lasso"] = pd.read_csv(
        io.BytesIO(download(app, NOBODY, token, f"selection.csv?samples={lasso}")[2])
    )
    assert len(theirs["lasso"]) == 30
    for name, frame in theirs.items():
        for noun in ("Sample", "Subject"):
            if ids := [c for c in frame if frame[c].astype(str).str.match(rf"{noun} \d+$").any()]:
                models = frame.groupby(frame.get("m", np.zeros(len(frame))))
                assert models[ids[0]].is_monotonic_increasing.all(), name
                checked.add(name)
                break
    assert checked >= {"samples.csv", "gamma_K3.csv", "sample-map", "time-courses", "new-samples"}

    # Each row is still its own sample's, and the owner's rows are as they were.
    mine = tables(ANN, id)["gamma_K3.csv"]
    assert mine["sample"].tolist() == with_ids(study, "s").samples.tolist()
    rows = visited(store, id).table.samples.argsort()
    np.testing.assert_array_equal(theirs["gamma_K3.csv"].iloc[:, 1:], mine.iloc[rows, 1:])
    cells = anndata.read_h5ad(io.BytesIO(download(app, NOBODY, token, "topics.h5ad?model=K3")[2]))
    assert cells.obs_names.is_monotonic_increasing
    assert cells.obs["Subject"].cat.categories.is_monotonic_increasing
    np.testing.assert_array_equal(
        cells.X.toarray(), visited(store, id).table.counts.toarray()[rows]
    )
    np.testing.assert_array_equal(cells.obsm["X_umap"][:, 0], 2 * rows)
    np.testing.assert_allclose(cells.obsm["X_alto"], mine.iloc[rows, 1:], rtol=1e-6)
    assert cells.obs["Subject"].tolist() == theirs["samples.csv"]["Subject"].tolist()


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("Sample 7 is odd, as is mouse B.", "{sample} is odd, as is {subject}."),
        ("7 and 12 (both from C) relapsed", "[ID] and [ID] (both from [ID]) relapsed"),
        ("Mouse = B", "Mouse = [ID]"),
        ("At K = 7, topic 3 has a 2.5-fold rise in 12 samples (40%, n = 12) of 300", None),
    ],
)
def test_short_ids_are_replaced_in_typed_words(study, typed, read):
    analysis = Analysis.create(with_serial_ids(study), Plan(typed, ks=(2,), subject="Mouse"))
    shown = exposed(analysis, (), neutral_ids=True)
    ids = {"sample": shown.table.samples[6], "subject": shown.table.metadata["Mouse"].iloc[4]}
    assert shown.plan.name == (read or typed).format(**ids)


@pytest.mark.parametrize("id", ["#1042", "P12 (left)", "_x99", "B7+", "Ann B.", "患者12", "S12"])
@pytest.mark.parametrize("typed", ["Well-mixed - as {} is", "({})", "样本{}的"])
def test_an_id_is_replaced_whatever_it_starts_or_ends_with(study, id, typed):
    samples = pd.Index([id, "-", *study.samples[2:]])
    table = replace(study, samples=samples, metadata=None)
    shown = exposed(Analysis.create(table, Plan(name=typed.format(id))), [], neutral_ids=True)
    assert shown.plan.name == typed.format(shown.table.samples[0])


@pytest.mark.parametrize("copies", [0, 1, 2])
def test_a_filtered_out_id_is_withheld_wherever_it_is_mentioned_even_in_a_copy(
    app, store, study, add_analysis, copies
):
    table = with_ids(study, "s")
    remarks = [f"Rerun of {REAL}s.56"] * 2 + ["fine"] * 58
    id = add_analysis(
        store,
        replace(table, metadata=table.metadata.assign(Remark=remarks)),
        [2, 3],
        owner="user:ann",
        name=f"Without {REAL}-p14",
        preparation=Preparation(keep={"Subject": [f"{REAL}-p{i}" for i in range(14)]}),
        subject="Subject",
    ).id
    names = pd.Index([f"{REAL}s.57", f"{REAL}s.58", "Mock"])
    catalogue = replace(study, counts=study.counts[:3], samples=names, metadata=None)
    record = attach(store, id, "reference", catalogue, "Known")
    steps = stamped(store.open(record), [TourStep(f"{REAL}tube59 leaked", {"model": "K3"})])
    store.change_plan(id, lambda plan: replace(plan, tour=steps))
    for _ in range(copies):
        copy = copy_shared(store, sharing.expose(store, id, "reference"), "user:ann")
        assert f"{REAL}s.59".casefold() not in str(copy).casefold()  # Nothing mentions that one.
        id = copy.id
    sharing.use_neutral_ids(store, sharing.expose(store, id, "reference").id)
    shown = visited(store, id)
    assert shown.attached["reference"].samples.tolist() == ["[ID] (1)", "[ID] (2)", "Mock"]
    assert [step.words for step in shown.plan.tour] == ["[ID] leaked"]
    seen = everything(app, NOBODY, sharing.share(store, id).share)
    real = re.compile(rf"{REAL}(-p|s\.|tube)", re.IGNORECASE)
    assert [source for source, text in seen.items() if real.search(text)] == []
