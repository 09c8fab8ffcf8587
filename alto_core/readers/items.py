"""The tables found in a set of files, and which of them is the counts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import pandas as pd

from ..errors import AmbiguousInput, InputError, NoCounts
from ..tables.ids import LINEAGE, pattern, share
from ..tables.lineage import rank_columns
from ..tables.metadata.frames import MISSING
from ..tables.numbers import LOOSE_NUMBER
from ..tables.wording import listed
from .block import Block, Request
from .formats.cells import Cells
from .layout.dialects import PLAIN, find_dialect, key
from .layout.header import Header, find_header
from .layout.long import long_columns
from .layout.orientation import feature_name_score
from .layout.records import to_frame
from .layout.sheet import read_sheet
from .vocabulary import FEATURE_ANNOTATION, FEATURE_ID, FEATURE_WORD, SAMPLE_METADATA

_COUNTS_NAME = pattern(r"(raw.?)?(counts?|otus?|asvs?|seqtab)(.?(table|tab|matrix|mat))?")
COMPANION_NAME = pattern(
    r"meta.?data|tax(onomy|a.?info|.?tab)|samples?(\b|_)|design|env|pheno|col.?data"
)


@dataclass(frozen=True, eq=False)
class Item:
    """A file, sheet or R object, which can be read as counts, as a frame of text, or as both.

    `strength` says how much it looks like counts: 3 for a format that holds only counts, 2 for
    whole numbers, 1 for other numbers and 0 for mostly text. `columns` is the number of columns
    that could be counts. `role` is set if the format gives it. `of` names the one item that this
    one describes, as a phyloseq object's sample data describes its counts. `cells` are its rows, if
    it is a sheet. `is_text` says that its counts are those of the words in documents.
    """

    name: str
    block: Callable[[Request], Block] | None = None
    frame: Callable[[], pd.DataFrame] | None = None
    strength: int = 0
    columns: int = 0
    role: str = ""
    of: str | None = None
    file: str = ""
    path: Path | None = None
    preview: Sequence[Sequence[str]] = ()
    cells: Cells | None = None
    is_text: bool = False


def from_cells(name: str, cells: Cells, kind: str, *, named: bool = False) -> Item:
    """An item for rows of text. `named` says that the first row is known to be the header."""
    header = Header(cells.head[0], 1, len(cells.head[0])) if named else find_header(cells.head)
    read = partial(_read, cells, kind, header if named else None)
    strength, columns = _count_likeness(header.names or [], cells.head[header.start :])
    preview = [row[:6] for row in cells.head[header.start - 1 :][:6]]
    frame = cache(partial(to_frame, cells))
    return Item(name, read, frame, strength, columns, preview=preview, cells=cells)


def pick(items: Sequence[Item]) -> list[Item]:
    """The item that holds the counts, or several that hold a sample each."""
    able = [item for item in items if item.block]
    if not able:
        raise NoCounts
    best = [item for item in able if item.strength]
    if not best:
        if len(able) > 1 == _files(able):
            raise _question(able)
        return [max(able, key=lambda item: item.columns)]
    if all(item.columns == 1 for item in best) and _files(best) == len(best):
        return best

    def prefer(test: Callable[[Item], object]) -> None:
        best[:] = list(filter(test, best)) or best

    prefer(lambda item: item.strength == 3)
    prefer(lambda item: item.columns > 2 and _names_features(item))
    # If several files look like count tables, do not prefer the widest: a second study's counts
    # would then be taken for metadata.
    are_all_counts = _files(best) > 1 and all(i.columns > 2 and _names_features(i) for i in best)
    prefer(lambda item: item.strength == 2 and item.columns > 2)
    widest = max(item.columns for item in best)
    prefer(lambda item: are_all_counts or 3 * item.columns > widest)
    prefer(lambda item: item.strength == 2)
    prefer(lambda item: not COMPANION_NAME.search(item.name or item.file))
    if _files(best) > 1:
        raise InputError(
            f"More than one file looks like the count table: {listed(i.file for i in best)}. "
            "Bring one, or put 'metadata' in the name of the other if that is what it holds."
        )
    prefer(lambda item: _COUNTS_NAME.fullmatch(item.name.split("$")[-1]))
    prefer(lambda item: "RNA$" in item.name)
    prefer(lambda item: "$" not in item.name)
    if len(best) > 1:
        raise _question(best)
    return best


def _files(items: list[Item]) -> int:
    return len({item.path for item in items})


def _names_features(item: Item) -> bool:
    """Whether the rows or the columns are named like features. True if there is no preview."""
    if not item.preview:
        return True
    sides = (list(item.preview[0][1:]), [row[0] for row in item.preview[1:] if row])
    is_marked = FEATURE_WORD.fullmatch(item.preview[0][0]) or long_columns(list(item.preview[0]))
    return bool(is_marked) or any(feature_name_score(pd.Index(side)) > 0 for side in sides)


def _question(items: list[Item]) -> AmbiguousInput:
    choices = {item.name: f"the table in {item.name}" for item in items}
    return AmbiguousInput("Which table holds the counts?", "part", choices, items[0].preview)


def _read(cells: Cells, kind: str, header: Header | None, request: Request) -> Block:
    block = read_sheet(cells, header if request.header is None else None, request)
    return replace(block, format=kind) if block.format == PLAIN.name else block


def _count_likeness(names: list[str], rows: list[list[str]]) -> tuple[int, int]:
    """An item's strength and number of count columns, from its first rows."""
    dialect = find_dialect(names)
    rows = [row for row in rows if any(row) and not row[0].startswith("#")][:20]
    if dialect.refusal:
        return 0, 0
    if long_columns(names):
        return 2, 100
    numeric, text, whole = [], 0, True
    for j, name in enumerate(names[:500]):
        cells = [row[j] for row in rows if j < len(row) and row[j] not in MISSING]
        numbers = [cell for cell in cells if LOOSE_NUMBER.fullmatch(cell)]
        is_annotation = (
            key(name) in dialect.marks
            or FEATURE_ANNOTATION.fullmatch(name)
            or FEATURE_ID.fullmatch(name)
        )
        if j == 0 or (not re.fullmatch(dialect.counts, name) if dialect.counts else is_annotation):
            continue
        if 2 * len(numbers) >= max(len(cells), 1) and not SAMPLE_METADATA.fullmatch(name):
            numeric.append(name)
            whole &= not any(re.search(r"^-|\.\d*[1-9]|^0,|%", cell) for cell in numbers)
        elif cells and not rank_columns([name]) and share(cells, LINEAGE) < 0.5:
            text += 1
    # A long list with IDs, one column of names and one of numbers is taken for one sample's counts.
    # A short one is taken for metadata.
    is_one_sample = len(numeric) == 1 == text and len(rows) > 19
    is_one_sample = is_one_sample and "sample" not in "".join(names[:1]).lower()
    if dialect is PLAIN and len(numeric) <= text and not is_one_sample:
        return 0, len(numeric)
    strength = (2 if whole else 1) if numeric else 0
    # STAR's three columns count the same sample in three ways.
    is_star = bool(rows) and names[0] == "N_unmapped"
    return strength, 1 if is_star else len(numeric)
