"""`alto.explore` in a real Jupyter kernel, with its output shown in a page as a notebook does."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from nbclient import NotebookClient
from nbclient.util import run_sync
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from tests.servers import wait_until

CELL = """
import alto_core as alto
table = alto.simulate(n_samples=40, n_features=30, k=3).table
shown = alto.explore(table.counts.toarray(), ks=range(1, 4), data_dir="data", starts=1)
shown
"""


@contextmanager
def kernel_in(folder):
    """Yields the kernel's manager, and a function that runs a cell and returns what it shows."""
    client = NotebookClient(new_notebook(), timeout=180, shutdown_kernel="immediate")

    def run(code):
        client.nb.cells = [new_code_cell(code)]
        return client.execute_cell(client.nb.cells[0], 0).outputs[-1]["data"]

    with client.setup_kernel(cwd=str(folder)):
        yield client.km, run


@contextmanager
def notebook_page(folder, html):
    """Serve `html` at localhost, as Jupyter does. The dashboard is at 127.0.0.1."""
    (folder / "index.html").write_text(f'<link rel="icon" href="data:,">{html}', encoding="utf-8")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://localhost:{server.server_port}/"
        finally:
            server.shutdown()


@pytest.mark.parametrize("password", ["", "a long phrase"])
def test_the_dashboard_works_below_a_cell(browser, tmp_path, monkeypatch, password):
    monkeypatch.setenv("ALTO_PASSWORD", password)
    monkeypatch.setenv("JUPYTER_PLATFORM_DIRS", "1")
    with (
        kernel_in(tmp_path) as (manager, run),
        notebook_page(tmp_path, run(CELL)["text/html"]) as url,
        browser.new_page(viewport={"width": 1440, "height": 900}) as page,
    ):
        server = psutil.Process(int(run("shown._server.pid")["text/plain"]))
        run_sync(manager.interrupt_kernel)()  # Stopping a cell must leave the dashboard running.
        page.goto(url)
        frame = page.frame_locator("iframe")
        if password:
            page.wait_for_function("document.querySelector('iframe').src.includes('localhost')")
            frame.get_by_label("Lab password").fill(password)
            frame.get_by_role("button", name="Sign in").click()
        expect(frame.locator("#flow .main-svg").first).to_be_visible(timeout=180_000)
        expect(frame.locator("#topic-bars .main-svg").first).to_be_visible()
        processes = [server, *server.children(recursive=True)]
        psutil.Process(manager.provisioner.pid).kill()
        wait_until(lambda: not any(map(is_alive, processes)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
