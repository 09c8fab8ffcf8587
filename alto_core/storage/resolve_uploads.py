"""Read a draft's uploads, and decide which older files the new ones replace.

First, files that are named like a gamma or a beta are taken as models. Next, new files are read
together with the others. If they cannot be combined with them, but are a count table on their own,
they replace the old counts. Last, each metadata or taxonomy file gets its own result, and replaces
the one older file that it corrects.
"""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd

from ..analysis.file_names import named_apart, numbered_names
from ..analysis.plan import ReadOptions
from ..errors import AmbiguousInput, InputError, NoCounts
from ..models.imported.pairs import model_names
from ..readers.items import COMPANION_NAME
from ..readers.joins.add_file import is_new_version, with_companion
from ..readers.read import read_counts
from ..readers.sources import read_frame
from ..tables.metadata.parsing import MISSING
from ..tables.table import CountTable
from .draft_edits import counts_replaced, edited, saved_reading
from .record import Draft, Upload
from .store import Store

COMPANIONS = ("metadata", "taxonomy")
_FEW_COLUMNS = 20


@dataclass(frozen=True)
class _Attempt:
    """One attempt to read some files. `roles` and `names` are keyed by each upload's path."""

    outcome: CountTable | InputError
    roles: dict[str, str]
    names: dict[str, str]

    @property
    def table(self) -> CountTable | None:
        return self.outcome if isinstance(self.outcome, CountTable) else None

    def having(self, files: list[Upload], *roles: str) -> list[Upload]:
        return [file for file in files if self.roles.get(file.path) in roles]

    def blamed(self, files: list[Upload]) -> list[Upload]:
        name = getattr(self.outcome, "file", None)
        return [file for file in files if name and self.names.get(file.path) == name]


def resolve(
    _paths: list[Path], store: Store, id: str, draft: Draft
) -> tuple[Draft, CountTable | InputError]:
    """Return the draft with each file's role and result, and the outcome of reading its files."""
    return _Resolver(store, store.folder(id) / "files").resolve(_with_models(draft))


def given_roles(files: list[Upload]) -> dict[str, str]:
    """Return the roles that were set, keyed by the names under which the files are read."""
    names = numbered_names(file.name for file in files)
    return {name: file.role for name, file in zip(names, files, strict=True) if file.role}


def _with_models(draft: Draft) -> Draft:
    active = [file for file in draft.uploads if file.is_active]
    names = model_names([file.name for file in active])
    unset = [f for f in active if not f.role and f.name in names and not f.holds_counts]
    draft = edited(draft, [file for file in unset if file.is_new], role="model")
    new = [file for file in draft.model_files if file.is_new]
    for file in new:
        older = [f for f in draft.model_files if not f.is_new and f.name == file.name]
        draft = edited(draft, older, replaced_by=file.path)
    return edited(draft, new, is_new=False, is_faulty=False)


