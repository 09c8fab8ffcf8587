"""`alto decompose`."""

from pathlib import Path
from typing import Any

import click

from alto_core.analysis.plan import Plan, study_name
from alto_core.errors import InputError
from alto_core.options import Step

from .options import FILE, applied, checked_ending, plan_options
from .saved import with_result_options


@click.command()
@click.argument("study", type=FILE)
@click.argument("catalogue", type=FILE)
@click.option("--taxonomy", type=FILE, help="The taxonomy of the catalogue's features.")
@plan_options(Step.READING, Step.RESULTS, show_defaults=False)
@click.option("--model", metavar="NAME", help="One model, such as K7 or 7.  [default: all]")
@click.option("--adopt-names", is_flag=True, help="Name unnamed topics after what they mostly are.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A folder for the tables, or a .alto file that holds the catalogue too.",
)
def decompose(
    study: Path,
    catalogue: Path,
    taxonomy: Path | None,
    model: str | None,
    adopt_names: bool,
    out: Path | None,
    **options: Any,
) -> None:
    """Explain the topics of STUDY, a .alto file, as mixtures of the references in CATALOGUE."""
    from dataclasses import asdict, replace

    from alto_core.analysis import naming, references
    from alto_core.analysis.archive import open_analysis, save_analysis
    from alto_core.analysis.export import csv_bytes, reference_tables

    is_file = out is not None and out.suffix.lower() == ".alto"
    if adopt_names and not is_file:
        raise InputError("Names are kept in an analysis. Give --out a .alto file.")
    analysis = with_result_options(open_analysis(study), options)
    known = [each.name for each in analysis.models]
    if not (names := [name for name in known if model is None or name in (model, f"K{model}")]):
        raise InputError(f"Choose one of {', '.join(known)} with --model.")
    reading = asdict(applied(Plan(), options, Step.READING).reading)
    table = references.read_references([catalogue], analysis, taxonomy=taxonomy, **reading)
    titles = analysis.plan.attached | {references.ROLE: study_name(catalogue.name)}
    analysis = replace(
        analysis,
        plan=replace(analysis.plan, attached=titles),
        attached={**analysis.attached, references.ROLE: table},
    )
    matches = references.matches(analysis)
    topics = matches.topics[matches.topics["m"].isin(names)]
    click.echo(f"Read {len(table.samples):,} references. {matches.coverage}")
    for row in topics.itertuples():
        words = f"novel; at best {row.mixture or 'nothing'}" if row.novel else row.mixture
        click.echo(f"{row.m} topic {row.k}: {words} (cosine {row.mixture_similarity:.3f})")
    if out is None:
        return
    if adopt_names:
        analysis = replace(analysis, plan=naming.adopt_names(analysis.plan, topics))
    if is_file:
        save_analysis(analysis, checked_ending(out, ".alto"))
    else:
        tables = {out / name: make for name, make in reference_tables(analysis, names).items()}
        if catalogue.resolve() in {path.resolve() for path in tables}:
            raise InputError(f"--out would overwrite {catalogue.name}. Choose another folder.")
        for path, make in tables.items():
            checked_ending(path, ".csv").write_bytes(csv_bytes(make()))
    click.echo(f"Saved {out}.")
