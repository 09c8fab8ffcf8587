"""Documents, in a column of a table or in files of their own, read as counts of words."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

import pandas as pd

from ..errors import AmbiguousInput, InputError
from ..tables import ids, limits
from ..tables.wording import counted, listed, quoted
from ..tables.words import count_words
from .block import Block, Request
from .formats.files import File, blame
from .formats.prose import all_rows, first_rows, read_prose
from .items import COMPANION_NAME, Item
from .layout.header import Header, choose_header, filled_width, find_header, too_long
from .layout.orientation import feature_name_score
from .layout.records import to_points
from .vocabulary import FEATURE_WORD, SAMPLE_WORD, is_id_name

# The `text` option that says that each text file is a document.
FILES = "files"
_TEXT_NAME = ids.pattern(
    r"(\w+[ _.])?(text|body|content|document|abstract|article|review|tweet|post|message|speech)s?"
)
_DOCUMENT_ID = ids.pattern(r"doc.*|file.?(name)?|pmid|doi|url")
_TABLE_ENDING = ids.pattern(r".*\.(csv|tsv|tab)(\.\w+)?")
_WORD = re.compile(r"\W*[^\W\d_][^\s\d_;|]*[;\W]*")
# A column with this many words in the average cell may be documents, and a longer one surely is.
_PHRASE, _PARAGRAPH = 4, 15
# A table with more numeric columns than this is counts, whatever text stands beside them.
_MOST_NUMBERS = 12


def with_text_column(items: list[Item], text: str | None, request: Request) -> list[Item]:
    """The items, with the one that has a column of documents made the count table.

    `text` names that column. If it is None, the column is recognised, or the user is asked.
    """
    if text == "" or any(item.is_text for item in items):
        return items
    tables = [i for i in items if i.block and i.cells and request.part in (None, i.name)]
    if text is None:
        says_counts = request.samples_in or request.as_features
        tables = [
            item
            for item in tables
            if not (says_counts or any(other.strength for other in items if other is not item))
            and item.columns <= _MOST_NUMBERS
        ]
    names: list[str] = []
    for item in tables:
        with blame(item.file):
            head = _head(item)
            frame = _frame(head, _header(head, request), is_whole=False)
            names += list(frame)
            if (column := text or _recognised(item, frame)) in frame:
                read = partial(_read_table, item, str(column))
                found = replace(item, block=read, frame=None, strength=3, is_text=True)
                return [found if i is item else replace(i, block=None, strength=0) for i in items]
    if text:
        advice = f"Choose from {listed(names, 20)}." if names else "Bring a CSV or Excel table."
        raise InputError(f"There is no column of text called {quoted(text)}. {advice}")
    return items


def text_files(files: Sequence[File], text: str | None) -> list[File]:
    """The files that are each one document: all the text files, if most of them are prose."""
    plain = [f for f in files if f.kind == "text" and not _TABLE_ENDING.fullmatch(f.name)]
    if text is not None or len(plain) < 3:
        return plain if text == FILES else []
    some = plain[:: len(plain) // 20 + 1]
    return plain if 2 * sum(map(_is_prose, some)) > len(some) else []


def from_text_files(files: Sequence[File], name: str) -> Item:
    """An item, called `name`, whose documents are these files. Their folders are metadata."""

    def read(_request: Request) -> Block:
        size = sum(file.path.stat().st_size for file in files)
        limits.check_bytes(size, limits.MAX_DOCUMENT_BYTES, "The text")
        texts = []
        for file in files:
            with blame(file.name):
                texts.append(read_prose(file.path).strip())
        names = ids.as_ids(file.name for file in files)
        if not names.is_unique:
            names = ids.distinct(ids.as_ids(PurePosixPath(f.folder, f.name) for f in files))
        folders = pd.Series([PurePosixPath(file.folder).name for file in files], name="folder")
        block = _counted(texts, names, "Text files", FILES, ())
        return replace(block, row_data=folders.to_frame() if folders.nunique() > 1 else None)

    return Item("", read, strength=3, file=name, path=files[0].path, is_text=True)


def _is_prose(file: File) -> bool:
    with suppress(UnicodeError):
        start = read_prose(file.path, 4000)
        lines, pieces = start.splitlines(), start.split()
        is_table = 2 * sum("\t" in line.strip() for line in lines) > len(lines)
        return not is_table and _length(start) > max(0.7 * len(pieces), len(lines))
    return False


def _length(cell: str) -> int:
    return sum(bool(_WORD.fullmatch(piece[:50])) for piece in cell[:4000].split())


def _head(item: Item) -> list[list[str]]:
    assert item.cells and item.path
    return first_rows(item.path) if item.cells.separator else item.cells.head


def _header(head: list[list[str]], request: Request) -> Header:
    if request.header is not None:
        return choose_header(head, frozenset(), request.header)
    # A document may start with "#", which would otherwise mark its row as a comment.
    start = next((i for i, row in enumerate(head) if any(row) and row[0][:1] != "#"), 0)
    below = ([row[0].replace("#", "-"), *row[1:]] if row else row for row in head[start:])
    return find_header([*head[:start], *below])


def _frame(rows: list[list[str]], header: Header, *, is_whole: bool = True) -> pd.DataFrame:
    """The rows under the header. Unless they are the whole table, a long row is cut short."""
    width, kept = header.width, []
    limits.check_count(len(rows) * width, limits.MAX_SHEET_CELLS, "cells of text")
    for number, row in enumerate(rows[header.start :], header.start + 1):
        cells = list(map(ids.as_text, row))
        if is_whole and filled_width(cells) > width:
            raise too_long(number, filled_width(cells), width)
        if is_whole and any(cells) and len(cells) < filled_width(header.names or []):
            raise InputError(
                f"Row {number:,} has fewer cells than the header. Put quotes around any text that "
                "holds a line break, or delete the row."
            )
        if any(cells) and cells != header.names:
            kept.append(cells[:width] + [""] * (width - len(cells)))
    names = ids.as_ids(header.names or [""] * width)
    columns = ids.distinct(name or f"Column {j + 1}" for j, name in enumerate(names))
    return pd.DataFrame(kept, columns=columns, dtype=object)


def _lengths(frame: pd.DataFrame) -> dict[str, float]:
    """The mean number of words in each column that could hold documents, the longest first."""
    found = {}
    for name, column in frame.head(50).items():
        cells = [cell for cell in column if cell]
        if len(set(cells)) > max(len(cells) / 2, 1) and ids.share(cells, ids.LATIN) < 0.3:
            length = sum(map(_length, cells)) / len(cells)
            if length >= (1 if _TEXT_NAME.fullmatch(str(name)) else _PHRASE):
                found[str(name)] = length
    return dict(sorted(found.items(), key=lambda pair: -pair[1]))


def _recognised(item: Item, frame: pd.DataFrame) -> str | None:
    """The column of documents, or None if the table is not one of documents."""
    if not (lengths := _lengths(frame)):
        return None
    corner, longest = frame.columns[0], next(iter(lengths))
    # Genes and pathways come with descriptions, and samples with comments.
    has_ids = not _TEXT_NAME.fullmatch(corner) and lengths.get(corner, 0) < _PARAGRAPH
    if FEATURE_WORD.fullmatch(corner) or (
        has_ids and feature_name_score(pd.Index(frame[corner])) > 0
    ):
        return None
    is_about_samples = SAMPLE_WORD.fullmatch(corner) and not _DOCUMENT_ID.fullmatch(corner)
    is_companion = not item.strength and (is_about_samples or COMPANION_NAME.search(item.file))
    has_series = sum(bool(re.search(r"\d$", name)) for name in frame) > 1 and item.strength
    is_named = [name for name in lengths if _TEXT_NAME.fullmatch(name)] == [longest]
    if is_named and lengths[longest] >= _PHRASE and not has_series:
        return longest
    if not is_named and (is_companion or has_series) and lengths[longest] < _PARAGRAPH:
        return None
    choices = {name: f"count the words in {quoted(name)}" for name in lengths}
    choices[""] = "no, read it as a table of counts"
    preview = [list(frame), *([cell[:60] for cell in row] for row in frame.head(5).to_numpy())]
    raise AmbiguousInput("Is this a table of documents?", "text", choices, preview)


def _read_table(item: Item, column: str, request: Request) -> Block:
    assert item.cells and item.path
    if item.cells.separator:
        rows, separator = all_rows(item.path)
    else:
        rows, separator = [row for batch in item.cells.batches for row in batch.to_pylist()], ""
    frame = _frame(rows, _header(_head(item), request))
    if request.header is None and _length(column) >= _PHRASE:
        choices = {_header(_head(item), request).start: "it names the columns", 0: "it is data"}
        raise AmbiguousInput(f"Is the row with {quoted(column)} the header?", "header", choices)
    if unknown := [name for name in (*request.ignore, *request.as_metadata) if name not in frame]:
        raise InputError(f"There is no column called {listed(unknown)}.")
    others = frame.drop(columns=[column, *request.ignore])
    named = [
        name
        for name in others
        if (is_id_name(name) or _DOCUMENT_ID.fullmatch(name) or name == "Column 1")
        and name not in request.as_metadata
        # R calls its row names X, but beside a Y it is a coordinate.
        and not (name.lower() == "x" and {"y", "Y"} & set(others))
        and others[name].is_unique
        and others[name].all()
    ]
    names = ids.as_ids(others.pop(named[0])) if named else ids.numbered("Document", len(frame))
    if separator == ";":
        to_points(others, first=0)
    block = _counted(frame[column].tolist(), names, "Documents", column, tuple(_lengths(frame)))
    notes = [f"Counted the words of {counted(len(frame), 'document')} in {quoted(column)}."]
    if others.shape[1]:
        notes.append(f"Columns taken as metadata: {listed(others.columns, 20)}.")
    return replace(block, row_data=others, notes=(*notes, *block.notes))


def _counted(
    texts: list[str], names: pd.Index, kind: str, text: str, choices: tuple[str, ...]
) -> Block:
    counts, words, notes = count_words(texts)
    block = Block(counts, names, words, kind, "rows", notes=tuple(notes))
    return replace(block, documents=texts, text=text, text_columns=choices)
