"""A card's chart and table as they are saved: complete without the screen around them.

`assets/picture.js` sets the title, subtitle and legend around the figure.
"""

from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from alto_core.analysis.export import as_listed, file_stem
from alto_core.analysis.plan import k_range
from alto_core.errors import InputError
from alto_core.figures.key import captions
from alto_core.figures.legend import legend_entries, plain
from alto_core.figures.printing import for_print
from alto_core.figures.style import saving
from alto_core.insight.share_notes import shares_note
from alto_core.models.settings import FitSettings

from .screen.cards import Caption, Card
from .screen.scene import Scene

# A journal's column widths in millimetres.
COLUMNS = {"One column": 89, "Two columns": 180}
_MIN_WIDTH, _MAX_WIDTH = 200, 5000


def pixels(millimetres: float) -> int:
    return round(millimetres * 96 / 25.4)


def saved_chart(card: Card, scene: Scene, width: int) -> dict[str, Any]:
    """The figure drawn `width` pixels wide, with its words, its legend and its file's name."""
    if not _MIN_WIDTH <= width <= _MAX_WIDTH:
        raise InputError(f"Give a width from {_MIN_WIDTH} to {_MAX_WIDTH:,} pixels.")
    with saving():
        drawing = card.draw(replace(scene, chart_width=width))
    if drawing.pending:
        raise drawing.pending
    if drawing.figure is None:
        raise InputError("This card has no chart yet.")
    caption, table = drawing.caption, scene.analysis.table
    data, layout = for_print(drawing.figure, width)
    heading = layout.get("legend", {}).get("title", {}).get("text", "")
    entries = legend_entries(data, layout)
    left_out = shares_note(table) if caption.has_shares else ""
    worded = scene.wording.sentence if scene.wording else str
    return {
        "data": data,
        "layout": layout | {"showlegend": False},
        "title": worded(caption.title or card.title),
        "subtitle": " · ".join(_subtitle(scene, caption)),
        "legend_title": plain(heading) if entries else "",
        "legend": list(map(asdict, (*entries, *caption.legend))),
        "note": worded(f"{caption.note} {left_out}".strip()),
        "file": _file_name(card, scene, caption),
    }


def saved_table(card: Card, scene: Scene) -> tuple[str, pd.DataFrame]:
    """The file's name and the card's table, in which every row says its model and topic."""
    drawing = card.draw(scene)
    if drawing.table is None:
        raise InputError("This card has no table yet.")
    frame, caption = drawing.table().copy(deep=False), drawing.caption
    columns = list(frame)
    if "m" not in columns and len(names := _model_names(scene, caption)) == 1:
        frame.insert(0, "m", names[0])
    elif columns.count("m") == columns.count("k") == 1 and "name" not in columns:
        named = frame[["m", "k"]].merge(scene.key[["m", "k", "name"]], how="left")
        frame.insert(columns.index("k") + 1, "name", named["name"].to_numpy())
    return _file_name(card, scene, caption), as_listed(scene.analysis, frame)


def _model_names(scene: Scene, caption: Caption) -> list[str]:
    """The models that the chart shows. Models that are not the analysis's own have no names."""
    return [] if caption.ks else list(dict.fromkeys(caption.models or [scene.model.name]))


def _ks(scene: Scene, caption: Caption) -> str:
    own = [scene.analysis.model(name).n_fitted for name in _model_names(scene, caption)]
    return k_range(tuple(sorted({*caption.ks, *own})))


def _model_type(scene: Scene) -> str:
    plan = scene.analysis.plan
    return "Imported" if plan.imported else plan.fit.model_type.model.upper()


def _subtitle(scene: Scene, caption: Caption) -> list[str]:
    plan, names = scene.analysis.plan, _model_names(scene, caption)
    model = _model_type(scene)
    if plan.imported:
        model += f" model {names[0]}" if len(names) == 1 else " models"
    elif plan.fit.model_type.loss != FitSettings.loss:
        model += f" ({plan.fit.model_type.loss_label.lower()})"
    model += f", K = {_ks(scene, caption)}"
    if plan.fit.hold:
        model += f", holding {', '.join(plan.fit.hold)}"
    if plan.fit.batch:
        model += f", fitted around {plan.fit.batch}"
    topic = [f"Topic {captions(scene.topics)[caption.topic - 1]}"] if caption.topic else []
    return [plan.name, model, *topic]


def _file_name(card: Card, scene: Scene, caption: Caption) -> str:
    topic = f"-topic{caption.topic}" if caption.topic else ""
    model = f"{_model_type(scene)}-K{_ks(scene, caption).replace('–', '-')}{topic}"
    return f"{file_stem(scene.analysis.plan.name)}-{file_stem(model)}-{card.id}"
