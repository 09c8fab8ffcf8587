"""The set-up screen's settings: from a Plan to form fields, and back."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update
from dash.exceptions import PreventUpdate

from alto_core.analysis.plan import MAX_NAME, Plan, k_range
from alto_core.errors import InputError
from alto_core.insight.features import find_names
from alto_core.insight.metadata import is_batch, usable_columns
from alto_core.insight.signatures import has_signatures
from alto_core.models.settings import DEFAULT_MAX_K, MAX_K, FitSettings
from alto_core.storage.drafts import draft_plan
from alto_core.storage.record import Record
from alto_core.storage.store import Store
from alto_core.tables.column_types import labels
from alto_core.tables.preparation import RANKINGS, Preparation
from alto_core.tables.retype import written
from alto_core.tables.selections import with_selections
from alto_core.tables.table import CountTable

from .. import ui
from ..server import access
from . import setup_columns, setup_model

PREPARATION = (
    *("keep", "exclude", "shares-of", "rank"),
    *("min-depth", "min-prevalence", "top", "top-by", "depth"),
    *("stop-words", "min-documents", "max-prevalence"),
)
_BASICS = ("name", "k-min", "k-max", "k-gaps", "weights")
ALL = (*_BASICS, *PREPARATION, *setup_model.FIELDS, setup_columns.FIELD)
# The fields that are saved as they are typed, each with the property that holds its value. The two
# "default-" Stores record what Alto filled in, to tell that from a user's choice.
KEPT = dict.fromkeys(ALL, "value") | {"default-k": "data", "default-model": "data"}
_OPEN_RANGE = "If you leave this range as it is, Alto extends it when the data support more topics."
_SHARES = {"whole": "The whole sample", "rest": "What is left"}
_SUGGESTIONS = 40
_MAX_LEVELS = 200
# Separates a column's name from its value in the "keep" menu. Neither contains this character.
_SEPARATOR = "\x1f"


def layout(record: Record) -> list[ui.Node]:
    """The form for a draft, with whatever had been typed into it."""
    whole, typed = _form(record), record.draft.typed
    for id in KEPT.keys() & typed.keys():
        setattr(whole[id], KEPT[id], typed[id])
    # A Dropdown drops any value that is not among its options. Callbacks supply the full options
    # later, so start with the chosen values.
    whole["keep"].options = _keep_options(_kept_values(whole["keep"].value))
    for id in ("exclude", "hold"):
        whole[id].options = whole[id].value or []
    whole["weights"].options = setup_model.weight_options(whole["weights"].value)
    whole["shares-choice"].hidden = not whole["exclude"].value
    for id in ("rank", "batch"):
        whole[id].options = [whole[id].value] if whole[id].value else []
    whole["filters"].open |= any(id in typed for id in PREPARATION)
    whole["model-settings"].open |= bool(typed.keys() & ({*setup_model.FIELDS} - {"model", "hold"}))
    return whole.children


def saved_values(record: Record) -> dict[str, Any]:
    return _untouched_values(record) | record.draft.typed


def changed_values(record: Record, values: dict[str, Any]) -> dict[str, Any]:
    """Those of the form's values that differ from the draft's plan."""

    def plain(value: Any) -> Any:
        with suppress(TypeError, ValueError):
            return float(value)
        return value or None

    untouched = _untouched_values(record)
    changed = {id: value for id, value in values.items() if plain(value) != plain(untouched[id])}
    if changed.get("name") == draft_plan(record).name:
        del changed["name"]
    return {id: value for id, value in changed.items() if id in ALL or not record.has_run}


def _untouched_values(record: Record) -> dict[str, Any]:
    whole = _form(record)
    return {id: getattr(whole[id], part, None) for id, part in KEPT.items()}


def _form(record: Record) -> ui.Node:
    plan = draft_plan(record)
    if plan.imported or not record.has_run:
        # Nobody chose these settings: they are the defaults of the Alto that stored them.
        plan = replace(plan, fit=FitSettings())
    return html.Div(_parts(plan))


def _parts(plan: Plan) -> list[ui.Node]:
    gaps = _gaps(plan)
    skip = {"skip": f"Leave out K = {k_range(gaps)}, as before"} if gaps else {}
    low, high = (plan.ks[0], plan.ks[-1]) if plan.ks else (1, DEFAULT_MAX_K)
    name = dcc.Input(id="name", value="", placeholder=plan.name, maxLength=MAX_NAME)
    return [
        html.H2("What to fit"),
        ui.pair(ui.field("Name", name), setup_model.choice(plan.fit)),
        ui.pair(
            ui.field("Smallest K", ui.number("k-min", low)),
            ui.field("Largest K", ui.number("k-max", high)),
        ),
        html.Div(dcc.Checklist(skip, list(skip), id="k-gaps"), hidden=not gaps),
        html.Small(_OPEN_RANGE) if plan.open_range or not plan.ks else None,
        html.Div(_word_filters(plan.preparation), id="word-filters", hidden=True),
        setup_model.held(plan.fit),
        setup_model.weights(plan.method),
        setup_columns.layout(plan),
        _collapsible(
            "filters",
            "Filter and prepare",
            _filters(plan.preparation),
            plan.preparation != Preparation(),
        ),
        _collapsible(
            "model-settings",
            "Model settings",
            setup_model.settings(plan.fit),
            plan.fit != FitSettings(plan.fit.model, hold=plan.fit.hold),
        ),
        html.Div(
            [
                html.Div(id="totals", role="status"),
                html.Div(id="run-note"),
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
    setup_columns.register(app, partial(draft_table, store))

    @app.callback(
        Output("model", "value"),
        Output("default-model", "data"),
        Input("source", "data"),
        State("model", "value"),
        State("default-model", "data"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def default_model(source: str, model: str, default: str | None, handle: str) -> tuple[Any, Any]:
        """Default to NMF for a mutation catalogue, unless the user has chosen a model."""
        table = draft_table(store, handle, source)
        usual = "nmf" if table and has_signatures(table) else FitSettings.model
        return (usual, usual) if model == default != usual else (no_update, no_update)

    @app.callback(
        Output(setup_columns.FIELD, "value"),
        Output("default-columns", "data"),
        Input("source", "data"),
        State(setup_columns.FIELD, "value"),
        State("default-columns", "data"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def default_columns(_source: str, value: str, default: str, handle: str) -> tuple[Any, Any]:
        """Update the column choices when the draft's table changes, unless the user edited them."""
        usual = setup_columns.field_value(draft_plan(access.record(store, handle, write=True)))
        return (usual, usual) if value == default != usual else (no_update, no_update)

    @app.callback(
        Output("rank", "options"),
        Output("keep", "options"),
        Output("batch", "options"),
        Output("word-filters", "hidden"),
        Input("source", "data"),
        State("keep", "value"),
        State("handle", "data"),
        prevent_initial_call=True,
    )
    def offer(source: str, chosen: list[str] | None, handle: str) -> Any:
        if (table := table_to_filter(store, handle, source)) is None:
            raise PreventUpdate
        levels = _levels(table, _kept_values(chosen))
        return (
            list(table.ranks),
            _keep_options(levels),
            sorted(levels, key=lambda n: not is_batch(n)),
            not table.is_text,
        )

    def suggest(typed: str | None, source: str, chosen: list[str] | None, handle: str) -> list[str]:
        table = draft_table(store, handle, source)
        found = find_names(table, typed or "", _SUGGESTIONS) if table else []
        return list(dict.fromkeys([*(chosen or []), *found]))

    for menu in ("exclude", "hold"):
        app.callback(
            Output(menu, "options"),
            Input(menu, "search_value"),
            Input("source", "data"),
            State(menu, "value"),
            State("handle", "data"),
            prevent_initial_call=True,
        )(suggest)
    app.clientside_callback(
        "names => !names?.length", Output("shares-choice", "hidden"), Input("exclude", "value")
    )


