"""`alto decompose`."""

from pathlib import Path
from typing import Any

import click

from alto_core.analysis.plan import Plan
from alto_core.errors import InputError
from alto_core.options import Step

from .options import FILE, applied, plan_options
from .output import check_file, out_option
from .saved import models_named, save, with_attached, with_result_options, write_tables


@click.command()
@click.argument("study", type=FILE)
@click.argument("catalogue", nargs=-1, required=True, type=FILE)
@click.option("--taxonomy", type=FILE, help="The taxonomy of the catalogue's features.")
@plan_options(Step.READING, Step.RESULTS, show_defaults=False)
@click.option("--model", metavar="NAME", help="One model, such as K7 or 7.  [default: all]")
@click.option("--adopt-names", is_flag=True, help="Name unnamed topics after what they mostly are.")
@out_option(
    "A folder for the tables, or a .alto file that holds the catalogue too.", required=False
)
def decompose(
    study: Path,
    catalogue: tuple[Path, ...],
    taxonomy: Path | None,
    model: str | None,
    adopt_names: bool,
    out: Path | None,
    **options: Any,
) -> None:
    """Explain the topics of STUDY, a .alto file, as mixtures of the references in CATALOGUE."""
    from dataclasses import asdict, replace

    from alto_core.analysis import naming, references
    from alto_core.analysis.archive import open_analysis
    from alto_core.analysis.result_frames import reference_tables
    from alto_core.insight.references import verdict

    is_file = out is not None and out.suffix.lower() == ".alto"
    if adopt_names and not is_file:
        raise InputError("Names are kept in an analysis. Give --out a .alto file.")
    if out and is_file:
        check_file(out, ".alto", updates=study)
    analysis = with_result_options(open_analysis(study), options)
    names = models_named(analysis, model, only_one=False)
    answers = applied(Plan(), options, Step.READING).reading
    files = list(catalogue)
    table = references.read_references(files, analysis, taxonomy=taxonomy, **asdict(answers))
    analysis = with_attached(analysis, references.ROLE, table, files, answers, taxonomy=taxonomy)
    matches = references.matches(analysis)
    topics = matches.topics[matches.topics["m"].isin(names)]
    click.echo(f"Read {len(table.samples):,} references. {matches.coverage}")
    for row in topics.itertuples():
        doubt = verdict(row).lower()
        words = f"{doubt}; at best {row.mixture or 'nothing'}" if doubt else row.mixture
        click.echo(f"{row.m} topic {row.k}: {words} (cosine {row.mixture_similarity:.3f})")
    if out is None:
        return
    if adopt_names:
        analysis = replace(analysis, plan=naming.adopt_names(analysis.plan, topics))
    if is_file:
        save(analysis, out, updates=study)
    else:
        makers = reference_tables(analysis, names)
        write_tables(out, analysis, ((name, make()) for name, make in makers.items()))
    click.echo(f"Saved {out}.")
