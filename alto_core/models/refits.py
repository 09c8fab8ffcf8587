"""Fits to random halves of a table, each from a seed of its own.

Half-samples vary about as much as bootstrap samples do, at less cost, and hold no sample twice: a
repeated sample would earn a topic of its own.
"""

import threading
from collections.abc import Iterable

import numpy as np
from cachetools import LRUCache, cached

from ..errors import InputError
from ..tables.holding import remainder
from ..tables.table import CountTable
from .folds import Folds
from .parallel import Checkpoint, carry_on
from .settings import FitSettings
from .subjects import count_subjects

REFITS = 10
_MIN_SUBJECTS = 6
_SCORED = 250

# "roots" (K × V) are the square roots of beta. The rest are the `Scores` of samples from the other
# half.
Refit = dict[str, np.ndarray]


def refitted_ks(ks: Iterable[int]) -> list[int]:
    """`ks`, and K = 1, against which each refit's gains in prediction are measured."""
    return sorted({1, *ks})


class Refitter:
    """Fits models to random halves of a table. Several threads may call `fit` at once.

    Refits 0 and 1 use the two halves of one random split, 2 and 3 those of the next, and so on.
    """

    def __init__(self, table: CountTable, settings: FitSettings, subject: str = "") -> None:
        table, settings = remainder(table, settings.hold), settings.without_hold
        found = count_subjects(table, subject)
        if found < _MIN_SUBJECTS:
            noun = f"subjects (by “{subject}”)" if subject else "samples"
            raise InputError(
                f"Stability refits halves of the table, so it needs at least {_MIN_SUBJECTS} "
                f"{noun} with counts, and there are {found}."
            )

        @cached(LRUCache(2), condition=threading.Condition())
        def deal(number: int) -> Folds:
            return Folds(table, settings, subject, 2, number)

        self._deal = deal

    def fit(self, k: int, refit: int, checkpoint: Checkpoint = carry_on) -> Refit:
        halves, half = self._deal(refit // 2), refit % 2
        topics = halves.fit(k, half, checkpoint)
        scores = halves.judge(topics, half, checkpoint, limit=_SCORED)
        # float16 keeps about three digits, which is far finer than the difference between any two
        # fits.
        return {"roots": np.sqrt(topics.beta).astype(np.float16), **scores}
