"""How a named selection of samples is written on the command line. It must not import NumPy."""

import csv
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..options import ListPairs, Pairs

# A longer list would bury the rest of a command, and a far longer one is more than a shell takes.
MAX_LISTED = 100


def selection_files(selections: dict[str, tuple[str, ...]]) -> dict[str, str]:
    """The name of the exported file that lists each selection's samples."""
    return {name: f"selection_{n}.csv" for n, name in enumerate(selections, 1)}


class SampleLists(ListPairs):
    """Sample IDs by name: `--selection Odd=S1,S3`, or `--selection Odd=@ids.csv` for a file."""

    def write(self, value: Any) -> list[str]:
        files, written = selection_files(value), []
        for name, ids in value.items():
            if len(ids) > MAX_LISTED or any(id.startswith("@") for id in ids[:1]):
                written += Pairs().write({name: f"@{files[name]}"})
            else:
                written += super().write({name: ids})
        return written

    def parse(self, given: Any, columns: Collection[str]) -> Any:
        found: dict[str, tuple[str, ...]] = {}
        for pair in given:
            ((name, text),) = Pairs().parse([pair], ()).items()
            is_file = text.startswith("@")
            found |= {name: _read_ids(Path(text[1:]))} if is_file else super().parse([pair], ())
        return found


def _read_ids(path: Path) -> tuple[str, ...]:
    """The first column of a CSV file, without the heading and apostrophes that Alto writes."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [row[0] for row in csv.reader(file) if row and row[0].strip()]
    except (OSError, UnicodeError, csv.Error):
        raise InputError(
            f"Cannot read {path}. Give a UTF-8 text file with one sample ID on each line."
        ) from None
    if not (ids := cells[1:] if cells[:1] == ["sample"] else cells):
        raise InputError(f"{path} lists no samples. Put one sample ID on each line.")
    marks = ("'=", "'+", "'-", "'@")
    return tuple(id[1:] if id.startswith(marks) else id for id in ids)
