"""Where the flow's topics, ribbons and labels go. x counts models, and y runs from 0 at the top."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ..alignment.align import Alignment

NODE_WIDTH = 0.17
# The share of the fullest column's height that is taken by the gaps between topics.
_GAPS = 0.34


def place_topics(key: pd.DataFrame) -> pd.DataFrame:
    """`key` with each topic's column `x`, `top` and `height`. Heights are to one scale.

    `part` is the topic's share of its column, which exceeds `prop` if features were left out.
    """
    nodes = key.reset_index(drop=True)
    nodes["x"] = pd.factorize(nodes["m"])[0]
    sizes = nodes.groupby("x")["k"].transform("size")
    gap = min(_GAPS / max(sizes.max() - 1, 1), 0.06)
    scale = 1 - gap * (sizes.max() - 1)
    nodes["part"] = nodes["prop"] / nodes.groupby("x")["prop"].transform("sum")
    nodes["height"] = nodes["part"] * scale
    above = nodes.sort_values("position").groupby("x")["height"].cumsum() - nodes["height"]
    # Fitted topics are centred in their column. Held ones stay level at the top.
    centring = np.where(nodes.get("held", False), 0, (sizes.max() - sizes) / 2)
    nodes["top"] = above + gap * (nodes["position"] - 1 + centring)
    return nodes


def widths(nodes: pd.DataFrame) -> tuple[float, float]:
    """Return the width of a block, and of the margins beside the first and last columns."""
    gaps = max(int(nodes["x"].max()), 1)
    return NODE_WIDTH * min(1, gaps / 12), 0.024 * gaps


def place_ribbons(alignment: Alignment, nodes: pd.DataFrame) -> pd.DataFrame:
    """A row for each weight between neighbouring models.

    `source` and `target` are rows of `nodes`, and `left` and `right` the ribbon's top at each end.
    Ribbons leave and arrive in display order, so those of one topic never cross each other.
    """
    scale = nodes["height"].sum() / len(alignment.models)
    tops = nodes["top"].to_numpy()
    ordered = np.lexsort((nodes["position"], nodes["x"]))
    columns = np.split(ordered, np.cumsum([model.n_topics for model in alignment.models])[:-1])
    numbers = nodes["k"].to_numpy() - 1
    parts = [np.empty((5, 0))]
    for (one, rows), (other, cols) in pairwise(zip(alignment.models, columns, strict=True)):
        weight = alignment.matrix(one.name, other.name)[np.ix_(numbers[rows], numbers[cols])]
        left = tops[rows, None] + (weight.cumsum(axis=1) - weight) * scale
        right = tops[cols] + (weight.cumsum(axis=0) - weight) * scale
        grids = np.broadcast_arrays(rows[:, None], cols, weight, left, right)
        parts.append(np.reshape(grids, (5, -1)))
    ribbons = pd.DataFrame(
        np.hstack(parts).T, columns=["source", "target", "weight", "left", "right"]
    )
    ribbons["thickness"] = ribbons["weight"] * scale
    return ribbons.astype({"source": int, "target": int})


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
