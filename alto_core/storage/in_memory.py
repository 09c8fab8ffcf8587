"""Keep the tables and analyses that were opened last in memory."""

import threading
from collections.abc import Callable
from typing import Any

from cachetools import LRUCache, cached

from ..tables.table import CountTable
from .mapped import MAPS


def kept_in_memory(load: Callable[..., Any], room: float, size: Callable[[Any], int]) -> Any:
    """`load`, with its latest results kept. All are loaded afresh once a mapped file is cut."""
    # One entry is kept however large it is, beside some small ones. Otherwise every click would
    # load it again.
    cache: LRUCache[Any, Any] = LRUCache(room, getsizeof=lambda value: min(size(value), 0.7 * room))
    keep = cached(cache, lambda *args: (MAPS.cuts(), *args), condition=threading.Condition())
    return keep(load)


def bytes_of(table: CountTable, topics: int = 0) -> int:
    """Estimate the bytes of the counts, the annotated IDs, and three alignments of the topics."""
    rows = sum(table.counts.shape)
    return 2**22 + 12 * table.counts.nnz + rows * (1000 + 16 * topics) + 150 * topics**2
