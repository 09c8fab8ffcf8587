"""Start an analysis in the store, from a plan or a .alto file, and stop or resume its fit."""

import secrets
import shutil
from contextlib import suppress
from dataclasses import replace
from itertools import compress, count
from typing import Any

from ..analysis.analysis import IMPORTED, MODEL, Analysis, model_tasks
from ..analysis.extension import extended
from ..analysis.files import counts_digest, digest
from ..analysis.memory import check_memory
from ..analysis.plan import Plan, changed_fields, table_name
from ..analysis.reuse import fit_key, keeps_models, same_counts
from ..analysis.task import Pending, Task
from ..analysis.tasks import crossvalidation
from ..errors import InputError
from ..models.settings import FitSettings
from ..models.version import FIRST_DEFAULT_STARTS, SOLVER_VERSION
from ..tables.selections import check_names, without_selections
from ..tables.table import CountTable
from .damage import Lost
from .quota import check_quota
from .record import Draft, Record, Run
from .sharing import catch_up
from .store import Store


def run(store: Store, record: Record, source: str, plan: Plan, *, refit: bool = False) -> Record:
    """Make `plan` the analysis of the stored table `source`, and queue the models that it lacks.

    Returns the record that runs. That is a copy whenever running in place would lose or expose
    something: if the table is another study's, or if the run would discard models that are named,
    shared, imported or fitted by an earlier solver. `refit` asks for a copy in which the current
    solver fits every model.
    """
    before, table = record.plan, store.table(source)
    same_study = record.source is None or same_counts(store.table(record.source), table)
    inputs = _inputs(record, source)
    if only_annotates(store, record, source, plan):
        return _annotate(store, record, inputs, plan)
    if refit and plan.fit.starts == before.fit.starts == FIRST_DEFAULT_STARTS:
        plan = replace(plan, fit=replace(plan.fit, starts=FitSettings().starts))
    analysis = Analysis.create(table, plan)
    check_memory(analysis, store.memory_limit)
    check_quota(store, record.owner)
    store.queue.check_room(record)
    plan, results_key = analysis.plan, record.shelf
    opened = store.open(record) if results_key else None
    if refit or not (opened and same_study and keeps_models(opened, analysis)):
        # The key includes the owner, so fits are never reused between owners. An instant result
        # would reveal that someone else has analysed the same table.
        results_key = digest(
            record.owner, counts_digest(analysis.table), fit_key(analysis), SOLVER_VERSION
        )
        plan = replace(plan, extended_from=None)
        is_kept = before.imported or before.topic_names or before.topic_colors or record.is_shared
        if opened and (refit or is_kept or opened.earlier_fits or not same_study):
            inputs = inputs if same_study else _without_spare_files(inputs)
            record, plan = _branch(store, record, inputs, plan, same_study)
    key, shape = store.put_table(stored_table(analysis)), analysis.table.counts.shape

    def started(old: Record) -> Record:
        new = old.with_run(Run(plan, inputs, source, key, results_key, shape))
        previous = old.run if is_finished(store, old) else old.previous
        # Another tab may have edited the draft since this one was read.
        draft = inputs if old.draft.revision == record.draft.revision else old.draft
        return replace(new, draft=draft, previous=None if is_finished(store, new) else previous)

    record = store.update(record.id, started)
    if source != key:
        store.forget_table(source)
    store.queue.cancel(record.id)
    resume(store, record)
    return record


def stored_table(analysis: Analysis) -> CountTable:
    """The table without its selections' columns, which `Store.open` adds from the plan."""
    return without_selections(analysis.table, analysis.plan.selections)


def only_annotates(store: Store, record: Record, source: str, plan: Plan) -> bool:
    """Whether a run keeps its imported models, because it changes nothing about the fit."""
    before = record.plan
    return bool(
        before.imported
        and (source != record.source or replace(plan, fit=before.fit) != before)
        and (plan.ks, plan.preparation, plan.fit) == (before.ks, before.preparation, FitSettings())
        and same_counts(store.table(str(record.source)), store.table(source))
    )


def is_finished(store: Store, record: Record) -> bool:
    return record.has_run and all(finished_models(store, record))


