"""What the store knows about one analysis."""

from dataclasses import dataclass, field

from ..plan import Plan, ReadOptions

FORMAT = 2


@dataclass(frozen=True)
class Draft:
    """What the set-up screen is working on. It touches the analysis only when the user runs it.

    `files` are uploads, oldest first. Of those, `fresh` have not been read yet, `companions` held
    metadata or taxonomy, and `faulty` were named by the last error. `replaced` gave way to the
    latest upload. `base` is a stored table with no file behind it (an example, or one from a .alto
    file), to which uploads add metadata. `source` is the table as last read.
    """

    files: tuple[str, ...] = ()
    fresh: tuple[str, ...] = ()
    companions: tuple[str, ...] = ()
    faulty: tuple[str, ...] = ()
    replaced: tuple[str, ...] = ()
    reading: ReadOptions = field(default_factory=ReadOptions)
    base: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class Record:
    """`source` and `table` name stored tables, and `shelf` a folder of results, once it has run.

    `earlier` holds the shelves of its earlier runs, so that going back to those refits nothing.
    `attached` names a stored table for each role, and `share` is the token of its read-only link.
    """

    id: str
    owner: str
    updated: float
    plan: Plan = field(default_factory=Plan)
    draft: Draft = field(default_factory=Draft)
    source: str | None = None
    table: str | None = None
    shelf: str | None = None
    shape: tuple[int, int] | None = None
    attached: dict[str, str] = field(default_factory=dict)
    earlier: tuple[str, ...] = ()
    share: str | None = None
    format: int = FORMAT
