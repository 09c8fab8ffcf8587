"""Everything that the server uses of Dash beyond its documented interface.

No other module may name such a route, field or method. tests/components/test_dash_internals.py
checks each one.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import diskcache
from dash import CeleryManager, Dash, DiskcacheManager
from dash.background_callback.managers import BaseBackgroundCallbackManager

from .cache import open_cache

# Dash's routes that hold no data: the empty page, its scripts and its list of callbacks.
SHELL_ROUTES = ("_dash-layout", "_dash-dependencies", "_dash-component-suites/", "_favicon.ico")
CALLBACK_ROUTE = "_dash-update-component"
_RESULT_SECONDS = 24 * 3600


def callback_input_ids(app: Dash, body: object) -> list[str]:
    """The input ids of the callback that Dash will run for a request with this JSON body.

    They come from the callback's registration, because a request can claim any inputs.
    """
    output = body.get("output") if isinstance(body, dict) else None
    return [each["id"] for each in app.callback_map.get(str(output), {}).get("inputs", [])]


class ProcessManager(DiskcacheManager):
    """Runs each background callback in a process from `start`, and never kills it.

    Dash's own manager forks its workers from the server, and they would outlive the server.
    """

    def __init__(self, cache_folder: Path, start: Callable[..., Any]) -> None:
        # DiskcacheManager's constructor is skipped because it would open the cache.
        BaseBackgroundCallbackManager.__init__(self, cache_by=None)
        self._cache_folder, self._start, self.expire = cache_folder, start, None

    @property
    def handle(self) -> diskcache.Cache:
        """The cache. Opening it writes, so that is put off: a server must start on a full disk."""
        return open_cache(self._cache_folder)

    def make_job_fn(self, fn: Any, progress: Any, key: Any = None) -> Any:
        """Put off making the job's function, which opens the cache, until the job is called."""
        return partial(super().make_job_fn, fn, progress, key)

    def call_job_fn(self, key: str, job_fn: Any, args: Any, context: Any) -> int:
        job = partial(job_fn(), expire=_RESULT_SECONDS)
        progress_key = None  # Progress is reported through the store.
        return self._start(job, key, progress_key, args, context).pid

    def terminate_job(self, job: object) -> None:
        """Dash would kill a worker that is serving others. Cancelling goes through the store."""


class QueueManager(CeleryManager):
    """Sends each background callback to Celery without its request, and never revokes it."""

    def call_job_fn(self, key: str, job_fn: Any, args: Any, context: Any) -> str:
        # The context holds the visitor's cookies, which Redis has no need to see.
        return super().call_job_fn(key, job_fn, args, {})

    def terminate_job(self, job: str) -> None:
        """Dash would kill a worker that is serving others. Cancelling goes through the store."""
