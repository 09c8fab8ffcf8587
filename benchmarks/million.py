"""A million cells, from upload to clicks: python -m benchmarks.million [--file H5AD] [--k 20].

The table is simulated: 2,000 genes, and 150 million non-zero cells. It is written to --file unless
that exists. Memory is the peak over all the server's processes, with shared pages counted once.
"""

import argparse
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parent))

from scale import write

from benchmarks.clicks import change
from tests.servers import Server, launch_chromium

CLICKS = ("model=K7&topic=", "topic=3", "model=K12&topic=", "topic=5")


class Watcher(threading.Thread):
    """Keeps the peak memory, in GB, of a process and its children."""

    def __init__(self, process: psutil.Process) -> None:
        super().__init__(daemon=True)
        self.process, self.peak, self.start_time = process, 0.0, time.perf_counter()

    def run(self) -> None:
        while self.process.is_running():
            with suppress(psutil.Error):
                family = [self.process, *self.process.children(recursive=True)]
                self.peak = max(self.peak, sum(it.memory_full_info().pss for it in family) / 1e9)
            time.sleep(1)

    def note(self, what: str) -> None:
        print(f"{what}: {time.perf_counter() - self.start_time:.0f} s, {self.peak:.1f} GB so far")


def walk(page: Page, server: Server, file: Path, k: int) -> None:
    page.goto(server.url)
    page.wait_for_selector("#upload input", state="attached")
    (watcher := Watcher(server.process)).start()
    page.set_input_files("#upload input", file)
    page.wait_for_selector("#totals strong")
    watcher.note("Set-up")
    page.fill("#k-max", str(k))
    page.click("#run")
    page.wait_for_selector("#topic-bars", state="attached")
    watcher.note("The whole flow")
    change(page, "")
    watcher.note("The map and the suggested K")
    tabs = page.eval_on_selector_all(".tabs button", "all => all.map(it => it.dataset.view)")
    for tab in tabs:
        times = [f"{change(page, view):.0f}" for view in (tab, *CLICKS)]
        watcher.note(f"{tab[1:]}, then K, topic, K, topic ({', '.join(times)} ms)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", type=Path)
    parser.add_argument("--k", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        if not (file := options.file or Path(folder, "million.h5ad")).exists():
            write(1_000_000, file, features=2000, depth=190)
        page = launch_chromium(playwright).new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(3_600_000)
        with Server(f"{folder}/data", [sys.executable, "app.py"]) as server:
            walk(page, server, file, options.k)


if __name__ == "__main__":
    main()
