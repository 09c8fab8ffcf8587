"""One fitted model."""

from typing import Any

import numpy as np

from ...models.ensemble import Fitter
from ...models.parallel import Checkpoint
from ...models.version import SOLVER_VERSION
from ..analysis import Analysis
from ..task import Arrays


def compute(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    fitter = analysis.remember("fitter", lambda: Fitter(analysis.table, analysis.plan.fit))
    model = fitter.fit(params["k"], params["restart"], checkpoint)
    return {"gamma": model.gamma, "beta": model.beta, "solver": np.array(SOLVER_VERSION)}
