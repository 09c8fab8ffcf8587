"""Recognise a file's format by its first bytes, whatever its name."""

import re
from pathlib import Path

from ...errors import InputError

_FORMATS = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d1AY",
    "xz": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "zip": rb"PK\x03\x04",
    "tar": rb".{257}ustar[\0 ]",
    "hdf5": rb"\x89HDF",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "r": rb"RDX[23]\n|X\n\0\0\0[\x02\x03]",
    "mtx": rb"(\xef\xbb\xbf)?%%MatrixMarket",
    "json": rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])',
}
# Formats that are not read. Such a file may well be the count table, so it is an error even when it
# comes with other files.
_REFUSED = {
    "a pickle, which could run code if it were opened": rb"\x80[\x02-\x05]",
    "an R file saved with ascii = TRUE": rb"RDA[23]\r?\n|A\r?\n[23]\r?\n\d{6}",
    "a Parquet, Feather or NumPy file": rb"PAR1\x15|ARROW1\0|\x93NUMPY",
    "a Git LFS pointer, not the file itself": rb"version https://git-lfs",
}
# Files that pipelines write along with their tables. They are left out, with a note.
EXTRAS = {
    "a PDF": rb"%PDF",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|<svg\s",
    "a web page or XML": rb"(?i:\s*<(!doctype|html|\?xml))",
    "sequences": rb"[>@][^\n]*\n([ACGTUNacgtun]{20}|[A-Z]{20,}\*?\r?\n)|BAM\x01",
    "variant calls": rb"##fileformat=VCF",
    "a phylogeny": rb"\(+[^\t\n,;():]+:[\d.eE-]+,|#NEXUS",
    "a featureCounts summary": rb"Status\t[^\n]*\nAssigned\t",
    "binary data": rb"(?!\xff\xfe|\xfe\xff)([^\0-\x08]*+[\0-\x08]){13}",
}


def find_kind(path: Path) -> str:
    """A format, one of the `EXTRAS`, or "text"."""
    with path.open("rb") as stream:
        start = stream.read(1024)
    forms = (_FORMATS | _REFUSED | EXTRAS).items()
    kind = next((kind for kind, form in forms if re.match(form, start, re.DOTALL)), "text")
    if kind in _REFUSED:
        raise InputError(f"This is {kind}. Bring the table as CSV.")
    return kind


def not_a_table(held: str) -> str:
    return (
        f"This file holds {held}, not a count table. Bring the counts as CSV or Excel or, from "
        "QIIME 2, as table.qza."
    )
