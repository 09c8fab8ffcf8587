"""Every sample's misfit under one model."""

from typing import Any

import pandas as pd

from ...insight.misfit import misfit, typical_misfit, worst_fitted
from ...models.parallel import Checkpoint, carry_on
from ..analysis import Analysis
from ..task import Arrays, Task

# Up to this many non-zero cells, it is quick enough to run inside a click.
_INSTANT_CELLS = 500_000


def ranking(analysis: Analysis, model: str) -> pd.DataFrame:
    """`worst_fitted` under the named model."""
    task = Task("misfit", analysis.model_params(model), "Sample fit")

    def make() -> Arrays:
        if analysis.table.counts.nnz <= _INSTANT_CELLS:
            return compute(analysis, task.params, carry_on)
        return analysis.need([task])[0]

    def rank(arrays: Arrays) -> pd.DataFrame:
        return worst_fitted(analysis.table, arrays["scores"], arrays["typical"])

    return analysis.remember(task.name, lambda: rank(make()))


def compute(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    scores = misfit(analysis.table, analysis.model(params["model"]), checkpoint)
    return {"scores": scores, "typical": typical_misfit(analysis.table, scores)}
