"""The rule for K: a topic is worth having if it adds enough to what the others explain.

What a model explains is its log-likelihood of unseen samples, less that of one topic, and less what
as many topics would add by chance.
"""

from typing import NamedTuple

import numpy as np

from ..tables.table import CountTable

# A further topic must add the share BAR to what is explained. Above HIGH_BAR it is clearly needed,
# and below LOW_BAR it clearly is not.
LOW_BAR, BAR, HIGH_BAR = 0.02, 0.04, 0.06
# No K above this is suggested, nor one that leaves fewer than three samples to a topic.
MAX_SUGGESTED_K, LEAST_SAMPLES_PER_TOPIC = 30, 3
# The solver works in float32. A model that explains less than this for each count explains nothing.
_MIN_EXPLAINED = 1e-5


class Span(NamedTuple):
    """The K chosen with the threshold BAR (`first`) and with LOW_BAR (`last`).

    Both are 1 if no model explains anything. `is_clear` is true if all three thresholds give the
    same K. `is_capped` is true if more topics would have helped, but were not allowed.
    """

    first: int
    last: int
    is_clear: bool
    is_capped: bool = False


def explained_by(ks: np.ndarray, levels: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """What each model explains, as the module's docstring defines it.

    `ks` rise from 1. `levels` and `chances` are the "log_likelihood" and "chance" scores per count.
    """
    return levels - levels[0] - np.cumsum(chances * np.diff(ks, prepend=1))


def span(ks: np.ndarray, explained: np.ndarray) -> Span:
    """The rule's answer, from what the models of sizes `ks` explain."""
    if not (useful := explained > _MIN_EXPLAINED).any():
        return Span(1, 1, False)
    ks, logs = ks[useful], np.log(explained[useful])
    # Maximise log(explained) with a fixed penalty for each topic. Unlike stopping at the first
    # small gain, this accepts a weak topic if the next ones make up for it.
    high, first, last = (
        int(ks[np.argmax(logs - ks * np.log1p(bar))]) for bar in (HIGH_BAR, BAR, LOW_BAR)
    )
    return Span(first, last, high == last)


def span_up_to(max_k: int, explained: np.ndarray) -> Span:
    """The `span` among K = 1 to `max_k`. `explained` is for K = 1, 2, ..."""
    ks = np.arange(len(explained)) + 1
    found = span(ks[:max_k], explained[:max_k])
    # A K that wins only because no larger one was allowed or scored is not clear.
    has_levelled_off = found.last == span(ks, explained).last < len(ks)
    return Span(found.first, found.last, found.is_clear and has_levelled_off, not has_levelled_off)


def largest_supported_k(table: CountTable) -> int:
    by_samples = -(-int(np.count_nonzero(table.depths)) // LEAST_SAMPLES_PER_TOPIC)
    return min(by_samples, int(np.count_nonzero(table.totals)), MAX_SUGGESTED_K)
