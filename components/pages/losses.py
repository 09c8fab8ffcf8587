"""What the screens say about files that are damaged and cannot be made again."""

from dash import html

from alto_core.storage import repair, runs
from alto_core.storage.record import Record
from alto_core.storage.store import Store
from alto_core.tables.wording import counted

from .. import ui


def with_notices(screen: ui.Node, store: Store, record: Record) -> ui.Node:
    """Put what the analysis has lost at the top of one of its screens."""
    if lost := repair.losses(store, record):
        main = next(part for part in screen.children if isinstance(part, html.Main))
        notices = html.Div([ui.notice(str(one), "warning") for one in lost], className="losses")
        main.children = [notices, main.children]
    return screen


def without_models(store: Store, record: Record) -> ui.Node:
    """The owner's screen for an analysis that has lost a model which cannot be fitted again."""
    done = runs.finished_models(store, record)
    buttons = [
        any(done) and ui.action("Go on without it", "run-control", "browse", "button primary"),
        not record.plan.imported and ui.action("Refit every K in a copy", "run-control", "refit"),
        ui.link("Open Set-up", f"a/{record.id}/setup", "button"),
    ]
    body = [
        html.H1("A model is missing"),
        html.P(f"{sum(done)} of {len(done)} models are whole, and keep their names and colours."),
        html.Div(buttons, className="buttons"),
        ui.action_store("run-control"),
    ]
    title = html.Div(html.Strong(record.plan.name), className="study")
    card = html.Section(body, className="card centered")
    return ui.screen(record.plan.name, [title], card, record.id)


def unreadable(store: Store) -> ui.Node:
    """A notice for every home page, since an unreadable record does not say whose it is."""
    if not (ids := store.survey()[1]):
        return None
    return ui.notice(
        f"{counted(len(ids), 'record')} of an analysis cannot be read. If one of yours is not "
        "listed, ask whoever runs this Alto to restore it. The server's log names the file.",
        "warning",
    )
