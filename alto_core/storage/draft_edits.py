"""Changes to a draft's list of uploads. Each returns a new draft, and touches no file."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..analysis.plan import ReadOptions
from ..errors import InputError
from ..tables.wording import listed
from .record import ROLES, Draft, Upload


def edited(draft: Draft, files: Iterable[Upload], **fields: Any) -> Draft:
    paths = {file.path for file in files}
    uploads = (replace(file, **fields) if file.path in paths else file for file in draft.uploads)
    return replace(draft, uploads=tuple(uploads))


def added(draft: Draft, path: str, role: str = "") -> Draft:
    """Add a file. A refused file is set aside, because the new one may be its correction."""
    if known := _at(draft, path):
        return draft if known[0].is_active and not role else with_role(draft, path, role)
    if role != "model":
        for file in draft.table_files:
            if file.is_new and file.is_faulty:
                draft = edited(with_role(draft, file.path, "ignored"), [file], note=file.note)
    return replace(draft, uploads=(*draft.uploads, Upload(path, role)))


def removed(draft: Draft, path: str) -> Draft:
    """Remove a file, and restore any files that it had replaced."""
    draft = with_role(draft, path, "ignored")
    return replace(draft, uploads=tuple(file for file in draft.uploads if file.path != path))


def with_role(draft: Draft, path: str, role: str) -> Draft:
    """Set a file's role. If `role` is empty, the reader decides the role.

    The file is then read as if it had just been uploaded, which restores it if it was replaced.
    """
    if role not in ("", *ROLES):
        raise InputError(f"A file's role is one of {listed(ROLES)}.")
    if not (found := _at(draft, path)):
        return draft
    (file,) = found
    if file.holds_counts and role in ("", "counts"):
        return edited(draft, found, role=role)
    earlier = [other for other in draft.uploads if other.replaced_by == path]
    if file.replaced_by and file.found == "counts" and role in ("", "counts"):
        # Include the other files of the same table, such as a matrix's barcodes.
        found = [
            f for f in draft.uploads if (f.replaced_by, f.found) == (file.replaced_by, "counts")
        ]
    # A table made of several files, such as one for each sample, is kept while any of them is left.
    rest = [f.path for f in draft.uploads if f.holds_counts and file.holds_counts and f != file]
    draft = edited(draft, earlier, replaced_by=rest[0] if rest else file.replaced_by)
    draft = edited(draft, found, replaced_by="", found="", note="", is_new=True, is_faulty=False)
    draft = edited(draft, [file], role=role)
    return _with_earlier_counts(draft) if file.holds_counts and not rest else draft


def counts_replaced(draft: Draft, successors: list[Upload]) -> Draft:
    """Replace the count files. Reading corrections stay with the table that they were made for."""
    old = [file for file in draft.uploads if file.holds_counts]
    draft = edited(draft, old, replaced_by=successors[0].path, reading=draft.reading)
    return replace(
        edited(draft, successors, found="counts", reading=None),
        reading=saved_reading(successors),
        base=None,
        replaced_base=draft.base or draft.replaced_base,
    )


def saved_reading(files: list[Upload]) -> ReadOptions:
    return next((file.reading for file in files if file.reading), ReadOptions())


def _with_earlier_counts(draft: Draft) -> Draft:
    """After a count file is removed, restore the table that it replaced, with its corrections."""
    counts = [file for file in draft.uploads if file.holds_counts]
    if not counts:
        return replace(draft, reading=ReadOptions(), base=draft.replaced_base, replaced_base=None)
    return replace(edited(draft, counts, reading=None), reading=saved_reading(counts))


def _at(draft: Draft, path: str) -> list[Upload]:
    return [file for file in draft.uploads if file.path == path]
