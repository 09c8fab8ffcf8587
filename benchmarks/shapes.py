"""Time awkward shapes of analysis: python -m benchmarks.shapes [ROW...] [--wide FILE.alto].

Each row is printed beside the same work on an ordinary shape. The dashboard's rows time the
server's answers to a page's requests, in a new process and without a browser. Models are made from
a simulation's true topics, so only the first row fits any. --wide names an analysis at K = 1-100.
"""

import argparse
import resource
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.from_models import analysis_from_models
from alto_core.analysis.task import QUEUES
from alto_core.storage.reopening import find_or_add
from alto_core.storage.store import Store
from alto_core.storage.worker import drain
from benchmarks.aligning import merged_models
from benchmarks.load import parts_in
from benchmarks.tables import large
from components.factory import create_app
from components.panels.samples import SAMPLE_FIT, WORST_FITTED
from components.server.background import load_alignment
from components.server.settings import Settings


def simulated(n_samples: int, n_features: int, k_max: int, n_columns: int = 5) -> Analysis:
    """Models for K = 1 to `k_max`. Its columns are numbers and groups, a tenth tied to a topic."""
    drawn = alto.simulate(n_samples=n_samples, n_features=n_features, k=k_max, depth=200)
    rng, gamma, columns = np.random.default_rng(0), drawn.truth.gamma, {}
    for c in range(n_columns):
        values = rng.normal(size=n_samples) + (c % 10 == 0) * 10 * gamma[:, c % k_max]
        levels = np.array(list("ABCD"))[np.digitize(values, [-0.7, 0, 0.7])]
        columns[f"Column {c + 1}"] = levels if c % 3 == 0 else values
    table = replace(drawn.table, metadata=pd.DataFrame(columns, drawn.table.samples))
    return analysis_from_models(table, merged_models(gamma, drawn.truth.beta, rng), "Simulated")


def wide(options: argparse.Namespace, k_max: int) -> Analysis:
    whole = alto.open_analysis(options.wide) if options.wide else simulated(200, 200, 100)
    return analysis_from_models(whole.table, whole.models[:k_max], "Wide")


class Page:
    """What a browser asks of the server for one analysis."""

    def __init__(self, folder: str, id: str) -> None:
        server = create_app(Settings(data_dir=folder)).server
        server.testing = True  # No workers are started.
        load_alignment()  # As a server does when it starts.
        self.id, self.http, self.store = id, server.test_client(), Store(Path(folder))
        wiring = self.http.get("/_dash-dependencies").json
        self.callbacks = {entry["inputs"][0]["id"]: entry for entry in wiring}

    def call(self, trigger: str, data: dict) -> dict:
        entry = self.callbacks[trigger]
        names = (name.split(".") for name in entry["output"].strip(".").split("..."))
        outputs = [{"id": id, "property": name} for id, name in names]
        body = {
            "output": entry["output"],
            "outputs": outputs if entry["output"].startswith("..") else outputs[0],
            "inputs": [{**entry["inputs"][0], "value": data}],
            "state": [{**it, "value": {"handle": self.id}.get(it["id"])} for it in entry["state"]],
            "changedPropIds": [f"{trigger}.data"],
        }
        answer = self.http.post("/_dash-update-component", json=body).json
        assert "message" not in answer.get("sideUpdate", {}), answer["sideUpdate"]
        return dict(parts_in(answer))

    def open(self) -> None:
        assert "flow" in self.call("route", {"path": f"a/{self.id}", "query": {"width": "1440"}})
        self.store.queue.cancel(self.id)  # The held-out scores would take longer than all the rest.

    def tab(self, name: str, **query: str) -> None:
        """Draw all of a tab's cards. Those that wait for the samples' fit are drawn twice."""
        query |= {"tab": name, "width": "1440"}
        for region in "tab-ask", "tab-rest-ask":
            self.call(region, query)
        if self.store.queue.jobs():
            for queue_name in QUEUES:
                drain(Store(self.store.root), queue_name)  # A new worker has nothing in memory.
            for card in SAMPLE_FIT, WORST_FITTED:
                self.call(f"{card.id}-ask", query)


def seconds(action: Callable[[], object]) -> str:
    wall, cpu = time.perf_counter(), time.process_time()
    action()
    return f"{time.perf_counter() - wall:.2f} s ({time.process_time() - cpu:.2f} s of CPU)"


