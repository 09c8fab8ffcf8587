"""Serve an app from this process, on any operating system."""

import logging
import signal
import socket
import sys

import click
import waitress
from dash import Dash

from . import sign_in


def serve(app: Dash) -> None:
    settings = app.server.config["ALTO"]
    # Requests that wait a moment for a thread are normal, and no cause for a warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = waitress.create_server(
            app.server,
            host=settings.host,
            port=settings.port,
            threads=8,
            connection_limit=500,
            # Waitress takes in a whole body, of up to 1 GB, before Alto can refuse it.
            max_request_body_size=app.server.config["MAX_CONTENT_LENGTH"],
            # The access check must see forwarding headers in order to judge them.
            clear_untrusted_proxy_headers=False,
        )
    except OSError as error:
        raise SystemExit(
            f"Cannot listen on {settings.host}:{settings.port} ({error.strerror}). "
            "Choose another port with ALTO_PORT, or with alto serve --port."
        ) from None
    parts = app.server.extensions["alto"]
    host = socket.gethostname() if settings.host in ("0.0.0.0", "::") else settings.host
    url = f"http://{f'[{host}]' if ':' in host else host}:{settings.port}{settings.url_prefix}"
    if settings.mode == "token":
        url += f"sign-in?token={sign_in.password(settings, parts['store'])}"
    # Python's own answer to SIGTERM skips the exit handlers, which end the workers.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    # A shell's background job inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    click.echo(f"Alto is at {url} (Ctrl-C stops it)")
    parts["start"]()
    server.run()
