"""Time the command line and each statistic: python benchmarks/interfaces.py STUDY.alto [COLUMN].

COLUMN is a metadata column to replicate by. Commands include starting Python.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import alto_core as alto
from alto_core.tables.column_types import value_texts


def timed(title: str, work) -> None:
    start = time.perf_counter()
    work()
    print(f"| {title} | {time.perf_counter() - start:.2f} s |", flush=True)


def main(study: str, column: str | None = None) -> None:
    program = str(Path(sys.executable).with_name("alto"))
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            "alto --help": [program, "--help"],
            "import alto_core": [sys.executable, "-c", "import alto_core"],
            "alto export": [program, "export", study, "--out", folder],
            "alto report": [program, "report", study, "--out", f"{folder}/report.html"],
        }
        for title, command in commands.items():
            timed(f"`{title}`", partial(subprocess.run, command, check=True, capture_output=True))
    timed("`open_analysis`", lambda: alto.open_analysis(study))
    analysis = alto.open_analysis(study)
    table, models = analysis.table, analysis.models
    model, alignment = models[len(models) // 2], analysis.alignment("transport")
    timed("`suggest_k`", lambda: alto.suggest_k(table, models))
    timed("`stability`, ten refits", lambda: alto.stability(table, models))
    timed("`associations`", lambda: alto.associations(table, model))
    timed("`markers`", lambda: alto.markers(table, model))
    timed("`explain_fork`", lambda: alto.explain_fork(table, alignment, models[0].name, 1))
    timed("`match_references`", lambda: alto.match_references(models, model))
    timed("`project`, every sample", lambda: alto.project(model, table))
    if column:
        timed(
            "`associations`, one column", lambda: alto.associations(table, model, columns=[column])
        )
        timed("`composition_test`", lambda: alto.composition_test(table, model, column))
        timed("`transitions`", lambda: alto.transitions(table, model))
        level = value_texts(table.metadata[column]).iloc[0]
        ks = analysis.plan.ks
        timed("`replicate`", lambda: alto.replicate(table, by=column, level=level, ks=ks))


if __name__ == "__main__":
    main(*sys.argv[1:])
