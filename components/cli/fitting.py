"""`alto fit`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from alto_core.analysis.plan import Plan
from alto_core.errors import InputError
from alto_core.options import Step

from .columns import column_names, describe_roles
from .options import (
    alto_out,
    applied,
    gene_sets,
    given,
    input_files,
    plan_options,
    with_defaults,
)
from .output import check_file
from .saved import check_overwrite, describe_reuse, open_if_saved, save, with_result_options
from .tables import describe, read

if TYPE_CHECKING:
    from alto_core.analysis.analysis import Analysis

_LESS_MEMORY = (
    "Keep fewer features with --top or --min-prevalence, or lower the largest K with --k. "
    "ALTO_MEMORY_GB sets another limit."
)


@click.command()
@input_files
@alto_out
@plan_options(*Step)
@gene_sets
@click.option("--refit", is_flag=True, help="Take only the table from a .alto, and fit every K.")
def fit(out: Path, refit: bool, **options: Any) -> None:
    """Fit a model for each K to the table in FILES, and save the analysis.

    Without --k, or with --open-range, it also scores each K on held-out samples and suggests one.

    A .alto file supplies every option that you leave out. Its models and their names are kept,
    unless you change the filters or the fit settings.
    """
    from alto_core.analysis.analysis import Analysis
    from alto_core.analysis.reuse import carry_over
    from alto_core.insight.share_notes import held_notes, shares_note
    from alto_core.models.batch_cautions import confounded_columns, one_batch_topics

    saved = open_if_saved(first := options["files"][0])
    updates = first if saved else None
    check_file(out, ".alto", updates=updates)
    table, plan = read(options, saved, keep_saved=not refit)
    analysis = Analysis.create(table, _with_fit_options(plan, options, column_names(table)))
    if saved:
        analysis = analysis if refit else carry_over(saved, analysis)
    analysis = with_result_options(analysis, options)
    if saved:
        check_overwrite(saved, analysis, first, out)
        describe_reuse(saved, analysis)
    # A saved file's note of an extension holds only while its range and its models are kept.
    if options["ks"] or not analysis.results:
        analysis = replace(analysis, plan=replace(analysis.plan, extended_from=None))
    notes = [*held_notes(analysis.table, analysis.plan.fit.hold), shares_note(analysis.table)]
    if batch := analysis.plan.fit.batch:
        notes += confounded_columns(analysis.table, batch)
    describe("Fitting", analysis.table, (*analysis.table.notes, *filter(None, notes)))
    describe_roles(analysis)
    fit_models(analysis)
    if not options["ks"] or analysis.plan.open_range:
        analysis = suggest(analysis)
    for model in analysis.models:
        for words in one_batch_topics(model):
            click.echo(words, err=True)
    save(analysis, out, updates=updates)
    click.echo(f"Saved {out}. Drop it on the dashboard (alto serve) to browse it.")


def _with_fit_options(plan: Plan, options: dict[str, Any], columns: list[str]) -> Plan:
    if plan.imported:
        plan = with_defaults(plan, Step.FIT)
    # Unless --open-range says otherwise, a typed range is fixed and the default range is open.
    # A range that comes from a saved file stays as that file has it.
    if options["ks"] or not plan.ks:
        plan = replace(plan, open_range=not options["ks"])
    plan = applied(plan, options, Step.FIT, columns=columns)
    # FitSettings resets a setting that its model does not use. Do not drop a typed one silently.
    for one in given(options, Step.FIT):
        if one.value_in(plan) == one.default != one.parse(options[one.name], columns):
            model = plan.fit.model.upper()
            raise InputError(f"{one.flag} does not apply to {model}. Drop it, or set --model.")
    return plan


def fit_models(analysis: "Analysis") -> None:
    from tqdm import tqdm

    from alto_core.analysis.memory import check_memory
    from alto_core.analysis.memory_limit import default_limit

    missing = [task for task in analysis.model_tasks if task.name not in analysis.results]
    if missing:
        check_memory(analysis, default_limit(), _LESS_MEMORY)
    with tqdm(total=len(missing), unit="model", disable=None) as bar:
        analysis.need(missing, lambda _: bar.update())


def suggest(analysis: "Analysis") -> "Analysis":
    """Score each K and print the suggestion. Returns the analysis, extended if that was needed."""
    from alto_core.analysis.extension import extended, extension_note
    from alto_core.analysis.memory_limit import default_limit
    from alto_core.analysis.tasks import crossvalidation

    click.echo("Scoring each K on held-out samples.")
    if wider := extended(analysis, default_limit()):
        fit_models(analysis := wider)
        click.echo(extension_note(analysis.plan))
    choice = crossvalidation.choice(analysis)
    click.echo(f"Suggested: K = {choice.k}. {choice.reason}" if choice.k else choice.reason)
    return analysis
