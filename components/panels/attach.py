"""Attach a second table to a card, from dropped files or from another analysis."""

import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from dash import Dash, Input, State, html, set_props

from alto_core.analysis.analysis import Analysis
from alto_core.analysis.plan import ReadOptions, study_name, table_name
from alto_core.analysis.replay import replayable
from alto_core.analysis.task import Pending
from alto_core.errors import AmbiguousInput, DoubtfulLines, InputError
from alto_core.readers.read import read_counts
from alto_core.storage import attachments, uploads
from alto_core.storage.record import Record
from alto_core.storage.store import Store
from alto_core.tables.table import CountTable

from .. import ui
from ..reading_questions import question
from ..screen.scene import Scene
from ..server import access


def _as_filtered(store: Store, other: Record) -> CountTable:
    # Its notes name samples that its filters removed.
    return replace(store.open(other).table, notes=())


def _answers(asked: dict[str, Any]) -> ReadOptions:
    return ReadOptions().corrected(asked.get("answers", {}))


@dataclass(frozen=True)
class Attachment:
    """The controls with which a card takes a second table, which is stored under `role`.

    Pass `controls` and `register` to the Card, and draw `invitation` until a table is attached.
    `read` makes the table from dropped files, and gets the user's answers as keywords of
    `read_counts`. `borrow` makes the table from another analysis. `check` raises InputError if the
    table cannot be used, and it is then not attached.
    """

    role: str
    drop_words: str
    read: Callable[..., CountTable] = lambda paths, _, **answers: read_counts(paths, **answers)
    borrow: Callable[[Store, Record], CountTable] = _as_filtered
    check: Callable[[CountTable, Analysis], object] = lambda *_: None

    def suits(self, scene: Scene) -> bool:
        """Visitors cannot attach a table, so without one they are not shown the card."""
        return scene.editable or self.role in scene.analysis.attached

    def invitation(self, scene: Scene) -> ui.Node:
        if not scene.editable:
            return html.Small("The owner of this analysis has not added a table here.")
        parts = [
            ui.drop_zone(self.drop_words, to=self.role),
            ui.action("Use another analysis", f"{self.role}-change", {"list": True}),
            html.Div(id=f"{self.role}-reply", className="attach-reply"),
        ]
        return html.Div(parts, className="attach")

    def notes(self, scene: Scene) -> ui.Node:
        """What was set aside or changed when the attached table was read."""
        notes = scene.analysis.attached[self.role].notes
        return html.Ul(list(map(html.Li, notes)), className="notes") if notes else None

    def controls(self, scene: Scene) -> list[ui.Node]:
        """The attached table's title with a Remove button, and the Store for the card's actions.

        Include these even when nothing is attached, because the invitation needs the Store.
        """
        parts = [ui.action_store(f"{self.role}-change")]
        if title := scene.analysis.plan.attached.get(self.role):
            remove = ui.action(
                "×", f"{self.role}-change", {"remove": True}, "", aria_label=f"Remove {title}"
            )
            chip = html.Li([html.Span(title), remove if scene.editable else None])
            parts.append(html.Ul(chip, className="files"))
        return parts

    def register(self, app: Dash, store: Store) -> None:
        @app.callback(
            Input(f"{self.role}-change", "data"), State("handle", "data"), prevent_initial_call=True
        )
        def change(action: dict[str, Any] | None, handle: str) -> None:
            if action:
                record = access.record(store, handle, write=True)
                asked = action.get("payload") or action
                try:
                    self._change(store, record, asked)
                except AmbiguousInput as error:
                    self._reply(self._question(error, asked))
                except InputError as error:
                    self._reply(ui.notice(str(error)))
                except Pending:
                    self._reply(ui.notice("Its models are still being fitted. Try again later."))

    def _change(self, store: Store, record: Record, asked: dict[str, Any]) -> None:
        if "list" in asked:
            self._reply(self._others(store, record))
            return
        if "remove" in asked:
            attachments.detach(store, record.id, self.role)
        else:
            analysis = store.open(record)
            if "analysis" in asked:
                other = access.record(store, str(asked["analysis"]), write=True)
                store.open(other)  # Raises InputError if that analysis has not been run.
                table, title = self.borrow(store, other), other.plan.name
            else:
                table, title = self._dropped(store, record, asked)
            self.check(table, analysis)
            attachments.attach(store, record.id, self.role, table, title)
        ui.go(refresh=True)

    def _dropped(
        self, store: Store, record: Record, asked: dict[str, Any]
    ) -> tuple[CountTable, str]:
        count, is_asking = int(asked.get("dropped", 0)), False
        try:
            if not (paths := uploads.uploaded(store, record.id, self.role)):
                raise InputError("No file arrived. Drop it again.")
            # Take the newest `count` files. Older ones are left over from an upload that failed or
            # whose question was never answered.
            paths = sorted(sorted(paths, key=lambda path: path.stat().st_mtime_ns)[-count:])
            table = store.read_uploads(self._read, paths, store, record, _answers(asked))
        except AmbiguousInput:
            is_asking = True  # Keep the files until the user has answered.
            raise
        finally:
            if not is_asking:
                shutil.rmtree(uploads.folder(store, record.id, self.role), ignore_errors=True)
        table = replayable(table, [path.name for path in paths], _answers(asked))
        return table, table_name(table) or study_name(paths[0].name)

    def _read(
        self, paths: list[Path], store: Store, record: Record, answers: ReadOptions
    ) -> CountTable:
        given = {
            name: value for name, value in asdict(answers).items() if value or value in (0, "")
        }
        return self.read(paths, store.open(record), **given)

    def _question(self, error: AmbiguousInput, asked: dict[str, Any]) -> ui.Node:
        def answer(label: ui.Node, change: dict[str, Any], style: str, **more: Any) -> ui.Node:
            answers = asdict(_answers(asked).corrected(change))
            payload = {"dropped": asked.get("dropped", 0), "answers": answers}
            return ui.action(label, f"{self.role}-change", payload, style, **more)

        is_listed = isinstance(error, DoubtfulLines)
        return [question(error, answer), None if is_listed else ui.table([], error.preview)]

    def _others(self, store: Store, record: Record) -> ui.Node:
        buttons = [
            ui.action(other.plan.name, f"{self.role}-change", {"analysis": other.id})
            for other in store.records(access.owner())
            if other.has_run and other.id != record.id
        ]
        words = "Choose one:" if buttons else "You have no other analysis yet."
        return [html.Small(words), *buttons]

    def _reply(self, children: ui.Node) -> None:
        set_props(f"{self.role}-reply", {"children": children})
