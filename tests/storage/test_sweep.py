import io
import shutil
import time

import pytest

from alto_core.storage.drafts import receive
from alto_core.storage.runs import duplicate
from alto_core.storage.sharing import share
from alto_core.storage.sweep import sweep
from tests.drafts import read_draft

DAY = 24 * 3600


@pytest.fixture
def sweep_in(store, monkeypatch):
    def later(days):
        then = time.time() + days * DAY
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: then)
            sweep(store)

    return later


def contents(store):
    files = (path for path in store.root.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.parent.name != "run"}


def test_nothing_that_an_analysis_uses_is_ever_swept(store, study, add_analysis, sweep_in):
    record = add_analysis(store, study)
    for place in (None, "models"):
        receive(store, record.id, "kept.csv", 2, 0, io.BytesIO(b"ab"), place)
    add_analysis(store, study, owner="waiting", fit=False)
    before = contents(store)
    sweep_in(3650)
    assert contents(store) == before


def test_what_an_unreadable_record_may_need_is_kept_until_it_is_removed(
    store, study, add_analysis, sweep_in
):
    original = share(store, add_analysis(store, study).id)
    copy = duplicate(store, original)
    path = store.folder(copy.id) / "record.json"
    backup = path.read_bytes()
    for file in (path, path.with_name("record.json.spare")):
        file.write_bytes(b"")
    store.delete(original.id)
    sweep_in(3650)
    path.write_bytes(backup)
    restored = store.open(store.record(copy.id))
    assert len(restored.models) == len(original.plan.ks)
    assert store.table_path(copy.table).exists()

    shutil.rmtree(store.folder(copy.id))
    sweep_in(1)
    assert not [p for kind in ("tables", "results", "shares") for p in store.root.glob(f"{kind}/*")]


def test_what_was_abandoned_goes_but_not_at_once(store, study, add_analysis, sweep_in):
    record = add_analysis(store, study)
    used = contents(store)
    receive(store, record.id, "cut.csv", 9, 0, io.BytesIO(b"ab"))
    receive(store, record.id, "staged.csv", 2, 0, io.BytesIO(b"ab"), "second")
    store.result_cache("unused")["model"] = {}
    half_deleted = store.create("local").id
    receive(store, half_deleted, "secret.csv", 2, 0, io.BytesIO(b"ab"))
    for path in store.folder(half_deleted).glob("record.json*"):
        path.unlink()
    refused, draft = store.create("local").id, store.create("local").id
    receive(store, refused, "empty.csv", 0, 0, io.BytesIO(b""))
    text = b"sample,a,b,c\ns1,1,2,3\ns2,4,5,6\n"
    receive(store, draft, "counts.csv", len(text), 0, io.BytesIO(text))
    read_draft(store, draft)
    everything = contents(store)
    sweep_in(0)
    assert contents(store) == everything
    sweep_in(2)
    left = {path.name for path in contents(store).keys() - used.keys()}
    table = f"{store.record(draft).draft.source}.zip"
    assert left == {"record.json", "record.json.spare", "counts.csv", table}
    assert {one.id for one in store.records()} == {record.id, draft}
    sweep_in(8)
    assert contents(store) == used


def test_a_lease_is_not_swept_from_under_its_holder(store, study, add_analysis, sweep_in):
    add_analysis(store, study, fit=False)
    with store.queue.worker("fit", "local"):
        sweep_in(30)
        assert store.queue.has_worker("fit")
