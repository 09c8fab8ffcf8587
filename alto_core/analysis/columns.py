"""A plan's choices about metadata columns, applied to its table."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..insight.subject import subject_or_likely
from ..options import Step, options_of
from ..tables.column_types import type_of
from ..tables.metadata.parsing import unparsed_cells
from ..tables.retype import check_column, set_types, undecided_dates, written
from ..tables.selections import check_names, with_selections, without_selections
from ..tables.table import CountTable
from ..tables.wording import quoted
from .plan import Plan

# What the column editor and Set-up choose. Selections are made on the analysis screen.
FIELDS = tuple(one.name for one in options_of(Plan, Step.COLUMNS) if one.name != "selections")


def choices(plan: Plan) -> dict[str, Any]:
    """The plan's choices about columns, as keywords for another plan."""
    return {name: getattr(plan, name) for name in FIELDS}


def check_columns(table: CountTable, plan: Plan) -> None:
    """Raise InputError for a choice that does not fit the table."""
    check_names(table, plan.selections)
    for name in filter(None, (plan.subject, plan.time)):
        check_column(table, name)
    typed = set_types(table, plan.types, orders=plan.orders)
    if not plan.time or typed.metadata is None:
        return
    if plan.time == plan.subject:
        raise InputError(f"{quoted(plan.time)} cannot be both the subject and the time.")
    if type_of(typed.metadata[plan.time]) == "identifier":
        raise undecided_dates(typed).get(plan.time) or InputError(
            f"{quoted(plan.time)} is an identifier, so it cannot be the time. Change its type."
        )


def fitting_choices(table: CountTable, plan: Plan) -> Plan:
    """The plan without its choices about columns or levels that this table does not have.

    New metadata can remove a column, and a filter can remove a level.
    """
    names = [] if table.metadata is None else list(table.metadata)
    types, orders = {}, {}
    for name in (name for name in names if name in plan.types or name in plan.orders):
        kind = plan.types.get(name, "ordered")
        with suppress(InputError):
            column = set_types(_only(table, name), {name: kind}).metadata[name]  # type: ignore[index]
            types[name] = kind
            if name in plan.orders and column.dtype == "category":
                orders[name] = tuple(v for v in plan.orders[name] if v in column.cat.categories)
    subject, time = (said if said in ("", *names) else None for said in (plan.subject, plan.time))
    selections = {n: ids for n, ids in plan.selections.items() if table.samples.isin(ids).any()}
    by = plan.visits_by if plan.visits_by in ("", *names, *selections) else None
    plan = replace(plan, subject=subject, time=time, visits_by=by, selections=selections)
    return replace(plan, types=types, orders=orders)


def with_columns(table: CountTable, plan: Plan) -> CountTable:
    """The table with the plan's column types and orders, and a column for each selection."""
    own = without_selections(table, plan.selections)
    return with_selections(_with_types(own, fitting_choices(own, plan)), plan.selections)


def _with_types(table: CountTable, plan: Plan) -> CountTable:
    table = set_types(table, plan.types, orders=plan.orders)
    name, metadata = subject_or_likely(table.metadata, plan.subject), table.metadata
    # A subject column such as 101, 102, 103b would be read as numbers, and 103b would be lost.
    if name and metadata is not None and unparsed_cells(written(table, name), metadata[name]):
        return set_types(table, {name: "identifier"})
    return table


def _only(table: CountTable, name: str) -> CountTable:
    assert table.metadata is not None
    return replace(table, metadata=table.metadata[[name]])
