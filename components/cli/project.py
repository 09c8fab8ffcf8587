"""`alto project`."""

from pathlib import Path
from typing import Any

import click

from alto_core.analysis.plan import Plan, study_name
from alto_core.errors import InputError
from alto_core.options import Step

from .options import FILE, applied, checked_ending, input_files, plan_options
from .saved import models_named
from .tables import describe


@click.command()
@click.argument("study", type=FILE)
@input_files
@plan_options(Step.READING)
@click.option("--model", metavar="NAME", help="One model, such as K7 or 7.  [default: all]")
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    help="A folder, which gets one table for each model; a .csv file, for one model; or a .alto "
    "file to browse.",
)
def project(
    study: Path, files: tuple[Path, ...], model: str | None, out: Path, **options: Any
) -> None:
    """Place the new samples in FILES in the models of STUDY, a .alto file, without refitting."""
    from dataclasses import asdict, replace

    from alto_core.analysis.archive import open_analysis, save_analysis
    from alto_core.analysis.export import csv_bytes, file_stem, new_samples_table
    from alto_core.analysis.tasks.projection import ROLE, projection, read_new

    if out.resolve() in {
        path.resolve() for path in (*files, options["metadata"], options["taxonomy"]) if path
    }:
        raise InputError(f"--out would overwrite {out.name}. Choose another name.")
    analysis = open_analysis(study)
    names = models_named(analysis, model, only_one=out.suffix.lower() == ".csv")
    reading = asdict(applied(Plan(), options, Step.READING).reading)
    companions = {role: options[role] for role in ("metadata", "taxonomy")}
    table = read_new(list(files), analysis, **companions, **reading)
    describe("Read", table, table.notes)
    plan = analysis.plan
    plan = replace(plan, attached=plan.attached | {ROLE: study_name(files[0].name)})
    analysis = replace(analysis, plan=plan, attached={**analysis.attached, ROLE: table})
    click.echo(projection(analysis, names[-1]).summary)
    if out.suffix.lower() == ".alto":
        save_analysis(analysis, checked_ending(out, ".alto"))
    else:
        for name in names:
            path = out if out.suffix.lower() == ".csv" else out / f"new_{file_stem(name)}.csv"
            checked_ending(path, ".csv").write_bytes(csv_bytes(new_samples_table(analysis, name)))
    click.echo(f"Saved {out}.")
