"""Where a table starts, and whether its first row holds names."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from ...errors import AmbiguousInput, InputError
from ...tables import limits
from ...tables.ids import stem
from ...tables.numbers import LOOSE_NUMBER
from ..vocabulary import is_id_name

# A `header` option that means the first row of the table, wherever the titles end.
FIRST_ROW = -1


@dataclass(frozen=True)
class Header:
    """`names` has one entry a column, or is None; the data start at row `start`.

    `above` holds the rows before the table.
    """

    names: list[str] | None
    start: int
    width: int
    above: tuple[list[str], ...] = ()


def find_header(head: list[list[str]]) -> Header:
    """The first row past any titles and comments, taken as the names."""
    used = {i: filled_width(row) for i, row in enumerate(head) if any(row)}
    if not used:
        raise InputError("The file is empty.")
    data = [i for i in used if not head[i][0].startswith("#")] or list(used)
    filled = Counter(sum(map(bool, head[i])) for i in data[len(data) // 2 :]).most_common(1)[0][0]
    usual = Counter(used[i] for i in data[len(data) // 2 :]).most_common(1)[0][0]

    def is_wide(i: int) -> bool:
        count = sum(map(bool, head[i]))
        if usual <= 2:
            return used[i] >= usual
        return count > 1 and (count >= filled - 1 or count > 0.6 * filled) and used[i] >= usual - 1

    wide = [i for i in used if is_wide(i)] or list(used)
    first = next((i for i in wide if not head[i][0].startswith("#")), wide[0])
    # The header may itself be a comment, such as "#OTU ID". It is then as wide as the table.
    marked = [i for i in wide if i < first and not head[i][0].startswith(("#q2:", "#sk:"))]
    marked = [i for i in marked if used[i] >= used[first]]
    named = [i for i in marked if is_id_name(head[i][0].lstrip("# "))]
    if named or (marked and any(map(LOOSE_NUMBER.fullmatch, head[first][1:]))):
        first = (named or marked)[-1]
    return _header_at(head, first)


def _header_at(head: list[list[str]], first: int) -> Header:
    names = head[first][: filled_width(head[first])]
    below = [row for row in head[first + 1 :] if any(row) and not row[0].startswith("#")]
    fields = Counter(map(len, below)).most_common(1)[0][0] if below else 0
    if fields == len(head[first]) + 1 and any(len(row) == fields and row[-1] for row in below):
        names = ["", *names]
    width = max(len(names), min(len(head[first]), max(map(filled_width, below), default=0)))
    limits.check_shape((width,))
    return Header(names + [""] * (width - len(names)), first + 1, width, tuple(head[:first]))


def choose_header(head: list[list[str]], known: frozenset[str], number: int | None) -> Header:
    """The header of a count table: the row with this `number`, none for 0, or else a guess."""
    if number is not None and number > 0:
        if number > len(head) or not any(head[number - 1]):
            raise InputError(
                f"Row {number} cannot be the header. Choose a filled row near the top."
            )
        return _header_at(head, number - 1)
    header = find_header(head)
    if number == FIRST_ROW or (number is None and _is_header(head, header, known)):
        return header
    return Header(
        None, header.start - 1, max(map(filled_width, head[header.start - 1 :])), header.above
    )


def too_long(line: int, cells: int, width: int) -> InputError:
    return InputError(
        f"Line {line:,} has {cells:,} cells, but the header has {width:,}. Remove the extra cells, "
        "or put quotes around any text that holds the separator."
    )


def filled_width(row: list[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1]), 0)


def _is_header(head: list[list[str]], header: Header, known: frozenset[str]) -> bool:
    first, below = header.names or [], [row for row in head[header.start :] if any(row)]

    def is_numeric(j: int) -> bool:
        cells = [row[j] for row in below[:20] if j < len(row) and row[j]]
        return 2 * sum(bool(LOOSE_NUMBER.fullmatch(cell)) for cell in cells) >= max(len(cells), 1)

    def are_names(row: list[str]) -> bool:
        cells = [row[j] for j in numeric if j < len(row) and row[j]]
        words = {cell for cell in cells if not LOOSE_NUMBER.fullmatch(cell)}
        return len(words) > max(0.8 * len(numeric), 2)

    numeric = [j for j in range(min(len(first), 300)) if is_numeric(j)]
    choices = {header.start: f"row {header.start} names the columns"}
    # The first row may hold each sample's group or age, with the names in a later row.
    later_header = next(
        (i for i, row in enumerate(head[header.start :][:8]) if are_names(row)), None
    )
    if later_header is not None and not are_names(first):
        number = header.start + later_header + 1
        choices[number] = f"row {number} names the columns"
    elif (answer := _holds_names(first, below, numeric, known)) is not None:
        return answer
    else:
        choices[0] = "no row names the columns"
    preview = [row[:6] for row in [first, *below[:5]]]
    raise AmbiguousInput("Which row is the header?", "header", choices, preview)


def _holds_names(
    first: list[str], below: list[list[str]], numeric: list[int], known: frozenset[str]
) -> bool | None:
    """Whether the cells above the `numeric` columns are their names, or None if that is unclear."""
    above = [first[j] for j in numeric if first[j]]
    words = [cell for cell in above if not LOOSE_NUMBER.fullmatch(cell)]
    if len(words) == len(above) or len(words) > 1 or is_id_name(first[0]):
        return True
    # Percentages above plain numbers are names, since samples may be named after concentrations.
    are_shares = "%" in "".join(above) and not any("%" in row[-1] for row in below)
    steps = [int(b) - int(a) for a, b in pairwise(above)] if "".join(above).isdecimal() else []
    are_serial = len(steps) > 1 and (set(steps) == {1} or (len(steps) > 6 and min(steps) > 0))
    is_peer = numeric[0] > 0 and stem(first[0]) in {stem(row[0]) for row in below}
    evidence = (
        (are_shares or (words and numeric[0] > 0 and len(above) < 4), True),
        (len(set(above)) < len(above) or len(above) == 1, False),
        (words or 2 * sum(cell in known for cell in above) > len(above), True),
        (first[0] in known or is_peer, False),
        (are_serial or (steps and any(re.match(r"0\d", cell) for cell in above)), True),
        ("0" in above or numeric[0] == 0, False),
    )
    return next((answer for holds, answer in evidence if holds), None)
