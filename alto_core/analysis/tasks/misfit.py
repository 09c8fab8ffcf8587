"""Every sample's misfit under one model."""

from typing import Any

import pandas as pd

from ...insight.misfit import misfit, typical_misfit, worst_fitted
from ...models.model import TopicModel
from ...models.parallel import Checkpoint, carry_on
from ...tables.table import CountTable
from ..analysis import Analysis
from ..task import Arrays, TaskKind, register

# Up to this many non-zero cells, it is quick enough to run inside a click.
_INSTANT_CELLS = 500_000


def ranking(analysis: Analysis, model: str) -> pd.DataFrame:
    """`worst_fitted` under the named model."""
    table = analysis.table
    if table.counts.nnz <= _INSTANT_CELLS:
        return analysis.cached(_rank_now, table, analysis.model(model))
    task = KIND.task(analysis.model_params(model), "Sample fit")
    return analysis.from_results(_rank, [task], table)


def _rank_now(table: CountTable, model: TopicModel) -> pd.DataFrame:
    return _rank([_score(table, model, carry_on)], table)


def _rank(results: list[Arrays], table: CountTable) -> pd.DataFrame:
    return worst_fitted(table, results[0]["scores"], results[0]["typical"])


def _score(table: CountTable, model: TopicModel, checkpoint: Checkpoint) -> Arrays:
    scores = misfit(table, model, checkpoint)
    return {"scores": scores, "typical": typical_misfit(table, scores)}


def compute(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    return _score(analysis.table, analysis.model(params["model"]), checkpoint)


KIND = register(TaskKind("misfit", compute, open_to_visitors=lambda _params: True))
