"""From uploaded files to the table that the set-up screen shows."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import IO, Any

import msgspec

from ...errors import AmbiguousInput, InputError
from ...tables.table import CountTable
from ..archive import open_analysis
from ..plan import Plan, ReadOptions, table_name
from .record import Draft, Record
from .runs import adopt
from .settling import COMPANIONS, names_file, role_of, settle, without
from .store import Store
from .uploads import receive_chunk


def receive(
    store: Store,
    id: str,
    name: str,
    size: int,
    offset: int,
    chunk: IO[bytes],
    place: str | None = None,
) -> None:
    """Store one chunk of a file. Once whole, it joins the draft, if it has no other `place`."""
    path = receive_chunk(store, id, place, name, size, offset, chunk)
    if path is None or place:
        return
    if path.suffix.lower() == ".alto":
        _open_saved(store, store.record(id), path)
        return

    def added(record: Record) -> Record:
        draft = without(record.draft, path.name)
        files, fresh = (*draft.files, path.name), (*draft.fresh, path.name)
        return replace(record, draft=replace(draft, files=files, fresh=fresh))

    store.update(id, added)


def remove_file(store: Store, record: Record, name: str) -> None:
    if name in record.draft.files:
        _save(store, record.id, without(record.draft, name))
        (store.folder(record.id) / "files" / name).unlink(missing_ok=True)


def choose_reading(store: Store, record: Record, options: dict[str, Any]) -> None:
    reading = msgspec.convert(asdict(record.draft.reading) | options, ReadOptions)
    _save(store, record.id, replace(record.draft, reading=reading, source=None))


def read_draft(store: Store, id: str) -> str:
    """The key of the table that a draft's files hold. They are read once after each change."""
    record = store.record(id)
    if record.draft.source:
        return record.draft.source
    draft, outcome = settle(store, store.folder(id) / "files", record.draft)
    gone = tuple(name for name in record.draft.files if name not in draft.files)
    draft = replace(draft, fresh=(), faulty=(), replaced=gone)
    if isinstance(outcome, CountTable):
        companions = tuple(name for name in draft.files if role_of(outcome, name) in COMPANIONS)
        draft = replace(draft, companions=companions, source=store.put_table(outcome))
    elif not isinstance(outcome, AmbiguousInput):
        draft = replace(
            draft, faulty=tuple(name for name in draft.files if names_file(outcome, name))
        )
    # Reading takes a while, and another file may have arrived meanwhile.
    saved = store.update(
        id, lambda new: replace(new, draft=draft) if new.draft == record.draft else new
    )
    if saved.draft != draft:
        return read_draft(store, id)
    for name in gone:
        (store.folder(id) / "files" / name).unlink(missing_ok=True)
    if isinstance(outcome, InputError):
        raise outcome
    if record.shelf is None and (name := table_name(outcome)):
        store.change_plan(id, lambda plan: replace(plan, name=name))
    return str(draft.source)


def draft_plan(record: Record) -> Plan:
    """The record's plan, with the draft's files and the answers about them."""
    draft = record.draft
    if draft.base and not draft.files:
        return record.plan
    return replace(record.plan, files=() if draft.base else draft.files, reading=draft.reading)


def _open_saved(store: Store, record: Record, path: Path) -> None:
    try:
        if record.shelf:
            raise InputError(f"{path.name} is a whole analysis. Open it from the home page.")
        store.read_uploads(_adopt_saved, [path], store, record)
    finally:
        path.unlink()


def _adopt_saved(paths: list[Path], store: Store, record: Record) -> None:
    adopt(store, record, open_analysis(paths[0]))


def _save(store: Store, id: str, draft: Draft) -> None:
    store.update(id, lambda record: replace(record, draft=draft))
