"""Which cards the analysis screen has, and on which tab."""

from typing import NamedTuple

from alto_core.analysis.answers import question_columns

from .panels import choose_k
from .panels.compositions import DOT_PLOT, PATH_COMPOSITION
from .panels.flow import FLOW
from .panels.forks import FORKS
from .panels.gene_sets import GENE_SETS
from .panels.groups import EFFECTS, GROUP_SHARES
from .panels.markers import MARKERS
from .panels.new_samples import NEW_SAMPLES
from .panels.question import QUESTION
from .panels.references import REFERENCES
from .panels.replication import REPLICATION
from .panels.sample_map import SAMPLE_MAP
from .panels.samples import SAMPLE_FIT, TOP_SAMPLES, WORST_FITTED
from .panels.scan import ASSOCIATIONS
from .panels.stability import STABILITY
from .panels.structure import STRUCTURE
from .panels.switching import SWITCHING
from .panels.time_courses import OVER_TIME
from .panels.topic_bars import TOPIC_BARS, TOPIC_FEATURES
from .screen.cards import Card
from .screen.scene import Scene


class Tab(NamedTuple):
    """A tab's cards. `first` are in view when it opens, and `rest` are drawn just after."""

    title: str
    first: tuple[Card, ...]
    rest: tuple[Card, ...] = ()


TABS = {
    "overview": Tab("Overview", (TOPIC_BARS, SAMPLE_MAP)),
    choose_k.TAB: Tab("Choose K", (*choose_k.HELD_OUT, STABILITY), choose_k.DIAGNOSTICS),
    "topics": Tab(
        "Topics",
        (*FORKS, TOPIC_FEATURES, SWITCHING),
        (MARKERS, GENE_SETS, DOT_PLOT, PATH_COMPOSITION),
    ),
    "samples": Tab("Samples", (STRUCTURE, SAMPLE_MAP, SAMPLE_FIT), (TOP_SAMPLES, WORST_FITTED)),
    "groups": Tab("Groups", (QUESTION, EFFECTS, GROUP_SHARES), (ASSOCIATIONS, *OVER_TIME)),
    "compare": Tab("Compare", (REPLICATION, REFERENCES, NEW_SAMPLES)),
}
CARDS = {card.id: card for tab in TABS.values() for card in (FLOW, *tab.first, *tab.rest)}


def tabs_of(scene: Scene) -> dict[str, Tab]:
    """The tabs to show. An empty one tells the owner what to add, but is no use to a visitor."""
    return {
        name: tab
        for name, tab in TABS.items()
        if any(card.suits(scene) for card in (*tab.first, *tab.rest))
        and (scene.editable or name != "groups" or question_columns(scene.analysis))
    }
