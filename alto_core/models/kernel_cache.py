"""A last place for numba's compiled kernels, where neither the install nor the home is writable."""

import os
import stat
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from numba.core import caching


class _TemporaryLocator(caching.UserWideCacheLocator):
    def get_cache_path(self) -> str:
        return str(private_folder() / Path(super().get_cache_path()).name)


def allow_temporary_cache() -> None:
    """Call this before importing cached kernels, which numba refuses if it has nowhere to write."""
    if _TemporaryLocator not in (locators := caching.CacheImpl._locator_classes):
        locators.append(_TemporaryLocator)


@cache
def private_folder() -> Path:
    """A temporary folder that only this user can write to, since numba runs the code in it.

    It has a fixed name, so that later runs need not compile again, unless that name is taken.
    """
    user = os.getuid() if hasattr(os, "getuid") else None
    folder = Path(tempfile.gettempdir(), f"alto-kernels-{user or 0}")
    with suppress(OSError):
        folder.mkdir(0o700, exist_ok=True)
        found = folder.lstat()
        # On Windows, which has no user ids, each user has a temporary folder of their own.
        if user is None or (found.st_uid, found.st_mode & ~stat.S_ISGID) == (user, 0o40700):
            return folder
    return Path(tempfile.mkdtemp(prefix="alto-kernels-"))
