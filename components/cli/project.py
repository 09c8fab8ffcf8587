"""`alto project`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from alto_core.analysis.plan import Plan
from alto_core.options import Step

from .options import FILE, applied, input_files, plan_options
from .output import check_file, out_option, write_file
from .saved import models_named, save, with_attached, write_csv, write_tables
from .tables import describe


@click.command()
@click.argument("study", type=FILE)
@input_files
@plan_options(Step.READING)
@click.option("--model", metavar="NAME", help="One model, such as K7 or 7.  [default: all]")
@out_option(
    "A folder, which gets one table for each model; a .csv file, for one model; or a .alto "
    "file to browse."
)
def project(
    study: Path, files: tuple[Path, ...], model: str | None, out: Path, **options: Any
) -> None:
    """Place the new samples in FILES in the models of STUDY, a .alto file, without refitting."""
    from dataclasses import asdict

    from alto_core.analysis.archive import open_analysis
    from alto_core.analysis.export import file_stem
    from alto_core.analysis.result_frames import new_samples_table
    from alto_core.analysis.tasks.projection import ROLE, projection, read_new

    if (ending := out.suffix.lower()) in (".alto", ".csv"):
        check_file(out, ending, updates=study)
    analysis = open_analysis(study)
    names = models_named(analysis, model, only_one=ending == ".csv")
    answers = applied(Plan(), options, Step.READING).reading
    companions = {role: options[role] for role in ("metadata", "taxonomy")}
    table = read_new(list(files), analysis, **companions, **asdict(answers))
    describe("Read", table, table.notes)
    analysis = with_attached(analysis, ROLE, table, files, answers, **companions)
    click.echo(projection(analysis, names[-1]).summary)
    if ending == ".alto":
        save(analysis, out, updates=study)
    elif ending == ".csv":
        write_file(out, partial(write_csv, new_samples_table(analysis, names[0])))
    else:
        tables = ((f"new_{file_stem(m)}.csv", new_samples_table(analysis, m)) for m in names)
        write_tables(out, analysis, tables)
    click.echo(f"Saved {out}.")
