"""A layout: what each row and column of a sheet is, and why. The user's corrections edit it."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError
from ...tables.wording import listed, quoted
from ..block import Request

_POSITION = re.compile(r"(row|column):([1-9]\d{0,8})")
_NOTED_AS = {
    "metadata": " as metadata",
    "taxonomy": " as the features' annotation",
    "total": " as totals",
}
CHOSEN = "your choice"
# The reason for a line that holds no numbers, which a note need not give.
WORDS = "text"


class Mark(NamedTuple):
    """The role of a row or column, and the reason for it.

    `role` is counts, metadata, taxonomy, total, ignored, names or doubtful. `is_noted` says whether
    the table's notes mention it.
    """

    role: str
    reason: str
    is_noted: bool = True


# Some rows or columns, as a mask or a list of positions, and the mark to give them.
Finding = tuple[Any, Mark]


@dataclass(frozen=True)
class Lines:
    """All the rows of a sheet, or all its columns. Those with no mark are counts."""

    noun: str
    names: np.ndarray = field(compare=False, repr=False)
    marks: Mapping[int, Mark] = field(default_factory=dict)
    is_named: bool = True

    @cached_property
    def counts(self) -> np.ndarray:
        mask = np.ones(len(self.names), bool)
        mask[[i for i, mark in self.marks.items() if mark.role != "counts"]] = False
        return mask

    @cached_property
    def ids(self) -> pd.Index | None:
        """The names of the lines that are counts."""
        return pd.Index(self.names[self.counts], dtype=str) if self.is_named else None

    def having(self, *roles: str) -> list[int]:
        return sorted(i for i, mark in self.marks.items() if mark.role in roles)

    def marked(self, findings: Iterable[Finding]) -> "Lines":
        """A copy with these findings added. A line that already has a mark keeps it."""
        marks, places = dict(self.marks), np.arange(len(self.names))
        for where, mark in findings:
            for i in places[where].tolist():
                marks.setdefault(i, mark)
        return replace(self, marks=marks) if len(marks) > len(self.marks) else self

    def title(self, i: int) -> str:
        return self.names[i] or f"{self.noun.title()} {i + 1}"

    def notes(self) -> list[str]:
        """A sentence for each reason for setting lines aside."""
        groups: dict[Mark, list[str]] = {}
        for i, mark in sorted(self.marks.items()):
            if mark.is_noted and mark.role != "counts":
                groups.setdefault(mark, []).append(self.title(i))
        return [
            f"Set aside the {self.noun}{'s' if len(names) > 1 else ''} {listed(names)}"
            f"{_NOTED_AS.get(mark.role, '')}"
            + ("." if mark.reason == WORDS else f": {mark.reason}.")
            for mark, names in groups.items()
        ]


@dataclass(frozen=True)
class Layout:
    """`header` is a row's number, from 1, or 0 for none. `samples_in` is None if unknown."""

    rows: Lines
    columns: Lines
    format: str
    samples_in: str | None = None
    can_flip: bool = False
    header: int = 0
    id_columns: tuple[int, ...] = ()
    part: str | None = None
    parts: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def address(self, lines: Lines, i: int) -> str:
        """How a correction names a line: by its name if no other has it, or else by position."""
        name = lines.names[i]
        copies = (self.rows.names == name).sum() + (self.columns.names == name).sum()
        is_plain = name and copies == 1 and not _POSITION.fullmatch(name)
        return name if is_plain else f"{lines.noun}:{i + 1}"


def correct(layout: Layout, request: Request, others: Collection[str] = ()) -> Layout:
    """The layout with the roles that the user gave.

    An address that matches no line is an error, unless it is in `others`: the names of the
    annotations that a format stores outside its matrix.
    """
    wanted = dict.fromkeys(request.ignore, "ignored")
    wanted |= dict.fromkeys(request.as_metadata, "metadata")
    wanted |= dict.fromkeys(request.as_features, "counts")
    sides = {"rows": layout.rows, "columns": layout.columns}
    marks = {side: dict(lines.marks) for side, lines in sides.items()}
    # A position is more exact than a name, so it is applied later.
    for address in sorted(wanted, key=lambda address: bool(_POSITION.fullmatch(address))):
        found = [(side, i) for side, lines in sides.items() for i in _find(lines, address)]
        if not found and address not in others:
            raise InputError(f"There is no row or column called {quoted(address)}.")
        for side, i in found:
            role = wanted[address]
            if marks[side].get(i, Mark("", "")).role == "names":
                continue
            is_taxonomy = role == "metadata" and side == layout.samples_in
            marks[side][i] = Mark("taxonomy" if is_taxonomy else role, CHOSEN)
    rows, columns = (replace(lines, marks=marks[side]) for side, lines in sides.items())
    return replace(layout, rows=rows, columns=columns) if wanted else layout


def _find(lines: Lines, address: str) -> list[int]:
    if position := _POSITION.fullmatch(address):
        is_here = position[1] == lines.noun and int(position[2]) <= len(lines.names)
        return [int(position[2]) - 1] if is_here else []
    return np.flatnonzero(lines.names == address).tolist() if address else []
