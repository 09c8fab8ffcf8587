"""The accounts of a lab's members, a file for each.

A record's `owner` is an account's `owner`, or else stands for someone who has no account:
"user:<name>" from a sign-on proxy, "local" on a laptop, or "browser:<id>" from Alto 0.1.0, which
knew a member only by a cookie.
"""

import secrets
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
from werkzeug.security import check_password_hash, generate_password_hash

from ..analysis.files import digest
from ..errors import InputError
from . import damage
from .store import Store

MAX_NAME, MIN_PASSWORD = 60, 8


@dataclass(frozen=True)
class Member:
    """One account. Its field names are the keys of its file.

    `admitted_by` is a hash of the lab password that the member last gave. A browser is signed in
    while its cookie holds `session_key`, so a new key ends every session.
    """

    owner: str
    name: str
    password_hash: str = field(repr=False)
    admitted_by: str = field(repr=False)
    session_key: str = field(repr=False)


def create(
    store: Store, name: str, password: str, admitted_by: str, browser: str | None = None
) -> Member:
    """Add a member. With `browser`, the account takes the place of that owner from Alto 0.1.0."""
    name, owner = _checked_name(name), browser or f"member:{secrets.token_hex(16)}"
    member = Member(owner, name, _hashed(password), admitted_by, secrets.token_hex(16))
    with store.lock():
        if named(store, name):
            raise InputError(
                f"The name {name} is taken. Choose another, or sign in if it is yours."
            )
        if browser and not is_unclaimed(store, browser):
            raise InputError("This browser's analyses are in an account already. Sign in to it.")
        _write(store, member)
        _mark_claimed(store, owner)
    return member


def get(store: Store, owner: str) -> Member | None:
    return _read(store, _path(store, owner))


def everyone(store: Store) -> list[Member]:
    found = filter(None, (_read(store, path) for path in _paths(store)))
    return sorted(found, key=lambda member: _folded(member.name))


def count_unreadable(store: Store) -> int:
    return sum(_read(store, path) is None for path in _paths(store))


def renew_spares(store: Store) -> None:
    with store.lock():
        for member in everyone(store):
            damage.renew_spare(_path(store, member.owner))


def named(store: Store, name: str) -> Member | None:
    """The member of this name, whatever its letter case and spacing."""
    return next((one for one in everyone(store) if _folded(one.name) == _folded(name)), None)


def display_name(store: Store, owner: str) -> str:
    """What colleagues call the owner of an analysis. It never reveals an owner's ID."""
    if owner.startswith("user:"):
        return owner.removeprefix("user:")
    member = get(store, owner)
    return member.name if member else "A colleague"


def authenticate(store: Store, name: str, password: str) -> Member | None:
    """The member who has this name and password, if there is one."""
    member, password = named(store, name), unicodedata.normalize("NFKC", password)
    if member is None:
        # Take as long as for a wrong password, so that the delay does not reveal who is a member.
        generate_password_hash(password)
        return None
    return member if check_password_hash(member.password_hash, password) else None


def set_password(store: Store, owner: str, password: str) -> Member:
    return end_sessions(store, owner, password_hash=_hashed(password))


def end_sessions(store: Store, owner: str, **changes: str) -> Member:
    """Sign a member out of every browser, and make any `changes` to the account in that step."""
    with store.lock():
        if (old := get(store, owner)) is None:
            raise InputError("This account has been removed.")
        member = replace(old, session_key=secrets.token_hex(16), **changes)
        _write(store, member)
    return member


def is_unclaimed(store: Store, owner: str) -> bool:
    """Whether a cookie or personal link from Alto 0.1.0 still opens this owner's analyses."""
    path = _path(store, owner)
    is_claimed = any(path.parent.glob(f"{path.stem}.*"))
    return owner.startswith("browser:") and not is_claimed


def hand_over(store: Store, owner: str, heir: str) -> int:
    """Give all of one owner's analyses to another, and return how many. Share links stay."""
    with store.lock():
        records = store.records(owner)
        for record in records:
            store.change_owner(record.id, heir)
        # This comes last, so that a personal link can be used again after a crash part-way.
        _mark_claimed(store, owner)
    return len(records)


def remove(store: Store, owner: str) -> None:
    """Delete an account, and any analyses that it still has."""
    with store.lock():
        for record in store.records(owner):
            store.delete(record.id)
        _mark_claimed(store, owner)
        damage.remove_both(_path(store, owner))


def _path(store: Store, owner: str) -> Path:
    return store.root / "members" / f"{digest(owner)}.json"


def _mark_claimed(store: Store, owner: str) -> None:
    # A file of its own, so that removing or losing the account cannot revive an old cookie or link.
    if owner.startswith("browser:"):
        _path(store, owner).with_suffix(".claimed").touch()


def _paths(store: Store) -> set[Path]:
    """Each account's path, even if only its spare or a damaged copy is left."""
    files = store.root.glob("members/*.json*")
    return {path.with_name(f"{path.name.partition('.')[0]}.json") for path in files}


def _write(store: Store, member: Member) -> None:
    damage.write_twice(_path(store, member.owner), msgspec.json.encode(member))


def _read(store: Store, path: Path) -> Member | None:
    with suppress(OSError):
        member = damage.read_or_restore(path, damage.json_parser(Member), store.lock)
        if member or not damage.set_aside_from(path):
            return member
    damage.log_once(path, "Cannot read the account. `alto users` can hand over its analyses.")
    return None


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _checked_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= MAX_NAME:
        raise InputError(f"Choose a name of 1 to {MAX_NAME} characters.")
    if not name.isprintable():
        raise InputError("That name has an invisible character. Type it rather than paste it.")
    # `alto users` takes either a name or an owner's ID, so a name must not look like one.
    if ":" in _folded(name) or _folded(name) == "local":
        raise InputError("A name cannot have a colon, or be “local”. Choose another.")
    return name


def _hashed(password: str) -> str:
    if len(password) < MIN_PASSWORD:
        raise InputError(f"Choose a password of at least {MIN_PASSWORD} characters.")
    # Keyboards differ in how they encode an accented letter.
    return generate_password_hash(unicodedata.normalize("NFKC", password))
