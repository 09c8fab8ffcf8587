"""Signing in. The lab password or token admits a person, who then creates an account.

These pages are plain forms, outside Dash, so that password managers understand them.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dash import Dash
from flask import Blueprint, current_app, g, redirect, render_template, request, url_for
from itsdangerous import BadData, URLSafeSerializer

from alto_core.errors import InputError
from alto_core.storage import members
from alto_core.storage.members import Member
from alto_core.storage.quota import amount, disk_use
from alto_core.storage.sharing import is_share_token
from alto_core.storage.store import Store

from . import access, sessions
from .settings import Settings
from .throttle import TooManyAttempts, WrongPassword, attempt

pages = Blueprint("sign_in", __name__, template_folder="templates")


def password(settings: Settings, store: Store) -> str:
    """The lab's password, or else a token that the data folder keeps."""
    return settings.password or store.secret("token")


def register(app: Dash, store: Store) -> None:
    settings = app.server.config["ALTO"]
    if settings.mode in ("password", "token"):
        sessions.configure(app.server, password(settings, store))
        app.server.before_request(_lead_into_an_account)
        app.server.register_blueprint(pages, url_prefix=settings.url_prefix)


@pages.route("/sign-in", methods=["GET", "POST"])
@access.public
def form() -> Any:
    store, is_token = _store(), access.settings().mode == "token"
    given = request.form.get("password", request.args.get("token") if is_token else None)

    def show(**parts: Any) -> str:
        # A browser that still has an account is here because the lab password has changed.
        return _page(
            "sign-in",
            returning=None if g.owner else sessions.member(store),
            has_members=not access.serves_a_notebook() and bool(members.everyone(store)),
            is_admitted=sessions.is_admitted(store),
            is_notebook=access.serves_a_notebook(),
            **parts,
        )

    if "name" in request.form:
        return _submitted(lambda: _sign_in(request.form["name"], given or ""), show)
    if given is not None:
        return _submitted(lambda: _admit(given), show)
    return redirect(_next()) if g.owner and sessions.member(store) else show()


@pages.route("/join", methods=["GET", "POST"])
@access.public
def join() -> Any:
    store = _store()
    if not sessions.is_admitted(store):
        return redirect(_url("form"))
    was = sessions.old_owner(store)

    def create() -> Any:
        name = request.form.get("name", "")
        account = members.create(store, name, _new_password(), sessions.admission(), was)
        sessions.start(store, account)
        return redirect(_next())

    def show(**parts: Any) -> str:
        return _page("join", analyses=_analyses(was), **parts)

    return _submitted(create, show) if request.method == "POST" else show()


@pages.route("/account", methods=["GET", "POST"])
def account() -> Any:
    store = _store()
    if (member := sessions.member(store)) is None:
        return redirect(_url("join"))

    def change_password() -> Any:
        with attempt(store):
            if not members.authenticate(store, member.name, request.form.get("current", "")):
                raise WrongPassword("Your current password is not right. Try again.")
        sessions.start(store, members.set_password(store, member.owner, _new_password()))
        return redirect(url_for("sign_in.account", changed=1))

    def show(**parts: Any) -> str:
        used = disk_use(store, store.records(member.owner))
        return _page(
            "account",
            member=member,
            used=amount(used),
            quota=store.quota and amount(store.quota),
            fraction=store.quota and used / store.quota,
            offer=_offer(),
            **parts,
        )

    return _submitted(change_password, show) if request.method == "POST" else show()


@pages.route("/restore/<token>", methods=["GET", "POST"])
def restore(token: str) -> Any:
    """A personal link from Alto 0.1.0, which adds its analyses to an account, once."""
    store = _store()
    try:
        was = _signer().loads(token)
    except BadData:
        return _page("restore", is_broken=True), 404
    if (member := sessions.member(store)) is None:
        return redirect(url_for("sign_in.join", next=request.path))
    if was == member.owner:
        return redirect(_home())
    with store.lock():
        if not members.is_unclaimed(store, was):
            return _page("restore", is_used=True), 410
        # Only a confirmation (POST) moves them: the link, or the browser, may be a colleague's.
        if request.method == "POST":
            members.hand_over(store, was, member.owner)
            return redirect(_home())
    return _page("restore", member=member, analyses=_analyses(was))


