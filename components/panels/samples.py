"""Single samples: those that carry a topic, those that fit worst, and one against its fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from alto_core import figures
from alto_core.analysis.tasks import misfit as misfit_task
from alto_core.errors import InputError
from alto_core.figures.key import captions, with_names
from alto_core.figures.legend import topic_entries
from alto_core.insight.misfit import sample_composition
from alto_core.insight.samples import top_samples

from .. import ui
from ..screen.cards import SELECTION, Caption, Card, Drawing
from ..screen.scene import Scene
from ..screen.view import names
from . import documents

_ROWS = 12


@dataclass(frozen=True)
class Chosen:
    """The ID of the sample that was clicked."""

    sample: str = ""


def selection_note(scene: Scene) -> str:
    return "" if scene.samples is None else " Bars without a selected sample are faded."


def group_order(groups: pd.Series | None) -> str:
    """List the blocks of a row of bars, some of which may be too narrow to carry their names."""
    if groups is None:
        return ""
    sizes = groups.value_counts(sort=False)
    blocks = ", ".join(f"{name} ({size:,})" for name, size in sizes[sizes > 0].items())
    return f" The groups, from the left: {blocks}."


def _draw_top(scene: Scene) -> Drawing:
    if documents.can_read(scene):
        return documents.top(scene, scene.options(Chosen).sample)
    model, k = scene.model, scene.topic or 1
    figure = figures.top_sample_bars(
        top_samples(model, k, _ROWS),
        scene.topics,
        k,
        sample=scene.options(Chosen).sample,
        width=scene.pixels(1 / 2),
    )
    hint = f"The samples with most of topic {k}, and the other topics in them. Click one."

    def table() -> pd.DataFrame:
        return with_names(top_samples(model, k, len(model.gamma)).reset_index(), scene.topics)

    title = f"Samples with most of topic {k}"
    caption = Caption(title, legend=topic_entries(scene.topics), topic=k, has_shares=True)
    return Drawing(hint, figure, table, caption=caption)


def _top_controls(scene: Scene) -> list[ui.Node]:
    topics = dict(zip(scene.topics["k"], captions(scene.topics), strict=True))
    return [
        ui.select("Topic", "topic", topics, scene.topic or 1, model=scene.model.name, versus="")
    ]


def _draw_worst(scene: Scene) -> Drawing:
    worst = misfit_task.ranking(scene.analysis, scene.model.name)
    shown = worst[worst["excess"] > 0].head(_ROWS)
    if shown.empty:
        raise InputError(f"{scene.model.name} fits no sample worse than is usual.")
    figure = figures.misfit_bars(
        shown, sample=scene.options(Chosen).sample, width=scene.pixels(1 / 2)
    )
    hint = (
        f"These are the samples that {scene.model.name} fits worst. Bars show how much "
        "more of each is put on the wrong features than is usual at its total and "
        "diversity."
    )
    return Drawing(hint, figure, lambda: worst, caption=Caption(note=hint))


def _draw_fit(scene: Scene) -> Drawing:
    table, chosen = scene.analysis.table, scene.options(Chosen).sample
    sample = chosen or misfit_task.ranking(scene.analysis, scene.model.name)["sample"][0]
    composition = sample_composition(table, scene.model, sample)
    hint = (
        f"{sample if chosen else f'{sample}, the worst fitted'}: its leading "
        f"features, out of a "
        f"total of {np.round(table.depths[table.samples.get_loc(sample)], 2):,.10g}, "
        f"and what {scene.model.name} expects."
    )
    figure = figures.fit_bars(composition.head(_ROWS), width=scene.pixels(1 / 2))
    return Drawing(
        hint,
        figure,
        lambda: composition.assign(sample=sample),
        documents.whole(scene, sample),
        caption=Caption(f"Observed against fitted: {sample}", hint),
    )


def _fit_controls(scene: Scene) -> list[ui.Node]:
    sample = scene.options(Chosen).sample
    return [
        ui.entry(
            "Sample",
            "sample",
            sample,
            "search",
            placeholder="Type an ID",
        )
    ]


_NEEDS = (*names(Chosen), "width")
TOP_SAMPLES = Card("top-samples", "Top samples", (*SELECTION, *_NEEDS), _draw_top, _top_controls)
WORST_FITTED = Card("worst-fitted", "Worst-fitted samples", ("model", *_NEEDS), _draw_worst)
SAMPLE_FIT = Card(
    "sample-fit", "Observed against fitted", ("model", *_NEEDS), _draw_fit, _fit_controls
)