def draft_table(store: Store, handle: str, source: str | None) -> CountTable | None:
    """The table `source`, or None if the draft has since changed to another table."""
    is_current = access.record(store, handle, write=True).draft.source == source
    return store.table(source) if source and is_current else None


def table_to_filter(store: Store, handle: str, source: str | None) -> CountTable | None:
    """The `draft_table`, with a column for each of the analysis's selections."""
    table = draft_table(store, handle, source)
    return table and with_selections(table, store.record(handle).plan.selections)


def fields(dependency: Any, ids: Iterable[str]) -> dict[str, Any]:
    return {id: dependency(id, KEPT[id]) for id in ids}


def preparation(values: dict[str, Any]) -> Preparation:
    fewest = _number(values["min-documents"], "Fewest documents")
    percent = _number(values["max-prevalence"], "Most documents")
    return Preparation(
        stop_words=values["stop-words"],
        min_documents=1 if fewest is None else fewest,
        max_prevalence=1.0 if percent is None else percent / 100,
        keep=_kept_values(values["keep"]),
        exclude=values["exclude"] or (),
        shares_of=values["shares-of"],
        rank=values["rank"],
        min_depth=_number(values["min-depth"], "Minimum sample total") or 0,
        min_prevalence=(_number(values["min-prevalence"], "Minimum prevalence") or 0) / 100,
        top=_number(values["top"], "Features to keep"),
        top_by=values["top-by"],
        depth=_number(values["depth"], "Scale samples to a total"),
    )


