"""Who may reach the server, and which analyses they may see or change.

There are two checks. `_guard` runs before every request, and lets a visitor who is not signed in
reach only the routes and callbacks that are marked public. Then any code that reads or changes an
analysis gets it from `record`, which checks that the visitor owns it or holds its share link.
"""

import hmac
import re
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

from dash import Dash
from flask import Response, current_app, g, redirect, request, url_for

from alto_core.errors import InputError
from alto_core.storage.record import Record
from alto_core.storage.sharing import (
    LINK_TOKEN,
    as_visited,
    is_lab_token,
    is_share_token,
    shared_record,
)
from alto_core.storage.store import NotFound, Store

from . import peers, sessions
from .dash_internals import CALLBACK_ROUTE, SHELL_ROUTES, callback_input_ids
from .settings import LOCAL_OWNER, Settings, is_loopback

View = TypeVar("View", bound=Callable[..., Any])
_FORWARDING = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")
_SHELL = (*SHELL_ROUTES, "assets/")
# Plotly's WebGL code needs eval. The page may load nothing from any other server.
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors {ancestors}; form-action 'self'; base-uri 'none'; "
    "script-src 'self' 'unsafe-eval' {scripts}"
)
# Pages on this machine. A browser checks every enclosing frame against this list, so a website
# cannot get round it by framing a local page.
_NOTEBOOK_PAGES = "http://localhost:* http://127.0.0.1:*"


class SignedOut(InputError):
    def __init__(self) -> None:
        super().__init__("You are not signed in.")


def settings() -> Settings:
    return current_app.config["ALTO"]


def owner() -> str:
    if g.owner is None:
        raise SignedOut
    return g.owner


def record(store: Store, handle: str, *, write: bool = False) -> Record:
    """The analysis that a URL names, by its id or a share token, if this visitor may have it."""
    if is_share_token(handle) or (is_lab_token(handle) and owner()):
        if write:
            raise InputError("This is a read-only link.")
        return as_visited(store, shared_record(store, handle))
    mine = owner()
    found = store.record(handle)
    if found.owner != mine:
        raise NotFound
    return found


def public(view: View) -> View:
    """Open a route to people who are not signed in, such as holders of a share link."""
    view.is_public = True  # type: ignore[attr-defined]
    return view


def public_callback(app: Dash, trigger: str) -> None:
    """Make public the callback whose one input is the Store `trigger`. It changes no record."""
    app.server.config.setdefault("ALTO_PUBLIC", set()).add(trigger)


def serve_a_notebook(app: Dash) -> None:
    """Let pages on this machine frame the app, and treat whoever signs in as the local user.

    A notebook stores its analysis before any browser has signed in, so no browser can own it.
    """
    app.server.config["ALTO_NOTEBOOK"] = True


def register(app: Dash, store: Store) -> None:
    is_local = app.server.config["ALTO"].mode == "local"
    app.server.config["ALTO_ONE_USER"] = is_local and peers.are_known()
    app.server.before_request(lambda: _guard(app, store))

    @app.server.after_request
    def protect(response: Response) -> Response:
        if response.mimetype == "text/html":
            response.headers["Content-Security-Policy"] = _POLICY.format(
                ancestors=_NOTEBOOK_PAGES if serves_a_notebook() else "'none'",
                scripts=" ".join(app.csp_hashes()),
            )
        # A URL may hold a share token, so the browser must not pass it on as a referrer.
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        if not _path().startswith(_SHELL):
            response.headers["Cache-Control"] = "no-store"
        return response


