"""The dropped gene sets that are enriched in the chosen topic, and where on its path they are."""

import pandas as pd
from dash import html

from alto_core.analysis.tasks.markers import ROLE, check_sets, enriched, enrichment_task, members
from alto_core.errors import InputError
from alto_core.figures.key import captions, with_names
from alto_core.figures.markers import q_text, set_grid
from alto_core.readers.gene_sets import read_gene_sets
from alto_core.storage.record import Record
from alto_core.storage.store import Store
from alto_core.tables.table import CountTable
from alto_core.tables.wording import counted

from .. import ui
from ..screen.cards import SELECTION, Caption, Card, Drawing
from ..screen.scene import Scene
from .attach import Attachment
from .markers import other_models, shown_topic, suits

_LISTED, _DRAWN = 8, 16


def _sets_of(store: Store, other: Record) -> CountTable:
    if ROLE not in other.attached:
        raise InputError("That analysis has no gene sets. Drop a GMT file.")
    return store.table(other.attached[ROLE])


_SETS = Attachment(
    ROLE,
    "Drop or choose a GMT file of gene sets",
    read=lambda paths, _analysis: read_gene_sets(paths),
    borrow=_sets_of,
    check=check_sets,
)


def _listing(rows: pd.DataFrame, topics: list[str] | None) -> ui.Node:
    cells = [
        [
            html.Span([name, html.Small(genes[:300], title=genes[:1000])]),
            f"{overlap:,} of {size:,}",
            q_text(q),
        ]
        for name, genes, overlap, size, q in rows[["set", "genes", "overlap", "size", "q"]].values
    ]
    if topics is None:
        return ui.table(["Set and its markers", "Genes", "q"], cells, numeric=[1, 2])
    cells = [[topics[k - 1], *row] for k, row in zip(rows["k"], cells, strict=True)]
    return ui.table(["Topic", "Set and its markers", "Genes", "q"], cells, numeric=[2, 3])


def _draw(scene: Scene) -> Drawing:
    if ROLE not in scene.analysis.attached:
        if not scene.handle:
            raise InputError("No gene sets were added.")
        words = (
            "See which pathways or cell types a topic's markers belong to, and at which K they "
            "appear. MSigDB, Reactome and Enrichr offer their gene sets as GMT files."
        )
        return Drawing(words, content=_SETS.invitation(scene))
    if pending := other_models(scene, enrichment_task):
        raise pending
    k, analysis, model = shown_topic(scene), scene.analysis, scene.model.name
    here, topics = enriched(analysis, model), captions(scene.topics)
    own = here[here["k"] == k]
    path = scene.key[scene.key["path"] == scene.topics["path"].iloc[k - 1]]
    path = path[[analysis.model(m).n_topics > 1 for m in path["m"]]]
    along = pd.concat(enriched(analysis, m).assign(m=m) for m in path["m"].unique())
    along = along.merge(path[["m", "k"]])
    # The chosen topic's best sets, and then those that are strongest elsewhere on its path.
    sets = pd.concat([own["set"].head(_LISTED), along.sort_values("p")["set"]]).unique()[:_DRAWN]
    figure = (
        set_grid(along, list(sets), path, (model, k), scene.pixels(0.55)) if len(sets) else None
    )
    matched = members(analysis)
    finding = (
        f"Topic {topics[k - 1]} is enriched in {len(own):,} of {counted(matched.shape[0], 'set')}."
    )
    how = (
        "Each column is a topic on its path, and a dot is an enriched set: the larger, the smaller "
        "its q. Click a dot."
    )
    rows = own.head(_LISTED) if scene.handle else here.groupby("k").head(2)
    background = (
        f"The background is the {matched.shape[1]:,} fitted genes, of which "
        f"{(matched.sum(axis=0) > 0).sum():,} are in a set."
    )
    parts = [
        _listing(rows, None if scene.handle else topics) if len(rows) else None,
        html.Small(background),
        _SETS.notes(scene),
    ]
    return Drawing(
        [html.Strong(finding, className="finding"), how if figure else ""],
        figure,
        lambda: with_names(here, scene.topics),
        html.Div(parts, className="marker-list"),
        caption=Caption(
            "Enriched gene sets",
            "Each column is a topic on its path, headed by its model and number. A dot is an "
            f"enriched set: the larger, the smaller its q. {background}",
            topic=k,
        ),
    )


GENE_SETS = Card(
    "gene-sets",
    "Gene sets",
    (*SELECTION, "width"),
    _draw,
    _SETS.controls,
    span=6,
    callbacks=_SETS.register,
    suits=lambda scene: suits(scene) and _SETS.suits(scene),
)
