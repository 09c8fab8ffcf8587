"""The tour in a report: each step's cards, drawn for the view that its owner kept."""

from html import escape

from alto_core.analysis.tour import current_steps

from .panels.samples import SAMPLE_FIT
from .report_contents import Section, Slot
from .screen.scene import Scene
from .tabs import FLOW, TABS

_TOUR = """<section class="tour" id="tour"><aside class="guide"><strong>What to look at</strong>
<nav aria-label="Tour"><button data-turn="-1" aria-label="Previous step">‹</button>
<span>1 of {count}</span><button data-turn="1" aria-label="Next step">›</button></nav>
<p aria-live="polite" dir="auto">{first}</p><small>{model}</small></aside>{steps}</section>"""
_STEP = '<div class="tour-step" data-words="{words}" data-model="{model}"{hidden}>{cards}</div>'


def sections(scene: Scene) -> list[Section]:
    """A section for each step, titled with its sentence: the flow, and the cards of its tab."""
    found = []
    for step in current_steps(scene.analysis):
        # Nothing of the view that the report was exported from may show through.
        query = dict.fromkeys(scene.query, "") | step.view
        kept = Scene(scene.analysis, step.view, editable=False)
        tab = TABS.get(kept.view.tab, TABS["overview"])
        cards = [card for card in (*tab.first, *tab.rest) if card.suits(kept)]
        # The dashboard scans all columns only on request.
        cards = [card for card in cards if "scan" not in card.needs or "scan" in step.view]
        # This card shows a sample's counts, so it needs a step that is about that sample.
        cards = [card for card in cards if card is not SAMPLE_FIT or "sample" in step.view]
        # Away from the Overview, the sentence is about the tab, so its cards come first.
        cards = [FLOW, *cards] if tab is TABS["overview"] else [*cards, FLOW]
        found.append(Section(step.words, [Slot(card, query) for card in cards]))
    return found


def markup(steps: list[Section], cards: list[str]) -> tuple[str, str]:
    """The link to the tour, and the tour. `cards` has the markup of each step's cards."""
    if not steps:
        return "", ""
    parts = [
        _STEP.format(
            words=escape(step.title), model=_model(step), hidden=" hidden" if n else "", cards=its
        )
        for n, (step, its) in enumerate(zip(steps, cards, strict=True))
    ]
    first = {"first": escape(steps[0].title), "model": _model(steps[0])}
    return '<a href="#tour">Tour</a>', _TOUR.format(count=len(steps), steps="".join(parts), **first)


def _model(step: Section) -> str:
    """A step names its model, because the report's menu of models does not apply to it."""
    return escape(f"This step shows {step.slots[0].query['model']}")
