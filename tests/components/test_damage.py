"""Every kind of file in a data folder is cut short, emptied and removed, in turn."""

import io
import logging
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest

import alto_core as alto
from alto_core.analysis.imports import imported_analysis
from alto_core.analysis.plan import Plan
from alto_core.analysis.selections import keep_samples
from alto_core.analysis.task import Pending
from alto_core.analysis.tasks import crossvalidation
from alto_core.analysis.tasks.map import layout
from alto_core.errors import InputError
from alto_core.maps.settings import MapSettings
from alto_core.models.settings import FitSettings
from alto_core.storage import drafts, members, repair, runs, sharing
from alto_core.storage.attachments import attach
from alto_core.storage.queue import Attempt
from alto_core.storage.store import Store
from alto_core.storage.worker import drain
from alto_core.tables.preparation import Preparation
from components.factory import create_app
from components.server.cache import open_cache
from components.server.settings import Settings
from tests.browser.test_main_job import as_csv
from tests.components.test_access import call, page
from tests.drafts import read_draft
from tests.stored import models_of, table_of

HARMS = {
    "cut": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "emptied": lambda path: path.write_bytes(b""),
    "removed": lambda path: path.unlink(),
}
PLAN = Plan("Study", ks=(1, 2), fit=FitSettings(starts=1), topic_names={"K2/1": "Mine"})


def small(seed):
    return alto.simulate(n_samples=12, n_features=8, k=2, depth=100, seed=seed).table


def make_app(root):
    app = create_app(Settings(data_dir=str(root)))
    app.server.testing = True
    return app, app.server.extensions["alto"]["store"]


def output_of(app, trigger):
    return next(to for to, spec in app.callback_map.items() if spec["inputs"][0]["id"] == trigger)


def results_of(store, record):
    """The slow results that cards would ask for, computed if they are missing."""
    analysis = store.open(record)
    for need in (crossvalidation.held_out, lambda one: layout(one, MapSettings(method="pca"))):
        try:
            need(analysis)
        except Pending as pending:
            store.queue.submit(record, pending.tasks)
            drain(store, store.queue.jobs(record.id)[0].kind.queue)
            need(analysis)
    return models_of(analysis), table_of(analysis.table), analysis.plan.topic_names


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A data folder in use, with each analysis's results as they should stay."""
    root = tmp_path_factory.mktemp("damage") / "data"
    app, store = make_app(root)
    store.secret("token")
    members.create(store, "Ann", "a long password", "", browser="browser:1")
    open_cache(root / "cache").set("key", "value")

    id, text = store.create("local").id, as_csv(small(1)).encode()
    drafts.receive(store, id, "counts.csv", len(text), 0, io.BytesIO(text))
    source = read_draft(store, id)
    plan = replace(PLAN, preparation=Preparation(top=6))
    runs.run(store, store.record(id), source, plan)
    attach(store, id, "new", small(2), "Later samples")
    uploaded = sharing.share(store, id)
    keep_samples(store.open(uploaded), [1, 2])
    drain(store, "fit")

    table = small(3)
    models = alto.fit_models(table, ks=[1, 2], starts=1)
    analysis = imported_analysis(table, table, tuple(models), Plan("Elsewhere"))
    imported = runs.adopt(store, store.create("local"), analysis)
    expected = {record.id: results_of(store, record) for record in (uploaded, imported)}

    for seed in (4, 5):
        source = store.put_table(small(seed))
        record = runs.run(store, store.create("local"), source, replace(PLAN, ks=(1,)))
        job, scores = store.queue.jobs(record.id)
        store.queue.cancel(scores.id)
        store.queue.note_attempt(job, job.tasks[0], Attempt(1))
    store.queue.fail(job, "It failed.")
    shutil.copytree(root, root.with_name("whole"))
    return SimpleNamespace(app=app, store=store, expected=expected, uploaded=uploaded)


def kinds(lab):
    """One file of each kind, and of the two finished analyses every table and upload."""
    root, found = lab.store.root.with_name("whole"), {}
    finished = [lab.store.record(id) for id in lab.expected]
    keys = [key for record in finished for key in (record.id, record.shelf, *record.tables)]
    for path in sorted(filter(lambda path: path.is_file(), root.rglob("*"))):
        name = path.relative_to(root).as_posix()
        is_wanted = any(key in name for key in keys)
        if is_wanted or not name.startswith(("analyses", "tables", "results")):
            kind = name if name.startswith("tables") else re.sub("[0-9a-f]{12,}", "*", name)
            found.setdefault(kind, name)
    return found


def restore(lab):
    store = lab.store
    shutil.rmtree(store.root)
    shutil.copytree(store.root.with_name("whole"), store.root)
    store.table.cache_clear()
    store._opened.cache_clear()
    repair.damage.log_once.cache_clear()