@pages.post("/sign-out")
@access.public
def sign_out() -> Any:
    if member := sessions.member(_store()):
        with suppress(InputError):  # The account may have been removed just now.
            members.end_sessions(_store(), member.owner)
    sessions.forget(_store())
    return redirect(_home())


def _admit(given: str) -> Any:
    """Check the lab password, and go on to whatever this browser needed it for."""
    store = _store()
    with attempt(store):
        if not sessions.is_lab_password(given):
            raise WrongPassword(f"That {_lab_secret()} is not right. Try again.")
    if access.serves_a_notebook():
        sessions.give_pass()
        return redirect(_next())
    sessions.admit()
    member = sessions.member(store)
    return _enter(member) if member else redirect(_url("join"))


def _sign_in(name: str, given: str) -> Any:
    with attempt(_store()):
        if (member := members.authenticate(_store(), name, given)) is None:
            raise WrongPassword("That name or password is not right. Try again.")
    return _enter(member)


def _enter(member: Member) -> Any:
    store, current = _store(), sessions.admission()
    with store.lock():
        # The password may have been changed while it was being checked.
        if members.get(store, member.owner) != member:
            raise InputError("Your account changed just now. Sign in again.")
        if member.admitted_by != current and sessions.is_admitted(store):
            member = members.end_sessions(store, member.owner, admitted_by=current)
    sessions.start(store, member)
    if member.admitted_by != current:
        return redirect(_url("form"))
    return redirect((_next() == _home() and _offer()) or _next())


def _lead_into_an_account() -> Any:
    """Ask a browser that is signed in by a cookie from Alto 0.1.0 to create an account."""
    path = request.path.removeprefix(_home())
    is_own_page = not path or (path.startswith("a/") and not is_share_token(path[2:]))
    if is_own_page and g.owner and g.owner == sessions.old_owner(_store()):
        return redirect(url_for("sign_in.join", next=request.full_path.rstrip("?")))
    return None


def _offer() -> str | None:
    """The address at which this browser's analyses from Alto 0.1.0 can be added to an account."""
    was = sessions.old_owner(_store())
    return url_for("sign_in.restore", token=_signer().dumps(was)) if _analyses(was) else None


def _analyses(owner: str | None) -> list[str]:
    records = _store().records(owner) if owner else []
    return [record.plan.name for record in records if record.has_run or record.draft.auto_name]


def _new_password() -> str:
    chosen = request.form.get("password", "")
    if chosen != request.form.get("again"):
        raise InputError("The two passwords differ. Type them again.")
    if sessions.is_lab_password(chosen):
        raise InputError(f"Everyone in the lab knows the {_lab_secret()}. Choose one of your own.")
    return chosen


def _submitted(act: Callable[[], Any], show: Callable[..., str]) -> Any:
    """The response of `act`, or the form again with the reason why it was refused."""
    try:
        return act()
    except InputError as error:
        status = {WrongPassword: 403, TooManyAttempts: 429}.get(type(error), 400)
        return show(error=str(error)), status


def _next() -> str:
    """Where the visitor was going, if it is an analysis or a personal link on this server."""
    path, home = request.args.get("next", ""), _home()
    is_safe = path.startswith((home + "a/", home + "restore/")) and path.isprintable()
    return path if is_safe else home


def _url(page: str) -> str:
    """The address of another of these pages, which remembers where the visitor was going."""
    return url_for(f"sign_in.{page}", next=None if _next() == _home() else _next())


def _page(name: str, **parts: Any) -> str:
    limits = {"max_name": members.MAX_NAME, "min_password": members.MIN_PASSWORD}
    return render_template(
        f"{name}.html", home=_home(), url=_url, secret=_lab_secret(), **limits, **parts
    )


def _lab_secret() -> str:
    return "lab password" if access.settings().password else "token"


def _home() -> str:
    return access.settings().url_prefix


def _store() -> Store:
    return current_app.extensions["alto"]["store"]


def _signer() -> URLSafeSerializer:
    return URLSafeSerializer(str(current_app.secret_key), salt="personal link")
