"""Samples that were not fitted, placed in the chosen model."""

import numpy as np
from dash import html

from alto_core import figures
from alto_core.analysis.result_frames import new_samples_table
from alto_core.analysis.tasks.projection import ROLE, check_new, projection, read_new
from alto_core.figures.key import captions
from alto_core.insight.new_samples import new_order, with_new_samples
from alto_core.models.projection import Projection
from alto_core.tables.wording import counted

from .. import ui
from ..screen.cards import Caption, Card, Drawing
from ..screen.scene import Scene
from .attach import Attachment

_LISTED = 5
_TABLE = Attachment(
    ROLE,
    "Drop or choose a table of new samples",
    read=read_new,
    check=check_new,
)


def _draw(scene: Scene) -> Drawing:
    if ROLE not in scene.analysis.attached:
        hint = "Add new samples to see how much of each topic they contain. Nothing is refitted."
        return Drawing(hint, content=_TABLE.invitation(scene))
    analysis, model = scene.analysis, scene.model
    found = projection(analysis, model.name)
    order = new_order(found, scene.topics)
    alone = with_new_samples(model, found, fitted=False)
    figure = figures.structure_plot([alone], scene.key, order, width=scene.pixels(1), linked=0)
    hint = (
        "Each bar is a new sample, divided among the topics. The new samples also appear "
        "at the end of the structure plot, on the Samples tab."
    )
    if analysis.plan.imported:
        hint += " These models were fitted elsewhere, so Alto's default LDA prior is assumed."
    content = [_least_used(scene, found), _TABLE.notes(scene)]
    finding = html.Strong(found.summary, className="finding")
    return Drawing(
        [finding, hint],
        figure,
        lambda: new_samples_table(analysis, model.name),
        content,
        caption=Caption(
            f"New samples from {analysis.plan.attached[ROLE]}",
            "Each bar is a new sample, divided among the fitted topics.",
            has_shares=True,
        ),
    )


def _least_used(scene: Scene, found: Projection) -> ui.Node:
    """A table of the new samples in which over 10% of the counts could not be used."""
    unused, names = found.unused, captions(scene.topics)
    doubtful = np.flatnonzero(unused > 0.1)
    rows = [
        [
            found.samples[i],
            names[found.gamma[i].argmax()] if found.placed[i] else "Not placed",
            f"{found.depths[i]:,.10g}",
            f"{unused[i]:.0%}",
        ]
        for i in doubtful[np.argsort(-unused[doubtful], kind="stable")][:_LISTED]
    ]
    # Stop words alone make up about half of a document.
    if not rows or found.is_text:
        return None
    words = f"Over 10% of the counts went unused in {counted(len(doubtful), 'sample')}."
    if len(doubtful) > len(rows):
        words += " The CSV lists them all."
    table = ui.table(["Sample", "Main topic", "Total", "Unused"], rows, numeric=(2, 3))
    return html.Div([html.Small(words), table], className="least-used")


NEW_SAMPLES = Card(
    "new-samples",
    "New samples",
    ("method", "model", "width"),
    _draw,
    _TABLE.controls,
    span=6,
    callbacks=_TABLE.register,
    suits=_TABLE.suits,
)
