"""Time the dashboard in Chromium: python -m benchmarks.clicks [--k 18] FILE...

FILE is a study's count table and companions, or one .alto file. A click's time runs from its event
to the frame in which the last card in view is redrawn. With --cold, numba's cache starts
empty, as after installing.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import Page, sync_playwright

from tests.servers import Server, launch_chromium

FLOW = "#flow .barlayer .point"
# Resolves once every part shows the view in the URL and the page has gone quiet, with the time of
# the frame after the last change inside the window.
_CHANGE = """change => new Promise(done => {
    let last = performance.now(), painted = last;
    const start = last;
    const watcher = new MutationObserver(records => {
        const element = ({target}) => target.closest ? target : target.parentElement;
        // Dash toggles a class on each chart that has no style, and so paints nothing.
        const real = ({target, attributeName: name, oldValue}) => !name ||
            oldValue != target.getAttribute(name) && !target.matches(".js-plotly-plot");
        const card = record => element(record)?.closest(".card, #selection, .bar");
        const cards = new Set(records.filter(real).map(card));
        requestAnimationFrame(() => {
            const seen = [...cards].some(it => it?.getBoundingClientRect().top < innerHeight - 100);
            setTimeout(() => { last = performance.now(); if (seen) painted = last; });
        });
    });
    watcher.observe(document.body, {subtree: true, childList: true, attributeOldValue: true});
    alto.changeView(change);
    const current = part => part.dataset.needs.split(" ").every(
        field => JSON.parse(part.dataset.drawn)[field] === alto.query()[field]);
    const timer = setInterval(() => {
        const busy = document.querySelector("[data-job]:not([hidden])");
        if (busy || ![...document.querySelectorAll("[data-part]")].every(current)) return;
        if (performance.now() - last < 350) return;
        clearInterval(timer); watcher.disconnect(); done(painted - start);
    }, 50);
})"""
CLICKS = {
    "Topic": [f"model=K7&topic={k}" for k in (1, 2, 3, 4, 5)],
    "K": [f"model=K{k}&topic=" for k in (5, 9, 12, 6, 10)],
    "Flow colour": [f"flow_color={c}" for c in ("coherence", "refinement", "topic") * 2],
    "Weight method": [f"method={m}" for m in ("transport", "exact", "product") * 2],
}
# Other controls, by the tab that has them.
ON_TABS = {
    "overview": ["bars_by=distinctive", "arrows=false", "map_x=3"],
    "choose-k": ["flow=open"],
    "topics": ["topic=2", "relevance=0.3", "rank=Genus"],
    "samples": ["topic=2", "structure_models=nearby", "structure_by=column:{column}"],
    "groups": ["topic=2", "group_by={column}", "flow_color=effect"],
}


def change(page: Page, view: str) -> float:
    return page.evaluate(_CHANGE, view)


def time_other_controls(page: Page, column: str) -> None:
    for tab, views in ON_TABS.items():
        change(page, f"tab={tab}")
        for view in (view.format(column=quote(column)) for view in views):
            print(f"tab={tab}, {view}: {change(page, view):.0f} ms")
            change(page, view.partition("=")[0] + "=")


def timed(title: str, action, page: Page) -> None:
    start = time.perf_counter()
    action()
    page.wait_for_selector(FLOW, state="attached")
    print(f"{title}: {time.perf_counter() - start:.2f} s", flush=True)
    change(page, "")


def run(page: Page, url: str, files: list[Path], k: int, seed: int, title: str) -> None:
    page.goto(url)
    page.wait_for_selector("#upload input", state="attached")
    start = time.perf_counter()
    page.set_input_files("#upload input", files)
    page.wait_for_selector("#totals strong")
    print(f"Drop to set-up: {time.perf_counter() - start:.2f} s")
    page.fill("#k-max", str(k))
    page.get_by_text("Model settings").click()
    page.fill("#seed", str(seed))
    timed(title, lambda: page.click("#run"), page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--k", type=int, default=18)
    parser.add_argument("--cold", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        if options.cold:
            os.environ["NUMBA_CACHE_DIR"] = f"{folder}/numba"
        page = launch_chromium(playwright).new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(600_000)
        with Server(f"{folder}/data", [sys.executable, "app.py"]) as server:
            if options.files[0].suffix == ".alto":
                page.goto(server.url)
                timed(
                    "Upload to flow",
                    lambda: page.set_input_files("#upload input", options.files),
                    page,
                )
            else:
                run(page, server.url, options.files, options.k, 1, "Run to flow, new server")
                if options.cold:
                    return
                run(page, server.url, options.files, options.k, 2, "Run to flow, warm server")
            timed("Reopening", page.reload, page)
            columns = page.eval_on_selector_all(
                "[data-field=map_color] option", "all => all.map(it => it.value)"
            )
            tabs = page.eval_on_selector_all(
                ".tabs button", "all => all.map(it => it.dataset.view)"
            )
            # Weights and tabs are timed once computed. The others are timed the first time.
            for view in CLICKS["Weight method"][:3]:
                change(page, view)
            for tab in tabs[::-1]:
                print(f"{tab[1:]}, first visit, with its computing: {change(page, tab):.0f} ms")
            clicks = CLICKS | {"Map colour": [f"map_color={c}" for c in columns[::-1]]}
            for title, views in clicks.items():
                times = [change(page, view) for view in views]
                print(
                    f"{title}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms"
                )
            for tab in [*tabs[1:], tabs[0]]:
                opening, within = change(page, tab), change(page, "model=K8")
                print(f"{tab[1:]}: {opening:.0f} ms; K there: {within:.0f} ms")
                change(page, "model=K10")
            time_other_controls(page, columns[-1].removeprefix("column:"))


if __name__ == "__main__":
    main()
