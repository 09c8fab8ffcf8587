"""Make again what is missing from an analysis, and name what cannot be made again."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..analysis.analysis import Analysis, model_tasks
from ..analysis.columns import FIELDS
from ..analysis.plan import Plan
from ..errors import InputError
from ..tables.table import CountTable
from . import damage, members, runs, uploads
from .damage import Lost
from .record import Draft, Record
from .resolve_uploads import resolve
from .store import Store

log = logging.getLogger(__name__)


def mend(store: Store, record: Record) -> Record:
    """Rebuild the analysis's missing tables, and queue its missing models that can be fitted again.

    Other results need no mending, because a card queues whatever it lacks.
    """
    mend_tables(store, record)
    source = record.draft.source
    if source and source != record.source and not store.table_path(source).exists():
        record = store.change_draft(record.id, lambda now: replace(now.draft, source=None))
    if record.has_run:
        with suppress(InputError, OSError):
            _refit(store, record)
    return record


def mend_tables(store: Store, record: Record) -> None:
    for key, rebuild in _recipes(store, record):
        if key and not damage.has_zip(store.table_path(key)):
            with suppress(InputError, OSError):
                if any(store.restore_table(key, table) for table in rebuild()):
                    log.warning("%s is computed again.", store.table_path(key))


def mend_all(store: Store) -> None:
    """Find and mend damage in analyses that nobody has opened."""
    store.upgrade()
    members.renew_spares(store)
    for record in store.records():
        with suppress(InputError):  # It may have been deleted meanwhile.
            losses(store, mend(store, record))


def losses(store: Store, record: Record) -> list[Lost]:
    """What an analysis lacks that could not be made again. Each is logged once."""
    tables = {record.draft.base: "The table", record.source: "The table as it was read"}
    tables[record.table] = "The table"
    for role, key in record.attached.items():
        tables.setdefault(key, f"The attached table “{record.plan.attached.get(role, role)}”")
    found = [
        store.lost_table(key, what)
        for key, what in tables.items()
        if key and not damage.has_zip(store.table_path(key))
    ]
    found += runs.lost_models(store, record)
    found += [
        uploads.lost(record.id, file)
        for file in record.draft.uploads
        if not (uploads.folder(store, record.id) / file.path).exists()
    ]
    for lost in found:
        damage.log_once(store.root / lost.path, f"Analysis {record.id} needs this. {lost}")
    return found


def _recipes(
    store: Store, record: Record
) -> Iterator[tuple[str | None, Callable[[], Iterator[CountTable]]]]:
    """Each table's key, with a function that gives tables which might be that one."""
    for draft in record.drafts:
        yield draft.source, partial(_read_again, store, record.id, draft)
    yield record.table, partial(_prepared_again, store, str(record.source), record.plan)
    if run := record.previous:
        yield run.table, partial(_prepared_again, store, str(run.source), run.plan)


def _read_again(store: Store, id: str, draft: Draft) -> Iterator[CountTable]:
    if draft.table_files:
        paths = uploads.checked(store, id, draft.table_files)
        _, outcome = store.read_uploads(resolve, paths, store, id, draft)
        if isinstance(outcome, CountTable):
            yield outcome


def _prepared_again(store: Store, source: str, plan: Plan) -> Iterator[CountTable]:
    # The columns' types may have been chosen before the run, or after it.
    for then in (plan, replace(plan, **{name: getattr(Plan(), name) for name in FIELDS})):
        yield runs.stored_table(Analysis.create(store.table(source), then))


def _refit(store: Store, record: Record) -> None:
    """Resume a run whose job or fitted models have gone. One that the user stopped stays so."""
    tasks, results = model_tasks(record.plan), store.result_cache(str(record.shelf))
    missing = [task for task in tasks if task.name not in results]
    if not missing or runs.lost_models(store, record):
        return
    receipts = [path for task in missing if (path := results.receipt(task.name)).exists()]
    job = store.queue.job_id(record, tasks)
    if receipts or (store.queue.was_damaged(job) and not store.queue.failure(job)):
        runs.resume(store, record)
        for path in receipts:
            log.warning("%s is fitted again.", results.path(path.stem))
            path.unlink(missing_ok=True)
