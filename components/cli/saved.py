"""Commands that start from a .alto file, and keep its models and its choices."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from alto_core.analysis.plan import ReadOptions, k_range, study_name, table_name
from alto_core.analysis.question import Question
from alto_core.errors import InputError
from alto_core.options import Step

from .columns import column_names, describe_roles, with_column_options
from .options import applied, given
from .output import Origin, is_forced, is_same_file, write_file, write_files

if TYPE_CHECKING:
    import pandas as pd

    from alto_core.analysis.analysis import Analysis
    from alto_core.tables.table import CountTable


def open_if_saved(path: Path) -> "Analysis | None":
    from alto_core.analysis.archive import open_analysis

    return open_analysis(path) if path.suffix.lower() == ".alto" else None


def open_corrected(path: Path, options: dict[str, Any]) -> "Analysis":
    """A saved analysis, with the typed options that need no new fit. The file is not changed."""
    from alto_core.analysis.analysis import Analysis
    from alto_core.analysis.archive import open_analysis
    from alto_core.analysis.columns import fitting_choices, with_columns
    from alto_core.tables.selections import without_selections

    analysis = open_analysis(path)
    if given(options, Step.COLUMNS):
        source = analysis.source or analysis.table
        plan = fitting_choices(source, with_column_options(source, analysis.plan, options))
        before = analysis.plan
        for name in before.selections.keys() & {*before.preparation.keep, before.fit.batch}:
            if plan.selections.get(name, ()) != before.selections[name]:
                raise InputError(f"The fit depends on {name!r}, so change it with alto fit.")
        table = with_columns(without_selections(analysis.table, before.selections), plan)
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
    return with_attached(analysis, ROLE, sets, paths, ReadOptions())


def with_attached(
    analysis: "Analysis",
    role: str,
    table: "CountTable",
    paths: Sequence[Path],
    answers: ReadOptions,
    **companions: Path | None,
) -> "Analysis":
    """The analysis with a table that was read from `paths`, and any metadata or taxonomy file."""
    from alto_core.analysis.file_names import short_paths
    from alto_core.analysis.replay import replayable

    others = {kind: path for kind, path in companions.items() if path}
    distinct = list(dict.fromkeys([*paths, *others.values()]))
    names = dict(zip(distinct, short_paths(distinct), strict=True))
    given = {kind: names[path] for kind, path in others.items()}
    table = replayable(table, [names[path] for path in paths], answers, **given)
    title = table_name(table) or study_name(paths[0].name)
    plan = replace(analysis.plan, attached=analysis.plan.attached | {role: title})
    return replace(analysis, plan=plan, attached={**analysis.attached, role: table})


def models_named(analysis: "Analysis", typed: str | None, *, only_one: bool) -> list[str]:
    """The model that --model names, as K7 or 7, or every model if it was left out."""
    known = [model.name for model in analysis.models]
    names = [name for name in known if typed is None or name in (typed, f"K{typed}")]
    if not names or (only_one and len(names) > 1):
        raise InputError(f"Choose one of {', '.join(known)} with --model.")
    return names


def save(analysis: "Analysis", out: Path, *, updates: Path | None = None) -> None:
    """Write a .alto file. It may replace `updates`, the file that the analysis came from."""
    from alto_core.analysis.archive import write_analysis

    write_file(out, partial(write_analysis, analysis), updates=updates)


def write_tables(
    folder: Path,
    analysis: "Analysis",
    tables: Iterable[tuple[str, "pd.DataFrame"]],
    *,
    is_complete: bool = False,
) -> None:
    """Write named tables as CSV, in place of those about another study. See `Origin`."""
    from alto_core.analysis.files import digest

    study = digest(*(model.gamma for model in analysis.models))
    origin = Origin(str(click.get_current_context().info_name), study, is_complete)
    write_files(folder, ((name, partial(write_csv, frame)) for name, frame in tables), origin)


def write_csv(frame: "pd.DataFrame", file: IO[bytes]) -> None:
    from alto_core.analysis.export import csv_bytes

    file.write(csv_bytes(frame))


def check_overwrite(saved: "Analysis", analysis: "Analysis", path: Path, out: Path) -> None:
    """Refuse to overwrite a file with its own refit, if that loses what no fit can bring back."""
    from alto_core.analysis.solvers import fitted_earlier
    from alto_core.tables.wording import joined

    if is_forced() or not is_same_file(out, path):
        return
    old, new = saved.plan, analysis.plan
    kept = {task.name for task in analysis.model_tasks if task.name in analysis.results}
    is_lost = {
        f"models that today's solver cannot fit again ({fitted_earlier(saved)})": (
            saved.earlier_fits.keys() - kept
        ),
        "imported models": old.imported,
        "topic names": old.topic_names and not new.topic_names,
        "topic colours": old.topic_colors and not new.topic_colors,
        "attached tables": old.attached.keys() - new.attached.keys(),
    }
    if lost := [words for words in is_lost if is_lost[words]]:
        raise InputError(
            f"This would overwrite {path.name} and lose its {joined(lost)}. "
            "Give --out another name, or add --force."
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
