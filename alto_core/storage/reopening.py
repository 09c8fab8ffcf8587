"""Put an analysis from Python in the store, or find the one that the same call put there before."""

from dataclasses import replace

import numpy as np

from ..analysis.analysis import Analysis
from ..analysis.columns import FIELDS
from ..analysis.plan import Plan
from . import runs
from .record import Draft, Record
from .store import Store

# The fields of a plan that a user sets on the analysis screen, with no new fit.
_CHOSEN_WHILE_BROWSING = (
    "name",
    "method",
    "topic_names",
    "topic_colors",
    "attached",
    "selections",
    "tour",
    *FIELDS,
)


def find_or_add(store: Store, owner: str, analysis: Analysis) -> Record:
    """The owner's record of `analysis`, with whatever it lacks queued.

    Running a notebook's cell again thus leads back to the same analysis and its topic names.
    A record that was since given other filters, settings or Ks is left alone.
    """
    source = store.put_table(analysis.source or analysis.table)
    for record in store.records(owner):
        if record.source == source and record.shelf and _is_same(store, record, analysis):
            runs.resume(store, record)
            return record
    record = store.create(owner, draft=Draft(base=source, source=source))
    try:
        if analysis.results:
            return runs.adopt(store, record, analysis)
        return runs.run(store, record, source, analysis.plan)
    except BaseException:
        store.delete(record.id)
        raise


def _is_same(store: Store, record: Record, analysis: Analysis) -> bool:
    stored, wanted, blank = _unextended(record.plan), _unextended(analysis.plan), Plan()
    # What was chosen in the dashboard is kept, unless the caller's analysis has its own choice.
    open_choices = {
        name: getattr(stored, name)
        for name in _CHOSEN_WHILE_BROWSING
        if getattr(wanted, name) == getattr(blank, name)
    }
    if replace(wanted, **open_choices) != stored:
        return False
    opened = store.open(record)
    if not analysis.results:
        return not opened.earlier_fits
    return all(
        task.name in opened.results
        and np.array_equal(opened.results[task.name][part], analysis.results[task.name][part])
        for task in analysis.model_tasks
        for part in ("gamma", "beta")
    )


def _unextended(plan: Plan) -> Plan:
    """The plan with the K range that it had before Alto extended it."""
    ks = tuple(k for k in plan.ks if k <= (plan.extended_from or k))
    return replace(plan, ks=ks, extended_from=None)
