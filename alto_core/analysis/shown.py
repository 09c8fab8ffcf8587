"""The maps and comparisons that an analysis has made, which its plan does not record."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from ..errors import InputError
from ..insight.replication import Replication
from ..insight.replication_names import with_own_names
from ..maps.layout import Layout
from ..maps.settings import METHODS, MapSettings
from .analysis import Analysis
from .task import Pending
from .tasks import cohort
from .tasks.map import layout


@dataclass(frozen=True)
class Shown:
    """The choices on screen that an export follows, and that are not part of the plan.

    The map is of the memberships in `map_model`, or else of the counts. `given_axes` are set if the
    samples are drawn on a map that came with the table. Without a `replication_k`, each side of a
    replication is judged at its own K.
    """

    map: MapSettings = field(default_factory=MapSettings)
    map_model: str | None = None
    given_axes: tuple[str, str] | None = None
    replication_k: int | None = None


def maps_made(analysis: Analysis, shown: Shown) -> list[tuple[MapSettings, str | None, Layout]]:
    """The map on screen, and then each other method's standard map if it has been computed."""
    made = []
    with suppress(Pending, InputError):
        made.append((shown.map, shown.map_model, layout(analysis, shown.map, shown.map_model)))
    stored = replace(analysis, deferred=True)
    for settings in map(MapSettings, METHODS):
        if all(settings.method != other.method for other, _, _ in made):
            with suppress(Pending, InputError):
                made.append((settings, None, layout(stored, settings)))
    return made


def replications(
    analysis: Analysis, shown: Shown
) -> dict[tuple[str | None, str | None], Replication]:
    """Each comparison that was fitted, by its column and level, with the user's names."""
    return {
        sides: with_own_names(
            cohort.replication(analysis, *sides, shown.replication_k),
            analysis.alignment(),
            analysis.plan.topic_names,
        )
        for sides in cohort.fitted_comparisons(analysis)
    }
