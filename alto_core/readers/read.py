"""From files to a CountTable."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from ..arguments import Kind, OneOf, public
from ..errors import AmbiguousInput, InputError, number
from ..tables.ids import as_names
from ..tables.table import CountTable, Reading
from ..tables.wording import listed, quoted
from .block import Block, Request, choose, table_fields, transposed
from .documents import with_text_column
from .formats.files import Unpacker, blame, in_file, unpacking
from .formats.kinds import not_a_table
from .items import COMPANION_NAME, Item, pick
from .joins.companions import Sheets, find_companions, join_all
from .joins.join import Companion, load
from .layout.header import FIRST_ROW
from .layout.merge import side_by_side
from .layout.sheet import errors_with_preview, read_matrix
from .objects import Names
from .sources import find_items

FILE_ROLES = ("counts", "metadata", "taxonomy", "ignored")


def _is_source(value: object) -> bool:
    paths = value if isinstance(value, list | tuple) else [value]
    return bool(paths) and all(isinstance(path, str | os.PathLike) for path in paths)


Source: TypeAlias = Annotated[
    str | Path | Sequence[str | Path], Kind("a file, a folder or a list of files", _is_source)
]


@public
def read_counts(
    source: Source,
    metadata: Companion | None = None,
    taxonomy: Companion | None = None,
    samples_in: Annotated[str, OneOf(("rows", "columns"))] | None = None,
    *,
    part: str | None = None,
    as_metadata: Names = (),
    as_features: Names = (),
    ignore: Names = (),
    header: int | None = None,
    roles: Mapping[str, str] | None = None,
    text: str | None = None,
) -> CountTable:
    """Read a count table, with its metadata and taxonomy, as samples × features.

    Parameters
    ----------
    source : path or list of paths
        A file, a 10x folder, or several files, whose roles are found from their content.
    metadata : path or DataFrame, optional
        A table about the samples.
    taxonomy : path or DataFrame, optional
        A table about the features.
    samples_in : {"rows", "columns"}, optional
        Where the file has its samples. By default this is found from the files.
    part : str, optional
        The sheet, layer, R object, mothur label or MetaPhlAn rank to read.
    as_metadata : list of str, optional
        Rows or columns to take as metadata. One with no name of its own is "row:7" or "column:3",
        counting from 1.
    as_features : list of str, optional
        Rows or columns to take as counts.
    ignore : list of str, optional
        Rows or columns to leave out.
    header : int, optional
        The number of the row that names the columns, or 0 if none does.
    roles : dict, optional
        What a file holds, by its name: "counts", "metadata", "taxonomy" or "ignored".
    text : str, optional
        The column of documents whose words to count; "files" if each text file is a document; or
        "" if there are none. By default documents are recognised, or you are asked. Every word is
        counted: `prepare`, or else `fit_models`, removes stop words and rare ones.

    Returns
    -------
    CountTable
        The table. Its `notes` say what was set aside, merged or repaired.

    Raises
    ------
    AmbiguousInput
        If the files can be read in two ways. The message names the keyword that settles it.

    Examples
    --------
    >>> import alto_core as alto
    >>> from pathlib import Path
    >>> _ = Path("counts.csv").write_text("sample,Prevotella,Blautia\\nS1,5,0\\nS2,1,7\\nS3,2,2\\n")
    >>> alto.read_counts("counts.csv", samples_in="rows").depths.tolist() == [5, 8, 4]
    True
    """
    paths, roles = _paths(source), roles or {}
    part, header = _header(part, header)
    given = {"metadata": metadata, "taxonomy": taxonomy}
    companions = [Sheets(*load(s, role), role) for role, s in given.items() if s is not None]
    with unpacking(lenient=True) as unpacker:
        items, helpers = _find_items(paths, unpacker, roles, text)
        asked = Request(
            *(samples_in, part, as_names(as_metadata), as_names(as_features), as_names(ignore)),
            header=header,
        )
        items = with_text_column(items, text, asked)
        left_out = _left_out(unpacker, items)
        chosen, part = _choose(items, part)
        companions = [*find_companions(items, chosen), *companions]
        frames = tuple((c.role, frame) for c in companions for frame in c.frames)
        request = replace(
            asked,
            part=part,
            companions=frames,
            known=frozenset(i for _, frame in frames for i in frame.iloc[:, 0]),
            is_counts=roles.get(chosen[0].file) == "counts",
        )
        block = _read(items, chosen, request)
    with blame(chosen[0].file), errors_with_preview(block.sheet):
        if part and not f"/{block.part}".lower().endswith(f"/{part.lower()}"):
            choose(part, block.parts)
        upright = block if block.samples_in == "rows" else transposed(block)
        table = CountTable(**table_fields(replace(upright, notes=(*block.notes, *left_out))))
    held = (*((item.file, "counts") for item in chosen), *helpers.items())
    reading = Reading(
        *(block.format, held, block.samples_in or "rows", block.can_flip),
        *(block.part, block.parts, block.moved),
        sheet=block.sheet,
        text=block.text,
        text_columns=block.text_columns,
    )
    return join_all(replace(table, reading=reading), companions)


def _header(part: str | None, header: Any) -> tuple[str | None, int | None]:
    """`part` may end in an answer about the header, as in "Sheet1/no-header"."""
    rest, _, answer = (part or "").rpartition("/")
    if header is not None:
        header = number(header, "header", int, 0)
    if answer in ("header", "no-header"):
        return rest or None, (FIRST_ROW if answer == "header" else 0) if header is None else header
    return part, header


def _paths(source: Any) -> list[Path]:
    paths = list(source) if isinstance(source, list | tuple) else [source]
    return [Path(path).expanduser() for path in dict.fromkeys(paths)]


def _find_items(
    paths: list[Path], unpacker: Unpacker, roles: Mapping[str, str], text: str | None
) -> tuple[list[Item], dict[str, str]]:
    """The tables in the files, in the roles that the user gave; and the other files' roles."""
    for name, role in roles.items():
        if role not in FILE_ROLES:
            raise InputError(f"The role of {name} must be one of {listed(FILE_ROLES)}.")
    ignored = {name: role for name, role in roles.items() if role == "ignored"}
    wanted = [path for path in paths if path.name not in ignored]
    if saved := [path.name for path in wanted if path.suffix.lower() == ".alto"]:
        raise InputError(
            f"{saved[0]} is a saved analysis, not a table. Open it on its own, or in Python with "
            "open_analysis."
        ).about(saved[0])
    items, helpers = find_items(wanted, unpacker, text)
    names = dict.fromkeys([*(path.name for path in paths), *(item.file for item in items)])
    if unknown := [name for name in roles if name not in names]:
        raise InputError(f"There is no file called {listed(unknown)}. Name one of {listed(names)}.")
    has_counts = any(roles.get(item.file) == "counts" for item in items)
    kept = []
    for item in items:
        role = roles.get(item.file, "")
        if role in ("metadata", "taxonomy"):
            kept.append(replace(item, role=role, block=None, strength=0))
        elif role == "counts":
            kept.append(item)
        elif not role:
            kept.append(replace(item, block=None, strength=0) if has_counts else item)
    return kept, helpers | ignored


