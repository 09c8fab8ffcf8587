"""The data folder: every analysis, table and result of a dashboard. docs/format.md describes it."""

import operator
import re
import secrets
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import msgspec
from filelock import FileLock

from ..analysis.analysis import Analysis
from ..analysis.columns import with_columns
from ..analysis.exposure import exposed
from ..analysis.files import atomic, digest, pack_table, remove, unpack_table
from ..analysis.memory_limit import default_limit
from ..analysis.plan import Plan
from ..errors import InputError
from ..tables.prepare import lacks_kept_shares, with_kept_shares
from ..tables.table import CountTable
from . import damage
from .in_memory import bytes_of, kept_in_memory
from .mapped import read_mapped, write_aligned
from .migration import from_format_1
from .queue import Queue
from .record import FORMAT, Draft, Record
from .result_cache import ResultCache

_ID = re.compile(r"[0-9a-f]{32}")
FOLDERS = ("analyses", "tables", "results", "shares", "members", "queue", "run", "cache")


class NotFound(InputError):
    def __init__(self) -> None:
        super().__init__(
            "This analysis was deleted, its link was revoked, or it is private to someone else. "
            "Its owner can make a link to it with Share."
        )


class Store:
    """Safe to share between threads, processes and machines: files are replaced, never changed.

    Whatever parses uploads is called as `read_uploads(function, paths, *args)`. A server gives one
    that makes the call in another process, so arguments and results must be picklable.
    `quota` is the bytes of disk that each owner may use.
    """

    def __init__(
        self,
        root: Path,
        memory_limit: float | None = None,
        read_uploads: Callable[..., Any] = operator.call,
        quota: float | None = None,
    ) -> None:
        self.read_uploads, self.quota = read_uploads, quota
        self.root, self.memory_limit = root.resolve(), memory_limit or default_limit()
        for folder in FOLDERS:
            (self.root / folder).mkdir(parents=True, exist_ok=True, mode=0o700)
        # Restrict the folder's permissions only if it holds nothing but Alto's files. Alto's
        # subfolders are private in either case.
        if {path.name for path in self.root.iterdir()} <= {*FOLDERS, "secret", "token"}:
            with suppress(PermissionError):
                self.root.chmod(0o700)
        self.queue = Queue(self.root)
        # A quarter of the memory limit for open tables, and as much for what is computed from them.
        room = self.memory_limit / 4
        self.table = kept_in_memory(self._read_table, room, bytes_of)
        self._opened = kept_in_memory(self._open, room, lambda a: bytes_of(a.table, sum(a.plan.ks)))

    def __reduce__(self) -> tuple[Any, ...]:
        # A background process gets the folder's name, not this process's open tables.
        return Store, (self.root, self.memory_limit, operator.call, self.quota)

    def lock(self) -> FileLock:
        """The lock to hold while changing records, or adding or removing what they refer to."""
        return FileLock(self.root / "run" / "store.lock", is_singleton=True)

    def secret(self, name: str = "secret") -> str:
        """Random text that is made once, and then the same in every process."""
        path = self.root / name
        with self.lock():
            if (text := damage.read(path, _parse_secret)) is None:
                text = secrets.token_hex(32)
                with atomic(path) as file:
                    file.write(text.encode())
        return text

    def folder(self, id: str) -> Path:
        if not (isinstance(id, str) and _ID.fullmatch(id)):
            raise NotFound
        return self.root / "analyses" / id

    def create(self, owner: str, **fields: Any) -> Record:
        record = Record(secrets.token_hex(16), owner, time.time(), **fields)
        with self.lock():
            (self.folder(record.id) / "files").mkdir(parents=True)
            self._write(record, record.tables)
        return record

    def record(self, id: str) -> Record:
        path = self._record_path(id)
        if record := damage.read_or_restore(path, self._parse_record, self.lock):
            return record
        if damage.set_aside_from(path):
            raise damage.Lost("The record of this analysis", f"analyses/{id}/record.json")
        raise NotFound

    def survey(self) -> tuple[list[Record], list[str]]:
        """Every record that can be read, and the ids of those that cannot."""
        records, unreadable = [], []
        for folder in self.root.glob("analyses/*"):
            try:
                records.append(self.record(folder.name))
            except NotFound:
                continue
            except (InputError, OSError) as error:
                damage.log_once(self._record_path(folder.name), str(error))
                unreadable.append(folder.name)
        return records, unreadable

    def records(self, owner: str | None = None) -> list[Record]:
        """One owner's analyses, or everyone's, the latest first."""
        mine = [record for record in self.survey()[0] if owner in (None, record.owner)]
        return sorted(mine, key=lambda record: -record.updated)

    def update(self, id: str, change: Callable[[Record], Record]) -> Record:
        with self.lock():
            old = self.record(id)
            record = replace(change(old).succeeding(old), updated=time.time(), format=FORMAT)
            if old.shelf and old.shelf not in (record.shelf, *record.earlier):
                record = replace(record, earlier=(*record.earlier, old.shelf))
            self._replace(old, record)
        return record

    def change_draft(self, id: str, change: Callable[[Record], Draft]) -> Record:
        """Change the draft. For an analysis that has run, this does not count as an update."""
        with self.lock():
            old = self.record(id)
            if (draft := change(old)) == old.draft:
                return old
            updated = old.updated if old.has_run else time.time()
            record = replace(old, draft=draft, updated=updated, format=FORMAT)
            self._replace(old, record)
        return record

    def upgrade(self) -> None:
        """Rewrite every record in the current format, so that an older Alto refuses it.

        This cannot wait until a record changes: results are added without changing the record, and
        an older Alto would misread them.
        """
        with self.lock():
            for record in self.records():
                if record.format < FORMAT:
                    self._write(replace(record, format=FORMAT), set())
                damage.renew_spare(self._record_path(record.id))

    def change_plan(self, id: str, change: Callable[[Plan], Plan]) -> Record:
        return self.update(id, lambda record: replace(record, plan=change(record.plan)))

    def change_owner(self, id: str, owner: str) -> None:
        """Give an analysis to someone else. This does not count as an update."""
        with self.lock():
            record = replace(self.record(id), owner=owner, format=FORMAT)
            self._write(record, set())

    def paths(self, record: Record) -> list[Path]:
        """The files and folders that hold an analysis. It may share tables and results."""
        tables = map(self.table_path, record.tables)
        results = [self.root / "results" / key for key in (record.shelf, *record.earlier) if key]
        return [self.folder(record.id), *tables, *results]

    def delete(self, id: str) -> None:
        """Remove an analysis, and the tables and results that no other one uses."""
        with self.lock():
            gone = self.record(id)
            self.queue.cancel(id)
            damage.remove_both(self._record_path(id))
            # `sweep` removes whatever is still open, which Windows would refuse to delete now.
            shutil.rmtree(self.folder(id), ignore_errors=True)
            self.release(_uses(gone))

    def release(self, keys: set[str]) -> None:
        """Remove those of these tables, result caches and share tokens that nothing refers to.

        A record that cannot be read may refer to any of them, so until it is restored or removed,
        they are all left for `sweep`.
        """
        if not keys:
            return
        with self.lock():
            records, unreadable = self.survey()
            if unreadable:
                return
            # A queued job opens the analysis as it was when queued, so its tables are still in use.
            queued = [job.record.tables for job in self.queue.jobs()]
            for key in keys.difference(*map(_uses, records), *queued):
                for path in (self.table_path(key), self.root / "shares" / key):
                    for file in (path, *damage.set_aside_from(path)):
                        with suppress(PermissionError):  # `sweep` tries again.
                            remove(file)
                shutil.rmtree(self.root / "results" / key, ignore_errors=True)

    def put_table(self, table: CountTable, *, with_sheet: bool = False) -> str:
        members = pack_table(table, with_sheet=with_sheet)
        key = digest(*members, *members.values())
        if damage.read(path := self.table_path(key), read_mapped):
            path.touch()
        else:
            with atomic(path) as file:
                write_aligned(file, members)
        return key

    def restore_table(self, key: str, table: CountTable) -> bool:
        """Store a table that was computed again, if it is the very one that `key` names."""
        for with_sheet in (True, False):
            members = pack_table(table, with_sheet=with_sheet)
            if digest(*members, *members.values()) == key:
                return bool(self.put_table(table, with_sheet=with_sheet))
        return False

    def forget_table(self, key: str) -> None:
        """Free the memory of a table that is not likely to be needed soon."""
        with self.table.cache_lock:
            self.table.cache.pop(self.table.cache_key(key), None)

    def table_path(self, key: str) -> Path:
        return self.root / "tables" / f"{key}.zip"

    def lost_table(self, key: str, what: str = "This analysis's table") -> damage.Lost:
        return damage.Lost(what, f"tables/{key}.zip", "Upload its files again.")

    def result_cache(self, key: str) -> ResultCache:
        return ResultCache(self.root / "results" / key)

    def open(self, record: Record) -> Analysis:
        """The analysis as last run. Asking it for an unfinished result raises `Pending`."""
        if record.table is None or record.shelf is None:
            raise InputError("This analysis has not been run yet.")
        attached, plan = {}, record.plan
        for role, key in record.attached.items():
            try:
                attached[role] = self.table(key)
            except damage.Lost:
                titles = {other: title for other, title in plan.attached.items() if other != role}
                plan = replace(plan, attached=titles)
        # The values that an open analysis keeps in memory depend on its columns' types.
        columns = Plan(ks=plan.ks, subject=plan.subject, types=plan.types, orders=plan.orders)
        columns = replace(columns, selections=plan.selections)
        opened = self._opened(record.table, record.shelf, msgspec.json.encode(columns))
        table = opened.table
        if record.source and lacks_kept_shares(table, plan.preparation):
            table = opened.cached(
                with_kept_shares, table, self.table(record.source), plan.preparation
            )
        read = partial(self.table, record.source) if record.source else None
        analysis = replace(opened, table=table, plan=plan, attached=attached, read_source=read)
        if record.for_visitors:
            return exposed(analysis, record.exposed_roles, neutral_ids=record.neutral_ids)
        return analysis

    def _record_path(self, id: str) -> Path:
        return self.folder(id) / "record.json"

    def _parse_record(self, file: IO[bytes]) -> Record:
        stored = msgspec.json.decode(file.read())
        if stored["format"] > FORMAT:
            raise InputError("This analysis was saved by a newer Alto. Upgrade Alto to open it.")
        if stored["format"] == 1:
            stored = from_format_1(stored, self.root)
        return msgspec.convert(stored, Record)

    def _replace(self, old: Record, record: Record) -> None:
        """Write a record, and then remove whatever only its old version referred to."""
        files = self.folder(old.id) / "files"
        if not all((files / path).exists() for path in record.upload_paths - old.upload_paths):
            raise InputError("A file was removed while that was being saved. Try again.")
        self._write(record, record.tables - old.tables)
        self.release(_uses(old) - _uses(record))
        for path in old.upload_paths - record.upload_paths:
            file = files / path
            with suppress(OSError):  # Its folder may hold the same bytes under another name.
                remove(file)
                if "/" in path:
                    file.parent.rmdir()

    def _write(self, record: Record, new_tables: set[str]) -> None:
        # Tables are written outside the lock, so an equal one may have been released meanwhile.
        if not all(self.table_path(key).exists() for key in new_tables):
            raise InputError("The analysis changed while that was being saved. Try again.")
        try:
            msgspec.json.decode(msgspec.json.encode(record), type=Record)
        except msgspec.ValidationError as error:
            raise InputError(f"A setting has the wrong type: {error}") from None
        damage.write_twice(self._record_path(record.id), msgspec.json.encode(record))

    def _open(self, table: str, results_key: str, encoded_plan: bytes) -> Analysis:
        plan = msgspec.json.decode(encoded_plan, type=Plan)
        return Analysis(
            with_columns(self.table(table), plan),
            plan,
            results=self.result_cache(results_key),
            deferred=True,
        )

    def _read_table(self, key: str) -> CountTable:
        table = damage.read(self.table_path(key), lambda file: unpack_table(read_mapped(file)))
        if table is None:
            raise self.lost_table(key)
        return table


def _parse_secret(file: IO[bytes]) -> str:
    if not re.fullmatch("[0-9a-f]{64}", text := file.read().decode().strip()):
        raise ValueError("It does not hold 64 hexadecimal digits.")
    return text


def _uses(record: Record) -> set[str]:
    return record.tables | record.tokens | set(filter(None, (record.shelf, *record.earlier)))
