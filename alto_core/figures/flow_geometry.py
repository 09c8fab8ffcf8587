"""Where the flow's topics, ribbons and labels go. x counts models, and y runs from 0 at the top."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from ..alignment.align import Alignment
from ..alignment.descent import is_descent
from .key import captions
from .style import name_limit

NODE_WIDTH = 0.17
# The share of the fullest column's height that is taken by the gaps between topics.
_GAPS = 0.24
# These are in pixels: a topic's label, one of its letters, and the room for its share.
ROW, LETTER, SHARE = 13, 6.1, 44
# The room above and below the topics, in pixels.
HEAD, FOOT = 32, 18
STRIP_HEIGHT = 114
_LABEL_LENGTH = 36
# The width of a panel that has only the topics' numbers and shares.
_NUMBERS_PANEL = 56


@dataclass(frozen=True, eq=False)
class Frame:
    """A flow's layout, whichever model is chosen.

    The chosen model opens into a panel of its topics' labels, which moves all later columns
    `gap` to the right. `block` is a block's width, and `dx` and `dy` are the size of a pixel.
    """

    nodes: pd.DataFrame
    height: int
    gap: float
    block: float
    dx: float
    dy: float
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    folded: bool

    def opened(self, x: float, chosen: int) -> float:
        """Where column `x` stands while column `chosen` is open."""
        return x + self.gap * (x > chosen)


def frame(key: pd.DataFrame, width: int, *, names: bool = True, folded: bool = False) -> Frame:
    """Lay out a flow `width` pixels wide. A `folded` one is a low strip with a wider panel."""
    sizes = key.groupby("m").size()
    height = STRIP_HEIGHT if folded else int(np.clip(ROW * sizes.max() + 110, 300, 660))
    foot = 5 if folded else FOOT
    dy = 1 / (height - HEAD - foot)
    letters = min(max(map(len, captions(key))), name_limit(_LABEL_LENGTH))
    if folded:
        panel = width * (0.5 if sizes.max() > 8 or not names else 0.36)
    else:
        panel = min(LETTER * letters + SHARE + 24, width / 2) if names else _NUMBERS_PANEL
    steps = len(sizes) - 1
    column = min((width - panel - 36) / max(steps, 1), 240)
    edge = (width - panel) / column / 2 - steps / 2
    return Frame(
        place_topics(key, 0 if folded else ROW * dy),
        height,
        gap=panel / column,
        block=min(0.3, (6 if folded else 10) / column),
        dx=1 / column,
        dy=dy,
        x_range=(-edge, steps + panel / column + edge),
        y_range=(1 + foot * dy, -HEAD * dy),
        folded=folded,
    )


def place_topics(key: pd.DataFrame, pitch: float = 0) -> pd.DataFrame:
    """`key` with each topic's column `x`, `top` and `height`. Heights are to one scale.

    Each topic has a slot at least `pitch` high, if that fits, so that its label can stand level
    with it. `part` is its share of its column, which exceeds `prop` if features were left out.
    """
    nodes = key.reset_index(drop=True)
    nodes["x"] = x = pd.factorize(nodes["m"])[0]
    most = np.bincount(x).max()
    gap, pitch = min(_GAPS / most, 0.035), min(pitch, 0.92 / most)
    nodes["part"] = part = nodes["prop"].to_numpy() / np.bincount(x, nodes["prop"])[x]
    for scale in np.linspace(1, 0.02, 99):
        slot = np.maximum(part * scale + gap, pitch)
        if (totals := np.bincount(x, slot)).max() <= 1:
            break
    nodes["height"] = part * scale
    # A column with fewer topics spends some of its spare height on wider gaps.
    is_held = np.asarray(nodes.get("held", False))
    slot += np.where(is_held, 0, np.minimum((1 - totals) / np.bincount(x), pitch / 4)[x])
    totals = np.bincount(x, slot)
    order = np.lexsort((nodes["position"], x))
    above = np.empty(len(x))
    above[order] = slot[order].cumsum() - slot[order] - (totals.cumsum() - totals)[x[order]]
    # Fitted topics are centred in their column. Held ones stay level at the top.
    centring = np.where(is_held, 0, (1 - totals[x]) / 2)
    nodes["top"] = above + centring + (slot - part * scale) / 2
    return nodes


def place_ribbons(alignment: Alignment, nodes: pd.DataFrame) -> pd.DataFrame:
    """A row for each weight between neighbouring models.

    `source` and `target` are rows of `nodes`, and `left` and `right` the ribbon's top at each end.
    Ribbons leave and arrive in display order, so those of one topic never cross each other.
    The `main` ones are the lines of descent, and the others are cross-talk.
    """
    scale = nodes["height"].sum() / len(alignment.models)
    tops = nodes["top"].to_numpy()
    ordered = np.lexsort((nodes["position"], nodes["x"]))
    columns = np.split(ordered, np.cumsum([model.n_topics for model in alignment.models])[:-1])
    numbers = nodes["k"].to_numpy() - 1
    parts = [np.empty((6, 0))]
    for (one, rows), (other, cols) in pairwise(zip(alignment.models, columns, strict=True)):
        weight = alignment.matrix(one.name, other.name)[np.ix_(numbers[rows], numbers[cols])]
        left = tops[rows, None] + (weight.cumsum(axis=1) - weight) * scale
        right = tops[cols] + (weight.cumsum(axis=0) - weight) * scale
        grids = np.broadcast_arrays(rows[:, None], cols, weight, left, right, is_descent(weight))
        parts.append(np.reshape(grids, (6, -1)))
    ribbons = pd.DataFrame(
        np.hstack(parts).T, columns=["source", "target", "weight", "left", "right", "main"]
    )
    ribbons["thickness"] = ribbons["weight"] * scale
    return ribbons.astype({"source": int, "target": int, "main": bool})


def outlines(ribbons: pd.DataFrame, columns: np.ndarray, width: float) -> list[str]:
    """Return each ribbon as an SVG path, from its block in `columns` to the next column."""
    left, right, thickness = ribbons[["left", "right", "thickness"]].to_numpy().T
    xs = columns + width / 2 + np.linspace(0, 1 - width, 4)[:, None]
    ys = [left, right, right + thickness, left + thickness]
    path = "M{0},{4}C{1},{4} {2},{5} {3},{5}V{6}C{2},{6} {1},{7} {0},{7}Z"
    return [path.format(*row) for row in np.vstack([xs, ys]).round(4).T.tolist()]


def spread(wanted: np.ndarray, spacing: float) -> np.ndarray:
    """Move the `wanted` heights as little as possible so that they are `spacing` apart.

    They keep their order, and stay between 0 and 1.
    """
    from scipy.optimize import isotonic_regression

    if not len(wanted):
        return wanted
    order = np.argsort(wanted)
    steps = np.arange(len(wanted)) * min(spacing, 1 / len(wanted))
    placed = np.empty(len(wanted))
    placed[order] = np.clip(isotonic_regression(wanted[order] - steps).x, 0, 1 - steps[-1]) + steps
    return placed
