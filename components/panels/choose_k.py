"""The suggested K, and the evidence for it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
from dash import html

from alto_core import figures
from alto_core.alignment.choice import COMPARED, Choice, diagnostics
from alto_core.analysis.extension import extended, extension_note, may_extend
from alto_core.analysis.plan import k_range
from alto_core.analysis.task import Pending
from alto_core.analysis.tasks import crossvalidation
from alto_core.errors import InputError
from alto_core.models.crossvalidation import FOLDS
from alto_core.models.gains import BAR, LOW_BAR
from alto_core.models.heldout import HeldOut
from alto_core.storage.store import Store

from .. import ui
from ..screen.cards import Caption, Card, Drawing, wait_for
from ..screen.scene import Scene

TAB = "choose-k"
_HINTS = {
    "coherence": (
        "Coherence is how well a topic recurs at other K. The line follows the lowest topic "
        "(dot), and drops when K is too large."
    ),
    "refinement": (
        "Refinement is high if a topic is the sole parent of later ones. The line follows "
        "the lowest topic (dot), and rises while new topics are real."
    ),
}


def suggestion(store: Store, scene: Scene) -> ui.Node:
    """The suggested K in the selection bar.

    Drawing it queues the held-out scores, or the models that extend the range, if they are missing.
    It also tells `assets/view.js` which model is shown when the URL names none, and whether that
    default may still change.
    """
    analysis, choice, wait = scene.analysis, scene.choice, None
    if choice is None:
        wait = wait_for(store, scene, Pending([crossvalidation.task(analysis)]), "Checking K…")
    elif scene.editable and (wider := extended(analysis, store.memory_limit)):
        extra = Pending(wider.model_tasks[len(analysis.plan.ks) :])
        wait = wait_for(store, scene, extra, f"Fitting up to K{max(wider.plan.ks)}…")
    opening = ui.attributes(
        data_opening=None if scene.view.model == scene.model.name else scene.model.name,
        data_unsettled="" if wait else None,
    )
    offer = _suggestion_button(scene, choice) if choice and (choice.k or not wait) else None
    return html.Div([wait, offer], className="inline-wait", **opening)


def model_choices(scene: Scene) -> dict[str, str]:
    """The model menu, with the suggested model and those as good marked."""
    models, choice = scene.analysis.models, scene.choice
    marks = {m.name: " (as good)" for m in models if choice and m.n_fitted in choice.supported}
    if choice and (suggested := scene.model_of(choice.k)):
        marks[suggested.name] = " (suggested)"
    return {m.name: m.name + marks.get(m.name, "") for m in models}


def _suggestion_button(scene: Scene, choice: Choice) -> ui.Node:
    """A button that selects the suggested model or, if that is selected, opens Choose K."""
    if not (model := scene.model_of(choice.k)):
        words = f"Supported: K{k_range(choice.supported)}" if choice.supported else "No clear K"
        return ui.view_button(words, "quiet", tab=TAB)
    words = f"Suggested: K{choice.k}"
    if model is scene.model:
        return ui.view_button(words, "quiet", tab=TAB)
    return ui.view_button(words, "quiet offer", model=model.name, topic="", versus="")


def _verdict(scene: Scene) -> Drawing:
    def button(k: int, style: str) -> ui.Node:
        model = scene.model_of(k)
        assert model is not None
        pressed = k == scene.model.n_fitted
        return ui.view_button(f"K{k}", style, pressed, model=model.name, topic="", versus="")

    choice = crossvalidation.choice(scene.analysis)
    is_outside_range, reason = choice.supported and not choice.k, choice.reason
    if is_outside_range and may_extend(scene.analysis):
        reason = (
            f"The data support K = {k_range(choice.supported)}. "
            "Alto extends the range by itself, as far as memory allows."
        )
    parts = [button(choice.k, "button suggested")] if choice.k else []
    parts.append(html.P(reason))
    if choice.runners_up:
        others = [html.Small("As good"), *(button(k, "button") for k in choice.runners_up)]
        parts.append(html.Div(others, className="buttons"))
    if is_outside_range and scene.editable and not (may_extend(scene.analysis) or _imported(scene)):
        parts.append(ui.link("Change the range", f"a/{scene.handle}/setup", "button"))
    if notes := " ".join(_notes(scene, choice)):
        parts.append(html.Small(notes, className="notes"))
    return Drawing(content=html.Div(parts, className="verdict"))


def _imported(scene: Scene) -> bool:
    return bool(scene.analysis.plan.imported)


def _notes(scene: Scene, choice: Choice) -> list[str]:
    notes, subject = [], scene.analysis.subject
    if choice.held_out and _imported(scene):
        notes.append(
            "Your models were fitted elsewhere, so Alto scored its own LDA fits of their table."
        )
    if choice.held_out and subject and not choice.held_out.subject:
        notes.append(
            f"“{subject}” has fewer than {FOLDS} values, so samples were taken as independent."
        )
    return [*notes, *filter(None, [extension_note(scene.analysis.plan)])]


def _chart_marks(scene: Scene) -> dict[str, Any]:
    return {"model": scene.model.name, "suggested": scene.choice.k if scene.choice else None}


def _caption(scene: Scene, note: str, held: HeldOut | None = None) -> Caption:
    note += f" The pale column is {scene.model.name}."
    ks = held.scores["n_topics"].tolist() if held else ()
    return Caption(note=note, models=scene.model_names, ks=ks)


def _diagnostics(scene: Scene) -> tuple[pd.DataFrame, pd.DataFrame]:
    analysis = scene.analysis
    if len(set(analysis.plan.ks)) < 2:
        raise InputError("This compares models. Fit a range of K in Set-up.")
    return analysis.cached(diagnostics, [analysis.alignment(method) for method in COMPARED])


def _paths(scene: Scene) -> Drawing:
    paths = _diagnostics(scene)[0]
    hint = (
        "A path follows one topic across K. Their number levels off if new topics only "
        "repeat old ones, which is rare in real studies."
    )
    caption = _caption(scene, "A path follows one topic across K. Colours are weight methods.")
    figure = figures.path_counts(paths, **_chart_marks(scene))
    return Drawing(hint, figure, lambda: paths, caption=caption)


def _spread(score: str, scene: Scene) -> Drawing:
    topics = _diagnostics(scene)[1]
    figure = figures.score_spread(topics, score, **_chart_marks(scene))
    caption = _caption(
        scene, "Each dot is a topic, and each weight method's line follows its lowest."
    )
    columns = ["method", "m", "n_topics", "k", score]
    return Drawing(_HINTS[score], figure, lambda: topics[columns], caption=caption)


def _scored(scene: Scene) -> tuple[Choice, HeldOut]:
    choice = crossvalidation.choice(scene.analysis)
    if choice.held_out is None:
        raise InputError("Too few samples have counts to hold some out. Use the other charts.")
    return choice, choice.held_out


def _gains(scene: Scene) -> Drawing:
    choice, held = _scored(scene)
    hint = (
        f"Bars show how much each added topic improves predictions: {BAR:.0%} is needed "
        f"for the suggested K, and {LOW_BAR:.0%} for “as good”. Tall bars are cut; "
        f"scoring stopped at K = {len(held.scores)}."
    )
    if held.span.is_capped and held.max_k < len(held.scores):
        hint += f" Bars beyond K = {held.max_k} do not count: the table is too small for them."
    marks = _chart_marks(scene)
    models = scene.analysis.alignment(COMPARED[0]).n_paths()
    figure = figures.topic_gains(held.scores, models, supported=choice.supported, **marks)
    if "all" in figure.to_dict()["data"][0]["text"]:
        hint += " “All” marks the first topic to explain anything beyond the average sample."
    return Drawing(hint, figure, lambda: held.scores, caption=_caption(scene, hint, held))


def _perplexity(scene: Scene) -> Drawing:
    held = _scored(scene)[1]
    scope = "unseen samples"
    if held.n_samples < held.n_available:
        scope += f" ({held.n_samples:,} of {held.n_available:,}, at random)"
    hint = (
        f"A model with lower perplexity predicts {scope} better. Error bars are 95% intervals "
        "of the change from the previous K."
    )
    models = scene.analysis.alignment(COMPARED[0]).n_paths()
    figure = figures.perplexity(held.scores, models, **_chart_marks(scene))
    return Drawing(hint, figure, lambda: held.scores, caption=_caption(scene, hint, held))


def _card(id: str, title: str, draw: Callable[[Scene], Drawing], span: int = 3) -> Card:
    return Card(id, title, ("model",), draw, span=span)


HELD_OUT = (
    _card("k-verdict", "Suggested K", _verdict, span=6),
    _card("k-gains", "What each topic adds", _gains),
    _card("k-perplexity", "Held-out perplexity", _perplexity),
)
DIAGNOSTICS = (
    _card("k-paths", "Number of paths", _paths, span=2),
    _card("k-coherence", "Coherence", partial(_spread, "coherence"), span=2),
    _card("k-refinement", "Refinement", partial(_spread, "refinement"), span=2),
)
