"""`decompose` against SigProfilerAssignment: python -m benchmarks.signatures [BREAST21.txt].

Install `sigprofilerassignment` first, which also supplies COSMIC 3.4. If it is in another
environment, set SIGPROFILER_PYTHON to that environment's Python.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import alto_core as alto

PYTHON = os.environ.get("SIGPROFILER_PYTHON", sys.executable)
# `MIN_GAIN` was chosen on other seeds.
SEED, N_TOPICS, MUTATIONS = 2000, 60, 5000
_WHERE = "import importlib.util as u; print(u.find_spec('SigProfilerAssignment').origin)"
_ASSIGN = """
import sys
from SigProfilerAssignment import Analyzer
Analyzer.cosmic_fit(sys.argv[1], sys.argv[2], cosmic_version=3.4, make_plots=False,
                    export_probabilities=False, cpu=1)
"""


def cosmic() -> pd.DataFrame:
    package = Path(subprocess.check_output([PYTHON, "-c", _WHERE], text=True).strip()).parent
    path = package / "data/Reference_Signatures/GRCh37/COSMIC_v3.4_SBS_GRCh37.txt"
    return pd.read_csv(path, sep="\t", index_col=0).T


def sigprofiler(counts: pd.DataFrame) -> pd.DataFrame:
    """Each row's shares of the COSMIC signatures, by `cosmic_fit` with its defaults."""
    with tempfile.TemporaryDirectory() as folder:
        named = counts.set_axis([f"S{i}" for i in range(len(counts))])
        named.T.rename_axis("MutationType").to_csv(f"{folder}/in.txt", sep="\t")
        command = [PYTHON, "-c", _ASSIGN, f"{folder}/in.txt", f"{folder}/out"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        path = next(Path(folder).rglob("Assignment_Solution_Activities.txt"))
        found = pd.read_csv(path, sep="\t", index_col=0).loc[named.index].set_axis(counts.index)
    return shares(found)


def shares(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.div(frame.sum(axis=1), axis=0)


def as_model(counts: pd.DataFrame) -> alto.TopicModel:
    return alto.TopicModel(
        "K", np.eye(len(counts)), shares(counts).to_numpy(), features=counts.columns
    )


def simulated(catalogue: pd.DataFrame, seed: int, n: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Mixtures of one to four signatures, none under 10%, and counts drawn from them."""
    rng, truth = np.random.default_rng(seed), np.zeros((n, len(catalogue)))
    for i, row in enumerate(truth):
        size = i % 4 + 1
        members = rng.choice(len(row), size, replace=False)
        row[members] = 0.1 + (1 - 0.1 * size) * rng.dirichlet(np.ones(size))
    counts = rng.multinomial(MUTATIONS, truth @ shares(catalogue).to_numpy())
    return pd.DataFrame(truth, columns=catalogue.index), pd.DataFrame(
        counts, columns=catalogue.columns
    )


def scores(found: pd.DataFrame, truth: pd.DataFrame) -> str:
    a, b = found.reindex(columns=truth.columns, fill_value=0).to_numpy(), truth.to_numpy()
    hits, wrong = ((a > 0) & (b > 0)).sum(), 1 - np.minimum(a, b).sum(axis=1).mean()
    return f"{hits / (a > 0).sum():.0%} | {hits / (b > 0).sum():.0%} | {wrong:.1%}"


def main(breast: str | None) -> None:
    catalogue = cosmic()
    truth, counts = simulated(catalogue, SEED, N_TOPICS)
    start = time.process_time()
    ours = alto.decompose(as_model(counts), catalogue).weights
    print(f"Alto took {time.process_time() - start:.2f} s of CPU.\n")
    print("| Method | Precision | Recall | Mutations misassigned |\n|---|---|---|---|")
    print(f"| Alto | {scores(ours, truth)} |")
    print(f"| SigProfilerAssignment | {scores(sigprofiler(counts), truth)} |", flush=True)
    left_out(catalogue)
    compare_activities(catalogue)
    if breast:
        compare_breast(alto.read_counts(breast), catalogue)


def left_out(catalogue: pd.DataFrame) -> None:
    found = pd.concat(
        alto.decompose(as_model(catalogue.loc[[name]]), catalogue.drop(name)).topics
        for name in catalogue.index
    )
    novel, loose = found[["novel", "loose"]].sum()
    print(f"\nOf {len(found)} signatures left out in turn, {novel} are novel and {loose} loose.\n")


def compare_activities(catalogue: pd.DataFrame) -> None:
    """Cohorts of 40 genomes with SBS1, SBS5 and, each in 40% of them, six other signatures."""
    used = shares(catalogue).loc[[f"SBS{n}" for n in (1, 5, 2, 13, 3, 8, "17b", 18)]]
    print("| Mutations | Method | Precision | Recall | Misassigned |\n|---|---|---|---|---|")
    for mutations in (100, 5000):
        truths, cohorts = [], []
        for seed in range(SEED, SEED + 3):
            rng = np.random.default_rng(seed)
            amounts = rng.gamma(2, size=(40, 8)) * (rng.random((40, 8)) < [1, 1, *[0.4] * 6])
            truths.append(shares(pd.DataFrame(amounts, columns=used.index)))
            # A cohort's processes are never quite the catalogue's.
            own = shares(used * rng.lognormal(0, 0.2, used.shape))
            drawn = rng.multinomial(mutations, truths[-1] @ own)
            cohorts.append(pd.DataFrame(drawn, columns=used.columns))
        truth = pd.concat(truths).reindex(columns=catalogue.index, fill_value=0)
        found = {
            f"Alto, K = {k}": pd.concat(activities(one, k, catalogue) for one in cohorts).fillna(0)
            for k in (3, 6)
        }
        found["SigProfilerAssignment"] = sigprofiler(pd.concat(cohorts))
        for name, frame in found.items():
            print(f"| {mutations:,} | {name} | {scores(frame, truth)} |", flush=True)


def activities(counts: pd.DataFrame, k: int, catalogue: pd.DataFrame) -> pd.DataFrame:
    model = alto.fit_models(counts, k, model="nmf", starts=1)[0]
    return shares(alto.decompose(model, catalogue, table=counts).activities)


def compare_breast(table: alto.CountTable, catalogue: pd.DataFrame) -> None:
    model = alto.fit_models(table, 3, model="nmf")[0]
    found = alto.decompose(model, catalogue, table=table)
    profiles = np.vstack([np.rint(model.beta * 1e5), table.counts.toarray()]).astype(int)
    theirs = sigprofiler(pd.DataFrame(profiles, columns=table.features))
    for row, (_, other) in zip(found.topics.itertuples(), theirs[:3].iterrows(), strict=True):
        words = " + ".join(f"{w:.0%} {n}" for n, w in other[other > 0].nlargest(9).items())
        print(f"| {row.k} | {row.mixture} ({row.mixture_similarity:.3f}) | {words} |")
    ours = shares(found.activities).reindex(columns=theirs.columns, fill_value=0)
    agreed = np.minimum(ours.to_numpy(), theirs[3:].to_numpy()).sum(axis=1)
    print(f"The two give {np.median(agreed):.0%} of the median genome to the same signatures.")
    print(f"Signatures a genome: {(ours > 0).sum(axis=1).mean():.1f} in Alto, ", end="")
    print(f"{(theirs[3:] > 0).sum(axis=1).mean():.1f} in SigProfilerAssignment.")
    genomes = pd.DataFrame({"Alto": (ours > 0).sum(), "other": (theirs[3:] > 0).sum()})
    print(genomes[genomes["Alto"] > 0])


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else None)
