"""Users browse while fits run: python benchmarks/load.py VAGINAL_FOLDER [--users N] [--seconds S].

Each user signs in to a gunicorn on loopback, and has their own copy of the analysis at K = 1 to 18.
A click sends the callbacks that assets/view.js would, at once. Two more users keep fits queued.
"""

import argparse
import itertools
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import requests

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import alto_core as alto
from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import Plan
from alto_core.storage import runs
from alto_core.storage.store import Store
from components.screen.scene import Scene
from components.tabs import CARDS, TABS
from tests.accounts import join
from tests.servers import GUNICORN, Server, wait_until

PASSWORD = "load test"
CLICK_SECONDS, IDLE_POLL_SECONDS, BUSY_POLL_SECONDS = 2, 3, 0.15
TARGET_MS = 250


class User:
    """A signed-in browser. It keeps `errors`, and the (part, seconds) of each callback."""

    def __init__(self, url, store):
        self.url, self.http, self.errors, self.times = url, requests.Session(), [], []
        # A connection for each request, as nginx makes. gunicorn may close an idle one at any time.
        self.http.headers["Connection"] = "close"
        join(self.http, PASSWORD, url=url)
        self.record = store.record(self.http.post(f"{url}api/analyses").json()["id"])
        wiring = self.http.get(f"{url}_dash-dependencies").json()
        self.callbacks = {entry["inputs"][0]["id"]: entry for entry in wiring}
        self.query = {"width": "1440", "revision": "0"}

    def request(self, method, path, **options):
        try:
            response = self.http.request(method, self.url + path, timeout=60, **options)
            response.raise_for_status()
            return response.json()
        except requests.RequestException as error:
            self.errors.append(str(error))
            return {}

    def call(self, trigger, data):
        """Run the callback that a Store sets off. Returns the parts that its answer holds."""
        entry = self.callbacks[trigger]
        outputs = [
            dict(zip(("id", "property"), name.split("."), strict=True))
            for name in entry["output"].strip(".").split("...")
        ]
        body = {
            "output": entry["output"],
            "outputs": outputs if entry["output"].startswith("..") else outputs[0],
            "inputs": [{**entry["inputs"][0], "value": data}],
            "state": [{**state, "value": self.state(state)} for state in entry["state"]],
            "changedPropIds": [f"{trigger}.data"],
        }
        start = time.perf_counter()
        answer = self.request("POST", "_dash-update-component", json=body)
        self.times.append((trigger.removesuffix("-ask"), time.perf_counter() - start))
        # A callback that fails still answers 200, with a message for the toast.
        if message := answer.get("sideUpdate", {}).get("message"):
            self.errors.append(f"{trigger}: {message['data']['text']}")
        for id, props in answer.get("response", {}).items():
            if id.endswith("-shown"):
                self.held[id] = props["data"]
            elif id.endswith("-part"):
                self.held[id] = props["data-drawn"]
                if "data-needs" in props:  # An answer leaves it out where it has not changed.
                    props["data-part"] = id.removesuffix("-part")
        return dict(parts_in(answer))

    def state(self, wanted):
        """What the page would hold: the analysis's id, and what each card last drew."""
        return self.record.id if wanted["id"] == "handle" else self.held.get(wanted["id"])

    def open(self):
        self.held = {}
        self.parts = self.call("route", {"path": f"a/{self.record.id}", "query": self.query})
        assert "flow" in self.parts, "the analysis did not open"

    def click(self, changes):
        query = {field: value for field, value in (self.query | changes).items() if field != "flow"}
        if query.get("tab", "overview") != "overview":
            query["flow"] = "folded"
        changed = {field for field, _ in query.items() ^ self.query.items()}
        self.query = query
        on_tab = {id for id in self.parts if id in CARDS} - {"flow"}
        stale = [id for id, needs in self.parts.items() if changed & needs]
        if "tab" in stale:
            stale = [id for id in stale if id not in on_tab]
            self.held = {id: value for id, value in self.held.items() if id.startswith("flow-")}
            self.parts = {id: needs for id, needs in self.parts.items() if id not in on_tab}
        with ThreadPoolExecutor(6) as connections:
            for parts in connections.map(lambda id: self.call(f"{id}-ask", self.query), stale):
                self.parts |= parts

    def browse(self, seed, end):
        rng = random.Random(seed)
        time.sleep(rng.uniform(0, CLICK_SECONDS))
        for _ in ticks(CLICK_SECONDS, end):
            k, field = rng.randint(2, 18), rng.choice(["topic", "topic", "model", "tab", "method"])
            if field in ("topic", "model"):
                topic = str(rng.randint(1, k)) if field == "topic" else ""
                self.click({"model": f"K{k}", "topic": topic})
            else:
                values = TABS if field == "tab" else ("product", "transport", "exact")
                self.click({field: rng.choice([v for v in values if v != self.query.get(field)])})

    def poll(self, pause, end):
        for _ in ticks(pause, end):
            status = self.request("GET", f"api/analyses/{self.record.id}/status")
            for queue_name in status.get("wake", ()):
                self.call(f"wake-{queue_name}", time.time())


