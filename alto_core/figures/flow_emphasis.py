"""All that the chosen model and topic change in the flow, as Plotly shapes and annotations."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..tables.column_types import short_text
from .flow_geometry import HEAD, LETTER, ROW, SHARE, Frame
from .key import captions
from .palette import MISSING, SUPPORTED, blend
from .style import ACCENT, INK, MUTED, Trace, link, percent, rows_of, text, texts

DIMMED = 0.3
# Above this many pixels there is room for the topics' names, and for long notes at the foot.
WIDE = 520
_STRIP_ROWS = 5
_VEIL = "rgba(255,255,255,0.52)"


def emphasis(
    frame: Frame,
    sizes: Mapping[str, int],
    model: str,
    topic: int | None,
    *,
    supported: Collection[int],
    values: pd.Series | None,
) -> Trace:
    """Describe the open `column` of `model`, given the number of fitted topics in each model.

    A shape with a name takes a click, and the name says what that selects. The path `lit` stays
    bright while other marks are `dimmed`. If `values` colour the topics, the labels give those in
    place of shares, and nothing is dimmed or veiled, because pale would be read as a low value.
    """
    chosen, dims = list(sizes).index(model), values is None
    is_open = (frame.nodes["x"] == chosen).to_numpy()
    topics = frame.nodes[is_open]
    numbers = list(map(percent, topics["prop"])) if values is None else _numbers(values[is_open])
    topics = topics.assign(number=numbers)
    if not (dims or frame.folded):
        topics = topics.assign(color=MISSING)
    lit = topics["path"][topics["k"] == topic].tolist()
    left, right = chosen - frame.block / 2, chosen + frame.gap + frame.block / 2
    pad, top = min(4 * frame.dx, 0.2), frame.y_range[1]
    panel = _box(left - pad, right + pad, top + frame.dy, 1 + 3 * frame.dy, "white", "below")
    panel["line"] = {"color": blend(ACCENT, "#ffffff", 0.55), "width": 1}
    head = _box(left - pad, right + pad, top + frame.dy, top + 21 * frame.dy, ACCENT)
    shapes, notes = _support(frame, list(sizes.values()), chosen, supported, veils=dims)
    tiles, labels = (_grid if frame.folded else _rows)(frame, topics, topic, left, right)
    return {
        "column": chosen,
        "shapes": [panel, *shapes, head, *tiles],
        "annotations": [*_heads(frame, sizes, chosen, supported), *notes, *labels],
        "lit": lit[0] if dims and lit else None,
        "dimmed": DIMMED,
    }


def _numbers(values: pd.Series) -> list[str]:
    """The values that colour the flow, as short as a share. A date is too long to be shown."""
    if values.dtype.kind == "M":
        return [""] * len(values)
    is_share = str(values.name).endswith("(%)")
    return [
        "" if pd.isna(value) else percent(value / 100) if is_share else short_text(value, 2)
        for value in values.astype(float)
    ]


def _heads(
    frame: Frame, sizes: Mapping[str, int], chosen: int, supported: Collection[int]
) -> list[Trace]:
    """The models' names. Where they are crowded, they lose their K, and then some are left out."""
    y, column = (11 - HEAD) * frame.dy, 1 / frame.dx
    every = next(n for n in (1, 2, 5, 10, len(sizes)) if n * column >= 15 or n == len(sizes))
    heads = []
    for x, (name, k) in enumerate(sizes.items()):
        if x == chosen:
            title = text(name, max(int(frame.gap * column / 7), 3))
            standing = _standing(k, sizes.values(), supported)
            longer = (f"Topics of {title}{standing}", f"Topics of {title}")
            words = next((it for it in longer if LETTER * len(it) < frame.gap * column), title)
            heads.append(_words(x + frame.gap / 2, y, words, "center", "white", 600))
        elif (x + 1) % every == 0 and abs(x - chosen) * column >= 13:
            short = name if column >= 30 else name.removeprefix("K")
            words = text(short, max(int(every * column / LETTER), 3))
            size = 11.5 if column >= 30 else 10
            heads.append(_words(frame.opened(x, chosen), y, words, "center", MUTED, 500, size))
    return heads


def _standing(k: int, fitted: Collection[int], supported: Collection[int]) -> str:
    if k in supported:
        return " (suggested)" if k == min(set(fitted) & set(supported)) else " (as good)"
    return " (more than supported)" if supported and k > max(supported) else ""


def _support(
    frame: Frame, sizes: list[int], chosen: int, supported: Collection[int], *, veils: bool
) -> tuple[list[Trace], list[Trace]]:
    """A line under the supported models' names, a ▲ at the smallest, and a veil on larger ones."""
    shapes, notes = [], []
    y, bottom, (start, end) = -4 * frame.dy, frame.y_range[0], frame.x_range
    foot = (1 + 3 * frame.dy + bottom) / 2

    good = [x for x, k in enumerate(sizes) if k in supported]
    for run in _runs(good):
        x0 = frame.opened(run[0], chosen) - frame.block
        x1 = frame.opened(run[-1] + frame.block, chosen)
        shapes.append(_box(max(x0, start), min(x1, end), y - frame.dy, y + frame.dy, SUPPORTED))
    if good:
        first = min(good, key=sizes.__getitem__)
        at = frame.opened(first, chosen) + frame.gap / 2 * (first == chosen)
        notes.append(_words(at, y - 3 * frame.dy, "▲", "center", SUPPORTED, size=11))
    beyond = [x for x, k in enumerate(sizes) if supported and k > max(supported)]
    veiled = [x for x in beyond if veils and x != chosen]
    for run in _runs(veiled):
        x0 = frame.opened(run[0] - 0.5, chosen) - 0.5 + frame.block / 2
        x0 += min(5 * frame.dx, 0.25) if run[0] - 1 == chosen else 0
        x1 = frame.opened(run[-1], chosen) + 1 - frame.block / 2
        shapes.append(_box(max(x0, start), min(x1, end), 0, 1, _VEIL))
    if not frame.folded:
        is_wide = (end - start) / frame.dx > WIDE
        if good:
            span = ", and the span that is as good" if is_wide else "; line: as good"
            words = ("▲ Suggested K" if is_wide else "▲ Suggested") + span * (len(good) > 1)
            notes.append(_words(start, foot, words, "left", SUPPORTED, size=10.5))
        if beyond:
            which = "Faded" if veils else f"Above K{max(supported)}"
            words = f"{which}: {'more topics than the data support' if is_wide else 'too many'}"
            notes.append(_words(end, foot, words, "right", MUTED, size=10.5))
    return shapes, notes


