"""Uploads are parsed in a process of their own, which may die."""

import io
import os
import signal
import tempfile
import time
from pathlib import Path

import pytest

from alto_core.errors import AmbiguousInput, InputError
from alto_core.storage import drafts
from components.factory import create_app
from components.server import children
from components.server.settings import Settings
from tests.components.test_access import call
from tests.drafts import read_draft

pytestmark = pytest.mark.slow
PATHS = [Path("counts.h5")]
COUNTS = b"sample,OTU1,OTU2,OTU3\nS1,1,2,3\nS2,4,5,6\n"


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def app(store):
    app = create_app(Settings(data_dir=str(store.root)))
    app.server.testing = True
    return app


def test_the_dashboard_reads_in_another_process(app):
    read = app.server.extensions["alto"]["store"].read_uploads
    assert read(lambda paths, more: (paths, more, os.getpid() == more), PATHS, os.getpid()) == (
        PATHS,
        os.getpid(),
        False,
    )


def test_a_question_comes_back_whole():
    def ask(_):
        raise AmbiguousInput("Which way up?", "samples_in", {"rows": "Rows"}, [["a"]])

    with pytest.raises(AmbiguousInput, match=r"^Which way up\? Set samples_in") as caught:
        children.read_apart(ask, PATHS)
    assert (caught.value.choices, caught.value.preview) == ({"rows": "Rows"}, [["a"]])


def test_a_reader_that_hangs_is_ended(monkeypatch):
    started, start = [], children.start
    monkeypatch.setattr(children, "_READ_SECONDS", 0.2)
    monkeypatch.setattr(
        children, "start", lambda *args, **more: started.append(start(*args, **more)) or started[0]
    )
    with pytest.raises(InputError, match=r"counts\.h5.* took more than"):
        children.read_apart(lambda _: time.sleep(600), PATHS)
    started[0].join(60)
    assert started[0].exitcode == -signal.SIGKILL


@pytest.mark.parametrize(
    ("name", "to"),
    [("a.csv", ""), ("a.alto", ""), *(("a.csv", to) for to in ("models", "reference", "new"))],
)
def test_each_kind_of_upload_says_so_if_its_reader_dies(app, store, study, add_analysis, name, to):
    app.server.extensions["alto"]["store"].read_uploads = lambda _, paths, *more: (
        children.read_apart(die, paths, *more)
    )
    client, id = (
        app.server.test_client(),
        (add_analysis(store, study) if to else store.create("local")).id,
    )
    query = {"name": name, "size": len(COUNTS), "to": to}
    answer = client.put(f"/api/analyses/{id}/files", query_string=query, data=COUNTS).text
    if name.endswith(".csv"):
        trigger = "draft-change" if to in ("", "models") else f"{to}-change"
        (output,) = [
            o for o, spec in app.callback_map.items() if spec["inputs"][0]["id"] == trigger
        ]
        answer = call(client, app, output, id, {"dropped": 1}).text
    assert name in answer
    assert "crashed, or ran out of memory" in answer


def test_a_reader_that_dies_leaves_no_files_behind(tmp_path):
    def unpack_and_die(_, note):
        note.write_text(tempfile.mkdtemp())
        die()

    with pytest.raises(InputError, match="crashed"):
        children.read_apart(unpack_and_die, PATHS, tmp_path / "note")
    assert not Path((tmp_path / "note").read_text()).exists()


def test_a_reader_that_dies_once_costs_no_file(store):
    id, read = store.create("local").id, store.read_uploads

    def drop(name, content):
        drafts.receive(store, id, name, len(content), 0, io.BytesIO(content))

    def die_once(_, paths, *more):
        store.read_uploads = read
        return children.read_apart(die, paths)

    drop("counts.csv", COUNTS)
    drop("meta.csv", b"sample,site\nS1,gut\nS2,skin\n")
    read_draft(store, id)
    drop("tax.csv", b"id,Family,Genus\nOTU1,F,A\nOTU2,F,B\nOTU3,F,C\n")
    store.read_uploads = die_once
    with pytest.raises(InputError, match="crashed"):
        read_draft(store, id)
    table = store.table(read_draft(store, id))
    assert (list(table.metadata), list(table.labels)) == (["site"], ["A", "B", "C"])


def test_an_upload_is_read_while_the_fork_server_is_still_loading(monkeypatch):
    real, ways = children.start, []

    def start(target, *args, **options):
        if args:
            return real(target, *args, **options)
        # This is the start of the map's warm-up, which waits for the fork server.
        return children.read_apart(len, PATHS)

    get_context = children.multiprocess.get_context
    monkeypatch.setattr(children, "start", start)
    monkeypatch.setattr(
        children.multiprocess, "get_context", lambda way: ways.append(way) or get_context(way)
    )
    assert children.warm_maps() == len(PATHS)
    assert ways == ["spawn"]
    assert not children._LOADING.is_set()
