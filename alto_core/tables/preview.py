"""A few rows and columns of a sheet, to show how it was read."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True)
class Line:
    """A row or column of a preview.

    `number` counts from 1. It is 0 for a line of names that the format stores outside the matrix.
    """

    number: int
    name: str
    role: str
    reason: str = ""


@dataclass(frozen=True)
class Preview:
    """The `cells` where some `rows` and `columns` cross, in a sheet of this `shape`.

    `row_names` and `column_names` are for searching, and may stop short on a very large sheet. A
    name that was shortened ends in "…". `row_roles` and `column_roles` map the number of each line
    that is not counts to its role.
    """

    rows: tuple[Line, ...]
    columns: tuple[Line, ...]
    cells: tuple[tuple[str, ...], ...]
    shape: tuple[int, int]
    row_names: tuple[str, ...] = field(default=(), repr=False)
    column_names: tuple[str, ...] = field(default=(), repr=False)
    row_roles: dict[int, str] = field(default_factory=dict, repr=False)
    column_roles: dict[int, str] = field(default_factory=dict, repr=False)

    @cached_property
    def addresses(self) -> dict[str, list[str]]:
        """For "row" and "column", the address by which a user's correction refers to each line.

        The address is the line's name if that is complete and known to be unique. Otherwise it is a
        position, such as "row:3".
        """
        copies = Counter(self.row_names + self.column_names)
        has_all = (len(self.row_names), len(self.column_names)) == self.shape

        def is_plain(name: str) -> bool:
            is_odd = not name or name.endswith("…") or name.startswith(("row:", "column:"))
            return has_all and copies[name] == 1 and not is_odd

        return {
            noun: [name if is_plain(name) else f"{noun}:{n}" for n, name in enumerate(names, 1)]
            for noun, names in (("row", self.row_names), ("column", self.column_names))
        }

    def address(self, noun: str, number: int) -> str:
        known = self.addresses[noun]
        return known[number - 1] if number <= len(known) else f"{noun}:{number}"
