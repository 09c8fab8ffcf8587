"""The text of a topic's documents. Only the analysis's owner sees it, and always as plain text."""

import pandas as pd
from dash import html

from alto_core.insight.samples import top_documents

from .. import ui
from ..screen.cards import Drawing
from ..screen.scene import Scene

_LISTED, _EXPORTED = 8, 100
_EXCERPT_CHARS, _MOST_CHARS = 260, 20_000


def can_read(scene: Scene) -> bool:
    """Whether there is text to show. A file that a visitor downloaded has only blank documents."""
    documents = scene.analysis.table.documents
    return scene.editable and documents is not None and scene.analysis.cached(any, documents)


def top(scene: Scene, chosen: str) -> Drawing:
    """The list of top documents. The `chosen` one is shown whole."""
    table, model, k = scene.analysis.table, scene.model, scene.topic or 1
    items = [
        html.Li(
            [
                ui.view_button(row.document, "inline", sample=row.document),
                html.Small(f"{row.share:.0%} of {row.words:,} fitted words"),
                whole(scene, chosen) if row.document == chosen else _excerpt(row.text),
            ]
        )
        for row in top_documents(table, model, k, _LISTED).itertuples()
    ]
    hint = f"The documents with most of topic {k}. Click a name to read the whole of one."

    def exported() -> pd.DataFrame:
        return top_documents(table, model, k, _EXPORTED)

    return Drawing(hint, None, exported, html.Ol(items, className="documents"))


def whole(scene: Scene, sample: str) -> ui.Node:
    documents = scene.analysis.table.documents
    if documents is None or not can_read(scene):
        return None
    text = _shortened(documents[sample], _MOST_CHARS)
    return html.P(text, className="document", dir="auto", tabIndex=0)


def _excerpt(text: str) -> ui.Node:
    return html.P(_shortened(text, _EXCERPT_CHARS), dir="auto")


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most].rstrip() + "…"
