"""The task that fits one K of one refit, for the stability check."""

from typing import Any

from ...models.parallel import Checkpoint
from ...models.refits import Refitter, refitted_ks
from ...models.version import SOLVER_VERSION, solver_params
from ..analysis import Analysis
from ..task import Arrays, Task, TaskKind, register


def tasks(analysis: Analysis, refit: int, grouping: dict[str, str]) -> list[Task]:
    """Return one refit's tasks. `grouping` is `Analysis.grouping` when the work was requested."""
    shared = {"refit": refit, **grouping, **solver_params(SOLVER_VERSION)}
    return [
        KIND.task({"k": k, **shared}, f"K{k}, refit {refit + 1}")
        for k in refitted_ks(analysis.plan.ks)
    ]


def refitter(analysis: Analysis, subject: str) -> Refitter:
    return analysis.cached(Refitter, analysis.table, analysis.plan.fit, subject)


def compute(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    fitter = refitter(analysis, params.get("subject", ""))
    return fitter.fit(params["k"], params["refit"], checkpoint)


KIND = register(TaskKind("refit", compute))
