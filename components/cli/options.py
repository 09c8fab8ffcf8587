"""The commands' options, generated from the declarations on the plan's fields."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import click

from alto_core.analysis.plan import Plan
from alto_core.options import Option, Step, options_of, with_values

from .output import out_option

FILE = click.Path(exists=True, path_type=Path)
Decorator = Callable[[Any], Any]


def _stacked(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


input_files = _stacked(
    click.argument("files", nargs=-1, required=True, type=FILE),
    click.option("--metadata", type=FILE, help="Sample metadata, if it is not among FILES."),
    click.option("--taxonomy", type=FILE, help="Feature taxonomy, if it is not among FILES."),
)
gene_sets = click.option(
    "--gene-sets",
    type=FILE,
    multiple=True,
    help="A GMT file, whose sets are tested for enrichment in each topic's markers.",
)
alto_out = out_option("The .alto file to write.", dir_okay=False)


def plan_options(*steps: Step, show_defaults: bool = True) -> Decorator:
    """Give a command the options of these steps. Read what was typed with `given` or `applied`."""
    declared = [one for step in steps for one in options_of(Plan, step)]
    return _stacked(*(_click_option(one, show_defaults) for one in declared))


def _click_option(one: Option, show_default: bool) -> Decorator:
    default = one.default_help or ("" if one.default in (None, (), {}) else str(one.default))
    help = f"{one.help}  [default: {default}]" if default and show_default else one.help
    # Click gets no default, so that an option that was left out can take a saved file's value.
    if one.syntax.kind is bool:
        return click.option(f"{one.flag}/{one.negation}", one.name, default=None, help=help)
    return click.option(
        one.flag,
        one.name,
        type=click.Choice(one.values) if one.values else one.syntax.kind,
        multiple=one.syntax.repeats,
        metavar=one.metavar,
        help=help,
    )


def given(options: dict[str, Any], *steps: Step) -> list[Option]:
    """The options of these steps that the user typed."""
    return [one for one in options_of(Plan, *steps) if options.get(one.name) not in (None, ())]


def applied(
    plan: Plan, options: dict[str, Any], *steps: Step, columns: Collection[str] = ()
) -> Plan:
    """The plan, with what the user typed for these steps. `columns` are the metadata's."""
    values = {}
    for one in given(options, *steps):
        value = one.parse(options[one.name], columns)
        values[one.path] = one.updated(one.value_in(plan), value)
    return with_values(plan, values)


def with_defaults(plan: Plan, *steps: Step) -> Plan:
    """The plan, with every option of these steps put back to its default."""
    return with_values(plan, {one.path: one.default for one in options_of(Plan, *steps)})
