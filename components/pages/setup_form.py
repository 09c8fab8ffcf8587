"""The set-up screen's settings: from a Plan to form fields, and back."""

from dataclasses import replace
from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update
from dash.exceptions import PreventUpdate

from alto_core.errors import InputError
from alto_core.insight.features import find_names
from alto_core.insight.metadata import usable_columns
from alto_core.insight.signatures import is_sbs96
from alto_core.models.settings import DEFAULT_MAX_K, MAX_K, FitSettings
from alto_core.tables.column_types import labels
from alto_core.tables.prepare import RANKINGS, Preparation
from alto_core.tables.table import CountTable
from alto_core.workspace.plan import MAX_NAME, Plan
from alto_core.workspace.storage.store import Store

from .. import ui
from ..server import access
from . import setup_columns, setup_model

PREPARATION = ("keep", "exclude", "rank", "min-depth", "min-prevalence", "top", "top-by", "depth")
ALL = (*PREPARATION, *setup_model.FIELDS, setup_columns.FIELD, "name", "k-min", "k-max", "weights")
_METHODS = {
    "product": ("Product", "Links topics that occur in the same samples"),
    "transport": ("Transport", "Links topics of like composition, as R alto does"),
    "exact": ("Exact", "Transport without smoothing: fewer, sharper links"),
}
_OPEN_RANGE = "If you leave this range as it is, Alto extends it when the data support more topics."
_SUGGESTIONS = 40
_MAX_LEVELS = 200
# Parts a column's name from one of its values. No file puts this character in either.
_OF = "\x1f"


def layout(plan: Plan) -> list[ui.Node]:
    methods = [
        {"label": html.Span([html.Strong(title), html.Small(note)]), "value": method}
        for method, (title, note) in _METHODS.items()
    ]
    low, high = (plan.ks[0], plan.ks[-1]) if plan.ks else (1, DEFAULT_MAX_K)
    return [
        html.H2("What to fit"),
        ui.field("Name", dcc.Input(id="name", value="", placeholder=plan.name, maxLength=MAX_NAME)),
        setup_model.choice(plan.fit),
        ui.pair(
            ui.field("Smallest K", ui.number("k-min", low)),
            ui.field("Largest K", ui.number("k-max", high)),
        ),
        html.Small(_OPEN_RANGE) if plan.open_range or not plan.ks else None,
        html.Fieldset(
            [html.Legend("Weight method"), dcc.RadioItems(methods, plan.method, id="weights")]
        ),
        setup_columns.layout(plan),
        _fold("Filter and prepare", _filters(plan.preparation), plan.preparation != Preparation()),
        _fold(
            "Model settings",
            setup_model.settings(plan.fit),
            plan.fit != FitSettings(plan.fit.model),
        ),
        html.Div(
            [
                html.Div(id="totals", role="status"),
                html.Div(id="run-error"),
                html.Button("Run", id="run", className="button primary large"),
            ],
            className="form-end",
        ),
        dcc.Store("default-k", data=None if plan.ks else DEFAULT_MAX_K),
        dcc.Store("default-model", data=None if plan.ks else FitSettings.model),
    ]


