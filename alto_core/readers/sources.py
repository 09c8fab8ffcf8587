"""List the tables in a file of any format. A format's library is imported only when needed."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from ..errors import InputError
from ..tables import limits
from ..tables.wording import listed
from .block import Block, Request
from .documents import from_text_files, text_files
from .formats import ten_x
from .formats.files import File, Unpacker, blame, unpacking
from .formats.text import from_text
from .items import Item, from_cells


def read_frame(path: str | Path) -> pd.DataFrame:
    """The first table in a file, every cell as text. Blank cells are ""."""
    return read_frames(path)[0]


def read_frames(path: str | Path) -> list[pd.DataFrame]:
    """Every sheet or object of a file that is a table of text."""
    with unpacking() as unpacker, blame(Path(path).name):
        files = unpacker.open(Path(path))
        items = [item for file in files for item in _items(file)]
        frames = [frame for item in items if item.frame and len(frame := item.frame())]
        if not frames:
            raise InputError("It holds no table with a header and rows. Bring it as CSV or Excel.")
        return frames


def find_items(
    paths: Sequence[Path], unpacker: Unpacker, text: str | None = None
) -> tuple[list[Item], dict[str, str]]:
    """The tables in these files and folders, and the roles of a 10x matrix's two lists of names.

    `text` is the option of `read_counts`. Text files that are documents make one table.
    """
    origins = {
        file: inner.name
        for path in paths
        for inner in _listing(path)
        for file in unpacker.open(inner)
    }
    files = list(origins)
    if documents := dict.fromkeys(text_files(files, text)):
        first, *others = dict.fromkeys(origins[file] for file in documents)
        rest = [item for file in files if file not in documents for item in _items(file)]
        rest = [replace(item, block=None, strength=0) for item in rest]
        return [from_text_files(list(documents), first), *rest], dict.fromkeys(others, "counts")
    matrices = [file for file in files if file.kind == "mtx"]
    if len(matrices) > 1:
        raise InputError(f"Bring one matrix at a time, not {listed(f.name for f in matrices)}.")
    if not matrices:
        return [item for file in files for item in _items(file)], {}
    if len(files) == 1 and files[0].name == paths[0].name and paths[0].is_file():
        files += [file for path in _siblings(paths[0]) for file in unpacker.open(path)]
    matrix = matrices[0]
    with blame(matrix.name):
        genes, cells, read = ten_x.from_market(matrix, files, unpacker.new_path())
    rest = [item for file in files if file not in (matrix, genes, cells) for item in _items(file)]
    item = Item(
        "", lambda request: read(request.part), strength=3, file=matrix.name, path=matrix.path
    )
    return [item, *rest], {genes.name: "features", cells.name: "barcodes"}


def _listing(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    inside = sorted(p for p in path.iterdir() if p.is_file() and not p.name.startswith("."))
    matrices = [p for p in inside if ".mtx" in p.name]
    if not matrices:
        raise InputError(
            f"{path.name}: The folder holds no 10x matrix.mtx. Name the files to read."
        )
    return matrices + _siblings(matrices[0])


def _siblings(matrix: Path) -> list[Path]:
    """The lists of genes and barcodes beside a matrix.

    They are those whose names start most like the matrix's, or else the only ones in its folder.
    """
    names = {p: re.sub(r"[.-]", "_", p.name) for p in sorted(matrix.parent.iterdir())}
    lists = [p for p in names if p.is_file() and ".mtx" not in p.name and p.name[0] != "."]
    is_alone = sum(".mtx" in p.name for p in names) == 1
    found = []
    for kind in (ten_x.GENES_FILE, ten_x.CELLS_FILE):
        starts = [(names[p][: word.start()], p) for p in lists for word in kind.finditer(names[p])]
        alike = [(start, p) for start, p in starts if names[matrix].startswith(start)]
        if alike or (is_alone and len(starts) == 1):
            found.append(max(alike or starts, key=lambda pair: len(pair[0]))[1])
    return found


def _items(file: File) -> list[Item]:
    with blame(file.name):
        if file.kind == "text":
            item = from_cells("", from_text(file.path), "Delimited text")
            if file.path.stat().st_size > limits.MAX_DOCUMENT_BYTES:
                item = replace(item, frame=None)
            items = [replace(item, role="taxonomy", block=None) if file.artifact else item]
        elif file.kind == "workbook":
            from .formats.workbook import read_sheets

            sheets = read_sheets(file.path)
            items = [from_cells(name, cells, "Excel workbook") for name, cells in sheets.items()]
        elif file.kind == "r":
            from .r_tables import r_items

            items = r_items(file.path)
        else:
            items = [Item("", partial(_read_matrix, file), strength=3)]
    return [replace(item, file=file.name, path=file.path) for item in items]


def _read_matrix(file: File, request: Request) -> Block:
    if file.kind == "json":
        from .formats.biom import from_json

        return from_json(file.path)
    from .formats import scanpy
    from .formats.hdf5 import open_hdf5

    with open_hdf5(file.path) as content:
        if "obs" in content and "var" in content:
            return scanpy.from_h5ad(content, request.part)
        if "row_attrs" in content and "matrix" in content:
            return scanpy.from_loom(content, request.part)
        if "observation" not in content:
            return ten_x.from_hdf5(content, request.part)
        from .formats.biom import from_hdf5

        block = from_hdf5(content)
    return replace(block, format="QIIME 2 feature table") if file.artifact else block
