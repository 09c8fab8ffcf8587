"""The options that describe metadata columns, and what the commands print about them."""

import csv
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from alto_core.errors import InputError

if TYPE_CHECKING:
    from alto_core.analysis.analysis import Analysis
    from alto_core.analysis.plan import Plan
    from alto_core.tables.table import CountTable

OPTIONS = (
    click.option(
        "--subject",
        metavar="COLUMN",
        help='Says whose sample it is. "" means that samples are independent.  [default: a guess]',
    ),
    click.option(
        "--time", metavar="COLUMN", help="Says when each sample was taken.  [default: a guess]"
    ),
    click.option(
        "--type",
        "types",
        multiple=True,
        metavar="COLUMN=TYPE",
        help="number, date, category, ordered or identifier. For dates that can be read in two "
        "ways, date-dmy, date-mdy or date-ymd.",
    ),
    click.option(
        "--order",
        "orders",
        multiple=True,
        metavar="COLUMN=A,B,C",
        help="The order of a category's levels. Put double quotes around a level with a comma.",
    ),
)


def split_pair(flag: str, pair: str, table: "CountTable") -> tuple[str, str]:
    """The two sides of COLUMN=VALUE, either of which may hold another "="."""
    if "=" not in pair:
        raise InputError(f"{flag} takes COLUMN=VALUE, not {pair!r}.")
    names = [] if table.metadata is None else list(table.metadata)
    fitting = [name for name in names if pair.startswith(f"{name}=")]
    column = max(fitting, key=len, default=pair.partition("=")[0])
    return column, pair[len(column) + 1 :]


def with_column_options(table: "CountTable", plan: "Plan", options: dict[str, Any]) -> "Plan":
    """The plan, with the choices that were typed in place of any that it had."""
    from alto_core.analysis.columns import check_columns, fitting_choices

    types = dict(split_pair("--type", pair, table) for pair in options["types"])
    pairs = (split_pair("--order", pair, table) for pair in options["orders"])
    orders = {name: tuple(next(csv.reader([row], skipinitialspace=True))) for name, row in pairs}
    said = {name: options[name] for name in ("subject", "time") if options[name] is not None}
    plan = fitting_choices(table, plan)
    # A new type or order for a column replaces both of those that a .alto file had for it.
    untouched = {*plan.types, *plan.orders} - {*types, *orders}
    types |= {name: kind for name, kind in plan.types.items() if name in untouched}
    orders |= {name: levels for name, levels in plan.orders.items() if name in untouched}
    plan = replace(plan, types=types, orders=orders, **said)
    check_columns(table, plan)
    return plan


def describe_columns(table: "CountTable") -> None:
    from alto_core.tables.column_types import summary, type_of

    for name, column in () if table.metadata is None else table.metadata.items():
        click.echo(f"  {name}: {type_of(column)} ({summary(column)})")


def describe_roles(analysis: "Analysis") -> None:
    """Every test depends on the subject column, so a guess is always said to be one."""
    if (metadata := analysis.table.metadata) is None:
        return
    subject, time, plan = analysis.subject, analysis.time, analysis.plan
    words = "none, so samples count as independent"
    if subject:
        words = f"{subject}, with {metadata[subject].nunique():,} subjects"
    guess = " (a guess: set it with --{})"
    click.echo(f"Subject: {words}{guess.format('subject') if plan.subject is None else ''}")
    if time:
        click.echo(f"Time: {time}{guess.format('time') if plan.time is None else ''}")
