"""Bar charts of the topics' top features: a brief card, and one with every control."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from msgspec import Meta

from alto_core import figures
from alto_core.figures.bars import PANEL_WIDTH
from alto_core.insight.features import (
    MARKER_RELEVANCE,
    Topic,
    ranked_features,
    topic_differences,
)
from alto_core.insight.names import naming_features

from .. import ui
from ..screen.cards import SELECTION, Caption, Card, Drawing
from ..screen.scene import Scene
from ..screen.view import names
from . import signatures

_ORDERS = {"abundant": "Abundant", "distinctive": "Distinctive"}
_ONE_TOPIC = 15


@dataclass(frozen=True)
class Options:
    bars_by: Literal["", "abundant", "distinctive"] = ""
    relevance: Annotated[float, Meta(ge=0, le=1)] | None = None
    rank: str = ""


def chosen_rank(scene: Scene) -> str | None:
    """The taxonomic rank that all of the Topics tab groups features by."""
    rank = scene.options(Options).rank
    return rank if rank in scene.analysis.table.ranks else None


def _has_genes(scene: Scene) -> bool:
    """Whether to rank by distinctive features at first, as the same genes lead every topic."""
    return scene.analysis.table.feature_noun == "genes"


def _order(scene: Scene) -> str:
    return scene.options(Options).bars_by or _usual_order(scene)


def _usual_order(scene: Scene) -> str:
    return "distinctive" if _has_genes(scene) else "abundant"


def _relevance(scene: Scene) -> float:
    if (asked := scene.options(Options).relevance) is not None:
        return asked
    return MARKER_RELEVANCE if _has_genes(scene) else 0.5


def _pair(scene: Scene) -> tuple[Topic, Topic] | None:
    if scene.topic and scene.versus and scene.versus != (scene.model, scene.topic):
        return scene.versus, (scene.model, scene.topic)
    return None


def _brief_controls(scene: Scene) -> list[ui.Node]:
    order = ui.segmented("Rank features by", "bars_by", _ORDERS, _order(scene))
    order = None if signatures.applies(scene) else order
    return [
        ui.view_button("Show all topics", "quiet", topic="", versus="") if scene.topic else None,
        ui.view_button("Stop comparing", "quiet", versus="") if _pair(scene) else order,
    ]


def _full_controls(scene: Scene) -> list[ui.Node]:
    if signatures.applies(scene):
        return _brief_controls(scene)
    relevance, table = _relevance(scene), scene.analysis.table
    label = f"Relevance {relevance:.2f}"
    slider = ui.entry(label, "relevance", relevance, "range", min=0, max=1, step=0.05)
    ranks = {"": "None"} | {rank: rank for rank in table.ranks}
    return [
        *_brief_controls(scene),
        slider if _order(scene) == "distinctive" and not _pair(scene) else None,
        ui.select("Group by", "rank", ranks, chosen_rank(scene) or "") if table.ranks else None,
    ]


def _bars(scene: Scene, width: int, each: int, rank: str | None) -> Drawing:
    if signatures.applies(scene):
        return signatures.profiles(scene, _pair(scene), width)
    table = scene.analysis.table
    noun = "taxa" if rank else table.feature_noun
    if pair := _pair(scene):
        gaps = topic_differences(*pair, _ONE_TOPIC - 1, table=table, rank=rank)
        hint = f"The {noun} whose shares differ most between the two topics, on one scale."
        caption = Caption("Two topics compared", hint, models=[model.name for model, _ in pair])
        figure = figures.topic_pair(gaps, scene.key, width=width)
        return Drawing(hint, figure, lambda: gaps, caption=caption)
    relevance = 1 if _order(scene) == "abundant" else _relevance(scene)
    n = _ONE_TOPIC if scene.topic else each
    # A ranking that the user asked for is shown as it is.
    is_usual = _order(scene) == _usual_order(scene) and scene.options(Options).relevance is None
    named = naming_features(scene.model, scene.topics["name"].tolist()) if is_usual else {}
    features = ranked_features(scene.model, n, relevance, table, rank, named)
    if scene.topic:
        features = features[features["k"] == scene.topic]
    which = "leading" if relevance == 1 else "distinctive"
    what = f"a topic's {which} {noun}"
    if named and relevance == 1 and not rank:
        what = f"the {noun} that lead or name a topic"
    scale = "" if scene.topic else ", on its own scale"
    hint = f"Bars show {what}{scale}. Thin lines mark their share of the whole table."
    title = f"{which.capitalize()} {noun} of {'one' if scene.topic else 'each'} topic"
    note = f"{hint} The percentage beside a topic's name is its share of the average sample."
    caption = Caption(
        title + (f", by {rank}" if rank else ""), note, topic=scene.topic, has_shares=True
    )
    figure = figures.topic_bars(features, scene.key, width=width)
    return Drawing(hint, figure, lambda: features, caption=caption)


def _brief(scene: Scene) -> Drawing:
    # The number of bars per topic that fills the card. With more than three rows, the card scrolls.
    width = scene.pixels(1 / 2)
    rows = -(-scene.model.n_topics // max(width // PANEL_WIDTH, 1))
    return _bars(scene, width, {1: _ONE_TOPIC, 2: 6, 3: 3}.get(rows, 4), None)


def _full(scene: Scene) -> Drawing:
    each = 6 if scene.model.n_topics > 4 else _ONE_TOPIC
    drawing = _bars(scene, scene.pixels(2 / 3), each, chosen_rank(scene))
    if not scene.editable or _pair(scene):
        return drawing
    how = "Rename it with “Name and colour”, above." if scene.topic else "Click a topic to name it."
    return replace(drawing, hint=f"{drawing.hint} {how}")


_NEEDS = (*SELECTION, "versus", "width", *names(Options))
TOPIC_BARS = Card("topic-bars", "Topics", _NEEDS, _brief, _brief_controls)
TOPIC_FEATURES = Card("topic-features", "Topics", _NEEDS, _full, _full_controls, span=4)
