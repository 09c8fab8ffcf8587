"""One file of memberships or compositions, in any tool's layout, as labelled matrices."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...readers.formats.cells import Cells
from ...readers.formats.files import File
from ...readers.formats.text import from_text
from ...readers.layout.header import find_header
from ...readers.layout.records import records
from ...readers.vocabulary import is_id_name
from ...tables.numbers import WRITTEN, all_numbers
from ...tables.wording import quoted
from .names import are_positions

Rows = list[list[str]]
_is_number = re.compile(rf"{WRITTEN.pattern}|-inf(inity)?", re.IGNORECASE).fullmatch
_COLUMNS = {
    "model": ("model", "m"),
    "topic": ("topic", "k"),
    "gamma": ("document", "doc", "sample"),
    "beta": ("term", "token", "word", "feature"),
}
_HEADINGS = sum(_COLUMNS.values(), ())
# A model's table has K rows or K columns. If both sides are longer than this, the file is probably
# a count table, and too large to hold as text.
_LONGEST_SHORT_SIDE = 1000


@dataclass(frozen=True, eq=False)
class Sheet:
    """A matrix and the names of its axes, where it has them.

    `role` is "gamma" or "beta" if the layout says which; the topics are then the columns. `model`
    tells apart several models in one file.
    """

    file: str
    values: np.ndarray
    rows: pd.Index | None
    columns: pd.Index | None
    role: str | None = None
    model: str = ""
    folder: str = ""

    def turned(self) -> "Sheet":
        return replace(self, values=self.values.T, rows=self.columns, columns=self.rows)


def read_sheets(file: File) -> list[Sheet]:
    if file.kind != "text":
        raise InputError("Models are read from text. Save each gamma and beta as CSV.")
    text = from_text(file.path)
    top = " ".join(text.head[0]) if text.head else ""
    if top.startswith("#doc"):
        return [_ranked_topics(file.name, _lines(file)[1:])]
    if re.fullmatch(r"0 \S+( \d+:\d+)+", top):
        return [_word_counts(file.name, [" ".join(row).split() for row in _lines(file)])]
    table = _table(text)
    first = table[0].tolist()
    if long := _long(file.name, table):
        return long
    if first[0] == "0" and len(first) > 2 and _is_number(first[2]):  # MALLET's tables.
        numbers = table[:, 0].tolist()
        if len(first) == 3 and numbers[1:2] == ["0"] and not all(map(_is_number, table[:, 1])):
            topics, words, weights = table.T
            return [_pivot(file.name, "beta", words, topics, weights)]
        if numbers == list(map(str, range(len(table)))) and _starts_with_names(table[:, 1:]):
            return [replace(_wide(file.name, table[:, 1:], None, named=True), role="gamma")]
    header, cells = (first, table[1:]) if _is_header(first, table[-1].tolist()) else (None, table)
    if not len(cells):
        raise InputError("It has headings but no numbers.")
    if (
        header
        and len(header) > 2
        and header[1].lower() in _HEADINGS
        and _starts_with_row_numbers(cells)
    ):
        header, cells = header[1:], cells[:, 1:]  # R numbers the rows of a data frame.
    if header and header[:2] == ["feature", "name"]:  # `alto export` adds readable names.
        header, cells = [header[0], *header[2:]], np.delete(cells, 1, axis=1)
    named = bool(header and _is_name_heading(header[0])) or _starts_with_names(cells)
    return [_wide(file.name, cells, header, named=named)]


def _table(text: Cells) -> np.ndarray:
    """The cells from the first row of the table on, whether or not that row is a header."""
    header = find_header(text.head)
    rows = [header.names]
    for row in records(text, header):
        rows.append(row)
        if min(len(rows), header.width) > _LONGEST_SHORT_SIDE:
            raise InputError("Neither side is short enough to be topics. Is it the count table?")
    table = np.array(rows, dtype=object)
    return table[:, (table != "").any(axis=0)]


def _lines(file: File) -> Rows:
    """MALLET's lines, which are of any length."""
    batches = from_text(file.path, "\t").batches
    return [row for batch in batches for row in batch.to_pylist() if any(row)]


def _starts_with_row_numbers(cells: np.ndarray) -> bool:
    return are_positions(pd.Index(cells[:, 0]))


def _is_name_heading(cell: str) -> bool:
    return not cell or cell.lower() in _HEADINGS or is_id_name(cell)


def _are_numeric_ids(cells: list[str], beside: list[str]) -> bool:
    """Whether `cells` are IDs: distinct whole numbers, where those `beside` are not all whole."""
    whole = len(set(cells)) == len(cells) > 2 and all(map(str.isdecimal, cells))
    return whole and not all(map(str.isdecimal, beside))


