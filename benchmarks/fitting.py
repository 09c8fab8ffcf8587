"""Time Alto beside its peers in one run: python benchmarks/fitting.py DATA [--write].

DATA holds studies/vaginal and tables/. Peers are left out where they are not installed (set RSCRIPT
if Rscript is not on the path). Each run has a process of its own, and the machine to itself.
--write replaces the rows that were run in docs/performance.md, and keeps the others.
"""

import argparse
import warnings
from contextlib import suppress
from itertools import combinations
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
from joblib import cpu_count
from peers import FITTERS, OURS, loss_of
from tables import Case, load

from alto_core.models.agreement import pair_topics
from alto_core.models.likelihood import log_likelihood

TABLES = ("vaginal", "blood", "text", "five-topics", "mice")
SEEDS = (101, 102, 103)
PAGE = Path(__file__).resolve().parents[1] / "docs/performance.md"
HEADER = [
    "| Fitter | Cores | Seconds | Against Alto | Moved | Log-likelihood | Squared error |",
    "|---|--:|--:|--:|--:|--:|--:|",
]
# The lines under each table's heading, by the fitter's title.
Rows = dict[str, dict[str, list[str]]]


def unit(rows: np.ndarray) -> np.ndarray:
    rows = np.asarray(rows, float) + 1e-300
    return rows / rows.sum(axis=1, keepdims=True)


def quality(case: Case, models: list[tuple[np.ndarray, np.ndarray]], loss: str) -> float:
    """The mean log-likelihood per count, or the mean share of the squares that the fits leave."""
    if loss == "squared":
        x = case.train.astype(float)
        return float(np.mean([loss_of(x, g, b, loss) for g, b in models]) / (x.data @ x.data))
    # NMF has exact zeros, so all get a trace of smoothing.
    pooled = case.train.sum(axis=0) / case.train.sum()
    scores = [log_likelihood(case.test, g, 0.9999 * b + 0.0001 * pooled) for g, b in models]
    return float(np.mean(scores))


def measure(case: Case, name: str, cores: int, seed: int, answers) -> None:
    warnings.simplefilter("ignore")
    models, seconds = FITTERS[name].fit(case.train, case.ks, seed, cores)
    models = [(unit(gamma), unit(beta)) for gamma, beta in models]
    answers.send((seconds, quality(case, models, FITTERS[name].loss), [g for g, _ in models]))


def run(case: Case, name: str, cores: int, seed: int, limit: float | None) -> tuple | None:
    """Seconds, quality and each K's gamma, or None past the time limit."""
    context = get_context("spawn")
    answers, sender = context.Pipe(duplex=False)
    process = context.Process(target=measure, args=(case, name, cores, seed, sender))
    process.start()
    sender.close()
    # The answer, and not the process's end: joblib's workers keep that waiting.
    result = answers.recv() if answers.poll(limit) else None
    for child in [*psutil.Process(process.pid).children(recursive=True), process]:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    process.join()
    return result


def rows(case: Case, names: list[str], limit: float | None):
    """Each fitter's title and lines. Alto's fitter comes before the peers that share its loss."""
    ours = {}
    for name in (name for name in names if FITTERS[name].can_fit(case.train)):
        fitter, results = FITTERS[name], {}
        # All cores are Alto's default, and one core is everyone else's.
        if name in OURS.values():
            plan = [(cpu_count(), seed) for seed in SEEDS] + [(1, SEEDS[0])]
        else:
            plan = [(1, SEEDS[0]), (cpu_count() if fitter.multicore else 1, SEEDS[1])]
        for cores, seed in plan:
            if None not in results.setdefault(cores, {}).values():
                results[cores][seed] = run(case, name, cores, seed, limit)
        gammas = {seed: one[2] for runs in results.values() for seed, one in runs.items() if one}
        pairs = [
            pair for two in combinations(gammas.values(), 2) for pair in zip(*two, strict=True)
        ]
        moved = f"{np.mean([pair_topics(*pair)[1] for pair in pairs]):.1%}" if pairs else ""
        lines = []
        for cores, runs in results.items():
            if None in runs.values():
                figures = f"over {limit:g} | over {limit / ours[fitter.loss]:,.0f}× | | |"
            else:
                seconds, score = np.mean([one[:2] for one in runs.values()], axis=0)
                ratio = seconds / ours.setdefault(fitter.loss, seconds)
                scores = f"| {score:.3%}" if fitter.loss == "squared" else f"−{-score:.4f} |"
                figures = f"{seconds:.3g} | {ratio:,.1f}× | {moved} | {scores}"
            lines.append(f"| {fitter.title} | {cores} | {figures} |")
        yield fitter.title, lines


def rewritten(page: str, new: Rows) -> str:
    """The page with these rows in its table, in place of those of the same table and fitter."""
    before, rest = page.split("<!-- fitters -->\n")
    old, after = rest.split("<!-- end -->", 1)
    tables: Rows = {}
    for line in old.splitlines()[len(HEADER) :]:
        if line.startswith("| **"):
            fitters = tables[line] = {}
        else:
            fitters.setdefault(line.split("|")[1].strip(), []).append(line)
    lines, titles = list(HEADER), [fitter.title for fitter in FITTERS.values()]
    for heading in tables | new:
        fitters = tables.get(heading, {}) | new.get(heading, {})
        lines += [heading, *(line for title in titles for line in fitters.get(title, []))]
    return before + "\n".join(["<!-- fitters -->", *lines, "<!-- end -->"]) + after


def main() -> None:
    peers = [name for name in FITTERS if name not in OURS.values()]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    parser.add_argument(
        "--limit", type=float, default=120, help="seconds a run, but for the vaginal study"
    )
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    own = {OURS[FITTERS[name].loss] for name in options.peers} or OURS.values()
    names = [name for name in FITTERS if name in own or name in options.peers]
    for name in options.tables:
        case = load(name, options.data)
        ks = f"{case.ks[0]}–{case.ks[-1]}" if len(case.ks) > 3 else ", ".join(map(str, case.ks))
        heading = "| **{}**, {:,} × {:,}, K = {} |".format(case.title, *case.train.shape, ks)
        print(heading := heading + " |" * 6)
        for title, lines in rows(case, names, None if name == "vaginal" else options.limit):
            print(*lines, sep="\n", flush=True)
            if options.write:
                PAGE.write_text(rewritten(PAGE.read_text(), {heading: {title: lines}}))


if __name__ == "__main__":
    main()
