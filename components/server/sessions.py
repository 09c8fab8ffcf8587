"""What a browser's cookie proves, on a server with a lab password or token.

| Keys in the cookie | Meaning |
|---|---|
| `member`, `key` | Signed in to an account, while `key` is that account's session key |
| `admitted`, `admitted_at` | Gave the lab password within the last hour, so may create an account |
| `owner` | Had these analyses under Alto 0.1.0. It is kept until they are in an account |
| `pass` | Gave the lab password under Alto 0.1.0, or to a notebook's server |
"""

import hashlib
import hmac
import time
from datetime import timedelta
from typing import Any

from flask import Flask, current_app, request, session
from flask.sessions import SecureCookieSessionInterface

from alto_core.storage import members
from alto_core.storage.members import Member
from alto_core.storage.store import Store

_ADMITTED_SECONDS = 3600


def configure(server: Flask, lab_password: str) -> None:
    # Accounts keep this on disk beside the secret key, so it is a hash that is slow to guess from.
    salt = str(server.secret_key).encode()
    slow = hashlib.scrypt(lab_password.encode(), salt=salt, n=2**14, r=8, p=1, dklen=16)
    server.session_interface = _Cookies()
    server.config.update(
        ALTO_PASS=_fingerprint(server, lab_password),
        ALTO_ADMISSION=slow.hex(),
        SESSION_COOKIE_NAME=f"alto-{_fingerprint(server, '')[:8]}",
        SESSION_COOKIE_PATH=server.config["ALTO"].url_prefix,
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(days=400),
        SESSION_REFRESH_EACH_REQUEST=False,
    )


def owner(store: Store) -> str | None:
    """The owner that this browser acts for, or None if it is not signed in."""
    if found := member(store):
        return found.owner if found.admitted_by == admission() else None
    # A page that was open during the upgrade goes on working until it is loaded again.
    return old_owner(store) if has_pass() else None


def member(store: Store) -> Member | None:
    """The account whose password this browser gave, even if the lab's has changed since."""
    found = members.get(store, session["member"]) if "member" in session else None
    return found if found and hmac.compare_digest(found.session_key, session["key"]) else None


def old_owner(store: Store) -> str | None:
    """Who this browser was under Alto 0.1.0, unless those analyses are in an account by now."""
    was = session.get("owner")
    return was if was and members.is_unclaimed(store, was) else None


def admission() -> str:
    """A hash of today's lab password."""
    return current_app.config["ALTO_ADMISSION"]


def is_lab_password(given: str) -> bool:
    return hmac.compare_digest(_fingerprint(current_app, given), current_app.config["ALTO_PASS"])


def has_pass() -> bool:
    return session.get("pass") == current_app.config["ALTO_PASS"]


def is_admitted(store: Store) -> bool:
    """Whether this browser may create an account."""
    is_recent = time.time() - session.get("admitted_at", 0) < _ADMITTED_SECONDS
    is_current = session.get("admitted") == admission()
    return (is_recent and is_current) or (has_pass() and old_owner(store) is not None)


def admit() -> None:
    session.update(admitted=admission(), admitted_at=time.time())


def give_pass() -> None:
    session.permanent = True
    session["pass"] = current_app.config["ALTO_PASS"]


def start(store: Store, account: Member) -> None:
    forget(store)
    session.permanent = True
    session.update(member=account.owner, key=account.session_key)


def forget(store: Store) -> None:
    """Empty the cookie, except of the only way to any analyses from Alto 0.1.0."""
    was = old_owner(store)
    session.clear()
    if was and store.records(was):
        session.permanent = True
        session["owner"] = was


class _Cookies(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure or request.headers.get("X-Forwarded-Proto") == "https"

    def should_set_cookie(self, app: Flask, session: Any) -> bool:
        # Opening the home page renews the cookie, so that a regular user stays signed in.
        return session.modified or request.path == app.config["ALTO"].url_prefix


def _fingerprint(server: Flask, text: str) -> str:
    return hmac.new(str(server.secret_key).encode(), text.encode(), "sha256").hexdigest()