@pytest.mark.parametrize("harm", HARMS)
def test_each_kind_of_file_is_made_again_or_named_while_the_rest_works(lab, harm, caplog):
    restore(lab)
    app, store, client = lab.app, lab.store, lab.app.server.test_client()
    files, named = kinds(lab), set()
    assert len(files) >= 20
    for name in files.values():
        restore(lab)
        caplog.clear()
        HARMS[harm](path := store.root / name)
        remains = path.read_bytes() if path.exists() else None

        store.upgrade()
        assert len(store.secret()) == len(store.secret("token")) == 64, name
        assert app.server.extensions["alto"]["manager"].handle.set("key", 1), name
        assert members.named(store, "Ann"), name
        assert not members.is_unclaimed(store, "browser:1"), name
        home = page(client, app, "")
        assert all(record.id in home for record in store.records()), name
        assert len(store.records()) == 4, name
        assert sharing.shared_record(store, lab.uploaded.share).id == lab.uploaded.id, name
        repair.mend_all(store)
        if "/files/" in name:  # An upload is next read when the files are changed.
            store.change_draft(lab.uploaded.id, lambda r: replace(r.draft, source=None))
            assert name in str(drafts.read(store, lab.uploaded.id)[1])
        drain(store, "fit")
        assert not store.queue.jobs(), name

        lost = 0
        for id, expected in lab.expected.items():
            record = store.record(id)
            if repair.losses(store, record):
                assert name in page(client, app, f"a/{id}").replace("\\u002f", "/"), name
                assert str(path) in caplog.text, name
                assert not remains or remains == path.with_name(f"{path.name}.damaged").read_bytes()
                named.add(name)
                lost += 1
                if record.plan.imported:
                    continue
            assert results_of(store, record) == expected, name
        health = client.get("/api/health")
        assert health.json == {"ok": True, "problems": [], "damaged": lost}, name

        for record in store.records():
            store.delete(record.id)
        kept = ("analyses", "tables", "results", "shares", "queue")
        assert not [left for folder in kept for left in (store.root / folder).iterdir()], name
    # Only these cannot be made again: the upload, the attached table, and what was imported.
    folders = sorted(name.partition("/")[0] for name in named)
    assert folders == ["analyses", "results", "tables", "tables"], named


@pytest.mark.parametrize("harm", HARMS)
def test_a_model_of_an_earlier_solver_is_never_refitted_in_place(old_store, harm):
    app, store = make_app(old_store.root)
    record = next(r for r in store.records() if r.plan.topic_names and not r.plan.imported)
    record = store.update(record.id, lambda old: replace(old, owner="local"))
    before, task = models_of(old_store.open(record)), old_store.open(record).model_tasks[0]
    HARMS[harm](store.result_cache(record.shelf).path(task.name))
    client = app.server.test_client()
    assert f"Model {task.label} is damaged or missing" in page(client, app, f"a/{record.id}")
    store.queue.cancel("")
    store.queue.submit(record, [task])
    drain(store, "fit")
    assert task.name not in store.result_cache(record.shelf)

    for button in ("refit", "browse"):
        call(client, app, output_of(app, "run-control"), record.id, {"payload": button})
    (copy,) = [one for one in store.records() if one.origin == record.id]
    assert copy.shelf != record.shelf
    assert (copy.plan.ks, copy.plan.topic_names) == (record.plan.ks, {})
    del before[task.label]
    rest = store.open(store.record(record.id))
    assert models_of(rest) == before
    assert rest.plan.topic_names == record.plan.topic_names


def test_damage_in_the_middle_of_a_model_is_found_on_reading(lab):
    restore(lab)
    store, record = lab.store, lab.uploaded
    path = store.result_cache(record.shelf).path(store.open(record).model_tasks[1].name)
    content = bytearray(path.read_bytes())
    content[250] ^= 0xFF
    path.write_bytes(content)
    assert "Fitting topic models" in page(lab.app.server.test_client(), lab.app, f"a/{record.id}")
    drain(store, "fit")
    assert results_of(store, record) == lab.expected[record.id]


def test_a_record_without_a_spare_is_named_and_does_not_stop_delete(lab, caplog):
    restore(lab)
    store, client = lab.store, lab.app.server.test_client()
    other = next(record for record in store.records() if record.plan.imported)
    for path in store.folder(lab.uploaded.id).glob("record.json*"):
        HARMS["cut"](path)
    with caplog.at_level(logging.WARNING):
        assert "1 record of an analysis cannot be read" in page(client, lab.app, "")
    assert lab.uploaded.id in caplog.text
    assert "record of this analysis is damaged" in page(client, lab.app, f"a/{lab.uploaded.id}")
    assert client.get("/api/health").json["damaged"] == 1
    store.delete(other.id)
    assert not store.folder(other.id).exists()
    assert store.table_path(lab.uploaded.table).exists()


def test_bringing_the_same_files_again_mends_them(lab):
    restore(lab)
    store, record = lab.store, lab.uploaded
    upload = store.folder(record.id) / "files" / record.draft.uploads[0].path
    text = upload.read_bytes()
    for path in (upload, *map(store.table_path, record.tables)):
        HARMS["cut"](path)
    with pytest.raises(InputError, match="table is damaged or missing"):
        store.open(repair.mend(store, record))
    drafts.receive(store, record.id, "counts.csv", len(text), 0, io.BytesIO(text))
    store.put_table(small(2))
    assert repair.losses(store, repair.mend(store, store.record(record.id))) == []
    assert results_of(store, record) == lab.expected[record.id]


def test_health_fails_without_a_folder_or_a_worker(lab, monkeypatch):
    restore(lab)
    client = lab.app.server.test_client()
    monkeypatch.setattr("alto_core.storage.health._STALLED_SECONDS", 0)
    assert "no worker has started" in client.get("/api/health").text
    with lab.store.queue.worker("fit", "local"):
        assert client.get("/api/health").status_code == 200
    shutil.rmtree(lab.store.root / "results")
    health = client.get("/api/health")
    assert (health.status_code, health.json["ok"]) == (503, False)
    assert "results/ cannot be written to" in health.json["problems"][0]


def test_an_action_that_is_sent_twice_is_done_once(lab):
    restore(lab)
    app, client = lab.app, lab.app.server.test_client()
    output = output_of(app, "manage")
    action = {"payload": ["duplicate", lab.uploaded.id]}
    first, again, _ = (
        call(client, app, output, None, action, headers={"X-Alto-Request": id}).json for id in "aab"
    )
    assert first == again
    assert len(Store(lab.store.root).records()) == 4 + 2
