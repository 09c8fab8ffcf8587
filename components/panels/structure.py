"""Every sample's memberships, stacked."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from alto_core import figures
from alto_core.analysis.tasks.projection import ROLE, projection
from alto_core.figures.key import with_names
from alto_core.figures.structure import most_bars
from alto_core.insight.new_samples import new_order, with_new_group, with_new_samples
from alto_core.insight.samples import memberships, sample_groups, sample_order
from alto_core.models.model import TopicModel

from .. import ui
from ..screen.cards import Caption, Card, Drawing
from ..screen.scene import COLUMN, Scene
from ..screen.view import names
from . import signatures
from .samples import group_order, selection_note

_SHOWN = {"one": "This K", "nearby": "Nearby K"}


@dataclass(frozen=True)
class Options:
    structure_by: str = ""
    structure_models: Literal["one", "nearby"] = "one"


def _grouping(scene: Scene) -> str:
    choice = scene.options(Options).structure_by
    return choice if choice in scene.column_choices() else ""


def _models(scene: Scene) -> tuple[TopicModel, ...]:
    models = scene.analysis.models
    if scene.options(Options).structure_models == "one":
        return (scene.model,)
    first = max(min(models.index(scene.model) - 1, len(models) - 3), 0)
    return models[first : first + 3]


def _controls(scene: Scene) -> list[ui.Node]:
    controls = signatures.scale_control(scene)
    if len(scene.analysis.models) > 1 and not signatures.shows_activities(scene):
        shown = scene.options(Options).structure_models
        controls.append(ui.segmented("Models shown", "structure_models", _SHOWN, shown))
    if scene.columns:
        columns = {"": "Nothing", **scene.column_choices()}
        controls.append(ui.select("Group by", "structure_by", columns, _grouping(scene)))
    return controls


def _draw(scene: Scene) -> Drawing:
    analysis, width, groups = scene.analysis, scene.pixels(1), None
    order = analysis.cached(sample_order, scene.alignment)
    if column := _grouping(scene).removeprefix(COLUMN):
        groups = analysis.cached(sample_groups, scene.variable(column))
    models, model, depths = _models(scene), scene.model, analysis.table.depths
    fitted, added = len(depths), ""
    if ROLE in analysis.attached:
        new = projection(analysis, model.name)
        model = with_new_samples(model, new)
        models = tuple(with_new_samples(each, projection(analysis, each.name)) for each in models)
        order = np.concatenate([order, fitted + new_order(new, scene.topics)])
        groups = with_new_group(groups, fitted, len(new.samples))
        depths = np.concatenate([depths, new.used])
        added = "The new samples are the last block. "
    if signatures.shows_activities(scene):
        return signatures.activities(scene, model, depths, order, groups, column, width)
    figure = figures.structure_plot(
        models,
        scene.key,
        order,
        model=scene.model.name,
        groups=groups,
        selected=scene.samples,
        width=width,
        linked=fitted,
    )
    each = len(order) / most_bars(width)
    bar = f"the average of about {max(each, 2):,.0f} similar samples" if each > 1 else "a sample"
    hint = f"Each bar is {bar}, divided among the topics; the order is the same at every K. "

    if model.coverage is not None:
        hint += "The gap in a bar is what was left out. "

    def table() -> pd.DataFrame:
        shares = memberships(model, order)
        if groups is not None:
            shares.insert(0, "group", groups.array[order])
            shares = shares.sort_values("group", kind="stable")
        return with_names(shares.reset_index(), scene.topics)

    by = f" by {column}" if column else ""
    note = f"Each bar is {bar}, divided among the topics."
    note += f" The legend names those of {scene.model.name}." if len(models) > 1 else ""
    caption = Caption(
        f"Topics in each sample{by}",
        note + group_order(groups) + selection_note(scene),
        models=[each.name for each in models],
        has_shares=True,
    )
    return Drawing(hint + added, figure, table, caption=caption)


STRUCTURE = Card(
    "structure",
    "Structure plot",
    ("method", "model", "samples", *names(Options), *names(signatures.Options), "width"),
    _draw,
    _controls,
    span=6,
)
