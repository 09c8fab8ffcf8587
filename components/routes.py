"""The HTTP routes outside Dash: uploads, exports, and the status that pages poll."""

import time
from dataclasses import replace
from typing import Any

from dash import Dash
from flask import Blueprint, request
from werkzeug.exceptions import HTTPException

from alto_core.analysis.extension import extension_note
from alto_core.analysis.files import digest
from alto_core.analysis.task import Pending
from alto_core.errors import InputError
from alto_core.insight.abundance import search_features
from alto_core.storage.drafts import receive
from alto_core.storage.health import count_damaged, problems
from alto_core.storage.queue import Job
from alto_core.storage.store import NotFound, Store
from alto_core.storage.worker import explain

from . import exports
from .server import access

_MAX_REQUEST_BYTES = 16 * 2**20
_SUGGESTIONS = 20
_WAKE_SECONDS = 5
_RECHECK_SECONDS = 0.5


def register(app: Dash, store: Store) -> None:
    app.server.config["MAX_CONTENT_LENGTH"] = _MAX_REQUEST_BYTES
    api = Blueprint("api", __name__, url_prefix=app.config.routes_pathname_prefix + "api")
    checked = 0.0

    def queues_to_wake(jobs: list[Job]) -> list[str]:
        # Looking through the whole queue is slow, and waiting pages poll often. So they share one
        # look, unless a page has queued a job since.
        nonlocal checked
        now = time.time()
        if not jobs or max(jobs[-1].created, now - _RECHECK_SECONDS) < checked <= now:
            return []
        checked = now
        return store.queue.queues_to_wake()

    @api.post("/analyses")
    def create() -> dict[str, str]:
        return {"id": store.create(access.owner()).id}

    @api.put("/analyses/<handle>/files")
    def upload(handle: str) -> dict[str, bool]:
        # dcc.Upload would hold a whole file in memory several times over, on both sides.
        id = access.record(store, handle, write=True).id
        size, offset = (request.args.get(name, 0, int) for name in ("size", "offset"))
        place = request.args.get("to") or None
        token = request.args.get("token", "")
        receive(store, id, request.args["name"], size, offset, request.stream, place, token)
        return {"analysed": store.record(id).has_run}

    @api.get("/analyses/<handle>/status")
    @access.public
    def status(handle: str) -> dict[str, Any]:
        record = access.record(store, handle)
        jobs = store.queue.jobs(record.id)
        queue_names = queues_to_wake(jobs)
        # A visitor's page is not allowed to trigger the background callback, so the server starts
        # the workers itself. It also does when that callback has not brought one in time. The
        # owner's page still makes its call then: a worker that is not needed leaves again.
        is_overdue = jobs and time.time() - jobs[0].created > _WAKE_SECONDS
        is_owner = handle == record.id
        for queue_name in queue_names if is_overdue or not is_owner else ():
            app.server.extensions["alto"]["manager"].wake(queue_name)
        # Leave out the Ks that Alto added to the range by itself. They then do not change "run", so
        # the page redraws its cards instead of reloading.
        plan = record.plan
        asked = [k for k in plan.ks if k <= (plan.extended_from or k)]
        shown = [record.exposed_roles, record.neutral_ids] if record.for_visitors else []
        states = {job.id: store.queue.status(job) for job in jobs}
        if record.for_visitors:  # A task's label can name a subject or an attached study.
            states = {
                id: replace(state, tasks={str(n): s for n, s in enumerate(state.tasks.values())})
                for id, state in states.items()
            }
        return {
            "updated": record.updated,
            "run": digest(record.shelf, record.table, asked, shown),
            "note": extension_note(plan),
            "jobs": {id: vars(state) for id, state in states.items()},
            "wake": queue_names if is_owner else [],
        }

    @api.get("/analyses/<handle>/features")
    @access.public
    def features(handle: str) -> list[str]:
        table = store.open(access.record(store, handle)).table
        found = search_features(table, request.args.get("typed", ""), _SUGGESTIONS)
        return table.labels[found].tolist()

    @api.get("/health")
    @access.public
    def health() -> tuple[dict[str, Any], int]:
        found = problems(store)
        state = {"ok": not found, "problems": found, "damaged": count_damaged(store)}
        return state, 503 if found else 200

    exports.register(app, store, api)

    @api.errorhandler(Exception)
    def refuse(error: Exception) -> tuple[dict[str, Any], int]:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 400
        if isinstance(error, Pending):
            return {"error": "That is still being computed. Try again when it has finished."}, 409
        codes = ((NotFound, 404), (access.SignedOut, 401), (InputError, 400), (Exception, 500))
        code = next(code for kind, code in codes if isinstance(error, kind))
        return {"error": explain(error)}, code

    app.server.register_blueprint(api)
