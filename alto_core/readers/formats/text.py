"""Delimited text as batches of rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from ...tables import limits
from .cells import HEAD_ROWS, Cells

_CHUNK_CHARS = 2**20


def from_text(path: Path, separators: str = "") -> Cells:
    """The file's cells, split at whichever separator its lines agree on."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARS))
    encoding, start = find_encoding(path), ""
    for chunk in _chunks(path, encoding):
        start += chunk
        if start.count("\n") > 5:
            break
    lines = start.split("\n", HEAD_ROWS)[:HEAD_ROWS]
    separator = _separator(lines)
    if separators and separator not in separators:
        separator = separators[0]
    head = [[cell.strip() for cell in row] for row in islice(_parse(start, separator), HEAD_ROWS)]
    return Cells(head, _Batches(path, encoding, separator), separator)


@dataclass(frozen=True)
class _Batches:
    path: Path
    encoding: str
    separator: str

    def __iter__(self) -> Iterator[pa.ListArray]:
        return (_split(chunk, self.separator) for chunk in _chunks(self.path, self.encoding))


def find_encoding(path: Path) -> str:
    from charset_normalizer import from_bytes

    # charset_normalizer needs its input in memory, so it is given only the first block that is not
    # plain ASCII.
    with path.open("rb") as stream:
        blocks = iter(partial(stream.read, 2**20), b"")
        sample = next(filterfalse(bytes.isascii, blocks), b"")
        sample += b"" if b"\0" in sample else stream.readline(limits.MAX_LINE_CHARS)
    if not sample:
        return "utf_8"
    matches = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    # The library ranks by how a language looks, and can prefer "âˆ’1.5" to a valid UTF-8 "−1.5".
    best = max(matches, key=lambda match: match.multi_byte_usage, default=None)
    if best is None:
        raise UnicodeError
    return best.encoding


def _chunks(path: Path, encoding: str) -> Iterator[str]:
    """Stretches of whole lines, which do not end inside quotes."""
    with path.open(encoding=encoding) as stream:
        while chunk := stream.read(_CHUNK_CHARS):
            lines = [chunk]
            quotes = chunk.count('"')
            # A stray quote never closes, so the search for its partner is bounded.
            while line := stream.readline(limits.MAX_LINE_CHARS + 1):
                limits.check_count(len(line), limits.MAX_LINE_CHARS, "or more characters in a line")
                lines.append(line)
                quotes += line.count('"')
                if quotes % 2 == 0 or len(lines) > 100:
                    break
            # macOS can write an accent as a separate character. NFC joins it to its letter, so that
            # IDs match between files.
            yield normalize("NFC", "".join(lines).removeprefix("\ufeff").replace("\0", ""))


def _parse(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str]) -> str:
    """The separator that splits the most lines into the same number of cells.

    A tie goes to the character that is least likely to occur inside a cell.
    """
    if told := re.fullmatch(r'"?sep=([\t;,| :])"?', lines[0]):
        return told[1]
    lines = [re.sub(r'"[^"]*"', "x", line) for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines

    def agreement(separator: str) -> float:
        widths = [line.count(separator) for line in lines]
        common = Counter(filter(None, widths)).most_common(1)
        if not common:
            return 0
        # Allow a difference of one, since R writes the header one field short. Any line with a tab
        # agrees, since tabs are never part of a cell.
        near = sum(w > 0 and (separator == "\t" or abs(w - common[0][0]) <= 1) for w in widths)
        return near + (sum(w == common[0][0] for w in widths) > len(widths) / 2) / 2

    def numbers(separator: str) -> bool:
        cells = [cell for line in lines[-5:] for cell in line.split(separator, 50)[1:50]]
        return any(re.fullmatch(r"\s*[\d.,]+\s*", cell) for cell in cells)

    scores = {separator: agreement(separator) for separator in "\t;,| "}
    if scores["\t"] > len(lines) / 2:
        return "\t"
    # Lineages contain semicolons and names contain spaces, so prefer a separator that gives some
    # cells that are numbers.
    likely = [s for s, score in scores.items() if score > len(lines) / 2 and numbers(s)]
    order = [s for s in likely if s != " "] or [s for s in ",;\t|" if scores[s] > len(lines) / 2]
    if order:
        return max(order, key=scores.__getitem__)
    return max(",;\t| ", key=scores.__getitem__)


def _split(chunk: str, separator: str) -> pa.ListArray:
    """Split a chunk of text into rows of cells.

    Arrow's and pandas' CSV readers are slow on very wide tables, and need rows of equal length.
    """
    pieces = chunk.split('"')
    inside = "".join(pieces[1::2])
    is_padded = separator == " " and re.search(r"  |(?m:^ )", chunk)
    has_inner_quote = pieces[1:] and re.search(f'"(?<=[^{separator}\n]")[^{separator}\n]', chunk)
    if is_padded or has_inner_quote or separator in inside or "\n" in inside:
        return pa.array(list(_parse(chunk, separator)), pa.list_(pa.string()))
    # No quoted cell holds a separator, so the quotes can be dropped. The bytes are then split with
    # NumPy, which avoids making a Python object for each cell.
    content = "".join(pieces).encode()
    content += b"" if content.endswith(b"\n") else b"\n"
    codes = np.frombuffer(content, np.uint8)
    is_newline = codes == ord("\n")
    ends = np.flatnonzero(is_newline | (codes == ord(separator)))
    offsets = np.zeros(len(ends) + 1, np.int32)
    np.subtract(ends, np.arange(len(ends), dtype=np.int32), out=offsets[1:], casting="unsafe")
    letters = content.translate(None, f"{separator}\n".encode())
    cells = pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(letters))
    rows = np.searchsorted(ends, np.flatnonzero(is_newline)) + 1
    return pa.ListArray.from_arrays(np.append(0, rows).astype(np.int32), cells)
