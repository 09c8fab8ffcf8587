"""Where a table starts, and whether its first row holds names."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from ...errors import AmbiguousInput, InputError
from .. import limits
from ..ids import stem
from ..numbers import LOOSE_NUMBER
from .vocabulary import is_id_name

HEADER_PARTS = {"header": "names of columns", "no-header": "counts"}


@dataclass(frozen=True)
class Header:
    """`names` has one entry a column, or is None; the data start at row `start`."""

    names: list[str] | None
    start: int
    width: int
    skipped: tuple[str, ...] = ()


def find_header(head: list[list[str]]) -> Header:
    """The first row past any titles and comments, taken as the names."""
    used = {i: reach(row) for i, row in enumerate(head) if any(row)}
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
    # Of the comments above, the one that names the columns is as wide as the table.
    marked = [i for i in wide if i < first and not head[i][0].startswith(("#q2:", "#sk:"))]
    marked = [i for i in marked if used[i] >= used[first]]
    named = [i for i in marked if is_id_name(head[i][0].lstrip("# "))]
    if named or (marked and any(map(LOOSE_NUMBER.fullmatch, head[first][1:]))):
        first = (named or marked)[-1]
    names = head[first][: used[first]]
    below = [head[i] for i in used if i > first and not head[i][0].startswith("#")]
    fields = Counter(map(len, below)).most_common(1)[0][0] if below else 0
    if fields == len(head[first]) + 1 and any(len(row) == fields and row[-1] for row in below):
        names = ["", *names]
    width = max(len(names), min(len(head[first]), max(map(reach, below), default=0)))
    limits.check_shape((width,))
    skipped = tuple(" ".join(filter(None, head[i])) for i in used if i < first)
    return Header(names + [""] * (width - len(names)), first + 1, width, skipped)


def count_header(head: list[list[str]], known: frozenset[str], answer: str | None) -> Header:
    """The header of a count table, which may have none, or one made of numbers."""
    header = find_header(head)
    first, below = header.names or [], [row for row in head[header.start :] if any(row)]
    if answer == "header" or (answer is None and _holds_names(first, below, known)):
        return header
    width = max(map(reach, head[header.start - 1 :]))
    return Header(None, header.start - 1, width, header.skipped)


def too_long(line: int, cells: int, width: int) -> InputError:
    return InputError(
        f"Line {line:,} has {cells:,} cells, but the header has {width:,}. Remove the extra cells, "
        "or put quotes around any text that holds the separator."
    )


def reach(row: list[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1]), 0)


def _holds_names(first: list[str], below: list[list[str]], known: frozenset[str]) -> bool:
    def is_numeric(j: int) -> bool:
        cells = [row[j] for row in below[:12] if j < len(row) and row[j]]
        return 2 * sum(bool(LOOSE_NUMBER.fullmatch(cell)) for cell in cells) >= max(len(cells), 1)

    numeric = [j for j in range(min(len(first), 300)) if is_numeric(j)]
    above = [first[j] for j in numeric if first[j]]
    if not above or not any(map(LOOSE_NUMBER.fullmatch, above)):
        return True
    # Samples may be named after concentrations.
    if "%" in "".join(above) and not any("%" in row[-1] for row in below):
        return True
    words = [cell for cell in above if not LOOSE_NUMBER.fullmatch(cell)]
    if is_id_name(first[0]) or len(words) > 1 or (words and not is_numeric(0) and len(above) < 4):
        return True
    stems = {stem(row[0]) for row in below}
    if len(set(above)) < len(above) or len(above) == 1:
        return False
    if sum(cell in known for cell in above) > len(above) / 2 or words:
        return True
    if first[0] in known or (numeric[0] > 0 and stem(first[0]) in stems):
        return False
    if all(cell.isdecimal() for cell in above):
        steps = [int(b) - int(a) for a, b in pairwise(above)]
        counting = len(steps) > 1 and (set(steps) == {1} or (len(steps) > 6 and min(steps) > 0))
        if counting or any(re.match(r"0\d", cell) for cell in above):
            return True
    if "0" in above or numeric[0] == 0:
        return False
    raise AmbiguousInput(
        "Does the first row hold the names of the columns, or counts?",
        "part",
        HEADER_PARTS,
        [row[:6] for row in [first, *below[:5]]],
    )
