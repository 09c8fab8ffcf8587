"""Build the dashboard. The command line, WSGI servers and the tests all start here."""

from html import escape

import click
import multiprocess
from dash import Dash

from alto_core.storage.store import Store
from alto_core.storage.worker import explain

from . import router, routes
from .pages import demo
from .server import access, background, children, repeats, sign_in
from .server.settings import ASSETS, Settings
from .ui import toast

_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="{icon}">{%css%}</head>
<body data-prefix="{prefix}">
{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def create_app(settings: Settings | None = None) -> Dash:
    """The Dash app, with its data folder opened. `settings` default to the environment's."""
    settings = settings or Settings.load()
    store = Store(settings.folder, settings.memory_limit, children.read_apart, settings.quota)
    store.upgrade()
    manager = background.manager_for(settings, store)
    app = Dash(
        __name__,
        url_base_pathname=settings.url_prefix,
        title="Alto",
        update_title="",
        assets_folder=str(ASSETS),
        assets_ignore=r"report(-tour)?\.(js|css)",
        suppress_callback_exceptions=True,
        background_callback_manager=manager,
        on_error=_show_error,
        enable_mcp=False,
    )
    index = _INDEX.replace("{prefix}", escape(app.get_relative_path("/")))
    app.index_string = index.replace("{icon}", app.get_asset_url("icon.svg"))
    app.server.secret_key = store.secret()
    app.server.config["ALTO"] = settings
    app.layout = router.layout()
    for part in (access, sign_in, repeats, routes, router):
        part.register(app, store)
    background.register(app, store, manager, demo.prepare)
    # Child processes may build the app again, and only the server should print the token.
    if settings.mode == "token" and multiprocess.current_process().name == "MainProcess":
        token = sign_in.password(settings, store)
        click.echo(f"No password is set. Sign in with this token:\n  {token}", err=True)
    return app


def _show_error(error: Exception) -> None:
    toast(explain(error))