def plan(record: Record, values: dict[str, Any]) -> Plan:
    """The Plan that Run would use for a form with these values."""
    old, low, high = draft_plan(record), values["k-min"], values["k-max"]
    if not (isinstance(low, int) and isinstance(high, int) and 1 <= low <= high):
        raise InputError("Give the K range as two whole numbers from 1 up, the smallest first.")
    # Cut a huge range short. One K over the limit is enough for the plan to be rejected later.
    span = range(low, high + 1)[: MAX_K + 1]
    gaps = _gaps(old) if values["k-gaps"] else ()
    # If the old plan has several models at one K, keep that many.
    ks = tuple(k for k in span if k not in gaps for _ in range(old.ks.count(k) or 1))
    if not ks:
        raise InputError("Every K of this range is left out. Untick “Leave out K”.")
    starts = _number(values["starts"], "Starts for each K")
    return replace(
        setup_columns.with_choices(old, values[setup_columns.FIELD]),
        name=(values["name"] or "").strip()[:MAX_NAME] or old.name,
        ks=ks,
        open_range=old.open_range if ks == old.ks else (low, high) == (1, values["default-k"]),
        extended_from=old.extended_from if ks == old.ks else None,
        method=values["weights"],
        preparation=preparation(values),
        fit=setup_model.fit_settings(values | {"starts": starts}),
    )


def _gaps(plan: Plan) -> tuple[int, ...]:
    return tuple(k for k in range(plan.ks[0], plan.ks[-1]) if k not in plan.ks) if plan.ks else ()


def _number(typed: Any, label: str) -> Any:
    """What an optional field holds, as an int if it is whole, or None if it is empty."""
    if typed is None or not str(typed).strip():
        return None
    with suppress(ValueError):
        if math.isfinite(value := float(typed)):
            return int(value) if value.is_integer() else value
    raise InputError(f"“{label}” takes a number with no commas or units, not “{typed}”.")


def _kept_values(choices: list[str] | None) -> dict[str, tuple[str, ...]]:
    keep: dict[str, tuple[str, ...]] = {}
    for column, _, value in (choice.partition(_SEPARATOR) for choice in choices or ()):
        keep[column] = (*keep.get(column, ()), value)
    return keep


