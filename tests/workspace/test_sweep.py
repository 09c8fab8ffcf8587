import io
import time

import pytest

from alto_core.workspace.storage.sweep import sweep
from alto_core.workspace.storage.uploads import receive_chunk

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
        receive_chunk(store, record.id, place, "kept.csv", 2, 0, io.BytesIO(b"ab"))
    add_analysis(store, study, owner="waiting", fit=False)
    before = contents(store)
    sweep_in(3650)
    assert contents(store) == before


def test_what_was_abandoned_goes_but_not_at_once(store, study, add_analysis, sweep_in):
    record = add_analysis(store, study)
    used = contents(store)
    receive_chunk(store, record.id, None, "cut.csv", 9, 0, io.BytesIO(b"ab"))
    receive_chunk(store, record.id, "second", "staged.csv", 2, 0, io.BytesIO(b"ab"))
    store.shelf("unused")["model"] = {}
    half_deleted = store.create("local").id
    receive_chunk(store, half_deleted, None, "secret.csv", 2, 0, io.BytesIO(b"ab"))
    (store.folder(half_deleted) / "record.json").unlink()
    draft = store.create("local")
    everything = contents(store)
    sweep_in(0)
    assert contents(store) == everything
    sweep_in(2)
    assert contents(store).keys() - used.keys() == {store.folder(draft.id) / "record.json"}
    sweep_in(8)
    assert contents(store) == used


def test_a_lease_is_not_swept_from_under_its_holder(store, study, add_analysis, sweep_in):
    add_analysis(store, study, fit=False)
    with store.queue.worker("fit", "local"):
        sweep_in(30)
        assert store.queue.has_worker("fit")
