import hashlib
import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from alto_core import InputError
from alto_core.analysis.plan import Plan
from alto_core.storage.drafts import receive
from alto_core.storage.gallery.downloads import Source
from alto_core.storage.gallery.examples import EXAMPLES, open_example, open_simulation
from tests.mirror import closed_url, mirror

CONTENT = b"sample,a,b,c\ns1,5,1,0\ns2,0,7,2\ns3,1,1,9\ns4,3,3,3\n"
SOURCE = Source("lab/study", "0" * 40, "data/tiny.csv", hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture(autouse=True)
def tiny(monkeypatch):
    plan = Plan("Tiny", ks=(1, 2), example="tiny")
    monkeypatch.setitem(
        EXAMPLES, "tiny", replace(EXAMPLES["vaginal"], plan=plan, sources=(SOURCE,))
    )


def open_tiny(store, url, owner="me"):
    return open_example(store, owner, "tiny", base_url=url)


def test_a_study_is_downloaded_once_at_its_commit_and_queued(store, capfd):
    with mirror({SOURCE: CONTENT}) as (url, asked):
        mine, yours = open_tiny(store, url), open_tiny(store, url, "you")
    assert asked == [f"/lab/study/{'0' * 40}/data/tiny.csv"]
    assert (mine.shape, mine.plan.example, yours.owner) == ((4, 3), "tiny", "you")
    assert store.queue.jobs(mine.id)
    assert capfd.readouterr() == ("", "")


def test_without_a_network_the_message_gives_an_address_and_a_folder_that_work(store):
    folder = store.root / "cache" / "examples"
    with pytest.raises(InputError, match="cannot reach the network") as caught:
        open_tiny(store, closed_url())
    assert f"Download {SOURCE.url()} by hand, put it in {folder} " in str(caught.value)
    assert store.records() == []
    (folder / "tiny.csv").write_bytes(b"<html>")
    with pytest.raises(InputError, match="in that folder is not the published file"):
        open_tiny(store, closed_url())
    (folder / "tiny.csv").write_bytes(CONTENT)
    assert open_tiny(store, closed_url()).shape == (4, 3)


def test_a_dropped_file_serves_its_owner_if_it_is_the_published_one(store):
    for owner, content in (("me", CONTENT), ("you", CONTENT + b"s5,1,1,1\n")):
        receive(store, store.create(owner).id, "tiny.csv", len(content), 0, io.BytesIO(content))
    with pytest.raises(InputError, match="cannot reach"):
        open_tiny(store, closed_url(), "you")
    assert open_tiny(store, closed_url()).shape == (4, 3)


@pytest.mark.parametrize(("files", "words"), [({SOURCE: b"a,b"}, "checksum"), ({}, "HTTP 404")])
def test_a_wrong_or_missing_download_is_not_kept(store, files, words):
    with mirror(files) as (url, _), pytest.raises(InputError, match=words):
        open_tiny(store, url)
    assert list((store.root / "cache" / "examples").iterdir()) == []


def test_an_example_is_copied_again_only_once_it_has_been_changed(store):
    with ThreadPoolExecutor(3) as pool:
        (first,) = set(pool.map(lambda _: open_example(store, "me", "five-topics").id, range(3)))
    store.queue.cancel(first)
    assert open_example(store, "me", "five-topics").id == first
    assert store.queue.jobs(first)
    store.change_plan(first, lambda plan: replace(plan, topic_names={"K5/1": "Mine"}))
    second = open_example(store, "me", "five-topics").id
    receive(store, second, "more.csv", len(CONTENT), 0, io.BytesIO(CONTENT))
    assert len({first, second, open_example(store, "me", "five-topics").id}) == 3
    assert store.record(first).plan.topic_names == {"K5/1": "Mine"}


def test_a_simulation_of_ones_own_is_kept_once_for_each_setting(store):
    ids = [open_simulation(store, "me", alpha=0.5, switched=s).id for s in (0, 20, 0)]
    assert ids[0] == ids[2] != ids[1]


@pytest.mark.parametrize("key", ["nothing", ["vaginal"], None])
def test_an_unknown_example_is_refused(store, key):
    with pytest.raises(InputError, match="no such example"):
        open_example(store, "me", key, base_url=closed_url())
