"""An analysis of models that were fitted elsewhere."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..alignment.matching import match_models, rows_in_use
from ..errors import InputError
from ..models.imported.read import Files, Imported, recognize
from ..models.model import TopicModel
from ..models.settings import MAX_K, FitSettings
from ..tables.preparation import Preparation, unfiltered
from ..tables.prepare import keep_features, keep_samples, prepare
from ..tables.selections import check_names, with_selections
from ..tables.table import CountTable
from .analysis import Analysis
from .columns import fitting_choices, with_columns
from .plan import Plan


def import_models(
    source: CountTable, files: Files, plan: Plan, *, read: Callable[..., Any] = operator.call
) -> tuple[Analysis, list[Imported]]:
    """The analysis of the models in `files`, and how each was read.

    Its table is `source` after the plan's preparation, without what the models do not describe.
    `read` makes the call that parses the files, as `Store.read_uploads` does.
    """
    # Even the default preparation drops empty features, which the models may well list.
    nothing = unfiltered(source.is_text)
    plan = replace(plan, preparation=nothing) if plan.preparation == Preparation() else plan
    check_names(source, plan.selections)
    table = with_selections(source, plan.selections)
    table = table if plan.preparation == nothing else prepare(table, plan.preparation)
    found = read(recognize, files, table)
    models = match_models(one.model for one in found)
    if models[-1].n_topics > MAX_K:
        raise InputError(f"{found[-1].files[0]} has more than {MAX_K} topics. Leave it out.")
    titles = {f"{f.model.name}/{k}": title for f in found for k, title in f.titles.items()}
    return imported_analysis(source, table, models, replace(plan, topic_names=titles)), found


def imported_analysis(
    source: CountTable, table: CountTable, models: tuple[TopicModel, ...], plan: Plan
) -> Analysis:
    """`models` rise in K, and list their samples and features in the order of `table`."""
    samples, features = pd.Index(models[0].samples), pd.Index(models[0].features)
    table = keep_samples(table, table.samples.isin(samples), "that the models lack")
    table = keep_features(table, table.features.isin(features), "that the models lack")
    used: np.ndarray = rows_in_use(models) & (table.depths > 0)
    table = keep_samples(table, used, "with no counts or no membership")
    plan = replace(
        plan,
        fit=FitSettings(),
        ks=tuple(model.n_topics for model in models),
        imported=tuple(model.name for model in models),
        topic_colors={},
        example="",
        tour=(),
        attached={},
    )
    analysis = Analysis(with_columns(table, plan), fitting_choices(source, plan), source)
    for task, model in zip(analysis.model_tasks, models, strict=True):
        analysis.results[task.name] = {"gamma": model.gamma[used], "beta": model.beta}
    return analysis
