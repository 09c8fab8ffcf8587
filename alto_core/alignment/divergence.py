"""Jensen-Shannon divergences between topics."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..models.parallel import Checkpoint, map_on_cores
from .kernels import add_mixed_entropies

# Topics are stacked this many features at a time, so that memory does not grow with V.
_TILE_FEATURES = 1024
# Stands in for zero, so that x log x needs no mask. It adds under 1e-190 to any sum.
_FLOOR = 1e-200


def jensen_shannon(betas: Sequence[np.ndarray]) -> np.ndarray:
    """The T × T divergences, in bits from 0 to 1, between the T rows of the stacked `betas`."""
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
        rows = np.vstack([beta[:, first : first + _TILE_FEATURES] for beta in betas])
        rows = np.maximum(rows, _FLOOR, order="C")
        map_on_cores(partial(_add_tile, rows, np.log(rows)), strips)
    # A row mixed with itself gives its own entropy.
    own = np.concatenate([strip.diagonal() for strip in strips])
    for strip, start in zip(strips, starts, strict=True):
        strip -= (own[start : start + len(strip), None] + own[start:]) / 2
        strip /= -2 * np.log(2)
        strip.clip(0, 1, out=strip)
    return strips


def _add_tile(rows: np.ndarray, logs: np.ndarray, strip: np.ndarray, _: Checkpoint) -> None:
    add_mixed_entropies(rows[-strip.shape[1] :], logs[-strip.shape[1] :], strip)
