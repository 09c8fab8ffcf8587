"""Jensen-Shannon divergences between topics."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..models.parallel import Checkpoint, map_on_cores
from ..models.simd import aligned_zeros
from .kernels import PANEL, add_overlaps, overlaps_to_bits

# Topics are stacked this many features at a time, so that memory does not grow with V.
_TILE_FEATURES = 1024
# Stands in for zero, so that x log x needs no mask. It adds under 1e-16 to any term.
_FLOOR = 1e-18


def jensen_shannon(betas: Sequence[np.ndarray]) -> np.ndarray:
    """The T × T divergences, in bits from 0 to 1, between the T rows of the stacked `betas`.

    They are right to within 1e-6, and exactly 0 between equal rows.
    """
    strips = divergence_strips(betas)
    size = strips[0].shape[1]
    upper = np.triu(np.vstack([np.pad(s, ((0, 0), (size - s.shape[1], 0))) for s in strips]), 1)
    return upper + upper.T


def divergence_strips(betas: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each of `betas`, the divergences of its rows from its own and from all later rows."""
    size = sum(map(len, betas))
    starts = np.cumsum([0, *map(len, betas[:-1])])
    strips = [np.zeros((len(beta), size - at)) for beta, at in zip(betas, starts, strict=True)]
    for first in range(0, betas[0].shape[1], _TILE_FEATURES):
        tile = _in_panels([beta[:, first : first + _TILE_FEATURES] for beta in betas])
        map_on_cores(partial(_add_tile, *tile, size), strips)
    # A row's overlap with itself is 2 log 2, but for the same rounding as with an equal row.
    own = np.concatenate([strip.diagonal() for strip in strips])
    for strip, start in zip(strips, starts, strict=True):
        overlaps_to_bits(strip, own[start:])
    return strips


def _in_panels(betas: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The stacked rows and their logarithms, as `add_overlaps` takes them."""
    n_features, padding = betas[0].shape[1], -sum(map(len, betas)) % PANEL
    rows = np.vstack([*betas, np.zeros((padding, n_features))], dtype=np.float32)
    turned = rows.reshape(-1, PANEL, n_features).transpose(0, 2, 1)
    panels, logs = aligned_zeros(2, rows.size).reshape(2, *turned.shape)
    return np.maximum(turned, _FLOOR, out=panels), np.log(panels, out=logs)


def _add_tile(
    panels: np.ndarray, logs: np.ndarray, size: int, strip: np.ndarray, _: Checkpoint
) -> None:
    add_overlaps(panels, logs, size - strip.shape[1], strip)
