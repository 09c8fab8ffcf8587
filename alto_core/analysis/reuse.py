"""Decide whether an analysis that is run again can keep its models."""

from dataclasses import replace

from ..models.batches import Batches
from ..tables.holding import held_groups
from ..tables.table import CountTable
from .analysis import Analysis
from .files import counts_digest, digest


def same_counts(one: CountTable, other: CountTable) -> bool:
    return one is other or (
        one.samples.equals(other.samples)
        and one.features.equals(other.features)
        and counts_digest(one) == counts_digest(other)
    )


def keeps_models(before: Analysis, after: Analysis) -> bool:
    """Whether the same counts are fitted under the same settings, whatever the Ks."""
    return (
        not before.plan.imported
        and same_counts(before.table, after.table)
        and fit_key(before) == fit_key(after)
    )


def fit_key(analysis: Analysis) -> object:
    """All that the results depend on, besides the counts and the solver.

    Another taxonomy can give a held name other features, so those are part of it. So is each
    sample's batch, which other metadata can change.
    """
    fit = analysis.plan.fit
    held = {"groups": digest(held_groups(analysis.table, fit.hold))} if fit.hold else {}
    batches = {"batches": digest(Batches.of(analysis.table, fit.batch).codes)} if fit.batch else {}
    return fit.cache_key | held | batches


def carry_over(before: Analysis, after: Analysis) -> Analysis:
    """Return `after` with those results, topic names and attached tables of `before` that apply."""
    if not keeps_models(before, after):
        return after
    kept = {
        name: getattr(before.plan, name) for name in ("topic_names", "topic_colors", "attached")
    }
    plan, results = replace(after.plan, **kept), dict(before.results)
    return Analysis(after.table, plan, after.source, results, attached=before.attached)