def register(app: Dash, store: Store) -> None:
    setup_model.register(app)
    setup_columns.register(app, lambda handle: draft_table(store, handle))

    @app.callback(
        Output("model", "value"),
        Output("default-model", "data"),
        Input("source", "data"),
        State("model", "value"),
        State("default-model", "data"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def suit_model(_source: str, model: str, default: str | None, handle: str) -> tuple[Any, Any]:
        """The model follows the kind of table until the user sets it."""
        table = draft_table(store, handle)
        usual = "nmf" if table and is_sbs96(table) else FitSettings.model
        return (usual, usual) if model == default != usual else (no_update, no_update)

    @app.callback(
        Output("rank", "options"),
        Output("keep", "options"),
        Input("source", "data"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def offer(_source: str, handle: str) -> Any:
        if (table := draft_table(store, handle)) is None:
            raise PreventUpdate
        return list(table.ranks), _keep_options(_levels(table))

    @app.callback(
        Output("exclude", "options"),
        Input("exclude", "search_value"),
        Input("source", "data"),
        State("exclude", "value"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def suggest(
        typed: str | None, _source: str, chosen: list[str] | None, handle: str
    ) -> list[str]:
        table = draft_table(store, handle)
        found = find_names(table, typed or "", _SUGGESTIONS) if table else []
        return list(dict.fromkeys([*(chosen or []), *found]))


def draft_table(store: Store, handle: str) -> CountTable | None:
    source = access.record(store, handle, write=True).draft.source
    return store.table(source) if source else None


def fields(dependency: Any, ids: tuple[str, ...]) -> dict[str, Any]:
    return {id: dependency(id, "value") for id in ids}


def preparation(values: dict[str, Any]) -> Preparation:
    keep: dict[str, tuple[str, ...]] = {}
    for column, _, value in (choice.partition(_OF) for choice in values["keep"] or ()):
        keep[column] = (*keep.get(column, ()), value)
    return Preparation(
        keep=keep,
        exclude=values["exclude"] or (),
        rank=values["rank"],
        min_depth=values["min-depth"] or 0,
        min_prevalence=(values["min-prevalence"] or 0) / 100,
        top=values["top"],
        top_by=values["top-by"],
        depth=values["depth"],
    )


def plan(old: Plan, values: dict[str, Any], default_k: int | None = None) -> Plan:
    """`default_k` is the largest K that the form offered by itself, before any run."""
    low, high = values["k-min"], values["k-max"]
    if not (isinstance(low, int) and isinstance(high, int) and 1 <= low <= high):
        raise InputError("Give the K range as two whole numbers from 1 up, the smallest first.")
    # One K past the limit is enough to be refused for it.
    span = range(low, high + 1)[: MAX_K + 1]
    ks = tuple(k for k in span for _ in range(old.ks.count(k) or 1))
    is_same = bool(old.ks) and (old.ks[0], old.ks[-1]) == (low, high)
    return replace(
        setup_columns.with_choices(old, values[setup_columns.FIELD]),
        name=(values["name"] or "").strip()[:MAX_NAME] or old.name,
        # Two fields cannot show gaps and repeats. Repeats stay, and gaps do while the ends do.
        ks=old.ks if is_same else ks,
        open_range=old.open_range if is_same else (low, high) == (1, default_k),
        extended_from=old.extended_from if is_same else None,
        method=values["weights"],
        preparation=preparation(values),
        fit=setup_model.fit_settings(values),
    )


def _filters(plan: Preparation) -> list[ui.Node]:
    kept = _keep_options(plan.keep)
    keep = dcc.Dropdown(
        kept, [option["value"] for option in kept], id="keep", multi=True, placeholder="All samples"
    )
    exclude = dcc.Dropdown(
        list(plan.exclude), list(plan.exclude), id="exclude", multi=True, placeholder="Nothing"
    )
    rank = dcc.Dropdown(
        [plan.rank] if plan.rank else [],
        plan.rank,
        id="rank",
        placeholder="Do not collapse",
        searchable=False,
    )
    ranking = dcc.Dropdown(
        {r: f"Most {r}" for r in RANKINGS},
        plan.top_by,
        id="top-by",
        clearable=False,
        searchable=False,
    )
    prevalence = ui.number(
        "min-prevalence", round(plan.min_prevalence * 100, 9) or None, "0", "any"
    )
    return [
        ui.field("Keep samples with", keep),
        ui.pair(ui.field("Leave out", exclude), ui.field("Collapse to rank", rank)),
        ui.pair(
            ui.field("Minimum depth", ui.number("min-depth", plan.min_depth or None, "0", "any")),
            ui.field("Minimum prevalence (%)", prevalence),
        ),
        ui.pair(
            ui.field("Features to keep", ui.number("top", plan.top, "All")),
            ui.field("Chosen as", ranking),
        ),
        ui.field(
            "Scale samples to depth",
            ui.number("depth", plan.depth, "Leave as they are"),
            "Gives every sample equal weight, and turns proportions into counts.",
        ),
    ]


def _levels(table: CountTable) -> dict[str, Any]:
    metadata = table.metadata
    if metadata is None:
        return {}
    columns = [name for name in usable_columns(metadata) if metadata[name].nunique() <= _MAX_LEVELS]
    return {name: labels(metadata[name]).cat.categories for name in columns}


def _keep_options(levels: dict[str, Any]) -> list[Any]:
    return [
        {"label": f"{column}: {value}", "value": column + _OF + value}
        for column, values in levels.items()
        for value in values
    ]


def _fold(title: str, parts: list[ui.Node], is_open: bool) -> ui.Node:
    return html.Details([html.Summary(title), html.Div(parts)], className="fold", open=is_open)
