"""The sheets of an Excel workbook as rows of text."""

import io
import re
import zipfile
from pathlib import Path

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from ...errors import InputError
from ...tables import limits
from ...tables.ids import as_text
from .cells import Cells, from_rows

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")
_UNCOMPUTED = re.compile(
    rb"""(<c r="\w+"(?: s="\d+")?)><f\b[^<>]*>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>"""
)
_ROW = re.compile(rb"""<(?:\w+:)?row\s[^<>]*?\br=["'](\d+)["'][^<>]*(?<!/)>""")


def read_sheets(path: Path) -> dict[str, Cells]:
    """Each visible sheet that has anything in it."""
    content = _checked(path) if zipfile.is_zipfile(path) else io.BytesIO(path.read_bytes())
    try:
        book = CalamineWorkbook.from_filelike(content)
    except PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    sheets, cells = {}, 0
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            cells += sheet.height * sheet.width
            limits.check_count(cells, limits.MAX_SHEET_CELLS, "cells in the workbook")
            values = sheet.to_python()
            fractions = any(isinstance(x, float) and x % 1 for row in values for x in row)
            rows = [[as_text(cell) for cell in row] for row in values]
            if any(map(any, rows)):
                # Put back the blank rows above the data, so that row numbers match the sheet's.
                above = min((sheet.start or (0,))[0], 20)
                sheets[about.name] = from_rows([[""]] * above + rows, fractions)
    if not sheets:
        raise InputError("The workbook is empty.")
    return sheets


def _checked(path: Path) -> io.BytesIO:
    """A copy of the workbook that calamine can read safely and faithfully.

    calamine allocates a sheet's whole rectangle at once, and aborts the process if it cannot, so
    the size is checked first. It also reads errors such as #DIV/0!, and formulas with no saved
    result, as blanks, which would pass for zeros. The copy has them as text.
    """
    content = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(content, "w") as copy:
        for name in set(archive.namelist()):
            xml = archive.read(name)
            letters, height = set(), 0
            for cell in _FILLED_CELL.finditer(xml):
                letters.add(cell[1])
                height = max(height, int(cell[2]))
            width = max(map(_column, letters), default=1)
            height = height or max(map(int, _ROW.findall(xml)), default=0)
            limits.check_count(width * height, limits.MAX_SHEET_CELLS, "cells in a sheet's range")
            if b"</f>" in xml:
                xml = _UNCOMPUTED.sub(rb'\1 t="str"><v>=\2</v></c>', xml)
            copy.writestr(name, xml.replace(b' t="e"', b' t="str"'))
    content.seek(0)
    return content


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters.upper())))
