"""The samples inside an outline drawn on a map."""

from typing import Any

import numpy as np

from ..errors import InputError

_MAX_CORNERS = 5000


def inside(points: np.ndarray, outline: Any) -> np.ndarray:
    """The rows of `points` (n × 2) within a polygon of (x, y) corners, by the even-odd rule."""
    try:
        corners = np.asarray(outline, float).reshape(len(outline), 2)
    except (TypeError, ValueError):
        raise InputError("An outline is a list of (x, y) corners.") from None
    if len(corners) > _MAX_CORNERS or not np.isfinite(corners).all():
        raise InputError("That outline cannot be used. Draw a simpler one.")
    # With the points sorted by y, those that lie level with an edge form one slice.
    order = np.argsort(points[:, 1])
    x, y = points[order].T
    within = np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        level = slice(*np.searchsorted(y, sorted((y0, y1))))
        within[level] ^= x[level] < x0 + (y[level] - y0) / (y1 - y0) * (x1 - x0)
    return np.sort(order[within])
