"""The public gallery: the examples, fitted ahead and shown through read-only links."""

import logging
from collections.abc import Callable
from urllib.parse import parse_qsl

from dash import html

from alto_core.errors import InputError
from alto_core.storage.gallery.examples import EXAMPLES, open_example
from alto_core.storage.sharing import share
from alto_core.storage.store import Store

from .. import ui
from ..server.settings import Settings
from . import home, home_examples
from .share import queue_views

_OWNER = "demo"


def prepare(store: Store, settings: Settings, finish: Callable[[], None]) -> None:
    """Fit each example and compute its views. `finish` returns once the queue is empty."""
    # Simulations first: they need no network.
    for key, example in sorted(EXAMPLES.items(), key=lambda item: bool(item[1].sources)):
        try:
            record = open_example(store, _OWNER, key, base_url=settings.examples_url)
            finish()
            for view in (example.view, *(step.view for step in example.steps)):
                queue_views(store, record, dict(parse_qsl(view)))
                finish()
            share(store, record.id)
        except InputError as error:
            logging.getLogger(__name__).warning("%s is left out. %s", example.title, error)


def layout(store: Store) -> ui.Node:
    # Use each example's newest record: after an upgrade, the folder also holds fits by an earlier
    # solver.
    links = {record.plan.example: record.share for record in reversed(store.records(_OWNER))}

    def card(content: list[ui.Node], key: str, style: str) -> ui.Node:
        if links.get(key):
            return ui.link(content, f"a/{links[key]}?{EXAMPLES[key].view}&guide=1", style)
        return html.Div(
            [*content, html.Small("Not ready on this server.")], className=style + " absent"
        )

    start = html.P(
        "This is a read-only gallery. Choose a study to explore it.", className="notice question"
    )
    return home.page(start, home_examples.cards(card))
