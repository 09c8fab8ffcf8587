"""Fit a selection of an analysis's samples, as a new analysis."""

from dataclasses import replace

import numpy as np

from ..analysis.plan import MAX_NAME
from ..analysis.selections import filtered_to
from ..errors import InputError
from ..models.ensemble import largest_k
from ..tables.holding import remainder
from ..tables.prepare import prepare
from ..tables.selections import with_selections
from . import runs
from .record import Record
from .store import Store


def refit_on(store: Store, record: Record, rows: np.ndarray) -> Record:
    """Queue a new analysis of these rows of the table, with the same filters and settings.

    Its range of K ends earlier if so few samples cannot have as many topics.
    """
    if record.plan.imported:
        raise InputError("These models were fitted elsewhere, so Alto cannot fit them again.")
    source, plan = str(record.source), filtered_to(store.open(record), rows)
    table = prepare(with_selections(store.table(source), plan.selections), plan.preparation)
    most = min(largest_k(remainder(table, plan.fit.hold)), plan.extended_from or max(plan.ks))
    ending = f" ({len(rows):,} selected)"
    plan = replace(
        plan,
        name=plan.name[: MAX_NAME - len(ending)] + ending,
        ks=tuple(k for k in plan.ks if k <= most) or plan.ks,
        topic_names={},
        topic_colors={},
        tour=(),
        example="",
    )
    copy = runs.copy_record(
        store, record, draft=record.inputs, origin=record.id, attached=record.attached
    )
    try:
        return runs.run(store, copy, source, plan)
    except BaseException:
        store.delete(copy.id)
        raise
