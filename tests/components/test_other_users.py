"""With no sign-in, a server answers only the user of the machine who started it."""

import os
import socket
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest

from components.server import peers
from tests.servers import ALTO, GUNICORN, Server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux names the user.")
as_root = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="Only root can act as another user."
)
NOBODY, SOMEBODY = 65534, 65533


@contextmanager
def acting_as(user):
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(0)


def ask(server, user, method, path):
    with acting_as(user):
        client = socket.socket()
    client.connect(("127.0.0.1", server.port))
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.sock = client
        connection.request(method, path)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()


@pytest.mark.parametrize(
    ("listens", "called"),
    [("127.0.0.1", "127.0.0.1"), ("127.0.0.1", "::ffff:127.0.0.1"), ("::1", "::1")],
)
def test_a_connection_is_our_own_until_its_client_closes_it(listens, called):
    assert peers.are_known()
    family = socket.AF_INET6 if ":" in listens else socket.AF_INET
    try:
        server = socket.create_server((listens, 0), family=family)
        client = socket.create_connection((called, port := server.getsockname()[1]))
    except OSError:
        pytest.skip("This machine has no IPv6.")
    accepted, (host, its_port, *_) = server.accept()
    with server, accepted:
        with client:
            assert peers.is_own(host, its_port, port)
            assert not peers.is_own("127.0.0.2", its_port, port)
            client.shutdown(socket.SHUT_WR)
            assert peers.is_own(host, its_port, port)
        assert not peers.is_own(host, its_port, port)


@as_root
@pytest.mark.parametrize(("user", "is_own"), [(SOMEBODY, True), (0, True), (NOBODY, False)])
def test_an_ordinary_users_server_knows_that_user_and_root(user, is_own):
    with acting_as(user):
        client = socket.socket()
    with client, socket.create_server(("127.0.0.1", 0)) as server:
        client.connect(server.getsockname())
        with acting_as(SOMEBODY):
            assert peers.is_own(*client.getsockname(), server.getsockname()[1]) == is_own


@as_root
@pytest.mark.slow
@pytest.mark.parametrize("command", [[*ALTO, "serve"], GUNICORN], ids=["serve", "gunicorn"])
def test_another_user_can_neither_read_nor_change(command, store):
    with Server(store.root, command) as server:
        for asked in (("GET", "/"), ("GET", "/_dash-layout"), ("POST", "/api/analyses")):
            status, words = ask(server, NOBODY, *asked)
            assert status == 403
            assert "ALTO_PASSWORD" in words
            assert store.records() == []
            assert ask(server, 0, *asked)[0] == 200
        assert len(store.records()) == 1


@as_root
@pytest.mark.slow
def test_with_a_password_another_user_such_as_a_proxys_may_sign_in(tmp_path):
    with Server(tmp_path, [*ALTO, "serve"], password="a long phrase") as server:
        assert ask(server, NOBODY, "GET", "/sign-in")[0] == 200
