"""Whether real tables get the same answer twice: python benchmarks/agreement.py DATA PART.

PART is "fits", for the share of the average sample that moves between runs, or "choices", for the
suggested K. Each run has its own seed and its own order of the samples.
"""

import argparse
import warnings
from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from peers import sklearn_lda

import alto_core as alto
from alto_core.models.agreement import pair_topics
from alto_core.models.ensemble import largest_k
from alto_core.models.scale import NOMINAL_DEPTH

# Each table's counts and metadata, under DATA/tables. The search and the rule were tuned on these.
TUNED = {
    "Vaginal study": ("../studies/vaginal/counts.csv.gz", "../studies/vaginal/samples.csv"),
    "Blood cells": ("single-cell-other/pbmc-facs.RData", None),
    "Moving pictures": ("qza/moving-pictures-table.qza", "qiime2-metadata/moving-pictures.tsv"),
    "Diet swap": ("phyloseq/dietswap.rda", None),
    "Breast genomes": ("sbs96/breast21.txt", None),
    "Mouse gut": ("mothur/mice.shared", None),
    "URT": ("biom-json/urt-dense.biom", "long/urt-samples.csv"),
}
# These were looked at while setting how long the search goes on.
SEEN = {
    "GlobalPatterns": ("phyloseq/GlobalPatterns.RData", None),
    "Wetland": ("biom-tsv/wetland-otu-tax.txt", "biom-tsv/wetland-sample-info.csv"),
    "MS gut": ("ms-gut/count_matrix.rds", "ms-gut/metadata.txt"),
    "80 blood cells": ("10x-mtx/seurat-v2", None),
    "MicrobiotaProcess example": ("qza/mp-table.qza", "qiime2-metadata/mp-metadata.txt"),
    "CHUV": ("dada2-text/chuv-write-table.txt", None),
}
# These played no part in the rule for K. The annealing was tuned on these and those above.
LATER = {
    "1,107 cells (10x)": ("10x-h5/scanpy-v3.h5", None),
    "CARBOM": ("xlsx/carbom.xlsx", None),
    "aeroDADA2": ("dada2-text/aero-write-csv.csv", None),
    "MiSeq SOP": ("dada2-rds/miseq-sop-seqtab.rds", None),
    "mia example": ("mothur/mia-example.shared", None),
    "Rhodnius gut": ("bracken/rhodnius-family.csv", None),
    "QIIME 1 example": ("biom-tsv/gp-qiime1-legacy.txt.gz", None),
}
UNSEEN = {
    "mext2d genera": ("plain-csv/mext2d-genera.csv", None),
    "Enterotypes": ("phyloseq/enterotype.RData", None),
    "MetaPhlAn example": ("metaphlan/gupta-no-version-line.txt", None),
}
GROUPS = {"Tuned on": TUNED, "Looked at": SEEN, "Added later": LATER, "Not seen before": UNSEEN}
FIRST_SEED, FIT_RUNS, CHOICE_RUNS = 200, 3, 6
KS, PEER_KS, TOPS = range(4, 13), (4, 8, 12), (16, 20, 24)


def shuffled(table: alto.CountTable, seed: int) -> tuple[alto.CountTable, np.ndarray]:
    """The table in a random order of samples, and the rows that put it back."""
    order = np.random.default_rng(seed).permutation(len(table.samples))
    metadata = None if table.metadata is None else table.metadata.iloc[order]
    mixed = replace(
        table, counts=table.counts[order], samples=table.samples[order], metadata=metadata
    )
    return mixed, np.argsort(order)


def moved(table: alto.CountTable, fitter: str) -> float:
    runs = []
    for seed in range(FIRST_SEED, FIRST_SEED + (2 if fitter == "sklearn" else FIT_RUNS)):
        mixed, back = shuffled(table, seed)
        if fitter == "sklearn":
            gammas = [gamma for gamma, _ in sklearn_lda(mixed.counts, PEER_KS, seed, 1)[0]]
        else:
            gammas = [one.gamma for one in alto.fit_models(mixed, KS, model=fitter, seed=seed)]
        runs.append([gamma[back] for gamma in gammas])
    pairs = (zip(*pair, strict=True) for pair in combinations(runs, 2))
    return float(np.mean([pair_topics(one, other)[1] for pair in pairs for one, other in pair]))


def fits(table: alto.CountTable) -> tuple[list[float], list[str]]:
    return [moved(table, fitter) for fitter in ("lda", "nmf", "sklearn")], []


def choices(table: alto.CountTable) -> tuple[list[float], list[str]]:
    """The share of runs within one, or 15%, of the commonest K; then the Ks and the spans' ends."""
    found = []
    for run in range(CHOICE_RUNS):
        mixed, top = shuffled(table, FIRST_SEED + run)[0], min(TOPS[run % 3], largest_k(table))
        # The models only say which Ks there are to choose from, so they need not be fitted.
        n, v = table.counts.shape
        models = [
            alto.TopicModel(f"K{k}", np.full((n, k), 1 / k), np.full((k, v), 1 / v))
            for k in range(1, top + 1)
        ]
        found.append(alto.suggest_k(mixed, models, seed=FIRST_SEED + run))
    ks = [choice.k or 0 for choice in found]
    usual = Counter(ks).most_common(1)[0][0]
    same = np.mean([abs(k - usual) <= max(1, 0.15 * usual) for k in ks])
    written = [f"**{c.k}**" if c.verdict == "clear" else str(c.k or "–") for c in found]
    ends = [str(max(choice.supported, default="–")) for choice in found]
    return [same], [", ".join(written), ", ".join(ends)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=("fits", "choices"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    measure, every = fits if options.part == "fits" else choices, []

    def row(title: str, shares: list[float], words: list[str]) -> None:
        print(
            f"| {' | '.join([title, *(f'{share:.1%}' for share in shares), *words])} |", flush=True
        )

    for group, tables in GROUPS.items():
        for title, files in tables.items():
            counts, metadata = (name and options.data / "tables" / name for name in files)
            table = alto.read_counts(counts, metadata=metadata)
            table = alto.prepare(table, depth=None if table.is_counts else NOMINAL_DEPTH)
            shares, words = measure(table)
            every.append(shares)
            row("{}, {:,} × {:,}".format(title, *table.counts.shape), shares, words)
        row(f"**{group}: mean**", np.mean(every[-len(tables) :], axis=0), [])
    row("**All: mean**", np.mean(every, axis=0), [])


if __name__ == "__main__":
    main()
