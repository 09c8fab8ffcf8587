"""An analysis as other people get it, through a link or in a report.

Everything that they see or download is made from what `exposed` returns, so what is removed here
cannot appear in any card or file.
"""

from collections.abc import Collection
from dataclasses import replace

from ..tables.logarithms import LOGARITHMS
from ..tables.preparation import unfiltered
from ..tables.selections import selected_ids
from ..tables.table import CountTable, Reading
from .analysis import Analysis
from .columns import fitting_choices
from .neutral_ids import NeutralIds, with_neutral_ids
from .neutral_ids import neutral_ids as ids_of
from .plan import Plan, ReadOptions
from .tasks import cohort
from .tour import current_steps


def exposed(analysis: Analysis, roles: Collection[str], *, neutral_ids: bool) -> Analysis:
    """The analysis with only the attached tables of these `roles`, and no filtered-out samples.

    Its tour has only the steps that are true of what is left.
    """
    plan = analysis.plan
    needed = (analysis.subject, plan.fit.batch)
    names_files = bool(plan.files or plan.model_files) and not neutral_ids
    attached = {
        role: analysis.cached(
            _for_comparison, table, needed if role == cohort.ROLE else (), names_files
        )
        for role, table in analysis.attached.items()
        if role in roles
    }
    table = analysis.cached(_without_history, analysis.table)
    if plan.orders:
        orders = analysis.cached(fitting_choices, table, Plan(types=plan.types, orders=plan.orders))
        plan = replace(plan, orders=orders.orders)
    plan = replace(plan, attached={role: plan.attached[role] for role in attached})
    plan = replace(plan, selections=analysis.cached(selected_ids, table, list(plan.selections)))
    shown = replace(analysis, table=table, plan=plan, attached=attached)
    plan = replace(plan, tour=current_steps(shown))
    shown = replace(shown, plan=plan, source=None, read_source=None)
    return with_neutral_ids(shown, analysis) if neutral_ids else shown


def exposed_ids(analysis: Analysis, roles: Collection[str]) -> NeutralIds:
    """The neutral IDs that `exposed` gives. Their numbering depends on the attached tables."""
    return ids_of(exposed(analysis, roles, neutral_ids=False), analysis)


def as_file(analysis: Analysis) -> Analysis:
    """An `exposed` analysis as it is saved or copied, with its prepared table as the source."""
    table, steps = analysis.table, analysis.plan.preparation
    nothing = unfiltered(table.is_text)
    # Applied again, the filters would fail or remove more. The recipe keeps them for the methods.
    if steps != nothing:
        recipe = replace(table.recipe, in_python=(*table.recipe.in_python, steps))
        table = replace(table, recipe=recipe)
    plan = replace(analysis.plan, files=(), reading=ReadOptions(), preparation=nothing)
    return replace(analysis, table=table, plan=plan)


def _without_history(table: CountTable) -> CountTable:
    """Drop the notes, how the file was read, documents' text, and levels that no sample has."""
    if table.documents is not None:
        table = replace(table, documents=table.documents.str[:0])
    if (metadata := table.metadata) is not None:
        metadata = metadata.copy()
        for name in metadata.select_dtypes("category"):
            metadata[name] = metadata[name].cat.remove_unused_categories()
    notes = tuple(note for note in table.notes if note == LOGARITHMS)
    return replace(table, metadata=metadata, notes=notes, reading=None)


def _for_comparison(table: CountTable, columns: tuple[str, ...], names_files: bool) -> CountTable:
    """An attached table without its maps, and with only these columns of its metadata.

    It keeps what the replay needs if others get the names of the owner's files.
    """
    read, table = table.reading, _without_history(table)
    if read and names_files:
        table = replace(table, reading=Reading(read.format, files=read.files, options=read.options))
    metadata = table.metadata
    kept = [] if metadata is None else [name for name in metadata if name in columns]
    return replace(
        table,
        metadata=metadata[kept] if metadata is not None and kept else None,
        embeddings={},
        recipe=replace(table.recipe, in_python=()),
    )
