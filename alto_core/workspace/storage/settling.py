"""Which of a draft's files make up its table, when new ones are dropped on old ones."""

import re
from contextlib import suppress
from dataclasses import asdict, replace
from functools import reduce
from pathlib import Path

from ...errors import AmbiguousInput, InputError, ReaderDied
from ...tables.annotations.join import with_metadata, with_taxonomy
from ...tables.formats.sources import read_frame
from ...tables.read import read_counts
from ...tables.table import CountTable
from ...tables.wording import listed
from ..plan import ReadOptions
from .record import Draft
from .store import Store

COMPANIONS = ("metadata", "taxonomy")


def settle(store: Store, folder: Path, draft: Draft) -> tuple[Draft, CountTable | InputError]:
    """The files to keep, and what they read as.

    New files add to the old ones where they can. Otherwise they take the place of those that they
    correct: a table's successor replaces it, and so does a new version of its metadata.
    """

    def attempt(candidate: Draft) -> CountTable | InputError:
        if not (paths := [folder / name for name in candidate.files]) and not candidate.base:
            return InputError("Add a count table to begin.")
        try:
            return store.read_uploads(_read, paths, store, candidate)
        except ReaderDied:
            raise  # A second try without some file might work by luck, and cost the user that file.
        except InputError as error:
            return error

    older = [name for name in draft.files if name not in draft.fresh]
    together = attempt(draft)
    if not draft.fresh or isinstance(together, AmbiguousInput) or not (older or draft.base):
        return draft, together
    if isinstance(together, CountTable) and _all_belong(together, draft):
        outdated = [n for n in older if _is_outdated(store, folder / n, together, draft.fresh)]
        kept = reduce(without, outdated, draft)
        return kept, attempt(kept) if outdated else together
    companions = [name for name in older if name in draft.companions]
    tables = [name for name in older if name not in companions]
    options = [*([name] for name in (*draft.faulty, *companions)), tables, older]
    for names in options:
        keeps_base = names is not tables and names is not older
        candidate = reduce(without, names, draft if keeps_base else replace(draft, base=None))
        outcome = attempt(candidate)
        if isinstance(outcome, AmbiguousInput) and names is older:
            return candidate, outcome
        if isinstance(outcome, CountTable) and _all_belong(outcome, candidate):
            return candidate, outcome
    return draft, together


def _all_belong(table: CountTable, draft: Draft) -> bool:
    """Whether each file has a believable part in a reading."""
    for name in draft.files:
        role = role_of(table, name)
        if role in COMPANIONS:
            # Beside its successor, a table that was refused might pass for metadata.
            match = getattr(table.reading, f"{role}_match")
            if name in draft.faulty or (match is not None and not match.matched):
                return False
        elif role == "counts" and name in draft.companions:
            return False
    return True


def _is_outdated(store: Store, path: Path, table: CountTable, fresh: tuple[str, ...]) -> bool:
    """Whether a fresh file is a new version of this older one."""
    if (role := role_of(table, path.name)) not in COMPANIONS:
        return False
    rivals = [path.with_name(other) for other in fresh if role_of(table, other) == role]
    if role == "taxonomy" or not rivals or table.metadata is None:
        return bool(rivals)
    old, *new = store.read_uploads(_columns, [path, *rivals])
    return any(_is_new_version(old & set(table.metadata), columns) for columns in new)


def _columns(paths: list[Path]) -> list[set[str]]:
    return [set(read_frame(path)) for path in paths]


def _is_new_version(old_columns: set[str], new_columns: set[str]) -> bool:
    """A file with most of the old columns replaces them all. One with fewer corrects or adds."""
    return 2 * len(old_columns & new_columns) > len(old_columns)


def role_of(table: CountTable, name: str) -> str:
    roles = [role for file, role in (table.reading.roles if table.reading else ()) if file == name]
    return "counts" if "counts" in roles else next(iter(roles), "")


def names_file(error: InputError, name: str) -> bool:
    return re.search(rf"(?<![\w.-]){re.escape(name)}(?!\w|\.\w)", str(error)) is not None


def _read(paths: list[Path], store: Store, draft: Draft) -> CountTable:
    if draft.base is not None:
        return reduce(with_companion, paths, store.table(draft.base))
    return read_counts(paths, **asdict(draft.reading))


def with_companion(table: CountTable, path: Path) -> CountTable:
    """Join a metadata or taxonomy file. Metadata adds to what is there, unless it replaces it."""
    try:
        joined = with_metadata(table, path)
    except InputError as error:
        with suppress(InputError):
            return with_taxonomy(table, path)
        raise error
    old, new = table.metadata, joined.metadata
    if old is None or new is None:
        return joined
    others = old.drop(columns=new.columns, errors="ignore")
    if _is_new_version(set(old), set(new)):
        note = f"The new metadata replaces the old, which also had {listed(others.columns)}."
        return replace(joined, notes=(*joined.notes, note)) if others.shape[1] else joined
    assert joined.reading is not None
    roles = (*(table.reading.roles if table.reading else ()), (path.name, "metadata"))
    return replace(joined, metadata=new.join(others), reading=replace(joined.reading, roles=roles))


def without(draft: Draft, name: str) -> Draft:
    # Answers about one count file must not be applied to the next.
    same_counts = name not in draft.files or name in draft.companions
    return replace(
        draft,
        files=tuple(other for other in draft.files if other != name),
        faulty=tuple(other for other in draft.faulty if other != name),
        companions=tuple(other for other in draft.companions if other != name),
        replaced=(),
        reading=draft.reading if same_counts else ReadOptions(),
        source=None,
    )
