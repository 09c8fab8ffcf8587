"""Pairs of topics that may be variants of one community."""

import numpy as np
from dash import html

from alto_core.errors import InputError
from alto_core.figures.key import captions

from .. import ui
from ..screen.cards import SELECTION, Card, Drawing
from ..screen.scene import Scene

_SHOWN = 6


def _draw(scene: Scene) -> Drawing:
    model = scene.model
    scores = scene.alignment.switching_scores(model.name)
    if scores.empty:
        raise InputError("Pairs need two topics and an earlier model. Choose a larger K.")
    scores = scores.sort_values("score", ascending=False, kind="stable")
    labels = list(map(ui.swatched, captions(scene.topics), scene.topics["color"]))

    # The switching score is based on memberships, so it is also high for different topics that
    # occur in the same samples. The overlap of their compositions tells the two cases apart.
    def overlap(one: int, other: int) -> str:
        return f"{np.minimum(model.beta[one - 1], model.beta[other - 1]).sum():.0%} alike"

    pairs = [
        ui.view_button(
            [
                labels[pair.k1 - 1],
                html.Strong(f"{pair.score:.2f}"),
                labels[pair.k2 - 1],
                html.Small(
                    f"{overlap(pair.k1, pair.k2)}, from {pair.parent_m} topic {pair.parent_k}"
                ),
            ],
            pressed=(scene.versus, scene.topic) == ((model, pair.k1), pair.k2),
            model=model.name,
            topic=pair.k2,
            versus=f"{model.name}/{pair.k1}",
        )
        for pair in scores.head(_SHOWN).itertuples()
    ]
    hint = (
        "These pairs may be variants of one community, such as two strains. True variants "
        "have a high switching score and are also alike. Click to compare."
    )
    return Drawing(hint, table=lambda: scores, content=html.Div(pairs, className="topic-pairs"))


SWITCHING = Card("switching", "Switching pairs", (*SELECTION, "versus"), _draw, span=2)
