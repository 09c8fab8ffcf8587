"""A few rows and columns of a sheet, to show how it was read."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Line:
    """A row or column. `number` counts from 1; it is 0 for names that a matrix keeps apart."""

    number: int
    name: str
    role: str
    reason: str = ""


@dataclass(frozen=True)
class Preview:
    """The `cells` where some `rows` and `columns` cross, in a sheet of this `shape`.

    `row_names` and `column_names` are for searching: the first names of each side, shortened.
    """

    rows: tuple[Line, ...]
    columns: tuple[Line, ...]
    cells: tuple[tuple[str, ...], ...]
    shape: tuple[int, int]
    row_names: tuple[str, ...] = field(default=(), repr=False)
    column_names: tuple[str, ...] = field(default=(), repr=False)
