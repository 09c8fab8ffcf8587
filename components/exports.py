"""The Export menu, its dialogs, and the routes that serve the downloads."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import IO

from dash import Dash, Input, Output, State, html
from flask import Blueprint, Response, abort, request, send_file
from plotly.io.json import to_json_plotly

from alto_core.analysis.annotated import write_h5ad
from alto_core.analysis.archive import write_analysis
from alto_core.analysis.export import csv_bytes, file_stem
from alto_core.analysis.findings import paragraphs, write_tables
from alto_core.analysis.replay import replay_caveat, replay_command
from alto_core.storage.copies import as_taken
from alto_core.storage.store import Store

from . import report_dialog, ui
from .on_screen import on_screen
from .panels import question, references, selection, time_courses
from .report import report
from .saved_charts import COLUMNS, pixels, saved_chart, saved_table
from .screen.cards import Query, open_scene
from .screen.scene import Scene
from .server import access
from .tabs import CARDS


def menu(is_owner: bool) -> ui.Node:
    def item(title: str, note: str, file: str) -> ui.Node:
        return html.Button([title, html.Small(note)], **ui.attributes(data_download=file))

    words = ["Methods paragraphs", html.Small("One for each result, and the command to replay it")]
    about = "Every result, in one HTML file that works offline"
    chooser = report_dialog.opener(["Report", html.Small(about)], "")
    return ui.menu(
        "Export",
        [
            ui.action(words, "ask-methods", style="", data_dialog="methods"),
            chooser if is_owner else item("Report", about, "report.html"),
            item("Tables", "The models and every other result, as CSV files", "tables.zip"),
            item("AnnData", "The counts and the model on screen, for Scanpy", "topics.h5ad"),
            item("Analysis file", "A .alto file that reopens the whole analysis", "analysis.alto"),
            html.Small("Each chart has its own button for SVG, PNG and CSV."),
        ],
    )


def dialogs() -> list[ui.Node]:
    def button(label: str, kind: str, style: str = "button") -> ui.Node:
        return html.Button(label, type="button", className=style, **ui.attributes(data_save=kind))

    widest = max(COLUMNS.values())
    columns = [
        html.Button(
            f"{name}, {mm} mm",
            type="button",
            **ui.attributes(data_width=pixels(mm), aria_pressed=str(mm == widest).lower()),
        )
        for name, mm in COLUMNS.items()
    ]
    size = [
        ui.field("Width (px)", ui.number("export-width", pixels(widest))),
        ui.field("Height (px)", ui.number("export-height", None, "Auto")),
    ]
    chart = [
        html.Div(columns, className="segmented", role="group", **ui.attributes(aria_label="Size")),
        html.Div(size, className="pair"),
        html.Small(
            "The picture gets a title and a legend, and is set in Arial. SVG stays sharp at any "
            "size, and PNG has at least 300 dpi."
        ),
        html.Div(
            [
                button("SVG", "svg", "button primary"),
                button("PNG", "png"),
                button("Table as CSV", "csv"),
            ],
            className="buttons",
        ),
    ]
    words = [html.Div(id="methods-text", className="stack"), ui.action_store("ask-methods")]
    return [
        ui.dialog("save-chart", "Save this chart", chart),
        ui.dialog("methods", "Methods", words),
        report_dialog.dialog(),
    ]


def register(app: Dash, store: Store, api: Blueprint) -> None:
    def scene_for(handle: str, query: Query) -> Scene:
        """Exports follow the choices on screen, such as the weight method and the question."""
        scene = open_scene(store, handle, query)
        plan = references.as_viewed(scene).plan
        plan = replace(plan, method=scene.method, question=question.chosen(scene))
        if (by := time_courses.chosen_split(scene)) is not None:
            plan = replace(plan, visits_by=by)
        return replace(scene, analysis=replace(scene.analysis, plan=plan))

    report_dialog.register(app, store)
    access.public_callback(app, "ask-methods")

    @app.callback(
        Output("methods-text", "children"),
        Input("ask-methods", "data"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def write_methods(action: dict[str, Query], handle: str) -> ui.Node:
        scene = scene_for(handle, action["query"])
        analysis, model = scene.analysis, scene.model
        (_, main), *more = paragraphs(analysis, model.name, on_screen(scene))
        return [
            ui.copyable(f"For K = {model.n_fitted}, the model on screen", main),
            *(ui.copyable(f"If you report the {name}", text) for name, text in more),
            ui.copyable("Command that replays it", replay_command(analysis), "code"),
            ui.notice(caveat, "warning") if (caveat := replay_caveat(analysis)) else None,
        ]

    @api.get("/analyses/<handle>/analysis.alto")
    @access.public
    def saved_analysis(handle: str) -> Response:
        scene = scene_for(handle, request.args)
        if scene.editable:
            analysis = replace(scene.analysis, source=store.table(store.record(handle).source))
        else:
            analysis = as_taken(store, access.record(store, handle), scene.analysis)
        return _download(analysis.plan.name, ".alto", lambda file: write_analysis(analysis, file))

    @api.get("/analyses/<handle>/tables.zip")
    @access.public
    def tables(handle: str) -> Response:
        scene = scene_for(handle, request.args)
        write = partial(write_tables, scene.analysis, shown=on_screen(scene))
        return _download(scene.analysis.plan.name, "-tables.zip", write)

    @api.get("/analyses/<handle>/topics.h5ad")
    @access.public
    def annotated(handle: str) -> Response:
        scene = scene_for(handle, request.args)
        analysis, model = scene.analysis, scene.model.name
        name = f"{analysis.plan.name}-{model}"
        return _download(name, ".h5ad", lambda file: write_h5ad(analysis, model, file))

    @api.get("/analyses/<handle>/selection.csv")
    @access.public
    def selected_ids(handle: str) -> Response:
        scene = open_scene(store, handle, request.args)
        ids = selection.id_table(scene)
        name = f"{scene.analysis.plan.name}-selection"
        return _download(name, ".csv", lambda file: file.write(csv_bytes(ids)))

    @api.get("/analyses/<handle>/report.html")
    @access.public
    def html_report(handle: str) -> Response:
        scene = scene_for(handle, request.args.to_dict())
        scene = report_dialog.as_chosen(scene) if scene.editable else scene
        return _download(
            scene.analysis.plan.name, ".html", lambda file: file.write(report(scene).encode())
        )

    @api.get("/analyses/<handle>/cards/<card>.csv")
    @access.public
    def card_table(handle: str, card: str) -> Response:
        name, table = saved_table(CARDS.get(card) or abort(404), scene_for(handle, request.args))
        return send_file(BytesIO(csv_bytes(table)), as_attachment=True, download_name=f"{name}.csv")

    @api.get("/analyses/<handle>/cards/<card>.json")
    @access.public
    def card_figure(handle: str, card: str) -> Response:
        scene, width = scene_for(handle, request.args), request.args.get("chart_width", 0, int)
        chart = saved_chart(CARDS.get(card) or abort(404), scene, width)
        return Response(to_json_plotly(chart), mimetype="application/json")


def _download(name: str, ending: str, write: Callable[[IO[bytes]], object]) -> Response:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    try:
        write(file)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    return send_file(file, as_attachment=True, download_name=file_stem(name) + ending)
