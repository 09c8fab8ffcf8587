"""Pairs of topics that may be variants of one community."""

import numpy as np
from dash import html

from alto_core.errors import InputError
from alto_core.figures.key import captions
from alto_core.figures.style import rows_of
from alto_core.insight.signatures import has_signatures
from alto_core.insight.variants import MIN_ALIKE, likeness

from .. import ui
from ..screen.cards import SELECTION, Card, Drawing
from ..screen.scene import Scene

_SHOWN = 6


def _suits(scene: Scene) -> bool:
    """Signatures of unrelated processes are alike wherever both are flat."""
    return not has_signatures(scene.analysis.table)


def _draw(scene: Scene) -> Drawing:
    if not _suits(scene):
        raise InputError("Pairs are not listed for mutational signatures.")
    model = scene.model
    scores = scene.alignment.switching_scores(model.name)
    if scores.empty:
        raise InputError("Pairs need two topics and an earlier model. Choose a larger K.")
    scores = scores.take(np.argsort(-scores["score"].to_numpy(), kind="stable"))
    # The switching score is based on memberships, so it is also high for different topics that
    # occur in the same samples. The likeness of their compositions tells the two cases apart.
    alike = scene.analysis.cached(likeness, model, scene.analysis.table)
    scores = scores.assign(alike=alike[scores["k1"].to_numpy() - 1, scores["k2"].to_numpy() - 1])
    if not (plausible := [pair for pair in rows_of(scores) if pair.alike >= MIN_ALIKE]):
        words = (
            f"No two topics of {model.name} are alike enough to be variants of each other. "
            "Variants tend to appear at larger K."
        )
        return Drawing(table=lambda: scores, content=html.P(words, className="empty"))
    labels = list(zip(captions(scene.topics), scene.topics["color"].tolist(), strict=True))

    pairs = [
        ui.view_button(
            [
                ui.swatched(*labels[pair.k1 - 1]),
                html.Strong(f"{pair.score:.2f}"),
                ui.swatched(*labels[pair.k2 - 1]),
                html.Small(f"{pair.alike:.0%} alike, from {pair.parent_m} topic {pair.parent_k}"),
            ],
            pressed=(scene.versus, scene.topic) == ((model, pair.k1), pair.k2),
            model=model.name,
            topic=pair.k2,
            versus=f"{model.name}/{pair.k1}",
        )
        for pair in plausible[:_SHOWN]
    ]
    hint = (
        "These pairs may be variants of one topic, such as two strains or cell states. They are "
        "alike, and the higher the switching score, the likelier. Click to compare."
    )
    return Drawing(hint, table=lambda: scores, content=html.Div(pairs, className="topic-pairs"))


SWITCHING = Card(
    "switching", "Switching pairs", (*SELECTION, "versus"), _draw, span=2, suits=_suits
)
