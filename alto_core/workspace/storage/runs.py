"""Start an analysis in the store: from a plan, or from a .alto file."""

import secrets
import shutil
from contextlib import suppress
from dataclasses import replace
from itertools import count

from ...errors import InputError
from ...models.settings import FitSettings
from ...models.version import FIRST_DEFAULT_STARTS, SOLVER_VERSION
from ..analysis import Analysis
from ..columns import choices
from ..extension import extended
from ..files import counts_digest, digest
from ..memory import check_memory
from ..plan import Plan, table_name
from ..reuse import keeps_models, same_counts
from ..tasks import crossvalidation
from ..units import Pending
from .record import Draft, Record
from .store import Store


def run(store: Store, record: Record, source: str, plan: Plan, *, refit: bool = False) -> Record:
    """Make `plan` the analysis of the stored table `source`, and queue the models that it lacks.

    Returns the record that runs. That is a copy where running in place would lose or expose
    something: for another study's table, or where models would go that are named, shared,
    imported or an earlier solver's. `refit` asks for a copy that today's solver fits in full.
    """
    before, table = record.plan, store.table(source)
    same_study = record.source is None or same_counts(store.table(record.source), table)
    if before.imported and same_study and source != record.source:
        return _annotate(store, record, source, plan)
    if refit and plan.fit.starts == before.fit.starts == FIRST_DEFAULT_STARTS:
        plan = replace(plan, fit=replace(plan.fit, starts=FitSettings().starts))
    analysis = Analysis.create(table, plan)
    check_memory(analysis, store.memory_limit)
    store.queue.check_room(record)
    plan, shelf = analysis.plan, record.shelf
    opened = store.open(record) if shelf else None
    if refit or not (opened and same_study and keeps_models(opened, analysis)):
        # An owner's fits are reused for that owner alone: an instant result would tell anyone
        # else that this table has been here before.
        shelf = digest(record.owner, counts_digest(analysis.table), plan.fit, SOLVER_VERSION)
        plan = replace(plan, extended_from=None)
        is_kept = before.imported or before.topic_names or before.topic_colors or record.share
        if opened and (refit or is_kept or opened.earlier_fits or not same_study):
            record, plan = _branch(store, record, plan, same_study)
    key, shape = store.put_table(analysis.table), analysis.table.counts.shape
    record = store.update(
        record.id,
        lambda old: replace(old, plan=plan, source=source, table=key, shelf=shelf, shape=shape),
    )
    store.queue.cancel(record.id)
    resume(store, record)
    return record


def _branch(store: Store, record: Record, plan: Plan, same_study: bool) -> tuple[Record, Plan]:
    """A copy that takes over the set-up screen's work, and the plan that suits it."""
    copy, name = duplicate(store, record), plan.name
    plan = replace(plan, topic_names={}, topic_colors={})
    if not same_study:
        if name == record.plan.name and record.draft.source:
            name = table_name(store.table(record.draft.source)) or name
        # That one study's samples are independent says nothing about another's.
        subject = None if plan.subject == record.plan.subject == "" else plan.subject
        plan = replace(plan, subject=subject, example="", attached={})
        copy = store.update(copy.id, lambda new: replace(new, attached={}))
        as_it_was = Draft(base=record.source, source=record.source)
        store.update(record.id, lambda old: replace(old, draft=as_it_was))
        for file in record.draft.files:
            (store.folder(record.id) / "files" / file).unlink(missing_ok=True)
    taken = {other.plan.name for other in store.records(record.owner) if other.id != copy.id}
    names = (f"{name} ({n})" if n > 1 else name for n in count(1))
    return copy, replace(plan, name=next(name for name in names if name not in taken))


def _annotate(store: Store, record: Record, source: str, plan: Plan) -> Record:
    """Give imported models new metadata or a new taxonomy: there is nothing to fit again."""
    table, new = store.open(record).table, store.table(source)
    if new.metadata is not None:
        table = replace(
            table, metadata=new.metadata.loc[table.samples], metadata_text=new.metadata_text
        )
    if new.taxonomy is not None and table.features.isin(new.features).all():
        table = replace(table, taxonomy=new.taxonomy.loc[table.features])
    key = store.put_table(table)
    plan = replace(
        record.plan, name=plan.name, method=plan.method, files=plan.files, **choices(plan)
    )
    return store.update(record.id, lambda old: replace(old, plan=plan, source=source, table=key))


def duplicate(store: Store, record: Record) -> Record:
    """A second analysis on the same tables and results."""
    kept = ("plan", "draft", "source", "table", "shelf", "shape", "attached")
    copy = store.create(record.owner, **{name: getattr(record, name) for name in kept})
    shutil.copytree(
        store.folder(record.id) / "files", store.folder(copy.id) / "files", dirs_exist_ok=True
    )
    return copy


def resume(store: Store, record: Record) -> None:
    """Queue the models that an analysis lacks, and behind them the held-out scores."""
    analysis = store.open(record)
    if any(unit.name not in analysis.results for unit in analysis.model_units):
        store.queue.submit(record, analysis.model_units)
    if (scores := crossvalidation.unit(analysis)).name not in analysis.results:
        with suppress(InputError):  # If the queue is full, the analysis screen asks again.
            store.queue.submit(record, [scores])
    extend_range(store, record.id)


def extend_range(store: Store, id: str) -> None:
    """Take the next step in extending an open range: queue the new models, or else adopt them.

    The plan changes last, so an analysis that can be browsed never lacks a model.
    """
    # The scores may be missing yet, the analysis deleted or the queue full.
    with suppress(Pending, InputError):
        if not (record := store.record(id)).plan.open_range:
            return
        analysis = store.open(record)
        if any(unit.name not in analysis.results for unit in analysis.model_units):
            return
        if not (wider := extended(analysis, store.memory_limit)):
            return
        units = wider.model_units[len(record.plan.ks) :]
        with store.lock():
            now = store.record(id)
            if (now.plan, now.table, now.shelf) != (record.plan, record.table, record.shelf):
                return  # The analysis screen asks again, for the analysis as it now is.
            if all(unit.name in wider.results for unit in units):
                store.change_plan(id, lambda _: wider.plan)
            elif not store.queue.failure(store.queue.job_id(record, units)):
                store.queue.submit(record, units)


def keep_finished(store: Store, record: Record) -> None:
    """Narrow a stopped run to the models that it finished."""
    analysis = store.open(record)
    ks = tuple(unit.params["k"] for unit in analysis.model_units if unit.name in analysis.results)
    if ks:
        store.change_plan(
            record.id, lambda plan: replace(plan, ks=ks, open_range=False, extended_from=None)
        )


def adopt(store: Store, record: Record, analysis: Analysis) -> Record:
    """Make an analysis from elsewhere this record's."""
    table = store.put_table(analysis.table)
    source = store.put_table(analysis.source or analysis.table)
    attached = {role: store.put_table(other) for role, other in analysis.attached.items()}
    # A shelf of its own, since nothing vouches that these results are what a fit would give.
    shelf = secrets.token_hex(16)
    store.shelf(shelf).update(analysis.results)
    draft, shape = Draft(base=source, source=source), analysis.table.counts.shape
    return store.update(
        record.id,
        lambda old: replace(
            old,
            plan=analysis.plan,
            draft=draft,
            source=source,
            table=table,
            shelf=shelf,
            shape=shape,
            attached=attached,
        ),
    )
