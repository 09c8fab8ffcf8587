"""The top-to-bottom order of each model's topics, chosen so that few ribbons cross.

An order lists a model's topics (from 0), top first. `links[m]` holds the weights between models
m and m + 1.
"""

import numpy as np

from .graph import Graph
from .kernels import crossing, savings, sift

Arrays = list[np.ndarray]

# The cost of a pair of topics that is out of its preferred order. It is tiny, so that it only
# breaks ties between orders that cross equally.
_TIE_BREAK = 1e-12
_ANCHORS = 5
_SMOOTHING_STEPS = 20


def display_order(graph: Graph, path: np.ndarray) -> tuple[np.ndarray, float]:
    """Each topic's position in its model, from 1 at the top, and the weighted crossing."""
    links = [graph.between(m, m + 1).copy() for m in range(len(graph.spans) - 1)]
    masses = [graph.mass[span] for span in graph.spans]
    paths = [path[span] for span in graph.spans]
    preferred = [_heavy_paths_first(*model) for model in zip(masses, paths, strict=True)]

    def improve(start: Arrays) -> Arrays:
        return _untangle(links, _heavy_end_up(start, masses), preferred)

    def order_cost(orders: Arrays) -> tuple[float, int]:
        return round(_crossing(links, orders), 9), _path_changes(orders, paths)

    swept = _sweep(links, preferred, 0)
    starts = swept, _by_path(swept, paths), _by_affinity(graph, swept)
    best = min(map(improve, starts), key=order_cost)
    # Moving one topic at a time cannot move a whole branch, which must move in every model at once.
    # A sweep can, so sweeps are tried from several anchor models.
    for anchor in np.unique(np.linspace(0, len(links), _ANCHORS, dtype=int)):
        best = min(best, improve(_sweep(links, best, anchor)), key=order_cost)
    best = improve(best)
    return np.concatenate([order.argsort() + 1 for order in best]), _crossing(links, best)


def _heavy_paths_first(mass: np.ndarray, path: np.ndarray) -> np.ndarray:
    return np.lexsort((-mass, path, -np.bincount(path, mass)[path]))


def _sweep(links: Arrays, orders: Arrays, anchor: int) -> Arrays:
    """Keep the order of model `anchor`, and sort the others outwards from it.

    Each model is sorted by the barycentres of its links to the model that was sorted before it.
    """
    orders = list(orders)
    for m in range(anchor, len(links)):
        orders[m + 1] = _by_barycentre(links[m].T, orders[m], orders[m + 1])
    for m in reversed(range(anchor)):
        orders[m] = _by_barycentre(links[m], orders[m + 1], orders[m])
    return orders


def _by_path(orders: Arrays, paths: Arrays) -> Arrays:
    """Group every model's topics by path, with the paths in the last model's order."""
    place = orders[-1].argsort()
    return [
        order[place[path[order] - 1].argsort(kind="stable")]
        for order, path in zip(orders, paths, strict=True)
    ]


def _by_affinity(graph: Graph, orders: Arrays) -> Arrays:
    """Order topics so that each is near those it is linked to in any model, adjacent or not."""
    height = np.concatenate([(order.argsort() + 0.5) / len(order) for order in orders])
    # The sum of a topic's weights to any one model.
    prop = np.where(graph.mass > 0, graph.mass, 1) / graph.mass[graph.spans[0]].sum()
    for _ in range(_SMOOTHING_STEPS):
        height = height + graph.weighted_sums(height) / prop
        height = (height - height.min()) / (np.ptp(height) or 1)
    return [height[span].round(9).argsort(kind="stable") for span in graph.spans]


def _by_barycentre(link: np.ndarray, neighbours: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Sort `order` (rows of `link`) by the mean position of what each row is linked to."""
    total = link.sum(axis=1)
    centre = link @ neighbours.argsort() / np.where(total > 0, total, 1)
    return order[centre[order].round(9).argsort(kind="stable")]


def _untangle(links: Arrays, orders: Arrays, preferred: Arrays) -> Arrays:
    """Improve one model at a time, until no move of a single topic lowers the crossing."""
    orders = [order.copy() for order in orders]
    turned = [link.T.copy() for link in links]
    ranks = [order.argsort() for order in preferred]
    ties = [_TIE_BREAK * np.sign(rank - rank[:, None]) for rank in ranks]
    # What each swap of two of a model's topics saves, by neighbouring model, until that changes.
    saved: list[dict[int, np.ndarray]] = [{} for _ in orders]
    stale = set(range(len(orders)))
    while stale:
        for m in sorted(stale):
            stale.remove(m)
            saving, neighbours = ties[m], [n for n in (m - 1, m + 1) if 0 <= n < len(orders)]
            for n in neighbours:
                if n not in saved[m]:
                    saved[m][n] = savings(links[n] if n < m else turned[m], orders[n])
                saving = saving + saved[m][n]
            if sift(saving, orders[m], _TIE_BREAK / 2):
                stale.update(neighbours)
                for n in neighbours:
                    saved[n].pop(m, None)
    return orders


def _crossing(links: Arrays, orders: Arrays) -> float:
    return float(sum(crossing(link, orders[m], orders[m + 1]) for m, link in enumerate(links)))


def _path_changes(orders: Arrays, paths: Arrays) -> int:
    columns = (path[order] for order, path in zip(orders, paths, strict=True))
    return sum(int(np.count_nonzero(np.diff(column))) for column in columns)


def _heavy_end_up(orders: Arrays, masses: Arrays) -> Arrays:
    """The orders or their mirror image, whichever puts the heavier side of the first split on top.

    Both cross equally. Topic masses do not depend on the alignment method, so the flows of two
    methods are drawn the same way up.
    """
    splits = (mass[order] for order, mass in zip(orders, masses, strict=True) if len(order) > 1)
    first = next(splits, np.ones(1))
    tilt = first @ (np.arange(len(first)) - (len(first) - 1) / 2)
    return [order[::-1] for order in orders] if tilt > 0 else orders
