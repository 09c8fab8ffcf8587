"""The strip above an example's flow: its credit, and three things to look at."""

from dash import html

from alto_core.analysis.solvers import fitted_earlier
from alto_core.storage.gallery.examples import EXAMPLES
from alto_core.storage.store import Store

from .. import ui
from ..screen.cards import Region
from ..screen.scene import Scene


def _draw(_store: Store, scene: Scene) -> ui.Node:
    """The view's `guide` is the number of the step last taken, or "off"."""
    plan, at = scene.analysis.plan, scene.query.get("guide")
    example = EXAMPLES.get(plan.example)
    if example is None or at == "off":
        return None
    # Each step links to a complete URL, because an option left over from the current view could
    # make the step's sentence untrue.
    steps = [
        ui.link(
            step.words, f"a/{scene.handle}?{step.view}&guide={n}", "current" if at == str(n) else ""
        )
        for n, step in enumerate(example.steps, 1)
    ]
    tour: list[ui.Node] = [html.Strong("What to look at"), html.Ol([html.Li(s) for s in steps])]
    close = ui.view_button("×", "close", guide="off")
    setattr(close, "aria-label", "Hide this guide")
    steps_apply = example.describes(plan) and not fitted_earlier(scene.analysis)
    parts = [*(tour if steps_apply else []), html.Small(example.credit), close]
    return html.Aside(parts, className="guide")


GUIDE = Region("guide", ("guide",), _draw)
