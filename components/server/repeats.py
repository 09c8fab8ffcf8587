"""Carry out an action once, even if the page sends it again because no answer reached it.

`assets/connection.js` gives each request an id. The answer is kept under that id for the repeat.
"""

from contextlib import suppress

from dash import Dash
from filelock import FileLock
from flask import Response, g, request

from alto_core.analysis.files import digest
from alto_core.storage import damage
from alto_core.storage.store import Store

# An action's answer is short. A longer one draws part of a screen, which is safe to do again.
_MAX_BYTES = 4096


def register(app: Dash, store: Store) -> None:
    @app.server.before_request
    def answer_a_repeat() -> Response | None:
        if not (g.owner and (id := request.headers.get("X-Alto-Request"))):
            return None
        path = store.root / "run" / f"request-{digest(g.owner)}-{digest(id)}.answer"
        with suppress(OSError):
            # Wait for the first request, if it is still running.
            g.request_lock = FileLock(path.with_suffix(".lock"))
            g.request_lock.acquire()
            if kept := damage.read_json(path, tuple[int, str]):
                return Response(kept[1], kept[0], mimetype="application/json")
            g.answer_path = path
        return None

    @app.server.after_request
    def keep_the_answer(response: Response) -> Response:
        is_short = (response.content_length or 0) <= _MAX_BYTES
        if "answer_path" in g and response.status_code < 300 and is_short:
            with suppress(OSError):
                answer = [response.status_code, response.get_data(as_text=True)]
                g.answer_path.write_text(app.server.json.dumps(answer), encoding="utf-8")
        return response

    @app.server.teardown_request
    def release(_error: BaseException | None) -> None:
        if "request_lock" in g:
            g.request_lock.release()
