"""Delimited text as batches of rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa

from ...errors import InputError
from .. import limits

_CHUNK_CHARS = 2**20
_HEAD_ROWS = 200


@dataclass(frozen=True, eq=False)
class Cells:
    """A text file or a sheet: its first rows, and all its rows as Arrow lists of text.

    `has_fractions` says that the source stored numbers as such, so its points are decimal points.
    """

    head: list[list[str]]
    batches: Iterable[pa.ListArray]
    separator: str = ""
    has_fractions: bool = False


def from_rows(rows: list[list[str]], has_fractions: bool) -> Cells:
    head = [[cell.strip() for cell in row] for row in rows[:_HEAD_ROWS]]
    return Cells(head, [pa.array(rows, pa.list_(pa.string()))], has_fractions=has_fractions)


def from_frame(frame: pd.DataFrame) -> Cells:
    """The frame's names and then its rows. A missing number is `NA`, as R would write it."""
    width = frame.shape[1]
    columns = [
        pa.array(column, from_pandas=True)
        .cast(pa.string())
        .fill_null("NA" if column.dtype.kind == "f" else "")
        for _, column in frame.items()
    ]

    def batches() -> Iterator[pa.ListArray]:
        yield pa.array([list(frame.columns)], pa.list_(pa.string()))
        step = max(2**22 // width, 1)
        for start in range(0, len(frame), step):
            flat = pa.concat_arrays([column.slice(start, step) for column in columns])
            order = np.arange(len(flat)).reshape(width, -1).T.ravel()
            offsets = np.arange(0, len(flat) + 1, width, dtype=np.int32)
            yield pa.ListArray.from_arrays(offsets, flat.take(order))

    top = zip(*(column[:_HEAD_ROWS].to_pylist() for column in columns), strict=True)
    return Cells([list(frame.columns), *map(list, top)], batches(), has_fractions=True)


def from_text(path: Path, separators: str = "") -> Cells:
    """The file's cells, split at whichever separator its lines agree on."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARS))
    encoding = _encoding(path)
    with path.open(encoding=encoding, errors="replace") as stream:
        start = "".join(islice(_chunks(stream), 1))
        while start.count("\n") < 6 and (more := next(_chunks(stream), "")):
            start += more
    lines = start.split("\n", _HEAD_ROWS)[:_HEAD_ROWS]
    separator = _separator(lines)
    if separators and separator not in separators:
        separator = separators[0]
    head = [[cell.strip() for cell in row] for row in islice(_parse(start, separator), _HEAD_ROWS)]
    return Cells(head, _Batches(path, encoding, separator), separator)


@dataclass(frozen=True)
class _Batches:
    path: Path
    encoding: str
    separator: str

    def __iter__(self) -> Iterator[pa.ListArray]:
        with self.path.open(encoding=self.encoding, errors="replace") as stream:
            for chunk in _chunks(stream):
                yield _split(chunk, self.separator)


def short_integers(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The values of the cells that are one to four digits (0 elsewhere), and a mask of them.

    Each cell's last four bytes are handled as one number, several times faster than Arrow's cast.
    """
    offsets = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)
    start, sizes = offsets[0], np.diff(offsets).view(np.uint32)
    letters = b"0000" + memoryview(cells.buffers()[2] or b"")[start : offsets[-1]]
    windows = np.ndarray(len(letters) - 3, "<u4", letters, strides=(1,))
    digits = windows.take(offsets[1:] - start)
    digits ^= 0x30303030  # "0" to "9" become 0 to 9.
    spare = (4 - sizes) << 3
    digits >>= spare
    digits <<= spare
    whole = (((digits + 0x76767676) | digits) & 0x80808080 == 0) & (spare < 32)
    # Neighbouring digits join into pairs, and then the pairs join.
    digits *= 10 * 2**8 + 1
    digits >>= 8
    digits &= 0x00FF00FF
    digits *= 100 * 2**16 + 1
    digits >>= 16
    digits *= whole
    return digits, whole