def _runs(columns: list[int]) -> list[np.ndarray]:
    """Neighbouring columns, which share one shape because a seam would show between two."""
    return np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1) if columns else []


def _rows(
    frame: Frame, topics: pd.DataFrame, topic: int | None, left: float, right: float
) -> tuple[list[Trace], list[Trace]]:
    """Stretch each block across the panel, and write its label on it."""
    shapes, labels = [], []
    taken: list[float] = []
    inner, dx, dy = (left + frame.block, right - frame.block), frame.dx, frame.dy
    letters = int(((inner[1] - inner[0]) / dx - SHARE) / LETTER)
    rows = zip(rows_of(topics), texts(captions(topics), max(letters, 8)), strict=True)
    # Where there is no room for every label, the chosen topic and the largest ones keep theirs.
    for one, caption in sorted(rows, key=lambda row: (row[0].k != topic, -row[0].prop)):
        y = one.top + one.height / 2
        has_room = all(abs(y - other) >= (ROW - 1.5) * dy for other in taken)
        half = max(one.height, (ROW - 1) * dy if has_room else 0) / 2
        shapes.append(_tile(one, topic, *inner, y - half, y + half))
        if not has_room:
            continue
        taken.append(y)
        weight = 600 if one.k == topic else 400
        if letters < 8:
            labels.append(_words(inner[0] + 3 * dx, y, str(one.k), "left", INK, 600, 10.5))
        else:
            labels.append(_words(inner[0] + 5 * dx, y, caption, "left", INK, weight, 11))
        if one.number:
            labels.append(_words(inner[1] - 3 * dx, y, one.number, "right", MUTED, weight, 10))
    return shapes, labels


def _grid(
    frame: Frame, topics: pd.DataFrame, topic: int | None, left: float, right: float
) -> tuple[list[Trace], list[Trace]]:
    """In the strip, the panel lists the topics between their blocks' ends, in the same order."""
    topics = topics.sort_values("top")
    shapes, labels, dx, dy = [], [], frame.dx, frame.dy
    across = -(-len(topics) // (_STRIP_ROWS + (len(topics) > 40)))
    down = -(-len(topics) // across)
    start, height = left + frame.block + 5 * dx, min(1 / down, 24 * dy)
    width = (right - frame.block - 3 * dx - start) / across
    gap = 14 if width / dx >= 100 else 2
    letters = int((width / dx - gap - 10) / (LETTER - 0.4))
    names = texts(captions(topics), max(letters, 9))
    # A chip ends soon after its name: one that reached the next column would look like a ribbon.
    lengths = [min(len(caption), letters) for caption in captions(topics)]
    for i, (one, caption) in enumerate(zip(rows_of(topics), names, strict=True)):
        x, y = start + i // down * width, 0.5 + (i % down - down / 2) * height
        y0, y1 = y + dy, y + height - dy
        chip = (LETTER * lengths[i] + 14) * dx if letters >= 9 else width
        shapes += [
            _tile(one, topic, x, x + min(chip, width - gap * dx), y0, y1),
            _box(x, x + 3 * dx, y0, y1, one.color),
        ]
        words = caption if letters >= 9 else str(one.k)
        if width / dx >= 19:
            weight = 600 if one.k == topic else 400
            at = x + (7 if width / dx >= 26 else 4) * dx
            labels.append(_words(at, y + height / 2, words, "left", INK, weight, 10.5))
    return shapes, labels


def _tile(one: Any, topic: int | None, x0: float, x1: float, y0: float, y1: float) -> Trace:
    is_chosen = one.k == topic
    tile = _box(x0, x1, y0, y1, blend(one.color, "#ffffff", 0.68 if is_chosen else 0.86))
    line = {"color": INK, "width": 1.25} if is_chosen else tile["line"]
    return tile | {"line": line, "name": link(model=one.m, topic=one.k, versus="")}


def _box(x0: float, x1: float, y0: float, y1: float, fill: str, layer: str = "above") -> Trace:
    corners = {"x0": x0, "x1": x1, "y0": y0, "y1": y1}
    look = {"type": "rect", "fillcolor": fill, "line": {"width": 0}, "layer": layer}
    return {name: round(float(value), 4) for name, value in corners.items()} | look


def _words(
    x: float, y: float, words: str, anchor: str, color: str, weight: int = 400, size: float = 11.5
) -> Trace:
    return {
        "x": round(float(x), 4),
        "y": round(float(y), 4),
        "text": words,
        "xanchor": anchor,
        "yanchor": "middle",
        "showarrow": False,
        "borderpad": 0,
        "font": {"size": size, "weight": weight, "color": color},
    }