def _left_out(unpacker: Unpacker, items: list[Item]) -> list[str]:
    """Notes on the files that hold no table. Without counts beside them, they are the error."""
    for name, held in unpacker.left_out[:1]:
        if not any(item.strength and item.block for item in items):
            raise in_file(name, not_a_table(held))
    return [f"Left out {quoted(name)}, which holds {held}." for name, held in unpacker.left_out]


def _choose(items: list[Item], part: str | None) -> tuple[list[Item], str | None]:
    """The items that hold the counts, and what is left of `part` once it has named one."""
    for item in items:
        if part and item.block and item.name:
            if part == item.name or (item.name.endswith(f"${part}") and item.strength):
                return [item], None
            if part.startswith((f"{item.name}/", f"{item.name}$")):
                return [item], part[len(item.name) + 1 :]
    return pick(items), part


def _read(items: list[Item], chosen: list[Item], request: Request) -> Block:
    first = chosen[0]
    rivals = [i for i in items if i.strength and not COMPANION_NAME.search(i.name)]
    rivals = [i for i in rivals if i.name.count("$") <= max(first.name.count("$"), 1)]
    parts = [i.name for i in items if i.path == first.path and i.name and i in (first, *rivals)]
    if len(chosen) > 1:
        return _merged(chosen, request)
    assert first.block
    try:
        with blame(first.file):
            block = first.block(request)
            block = block if block.sheet or first.is_text else read_matrix(block, request)
    except AmbiguousInput as ask:
        if len(parts) < 2 or ask.option != "part":
            raise
        choices = {f"{first.name}/{answer}": words for answer, words in ask.choices.items()}
        with errors_with_preview(ask.sheet):
            named = AmbiguousInput(ask.question, "part", choices, ask.preview)
            raise named.about(first.file) from None
    if len(parts) < 2:
        return block
    others = [name for name in parts if name != first.name]
    note = f"The counts were taken from {quoted(first.name)}, not {listed(others)}."
    part = f"{first.name}/{block.part}" if request.part and block.part else first.name
    return replace(block, part=part, parts=tuple(parts), notes=(*block.notes, note))


def _merged(chosen: list[Item], request: Request) -> Block:
    """Each file's one column is a sample, whatever stands beside it."""
    each = replace(request, samples_in=request.samples_in or "columns", is_one_sample=True)
    blocks = []
    for item in chosen:
        assert item.block
        with blame(item.file):
            blocks.append(item.block(each))
    return read_matrix(side_by_side([item.file for item in chosen], blocks), request)
