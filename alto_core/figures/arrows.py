"""A linear map's strongest loadings, as labelled arrows that keep clear of each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .style import CHARACTER, INK, texts

_ARROWS, _CANDIDATES = 6, 30
# The share of the squared loadings that the strongest few must hold to be worth drawing.
_LEAST_SHARE = 0.25
_LABEL_HEIGHT = 16
_LEAST_ANGLE, _LEAST_PIXELS = np.radians(12), 14
# The share of a label that lies left of its arrow's tip.
_ANCHORS = {"center": 0.5, "left": 0.0, "right": 1.0}
_HALO = ", ".join(f"{x}px {y}px 1px white" for x in (-1, 0, 1) for y in (-1, 0, 1))


def are_telling(loadings: np.ndarray) -> bool:
    """Whether a few arrows can stand for these loadings (features × 2), as a few taxa often can."""
    squares = np.sort((loadings**2).sum(axis=1))
    return bool(squares[-_ARROWS:].sum() >= _LEAST_SHARE * squares.sum())


def loading_arrows(
    loadings: np.ndarray, names: Sequence[str], bounds: np.ndarray, pixels: tuple[float, float]
) -> list[dict[str, Any]]:
    """Return annotations for `loadings` (features × 2), on one scale, the strongest first.

    `bounds` holds the plot's low and high corners, around the origin. `pixels` is the smallest size
    at which the plot is drawn. An arrow is left out if it or its label would overlap a stronger
    arrow or its label.
    """
    lengths = np.hypot(*loadings.T)
    strongest = np.argsort(-lengths, kind="stable")[: min(_CANDIDATES, np.count_nonzero(lengths))]
    if not len(strongest):
        return []
    tips = loadings[strongest]
    tips = tips * 0.8 / (tips / np.where(tips < 0, bounds[0], bounds[1])).max()
    per_unit = np.array(pixels) / (bounds[1] - bounds[0])
    left, right = bounds[:, 0] * per_unit[0]
    arrows: list[dict[str, Any]] = []
    angles: list[complex] = []
    boxes: list[tuple[float, float, float]] = []
    labels = texts([names[feature] for feature in strongest], 22)
    for label, tip in zip(labels, tips, strict=True):
        x, y = tip * per_unit
        crowded = any(abs(np.angle(complex(x, y) / other)) < _LEAST_ANGLE for other in angles)
        if crowded or np.hypot(x, y) < _LEAST_PIXELS or len(arrows) == _ARROWS:
            continue
        width, bottom = len(label) * CHARACTER * 0.9 + 4, y if y >= 0 else y - _LABEL_HEIGHT
        for anchor, share in _ANCHORS.items():
            start, end = x - share * width, x + (1 - share) * width
            covered = any(
                start < e and s < end and abs(bottom - b) < _LABEL_HEIGHT for s, e, b in boxes
            )
            if not covered and left <= start and end <= right:
                boxes.append((start, end, bottom))
                angles.append(complex(x, y))
                arrows.append(_arrow(tip, label, anchor))
                break
    return arrows


def _arrow(tip: np.ndarray, label: str, anchor: str) -> dict[str, Any]:
    # Plotly puts the text at an arrow's tail. The arrow is therefore drawn backwards, with its head
    # at the tail.
    return {
        "x": 0,
        "y": 0,
        "ax": float(tip[0]),
        "ay": float(tip[1]),
        "axref": "x",
        "ayref": "y",
        "arrowside": "start",
        "startarrowhead": 2,
        "startarrowsize": 1.2,
        "arrowwidth": 1,
        "arrowcolor": INK,
        "text": label,
        "xanchor": anchor,
        "yanchor": "bottom" if tip[1] >= 0 else "top",
        # Use a halo, because a box would hide the samples that the arrow points to.
        "font": {"size": 10.5, "shadow": _HALO},
        "borderpad": 0,
    }
