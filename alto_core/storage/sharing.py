"""Read-only links. A token opens one analysis, and changes nothing in it."""

import re
import secrets
from dataclasses import replace

from ..analysis.analysis import Analysis
from ..analysis.files import atomic
from ..analysis.task import Task
from ..analysis.tasks import kind_named
from .record import Record
from .store import NotFound, Store


def is_share_token(handle: object) -> bool:
    return isinstance(handle, str) and re.fullmatch("shared-[0-9a-f]{32}", handle) is not None


def share(store: Store, id: str) -> Record:
    """Give an analysis a link, unless it has one."""
    with store.lock():
        if (record := store.record(id)).share:
            return record
        token = f"shared-{secrets.token_hex(16)}"
        with atomic(store.root / "shares" / token) as file:
            file.write(id.encode())
        return store.update(id, lambda record: replace(record, share=token))


def revoke(store: Store, id: str) -> Record:
    """Disable an analysis's link permanently. Sharing it again makes a different link."""
    return store.update(id, lambda record: replace(record, share=None))


def shared_record(store: Store, token: str) -> Record:
    try:
        record = store.record((store.root / "shares" / token).read_text())
    except FileNotFoundError:
        raise NotFound from None
    if record.share != token:
        raise NotFound
    return record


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