@dataclass(frozen=True)
class _Resolver:
    store: Store
    folder: Path

    def resolve(self, draft: Draft) -> tuple[Draft, CountTable | InputError]:
        faulty = [file for file in draft.table_files if file.is_faulty]
        draft = edited(draft, faulty, is_faulty=False, note="")
        draft, attempt = self._choose_counts(draft)
        if attempt.table is not None:
            draft = self._match_companions(draft, attempt, attempt.table)
            used = [file for file in draft.table_files if file.found != "unused"]
            if len(used) < len(attempt.names):
                attempt = self._read(used, draft.reading, draft.base)
        files = draft.table_files
        if isinstance(attempt.outcome, AmbiguousInput):
            if not any(file.holds_counts for file in files):
                draft = edited(draft, attempt.blamed(files) or files, found="counts")
        elif isinstance(error := attempt.outcome, InputError):
            blamed = attempt.blamed(files)
            note = str(error).removeprefix(f"{error.file}: ")
            return edited(draft, blamed, is_faulty=True, note=note), error
        return edited(draft, files, is_new=False), attempt.outcome

    def _choose_counts(self, draft: Draft) -> tuple[Draft, _Attempt]:
        files = draft.table_files
        old = [file for file in files if file.holds_counts]
        new = [file for file in files if file.is_new and file not in old]
        together = self._read(files, draft.reading, draft.base)
        unset = [file for file in new if file.role not in COMPANIONS]
        if not (old or draft.base):
            return draft, self._refuse_second_table(together, unset)
        if not unset or self._fit_in(together, old, unset):
            return draft, together
        alone = self._read(unset, saved_reading(unset))
        if successors := self._count_files(alone, unset, together.table):
            draft = counts_replaced(draft, successors)
            old = [file for file in draft.table_files if file.holds_counts]
            if draft.table_files == old and len(old) == len(unset):
                return draft, alone
        elif isinstance(alone.outcome, AmbiguousInput):
            # The user's answer is applied to the counts, so only the count file may raise a
            # question.
            pass
        elif alone.blamed(unset) and not together.blamed(unset):
            return draft, alone
        attempt = self._read(draft.table_files, draft.reading, draft.base)
        if len(old) == 1 and not attempt.having(old, "counts"):
            # Set the role explicitly. Otherwise the reader takes another file for the counts, or
            # cannot choose.
            draft = edited(draft, old, role="counts")
            attempt = self._read(draft.table_files, draft.reading)
        return draft, attempt

    def _fit_in(self, together: _Attempt, old: list[Upload], new: list[Upload]) -> bool:
        """Whether new files add samples, metadata or a taxonomy to the table that is there."""
        if (table := together.table) is None or together.having(old, *COMPANIONS):
            return False
        for file in together.having(new, *COMPANIONS):
            if file.role == "counts" or self._looks_like_counts(file, table):
                return False
            try:
                self._joined(table, file, together.roles[file.path])
            except InputError:
                return False
        return True

    def _count_files(
        self, alone: _Attempt, new: list[Upload], table: CountTable | None
    ) -> list[Upload]:
        """Return the new files that hold a count table, including tables that have an error."""
        if told := [file for file in new if file.role == "counts"]:
            return told
        if isinstance(alone.outcome, NoCounts):
            return []
        if isinstance(alone.outcome, AmbiguousInput):
            counts = alone.blamed(new) or new
        elif alone.table is None:
            counts = [file for file in alone.blamed(new) if self._looks_like_counts(file, table)]
        else:
            counts = alone.having(new, "counts")
        return [file for file in counts if not COMPANION_NAME.match(file.name)]

    def _refuse_second_table(self, together: _Attempt, new: list[Upload]) -> _Attempt:
        """Keep a count table that has an error from being accepted as metadata of another table."""
        for file in together.having(new, *COMPANIONS):
            if self._looks_like_counts(file, together.table):
                alone = self._read([file], ReadOptions())
                if alone.blamed([file]) and not isinstance(alone.outcome, AmbiguousInput):
                    return alone
        return together

    def _looks_like_counts(self, file: Upload, table: CountTable | None) -> bool:
        """Whether a file has both the table's samples and its features, or is whole numbers."""
        try:
            frame = read_frame(self.folder / file.path)
        except InputError:
            return False
        if table is not None:
            for ids in (table.samples, table.features):
                if 2 * ids.isin(frame.columns).sum() > max(len(ids), 2):
                    return True
        cells = frame.iloc[:1000, 1:1000]
        numbers = pd.to_numeric(pd.Series(cells.to_numpy().ravel()), errors="coerce")
        odd = (~((numbers >= 0) & (numbers % 1 == 0))).sum()
        is_whole = cells.shape[1] > 2 and odd <= max(1, 0.02 * cells.size)
        is_about = table is not None and _are_few_measurements(frame, file.name, table)
        return is_whole and not is_about and not COMPANION_NAME.search(file.name)

    def _match_companions(self, draft: Draft, attempt: _Attempt, table: CountTable) -> Draft:
        columns: dict[str, set[str]] = {}
        for file in draft.table_files:
            found, note = attempt.roles[file.path], ""
            if found in COMPANIONS:
                try:
                    joined = self._joined(table, file, found)
                    match = getattr(joined.reading, f"{found}_match")
                    total = match.matched + len(match.only_in_table)
                    noun = "samples" if found == "metadata" else "features"
                    note = f"Matches {match.matched:,} of {total:,} {noun}."
                    columns[file.path] = set(getattr(joined, found))
                except InputError as error:
                    found, note = "unused", str(error).replace(file.name, attempt.names[file.path])
            draft = edited(draft, [file], found=found, note=note)
        for file in draft.table_files:
            if file.is_new and file.found in COMPANIONS:
                older = [f for f in draft.table_files if not f.is_new and f.found == file.found]
                draft = edited(draft, _corrected(file, older, columns), replaced_by=file.path)
        return draft

    def _joined(self, table: CountTable, file: Upload, role: str) -> CountTable:
        """Return the table with only this file's columns joined to it."""
        bare = replace(table, metadata=None, taxonomy=None)
        return with_companion(bare, self.folder / file.path, role)

    def _read(self, files: list[Upload], options: ReadOptions, base: str | None = None) -> _Attempt:
        with named_apart([self.folder / file.path for file in files]) as paths:
            names = {file.path: path.name for file, path in zip(files, paths, strict=True)}
            try:
                if base:
                    table, held = _added_to(self.store.table(base), paths, given_roles(files))
                elif files:
                    table = read_counts(paths, **asdict(replace(options, roles=given_roles(files))))
                    held = _roles(table, list(names.values()))
                else:
                    raise InputError("Add a count table to begin.")
            except InputError as error:
                return _Attempt(error, {}, names)
        return _Attempt(table, {path: held[name] for path, name in names.items()}, names)


