"""What a report shows: its sections, their cards, and the models that they are drawn for."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np

from alto_core.analysis.answers import question_columns
from alto_core.analysis.findings import FINDINGS
from alto_core.analysis.plan import k_range
from alto_core.analysis.shown import maps_made
from alto_core.analysis.splits import forks_into
from alto_core.maps.settings import METHODS, MapSettings
from alto_core.models.model import TopicModel

from .on_screen import on_screen
from .panels import map_options, replication
from .panels.batches import BATCHES
from .screen.cards import Card, Query
from .screen.scene import Scene
from .tabs import CARDS, TABS

# A range of up to this many models is drawn in full. A wider one keeps the first few models, where
# one more topic changes most, and a few that are spread over the rest.
MOST_MODELS, _FIRST_MODELS, _SPREAD_MODELS = 40, 10, 5
# The scan and the forks test every column. They are made for every model only if that takes at most
# this many columns × models.
MOST_TESTED = 1000
TEST_EVERY_COLUMN = ("associations", "fork", "fork-features", "fork-samples")


@dataclass(frozen=True)
class Slot:
    """One card of a report, drawn for the report's query with `query` merged into it.

    It follows the reader's choice of model, unless `query` names one. `at` adds to the query for
    each model, or returns None to hide the card there. `title` replaces the card's own.
    """

    card: Card
    query: Query = field(default_factory=dict)
    title: str = ""
    at: Callable[[Scene], Query | None] = lambda _: {}


@dataclass(frozen=True)
class Section:
    title: str
    slots: list[Slot]


def sections(scene: Scene) -> list[Section]:
    """The dashboard's tabs, with the cards of each finding. A card is shown on its first tab."""
    left = {id for finding in FINDINGS for id in finding.cards}
    found: list[Section] = []
    for tab in TABS.values():
        cards = (*(() if found else (CARDS["flow"], BATCHES)), *tab.first, *tab.rest)
        kept = [card for card in cards if card.id in left and card.suits(scene)]
        left -= {card.id for card in cards}
        found.append(Section(tab.title, [slot for card in kept for slot in _slots(card, scene)]))
    return found


def _slots(card: Card, scene: Scene) -> list[Slot]:
    """A report has no menus, so a card with several views of its result is drawn for each."""
    views: dict[str, dict[str, str]] = {}
    if card.id == "replication":
        views = replication.fitted_views(scene)
    elif card.id == "references":
        views = {
            "Across K": {"match_view": "grid"},
            "Mixtures": {"match_view": "mixtures"},
            "Samples": {"match_view": "activities"},
        }
    elif card.id == "sample-map":
        return [Slot(card), *_other_maps(card, scene)]
    elif card.id in ("fork-features", "fork-samples"):
        return [Slot(card, at=_first_fork)]
    return [Slot(card, query, f"{card.title} {name}") for name, query in views.items()] or [
        Slot(card)
    ]


def _other_maps(card: Card, scene: Scene) -> list[Slot]:
    shown, unset = on_screen(scene), dict.fromkeys(map_options.FIELDS, "")
    made = [settings.method for settings, _, _ in maps_made(scene.analysis, shown)]
    # If the map on screen is not computed yet, the standard one has taken its place.
    first = shown.map.method if shown.map.method in made else MapSettings().method
    return [
        Slot(card, unset | {"map": method}, f"{card.title}: {METHODS[method]}")
        for method in made
        if method != first or shown.given_axes
    ]


def _first_fork(scene: Scene) -> Query | None:
    parents = forks_into(scene.analysis, scene.alignment, scene.model.name)
    return {"model": parents[0][0], "topic": str(parents[0][1])} if parents else None


@dataclass(frozen=True)
class Reach:
    """The `models` that a report draws, and those of them that are `tested` on every column."""

    models: list[TopicModel]
    tested: list[TopicModel]
    note: str

    def leaves_out(self, card: Card, model: TopicModel) -> str:
        """Why this card is not drawn for this model, or "" if it is."""
        if card.id not in TEST_EVERY_COLUMN or model in self.tested:
            return ""
        return f"With so many columns, this report has this only for K = {_ks(self.tested)}."


def reach(scene: Scene, needed: Collection[str]) -> Reach:
    """Choose the models. The one on screen, the suggested one and those `needed` are always in."""
    models, notes = list(scene.analysis.models), []
    suggested = scene.model_of(scene.choice.k) if scene.choice else None
    main = [m for m in models if m in (scene.model, suggested) or m.name in needed]
    if (n := len(models)) > MOST_MODELS:
        spread = np.geomspace(_FIRST_MODELS, n, _SPREAD_MODELS + 1).round().astype(int) - 1
        models = [m for i, m in enumerate(models) if i < _FIRST_MODELS or i in spread or m in main]
        notes.append(
            f"The flow and the charts across K show all {n} models. To keep this file small, only "
            f"K = {_ks(models)} can be chosen. The exported tables have every model."
        )
    if len(question_columns(scene.analysis)) * len(models) <= MOST_TESTED:
        main = models
    elif len(main) < len(models):
        notes.append(
            f"With so many metadata columns, splits and the scan of all columns are shown only for "
            f"K = {_ks(main)}."
        )
    return Reach(models, main, " ".join(notes))


def _ks(models: list[TopicModel]) -> str:
    return k_range(tuple(model.n_fitted for model in models))
