"""Whether two topics are alike enough to be variants of one another."""

from itertools import combinations

import numpy as np

from ..models.model import TopicModel
from ..tables.table import CountTable
from .features import taxa_at

# Lineages that share one programme, as B and dendritic cells share MHC class II, can pass a half.
MIN_ALIKE = 0.6
_FOLD = 2


def likeness(model: TopicModel, table: CountTable) -> np.ndarray:
    """For each pair of topics, from 0 to 1, how much they overlap in what sets them apart.

    What sets a topic apart is its shares beyond twice those of the median third topic. That leaves
    out what all topics have, such as housekeeping genes. Strains of one species count as the same,
    since that is what variants may swap. With no third topic to judge by, no pair is alike.
    """
    beta, k = model.beta, model.n_topics
    if species := next((rank for rank in table.ranks if rank.capitalize() == "Species"), None):
        beta = beta @ taxa_at(table, species)[0]
    alike = np.eye(k)
    # Sorted once, so that each pair's median needs only two rows.
    order = np.argsort(beta, axis=0)
    ranks, rising = np.argsort(order, axis=0), np.take_along_axis(beta, order, axis=0)
    for i, j in combinations(range(k), 2) if k > 2 else ():
        # The lower median of the other k − 2 topics, stepping over the pair's own places.
        place = (k - 3) // 2
        place = place + (np.minimum(ranks[i], ranks[j]) <= place)
        place = place + (np.maximum(ranks[i], ranks[j]) <= place)
        excess = np.maximum(beta[[i, j]] - _FOLD * rising[place, np.arange(len(place))], 0)
        alike[i, j] = alike[j, i] = 2 * excess.min(axis=0).sum() / max(excess.sum(), 1e-12)
    return alike
