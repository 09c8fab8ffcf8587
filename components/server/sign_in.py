"""The lab password, and the personal link that carries a user's analyses to another browser."""

import hmac
import secrets
import time
from datetime import timedelta
from typing import Any

import diskcache
from dash import Dash
from flask import Blueprint, Flask, current_app, redirect, render_template_string, request, session
from flask.sessions import SecureCookieSessionInterface
from itsdangerous import BadData, URLSafeSerializer

from alto_core.storage.store import Store

from . import access
from .settings import Settings

_WINDOW_SECONDS = 300
_TRIES_PER_ADDRESS, _TRIES_IN_ALL = 10, 200
_PAGE = """<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title }} · Alto</title>
<link rel="icon" href="{{ home }}assets/icon.svg">
<link rel="stylesheet" href="{{ home }}assets/style.css"></head><body>
<header class="bar"><span class="brand"><img src="{{ home }}assets/icon.svg" alt="">Alto</span>
</header><main><form method="post" class="card centered sign-in"><h1>{{ title }}</h1>
<p>{{ words }}</p>{% if link %}<p class="copy code">{{ link }}</p>{% endif %}
{% if error %}<p class="notice error" role="alert">{{ error }}</p>{% endif %}
{% if label %}<label class="field">{{ label }}<input type="password" name="password" required
 autofocus autocomplete="current-password"></label>{% endif %}
{% if button %}<button class="button primary large">{{ button }}</button>{% endif %}
</form></main></body></html>"""


def password(settings: Settings, store: Store) -> str:
    """The lab's password, or else a token that the data folder keeps."""
    return settings.password or store.secret("token")


def personal_path() -> str:
    """The path of the personal link, which gives another browser this user's analyses."""
    return f"restore/{_signer().dumps(access.owner())}"


def register(app: Dash, store: Store) -> None:
    server, settings = app.server, app.server.config["ALTO"]
    if settings.mode not in ("password", "token"):
        return
    home, expected = settings.url_prefix, _fingerprint(server, password(settings, store))
    server.session_interface = _Cookies()
    server.config.update(
        # Cookies hold this, so a new password signs everyone out.
        ALTO_PASS=expected,
        SESSION_COOKIE_NAME=f"alto-{_fingerprint(server, '')[:8]}",
        SESSION_COOKIE_PATH=home,
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(days=400),
        SESSION_REFRESH_EACH_REQUEST=False,
    )
    pages = Blueprint("sign_in", __name__, url_prefix=home)

    @pages.route("/sign-in", methods=["GET", "POST"])
    @access.public
    def form() -> Any:
        given = request.form.get(
            "password", request.args.get("token") if settings.mode == "token" else None
        )
        error, status = "", 200
        if given is not None:
            with diskcache.Cache(store.root / "cache") as cache:
                if not _count_attempt(cache, 1):
                    error, status = "Too many attempts. Try again in five minutes.", 429
                elif not hmac.compare_digest(_fingerprint(server, given), expected):
                    error, status = f"That {settings.mode} is not right. Try again.", 403
                else:
                    _count_attempt(cache, -1)
                    _sign_in_as(session.get("owner") or f"browser:{secrets.token_hex(16)}")
                    return redirect(_safe_redirect(request.args.get("next", ""), home))
        label = "Lab password" if settings.password else "Token"
        words = (
            "This Alto belongs to a lab. Ask whoever runs it for the password."
            if settings.password
            else "Paste the token that the server printed when it started."
        )
        return _page("Sign in", words, label=label, button="Sign in", error=error), status

    @pages.route("/restore/<token>", methods=["GET", "POST"])
    def restore(token: str) -> Any:
        try:
            owner = _signer().loads(token)
        except BadData:
            return _page("This link does not work", "Check that you copied all of it."), 404
        # Switch user only after a confirmation (POST). Otherwise an attacker could send you their
        # own link, and then read what you upload.
        if request.method == "POST" or owner == access.owner():
            _sign_in_as(owner)
            return redirect(home)
        words, link = "Go on only if this is your own personal link.", None
        if store.records(access.owner()):
            words += " This browser has analyses of its own. Keep this link to get back to them:"
            link = f"{'https' if _is_https() else 'http'}://{request.host}{home}{personal_path()}"
        return _page("Bring your analyses here", words, link=link, button="Use this link")

    @pages.post("/sign-out")
    def sign_out() -> Any:
        session.clear()
        return redirect(home)

    server.register_blueprint(pages)


class _Cookies(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return _is_https()

    def should_set_cookie(self, app: Flask, session: Any) -> bool:
        # Opening a page renews the cookie, so that a regular user never loses their analyses.
        return session.modified or request.path == access.settings().url_prefix


def _sign_in_as(owner: str) -> None:
    session.permanent = True
    session.update({"owner": owner, "pass": current_app.config["ALTO_PASS"]})


def _count_attempt(cache: diskcache.Cache, count: int) -> bool:
    """Add `count` to the sign-in attempts, and return whether they are within the limits.

    An attempt is counted before the password is checked, so that parallel guesses cannot exceed the
    limit. A correct password is then subtracted with a `count` of -1.
    """
    address = request.remote_addr
    if access.settings().trusts(address):
        address = request.access_route[-1]
    for who, limit in ((address, _TRIES_PER_ADDRESS), ("everyone", _TRIES_IN_ALL)):
        key = f"tries {who} {time.time() // _WINDOW_SECONDS}"
        cache.add(key, 0, expire=_WINDOW_SECONDS, retry=True)
        if cache.incr(key, count, retry=True) > limit:
            return False
    return True


def _safe_redirect(path: str, home: str) -> str:
    """`path` if it is an analysis or a personal link on this server, and otherwise `home`."""
    return (
        path if path.startswith((home + "a/", home + "restore/")) and path.isprintable() else home
    )


def _is_https() -> bool:
    return request.is_secure or request.headers.get("X-Forwarded-Proto") == "https"


def _signer() -> URLSafeSerializer:
    return URLSafeSerializer(str(current_app.secret_key), salt="personal link")


def _fingerprint(server: Flask, text: str) -> str:
    return hmac.new(str(server.secret_key).encode(), text.encode(), "sha256").hexdigest()


def _page(title: str, words: str, **parts: Any) -> str:
    home = access.settings().url_prefix
    return render_template_string(_PAGE, title=title, words=words, home=home, **parts)
