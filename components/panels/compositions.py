"""Topics' compositions across K: several models side by side, and one path."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from alto_core import figures
from alto_core.figures.legend import topic_entries
from alto_core.insight.features import feature_grid
from alto_core.insight.markers import has_markers

from .. import ui
from ..screen.cards import SELECTION, Caption, Card, Drawing
from ..screen.scene import Scene
from ..screen.view import names
from .topic_bars import chosen_rank

_SETS = {"": "Neighbouring K", "range": "The whole range"}


@dataclass(frozen=True)
class Options:
    dots_beside: str = ""


def _comparison_menu(scene: Scene) -> tuple[dict[str, str], str]:
    """The menu of models to show beside the chosen one, and the current choice."""
    choices = _SETS | {m.name: m.name for m in scene.analysis.models if m is not scene.model}
    choice = scene.options(Options).dots_beside
    return choices, choice if choice in choices else ""


def _grid(scene: Scene, topics: pd.DataFrame, n: int) -> pd.DataFrame:
    pairs = zip(topics["m"].tolist(), topics["k"].tolist(), strict=True)
    models = {model.name: model for model in scene.analysis.models}
    markers = has_markers(scene.analysis.table)
    chosen = [(models[m], k) for m, k in pairs]
    return feature_grid(
        chosen, n, table=scene.analysis.table, rank=chosen_rank(scene), markers=markers
    )


def _dots(scene: Scene) -> Drawing:
    models, choice = [model.name for model in scene.analysis.models], _comparison_menu(scene)[1]
    at = models.index(scene.model.name)
    others = {
        "": models[max(at - 1, 0) : at + 2],
        "range": [models[i] for i in np.linspace(0, len(models) - 1, 5).round().astype(int)],
    }.get(choice, [choice])
    in_flow_order = scene.key.iloc[
        np.lexsort((scene.key["position"], scene.key["m"].factorize()[0]))
    ]
    grid = _grid(scene, in_flow_order[in_flow_order["m"].isin([models[at], *others])], 28)
    figure = figures.dot_plot(
        grid, scene.key, width=scene.pixels(2 / 3), model=models[at], topic=scene.topic
    )
    hint = (
        "Each column is a topic, in the flow's order. A larger dot means that the row's "
        "feature makes up more of that topic."
    )
    hint += " The rows are the topics' markers." if has_markers(scene.analysis.table) else ""
    note = "Each column is a topic, and a dot's area is the share of it that the row makes up."
    caption = Caption(
        f"Topics' compositions, {models[at]} beside other models",
        f"{note} Colours follow topics across K, and are named for {models[at]}.",
        topic_entries(scene.topics),
        models=grid["m"].unique().tolist(),
    )
    return Drawing(hint, figure, lambda: grid, caption=caption)


def _path(scene: Scene) -> Drawing:
    topics = scene.topics
    largest_fitted = topics["prop"].iloc[: scene.model.n_fitted].argmax()
    topic = topics.iloc[scene.topic - 1 if scene.topic else largest_fitted]
    grid = _grid(scene, scene.key[scene.key["path"] == topic["path"]], 7)
    hint = (
        f"Each bar is a topic on the path of {topic['m']} topic {topic['k']}. Similar bars "
        "mean that it changes little across K."
    )
    title = f"The path of {topic['m']} topic {topic['k']} · {topic['name']}"
    note = "Each bar is the composition of a topic on the path."
    caption = Caption(title, note, models=grid["m"].unique().tolist())
    return Drawing(hint, figures.composition_bars(grid, scene.key), lambda: grid, caption=caption)


DOT_PLOT = Card(
    "dot-plot",
    "Models side by side",
    (*SELECTION, *names(Options), "rank", "width"),
    _dots,
    lambda scene: [
        ui.select(f"{scene.model.name} beside", "dots_beside", *_comparison_menu(scene))
    ],
    span=4,
)
PATH_COMPOSITION = Card(
    "path-composition", "One path across K", (*SELECTION, "rank"), _path, span=2
)
