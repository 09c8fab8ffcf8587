"""The server behind `alto.explore`: start it, show it in a notebook, and end it.

The server is a new Python process that runs this module. It therefore never holds up the kernel,
and its workers import this module as their main one, not the user's script.

Other users of the machine can reach its port, so its URL prefix ends in a random key. A cookie
would not do: a browser sends it to every port of the host, and not to a frame from another host.
"""

import atexit
import html
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import msgspec
import psutil

from alto_core.analysis.analysis import Analysis
from alto_core.errors import InputError
from alto_core.storage.reopening import find_or_add
from alto_core.storage.store import Store

from .server.settings import LOCAL_OWNER, Settings

_HOST = "127.0.0.1"
# A browser sends the sign-in cookie to a frame only if the frame has the page's host name.
_MATCH_HOST = (
    f"if (location.hostname == 'localhost' && this.src.includes('//{_HOST}:')) "
    f"this.src = this.src.replace('{_HOST}', 'localhost')"
)


class Dashboard:
    """A running dashboard. `url` is the address of its analysis, and `close()` ends it.

    It runs until it is closed or Python exits, whether or not a variable refers to it.
    """

    def __init__(self, settings: Settings, analysis_id: str, height: int) -> None:
        self._height, self._has_password = height, bool(settings.password)
        self._server = psutil.Popen(
            # -P keeps a user's file such as random.py, in the current folder, from being imported.
            [sys.executable, "-P", "-m", __name__, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Jupyter interrupts a cell by signalling the kernel's whole process group.
            start_new_session=True,
        )
        atexit.register(self.close)
        try:
            port = self._wait_for_port(settings)
        except BaseException:
            self.close()
            raise
        self.url = f"http://{_HOST}:{port}{settings.url_prefix}a/{analysis_id}"

    def close(self) -> None:
        """End the server and its workers. The analysis stays in the data folder."""
        atexit.unregister(self.close)
        if self._server.poll() is None:
            _end(self._server)
            self._server.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Alto at {self.url}>" if self._server.poll() is None else "<Alto, closed>"

    def _repr_html_(self) -> str:
        if self._server.poll() is not None:
            return "<p>This dashboard is closed. Call <code>explore</code> again to reopen it.</p>"
        url = html.escape(self.url)
        on_load = f' onload="{html.escape(_MATCH_HOST)}"' if self._has_password else ""
        return (
            f'<p><a href="{url}" target="_blank" rel="noreferrer">Open Alto in its own tab</a></p>'
            f'<iframe src="{url}" title="Alto" allow="clipboard-write"{on_load} '
            f'style="width: 100%; height: {self._height}px; box-sizing: border-box; '
            'border: 1px solid #ddd"></iframe>'
        )

    def _wait_for_port(self, settings: Settings) -> int:
        """Send the settings. The server answers with its port, or with why it could not get one."""
        with self._server.stdin as request:
            request.write(msgspec.json.encode(settings))
        with self._server.stdout as reply:
            answer = reply.readline().decode().strip()
        if not answer:
            raise RuntimeError("Alto's server did not start. Its error output says why.")
        if not answer.isdigit():
            raise InputError(f"Cannot listen on port {settings.port} ({answer}). Choose another.")
        return int(answer)


def show(analysis: Analysis, data_dir: str | Path | None, port: int, height: int) -> Dashboard:
    """Store the analysis and serve it on this machine. A `port` of 0 picks a free one."""
    folder = None if data_dir is None else str(data_dir)
    settings = Settings.load(data_dir=folder, host=_HOST, port=port, redis_url="")
    if settings.mode not in ("local", "password"):
        raise InputError("explore cannot run with ALTO_DEMO or ALTO_USER_HEADER set. Unset it.")
    try:
        store = Store(settings.folder, settings.memory_limit)
        record = find_or_add(store, LOCAL_OWNER, analysis)
    except OSError as error:
        raise InputError(
            f"Cannot write to {settings.folder} ({error.strerror}). Choose another data_dir."
        ) from None
    private = replace(settings, url_prefix=settings.url_prefix + secrets.token_hex(16))
    return Dashboard(private, record.id, height)


def _end(server: psutil.Process) -> None:
    """Workers can be killed at any point: results are written atomically, and jobs resume."""
    with suppress(psutil.NoSuchProcess, ProcessLookupError):
        if sys.platform == "win32":
            for child in server.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            server.kill()
        else:
            # One signal to the server's own group, or it could replace a worker as that dies.
            os.killpg(server.pid, signal.SIGKILL)


def _end_after(caller: psutil.Process) -> None:
    """End this server once its caller has gone. A kernel that is killed runs no exit handler."""
    with suppress(psutil.NoSuchProcess):
        while caller.is_running() and caller.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    _end(psutil.Process())


def _serve(caller: psutil.Process) -> None:
    # Only the server imports Dash, which would otherwise load into the user's kernel.
    from .factory import create_app
    from .server import access, serving

    threading.Thread(target=_end_after, args=(caller,), daemon=True).start()
    app = create_app(msgspec.json.decode(sys.stdin.buffer.read(), type=Settings))
    access.serve_a_notebook(app)
    try:
        server = serving.listen(app)
    except OSError as error:
        os.write(1, f"{error.strerror}\n".encode())
        return
    os.write(1, f"{server.effective_port}\n".encode())
    os.dup2(2, 1)  # The caller stops reading standard output after that line.
    app.server.extensions["alto"]["start"]()
    server.run()


if __name__ == "__main__":
    _serve(psutil.Process(int(sys.argv[1])))
