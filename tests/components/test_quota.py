import pytest

from alto_core.errors import InputError
from alto_core.storage import quota, runs
from alto_core.storage.copies import copy_shared
from alto_core.storage.gallery.examples import open_simulation
from components.factory import create_app
from components.server.settings import Settings
from tests.components.test_access import PASSWORD, owner_of, page, signed_in, snapshot

KB = 2**10


@pytest.fixture
def app(store):
    return create_app(Settings(data_dir=str(store.root), quota_gb=100 / 2**20, **PASSWORD))


def upload(client, size):
    id = client.post("/api/analyses").json["id"]
    return id, client.put(f"/api/analyses/{id}/files?name=a.csv&size={size}", data=bytes(size))


def test_an_upload_that_does_not_fit_is_refused_until_there_is_room(app, store):
    client = signed_in(app)
    first, accepted = upload(client, 60 * KB)
    second, refused = upload(client, 60 * KB)
    assert (accepted.status_code, refused.status_code) == (200, 400)
    assert "of your 100 kB on this server, and this needs 60 kB more" in refused.json["error"]
    assert not list((store.folder(second) / "files").iterdir())
    assert upload(signed_in(app), 60 * KB)[1].status_code == 200
    store.delete(first)
    assert upload(client, 60 * KB)[1].status_code == 200


def test_a_full_member_can_start_nothing_and_loses_nothing(store, study, add_analysis):
    record = add_analysis(store, study, ks=[2])
    store.quota, before = KB, snapshot(store)
    for start in (
        lambda: runs.run(store, record, record.source, record.plan, refit=True),
        lambda: runs.duplicate(store, record),
        lambda: copy_shared(store, record, record.owner),
        lambda: open_simulation(store, record.owner, alpha=1, switched=0),
    ):
        with pytest.raises(InputError, match="of your 1 kB"):
            start()
    assert snapshot(store) == before


def test_a_full_member_browses_and_exports_without_the_disk_being_measured(
    app, store, study, add_analysis, monkeypatch
):
    client = signed_in(app)
    id = add_analysis(store, study, ks=[2, 3], owner=owner_of(client), name="Pilot").id
    app.server.extensions["alto"]["store"].quota = KB
    assert "of your 1 kB" in client.get("/account").text
    monkeypatch.delattr(quota, "_size")
    assert all("Pilot" in page(client, app, path) for path in ("", f"a/{id}"))
    for part in ("status", "analysis.alto"):
        with client.get(f"/api/analyses/{id}/{part}") as reply:
            assert reply.status_code == 200


def test_what_two_analyses_share_counts_once(store, study, add_analysis):
    record = add_analysis(store, study, ks=[2])
    one, copy = quota.disk_use(store, [record]), runs.duplicate(store, record)
    own = sum(path.stat().st_size for path in store.folder(copy.id).glob("record*"))
    assert quota.disk_use(store, [record, copy]) == one + own


def test_only_a_lab_has_a_quota(monkeypatch):
    labs = [Settings(**PASSWORD), Settings(host="0.0.0.0"), Settings(user_header="X-User")]
    assert {settings.quota for settings in labs} == {100 * 2**30}
    assert Settings().quota is Settings(demo=True).quota is None
    monkeypatch.setenv("ALTO_QUOTA_GB", "0")
    assert Settings.load(**PASSWORD).quota is None
    monkeypatch.setenv("ALTO_QUOTA_GB", "-1")
    with pytest.raises(InputError, match="ALTO_QUOTA_GB"):
        Settings.load()
