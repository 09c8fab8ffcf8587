"""Each topic's colour, which it takes from the topic of an earlier model that it continues.

A colour depends only on the memberships of its model and of those before it. So neither the weight
method nor a larger K can change it, although both can change a topic's path.
"""

from collections.abc import Sequence

import numpy as np

from ..models.model import TopicModel
from .palette import hue

_MOST_SAMPLES = 5000
# A topic of the previous model passes on its colour before an equally alike, older one does.
_OLDER = 0.8


def inherited_colors(models: Sequence[TopicModel]) -> list[str]:
    """A colour for each topic, by model and then `k`. No two topics of a model share one."""
    from scipy.optimize import linear_sum_assignment

    # For each hue so far, the memberships of the latest topic that had it, scaled to length 1.
    holders: list[np.ndarray] = []
    colors: list[str] = []
    hues = np.empty(0, int)
    for model in models:
        gamma = np.nan_to_num(model.gamma[:: -(-len(model.gamma) // _MOST_SAMPLES)]).T
        gamma = gamma / np.maximum(np.linalg.norm(gamma, axis=1, keepdims=True), 1e-300)
        previous, hues = hues, np.full(model.n_topics, -1)
        if holders:
            is_recent = np.isin(np.arange(len(holders)), previous)
            alike = np.where(is_recent, 1, _OLDER)[:, None] * (np.array(holders) @ gamma.T)
            # A colour passes only to the holder's best match, or from the topic's best match.
            alike *= (alike == alike.max(axis=0)) | (alike == alike.max(axis=1, keepdims=True))
            old, new = linear_sum_assignment(alike, maximize=True)
            hues[new] = np.where(alike[old, new] > 0, old, -1)
        for k, memberships in enumerate(gamma):
            if hues[k] < 0:
                hues[k] = len(holders)
                holders.append(memberships)
            holders[hues[k]] = memberships
        colors += map(hue, hues.tolist())
    return colors
