"""What the set-up screen does to the store. Only `runs` makes a draft part of the analysis."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import msgspec

from ..analysis.archive import read_analysis
from ..analysis.file_names import numbered_names
from ..analysis.plan import MAX_NAME, Plan, study_name, table_name
from ..errors import AmbiguousInput, InputError
from ..tables.table import CountTable
from . import draft_edits, uploads
from .quota import check_quota
from .record import Draft, Record
from .resolve_uploads import given_roles, resolve
from .runs import adopt
from .store import Store

# Two requests that a browser sent within this many milliseconds may arrive in either order.
_OVERTAKING_MS = 5000


class DraftChanged(InputError):
    def __init__(self) -> None:
        super().__init__(
            "Nothing was run: the files had changed, perhaps in another tab. "
            "They are now shown as they are. Check them, and try again."
        )


def receive(
    store: Store,
    id: str,
    name: str,
    size: int,
    offset: int,
    chunk: IO[bytes],
    place: str | None = None,
    token: str = "",
) -> None:
    """Store one chunk of a file.

    A complete file is added to the draft, or is kept in its `place` until it is attached. The place
    "models" also adds it to the draft, and is for files that the user says are models.
    """
    role, place = ("model", None) if place == "models" else ("", place)
    name, folder = uploads.safe_name(name), uploads.folder(store, id, place)
    if offset == 0:
        check_quota(store, store.record(id).owner, size)
    if not (whole := uploads.receive_chunk(store, id, name, size, offset, chunk, token)):
        return
    if place:
        uploads.stage(whole, folder, name)
    elif name.lower().endswith(".alto"):
        _open_saved(store, store.record(id), whole, name)
    else:
        path = uploads.content_path(whole, name)
        with store.lock():
            uploads.put(whole, folder / path)
            _edit(store, id, lambda draft: draft_edits.added(draft, path, role))


def remove_file(store: Store, id: str, path: str) -> None:
    _edit(store, id, lambda draft: draft_edits.removed(draft, path))


def set_role(store: Store, id: str, path: str, role: str) -> None:
    """Set an upload's role. With an empty `role`, it is read again as if it had just arrived."""
    _edit(store, id, lambda draft: draft_edits.with_role(draft, path, role))


def choose_reading(store: Store, id: str, change: dict[str, Any]) -> None:
    """Correct how the counts are read. `change` is as for `ReadOptions.corrected`."""
    _edit(store, id, lambda draft: replace(draft, reading=draft.reading.corrected(change)))


def remember_typed(store: Store, id: str, typed: dict[str, Any], at: float) -> Record:
    """Keep the form's changed fields, valid or not. `at` is the browser's time in milliseconds."""

    def changed(record: Record) -> Draft:
        draft = record.draft
        if typed == draft.typed == {} or 0 < draft.typed_at - at < _OVERTAKING_MS:
            return draft
        return replace(draft, typed=typed, typed_at=at)

    return store.change_draft(id, changed)


def discard(store: Store, id: str) -> None:
    """Discard the changes in set-up, and restore the set-up that was last run."""
    store.change_draft(id, lambda record: record.inputs if record.has_run else record.draft)


def rename(store: Store, id: str, name: str) -> None:
    """Rename an analysis immediately.

    This also replaces any name in set-up that was not yet run.
    """

    def renamed(record: Record) -> Record:
        draft = record.draft
        typed, changes = (
            {key: value for key, value in fields.items() if key != "name"}
            for fields in (draft.typed, draft.changes)
        )
        draft = replace(draft, typed=typed, changes=changes)
        return replace(record, plan=replace(record.plan, name=name), draft=draft)

    if name := name.strip()[:MAX_NAME]:
        store.update(id, renamed)


def has_changes(record: Record) -> bool:
    """Whether the set-up of an analysis that has run differs from what was run."""
    draft = record.draft
    is_changed = draft.typed or draft.changes or not draft.same_table(record.inputs)
    return record.has_run and bool(is_changed)


