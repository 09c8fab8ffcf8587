"""The strip above the flow: one step of the analysis's tour, and an example's credit."""

from urllib.parse import urlencode

from dash import get_relative_path, html

from alto_core.analysis.plan import TourStep
from alto_core.analysis.tour import is_current
from alto_core.storage.gallery.examples import EXAMPLES
from alto_core.storage.store import Store
from alto_core.tables.wording import counted

from .. import ui
from ..screen.cards import Region
from ..screen.scene import Scene

STALE = "This view has changed since its sentence was written, so visitors do not get this step."


def path(handle: str, step: TourStep, number: int) -> str:
    """A step's whole address, since an option left from another view could make it untrue."""
    return f"a/{handle}?{urlencode({**step.view, 'guide': number})}"


def _draw(_store: Store, scene: Scene) -> ui.Node:
    """The view's `guide` is the number of the step last taken, or "off"."""
    plan = scene.analysis.plan
    example = EXAMPLES.get(plan.example)
    if not (example or plan.tour) or scene.query.get("guide") == "off":
        return None
    close = ui.view_button("×", "close", guide="off")
    setattr(close, "aria-label", "Hide this guide")
    credit = [html.Small(example.credit)] if example else []
    return html.Aside([*(_stepper(scene) if plan.tour else []), *credit, close], className="guide")


def _stepper(scene: Scene) -> list[ui.Node]:
    steps = scene.analysis.plan.tour
    taken = {str(n): n for n in range(1, len(steps) + 1)}.get(scene.query.get("guide", ""), 0)
    at = taken or 1

    def arrow(sign: str, rel: str, label: str, n: int) -> ui.Node:
        # It stays a link at either end of the tour, so that it keeps the keyboard's focus.
        exists, n = 1 <= n <= len(steps), min(max(n, 1), len(steps))
        to = path(scene.handle, steps[n - 1], n)
        data = ui.attributes(data_path=to, aria_label=label, aria_disabled=str(not exists).lower())
        return html.A(sign, href=get_relative_path("/" + to), rel=rel, title=label, **data)

    arrows = [
        arrow("‹", "prev", "Previous step (←)", taken - 1),
        html.Span(f"{taken} of {len(steps)}" if taken else counted(len(steps), "step")),
        arrow("›", "next", "Next step (→)", taken + 1),
    ]
    step = steps[at - 1]
    words = html.Span(f"{STALE} Mend it under Tour.", className="stale-step")
    if is_current(scene.analysis, step):
        words = ui.link(step.words, path(scene.handle, step, at), "step")
        words.dir = "auto"  # This also keeps the user's own words from being reworded.
    return [
        html.Strong("What to look at"),
        html.Nav(arrows, **ui.attributes(aria_label="Tour")),
        html.P(words, **ui.attributes(aria_live="polite")),
    ]


GUIDE = Region("guide", ("guide", "revision"), _draw)
