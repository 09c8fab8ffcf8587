"""What each refit says of the analysis's topics and of K: a few bytes, quick to read in a click."""

from typing import Any

from ...errors import InputError
from ...insight.stability import Stability, examine, gather
from ...models.parallel import Checkpoint
from ...models.refits import REFITS
from ...models.version import FIRST_SOLVER
from ..analysis import Analysis
from ..task import Arrays, Task
from . import refit


def tasks(analysis: Analysis) -> list[Task]:
    plan = analysis.plan
    if plan.imported:
        raise InputError("These models were fitted elsewhere, so Alto cannot refit them.")
    refit.refitter(analysis, analysis.subject)  # Refuses a table that is too small to halve.
    # Alto 0.1.0's check of its own models stands while it is complete.
    earlier = _tasks(analysis, regularization=plan.regularization)
    if set(analysis.solvers.values()) == {FIRST_SOLVER} and _exist(analysis, earlier):
        return earlier
    return _tasks(analysis, solvers=analysis.solvers)


def _tasks(analysis: Analysis, **params: Any) -> list[Task]:
    shared = {"ks": analysis.plan.ks, "grouping": analysis.grouping, **params}
    return [Task("stability", {"refit": r, **shared}, f"Refit {r + 1}") for r in range(REFITS)]


def _exist(analysis: Analysis, wanted: list[Task]) -> bool:
    return all(task.name in analysis.results for task in wanted)


def is_ready(analysis: Analysis) -> bool:
    return _exist(analysis, tasks(analysis))


def stability(analysis: Analysis) -> Stability:
    wanted = tasks(analysis)

    def make() -> Stability:
        if not is_ready(analysis):
            fits = [u for r in range(REFITS) for u in refit.tasks(analysis, r, analysis.grouping)]
            # Work is taken from the end, so the fits come before what reads them.
            analysis.need([*wanted, *fits])
        return gather(analysis.models, analysis.need(wanted), analysis.subject)

    return analysis.remember(wanted[0].name, make)


def compute(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    fits = {}
    for task in refit.tasks(analysis, params["refit"], params["grouping"]):
        if task.name not in analysis.results:
            analysis.compute(task, checkpoint)
        fits[task.params["k"]] = analysis.results[task.name]
    return examine(analysis.models, fits)
