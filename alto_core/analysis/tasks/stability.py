"""Summarise each refit: which of the analysis's topics recur in it, and the K that it suggests.

A summary is only a few bytes, so it is quick to read while answering a click.
"""

from typing import Any

from ...errors import InputError
from ...insight.stability import Stability, examine, gather
from ...models.gains import largest_supported_k
from ...models.model import TopicModel
from ...models.parallel import Checkpoint
from ...models.refits import REFITS
from ...models.version import FIRST_SOLVER
from ..analysis import Analysis
from ..task import Arrays, Task, TaskKind, register
from . import refit


def tasks(analysis: Analysis) -> list[Task]:
    plan = analysis.plan
    if plan.imported:
        raise InputError("These models were fitted elsewhere, so Alto cannot refit them.")
    # This call raises an error if the table is too small to split in half.
    refit.refitter(analysis, analysis.subject)
    # If Alto 0.1.0 checked its own models, use those results as long as none is missing.
    earlier = _tasks(analysis, regularization=plan.regularization)
    if set(analysis.solvers.values()) == {FIRST_SOLVER} and _exist(analysis, earlier):
        return earlier
    return _tasks(analysis, solvers=analysis.solvers)


def _tasks(analysis: Analysis, **params: Any) -> list[Task]:
    shared = {"ks": analysis.plan.ks, "grouping": analysis.grouping, **params}
    return [KIND.task({"refit": r, **shared}, f"Refit {r + 1}") for r in range(REFITS)]


def _exist(analysis: Analysis, wanted: list[Task]) -> bool:
    return all(task.name in analysis.results for task in wanted)


def is_ready(analysis: Analysis) -> bool:
    return _exist(analysis, tasks(analysis))


def stability(analysis: Analysis) -> Stability:
    wanted = tasks(analysis)
    if not _exist(analysis, wanted):
        fits = [task for r in range(REFITS) for task in refit.tasks(analysis, r, analysis.grouping)]
        # Workers take a job's last task first, so the fits come before the tasks that read them.
        analysis.need([*wanted, *fits])
    return analysis.from_results(_gather, wanted, analysis.models, analysis.subject)


def _gather(results: list[Arrays], models: tuple[TopicModel, ...], subject: str) -> Stability:
    return gather(models, results, subject)


def compute(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    fits = {}
    for task in refit.tasks(analysis, params["refit"], params["grouping"]):
        if task.name not in analysis.results:
            analysis.compute(task, checkpoint)
        fits[task.params["k"]] = analysis.results[task.name]
    return examine(analysis.models, fits, largest_supported_k(analysis.remainder))


# It has the lowest priority, because it is slow and starts without the user asking for it.
KIND = register(TaskKind("stability", compute, priority=-1))
