"""Cell Ranger's matrices: Matrix Market with its two lists, and HDF5."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from ...errors import InputError
from ...tables import limits
from ...tables.ids import are_genes, as_ids, pattern
from ...tables.matrices import to_sparse
from ...tables.metadata.frames import beside
from ...tables.wording import listed, quoted
from ..block import Block, choose
from .feature_types import one_feature_type
from .files import File, blame
from .text import from_text

GENES_FILE = pattern(r"features|(all_)?genes|peaks|motifs")
CELLS_FILE = pattern(r"barcodes|cells|cell_metadata")
_FEATURE_COLUMNS = ("Symbol", "Feature type", "Chromosome", "Start", "End")


def from_market(
    matrix: File, others: Sequence[File], scratch: Path
) -> tuple[File, File, Callable[[str | None], Block]]:
    """The files that name the matrix's features and its cells, and a reader for a part of it."""
    from scipy.io import mminfo, mmread

    _copy_checked(matrix.path, scratch)
    n, m, entries, *_ = mminfo(scratch)
    limits.check_shape((n, m), entries)
    if entries > matrix.path.stat().st_size:
        raise InputError("The matrix is cut short. Copy it again.")
    lists = {file: _lines(file) for file in others if file.kind == "text"}
    fits = [
        (a, b)
        for a, b in permutations(lists, 2)
        if len(lists[a]) - n in (0, 1) and len(lists[b]) - m in (0, 1)
    ]
    if not fits:
        found = "".join(f" {file.name} has {len(rows):,} lines." for file, rows in lists.items())
        raise InputError(
            f"This {n:,} × {m:,} matrix needs the two files that name its rows and columns, "
            f"usually features.tsv and barcodes.tsv. Bring all three together.{found}"
        )

    def genes(file: File) -> int:
        return _says_genes(file.name) or int(are_genes(as_ids(lists[file][0])))

    top, side = min(fits, key=lambda f: (len(lists[f[0]]) + len(lists[f[1]]), -genes(f[0])))
    is_flipped = genes(side) > genes(top)
    if is_flipped:
        top, side = side, top

    def read(part: str | None) -> Block:
        values = to_sparse(mmread(scratch, spmatrix=False))
        values = sparse.csc_array(values.T if is_flipped else values)
        ids, about = _named(lists[top], values.shape[0], _FEATURE_COLUMNS)
        barcodes, metadata = _named(lists[side], values.shape[1], ())
        block = _ten_x(values, ids, about, barcodes, "10x Matrix Market", part)
        samples_in = "columns" if genes(top) > genes(side) else None
        return replace(block, column_data=metadata, samples_in=samples_in)

    return top, side, read


def _says_genes(name: str) -> int:
    """1 if a file's name says genes, -1 if it says cells, and otherwise 0.

    The last such word decides, as in `cells_x_genes.barcodes.txt`.
    """
    kinds = ((GENES_FILE, 1), (CELLS_FILE, -1))
    words = [(word.start(), sign) for kind, sign in kinds for word in kind.finditer(name)]
    return max(words, default=(0, 0))[1]


def from_hdf5(file: Any, part: str | None) -> Block:
    """The counts of an HDF5 file from any version of Cell Ranger."""
    from .hdf5 import check_size, names, sparse_group

    genomes = [name for name, node in file.items() if hasattr(node, "keys") and "barcodes" in node]
    if not genomes or "indptr" not in file[genomes[0]]:
        raise InputError(
            "This HDF5 file is not a 10x matrix, AnnData, Loom or BIOM table. From Cell Ranger, "
            "bring filtered_feature_bc_matrix.h5."
        )
    genome = genomes[0] if len(genomes) == 1 else choose(part, genomes) or genomes[0]
    group = file[genome]
    values = sparse_group(group, check_size(group["shape"])[:], "csc")
    keys = ["features/id", "features/name", "features/feature_type"]
    ids, *more = [names(group[key]) for key in [*keys, "genes", "gene_names"] if key in group]
    about = pd.DataFrame(dict(zip(_FEATURE_COLUMNS, more, strict=False)))
    block = _ten_x(values, ids, about, names(group["barcodes"]), "10x HDF5", part)
    if len(genomes) == 1:
        return block
    note = f"Of the genomes {listed(genomes)}, only {quoted(genome)} was read."
    return replace(block, part=genome, parts=tuple(genomes), notes=(*block.notes, note))


def _copy_checked(source: Path, target: Path) -> None:
    """A copy of a Matrix Market file that SciPy reads safely and faithfully.

    Its reader cuts an "integer" such as 1e+05 to 1, ignores what trails a number, and can crash the
    process on a stream, a NUL or a missing last newline.
    """
    with source.open("rb") as stream, target.open("wb") as out:
        banner = stream.readline(1000).removeprefix(b"\xef\xbb\xbf")
        out.write(banner.replace(b"integer", b"real"))
        while (block := stream.readline(limits.MAX_LINE_CHARS)).startswith(b"%"):
            pass
        while block:
            if stray := block.translate(None, b"0123456789 \t\r\n.eE+-"):
                text = quoted(stray[:3].decode(errors="replace"))
                raise InputError(f"The matrix holds {text} among its numbers. Export it again.")
            out.write(block)
            block = stream.read(2**22)
        out.write(b"\n")


def _lines(file: File) -> pd.DataFrame:
    with blame(file.name):
        limits.check_bytes(file.path.stat().st_size, limits.MAX_DOCUMENT_BYTES, "The list")
        cells = from_text(file.path, separators="\t,")
        rows = (row for batch in cells.batches for row in batch.to_pylist())
        return pd.DataFrame([row for row in rows if any(row) and not row[0].startswith("# ")])


def _named(
    lines: pd.DataFrame, size: int, usual: Sequence[str]
) -> tuple[pd.Index, pd.DataFrame | None]:
    """A list's IDs and its other columns. With more than `size` lines, the first is a header."""
    if (peaks := _peaks(lines.iloc[-size:])) is not None:
        return peaks, None
    more = [*usual, *[""] * lines.shape[1]][: lines.shape[1] - 1]
    rest = lines.iloc[-size:, 1:].set_axis(lines.iloc[0, 1:] if len(lines) > size else more, axis=1)
    return as_ids(lines.iloc[-size:, 0]), beside(rest)


def _peaks(lines: pd.DataFrame) -> pd.Index | None:
    """The lines of a BED file as `chr1:100-600`, which is how Cell Ranger names peaks elsewhere."""
    if lines.shape[1] < 3 or not all(lines[j].str.fullmatch(r"\d+").all() for j in (1, 2)):
        return None
    if lines[0].is_unique and not lines[0].str.startswith("chr").all():
        return None
    return as_ids(lines[0] + ":" + lines[1] + "-" + lines[2])


def _ten_x(
    values: Any,
    ids: pd.Index,
    about: pd.DataFrame | None,
    barcodes: pd.Index,
    name: str,
    part: str | None,
) -> Block:
    notes: tuple[str, ...] = ()
    if about is not None and "Symbol" in about and ids.nunique() < about["Symbol"].nunique():
        ids = as_ids(about["Symbol"])
        notes = ("The gene IDs repeat, so the symbols are used as IDs.",)
    block = Block(values, ids, barcodes, name, "columns", row_data=about, notes=notes)
    return one_feature_type(block, part)
