"""Serve an app from this process, on any operating system."""

import ctypes
import logging
import os
import signal
import socket
import sys
from typing import Any

import click
import waitress
from dash import Dash

from . import sign_in


def serve(app: Dash) -> None:
    """Print the app's address, and answer requests until Ctrl-C or SIGTERM."""
    settings = app.server.config["ALTO"]
    try:
        server = listen(app)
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
    click.echo(f"Alto is at {url} (Ctrl-C stops it)")
    if sys.platform != "win32":
        ctypes.CDLL(None).signal(signal.SIGBUS, _start_again)
    parts["start"]()
    server.run()


@ctypes.CFUNCTYPE(None, ctypes.c_int)
def _start_again(number: int) -> None:
    """Run this process's command anew, as a mapped file was cut while a request was reading it.

    A handler from `signal.signal` would come too late: it runs only after the read is tried again.
    """
    try:
        os.write(2, b"A file was cut short while Alto was reading it. Starting again.\n")
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
    finally:
        os._exit(1)


def listen(app: Dash) -> Any:
    """A Waitress server that holds the app's port. Its `run` ends on Ctrl-C or SIGTERM."""
    settings = app.server.config["ALTO"]
    # Waitress warns whenever a request waits a moment for a thread, which is normal here.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    # By default SIGTERM ends Python without running the exit handlers that stop the workers.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    # A shell starts its background jobs with SIGINT ignored, so the usual handler is put back.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return waitress.create_server(
        app.server,
        host=settings.host,
        port=settings.port,
        threads=8,
        connection_limit=500,
        # Otherwise Waitress reads a whole body, of up to 1 GB, before Alto can refuse it.
        max_request_body_size=app.server.config["MAX_CONTENT_LENGTH"],
        # Waitress would strip the forwarding headers, which the access check needs to see.
        clear_untrusted_proxy_headers=False,
    )