def _is_header(first: list[str], last: list[str]) -> bool:
    if _is_name_heading(first[0]):
        return True
    rest = first[0 if _is_number(last[0]) else 1 :]
    return not all(map(_is_number, rest)) or _are_numeric_ids(rest, last[1:])


def _starts_with_names(cells: np.ndarray) -> bool:
    """Whether the first column holds names."""
    first = cells[:, 0].tolist()
    words = sum(not _is_number(cell) for cell in first)
    return words > len(first) / 2 or _are_numeric_ids(first, cells[:, 1:2].ravel().tolist())


def _numbers(cells: np.ndarray) -> np.ndarray:
    values: np.ndarray | None
    try:
        values = cells.astype(np.float64)
    except ValueError:
        values = all_numbers(cells.ravel().tolist())
    if values is not None and (values < np.inf).all():
        return values.reshape(cells.shape)
    odd = next((cell for cell in cells.flat if not _is_number(cell)), "inf")
    raise InputError(
        f"It holds {quoted(odd)} where a number should be. A model's table has one row of "
        "headings, one column of names, and numbers."
    )


def _wide(file: str, cells: np.ndarray, header: list[str] | None, *, named: bool) -> Sheet:
    if cells.shape[1] == named:
        raise InputError("It has names but no numbers.")
    rows = pd.Index(cells[:, 0], dtype=str) if named else None
    columns = pd.Index(header[named:], dtype=str) if header else None
    return Sheet(file, _numbers(cells[:, named:]), rows, columns)


def _long(file: str, table: np.ndarray) -> list[Sheet]:
    """Read the long format that tidytext writes, with a row for each topic and name.

    Returns a sheet for each model in the table, or [] if the table has another format.
    """
    header = [cell.lower() for cell in table[0]]
    at = {part: j for j, cell in enumerate(header) for part in _COLUMNS if cell in _COLUMNS[part]}
    roles = [role for role in ("gamma", "beta") if role in at]
    rest = [j for j, cell in enumerate(header) if cell and j not in at.values()]
    if "topic" not in at or len(roles) != 1 or len(rest) != 1 or len(table) < 2:
        return []
    cells = table[1:]
    models = cells[:, at["model"]] if "model" in at else np.full(len(cells), "")
    parts = cells[:, [at[roles[0]], at["topic"], rest[0]]]
    return [
        replace(_pivot(file, roles[0], *parts[models == model].T), model=str(model))
        for model in pd.unique(models)
    ]


def _pivot(file: str, role: str, *columns: np.ndarray) -> Sheet:
    names, topics, cells = columns
    (i, rows), (j, labels) = pd.factorize(names), pd.factorize(topics)
    if (twice := pd.Index(i * len(labels) + j).duplicated()).any():
        raise InputError(
            f"{quoted(names[twice][0])} is listed twice for topic {topics[twice][0]}. "
            "If it holds several models, add a column called model."
        )
    if len(cells) < len(rows) * len(labels):
        raise InputError(
            f"{quoted(rows[np.bincount(i).argmin()])} is not listed for every topic. "
            "Write the whole table, not only its top rows."
        )
    values = np.empty((len(rows), len(labels)))
    values[i, j] = _numbers(cells)
    return Sheet(file, values, pd.Index(rows, dtype=str), pd.Index(labels, dtype=str), role)


def _sparse(file: str, role: str, names: list[str], pairs: Rows) -> Sheet:
    """Each of `pairs` alternates topics, from 0, and their values. The rest are zero."""
    k = 1 + max(int(topic) for row in pairs for topic in row[::2])
    if k > _LONGEST_SHORT_SIDE:
        raise InputError(f"It names topic {k - 1:,}, which is more than can be aligned.")
    values = np.zeros((len(names), k))
    for out, row in zip(values, pairs, strict=True):
        out[list(map(int, row[::2]))] = _numbers(np.array(row[1::2], dtype=object))
    return Sheet(file, values, pd.Index(names, dtype=str), pd.RangeIndex(k).astype(str), role)


def _word_counts(file: str, rows: Rows) -> Sheet:
    """MALLET's lines of `index word topic:count ...`."""
    pairs = [[part for cell in row[2:] for part in cell.split(":")] for row in rows]
    return _sparse(file, "beta", [row[1] for row in rows], pairs)


def _ranked_topics(file: str, rows: Rows) -> Sheet:
    """MALLET's lines of `index name topic share topic share ...`, the largest share first."""
    rows = [row[0].split() if len(row) == 1 else list(filter(None, row)) for row in rows]
    sheet = _sparse(file, "gamma", [row[1] for row in rows], [row[2:] for row in rows])
    if not np.allclose(sheet.values.sum(axis=1), 1, atol=0.02):
        raise InputError("It leaves topics out. Write it without --doc-topics-threshold or -max.")
    return sheet
