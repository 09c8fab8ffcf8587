"""The set-up screen's choice of model and weights, with the settings that the model uses."""

import json
from typing import Any

from dash import Dash, Input, Output, dcc, html, no_update

from alto_core.models.ensemble import NotCounts
from alto_core.models.model_types import MODEL_TYPES
from alto_core.models.scale import NOMINAL_DEPTH
from alto_core.models.settings import UNUSED, FitSettings

from .. import ui

FIELDS = ("model", "loss", "gamma-prior", "beta-prior", "starts", "seed", "hold", "batch")
_MODELS = {kind.model: kind.label for kind in MODEL_TYPES}
_LOSSES = {kind.loss: kind.loss_label for kind in MODEL_TYPES}
_METHODS = {
    "product": ("Product", "Links topics that occur together"),
    "transport": ("Transport", "Links topics of similar composition, as R alto does"),
    "exact": ("Exact transport", "Transport without smoothing: fewer, sharper links"),
}


def choice(fit: FitSettings) -> ui.Node:
    return ui.field("Model", _menu("model", _MODELS, fit.model))


def held(fit: FitSettings) -> ui.Node:
    menu = dcc.Dropdown([], list(fit.hold), id="hold", multi=True, placeholder="Nothing")
    note = "What you hold keeps its observed share, and K topics are fitted to the rest."
    return ui.field("Hold as their own topics", menu, note)


def weights(method: str) -> ui.Node:
    return html.Fieldset([html.Legend("Weight method"), dcc.RadioItems([], method, id="weights")])


def weight_options(chosen: str) -> list[Any]:
    """The two usual methods. The exact one, from the flow's Options, joins them while it is on."""
    return [
        {"label": html.Span([html.Strong(title), html.Small(note)]), "value": method}
        for method, (title, note) in _METHODS.items()
        if method != "exact" or chosen == "exact"
    ]


def settings(fit: FitSettings) -> list[ui.Node]:
    priors = ui.pair(
        ui.field("Membership prior", ui.number("gamma-prior", fit.gamma_prior, step="any")),
        ui.field("Topic prior", ui.number("beta-prior", fit.beta_prior, step="any")),
    )
    note = "Poisson suits counts and proportions. Squared error follows the largest values."
    loss = ui.field("Loss", _menu("loss", _LOSSES, fit.loss), note)
    batch = dcc.Dropdown([], fit.batch or None, id="batch", placeholder="None")
    about_batch = (
        "Removes what each run or plate does to every feature, so topics do not follow it."
    )
    return [
        ui.field("Fit around the batches in", batch, about_batch),
        html.Div(priors, id="lda-settings", hidden="gamma_prior" in UNUSED[fit.model]),
        html.Div(loss, id="nmf-settings", hidden="loss" in UNUSED[fit.model]),
        ui.pair(
            ui.field("Starts for each K", ui.optional_number("starts", fit.starts, "As needed")),
            ui.field("Seed", ui.number("seed", fit.seed, step="any")),
        ),
        ui.action_store("way-out"),
    ]


def fit_settings(values: dict[str, Any]) -> FitSettings:
    values = values | {"hold": values["hold"] or (), "batch": values["batch"] or ""}
    return FitSettings(**{id.replace("-", "_"): values[id] for id in FIELDS})


def fractions_notice(kind: str) -> ui.Node:
    """The notice that LDA cannot fit fractions, with a button for each remedy."""
    ways = [
        ui.action("Use NMF", "way-out", "nmf"),
        ui.action(f"Scale samples to {NOMINAL_DEPTH:,}", "way-out", "depth"),
    ]
    return ui.notice([NotCounts.fact, html.Div(ways, className="buttons")], kind)


def register(app: Dash) -> None:
    app.clientside_callback(
        f"model => ['gamma_prior', 'loss'].map(id => ({json.dumps(UNUSED)})[model].includes(id))",
        Output("lda-settings", "hidden"),
        Output("nmf-settings", "hidden"),
        Input("model", "value"),
    )

    @app.callback(
        Output("model", "value", allow_duplicate=True),
        Output("depth", "value"),
        Input("way-out", "data"),
        prevent_initial_call=True,
    )
    def apply_remedy(action: dict[str, Any]) -> tuple[Any, Any]:
        scales = action["payload"] == "depth"
        return (no_update, NOMINAL_DEPTH) if scales else (action["payload"], no_update)


def _menu(id: str, options: dict[str, str], value: str) -> ui.Node:
    return dcc.Dropdown(options, value, id=id, clearable=False, searchable=False)
