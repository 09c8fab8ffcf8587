"""An analysis of models that a Python user holds in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..alignment.matching import match_models, wrong_table
from ..errors import InputError
from ..models.ensemble import Fitter, draws, model_name
from ..models.held import fitted_part
from ..models.model import TopicModel
from ..models.settings import MAX_K
from ..models.version import SOLVER_VERSION
from ..tables.preparation import unfiltered
from ..tables.prepare import as_fitted
from ..tables.table import CountTable
from .analysis import Analysis
from .imports import imported_analysis
from .plan import Plan


def analysis_from_models(table: CountTable, models: Iterable[TopicModel], name: str) -> Analysis:
    """The analysis of `models`, which describe `table`. Nothing is fitted again.

    Where one call of `fit_models` could have made them all, the plan records that call, so the
    range can be widened and the fit replayed. Any other models are recorded as imported.
    """
    models = match_models(models)
    table = as_fitted(table, models[0].recipe)
    ordered = sorted(_in_table_order(table, models), key=lambda m: (m.n_fitted, m.name))
    _check_fitted_to(table, ordered)
    ks, settings = tuple(model.n_fitted for model in ordered), ordered[0].settings
    if ks[-1] > MAX_K:
        raise InputError(f"Model {ordered[-1].name!r} has more than {MAX_K} topics. Leave it out.")
    plan = Plan(name, preparation=unfiltered(table.is_text))
    if not all(
        model.fitted_to and model.settings == settings and model.name == model_name(*draw)
        for model, draw in zip(ordered, draws(ks), strict=True)
    ):
        return imported_analysis(table, table, tuple(ordered), plan)
    analysis = Analysis.create(table, replace(plan, fit=settings, ks=ks))
    # An analysis leaves out the empty samples and features, which took no part in the fit.
    for task, model in zip(analysis.model_tasks, map(fitted_part, ordered), strict=True):
        analysis.results[task.name] = {
            "gamma": model.gamma[table.depths > 0],
            "beta": model.beta[:, table.totals > 0],
            "solver": np.array(SOLVER_VERSION),
        }
        if model.batches is not None:
            kept = np.unique(model.batches.codes[table.depths > 0])
            analysis.results[task.name]["factors"] = model.batches.factors[kept][
                :, table.totals > 0
            ]
    return analysis


def _in_table_order(table: CountTable, models: Sequence[TopicModel]) -> list[TopicModel]:
    """The models, with the table's sample and feature IDs in the table's order."""
    n, v = table.counts.shape
    if (len(models[0].gamma), models[0].beta.shape[1]) != (n, v):
        raise wrong_table(models[0], (n, v))
    axes = TopicModel(
        "table", np.ones((n, 1)), np.full((1, v), 1 / v), table.samples, table.features
    )
    _, *matched = match_models([axes, *models])
    return [replace(model, samples=table.samples, features=table.features) for model in matched]


def _check_fitted_to(table: CountTable, models: list[TopicModel]) -> None:
    used = {model.settings for model in models if model.fitted_to}
    expected = {settings: Fitter(table, settings, check=False).fingerprint for settings in used}
    for model in models:
        if model.fitted_to and model.fitted_to != expected[model.settings]:
            raise InputError(
                f"Model {model.name!r} was fitted to other counts, or by another release of Alto. "
                "Pass the very table that fit_models was given, or fit the models again."
            )
