"""The rows under a header as text, for tables that are not counts."""

import re
from collections.abc import Iterator

import pandas as pd

from ...tables import limits
from ...tables.numbers import DECIMAL_COMMA, DOTTED, GROUPED
from ..formats.cells import Cells
from ..vocabulary import is_id_name
from .directives import apply_directives, declared_types
from .header import Header, filled_width, find_header, too_long


def records(cells: Cells, header: Header) -> Iterator[list[str]]:
    """Each row at the header's width. Blank rows and comments are left out."""
    seen, width = 0, header.width
    for batch in cells.batches:
        size = (seen + len(batch)) * width
        limits.check_count(size, limits.MAX_SHEET_CELLS, "or more cells of text")
        for line, cells_of_row in enumerate(batch.to_pylist(), seen + 1):
            row = [cell.strip() for cell in cells_of_row]
            used = filled_width(row)
            if line <= header.start or not used or (row[0][:1] == "#" and not 1 < used <= width):
                continue
            if used > width:
                raise too_long(line, used, width)
            yield row[:width] + [""] * (width - len(row))
        seen += len(batch)


def to_frame(cells: Cells) -> pd.DataFrame:
    """Every row under the header, read as any QIIME 2 directives say."""
    header = find_header(cells.head)
    rows = [row for row in records(cells, header) if row != header.names]
    frame = apply_directives(rows, header.names)
    is_used = (frame.columns != "") | (frame != "").any().to_numpy()
    if cells.separator == ";":
        to_points(frame)
    return frame.loc[:, is_used]


def _has_decimal_commas(cells: set[str]) -> bool:
    """Whether a file's commas are decimal commas.

    This is decided once for the whole file, since 1,200 and 1.200 can each be read both ways.
    """
    commas, points, grouped = (
        set(filter(re.compile(form).fullmatch, cells))
        for form in (DECIMAL_COMMA, r"[+-]?\d*\.\d+", GROUPED)
    )
    return bool(commas - grouped or (commas and not points))


def to_points(frame: pd.DataFrame, first: int = 1) -> None:
    """Write 1.200,5 as 1200.5, in each column that has numbers and few other points or commas.

    Columns before the `first` hold IDs, and are left alone.
    """
    declared = declared_types(frame)
    columns = {
        j: column
        for j, (name, column) in enumerate(frame.items())
        if j >= first and not is_id_name(name) and declared.get(name) != "categorical"
    }
    if not _has_decimal_commas({cell for column in columns.values() for cell in column[:200]}):
        return
    for j, column in columns.items():
        is_number = column.str.fullmatch(f"{DOTTED}|{DECIMAL_COMMA}")
        if 4 * column[~is_number].str.contains("[.,]").sum() <= is_number.sum():
            plain = column.str.replace(".", "").str.replace(",", ".")
            frame.isetitem(j, column.mask(is_number, plain))
