"""A large file is mapped into memory, so reading it after it was cut would end the process."""

import os
import sys
from contextlib import closing, suppress
from dataclasses import replace
from http.client import HTTPConnection, HTTPException

import pytest

from tests.servers import ALTO, GUNICORN, Server, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="Nothing is mapped")]
# Small arrays are mapped too, so that the test needs no large table.
SMALL = "import alto_core.storage.mapped as mapped; mapped._MAPPED_BYTES = 1000; "
COMMANDS = {
    "serve": [sys.executable, "-c", SMALL + ALTO[2], "serve"],
    "gunicorn": [
        *(sys.executable, "-c", SMALL + "from gunicorn.app.wsgiapp import run; run()"),
        *GUNICORN[3:],
    ],
}
CUT_WHILE_WRITING = """
import os, pathlib, alto_core.analysis.archive as archive
def write(*args, real=archive.write_analysis):
    if (order := pathlib.Path(os.environ["ALTO_DATA_DIR"], "cut")).exists():
        os.truncate(order.read_text(), 0)
        order.unlink()
    real(*args)
archive.write_analysis = write
"""


def fewer(study):
    return replace(study, counts=study.counts[:50], samples=study.samples[:50], metadata=None)


def fetch(server, record):
    """The status and body of an analysis's file, or None if the server gave no answer."""
    connection = HTTPConnection("127.0.0.1", server.port, timeout=120)
    with closing(connection), suppress(OSError, HTTPException):
        connection.request("GET", f"/api/analyses/{record.id}/analysis.alto")
        reply = connection.getresponse()
        return reply.status, reply.read()
    return None


@pytest.mark.parametrize("command", COMMANDS)
def test_the_damage_is_named_and_the_rest_is_served(store, study, add_analysis, command):
    cut = add_analysis(store, study, [2])
    other = add_analysis(store, fewer(study), [2])
    with Server(store.root, COMMANDS[command]) as server:
        assert fetch(server, cut)[0] == fetch(server, other)[0] == 200
        answering = server.process if command == "serve" else server.process.children()[0]
        assert str(store.table_path(cut.table)) in [it.path for it in answering.memory_maps()]
        os.truncate(store.table_path(cut.table), 0)
        status, said = fetch(server, cut)
        assert status == 400
        assert f"tables/{cut.table}.zip" in said.decode()
        assert fetch(server, other)[0] == 200


@pytest.mark.parametrize("command", COMMANDS)
def test_the_server_comes_back_if_a_file_is_cut_during_a_request(
    store, study, add_analysis, command
):
    cut = add_analysis(store, study, [2])
    other = add_analysis(store, fewer(study), [2])
    python, flag, code, *rest = COMMANDS[command]
    with Server(store.root, [python, flag, CUT_WHILE_WRITING + code, *rest]) as server:
        assert fetch(server, other)[0] == 200
        for _ in range(2):  # It must come back every time.
            whole = (path := store.table_path(cut.table)).read_bytes()
            (store.root / "cut").write_text(str(path))
            assert fetch(server, cut) is None
            status, said = wait_until(lambda: server.process.poll() or fetch(server, cut))
            assert status == 400
            assert f"tables/{cut.table}.zip" in said.decode()
            assert fetch(server, other)[0] == 200
            path.write_bytes(whole)
