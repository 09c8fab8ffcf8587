"""What the topic bars and the structure plot draw when the features are mutation channels."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from alto_core import figures
from alto_core.analysis.references import has_mutation_counts
from alto_core.figures.key import with_names
from alto_core.figures.structure import most_bars
from alto_core.insight.features import Topic
from alto_core.insight.samples import memberships
from alto_core.insight.signatures import has_signatures, signature_activities, signature_profiles
from alto_core.models.model import TopicModel
from alto_core.tables.channels import scheme_of

from .. import ui
from ..screen.cards import Caption, Drawing
from ..screen.scene import Scene
from .samples import group_order, selection_note

_SCALES = {"mutations": "Mutations", "shares": "Shares"}


@dataclass(frozen=True)
class Options:
    activities_as: Literal["mutations", "shares"] = "mutations"


def applies(scene: Scene) -> bool:
    return has_signatures(scene.analysis.table)


def profiles(scene: Scene, pair: tuple[Topic, Topic] | None, width: int) -> Drawing:
    if pair:
        shares = pd.concat([signature_profiles(m, [k]) for m, k in pair], ignore_index=True)
    else:
        shares = signature_profiles(scene.model, [scene.topic] if scene.topic else None)
    hint = f"Bars show a signature's share of each of the {shares['channel'].nunique()} channels; "
    hint += "each has its own scale."
    note = f"{hint} The percentage beside a name is its share of the average sample."
    figure = figures.signatures(shares, scene.key, width=width)
    if not figure.layout.xaxis.visible and (scheme := scheme_of(shares["channel"].unique())):
        name, ticks = next(iter(scheme.classes.items()))
        note += f" Channels are in COSMIC's order, which in {name} is {', '.join(ticks.values())}."
    caption = Caption("Signatures", note, models=shares["m"].unique().tolist(), topic=scene.topic)
    return Drawing(hint, figure, lambda: shares, caption=caption)


def shows_activities(scene: Scene) -> bool:
    return (
        has_mutation_counts(scene.analysis) and scene.options(Options).activities_as == "mutations"
    )


def scale_control(scene: Scene) -> list[ui.Node]:
    control = ui.segmented("Scale", "activities_as", _SCALES, scene.options(Options).activities_as)
    return [control] if has_mutation_counts(scene.analysis) else []


def activities(
    scene: Scene,
    model: TopicModel,
    depths: np.ndarray,
    order: np.ndarray,
    groups: pd.Series | None,
    by: str,
    width: int,
) -> Drawing:
    counts = signature_activities(model, depths)
    figure = figures.activities(
        counts,
        model,
        scene.key,
        order,
        groups=groups,
        selected=scene.samples,
        width=width,
        linked=len(scene.model.gamma),
    )
    whose = "a sample's" if len(order) <= most_bars(width) else "several similar samples' average"
    hint = f"Signature activities: each bar is {whose} mutations, divided among the signatures. "

    def table() -> pd.DataFrame:
        frame = memberships(model, order).mul(depths[order], axis=0)
        if groups is not None:
            frame.insert(0, "group", groups.array[order])
            frame = frame.sort_values("group", kind="stable")
        return with_names(frame.reset_index(), scene.topics)

    title = "Signature activities" + (f" by {by}" if by else "")
    note = f"Each bar is {whose} mutations, divided among the signatures."
    caption = Caption(title, note + group_order(groups) + selection_note(scene))
    return Drawing(hint, figure, table, caption=caption)
