"""The background callbacks that carry jobs. The store, not Dash, knows how a job stands."""

import gc
import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

# SciPy's packages import each other in circles, and fail if two threads begin that at once. This
# brings in those that the warm-up and the first pages share, before there are threads.
import scipy.optimize  # noqa: F401
from dash import Dash, Input, Output, dcc
from threadpoolctl import threadpool_limits

from alto_core.alignment.align import align_topics
from alto_core.alignment.settings import METHODS
from alto_core.analysis.task import QUEUES
from alto_core.errors import InputError
from alto_core.models.model import TopicModel
from alto_core.storage.repair import mend_all
from alto_core.storage.store import Store
from alto_core.storage.sweep import sweep
from alto_core.storage.worker import work

from . import children
from .dash_internals import ProcessManager
from .settings import Settings

_ROUND_SECONDS = 10
_SWEEP_SECONDS = 3600


class Local(ProcessManager):
    """Workers on this machine."""

    def __init__(self, store: Store) -> None:
        super().__init__(store.root / "cache", children.start)
        self.work = partial(work, store)

    def wake(self, queue_name: str) -> None:
        children.start(self.work, queue_name)

    def warm_up(self) -> None:
        children.warm_maps()


def manager_for(settings: Settings, store: Store) -> Any:
    """A Dash background callback manager that also has `work`, `wake` and `warm_up`."""
    if settings.redis_url:
        if not all(map(find_spec, ("celery", "redis"))):
            raise InputError(
                "ALTO_REDIS_URL is set, and that needs Celery and Redis's client. "
                'Run pip install "celery[redis]", or unset it.'
            )
        from .cluster import Cluster

        return Cluster(store, settings.redis_url)
    return Local(store)


def layout() -> list[dcc.Store]:
    return [
        dcc.Store(id=f"{end}-{queue_name}") for queue_name in QUEUES for end in ("wake", "drained")
    ]


def register(app: Dash, store: Store, manager: Any, prepare_demo: Callable[..., None]) -> None:
    for queue_name in QUEUES:
        app.callback(
            Output(f"drained-{queue_name}", "data"),
            Input(f"wake-{queue_name}", "data"),
            background=True,
            prevent_initial_call=True,
        )(_callback(manager.work, queue_name))

    started = threading.Lock()

    def start_caretaker() -> None:
        if not app.server.testing and started.acquire(blocking=False):
            # Otherwise the garbage collector stops a click now and then to walk every library.
            gc.freeze()
            # On busy cores, a small matrix product waits for BLAS's other threads, and holds the
            # interpreter lock meanwhile. Workers are new processes, and keep all their threads.
            threadpool_limits(1, "blas")
            arguments = (app, store, manager, prepare_demo)
            threading.Thread(target=_take_care, args=arguments, daemon=True).start()

    # Not at import: gunicorn may fork after that, and workers import the app again.
    app.server.before_request(start_caretaker)
    app.server.extensions["alto"] = {"store": store, "manager": manager, "start": start_caretaker}


def _callback(serve: Any, queue_name: str) -> Any:
    def carry_jobs(_wake: object) -> None:
        serve(queue_name)

    return carry_jobs


def _finish(store: Store, manager: Any) -> None:
    while store.queue.jobs():
        for queue_name in store.queue.queues_to_wake():
            manager.wake(queue_name)
        time.sleep(0.1)


def load_alignment(methods: Sequence[str] = METHODS) -> None:
    """Load the compiled kernels, and POT for "exact", so that no click waits for them."""
    for method in methods:
        align_topics([TopicModel(name, np.eye(2), np.eye(2)) for name in "ab"], method)


def _take_care(app: Dash, store: Store, manager: Any, prepare_demo: Callable[..., None]) -> None:
    """Warm up while the user is choosing a file. Then see to what no open page is asking for."""
    # The fork server may take a minute to compile, and stored analyses need aligning before that.
    threading.Thread(target=load_alignment, daemon=True).start()
    with suppress(EOFError, OSError):  # Such as when Ctrl-C ends the fork server as it loads.
        manager.warm_up()
    if (settings := app.server.config["ALTO"]).demo:
        prepare_demo(store, settings, partial(_finish, store, manager))
    swept = 0.0
    while True:
        try:
            if time.time() - swept > _SWEEP_SECONDS:
                swept = time.time()
                sweep(store)
                mend_all(store)
            for queue_name in store.queue.queues_to_wake(older_than=_ROUND_SECONDS / 2):
                manager.wake(queue_name)
        except Exception:
            logging.getLogger(__name__).exception("Housekeeping failed")
        time.sleep(_ROUND_SECONDS)