def _encoding(path: Path) -> str:
    """The encoding of the first stretch that is not plain ASCII."""
    with path.open("rb") as stream:
        while (block := stream.read(2**20)) and block.isascii() and b"\0" not in block:
            pass
        if not block:
            return "utf_8"
        if b"\0" not in block:
            block += stream.readline(limits.MAX_LINE_CHARS)
    from charset_normalizer import from_bytes

    best = from_bytes(block, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if best is None or str(best).count("\0") > len(block) / 100 + 2:
        raise InputError(
            "This is not text, nor another format that holds tables. Save it as CSV in UTF-8."
        )
    return best.encoding


def _chunks(stream: TextIO) -> Iterator[str]:
    """Stretches of whole lines, which do not end inside quotes."""
    while chunk := stream.read(_CHUNK_CHARS):
        lines = [chunk]
        quotes = chunk.count('"')
        # A stray quote never closes, so the search for its partner is bounded.
        while line := stream.readline(limits.MAX_LINE_CHARS + 1):
            limits.check_count(len(line), limits.MAX_LINE_CHARS, "or more characters in one line")
            lines.append(line)
            quotes += line.count('"')
            if quotes % 2 == 0 or len(lines) > 100:
                break
        # macOS keeps accents apart from their letters, which would stop IDs from matching.
        yield normalize("NFC", "".join(lines).removeprefix("\ufeff").replace("\0", ""))


def _parse(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str]) -> str:
    """The separator that gives the most lines one width. Ties go to the least likely in a cell."""
    if told := re.fullmatch(r'"?sep=([\t;,| :])"?', lines[0]):
        return told[1]
    lines = [re.sub(r'"[^"]*"', "x", line) for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines

    def agreement(separator: str) -> float:
        widths = [line.count(separator) for line in lines]
        common = Counter(filter(None, widths)).most_common(1)
        if not common:
            return 0
        # R writes the header a field short; tabs may be ragged but are never part of a cell.
        near = sum(w > 0 and (separator == "\t" or abs(w - common[0][0]) <= 1) for w in widths)
        return near + (sum(w == common[0][0] for w in widths) > len(widths) / 2) / 2

    def numbers(separator: str) -> bool:
        cells = [cell for line in lines[-5:] for cell in line.split(separator, 50)[1:50]]
        return any(re.fullmatch(r"\s*[\d.,]+\s*", cell) for cell in cells)

    scores = {separator: agreement(separator) for separator in "\t;,| "}
    if scores["\t"] > len(lines) / 2:
        return "\t"
    # Lineages are full of semicolons and names of spaces, but neither sets off a number.
    likely = [s for s, score in scores.items() if score > len(lines) / 2 and numbers(s)]
    order = [s for s in likely if s != " "] or [s for s in ",;\t|" if scores[s] > len(lines) / 2]
    if order:
        return max(order, key=scores.__getitem__)
    return max(",;\t| ", key=scores.__getitem__)


def _split(chunk: str, separator: str) -> pa.ListArray:
    plain = separator != " " or not re.search(r"  |(?m:^ )", chunk)
    if '"' in chunk:
        pieces = chunk.split('"')
        inside = "".join(pieces[1::2])
        inner = re.search(f'"(?<=[^{separator}\n]")[^{separator}\n]', chunk)
        plain = plain and not (inner or separator in inside or "\n" in inside)
    if not plain:
        return pa.array(list(_parse(chunk, separator)), pa.list_(pa.string()))
    # Quotes that protect nothing can go. The rest is cut in place, with no Python object a cell.
    content = chunk.replace('"', "").removesuffix("\n").encode() + b"\n"
    codes = np.frombuffer(content, np.uint8)
    is_newline = codes == ord("\n")
    ends = np.flatnonzero(is_newline | (codes == ord(separator)))
    offsets = np.zeros(len(ends) + 1, np.int32)
    np.subtract(ends, np.arange(len(ends), dtype=np.int32), out=offsets[1:], casting="unsafe")
    letters = content.translate(None, f"{separator}\n".encode())
    cells = pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(letters))
    rows = np.searchsorted(ends, np.flatnonzero(is_newline)) + 1
    return pa.ListArray.from_arrays(np.append(0, rows).astype(np.int32), cells)
