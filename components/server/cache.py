"""The data folder's `cache/`, which holds nothing that would be missed."""

import sqlite3
from contextlib import closing
from functools import lru_cache
from pathlib import Path

import diskcache

from alto_core.storage.damage import set_aside


def open_cache(folder: Path) -> diskcache.Cache:
    """The cache in `folder`, begun afresh if its database is damaged or missing."""
    path = folder / diskcache.core.DBNAME
    try:
        with closing(sqlite3.connect(path)) as database:
            database.execute("SELECT 1 FROM Cache")
            if (found := database.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(found)
        return _opened(folder, path.stat().st_ino)
    # It is new, empty or busy.
    except (sqlite3.OperationalError, FileNotFoundError):
        pass
    except sqlite3.DatabaseError as error:
        for part in ("", "-wal", "-shm"):
            set_aside(path.with_name(path.name + part), str(error))
    _opened.cache_clear()
    return _opened(folder, None)


@lru_cache(8)
def _opened(folder: Path, _inode: int | None) -> diskcache.Cache:
    # Nothing is mapped into memory, because a mapped file that is cut short kills the process.
    return diskcache.Cache(
        folder, sqlite_mmap_size=0, sqlite_journal_mode="delete", sqlite_synchronous=0
    )