def on_a_page(analysis: Analysis, measure: Callable[[Page], str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        id = find_or_add(store, "local", analysis).id
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            return process.submit(_measured, measure, folder, id).result()


def _measured(measure: Callable[[Page], str], folder: str, id: str) -> str:
    return measure(Page(folder, id))


def peak_gigabytes() -> float:
    """On Linux, getrusage would count the memory of the process that started this one."""
    if sys.platform == "linux":
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**20
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**30


def _opening(page: Page) -> str:
    return f"{seconds(page.open)}, {peak_gigabytes():.2f} GB"


def _groups(page: Page) -> str:
    page.open()
    first = seconds(partial(page.tab, "groups", model="K10"))
    return f"{first}; at a new K {seconds(partial(page.tab, 'groups', model='K9'))}"


def _samples(page: Page) -> str:
    page.open()
    page.tab("samples", model="K10")
    return seconds(partial(page.tab, "samples", model="K12"))


def _report(page: Page) -> str:
    """The held-out scores are a task of their own, and so are left out."""
    page.open()
    sizes = []
    url = f"/api/analyses/{page.id}/report.html"
    taken = seconds(lambda: sizes.append(len(page.http.get(url, buffered=True).data)))
    assert sizes[0] > 1e6, "The answer is too short to be a report."
    return f"{taken}, {sizes[0] / 1e6:.1f} MB"


def features(_options: argparse.Namespace) -> tuple[str, ...]:
    """Each cell of the narrow table goes to one of 30 copies of its feature."""
    narrow, times = large(4000, features=2000), []
    spread = 30 * narrow.indices + np.random.default_rng(0).integers(30, size=narrow.nnz)
    alto.fit_models(narrow[:50], [4, 8, 12], starts=2)
    for counts in sparse.csr_array((narrow.data, spread, narrow.indptr)), narrow:
        times.append(timeit.timeit(partial(alto.fit_models, counts, [4, 8, 12]), number=1))
    ours = f"{times[0]:.1f} s, {times[0] / times[1]:.1f} times the baseline"
    return "Fitting the same cells over 60,000 features", ours, f"2,000 features: {times[1]:.1f} s"


def aligning(options: argparse.Namespace) -> tuple[str, ...]:
    models, times = wide(options, 100).models, []
    for k_max, repeats in (100, 1), (20, 5):
        alto.align_topics(models[:3], "transport")
        align = partial(alto.align_topics, models[:k_max], "transport")
        times.append(min(timeit.repeat(align, number=1, repeat=repeats)))
    ours = f"{times[0]:.2f} s, {times[0] / times[1]:.0f} times the baseline"
    return "Aligning K = 1-100 by transport", ours, f"K = 1-20: {times[1]:.3f} s"


def opening(options: argparse.Namespace) -> tuple[str, ...]:
    ours, baseline = (on_a_page(wide(options, k_max), _opening) for k_max in (100, 20))
    return "Opening K = 1-100", ours, f"K = 1-20: {baseline}"


def groups(_options: argparse.Namespace) -> tuple[str, ...]:
    ours, baseline = (on_a_page(simulated(1000, 200, 10, n), _groups) for n in (500, 5))
    return "Groups, 500 columns", ours, f"5 columns: {baseline}"


def samples(_options: argparse.Namespace) -> tuple[str, ...]:
    ours, baseline = (on_a_page(simulated(n, 200, 12), _samples) for n in (100_000, 1000))
    return "Samples at a new K, 100,000 samples", ours, f"1,000 samples: {baseline}"


def wide_report(options: argparse.Namespace) -> tuple[str, ...]:
    ours, baseline = (on_a_page(wide(options, k_max), _report) for k_max in (100, 20))
    return "The report of K = 1-100", ours, f"K = 1-20: {baseline}"


def columns_report(_options: argparse.Namespace) -> tuple[str, ...]:
    ours, baseline = (on_a_page(simulated(1000, 200, 10, n), _report) for n in (500, 5))
    return "The report, 500 columns", ours, f"5 columns: {baseline}"


ROWS = {
    row.__name__: row
    for row in (features, aligning, opening, groups, samples, wide_report, columns_report)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"Any of {', '.join(ROWS)}. By default, all.")
    parser.add_argument("--wide", type=Path)
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"There is no row called {unknown.pop()}.")
    print("| What | Time | Baseline |\n|---|---|---|")
    for name in options.rows or ROWS:
        print("|", " | ".join(ROWS[name](options)), "|", flush=True)


if __name__ == "__main__":
    main()
