"""The offer to fit around a batch, and the caution where that cannot separate it from biology."""

from dataclasses import replace

from dash import Dash, Input, State, html

from alto_core.errors import InputError
from alto_core.models.batch_cautions import confounded_columns, one_batch_topics
from alto_core.storage.store import Store

from .. import ui
from ..screen.cards import Card, Drawing, Region
from ..screen.scene import Scene
from ..server import access

ACTION_STORE = "fit-around"


def offer(scene: Scene, column: str) -> ui.Node:
    """A button that opens Set-up with `column` chosen as the batch, and what that could cost."""
    analysis, plan = scene.analysis, scene.analysis.plan
    if not scene.editable or plan.fit.batch or not plan.fit.model_type.takes_batches:
        return None
    cautions = analysis.cached(confounded_columns, analysis.table, column)
    button = ui.action(f"Fit around {column}…", ACTION_STORE, column)
    return html.Div([button, *map(html.Small, cautions)], className="buttons")


def register(app: Dash, store: Store) -> None:
    @app.callback(Input(ACTION_STORE, "data"), State("handle", "data"), prevent_initial_call=True)
    def choose_batch(action: dict[str, str], handle: str) -> None:
        id, typed = access.record(store, handle, write=True).id, {"batch": str(action["payload"])}
        store.change_draft(id, lambda old: replace(old.draft, typed=old.draft.typed | typed))
        ui.go(f"a/{id}/setup")


def _draw(_store: Store, scene: Scene) -> ui.Node:
    return _cautions(scene)


def _cautions(scene: Scene) -> ui.Node:
    analysis = scene.analysis
    if not (column := analysis.plan.fit.batch) or scene.model.batches is None:
        return None
    words = [
        *analysis.cached(confounded_columns, analysis.table, column),
        *analysis.cached(one_batch_topics, scene.model),
    ]
    return ui.notice(" ".join(words), "warning") if words else None


def _summary(scene: Scene) -> Drawing:
    if (batches := scene.model.batches) is None:
        raise InputError("These models were not fitted around a batch.")
    hint = (
        f"The models were fitted around the {len(batches.names)} batches in "
        f"{scene.analysis.plan.fit.batch}, so topics and shares are those of the average batch."
    )
    return Drawing(hint, content=_cautions(scene))


# The report has no regions, so there the cautions are a card.
BATCHES = Card("batches", "Batches", ("model",), _summary, span=6)
BATCH_CAUTIONS = Region("batch-cautions", ("model",), _draw)
