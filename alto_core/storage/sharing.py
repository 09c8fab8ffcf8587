"""Share an analysis, by link or with the lab. A token opens one analysis, and changes nothing."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import IO

from ..analysis.analysis import Analysis, model_tasks
from ..analysis.files import atomic
from ..analysis.task import Pending, Task
from ..analysis.tasks import cohort, crossvalidation, kind_named, projection, stability
from ..errors import InputError
from . import damage
from .record import Record
from .store import NotFound, Store

LINK_TOKEN = "shared-[0-9a-f]{32}"
_LAB_TOKEN = "lab-[0-9a-f]{32}"


def is_share_token(handle: object) -> bool:
    return isinstance(handle, str) and re.fullmatch(LINK_TOKEN, handle) is not None


def is_lab_token(handle: object) -> bool:
    return isinstance(handle, str) and re.fullmatch(_LAB_TOKEN, handle) is not None


def share(store: Store, id: str) -> Record:
    """Give an analysis a link, unless it has one."""
    with store.lock():
        token = store.record(id).share or _new_token(store, id, "shared")
        return store.update(id, lambda record: replace(record, share=token))


def revoke(store: Store, id: str) -> Record:
    """Disable an analysis's link permanently. Sharing it again makes a different link."""
    return store.update(id, lambda record: replace(record, share=None))


def share_with_lab(store: Store, id: str, is_shared: bool = True) -> Record:
    """Show an analysis to everyone who is signed in, or stop showing it."""
    with store.lock():
        token = (store.record(id).lab_share or _new_token(store, id, "lab")) if is_shared else None
        return store.update(id, lambda record: replace(record, lab_share=token))


def expose(store: Store, id: str, role: str, is_exposed: bool = True) -> Record:
    """Let visitors have the table that is now attached in this role, but not its successor."""

    def change(record: Record) -> Record:
        roles = {*record.exposed_roles, role} - (set() if is_exposed else {role})
        return replace(record, exposed={r: k for r, k in record.attached.items() if r in roles})

    return store.update(id, change)


def use_neutral_ids(store: Store, id: str, neutral_ids: bool = True) -> Record:
    return store.update(id, lambda record: replace(record, neutral_ids=neutral_ids))


def _new_token(store: Store, id: str, kind: str) -> str:
    token = f"{kind}-{secrets.token_hex(16)}"
    with atomic(store.root / "shares" / token) as file:
        file.write(id.encode())
    return token


def shared_record(store: Store, token: str) -> Record:
    path = store.root / "shares" / token
    record: Record | None
    if id := damage.read(path, _parse_id):
        record = store.record(id)
    elif record := next((one for one in store.records() if token in one.tokens), None):
        with suppress(OSError), atomic(path) as file:
            file.write(record.id.encode())
    if record is None or token not in record.tokens:
        raise NotFound
    return record


def _parse_id(file: IO[bytes]) -> str:
    if not re.fullmatch("[0-9a-f]{32}", id := file.read().decode()):
        raise ValueError("It does not hold an id.")
    return id


def as_visited(store: Store, record: Record) -> Record:
    """The record as visitors get it: its last finished run, which `Store.open` then exposes.

    It is never saved. Of a run that was stopped part-way, it has the finished models.
    """
    if run := record.shown:
        plan = replace(run.plan, name=record.plan.name, attached=record.plan.attached)
        record = record.with_run(replace(run, plan=plan))
    plan, results = record.plan, store.result_cache(str(record.shelf))
    done = [task.name in results for task in model_tasks(plan)]
    if any(done) and not (all(done) or plan.imported):
        ks = tuple(k for k, is_done in zip(plan.ks, done, strict=True) if is_done)
        record = replace(record, plan=replace(plan, ks=ks))
    return replace(record, for_visitors=True)


def catch_up(store: Store, id: str) -> None:
    """Take the next step in moving visitors from the run that they are shown to the current one.

    It queues each slow result that they have now and the current run lacks, and moves them once
    none is left. It is called again whenever one of the analysis's jobs ends.
    """
    # The analysis may have been deleted, or the queue may be full.
    with suppress(InputError):
        if not (record := store.record(id)).shown:
            return
        results = store.result_cache(str(record.shelf))
        if any(task.name not in results for task in model_tasks(record.plan)):
            return
        current = replace(record, for_visitors=True)
        jobs = [
            store.queue.submit(current, tasks)
            for tasks in _lacking(store.open(as_visited(store, record)), store.open(current))
            if not store.queue.failure(store.queue.job_id(current, tasks))
        ]
        if not jobs:
            store.update(id, lambda r: replace(r, shown=None) if r.fits == record.fits else r)


def _lacking(old: Analysis, new: Analysis) -> Iterator[list[Task]]:
    """The tasks of each result that `old` has and `new` lacks, and that visitors cannot start."""
    views: list[Callable[[Analysis], object]] = [crossvalidation.held_out, stability.stability]
    for column, level in cohort.fitted_comparisons(old):
        views.append(partial(cohort.replication, column=column, level=level))
    if projection.ROLE in old.attached:
        views.append(lambda one: projection.projection(one, one.models[0].name))
    for view in views:
        with suppress(Pending, InputError):
            view(old)
            try:
                view(new)
            except Pending as pending:
                yield pending.tasks


def visitors_may_start(analysis: Analysis, task: Task) -> bool:
    """Whether a visitor with a read-only link may start this task.

    Only a few tasks qualify, and none of them fits a model: the standard views, and those that the
    owner has computed at another K.
    """
    if kind_named(task.kind).open_to_visitors(task.params):
        return True
    return bool(task.params.get("model")) and any(
        replace(task, params=task.params | {"model": model.name}).name in analysis.results
        for model in analysis.models
    )
