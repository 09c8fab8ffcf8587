"""The Dockerfile, the compose file and the hosting page agree with the code."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path

import pytest
import requests
import yaml

from components.server.settings import Settings
from tests.accounts import join
from tests.servers import ROOT, Server

DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
# The last instruction of each kind, which is the one that the image is left with.
IMAGE = dict(re.findall(r"^([A-Z]+) (.*)", DOCKERFILE, re.M))
COMPOSE = ROOT / "docs/compose.yaml"
HOSTING = (ROOT / "docs/hosting.md").read_text()
VARIABLES = [f"ALTO_{setting.name.upper()}" for setting in fields(Settings)]


def test_the_hosting_page_lists_each_setting_once():
    assert sorted(re.findall(r"^\| `(ALTO_\w+)` \|", HOSTING, re.M)) == sorted(VARIABLES)


def test_every_variable_that_a_recipe_sets_exists():
    used = re.findall(r"ALTO_[A-Z_]+", HOSTING + DOCKERFILE + COMPOSE.read_text())
    assert set(used) == set(VARIABLES)


@pytest.mark.skipif(sys.platform == "win32", reason="hadolint has no wheel for Windows")
def test_the_dockerfile_passes_hadolint():
    hadolint = Path(sys.executable).with_name("hadolint")
    result = subprocess.run([hadolint, ROOT / "Dockerfile"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.slow
def test_the_images_command_prints_a_token_and_passes_its_health_check(tmp_path, capfd):
    variables = dict(pair.split("=") for pair in shlex.split(IMAGE["ENV"]))
    assert (variables["ALTO_DATA_DIR"], IMAGE["USER"]) == (IMAGE["VOLUME"], "1000")
    command = json.loads(IMAGE["CMD"].replace("0.0.0.0:8050", "127.0.0.1:{port}"))
    server = Server(
        tmp_path,
        [sys.executable, "-m", *command],
        cwd=tmp_path,
        host=variables["ALTO_HOST"],
        url_prefix="alto",
    )
    check = IMAGE["HEALTHCHECK"].partition("CMD")[2].replace(":8050", f":{server.port}")

    def is_healthy():
        arguments = [sys.executable, *json.loads(check)[1:]]
        environment = os.environ | {"ALTO_URL_PREFIX": "alto"}
        return subprocess.run(arguments, env=environment, capture_output=True).returncode == 0

    assert not is_healthy()
    with server, requests.Session() as browser:
        assert is_healthy()
        assert browser.post(f"{server.url}alto/api/analyses").status_code == 401
        token = re.search(r"token:\s+(\w+)", capfd.readouterr().err)[1]
        join(browser, token, url=f"{server.url}alto/")
        assert browser.post(f"{server.url}alto/api/analyses").status_code == 200


@pytest.mark.slow
def test_the_images_compile_step_runs(tmp_path):
    _, *arguments = shlex.split(IMAGE["RUN"])
    subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)


def test_compose_shares_data_and_redis_and_publishes_only_the_dashboard_on_loopback():
    services = yaml.safe_load(COMPOSE.read_text())["services"]
    for part in ("volumes", "environment"):
        assert services["web"][part] == services["worker"][part]
    assert services["web"]["volumes"][0].endswith(f":{IMAGE['VOLUME']}")
    assert (COMPOSE.parent / services["web"]["build"] / "Dockerfile").exists()
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert ports == [f"127.0.0.1:8050:{IMAGE['EXPOSE']}"]


def test_docker_compose_accepts_the_file():
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if subprocess.run(f"{' '.join(compose)} version", shell=True, capture_output=True).returncode:
        pytest.skip("needs Docker Compose, though not a Docker engine")
    subprocess.run([*compose, "--file", COMPOSE, "config", "--quiet"], check=True)


@pytest.mark.slow
def test_plain_gunicorn_answers_beside_slow_requests_and_lets_them_finish(tmp_path):
    # A request outlasts this timeout as the reading of a large table outlasts the real one.
    command = [sys.executable, "-m", "gunicorn", "app:server", "--bind=127.0.0.1:{port}"]
    with Server(tmp_path, [*command, "--timeout=20"]) as server, ExitStack() as stack:
        address = ("127.0.0.1", server.port)
        slow = [stack.enter_context(socket.create_connection(address, 10)) for _ in range(10)]
        for connection in slow:
            connection.sendall(b"GET /api/health HTTP/1.1\r\nHost: localhost\r\n")
        assert requests.get(server.url + "api/health", timeout=10).ok
        time.sleep(23)
        slow[0].sendall(b"\r\n")
        assert slow[0].recv(12) == b"HTTP/1.1 200"
