"""The ways to colour the sample map: by topic, by a metadata column or by one feature."""

from dataclasses import dataclass, field

import pandas as pd
from dash import html

from alto_core.figures.key import captions
from alto_core.figures.palette import MISSING
from alto_core.insight.abundance import abundance, search_features
from alto_core.insight.samples import LEFT_OUT, dominant_topics

from .. import ui
from ..screen.scene import COLUMN, Scene
from ..screen.view import names

_FEATURE = "feature"
_SINGULAR = {"taxa": "taxon"}


@dataclass(frozen=True)
class Options:
    map_color: str = ""
    map_feature: str = ""


FIELDS = names(Options)


@dataclass(frozen=True)
class Coloring:
    """A value for each sample, the categories' `colors` if they have their own, and a hint."""

    values: pd.Series
    colors: list[str] | None = None
    hint: list[ui.Node] = field(default_factory=list)
    are_shares: bool = False


def controls(scene: Scene) -> list[ui.Node]:
    choices, choice = _choices(scene)
    menu = ui.select("Colour", "map_color", choices, choice)
    if choice != _FEATURE:
        return [menu]
    typed = scene.options(Options).map_feature
    return [menu, ui.feature_search("Find", "map_feature", typed)]


def coloring(scene: Scene) -> Coloring:
    choices, choice = _choices(scene)
    gamma, samples = scene.model.shares, scene.analysis.table.samples
    if choice == _FEATURE:
        return _by_feature(scene)
    if choice.startswith(COLUMN):
        return Coloring(scene.variable(choices[choice]))
    if scene.topic and not choice:
        shares = pd.Series(gamma[:, scene.topic - 1], samples, name=choices[choice])
        return Coloring(shares, are_shares=True)
    return _by_dominant_topic(scene)


def _choices(scene: Scene) -> tuple[dict[str, str], str]:
    """The colour menu and the current choice. The default depends on the selected topic."""
    topics = f"Share of topic {scene.topic}" if scene.topic else "Dominant topic"
    choices = {"": topics, **({"dominant": "Dominant topic"} if scene.topic else {})}
    noun = scene.analysis.table.feature_noun
    choices[_FEATURE] = f"One {_SINGULAR.get(noun, noun.removesuffix('s'))}"
    choices |= scene.column_choices()
    choice = scene.options(Options).map_color
    return choices, choice if choice in choices else ""


def _by_dominant_topic(scene: Scene, *hint: ui.Node) -> Coloring:
    ks = dominant_topics(scene.model.shares)
    levels, colors = captions(scene.topics), list(scene.topics["color"])
    if not ks.all():
        levels, colors = [*levels, LEFT_OUT], [*colors, MISSING]
    dominant = pd.Categorical.from_codes((ks - 1) % len(levels), pd.Index(levels))
    values = pd.Series(dominant, scene.analysis.table.samples, name="Dominant topic")
    return Coloring(values, colors, list(hint))


def _by_feature(scene: Scene) -> Coloring:
    """Colour by the best match for what was typed: with nothing typed, the most abundant."""
    table, typed = scene.analysis.table, scene.options(Options).map_feature.strip()
    if not (found := scene.analysis.cached(search_features, table, typed, 1)):
        words = f"None of the fitted {table.feature_noun} matches “{typed[:40]}”. "
        return _by_dominant_topic(scene, html.Strong(words, role="status"))
    values, unit = scene.analysis.cached(abundance, table, found[0])
    name = table.labels[found[0]]
    hint = f"Darker dots have more {name}, as {unit}. "
    # CD4 must not pass for CD44 when a filter has removed it.
    if typed and typed.lower() not in (name.lower(), table.features[found[0]].lower()):
        return Coloring(values, hint=[html.Strong(f"None is called “{typed[:40]}”. "), hint])
    return Coloring(values, hint=[hint])
