"""How far two fits of the same samples agree."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from .kernels import kernel


def pair_topics(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, float]:
    """Of two gammas (N × K): each topic's partner in `other`, and the share that moved.

    That is the share of the average sample which the two give to different topics, when topics are
    paired so as to make it least.
    """
    columns = [np.ascontiguousarray(gamma.T, np.float32) for gamma in (one, other)]
    distances = _distances(*columns)
    rows, partners = linear_sum_assignment(distances)
    return partners, float(distances[rows, partners].sum()) / (2 * len(one))


@kernel
def _distances(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    distances = np.empty((len(one), len(other)))
    for a in range(len(one)):
        for b in range(len(other)):
            distance = np.float32(0)
            for i in range(one.shape[1]):
                distance += abs(one[a, i] - other[b, i])
            distances[a, b] = distance
    return distances
