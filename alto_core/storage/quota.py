"""How much of the disk each owner's analyses take, and the limit on it.

It is measured only when someone adds something: an upload, a run or a copy. Work that has started
is never cut short, so an owner can end a little above the limit.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from .record import Record
from .store import Store

_UNITS = ((2**30, "GB"), (2**20, "MB"), (2**10, "kB"))


def disk_use(store: Store, records: Iterable[Record]) -> int:
    """The bytes of these analyses. A table or result that several of them use counts once."""
    return sum(map(_size, {path for record in records for path in store.paths(record)}))


def check_quota(store: Store, owner: str, adding: int = 0) -> None:
    """Refuse to start something new if it would take the owner past the store's quota."""
    if not store.quota or (used := disk_use(store, store.records(owner))) + adding <= store.quota:
        return
    needed = f", and this needs {amount(adding)} more" if adding else ""
    raise InputError(
        f"Your analyses take {amount(used)} of your {amount(store.quota)} on this server{needed}. "
        "They are all kept. To make room, export one and delete it on the home page, or ask "
        "whoever runs Alto for more space."
    )


def amount(size: float) -> str:
    """A number of bytes in words, such as "1.5 GB"."""
    unit, name = next((u, n) for u, n in _UNITS if size >= u or n == "kB")
    return f"{size / unit:,.1f}".removesuffix(".0") + f" {name}"


def _size(path: Path) -> int:
    # A worker may rename or remove a file at any moment.
    with suppress(FileNotFoundError):
        return sum(map(_size, path.iterdir())) if path.is_dir() else path.stat().st_size
    return 0