def parts_in(node):
    """Each part of the screen in a layout, with the fields of the view that it needs."""
    if isinstance(node, dict):
        if "data-part" in node:
            yield node["data-part"], set(node["data-needs"].split())
        node = [value for name, value in node.items() if name != "figure"]
    if isinstance(node, list):
        for child in node:
            yield from parts_in(child)


def ticks(pause, end):
    while (start := time.monotonic()) < end:
        yield
        time.sleep(max(0, start + pause - time.monotonic()))


def keep_fitting(store, users, source, plan, end):
    """Give each user a new fit as one ends. Returns how many, and the share of time busy."""
    seeds, busy = itertools.count(1), []
    for _ in ticks(0.25, end):
        busy.append(bool(store.queue.jobs()) and store.queue.has_worker("fit"))
        for user in users:
            if not store.queue.jobs(user.record.id):
                fresh = replace(plan, fit=replace(plan.fit, seed=next(seeds)))
                runs.run(store, store.record(user.record.id), source, fresh)
    return next(seeds) - 1, np.mean(busy)


def prepared(folder):
    """The study, with all that each tab first shows already computed."""
    companions = {"metadata": folder / "samples.csv", "taxonomy": folder / "taxonomy.csv.gz"}
    table = alto.read_counts(folder / "counts.csv.gz", **companions)
    analysis = Analysis.create(table, Plan("Vaginal", ks=tuple(range(1, 19))))
    for card in CARDS.values():
        with suppress(alto.InputError):
            card.draw(Scene(analysis, {}))
    return analysis


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--users", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=120)
    args = parser.parse_args()
    analysis = prepared(args.folder)
    with (
        tempfile.TemporaryDirectory() as data,
        Server(data, [*GUNICORN, "--workers=2"], password=PASSWORD) as server,
    ):
        store = Store(server.data_dir)
        users = [User(server.url, store) for _ in range(args.users)]
        fitters = [User(server.url, store) for _ in range(4)]
        for user in users:
            runs.adopt(store, user.record, analysis)
            user.open()
            user.times.clear()
        source = store.put_table(analysis.table)
        runs.run(store, fitters[0].record, source, analysis.plan)
        wait_until(lambda: store.queue.has_worker("fit"))
        end = time.monotonic() + args.seconds
        with ThreadPoolExecutor(2 * args.users + 5) as pool:
            fitting = pool.submit(keep_fitting, store, fitters, source, analysis.plan, end)
            work = [pool.submit(user.browse, seed, end) for seed, user in enumerate(users)]
            work += [pool.submit(user.poll, IDLE_POLL_SECONDS, end) for user in users]
            work += [pool.submit(user.poll, BUSY_POLL_SECONDS, end) for user in fitters]
            for task in work:
                task.result()
    fits, busy = fitting.result()
    print(f"{fits + 1} ensembles were queued, and fits were running {busy:.0%} of the time")
    return report(users + fitters)


def report(users):
    times = [entry for user in users for entry in user.times]
    errors = [error for user in users for error in user.errors]
    print("| Callback | Calls | Median (ms) | 95th percentile (ms) |\n|---|---|---|---|")
    for part in [*sorted({part for part, _ in times}), "All"]:
        ms = [1000 * seconds for name, seconds in times if part in (name, "All")]
        print(f"| {part} | {len(ms)} | {np.median(ms):.0f} | {np.percentile(ms, 95):.0f} |")
    print(f"{len(errors)} errors", *sorted(set(errors))[:10], sep="\n")
    return int(bool(errors) or np.percentile(ms, 95) >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