def read(store: Store, id: str) -> tuple[Record, InputError | None]:
    """Read the draft's files. Return the updated record, and the error if they are not a table."""
    record = store.record(id)
    if key := record.draft.source:
        return record, None if store.table_path(key).exists() else store.lost_table(key)
    files = [*record.draft.table_files, *record.draft.model_files]
    try:
        paths = uploads.checked(store, id, files)
        draft, outcome = store.read_uploads(resolve, paths, store, id, record.draft)
    # An upload is lost or the reader's process died, which is no fault of what any file says.
    except InputError as error:
        return record, error
    if isinstance(outcome, CountTable):
        is_as_run = record.source and draft.same_table(record.inputs)
        source = record.source if is_as_run else store.put_table(outcome, with_sheet=True)
        draft = replace(draft, source=source, auto_name=table_name(outcome) or draft.auto_name)
    elif isinstance(outcome, AmbiguousInput) and not draft.auto_name:
        draft = replace(draft, auto_name=study_name(outcome.file or draft.table_files[0].name))
    with store.lock():
        # Reading takes a while, and the draft may have been edited meanwhile.
        if is_current := (now := store.record(id)).draft.revision == record.draft.revision:
            draft = replace(draft, typed=now.draft.typed, typed_at=now.draft.typed_at)
            record = store.change_draft(id, lambda _: draft)
            name, is_named = draft.auto_name, now.plan.name not in (Plan.name, now.draft.auto_name)
            if name and name != now.plan.name and not (now.has_run or is_named):
                record = store.change_plan(id, lambda plan: replace(plan, name=name))
    if not is_current:
        return read(store, id)
    return record, outcome if isinstance(outcome, InputError) else None


def shown(store: Store, id: str, revision: str) -> Record:
    """Return the record with its draft read, provided that the page showed this very draft."""
    record, error = read(store, id)
    if record.draft.revision != revision:
        raise DraftChanged
    if error:
        raise error
    return record


def draft_plan(record: Record) -> Plan:
    """The plan that Run starts from: the record's, with the draft's files and changes."""
    draft, plan = record.draft, record.plan
    if draft.changes:
        plan = msgspec.convert(msgspec.to_builtins(plan) | draft.changes, Plan)
    if record.has_run and draft.source == record.source:
        return plan
    if record.has_run and plan.subject == "" and draft.count_inputs != record.inputs.count_inputs:
        # The user said that the old study's samples are independent. The new study's may not be.
        plan = replace(plan, subject=None)
    files = [] if draft.base else [file for file in draft.table_files if file.found != "unused"]
    names = tuple(numbered_names(file.name for file in files))
    return replace(plan, files=names, reading=replace(draft.reading, roles=given_roles(files)))


def _edit(store: Store, id: str, edit: Callable[[Draft], Draft]) -> None:
    """Change the files or how they are read. They are read again when the table is next needed."""

    def changed(record: Record) -> Draft:
        if (draft := edit(record.draft)) == record.draft:
            return draft
        # Reuse a table that was already read, because a later Alto might read the same files
        # differently.
        known = (one for one in (record.inputs, record.draft) if one.source)
        same = next((one for one in known if one.same_table(draft)), Draft())
        is_read = not any(file.is_new and file.is_active for file in draft.uploads)
        for file in same.table_files:
            draft = draft_edits.edited(draft, [file], note=file.note, is_faulty=False)
        source = same.source if is_read else None
        return replace(draft, source=source, revision=secrets.token_hex(8))

    store.change_draft(id, changed)


def _open_saved(store: Store, record: Record, whole: Path, name: str) -> None:
    path = whole.with_suffix("") / name
    uploads.put(whole, path)
    try:
        if record.has_run:
            raise InputError(f"{name} is a whole analysis. Open it from the home page.")
        store.read_uploads(_adopt_saved, [path], store, record)
    finally:
        path.unlink()
        path.parent.rmdir()


def _adopt_saved(paths: list[Path], store: Store, record: Record) -> None:
    adopt(store, record, read_analysis(paths[0], store.memory_limit))
