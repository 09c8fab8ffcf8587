"""One K of one refit."""

from typing import Any

from ...models.heldout import scored_ks
from ...models.parallel import Checkpoint
from ...models.refits import Refitter
from ..analysis import Analysis
from ..units import Arrays, Unit


def units(analysis: Analysis, refit: int, grouping: dict[str, str]) -> list[Unit]:
    """`grouping` is the analysis's, as it was when the work was asked for."""
    return [
        Unit("refit", {"k": k, "refit": refit, **grouping}, f"K{k}, refit {refit + 1}")
        for k in scored_ks(analysis.plan.ks)
    ]


def refitter(analysis: Analysis, subject: str) -> Refitter:
    return analysis.remember(
        ("refitter", subject), lambda: Refitter(analysis.table, analysis.plan.fit, subject)
    )


def compute(analysis: Analysis, params: dict[str, Any], checkpoint: Checkpoint) -> Arrays:
    fitter = refitter(analysis, params.get("subject", ""))
    return fitter.fit(params["k"], params["refit"], checkpoint)
