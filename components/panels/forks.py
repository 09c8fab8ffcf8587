"""The cards that explain why a topic splits: a verdict, then the features and the samples."""

from dataclasses import dataclass

import pandas as pd
from dash import html

from alto_core import figures
from alto_core.analysis.splits import explained_fork, forks_into
from alto_core.errors import InputError
from alto_core.figures.forks import MAX_DOTS
from alto_core.figures.key import captions
from alto_core.insight.forks import Fork, column_values, find_forks

from .. import ui
from ..screen.cards import SELECTION, Caption, Card, Drawing
from ..screen.scene import Scene
from . import batches

_TITLE = "Why did it split?"


@dataclass(frozen=True)
class Options:
    fork_by: str = ""


def _forks(scene: Scene) -> dict[tuple[str, int], list[int]]:
    return scene.analysis.cached(find_forks, scene.alignment)


def _chosen(scene: Scene) -> tuple[str, int, int | None] | None:
    """The selected fork as (model name, topic, child), or None if the selection is not a fork.

    If a ribbon is selected, the fork is the topic that the ribbon leaves, and `child` is the topic
    that it leads to. If a topic is selected, `child` is None.
    """
    forks, models = _forks(scene), scene.analysis.models
    if scene.versus is None:
        parent = scene.model.name, scene.topic or 0
        return (*parent, None) if parent in forks else None
    model, k = scene.versus
    if (model.name, k) not in forks or models.index(model) + 1 != models.index(scene.model):
        return None
    return model.name, k, scene.topic if scene.topic in forks[model.name, k] else None


def _fork(scene: Scene) -> Fork:
    if not (chosen := _chosen(scene)):
        raise InputError("Choose a topic that splits.")
    return explained_fork(scene.analysis, scene.alignment, *chosen)


def shortcut(scene: Scene) -> ui.Node:
    """A button for the flow's header that opens these cards, if the selection is a fork."""
    return ui.view_button(_TITLE, "quiet why-split", tab="topics") if _chosen(scene) else None


def _caption(scene: Scene, m: str, k: int) -> str:
    return f"{m} topic {captions(scene.key[scene.key['m'] == m])[k - 1]}"


def _about(scene: Scene, title: str, note: str) -> Caption:
    fork = _fork(scene)
    title += f" when {_caption(scene, fork.m, fork.k)} splits"
    return Caption(title, note, models=(fork.m, fork.m_next))


def _list(scene: Scene) -> ui.Node:
    """The forks that lead to the chosen model, and those that leave it."""
    names = [model.name for model in scene.analysis.models]
    at = names.index(scene.model.name)
    buttons = [
        ui.view_button(_caption(scene, m, k), "button", model=m, topic=k, versus="")
        for m, k in _forks(scene)
        if m in names[max(at - 1, 0) : at + 1]
    ]
    words = "Choose a topic that splits, here or in the flow:"
    if not buttons:
        words = f"No topic splits next to {names[at]}. Choose another model or a wider range."
    return html.Div([html.Span(words), *buttons], className="fork-list")


def _all_verdicts(scene: Scene) -> Drawing:
    """No fork can be chosen in a report, so it gives the verdict on each that leads here."""
    if not (parents := forks_into(scene.analysis, scene.alignment, scene.model.name)):
        raise InputError(f"No topic of an earlier model splits at {scene.model.name}.")
    rows = []
    for m, k in parents:
        fork = explained_fork(scene.analysis, scene.alignment, m, k)
        children = [_caption(scene, fork.m_next, child) for child in fork.children]
        style = "fork-verdict technical" if fork.technical else "fork-verdict"
        what = f"{_caption(scene, m, k)} becomes {' and '.join(children)}."
        rows.append(html.Div([html.P(fork.sentence, className=style), html.Small(what)]))
    return Drawing(content=html.Div(rows, className="stack"))


def _draw_verdict(scene: Scene) -> Drawing:
    if not _chosen(scene):
        return Drawing(content=_list(scene)) if scene.handle else _all_verdicts(scene)
    fork = _fork(scene)
    one, other = fork.children
    what = f"{_caption(scene, fork.m, fork.k)} becomes topics {one} and {other} of {fork.m_next}."
    if more := sorted(set(_forks(scene)[fork.m, fork.k]) - {one, other}):
        what += f" It also gives {', '.join(map(str, more))}: click a ribbon to compare."
    style = "fork-verdict technical" if fork.technical else "fork-verdict"
    sentence = html.P(fork.sentence, className=style)
    suspects = fork.columns["column"][fork.columns["kind"] == "batch"]
    offers = [batches.offer(scene, column) for column in suspects if column == fork.technical]
    return Drawing(
        table=lambda: fork.columns.assign(m=fork.m, k=fork.k, m_next=fork.m_next),
        content=[sentence, html.Small(what), *offers],
        caption=_about(scene, "Why", ""),
    )


def _draw_features(scene: Scene) -> Drawing:
    features = _fork(scene).features
    hint = (
        f"The {scene.analysis.table.feature_noun} whose shares differ most between the two "
        "new topics."
    )
    figure = figures.topic_pair(features, scene.key, width=scene.pixels(1 / 2))
    return Drawing(hint, figure, lambda: features, caption=_about(scene, "What differs", hint))


def _plotted_column(scene: Scene, fork: Fork) -> str:
    """The column to plot: the user's choice, else a suspected technical one, else the best."""
    names = fork.columns["column"].tolist()
    asked = scene.options(Options).fork_by
    return asked if asked in names else fork.technical or next(iter(names), "")


def _sample_controls(scene: Scene) -> list[ui.Node]:
    if not _chosen(scene) or (fork := _fork(scene)).columns.empty:
        return []
    menu = {
        c.column: f"{c.column} ({c.explained:.0%}{'' if c.found else ', unproven'})"
        for c in fork.columns.itertuples()
    }
    return [ui.select("By", "fork_by", menu, _plotted_column(scene, fork))]


def _draw_samples(scene: Scene) -> Drawing:
    fork = _fork(scene)
    samples, values = fork.samples, None
    if name := _plotted_column(scene, fork):
        kind = fork.columns["kind"][fork.columns["column"] == name].iloc[0]
        values = column_values(scene.analysis.table, samples["row"].to_numpy(), name, kind)
    hint = "Each dot is a sample that contains either new topic, placed by how much it has of each."
    if len(samples) > MAX_DOTS:
        hint += f" Showing {MAX_DOTS:,} at random."
    figure = figures.fork_samples(fork, scene.key, values)
    children = scene.key[(scene.key["m"] == fork.m_next) & scene.key["k"].isin(fork.children)]
    named = " and ".join(captions(children))
    caption = _about(scene, "Where samples go", f"{hint} The topics of {fork.m_next} are {named}.")

    def table() -> pd.DataFrame:
        frame = samples.drop(columns="row").assign(m=fork.m_next)
        frame = frame.rename(columns={"lean": f"lean_to_topic_{fork.children[1]}"})
        return frame if values is None else frame.join(values.set_axis(frame.index), rsuffix="_")

    return Drawing(hint, figure, table, caption=caption)


_NEEDS = (*SELECTION, "versus")
FORKS = (
    Card("fork", _TITLE, _NEEDS, _draw_verdict, span=6),
    Card("fork-features", "What differs", (*_NEEDS, "width"), _draw_features),
    Card("fork-samples", "Who goes where", (*_NEEDS, "fork_by"), _draw_samples, _sample_controls),
)
