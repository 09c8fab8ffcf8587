"""The analysis screen: the tabs, the flow, and below it the chosen tab's cards."""

from dash import Dash, Input, State, html

from alto_core.figures.key import captions
from alto_core.storage.drafts import has_changes
from alto_core.storage.store import Store

from .. import column_editor, exports, ui
from ..panels import batches, choose_k, selection, tour_editor
from ..panels.guide import GUIDE
from ..screen.cards import SELECTION, Card, Query, Region, open_scene
from ..screen.scene import Scene
from ..server import access
from ..tabs import CARDS, FLOW, TABS, tabs_of
from . import share


def layout(store: Store, handle: str, query: Query) -> ui.Node:
    scene = open_scene(store, handle, query)
    table, name = scene.analysis.table, scene.analysis.plan.name
    is_changed = scene.editable and has_changes(store.record(handle))
    label = ["Set-up", html.Span("Changes not run", className="tag")] if is_changed else "Set-up"
    owner_tools = [ui.link(label, f"a/{handle}/setup", "button")]
    owner_tools += [tour_editor.button(), share.button()]
    if scene.analysis.own_metadata is not None:
        owner_tools.insert(0, column_editor.button())
    visitor_tools = [html.Span("Read-only", className="tag"), *share.copy_button()]
    batch = scene.analysis.plan.fit.batch
    size = f"{table.size} · {_model_type(scene)} models"
    size += f", fitted around {batch}" if batch else ""
    bar = [
        html.Div([html.H1(name), html.Span(size)], className="study"),
        *(owner_tools if scene.editable else visitor_tools),
        exports.menu(scene.editable),
    ]
    # A region on the page costs a request at each change of model, even while it is empty.
    cautions = [batches.BATCH_CAUTIONS] if scene.analysis.plan.fit.batch else []
    parts: list[Card | Region] = [GUIDE, *cautions, _SELECTION, FLOW, _TAB]
    body = [part.layout(store, scene) for part in parts]
    return ui.screen(
        name,
        bar,
        html.Div(
            [
                *body,
                *map(ui.action_store, ("retry", batches.ACTION_STORE, selection.ACTION_STORE)),
                *exports.dialogs(),
                share.dialog(),
                selection.BAR.layout(store, scene),
                tour_editor.dialog() if scene.editable else None,
            ],
            className="analysis",
        ),
        handle,
    )


def register(app: Dash, store: Store) -> None:
    parts: list[Card | Region] = [
        GUIDE,
        selection.BAR,
        batches.BATCH_CAUTIONS,
        _SELECTION,
        _TAB,
        _REST,
        *CARDS.values(),
    ]
    for part in parts:
        part.register(app, store)
    share.register(app, store)
    batches.register(app, store)
    selection.register(app, store)
    tour_editor.register(app, store)

    @app.callback(Input("retry", "data"), State("handle", "data"), prevent_initial_call=True)
    def retry(action: dict[str, str], handle: str) -> None:
        id = access.record(store, handle, write=True).id
        store.queue.cancel(f"{id}-{action['payload'].rpartition('-')[2]}")
        ui.go(refresh=True)


def _current_tab(scene: Scene) -> str:
    return scene.view.tab if scene.view.tab in tabs_of(scene) else "overview"


def _model_type(scene: Scene) -> str:
    plan = scene.analysis.plan
    return "Imported" if plan.imported else plan.fit.model.upper()


def _selection_bar(store: Store, scene: Scene) -> ui.Node:
    current = _current_tab(scene)
    tabs = [
        ui.view_button(scene.analysis.table.worded(tab.title), "", name == current, tab=name)
        for name, tab in tabs_of(scene).items()
    ]
    models, kind = choose_k.model_choices(scene), f"{_model_type(scene)} model"
    topics = {"": "All topics"} | dict(zip(scene.topics["k"], captions(scene.topics), strict=True))
    choosers = [
        choose_k.suggestion(store, scene),
        ui.select(kind, "model", models, scene.model.name, topic="", versus=""),
        ui.select("Topic", "topic", topics, scene.topic or "", model=scene.model.name, versus=""),
    ]
    return [html.Nav(tabs, className="tabs"), html.Div(choosers, className="controls")]


def _cards(store: Store, scene: Scene) -> ui.Node:
    tab = TABS[_current_tab(scene)]
    return [
        *(card.layout(store, scene) for card in tab.first if card.suits(scene)),
        _REST.placeholder() if tab.rest else None,
    ]


def _other_cards(store: Store, scene: Scene) -> ui.Node:
    cards = TABS[_current_tab(scene)].rest
    return [card.layout(store, scene) for card in cards if card.suits(scene)]


_SELECTION = Region("selection", (*SELECTION, "tab", "revision"), _selection_bar)
_TAB = Region("tab", ("tab",), _cards)
_REST = Region("tab-rest", ("tab",), _other_cards)