def _filters(plan: Preparation) -> list[ui.Node]:
    kept = [option["value"] for option in _keep_options(plan.keep)]
    keep = dcc.Dropdown([], kept, id="keep", multi=True, placeholder="All samples")
    exclude = dcc.Dropdown([], list(plan.exclude), id="exclude", multi=True, placeholder="Nothing")
    rank = dcc.Dropdown([], plan.rank, id="rank", placeholder="Do not collapse", searchable=False)
    ranking = dcc.Dropdown(
        {r: f"Most {r}" for r in RANKINGS},
        plan.top_by,
        id="top-by",
        clearable=False,
        searchable=False,
    )
    shares = dcc.Dropdown(
        _SHARES, plan.shares_of, id="shares-of", clearable=False, searchable=False
    )
    note = "For contaminants, such as chloroplasts, choose “What is left”."
    percent = round(plan.min_prevalence * 100, 9)
    prevalence = ui.optional_number("min-prevalence", percent or None, "0")
    return [
        ui.field("Keep samples with", keep),
        ui.pair(ui.field("Leave out", exclude), ui.field("Collapse to rank", rank)),
        html.Div(ui.field("Topics' shares are of", shares, note), id="shares-choice"),
        ui.pair(
            ui.field(
                "Minimum sample total", ui.optional_number("min-depth", plan.min_depth or None, "0")
            ),
            ui.field("Minimum prevalence (%)", prevalence),
        ),
        ui.pair(
            ui.field("Features to keep", ui.optional_number("top", plan.top, "All")),
            ui.field("Chosen as", ranking),
        ),
        ui.field(
            "Scale samples to a total",
            ui.optional_number("depth", plan.depth, "Leave as they are"),
            "Gives every sample equal weight, and turns proportions into counts.",
        ),
    ]


def _word_filters(plan: Preparation) -> ui.Node:
    lists = {"english": "Leave out English ones", "none": "Keep them"}
    menu = dcc.Dropdown(lists, plan.stop_words, id="stop-words", clearable=False, searchable=False)
    percent = round(plan.max_prevalence * 100, 9)
    fewest = ui.optional_number("min-documents", plan.min_documents, "1")
    most = ui.optional_number("max-prevalence", None if percent == 100 else percent, "100")
    note = (
        "A word is fitted only if it occurs within these limits. For a language other than "
        "English, lower the percentage to leave out its commonest words."
    )
    limits = ui.pair(
        ui.field("Fewest documents", fewest),
        ui.field("Most documents (%)", most),
    )
    parts = [ui.field("Stop words", menu), limits, html.Small(note)]
    return html.Div(parts, className="stack")


def _levels(table: CountTable, kept: dict[str, tuple[str, ...]]) -> dict[str, Any]:
    """Each metadata column's values for the "keep" menu.

    Values that are already in `kept` stay on offer, even if they use the file's spelling rather
    than the parsed one.
    """
    metadata = table.metadata
    if metadata is None:
        return {}
    columns = [name for name in usable_columns(metadata) if metadata[name].nunique() <= _MAX_LEVELS]
    levels = {name: list(labels(metadata[name]).cat.categories) for name in columns}
    for name in kept.keys() & set(metadata):
        known = {*labels(metadata[name]).cat.categories, *written(table, name).cat.categories}
        chosen = [value for value in kept[name] if value in known]
        levels[name] = list(dict.fromkeys([*levels.get(name, ()), *chosen]))
    return levels


def _keep_options(levels: dict[str, Any]) -> list[Any]:
    return [
        {"label": f"{column}: {value}", "value": column + _SEPARATOR + value}
        for column, values in levels.items()
        for value in values
    ]


def _collapsible(id: str, title: str, parts: list[ui.Node], is_open: bool) -> ui.Node:
    body = [html.Summary(title), html.Div(parts)]
    return html.Details(body, id=id, className="fold", open=is_open)