def finished_models(store: Store, record: Record) -> list[bool]:
    """Whether each model of a run has been stored. This does not open the table."""
    results = store.result_cache(str(record.shelf))
    return [task.name in results for task in model_tasks(record.plan)]


def lost_models(store: Store, record: Record, tasks: list[Task] | None = None) -> list[Lost]:
    """Those of `tasks`, or of the plan's models, that are missing and must not be fitted again."""
    results = store.result_cache(str(record.shelf))
    remedy = "It was fitted elsewhere or by an earlier solver, so a new fit might differ from it."
    return [
        Lost(f"Model {task.label}", f"results/{record.shelf}/{task.name}.npz", remedy)
        for task in tasks or model_tasks(record.plan)
        if task.kind == IMPORTED.name or f"{record.shelf}/{task.name}" in record.originals
        if task.name not in results
    ]


def _inputs(record: Record, source: str) -> Draft:
    """Return the files that the table `source` was read from, as the analysis will keep them."""
    known = (draft for draft in (record.draft, record.inputs) if draft.source == source)
    draft = next(known, Draft(base=source, source=source))
    return replace(draft, changes={}, typed={})


def _without_spare_files(draft: Draft) -> Draft:
    """Remove the files of the earlier study from a draft that now holds a different study."""
    files = (file for file in draft.uploads if file.is_active and file.found != "unused")
    return replace(draft, uploads=tuple(files), replaced_base=None)


def _branch(
    store: Store, record: Record, inputs: Draft, plan: Plan, same_study: bool
) -> tuple[Record, Plan]:
    """Create an analysis that takes over the draft, and return it with a plan adjusted for it."""
    name, plan = plan.name, replace(plan, topic_names={}, topic_colors={})
    if not same_study:
        if name == record.plan.name:
            name = table_name(store.table(str(inputs.source))) or name
        plan = replace(plan, example="", attached={}, tour=())
    copy = take_over(store, record, inputs, attached=record.attached if same_study else {})
    taken = {other.plan.name for other in store.records(record.owner) if other.id != copy.id}
    names = (f"{name} ({n})" if n > 1 else name for n in count(1))
    return copy, replace(plan, name=next(name for name in names if name not in taken))


def take_over(store: Store, record: Record, draft: Draft, **more: Any) -> Record:
    """Move a draft to a new record, and put this analysis's set-up back as it was run."""
    copy = copy_record(store, record, draft=draft, origin=record.id, **more)
    revision = record.draft.revision
    store.change_draft(record.id, lambda r: r.inputs if r.draft.revision == revision else r.draft)
    return copy


def _annotate(store: Store, record: Record, inputs: Draft, plan: Plan) -> Record:
    """Give imported models new metadata or a new taxonomy: there is nothing to fit again."""
    table, new = store.open(record).table, store.table(str(inputs.source))
    check_names(new, plan.selections)
    metadata = None if new.metadata is None else new.metadata.loc[table.samples]
    table = replace(table, metadata=metadata, metadata_text=new.metadata_text)
    if table.features.isin(new.features).all():
        taxonomy = None if new.taxonomy is None else new.taxonomy.loc[table.features]
        table = replace(table, taxonomy=taxonomy)
    plan, key = replace(plan, fit=record.plan.fit), store.put_table(table)
    run = Run(plan, inputs, inputs.source, key, record.shelf, record.shape)
    store.update(record.id, lambda old: replace(old.with_run(run), draft=inputs))
    catch_up(store, record.id)
    return store.record(record.id)


def duplicate(store: Store, record: Record) -> Record:
    """A second analysis on the same tables and results."""
    kept = ("plan", "draft", "inputs", "source", "table", "shelf", "shape", "attached")
    fields = {name: getattr(record, name) for name in (*kept, "originals")}
    return copy_record(store, record, **fields)


def copy_record(store: Store, record: Record, **kept: Any) -> Record:
    """A new record of the same owner, with its own copy of the uploads that it refers to."""
    check_quota(store, record.owner)
    copy = store.create(record.owner, **kept)
    try:
        for path in copy.upload_paths:
            target = store.folder(copy.id) / "files" / path
            target.parent.mkdir(exist_ok=True)
            with suppress(FileNotFoundError):  # The copy names a lost upload, as its original does.
                shutil.copyfile(store.folder(record.id) / "files" / path, target)
    except OSError:
        store.delete(copy.id)
        raise
    return copy


