"""Time each command and function: python benchmarks/interfaces.py COLUMN FILE... [--k 12].

FILE is a study's count table and companions. COLUMN is a categorical metadata column, which is
tested, replicated by and taken as the batch. Commands include starting Python. The references are
the largest model's topics, and the new samples are the study's own.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

import alto_core as alto
from alto_core.tables.column_types import value_texts


def timed(title: str, work: Callable[[], object]) -> None:
    start = time.perf_counter()
    try:
        work()
        taken = f"{time.perf_counter() - start:.2f} s"
    except alto.InputError as error:
        taken = f"Refused: {error}"
    print(f"| {title} | {taken} |", flush=True)


def command(title: str, *arguments: object) -> None:
    line = [Path(sys.executable).with_name("alto"), *map(str, arguments)]
    timed(title, partial(subprocess.run, line, check=True, stdout=subprocess.DEVNULL))


def time_commands(files: list[Path], study: Path, k: int, column: str) -> None:
    out, references = study.with_name, study.with_name("references.csv")
    command("`alto --help`", "--help")
    command("`alto inspect`", "inspect", *files)
    command("`alto fit`", "fit", *files, f"--k=1-{k}", f"--test={column}", "--out", study)
    analysis = alto.open_analysis(study)
    names = [f"Reference {i + 1}" for i in range(k)]
    pd.DataFrame(analysis.models[-1].beta, names, analysis.table.features).to_csv(references)
    command("`alto methods`", "methods", study)
    command("`alto export`", "export", study, "--out", out("tables"))
    command("`alto export`, for Scanpy", "export", study, f"--model={k}", "--out", out("k.h5ad"))
    command("`alto report`", "report", study)
    command("`alto decompose`", "decompose", study, references, "--out", out("mixtures"))
    command("`alto project`", "project", study, *files, "--out", out("placed"))


def time_functions(files: list[Path], study: Path, column: str) -> None:
    analysis = alto.open_analysis(study)
    table, models, ks = analysis.table, analysis.models, analysis.plan.ks
    model, alignment = models[len(models) // 2], analysis.alignment("transport")
    level = value_texts(table.metadata[column]).iloc[0]
    commonest = table.labels[table.counts.sum(axis=0).argmax()]
    sets = {f"Set {i}": table.labels[i::50] for i in range(50)}
    functions = {
        "`read_counts`": lambda: alto.read_counts(files),
        "`open_analysis`": lambda: alto.open_analysis(study),
        "`save_analysis`": lambda: alto.save_analysis(analysis, study.with_name("copy.alto")),
        "`fit_models`": lambda: alto.fit_models(table, ks),
        "`fit_models`, with a held feature": lambda: alto.fit_models(table, ks, hold=commonest),
        "`fit_models`, with batches": lambda: alto.fit_models(table, ks, batch=column),
        "`align_topics`, by transport": lambda: alto.align_topics(models, "transport"),
        "`suggest_k`": lambda: alto.suggest_k(table, models),
        "`stability`": lambda: alto.stability(table, models),
        "`embed`, by PCA": lambda: alto.embed(table),
        "`associations`": lambda: alto.associations(table, model),
        "`composition_test`": lambda: alto.composition_test(table, model, column),
        "`transitions`": lambda: alto.transitions(table, model),
        "`markers`": lambda: alto.markers(table, model),
        "`markers` and `enrich`": lambda: alto.enrich(alto.markers(table, model), sets),
        "`explain_fork`": lambda: alto.explain_fork(table, alignment, models[0].name, 1),
        "`decompose`": lambda: alto.decompose(model, models[-1], table=table),
        "`project`": lambda: alto.project(model, table),
        "`replicate`": lambda: alto.replicate(table, by=column, level=level, ks=ks),
    }
    for title, work in functions.items():
        timed(title, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("column")
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--k", type=int, default=12)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder, "study.alto")
        time_commands(options.files, study, options.k, options.column)
        time_functions(options.files, study, options.column)


if __name__ == "__main__":
    main()
