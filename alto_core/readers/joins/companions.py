"""The other tables that came with the counts, each joined to the side that it describes."""

from dataclasses import dataclass, replace

import pandas as pd

from ...errors import InputError
from ...tables.table import CountTable
from ...tables.wording import quoted
from ..formats.files import blame
from ..items import COMPANION_NAME, Item
from ..layout.matching import better_match
from ..layout.orientation import describes_samples
from .join import join


@dataclass(frozen=True, eq=False)
class Sheets:
    """A table of metadata or taxonomy that is to be joined to the counts.

    `role` is a guess unless `is_certain`. `is_optional` marks one of several sheets or objects in a
    file, which may have nothing to do with the counts. `is_inside` says that it is in the same file
    as the counts.
    """

    name: str
    frames: list[pd.DataFrame]
    role: str
    is_certain: bool = True
    is_optional: bool = False
    is_inside: bool = False


def find_companions(items: list[Item], chosen: list[Item]) -> list[Sheets]:
    """Every item other than the counts that could describe the samples or the features."""
    counts, found = chosen[0], []
    # Among sheets, one called Samples or Metadata comes before one that merely has the same IDs.
    for item in sorted(items, key=lambda i: (not COMPANION_NAME.search(i.name), "$" in i.name)):
        inside = item.path == counts.path
        if item in chosen or (inside and item.of not in (None, counts.name)):
            continue
        together = [other for other in items if other.path == item.path]
        with blame(item.file):
            if not inside and not any(other.frame for other in together):
                raise InputError("This is a second count table. Bring one at a time.")
            if not item.frame or (inside and _is_alike(item, counts)):
                continue
            frame = item.frame()
        if not frame.empty:
            role = item.role or {1: "metadata", -1: "taxonomy", 0: ""}[describes_samples(frame)]
            name = quoted(item.name) if inside else item.file
            found.append(Sheets(name, [frame], role, bool(item.role), len(together) > 1, inside))
    return found


def join_all(table: CountTable, companions: list[Sheets]) -> CountTable:
    """Join each companion to the samples or the features, whichever its IDs match.

    An optional companion of uncertain role is used only if nothing was joined to that side yet.
    """
    taken, unused = set(), []
    for sheets in companions:
        role, frame = sheets.role, sheets.frames[0]
        if not sheets.is_certain:
            side = better_match(table.samples, table.features, frame)
            role = {1: "metadata", -1: "taxonomy", 0: role or "metadata"}[side]
            if sheets.is_optional and (not side or role in taken):
                unused.append(sheets.name)
                continue
        held = getattr(table, role)
        try:
            if not (sheets.is_inside and held is not None and set(frame) <= set(held)):
                table = join(table, sheets.name, sheets.frames, role)
        except InputError as error:
            if not sheets.is_optional:
                error.about(sheets.name)
                raise
            table = replace(table, notes=(*table.notes, f"{error} It was not used."))
            continue
        taken.add(role)
        if table.reading and not sheets.is_inside:
            roles = (*table.reading.roles, (sheets.name, role))
            table = replace(table, reading=replace(table.reading, roles=roles))
    used = dict(table.reading.roles) if table.reading else {}
    if unused := [name for name in dict.fromkeys(unused) if name not in used]:
        note = f"Not used as metadata or taxonomy: {', '.join(unused)}."
        table = replace(table, notes=(*table.notes, note))
    return table


def _is_alike(item: Item, counts: Item) -> bool:
    """Whether an item is another version of the counts, such as their proportions."""
    ours, theirs = (set(i.preview[0][1:]) if i.preview else set() for i in (item, counts))
    return bool(item.strength) and (item.columns > 200 or len(ours & theirs) > len(ours) / 2)
