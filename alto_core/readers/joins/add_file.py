"""Add metadata or a taxonomy to a table that has been read already."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...tables.table import CountTable
from ...tables.wording import listed
from .join import with_metadata, with_taxonomy


def with_companion(table: CountTable, path: Path, role: str = "") -> CountTable:
    """Join a file to the table in its `role`. With no role, try metadata and then taxonomy.

    New metadata is added to the old, or replaces it if `is_new_version` says so.
    """
    if role == "taxonomy":
        return with_taxonomy(table, path)
    try:
        joined = with_metadata(table, path)
    except InputError as error:
        if not role:
            with suppress(InputError):
                return with_taxonomy(table, path)
        raise error
    old, new = table.metadata, joined.metadata
    if old is None or new is None:
        return joined
    others = old.drop(columns=new.columns, errors="ignore")
    if is_new_version(set(old), set(new)):
        note = f"The new metadata replaces the old, which also had {listed(others.columns)}."
        return replace(joined, notes=(*joined.notes, note)) if others.shape[1] else joined
    assert joined.reading is not None
    roles = (*(table.reading.roles if table.reading else ()), (path.name, "metadata"))
    return replace(joined, metadata=new.join(others), reading=replace(joined.reading, roles=roles))


def is_new_version(old_columns: set[str], new_columns: set[str]) -> bool:
    """Whether a file has most of the old columns, and so should replace them all.

    A file with fewer of them only corrects or adds columns.
    """
    return 2 * len(old_columns & new_columns) > len(old_columns)
