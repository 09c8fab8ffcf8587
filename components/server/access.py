"""Who may reach the server, and which analyses they may see or change.

Two checks stand in line. `_guard` sees every request, and lets an anonymous visitor reach only what
is marked `public`. Then whatever touches an analysis asks `record` for it, which checks whose it
is.
"""

from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

from dash import Dash
from flask import Response, current_app, g, redirect, request, session, url_for

from alto_core.errors import InputError
from alto_core.storage.record import Record
from alto_core.storage.sharing import is_share_token, shared_record
from alto_core.storage.store import NotFound, Store

from .settings import Settings, is_loopback

View = TypeVar("View", bound=Callable[..., Any])
LOCAL_OWNER = "local"
_FORWARDING = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")
# Dash's own routes that hold no data: the empty page, its scripts and its wiring.
_SHELL = (
    "_dash-layout",
    "_dash-dependencies",
    "_dash-component-suites/",
    "assets/",
    "_favicon.ico",
)
# Plotly's WebGL code needs eval. No address outside this server is allowed for anything.
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'; form-action 'self'; base-uri 'none'; script-src 'self' 'unsafe-eval' "
)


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
    if is_share_token(handle):
        if write:
            raise InputError("This is a read-only link.")
        return shared_record(store, handle)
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
    """The same for the callback that the Store `trigger` sets off. It must change nothing."""
    app.server.config.setdefault("ALTO_PUBLIC", set()).add(trigger)


def register(app: Dash, store: Store) -> None:
    app.server.before_request(lambda: _guard(app))

    @app.server.after_request
    def protect(response: Response) -> Response:
        if response.mimetype == "text/html":
            response.headers["Content-Security-Policy"] = _POLICY + " ".join(app.csp_hashes())
        # Addresses hold share tokens, which must not travel on to other sites.
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        if not _path().startswith(_SHELL):
            response.headers["Cache-Control"] = "no-store"
        return response


def _guard(app: Dash) -> Any:
    g.owner = _identify()
    if settings().mode == "local" and g.owner is None:
        return _refusal(
            "Alto serves only a browser on its own machine, until it is set up for hosting.", 403
        )
    if request.method not in ("GET", "HEAD") and _is_cross_site():
        return _refusal("Another site may not change anything here.", 403)
    if g.owner is not None or _is_public(app):
        return None
    is_page = request.method == "GET" and not _path().startswith(("api/", "_"))
    if is_page and settings().mode in ("password", "token"):
        return redirect(url_for("sign_in.form", next=request.full_path.rstrip("?")))
    return _refusal(str(SignedOut()), 401)


def _identify() -> str | None:
    match settings().mode:
        case "local":
            # The Host check stops a web page that points its own name at 127.0.0.1.
            addresses = (request.remote_addr, urlsplit(f"//{request.host}").hostname)
            # A bare nginx `proxy_pass` adds no header, but speaks HTTP/1.0, as no browser does.
            forwarded = request.environ["SERVER_PROTOCOL"] == "HTTP/1.0" or any(
                header in request.headers for header in _FORWARDING
            )
            return LOCAL_OWNER if all(map(is_loopback, addresses)) and not forwarded else None
        case "proxy":
            name = request.headers.get(settings().user_header, "").strip()
            return f"user:{name}" if name and settings().trusts(request.remote_addr) else None
        case "password" | "token":
            is_current = session.get("pass") == current_app.config["ALTO_PASS"]
            return session.get("owner") if is_current else None
    return None


def _is_public(app: Dash) -> bool:
    path = _path()
    if path == "_dash-update-component":
        # Judged by the callback that Dash will run, not by the inputs that the request claims.
        body = request.get_json(silent=True)
        output = body.get("output") if isinstance(body, dict) else None
        inputs = app.callback_map.get(str(output), {}).get("inputs", [])
        return len(inputs) == 1 and inputs[0]["id"] in app.server.config["ALTO_PUBLIC"]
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
