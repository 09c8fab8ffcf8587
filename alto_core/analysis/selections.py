"""Sets of samples: under ids short enough for a URL, or under a name in the plan."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from ..errors import InputError
from ..tables.selections import SELECTED
from ..tables.wording import quoted
from .analysis import Analysis
from .files import digest
from .plan import Plan
from .question import Question

MAX_NAME, MAX_SELECTIONS = 60, 30


def keep_samples(analysis: Analysis, rows: Iterable[int], *, lasting: bool = True) -> str:
    """Store a set of rows of the table, and return its id: "" for the empty set.

    Sets that are not `lasting` share 256 places, so visitors cannot fill the disk with them.
    """
    chosen = np.intersect1d(np.fromiter(rows, np.int64), np.arange(len(analysis.table.samples)))
    if not len(chosen):
        return ""
    id = digest(chosen)[:16]
    analysis.results[f"samples-{id if lasting else id[:2]}"] = {"rows": chosen}
    return id


def recall_samples(analysis: Analysis, id: str) -> np.ndarray | None:
    if not re.fullmatch("[0-9a-f]{16}", id):
        return None
    if lasting := analysis.results.get(f"samples-{id}"):
        return lasting["rows"]
    latest = analysis.results.get(f"samples-{id[:2]}")
    return latest["rows"] if latest and digest(latest["rows"])[:16] == id else None


def is_kept(analysis: Analysis, id: str) -> bool:
    """Whether `id` names a lasting set."""
    return bool(re.fullmatch("[0-9a-f]{16}", id)) and f"samples-{id}" in analysis.results


def with_selection(analysis: Analysis, name: str, rows: np.ndarray) -> Plan:
    """The plan, with these rows of the table as a new metadata column."""
    plan, samples = analysis.plan, analysis.table.samples
    if not 0 < len(name) <= MAX_NAME:
        raise InputError(f"Give the column a name of up to {MAX_NAME} characters.")
    if name.casefold() in _taken(analysis):
        raise InputError(f"There is a column called {quoted(name)} already. Choose another name.")
    if len(rows) == len(samples):
        raise InputError("Every sample is selected. Select only some of them.")
    if len(plan.selections) >= MAX_SELECTIONS:
        raise InputError(f"An analysis keeps up to {MAX_SELECTIONS} selections. Remove one first.")
    return replace(plan, selections=plan.selections | {name: tuple(samples[rows])})


def free_name(analysis: Analysis) -> str:
    names, taken = (f"Selection {n}" for n in count(1)), _taken(analysis)
    return next(name for name in names if name.casefold() not in taken)


def without_selection(plan: Plan, name: str) -> Plan:
    """The plan without a selection, and without the choices that name its column."""
    if name in (*plan.preparation.keep, plan.fit.batch):
        raise InputError(f"The fit depends on {quoted(name)}. Change that in Set-up first.")
    old = plan.question
    question = Question(
        "" if old.column == name else old.column,
        tuple(column for column in old.adjust if column != name),
        {column: values for column, values in old.where.items() if column != name},
    )
    return replace(
        plan,
        selections={other: ids for other, ids in plan.selections.items() if other != name},
        question=question,
        visits_by=None if plan.visits_by == name else plan.visits_by,
    )


def filtered_to(analysis: Analysis, rows: np.ndarray) -> Plan:
    """The plan, with a filter that keeps only these rows of the table."""
    plan, ids = analysis.plan, tuple(analysis.table.samples[rows])
    name = next((name for name, kept in plan.selections.items() if kept == ids), "")
    if not name or len(rows) == len(analysis.table.samples):
        plan = with_selection(analysis, name := free_name(analysis), rows)
    keep = plan.preparation.keep | {name: (SELECTED,)}
    return replace(plan, preparation=replace(plan.preparation, keep=keep))


def _taken(analysis: Analysis) -> set[str]:
    """The names that a new column cannot have. Exported tables head the IDs with "sample"."""
    metadata = analysis.table.metadata
    names = ["sample", *analysis.plan.selections, *([] if metadata is None else metadata)]
    return {name.casefold() for name in names}
