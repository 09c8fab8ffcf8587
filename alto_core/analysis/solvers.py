"""Which solver fitted which of an analysis's models, in words."""

from collections.abc import Iterable

from ..models.version import EARLIER_SOLVERS
from ..tables.wording import joined
from .analysis import Analysis
from .plan import k_range


def ks_by_solver(analysis: Analysis) -> dict[int, tuple[int, ...]]:
    """The Ks of the plan that each solver fitted or will fit, the earliest solver first."""
    solvers = analysis.solvers
    return _grouped(
        (solvers[task.label], task.params["k"]) for task in analysis.model_tasks if solvers
    )


def fitted_earlier(analysis: Analysis, *, outside_plan: bool = False) -> str:
    """Such as "Alto 0.1.0 fitted K = 1–12", or "" if today's solver fitted every model.

    `outside_plan` counts in the stored models that a wider range would bring back.
    """
    groups = _grouped(analysis.earlier_fits.values()) if outside_plan else ks_by_solver(analysis)
    parts = [
        f"{EARLIER_SOLVERS[solver]} fitted K = {k_range(ks)}"
        for solver, ks in groups.items()
        if solver in EARLIER_SOLVERS
    ]
    return joined(parts) if parts else ""


def _grouped(fits: Iterable[tuple[int, int]]) -> dict[int, tuple[int, ...]]:
    groups: dict[int, tuple[int, ...]] = {}
    for solver, k in sorted(fits):
        groups[solver] = (*groups.get(solver, ()), k)
    return groups
