"""The held-out scores of every K, and the K that they suggest.

The scores are one task, which serves any K range. For imported models, they come from Alto's own
fits of the same table, as in `suggest_k`.
"""

from typing import Any

from ...alignment.choice import Choice, choose
from ...models.crossvalidation import cross_validate
from ...models.heldout import HeldOut, summarize
from ...models.parallel import Checkpoint
from ...models.version import SOLVER_VERSION, solver_params
from ...tables.table import CountTable
from ..analysis import Analysis
from ..task import Arrays, Task, TaskKind, register


def task(analysis: Analysis) -> Task:
    params = {**analysis.grouping, **solver_params(SOLVER_VERSION)}
    return KIND.task(params, "Held-out scores")


def held_out(analysis: Analysis) -> HeldOut | None:
    return analysis.from_results(_summary, [task(analysis)], analysis.remainder)


def _summary(results: list[Arrays], table: CountTable) -> HeldOut | None:
    return summarize(table, results[0])


def choice(analysis: Analysis) -> Choice:
    return choose(analysis.alignment, held_out(analysis))


def choice_if_ready(analysis: Analysis) -> Choice | None:
    return choice(analysis) if task(analysis).name in analysis.results else None


def compute(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    subject = params.get("subject", "")
    settings = analysis.plan.fit.without_hold
    return cross_validate(analysis.remainder, settings, subject, checkpoint=checkpoint)


KIND = register(TaskKind("crossvalidation", compute, priority=1, may_extend_range=True))
