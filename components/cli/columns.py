"""Apply the options about metadata columns, and print what was used."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from alto_core.analysis.plan import Plan
from alto_core.errors import InputError
from alto_core.options import Step

from .options import applied

if TYPE_CHECKING:
    from alto_core.analysis.analysis import Analysis
    from alto_core.tables.table import CountTable


def column_names(table: "CountTable") -> list[str]:
    return [] if table.metadata is None else list(table.metadata)


def with_column_options(table: "CountTable", plan: Plan, options: dict[str, Any]) -> Plan:
    """The plan, with the typed choices about columns in place of any that it had."""
    from alto_core.analysis.columns import check_columns, fitting_choices
    from alto_core.tables.wording import listed, quoted

    names = column_names(table)
    plan, typed = (
        fitting_choices(table, plan),
        applied(Plan(), options, Step.COLUMNS, columns=names),
    )
    for name, ids in typed.selections.items():
        if not name.strip():
            raise InputError("Give each selection a name, as in --selection Outliers=S1,S7.")
        if unknown := sorted(set(ids).difference(table.samples)):
            raise InputError(f"The table has no sample {listed(unknown)}, of {quoted(name)}.")
    # A new type or order for a column replaces both of those that a .alto file had for it.
    retyped = {*typed.types, *typed.orders}
    plan = replace(
        plan,
        types={name: kind for name, kind in plan.types.items() if name not in retyped},
        orders={name: levels for name, levels in plan.orders.items() if name not in retyped},
    )
    plan = applied(plan, options, Step.COLUMNS, columns=names)
    check_columns(table, plan)
    return plan


def describe_columns(table: "CountTable") -> None:
    from alto_core.tables.column_types import summary, type_of

    for name, column in () if table.metadata is None else table.metadata.items():
        click.echo(f"  {name}: {type_of(column)} ({summary(column)})")


def describe_roles(analysis: "Analysis") -> None:
    """Print the subject and time columns, whether they are guesses, and any question.

    The statistical tests and the choice of K depend on the subject column.
    """
    if (metadata := analysis.table.metadata) is None:
        click.echo("Subject: none, as there is no metadata, so samples count as independent")
        return
    subject, time, plan = analysis.subject, analysis.time, analysis.plan
    words = "none, so samples count as independent"
    if subject:
        words = f"{subject}, with {metadata[subject].nunique():,} subjects"
    guess = " (a guess: set it with --{})"
    click.echo(f"Subject: {words}{guess.format('subject') if plan.subject is None else ''}")
    if time:
        click.echo(f"Time: {time}{guess.format('time') if plan.time is None else ''}")
    if (question := plan.question).column or question.conditions:
        click.echo(f"Question: {question.column or 'a guessed column'}{question.conditions}")