def _guard(app: Dash, store: Store) -> Any:
    g.owner = _identify(store)
    if (settings().mode == "local" or serves_a_notebook()) and not _is_from_this_machine():
        return _refusal(
            "Alto serves only a browser on its own machine, until it is set up for hosting.", 403
        )
    if current_app.config["ALTO_ONE_USER"] and _is_from_another_user():
        return _refusal(
            "Another user of this machine started this Alto, and it serves only them. They can let "
            "you in by setting ALTO_PASSWORD, or you can start your own on another ALTO_PORT.",
            403,
        )
    if serves_a_notebook() and not _has_the_key():
        return _refusal("This dashboard is private. Open the link that alto.explore gave.", 403)
    if request.method not in ("GET", "HEAD") and _is_cross_site():
        return _refusal("Another site may not change anything here.", 403)
    # A link that was pasted into a sentence often ends in its punctuation.
    if link := re.fullmatch(rf"(a/{LINK_TOKEN})[\W_]+", _path()):
        query = request.query_string.decode(errors="ignore")
        return redirect(f"{settings().url_prefix}{link[1]}?{query}".removesuffix("?"))
    if g.owner is not None or _is_public(app):
        return None
    is_page = request.method == "GET" and not _path().startswith(("api/", "_"))
    if is_page and settings().mode in ("password", "token"):
        return redirect(url_for("sign_in.form", next=request.full_path.rstrip("?")))
    return _refusal(str(SignedOut()), 401)


def _identify(store: Store) -> str | None:
    """The owner that this request acts for, or None if the visitor is not signed in."""
    match settings().mode:
        case "local":
            return LOCAL_OWNER if _is_from_this_machine() else None
        case "proxy":
            name = request.headers.get(settings().user_header, "").strip()
            return f"user:{name}" if name and settings().trusts(request.remote_addr) else None
        case "password" if serves_a_notebook():
            return LOCAL_OWNER if sessions.has_pass() else None
        case "password" | "token":
            return sessions.owner(store)
    return None


def serves_a_notebook() -> bool:
    return current_app.config.get("ALTO_NOTEBOOK", False)


def _has_the_key() -> bool:
    """A notebook's URL prefix is a secret, which no other answer, such as a redirect, may tell."""
    prefix = settings().url_prefix.encode()
    return hmac.compare_digest(request.path.encode()[: len(prefix)], prefix)


def _is_from_this_machine() -> bool:
    # Checking the Host header stops DNS rebinding, where a website points its name at 127.0.0.1.
    addresses = (request.remote_addr, urlsplit(f"//{request.host}").hostname)
    # A bare nginx `proxy_pass` adds no forwarding header. It uses HTTP/1.0, as no browser does.
    forwarded = request.environ["SERVER_PROTOCOL"] == "HTTP/1.0" or any(
        header in request.headers for header in _FORWARDING
    )
    return all(map(is_loopback, addresses)) and not forwarded


def _is_from_another_user() -> bool:
    # A request that is made inside this process, as by Flask's test client, has no port.
    if (port := request.environ.get("REMOTE_PORT")) is None:
        return False
    return not peers.is_own(
        str(request.remote_addr), int(port), int(request.environ["SERVER_PORT"])
    )


def _is_public(app: Dash) -> bool:
    path = _path()
    if path == CALLBACK_ROUTE:
        inputs = callback_input_ids(app, request.get_json(silent=True))
        return len(inputs) == 1 and inputs[0] in app.server.config["ALTO_PUBLIC"]
    if getattr(app.server.view_functions.get(request.endpoint or ""), "is_public", False):
        return True
    is_shared_page = path.startswith("a/") and is_share_token(path[2:])
    is_gallery = settings().mode == "demo" and not path.startswith(("api/", "_"))
    return request.method in ("GET", "HEAD") and (
        path.startswith(_SHELL) or is_shared_page or is_gallery
    )


def _is_cross_site() -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    return request.origin is not None and urlsplit(request.origin).netloc != request.host


def _path() -> str:
    return request.path.removeprefix(settings().url_prefix)


def _refusal(words: str, status: int) -> Any:
    return (
        ({"error": words}, status)
        if _path().startswith("api/")
        else Response(words, status, mimetype="text/plain")
    )