def _are_few_measurements(frame: pd.DataFrame, name: str, table: CountTable) -> bool:
    """Whether a few columns of whole numbers, such as scores, describe the table's samples.

    They do not if they cover under half of them, have the count file's name, or are its counts
    summed to a higher rank.
    """
    roles = table.reading.roles if table.reading else ()
    if frame.shape[1] > _FEW_COLUMNS + 1 or (name, "counts") in roles:
        return False
    if 2 * len(frame) < len(table.samples):
        return False
    cells = frame.iloc[:, 1:].astype(object)
    numbers = cells.mask(cells.isin(MISSING), "0").apply(pd.to_numeric, errors="coerce")
    depths = pd.Series(table.depths, table.samples).reindex(frame.iloc[:, 0]).to_numpy()
    is_summed = 2 * (numbers.sum(axis=1).to_numpy() == depths).sum() > len(frame)
    return bool((numbers >= 0).all(axis=None)) and not is_summed


def _added_to(
    table: CountTable, paths: list[Path], roles: dict[str, str]
) -> tuple[CountTable, dict[str, str]]:
    held = {}
    for path in paths:
        try:
            table = with_companion(table, path, roles.get(path.name, ""))
        except InputError as error:
            raise error.about(path.name) from None
        assert table.reading is not None
        held[path.name] = table.reading.roles[-1][1]
    return table, held


def _roles(table: CountTable, names: list[str]) -> dict[str, str]:
    """Each file's role. A matrix's barcodes are part of the counts, and so is their archive."""
    pairs = table.reading.roles if table.reading else ()
    counts = {name for name, role in pairs if role not in COMPANIONS}
    held = {name: "counts" if name in counts else role for name, role in pairs}
    unnamed = "other" if counts & set(names) else "counts"
    return {name: held.get(name, unnamed) for name in names}


def _corrected(new: Upload, older: list[Upload], columns: dict[str, set[str]]) -> list[Upload]:
    """Find the one older file that `new` is a version of, by its name or else by its columns."""

    def likeness(old: Upload) -> tuple[bool, float]:
        ours, theirs = columns[new.path], columns[old.path]
        return old.name == new.name, len(ours & theirs) / len(ours | theirs)

    versions = [
        old
        for old in older
        if old.name == new.name or is_new_version(columns[old.path], columns[new.path])
    ]
    return [max(versions, key=likeness)] if versions else []
