"""Files of running text: one document, or a delimited table with documents in its cells.

A document may hold any separator, quote or line break, so these files are not split line by line.
"""

import csv
import io
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...tables import limits
from .cells import HEAD_ROWS
from .text import find_encoding

# The way in which a file is split. Tab-separated files are often written with no quoting at all.
# "\x1f" occurs in no text, and stands for a file of one column.
_DIALECTS: list[dict[str, Any]] = [
    {"delimiter": "\t"},
    {"delimiter": "\t", "quoting": csv.QUOTE_NONE},
    *({"delimiter": separator, "skipinitialspace": True} for separator in ",;|"),
]
_ONE_COLUMN: list[dict[str, Any]] = [
    {"delimiter": "\x1f"},
    {"delimiter": "\x1f", "quoting": csv.QUOTE_NONE},
]
_START_CHARS = 2**18


def read_prose(path: Path, most: int = -1) -> str:
    """The file's text, or its first `most` characters."""
    if most < 0:
        limits.check_bytes(path.stat().st_size, limits.MAX_DOCUMENT_BYTES, "The text")
    with path.open(encoding=find_encoding(path)) as stream:
        return stream.read(most).removeprefix("\ufeff").replace("\0", "")


def first_rows(path: Path) -> list[list[str]]:
    text = read_prose(path, _START_CHARS)
    with suppress(InputError):
        if len(text) < _START_CHARS // 2:
            return [[cell.strip() for cell in row] for row in all_rows(path)[0][:HEAD_ROWS]]
    return _start(text, _dialects(text)[0])


def all_rows(path: Path) -> tuple[list[list[str]], str]:
    """The rows and their separator. A quote that is never closed is an error."""
    text = read_prose(path)
    dialects = _dialects(text[:_START_CHARS])
    separator, line = dialects[0]["delimiter"], 0
    for dialect in (one for one in dialects if one["delimiter"] == separator):
        rows, reader, line = [], csv.reader(io.StringIO(text), strict=True, **dialect), 0
        with suppress(csv.Error):
            for row in reader:
                rows.append(row)
                line = reader.line_num
            return rows, separator
    raise InputError(
        f"The row that starts on line {line + 1:,} has a stray quote. Put quotes around its text, "
        "and double any quote inside it."
    )


def _start(text: str, dialect: dict[str, Any]) -> list[list[str]]:
    rows = list(islice(csv.reader(io.StringIO(text), **dialect), HEAD_ROWS))
    return [[cell.strip() for cell in row] for row in rows]


def _dialects(text: str) -> list[dict[str, Any]]:
    """The dialects that give most rows the same width, the best first."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARS))

    def agreement(dialect: dict[str, Any]) -> float:
        widths = [len(row) for row in _start(text, dialect) if any(row)]
        # Sentences hold commas too, so the header, a few rows down at most, must have the width.
        sizes = Counter(width for width in widths if width > 1).most_common(1)
        if not sizes or not {sizes[0][0], sizes[0][0] - 1} & (set(widths[:6]) - {1}):
            return 0
        return sizes[0][1] / len(widths)

    scores = [(agreement(dialect), dialect) for dialect in _DIALECTS]
    first = text.lstrip().partition("\n")[0]
    least = 0.3 if any(dialect["delimiter"] in first for dialect in _DIALECTS) else 0.7
    is_lone_name = len(first.split()) == 1 and least > 0.5
    good = [(score, dialect) for score, dialect in scores if score > least and not is_lone_name]
    return [dialect for _, dialect in sorted(good, key=lambda pair: -pair[0])] or _ONE_COLUMN
