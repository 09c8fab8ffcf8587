"""The suggested K, and the evidence for it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dash import html

from alto_core import figures
from alto_core.alignment.choice import Choice
from alto_core.errors import InputError
from alto_core.workspace.storage.store import Store
from alto_core.workspace.tasks import crossvalidation
from alto_core.workspace.units import Pending

from .. import ui
from ..screen.cards import Card, Drawing, wait_for
from ..screen.scene import Scene

TAB = "choose-k"
_HINTS = {
    "coherence": "Each dot is a topic; the line is the weakest, which drops at too large a K.",
    "refinement": "Each dot is a topic; the line is the weakest, and rises while topics are real.",
}


def suggestion(store: Store, scene: Scene) -> ui.Node:
    """For the selection bar. Drawing it is what queues the held-out folds."""
    try:
        choice = crossvalidation.choice(scene.analysis)
    except Pending as pending:
        wait = wait_for(store, scene, pending, "Checking K…")
        return html.Div(wait, className="inline-wait", **ui.attributes(data_guess=scene.model.name))
    return ui.view_button(_headline(choice), "quiet", tab=TAB)


def model_choices(scene: Scene) -> dict[str, str]:
    """The model menu, with the suggested model marked."""
    suggested = scene.model_of(scene.choice.k if scene.choice else None)
    return {m.name: m.name + " (suggested)" * (m is suggested) for m in scene.analysis.models}


def _headline(choice: Choice) -> str:
    verdict = choice.verdict
    return f"Suggested: K{choice.k}" if choice.k else verdict[0].upper() + verdict[1:]


def _verdict(scene: Scene) -> Drawing:
    def button(k: int, style: str) -> ui.Node:
        name = f"K{k}"
        pressed = k == scene.model.n_topics
        return ui.view_button(name, style, pressed, model=name, topic="", versus="")

    choice = crossvalidation.choice(scene.analysis)
    parts = [button(choice.k, "button suggested")] if choice.k else []
    parts.append(html.P(choice.reason))
    if choice.runners_up:
        words = (
            "Runners-up"
            if choice.k
            else "Best so far, by how well topics hold together at larger K"
        )
        others = [html.Small(words), *(button(k, "button") for k in choice.runners_up)]
        parts.append(html.Div(others, className="buttons"))
    elif not choice.k and len(scene.analysis.models) > 1:
        parts.append(html.Small("The analysis opens at the middle model, which is no suggestion."))
    if choice.verdict == "try a wider range" and scene.editable:
        parts.append(ui.link("Change the range", f"a/{scene.handle}/setup", "button"))
    return Drawing(content=html.Div(parts, className="verdict"))


def _marks(scene: Scene) -> dict[str, Any]:
    if len(set(scene.analysis.plan.ks)) < 2:
        raise InputError("This compares models. Fit a range of K in Set-up.")
    return {"model": scene.model.name, "suggested": scene.choice.k if scene.choice else None}


def _paths(scene: Scene) -> Drawing:
    paths = crossvalidation.choice(scene.analysis).paths
    hint = "Paths level off once new topics only repeat old ones; the last model is no evidence."
    return Drawing(hint, figures.path_counts(paths, **_marks(scene)), lambda: paths)


def _spread(score: str, scene: Scene) -> Drawing:
    topics = crossvalidation.choice(scene.analysis).topics
    figure = figures.score_spread(topics, score, **_marks(scene))
    return Drawing(_HINTS[score], figure, lambda: topics[["method", "m", "n_topics", "k", score]])


def _perplexity(scene: Scene) -> Drawing:
    if scene.analysis.plan.imported:
        raise InputError(
            "These models were fitted elsewhere, so Alto cannot refit them with samples held out. "
            "The suggestion rests on their alignment alone."
        )
    marks, choice = _marks(scene), crossvalidation.choice(scene.analysis)
    if (held := choice.held_out) is None:
        raise InputError("Too few samples have counts to hold some out. Go by the other charts.")
    scope = "unseen samples"
    if held.n_samples < held.n_available:
        scope += f" ({held.n_samples:,} of {held.n_available:,}, at random)"
    hint = f"Lower predicts {scope} better; bars are 95% intervals of each step."
    return Drawing(
        hint, figures.perplexity(held.scores, choice.paths, **marks), lambda: held.scores
    )


def _card(id: str, title: str, draw: Callable[[Scene], Drawing], span: int = 3) -> Card:
    return Card(id, title, ("model",), draw, span=span)


CHOOSE_K = (
    _card("k-verdict", "Suggested K", _verdict, span=6),
    _card("k-perplexity", "Held-out perplexity", _perplexity),
    _card("k-refinement", "Refinement", partial(_spread, "refinement")),
    _card("k-paths", "Number of paths", _paths),
    _card("k-coherence", "Coherence", partial(_spread, "coherence")),
)
