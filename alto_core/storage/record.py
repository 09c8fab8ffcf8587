"""What the store knows about one analysis."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from ..analysis.plan import Plan, ReadOptions

FORMAT = 2
ROLES = ("counts", "metadata", "taxonomy", "model", "ignored")


@dataclass(frozen=True)
class Upload:
    """A file at `path` in the analysis's `files` folder. Its bytes never change.

    `role` is one of ROLES if it was set. `found` is the role that the last reading gave it, or
    "unused" if it added nothing. `note` is the result of that reading, or why it failed.

    `is_new` is True until the file has been read as part of a table. `replaced_by` is the path of
    the file that replaced it, and `reading` keeps the corrections of a replaced count table.
    """

    path: str
    role: str = ""
    found: str = ""
    note: str = ""
    is_new: bool = True
    is_faulty: bool = False
    replaced_by: str = ""
    reading: ReadOptions | None = None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_active(self) -> bool:
        return self.role != "ignored" and not self.replaced_by

    @property
    def holds_counts(self) -> bool:
        return self.is_active and self.found == "counts" and self.role in ("", "counts")


@dataclass(frozen=True)
class Draft:
    """What the set-up screen is working on. It changes the analysis only when the user runs it.

    `uploads` are in the order of their arrival. `base` is a stored table that has no uploaded file
    (an example, or one from a .alto file), to which uploads add metadata. It is moved to
    `replaced_base` while an upload supplies the counts. `source` is the table as read, or None if
    it has not been read yet.

    `changes` holds the fields of the plan that a stopped run had asked for, and `typed` holds the
    form's changed fields as they were at `typed_at`. `revision` changes with every edit except
    typing, so that Run can say which draft it showed. `auto_name` is the name that the files
    suggested, once any of them could be read.
    """

    uploads: tuple[Upload, ...] = ()
    reading: ReadOptions = field(default_factory=ReadOptions)
    base: str | None = None
    replaced_base: str | None = None
    source: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    typed: dict[str, Any] = field(default_factory=dict)
    typed_at: float = 0.0
    revision: str = ""
    auto_name: str = ""

    @property
    def table_files(self) -> list[Upload]:
        """The uploads that the table is read from."""
        return [file for file in self.uploads if file.is_active and file.role != "model"]

    @property
    def model_files(self) -> list[Upload]:
        return [file for file in self.uploads if file.is_active and file.role == "model"]

    @property
    def count_inputs(self) -> tuple[Any, ...]:
        """Where the counts come from. One file may hold several studies, as its parts."""
        paths = {file.path for file in self.uploads if file.holds_counts}
        return paths, self.base, self.reading.part

    def same_table(self, other: "Draft") -> bool:
        """Whether both read the same files in the same way."""

        def inputs(draft: Draft) -> tuple[Any, ...]:
            roles = {file.path: file.role or file.found for file in draft.table_files}
            return roles, draft.reading, draft.base

        return inputs(self) == inputs(other)


@dataclass(frozen=True)
class Run:
    """The fields of a `Record` that a run sets."""

    plan: Plan
    inputs: Draft
    source: str | None
    table: str | None
    shelf: str | None
    shape: tuple[int, int] | None


@dataclass(frozen=True)
class Record:
    """One analysis in the store. Its field names are the keys of record.json.

    Once it has run, `source` and `table` name stored tables, and `shelf` is the key of its
    `ResultCache`. `earlier` holds the cache keys of its earlier runs, so that going back to their
    settings refits nothing.

    `inputs` is the draft as it was run. `previous` is the finished run that Cancel goes back to.
    `origin` is the id of the analysis that this one is a changed copy of. `attached` names a stored
    table for each role.

    `share` is the token of the read-only link, and `lab_share` the one that colleagues use. Their
    visitors get the attached tables that are also in `exposed`, and neutral IDs if `neutral_ids`.
    They are `shown` an earlier run until the current one has all that they had. `for_visitors`
    marks the unsaved record that `sharing.as_visited` makes for them.

    `originals` lists, as `<shelf>/<task>`, the models that came from a file or an earlier solver.
    A fit might give other topics, so they are never fitted again.
    """

    id: str
    owner: str
    updated: float
    plan: Plan = field(default_factory=Plan)
    draft: Draft = field(default_factory=Draft)
    inputs: Draft = field(default_factory=Draft)
    source: str | None = None
    table: str | None = None
    shelf: str | None = None
    shape: tuple[int, int] | None = None
    previous: Run | None = None
    origin: str | None = None
    attached: dict[str, str] = field(default_factory=dict)
    earlier: tuple[str, ...] = ()
    share: str | None = None
    lab_share: str | None = None
    exposed: dict[str, str] = field(default_factory=dict)
    neutral_ids: bool = False
    shown: Run | None = None
    for_visitors: bool = False
    originals: tuple[str, ...] = ()
    format: int = FORMAT

    @property
    def has_run(self) -> bool:
        """Whether a run was ever started. Until then the record is only a draft."""
        return self.shelf is not None

    @property
    def run(self) -> Run:
        return Run(**{field.name: getattr(self, field.name) for field in fields(Run)})

    def with_run(self, run: Run) -> "Record":
        return replace(self, **{field.name: getattr(run, field.name) for field in fields(Run)})

    @property
    def fits(self) -> tuple[Any, ...]:
        """All that decides which slow results the analysis needs."""
        return self.table, self.shelf, self.plan.ks, self.plan.subject, self.plan.types

    @property
    def is_shared(self) -> bool:
        return bool(self.share or self.lab_share)

    @property
    def exposed_roles(self) -> list[str]:
        return [role for role, key in self.attached.items() if self.exposed.get(role) == key]

    def succeeding(self, old: "Record") -> "Record":
        """This record as the next version of `old`, with visitors kept on the run that they had."""
        if not (self.is_shared and old.has_run):
            return replace(self, shown=None)
        shown = self.shown or replace(old.run, inputs=Draft())
        return replace(self, shown=None if self.with_run(shown).fits == self.fits else shown)

    @property
    def drafts(self) -> list[Draft]:
        """Every draft of this record that can refer to uploads."""
        return [self.draft, self.inputs, *([self.previous.inputs] if self.previous else [])]

    @property
    def tokens(self) -> set[str]:
        return set(filter(None, (self.share, self.lab_share)))

    @property
    def tables(self) -> set[str]:
        """The keys of the stored tables that it refers to."""
        keys = [self.source, self.table, self.previous.table if self.previous else None]
        keys += [self.shown.source, self.shown.table] if self.shown else []
        keys += [key for d in self.drafts for key in (d.base, d.replaced_base, d.source)]
        return {*filter(None, keys), *self.attached.values()}

    @property
    def upload_paths(self) -> set[str]:
        return {file.path for draft in self.drafts for file in draft.uploads}
