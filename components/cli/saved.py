"""Commands that start from a .alto file, and keep its models and its choices."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from alto_core.analysis.plan import k_range, table_name
from alto_core.analysis.question import Question
from alto_core.errors import InputError
from alto_core.options import Step

from .columns import column_names, describe_roles, with_column_options
from .options import applied, given

if TYPE_CHECKING:
    from alto_core.analysis.analysis import Analysis


def open_if_saved(path: Path) -> "Analysis | None":
    from alto_core.analysis.archive import open_analysis

    return open_analysis(path) if path.suffix.lower() == ".alto" else None


def open_corrected(path: Path, options: dict[str, Any]) -> "Analysis":
    """A saved analysis, with the typed options that need no new fit. The file is not changed."""
    from alto_core.analysis.analysis import Analysis
    from alto_core.analysis.archive import open_analysis
    from alto_core.analysis.columns import fitting_choices, with_columns

    analysis = open_analysis(path)
    if given(options, Step.COLUMNS):
        source = analysis.source or analysis.table
        plan = fitting_choices(source, with_column_options(source, analysis.plan, options))
        table = with_columns(analysis.table, plan)
        analysis = Analysis(table, plan, source, analysis.results, attached=analysis.attached)
    analysis = with_result_options(analysis, options)
    describe_roles(analysis)
    return analysis


def with_result_options(analysis: "Analysis", options: dict[str, Any]) -> "Analysis":
    """The analysis with the typed options that apply to fitted models, such as topic names."""
    from alto_core.analysis.answers import check_question, fitting_question
    from alto_core.analysis.naming import topic_ids
    from alto_core.tables.retype import check_column

    question = fitting_question(analysis, analysis.plan.question)
    is_new = options.get("question__column") is not None
    old = replace(analysis.plan, question=Question() if is_new else question)
    plan = applied(old, options, Step.RESULTS, columns=column_names(analysis.table))
    if plan.visits_by and plan.visits_by != old.visits_by:
        check_column(analysis.table, plan.visits_by)
    # A file may keep names for a K that has left its range, so only new keys are checked.
    known = {*topic_ids(plan), *old.topic_names, *old.topic_colors}
    if unknown := [id for id in plan.topic_names | plan.topic_colors if id not in known]:
        last = analysis.model_tasks[-1].label
        raise InputError(
            f"There is no topic {unknown[0]!r}. Give a model and a topic's number, as in {last}/1."
        )
    analysis = replace(analysis, plan=replace(plan, name=plan.name or old.name))
    if plan.question not in (question, Question()):
        check_question(analysis)
    paths = options.get("gene_sets")
    return _with_gene_sets(analysis, paths) if paths else analysis


def _with_gene_sets(analysis: "Analysis", paths: tuple[Path, ...]) -> "Analysis":
    from alto_core.analysis.tasks.markers import ROLE, check_sets
    from alto_core.readers.gene_sets import read_gene_sets

    check_sets(sets := read_gene_sets(paths), analysis)
    click.echo(" ".join([f"Read {len(sets.samples):,} gene sets.", *sets.notes]))
    plan = replace(analysis.plan, attached=analysis.plan.attached | {ROLE: table_name(sets)})
    return replace(analysis, plan=plan, attached={**analysis.attached, ROLE: sets})


def models_named(analysis: "Analysis", typed: str | None, *, only_one: bool) -> list[str]:
    """The model that --model names, as K7 or 7, or every model if it was left out."""
    known = [model.name for model in analysis.models]
    names = [name for name in known if typed is None or name in (typed, f"K{typed}")]
    if not names or (only_one and len(names) > 1):
        raise InputError(f"Choose one of {', '.join(known)} with --model.")
    return names


def check_overwrite(saved: "Analysis", analysis: "Analysis", path: Path, out: Path) -> None:
    """Refuse to overwrite a file if that would lose models that only an earlier solver can fit."""
    from alto_core.analysis.solvers import fitted_earlier

    kept = {task.name for task in analysis.model_tasks if task.name in analysis.results}
    if out.exists() and out.samefile(path) and saved.earlier_fits.keys() - kept:
        raise InputError(
            f"{fitted_earlier(saved)} in {path.name}, and this would overwrite models that "
            "today's solver cannot fit again. Give --out another name."
        )


def describe_reuse(saved: "Analysis", analysis: "Analysis") -> None:
    from alto_core.analysis.solvers import fitted_earlier

    tasks = analysis.model_tasks
    kept = tuple(task.params["k"] for task in tasks if task.name in analysis.results)
    new = tuple(task.params["k"] for task in tasks if task.name not in analysis.results)
    if kept:
        click.echo(f"Keeping the saved models of K = {k_range(kept)}.")
    else:
        click.echo("Keeping none of the saved models.")
    if new and (earlier := fitted_earlier(saved)):
        click.echo(
            f"{earlier} in the saved file. K = {k_range(new)} will be fitted by today's solver, "
            "which can give different topics."
        )
