"""The home screen: drop a table, open an example, or go back to an analysis."""

from dash import Dash, get_asset_url, html

from alto_core.storage.store import Store

from .. import ui
from . import home_analyses, home_examples, home_shared, losses

_CREDIT = (
    "Topic alignment is the method of Fukuyama, Sankaran and Symul (Biostatistics, 2023), "
    "first implemented in their R package alto."
)


def layout(store: Store) -> ui.Node:
    invitation = [
        html.Strong("Drop a count table here, or choose files"),
        html.Span(
            "You can add metadata and a taxonomy too, or drop a .alto file to reopen an analysis."
        ),
    ]
    return page(
        ui.drop_zone(invitation, "large"),
        [
            losses.unreadable(store),
            home_analyses.layout(store),
            home_shared.layout(store),
            home_examples.layout(),
        ],
        *home_analyses.account(store),
    )


def page(start: ui.Node, sections: list[ui.Node], *bar: ui.Node) -> ui.Node:
    """The home page: an introduction to Alto, `start` below it, and then `sections`."""
    words = [
        html.H1("See how topics split as K grows"),
        html.P(
            "Alto fits topic models to your count table at many K and aligns them, so you can tell "
            "which topics are real and how many to report."
        ),
        start,
    ]
    picture = html.Img(src=get_asset_url("flow.svg"), alt="One topic splits into six as K grows")
    hero = html.Section([html.Div(words), picture], className="hero")
    body = [hero, *sections, html.P(_CREDIT, className="credit")]
    return ui.screen("Topic alignment", list(bar), html.Div(body, className="home"))


def register(app: Dash, store: Store) -> None:
    home_examples.register(app, store)
    home_analyses.register(app, store)
