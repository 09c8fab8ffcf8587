"""Extend a K range that the user did not set, until it passes the Ks that the data support."""

from dataclasses import replace

from ..alignment.choice import supported_ks
from ..models.ensemble import largest_k
from ..models.gains import MAX_SUGGESTED_K
from .analysis import Analysis
from .memory import needed
from .plan import Plan
from .tasks import crossvalidation


def may_extend(analysis: Analysis) -> bool:
    return analysis.plan.open_range and not (analysis.plan.imported or analysis.earlier_fits)


def extended(analysis: Analysis, memory_limit: float) -> Analysis | None:
    """Return the analysis with its range extended to one K past the supported ones.

    Returns None if the range should stay as it is. The new analysis shares the results of
    `analysis`, and its new models are not fitted yet. This needs the held-out scores. The range
    stops earlier if the table is too small, or the memory too limited, for more topics.
    """
    if not (may_extend(analysis) and (span := supported_ks(crossvalidation.held_out(analysis)))):
        return None
    plan, table = analysis.plan, analysis.table
    top = max(plan.ks)
    for end in range(
        min(span[-1] + 1, MAX_SUGGESTED_K + 1, largest_k(analysis.remainder)), top, -1
    ):
        ks = (*plan.ks, *range(top + 1, end + 1))
        wider = Analysis(
            table,
            replace(plan, ks=ks, extended_from=plan.extended_from or top),
            analysis.source,
            analysis.results,
            analysis.deferred,
            analysis.attached,
        )
        if needed(wider) <= memory_limit:
            return wider
    return None


def extension_note(plan: Plan) -> str:
    """Return a note that tells the user that the range was extended, or "" if it was not."""
    if not plan.extended_from:
        return ""
    return (
        f"Alto raised the largest K from {plan.extended_from} to {max(plan.ks)}, "
        "to show the Ks that the data support."
    )
