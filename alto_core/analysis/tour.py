"""A guided tour: views of an analysis that its owner kept, each with a sentence.

A sentence is about one model's topics and the columns on show. So each step records a hash of
those, its `basis`, and is stale while the analysis gives another.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

import msgspec
import pandas as pd

from ..errors import InputError
from ..models.settings import FitSettings
from ..tables.table import CountTable
from .analysis import Analysis
from .files import counts_digest, digest
from .plan import Plan, TourStep
from .reuse import fit_key
from .selections import is_kept
from .task import Arrays, Pending
from .tasks import markers

MAX_STEPS, MAX_WORDS = 30, 300
# Marks a metadata column among the values that a field of a view can have.
COLUMN = "column:"


def sentence(typed: str) -> str:
    if not (words := " ".join(typed.split())):
        raise InputError("Write a sentence on what to see in this view.")
    if len(words) > MAX_WORDS:
        raise InputError(f"Shorten the sentence to {MAX_WORDS} characters.")
    return words


def with_step(plan: Plan, step: TourStep) -> Plan:
    if len(plan.tour) >= MAX_STEPS:
        raise InputError(f"A tour has at most {MAX_STEPS} steps. Delete one first.")
    return replace(plan, tour=(*plan.tour, step))


def stamped(analysis: Analysis, steps: Iterable[TourStep]) -> tuple[TourStep, ...]:
    """The steps, marked as describing this analysis. Its models need not be fitted yet."""
    return tuple(replace(step, basis=_basis(analysis, step.view)) for step in steps)


def is_current(analysis: Analysis, step: TourStep) -> bool:
    """Whether a step still shows the topics, columns and samples that its sentence is about."""
    if (samples := step.view.get("samples")) and not is_kept(analysis, samples):
        return False
    return bool(step.basis) and step.basis == _basis(analysis, step.view)


def current_steps(analysis: Analysis) -> tuple[TourStep, ...]:
    return tuple(step for step in analysis.plan.tour if is_current(analysis, step))


def adjusted_for(view: Mapping[str, str]) -> list[str]:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(view.get("adjust", ""), type=list[str])
    return []


def among(view: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(view.get("among", ""), type=dict[str, tuple[str, ...]])
    return {}


def _basis(analysis: Analysis, view: Mapping[str, str]) -> str:
    """A hash of what a view shows, or "" if the analysis lacks its model."""
    table, name = analysis.table, view.get("model", "")
    if not (tasks := [task for task in analysis.model_tasks if task.label == name]):
        return ""
    if analysis.plan.imported:
        try:
            model: object = analysis.from_results(_arrays_digest, tasks)
        except Pending:
            return ""
    else:
        model = analysis.solvers[name], analysis.cached(_fit_digest, table, analysis.plan.fit)
    columns = [value.removeprefix(COLUMN) for value in view.values() if value.startswith(COLUMN)]
    columns += [view.get("group_by", ""), *adjusted_for(view), *among(view)]
    groups = [analysis.cached(_column_digest, table.metadata, it) for it in sorted(columns) if it]
    compared = {
        role: analysis.cached(counts_digest, other)
        for role, other in analysis.attached.items()
        if view.get("tab") == "compare" and role != markers.ROLE
    }
    return digest(model, groups, compared)


def _fit_digest(table: CountTable, fit: FitSettings) -> str:
    return digest(counts_digest(table), fit_key(Analysis(table, Plan(fit=fit))))


def _arrays_digest(results: list[Arrays]) -> str:
    return digest(results[0]["gamma"], results[0]["beta"])


def _column_digest(metadata: pd.DataFrame | None, name: str) -> str:
    """A hash of how a column groups the samples, or "" if there is no such column."""
    if metadata is None or name not in metadata:
        return ""
    return digest(pd.factorize(metadata[name])[0].astype("int64"))
