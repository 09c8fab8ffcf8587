"""Real servers and a real browser, for the tests and the benchmarks."""

import http.client
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
GUNICORN = [
    sys.executable,
    "-m",
    "gunicorn",
    "app:server",
    "--threads=8",
    "--bind=127.0.0.1:{port}",
]
ALTO = [sys.executable, "-c", "from components.cli.main import main; main()"]
_QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


def from_the_hosting_page(words, home, changes=None):
    """A command that runs the page's shell block that holds `words`, in this environment."""
    page = (ROOT / "docs/hosting.md").read_text(encoding="utf-8")
    (block,) = [block for block in re.findall(r"```sh\n(.*?)```", page, re.S) if words in block]
    for printed, ours in (changes or {":8050": ":{port}"}).items():
        block = block.replace(printed, ours)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return ["env", f"HOME={home}", f"PATH={path}", "bash", "-ec", block.strip()]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)
    return result


def launch_chromium(playwright):
    """The system's Chromium or Chrome, or else the one that Playwright installed."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return playwright.chromium.launch(executable_path=next(found, None), args=_QUIET.split())


class Server:
    """A command that listens on a free loopback port. `settings` become ALTO_ variables."""

    def __init__(self, data_dir, command=GUNICORN, cwd=ROOT, own_session=False, **settings):
        self._own_session = own_session
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        self.data_dir = Path(data_dir)
        self._command, self._cwd = [part.format(port=self.port) for part in command], cwd
        settings.setdefault("examples_url", f"http://127.0.0.1:{free_port()}")  # Not GitHub.
        settings |= {"data_dir": data_dir, "port": self.port}
        self._env = os.environ | {f"ALTO_{k.upper()}": str(v) for k, v in settings.items()}

    def __enter__(self):
        self.process = psutil.Popen(
            self._command,
            cwd=self._cwd,
            env=self._env,
            stdin=subprocess.DEVNULL,
            start_new_session=self._own_session,
        )
        wait_until(self._is_listening)
        if "gunicorn" in " ".join(self._command):
            self._wait_for_the_app()
        return self

    def __exit__(self, *_):
        is_running = self.process.poll() is None
        for process in [self.process, *self.process.children(recursive=True)] if is_running else []:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def restart(self):
        self.__exit__()
        wait_until(lambda: not self.answers())
        self.__enter__()

    def _is_listening(self):
        assert self.process.poll() is None, "the server ended"
        return self.answers()

    def _wait_for_the_app(self):
        """Gunicorn listens before it imports Alto, which is slow when nothing is compiled yet."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", "/api/health")
            connection.getresponse().read()

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