def cancel(store: Store, id: str) -> bool:
    """Stop a fit, and return whether that restored an earlier, finished run.

    If it did, the set-up of the stopped run stays in the draft, as changes that were not run.
    """

    def restored(record: Record) -> Record:
        assert record.previous is not None
        changes = changed_fields(record.previous.plan, record.plan) | record.draft.changes
        # These fields are derived from the draft's uploads, so they are not kept as changes.
        for name in ("files", "reading"):
            changes.pop(name, None)
        draft = replace(record.draft, changes=changes, revision=secrets.token_hex(8))
        return replace(record.with_run(record.previous), draft=draft, previous=None)

    with store.lock():
        record = store.record(id)
        if is_finished(store, record):
            return False
        store.queue.cancel(id)
        if record.previous:
            store.update(id, restored)
    return record.previous is not None


def resume(store: Store, record: Record) -> None:
    """Queue the models that an analysis lacks, and after them the held-out scores."""
    analysis = store.open(record)
    if any(task.name not in analysis.results for task in analysis.model_tasks):
        store.queue.submit(record, analysis.model_tasks)
    if (scores := crossvalidation.task(analysis)).name not in analysis.results:
        with suppress(InputError):  # If the queue is full, the analysis screen asks again.
            store.queue.submit(record, [scores])
    extend_range(store, record.id)
    catch_up(store, record.id)


def extend_range(store: Store, id: str) -> None:
    """Take the next step in extending an open K range.

    The first step queues the new models, and the second adds them to the plan once they exist.
    Because the plan changes last, an analysis that can be browsed never lacks a model.
    """
    # The scores may not exist yet, the analysis may have been deleted, or the queue may be full.
    with suppress(Pending, InputError):
        if not (record := store.record(id)).plan.open_range:
            return
        analysis = store.open(record)
        if any(task.name not in analysis.results for task in analysis.model_tasks):
            return
        if not (wider := extended(analysis, store.memory_limit)):
            return
        tasks = wider.model_tasks[len(record.plan.ks) :]
        with store.lock():
            now = store.record(id)
            if (now.plan, now.table, now.shelf) != (record.plan, record.table, record.shelf):
                # The analysis has changed meanwhile. The analysis screen will ask again for the new
                # one.
                return
            if all(task.name in wider.results for task in tasks):
                store.change_plan(id, lambda old: replace(wider.plan, attached=old.attached))
            elif not store.queue.failure(store.queue.job_id(record, tasks)):
                store.queue.submit(record, tasks)


def keep_finished(store: Store, record: Record) -> None:
    """Narrow a stopped run to the models that it finished. Set-up keeps the whole range."""
    done = finished_models(store, record)
    ks = tuple(compress(record.plan.ks, done))
    imported = tuple(compress(record.plan.imported, done))

    def narrowed(old: Record) -> Record:
        plan = replace(old.plan, ks=ks, imported=imported, open_range=False, extended_from=None)
        dropped = {} if lost_models(store, old) else changed_fields(plan, old.plan)
        draft = replace(old.draft, changes=dropped | old.draft.changes)
        return replace(old, plan=plan, draft=draft, previous=None)

    if ks:
        store.update(record.id, narrowed)
        catch_up(store, record.id)


def adopt(store: Store, record: Record, analysis: Analysis, draft: Draft | None = None) -> Record:
    """Store an imported analysis in this record. `draft` has the uploads that it came from."""
    table = store.put_table(stored_table(analysis))
    source = store.put_table(analysis.source or stored_table(analysis))
    attached = {role: store.put_table(other) for role, other in analysis.attached.items()}
    # Use a private result cache, because nothing proves that a fit would give these results.
    results_key = secrets.token_hex(16)
    store.result_cache(results_key).update(analysis.results)
    inputs = replace(draft or Draft(base=source), source=source, changes={}, typed={})
    run = Run(analysis.plan, inputs, source, table, results_key, analysis.table.counts.shape)
    models = [name for name in analysis.results if name.startswith(f"{MODEL.name}-")]
    originals = tuple(f"{results_key}/{name}" for name in models)
    return store.update(
        record.id,
        lambda old: replace(
            old.with_run(run), draft=inputs, attached=attached, originals=originals
        ),
    )
