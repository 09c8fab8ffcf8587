"""GMT files: on each line a set's name, a description and its genes, separated by tabs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from ..tables import limits
from ..tables.table import CountTable, Reading
from ..tables.wording import counted, listed
from .formats.files import File, blame, unpacking
from .formats.text import from_text

MAX_BYTES = 128 * 2**20
_LAYOUT = (
    "Each line of a GMT file has a set's name, a description and its genes, with tabs between."
)
# Enrichr's libraries can give each gene a weight, as in "CD3D,1.0".
_WEIGHT = re.compile(r",[\d.]+$")


def read_gene_sets(paths: Sequence[Path]) -> CountTable:
    """The sets in some GMT files, as a `set_table`."""
    sets: dict[str, list[str]] = {}
    empty = []
    with unpacking() as unpacker:
        files = [file for path in paths for file in unpacker.open(path)]
        for name, genes in (line for file in files for line in _lines(file)):
            if not genes:
                empty.append(name)
                continue
            # Different sets of one name are numbered, and a repeated set is kept once.
            unique, copies = name, 1
            while set(sets.setdefault(unique, genes)) != set(genes):
                copies += 1
                limits.check_count(copies, 100, f"or more sets called {name}")
                unique = f"{name} ({copies})"
    notes = [f"Left out {counted(len(empty), 'line')} without genes: {listed(empty)}."]
    reading = Reading("GMT", ((" + ".join(path.name for path in paths), "counts"),))
    return replace(set_table(sets), notes=tuple(notes) if empty else (), reading=reading)


def set_table(sets: Mapping[str, Iterable[str]]) -> CountTable:
    """A table of sets × genes, with 1 where the set has the gene, to store like any other table."""
    members = [list(dict.fromkeys(genes)) for genes in sets.values()]
    codes, genes = pd.Index([gene for row in members for gene in row], dtype=str).factorize()
    if not len(genes):
        raise InputError("The gene sets hold no genes.")
    ends = np.cumsum([0, *map(len, members)])
    arrays = np.ones(len(codes), np.float32), codes.astype(np.int32), ends.astype(np.int32)
    counts = sparse.csr_array(arrays, shape=(len(members), len(genes)))
    counts.sort_indices()
    return CountTable(counts, pd.Index(list(sets), dtype=str), genes)


def _lines(file: File) -> list[tuple[str, list[str]]]:
    with blame(file.name):
        if file.kind != "text":
            raise InputError(f"It is not a text file. {_LAYOUT}")
        if file.path.stat().st_size > MAX_BYTES:
            raise InputError(f"It is larger than {MAX_BYTES >> 20} MB. Bring fewer gene sets.")
        lines = []
        for batch in from_text(file.path, "\t").batches:
            for row in batch.to_pylist():
                name, *cells = [cell.strip() for cell in row] or [""]
                genes = [_WEIGHT.sub("", cell) for cell in cells[1:] if cell]
                if genes and not name:
                    raise InputError(f"The set that starts with {genes[0]} has no name. {_LAYOUT}")
                if name and not name.startswith("#"):
                    lines.append((name, genes))
        if not any(genes for _, genes in lines):
            raise InputError(f"It holds no gene sets. {_LAYOUT}")
        return lines
