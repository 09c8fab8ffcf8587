"""Limit guesses at the lab's password and at members' passwords, across all web workers."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from flask import request

from alto_core.errors import InputError
from alto_core.storage.store import Store

from . import access
from .cache import open_cache

_WINDOW_SECONDS = 300
_TRIES_PER_ADDRESS, _TRIES_IN_ALL = 10, 200


class WrongPassword(InputError):
    pass


class TooManyAttempts(InputError):
    def __init__(self) -> None:
        super().__init__("Too many attempts. Try again in five minutes.")


@contextmanager
def attempt(store: Store) -> Iterator[None]:
    """Check a password in this block, and raise `WrongPassword` if it is wrong.

    The attempt is counted beforehand, so that parallel guesses cannot exceed the limit. It is
    subtracted again if the block raises nothing.
    """
    address, window = request.remote_addr, time.time() // _WINDOW_SECONDS
    if access.settings().trusts(address):
        address = request.access_route[-1]
    limits = {
        f"tries {address} {window}": _TRIES_PER_ADDRESS,
        f"tries everyone {window}": _TRIES_IN_ALL,
    }
    with open_cache(store.root / "cache") as cache:
        for key, limit in limits.items():
            cache.add(key, 0, expire=_WINDOW_SECONDS, retry=True)
            if cache.incr(key, retry=True) > limit:
                raise TooManyAttempts
        yield
        for key in limits:
            cache.decr(key, retry=True)
