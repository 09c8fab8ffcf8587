"""The public gallery: the examples, fitted ahead and shown through read-only links."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update

from alto_core.analysis.task import Pending
from alto_core.analysis.tasks import cohort, stability
from alto_core.errors import InputError
from alto_core.storage.gallery.examples import EXAMPLES, open_example
from alto_core.storage.record import Record
from alto_core.storage.sharing import share
from alto_core.storage.store import Store

from .. import ui
from ..panels import guide, replication
from ..screen.scene import Scene
from ..server import access
from ..server.settings import Settings
from . import home, home_examples
from .share import queue_views

_OWNER = "demo"
_POLL_MS = 3000


def prepare(store: Store, settings: Settings, finish: Callable[[], None]) -> None:
    """Fit each example and compute its views. `finish` returns once the queue is empty."""
    # Simulations first: they need no network.
    for key, example in sorted(EXAMPLES.items(), key=lambda item: bool(item[1].sources)):
        try:
            record = open_example(store, _OWNER, key, base_url=settings.examples_url)
            finish()
            for step in record.plan.tour:
                queue_views(store, record, step.view)
                finish()
            _queue_checks(store, record)
            finish()
            share(store, record.id)
        except InputError as error:
            logging.getLogger(__name__).warning("%s is left out. %s", example.title, error)


def _queue_checks(store: Store, record: Record) -> None:
    """Queue the stability check and a replication, which no visitor may start."""
    analysis = store.open(record)
    checks: list[Callable[[], object]] = [partial(stability.stability, analysis)]
    if sides := replication.first_comparison(Scene(analysis, {})):
        checks.append(partial(cohort.replication, analysis, *sides))
    for check in checks:
        try:
            check()
        except Pending as pending:
            store.queue.submit(record, pending.tasks)
        except InputError:  # The table is too small for it, so its card is not shown.
            continue


def layout(store: Store) -> ui.Node:
    links = _links(store)
    start = html.P(
        "This is a read-only gallery. Choose a study to explore it.", className="notice question"
    )
    return home.page(
        start,
        [
            html.Div(_cards(links), id="gallery", className="region"),
            dcc.Store("gallery-links", data=links),
            dcc.Interval("gallery-poll", _POLL_MS, disabled=len(links) == len(EXAMPLES)),
        ],
    )


def register(app: Dash, store: Store) -> None:
    if not app.server.config["ALTO"].demo:
        return
    access.public_callback(app, "gallery-poll")

    @app.callback(
        Output("gallery", "children"),
        Output("gallery-links", "data"),
        Output("gallery-poll", "disabled"),
        Input("gallery-poll", "n_intervals"),
        State("gallery-links", "data"),
        prevent_initial_call=True,
    )
    def update(_ticks: int, shown: dict[str, str]) -> Any:
        if (links := _links(store)) == shown:
            return no_update
        return _cards(links), links, len(links) == len(EXAMPLES)


def _links(store: Store) -> dict[str, str]:
    """The share token of each example that is ready."""
    # Use each example's newest record: after an upgrade, the folder also holds fits by an earlier
    # solver.
    newest = {record.plan.example: record.share for record in reversed(store.records(_OWNER))}
    return {key: token for key, token in newest.items() if token and key in EXAMPLES}


def _cards(links: dict[str, str]) -> list[ui.Node]:
    def card(content: list[ui.Node], key: str, style: str) -> ui.Node:
        if key in links:
            return ui.link(content, guide.path(links[key], EXAMPLES[key].steps[0], 1), style)
        return html.Div(
            [*content, html.Small("Not ready on this server yet.")], className=style + " absent"
        )

    return home_examples.cards(card)
