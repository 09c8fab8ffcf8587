"""An analysis whose models are not all fitted: running, stopped or failed."""

from contextlib import suppress

from dash import Dash, Input, State, html

from alto_core.analysis.solvers import fitted_earlier
from alto_core.errors import InputError
from alto_core.storage import runs
from alto_core.storage.record import Record
from alto_core.storage.store import Store

from .. import ui
from ..server import access

_RESTORED = "The analysis is as it was. Set-up still has the changes that you cancelled."


def layout(store: Store, record: Record, handle: str) -> ui.Node:
    analysis = store.open(record)
    tasks = analysis.model_tasks
    done = [task.name in analysis.results for task in tasks]
    chips = html.Ul(
        [
            html.Li(
                task.label,
                **ui.attributes(data_task=task.label, data_state="done" if is_done else "waiting"),
            )
            for task, is_done in zip(tasks, done, strict=True)
        ],
        className="tasks",
    )
    job = store.queue.job_id(record, tasks)
    if store.queue.is_queued(job) or all(done):
        body = [
            html.H1("Fitting topic models"),
            ui.waiting(job, "You can close this tab: the fit goes on.", "reload", chips),
            ui.action("Cancel", "run-control", "cancel", id="cancel"),
            html.Small("Cancel goes back to the analysis as it was.") if record.previous else None,
        ]
    else:
        failure = store.queue.failure(job)
        buttons = [
            ui.action("Resume", "run-control", "resume", "button primary"),
            any(done) and ui.action("Browse the finished models", "run-control", "browse"),
            ui.link("Change the set-up", f"a/{handle}/setup", "button"),
            _back_button(store, record),
        ]
        body = [
            html.H1("The fit failed" if failure else "The fit was stopped"),
            failure and ui.notice(failure),
            html.P(f"{sum(done)} of {len(tasks)} models are finished and saved."),
            chips,
            html.Div(buttons, className="buttons", **ui.attributes(data_stopped=record.updated)),
        ]
    if earlier := fitted_earlier(analysis):
        body.insert(1, html.P(f"{earlier}. Today's solver fits the rest."))
    card = html.Section([*body, ui.action_store("run-control")], className="card centered")
    title = html.Div(html.Strong(record.plan.name), className="study")
    return ui.screen(record.plan.name, [title], card, handle)


def register(app: Dash, store: Store) -> None:
    @app.callback(Input("run-control", "data"), State("handle", "data"), prevent_initial_call=True)
    def control(action: dict[str, str], handle: str) -> None:
        record = access.record(store, handle, write=True)
        path, note = None, ""
        match action["payload"]:
            case "cancel":
                note = _RESTORED if runs.cancel(store, record.id) else ""
            case "resume":
                runs.resume(store, record)
                # Saving the record changes its timestamp, which tells other tabs to reload.
                store.update(record.id, lambda same: same)
            case "browse":
                runs.keep_finished(store, record)
            case "refit":
                copy = runs.run(store, record, str(record.source), record.plan, refit=True)
                path = f"a/{copy.id}"
        ui.go(path, note=note)


def _back_button(store: Store, record: Record) -> ui.Node:
    """A button back to the finished analysis that this run started from, if there is one."""
    words = "Back to the earlier analysis"
    if record.previous:
        return ui.action(words, "run-control", "cancel")
    with suppress(InputError):
        origin = access.record(store, record.origin or "")
        return ui.link(words, f"a/{origin.id}", "button")
    return None
