"""Run independent fits on all cores. The kernels release the GIL, so threads are enough."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from typing import TypeVar

from joblib import cpu_count

from ..errors import number

Item = TypeVar("Item")
Result = TypeVar("Result")
# Long computations call this regularly, passing the fraction done if they know it. It raises an
# exception to cancel them.
Checkpoint = Callable[..., None]


def carry_on(fraction: float = 0.0) -> None:
    """The checkpoint that never stops anything."""


def map_on_cores(
    work: Callable[[Item, Checkpoint], Result],
    items: Sequence[Item],
    *,
    threads: int | None = None,
    progress: Callable[[Result], object] | None = None,
) -> list[Result]:
    """Call `work` on each item in threads, and return the results in order.

    The last items start first, so put the slowest ones at the end.
    """
    threads = cpu_count() if threads is None else number(threads, "threads", int, 1)
    stopped = threading.Event()

    def checkpoint(fraction: float = 0.0) -> None:
        if stopped.is_set():
            raise CancelledError

    def run(item: Item) -> Result:
        checkpoint()
        return work(item, checkpoint)

    with ThreadPoolExecutor(threads) as pool:
        try:
            futures = [pool.submit(run, item) for item in reversed(items)]
            for future in as_completed(futures):
                result = future.result()
                if progress:
                    progress(result)
        finally:
            stopped.set()  # An error or Ctrl-C must not wait for the rest.
    return [future.result() for future in reversed(futures)]
