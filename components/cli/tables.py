"""Read the table that a command's arguments name."""

from dataclasses import asdict, replace
from functools import reduce
from typing import TYPE_CHECKING, Any

import click

from alto_core.analysis.plan import Plan, ReadOptions, table_name
from alto_core.errors import InputError
from alto_core.options import Step

from .columns import column_names, with_column_options
from .options import applied, given, with_defaults
from .saved import open_if_saved

if TYPE_CHECKING:
    from alto_core.analysis.analysis import Analysis
    from alto_core.tables.table import CountTable


def read(
    options: dict[str, Any], saved: "Analysis | None" = None, *, keep_saved: bool = False
) -> tuple["CountTable", Plan]:
    """The table, and a plan with the options for reading, preparation and columns.

    The first file may be a .alto file; `saved` is its analysis, if the caller has opened it. With
    `keep_saved` the plan starts from all of that file's choices. Otherwise it keeps only the title,
    and how the table and its columns were read.
    """
    from alto_core.readers.joins.add_file import with_companion

    first = options["files"][0]
    if saved := saved or open_if_saved(first):
        if given(options, Step.READING):
            raise InputError(f"{first.name} has been read already, so it takes no reading options.")
        companions = filter(None, [*options["files"][1:], options["metadata"], options["taxonomy"]])
        table = reduce(with_companion, companions, saved.source or saved.table)
        # These three belong to the saved models. `carry_over` restores them if the models are kept.
        plan = replace(saved.plan, topic_names={}, topic_colors={}, attached={})
        if not keep_saved:
            plan = replace(
                with_defaults(plan, Step.PREPARATION, Step.FIT, Step.RESULTS), name=plan.name
            )
    else:
        table, files, reading = _read_files(options, applied(Plan(), options, Step.READING).reading)
        plan = Plan(table_name(table) or Plan.name, files, reading)
    plan = with_column_options(table, plan, options)
    names = [*column_names(table), *plan.selections]
    return table, applied(plan, options, Step.PREPARATION, columns=names)


def _read_files(
    options: dict[str, Any], reading: ReadOptions
) -> tuple["CountTable", tuple[str, ...], ReadOptions]:
    """The table, a distinct name for each file, and the reading options with each given role."""
    from alto_core.analysis.file_names import named_apart, short_paths
    from alto_core.readers.read import read_counts

    companions = {options[role]: role for role in ("metadata", "taxonomy") if options[role]}
    paths = list(dict.fromkeys([*options["files"], *companions]))
    files = tuple(short_paths(paths))
    with named_apart(paths) as named:
        read_as = dict(zip(paths, named, strict=True))
        names = {file: path.name for file, path in zip(files, named, strict=True)}
        roles = {names.get(name, name): role for name, role in reading.roles.items()}
        table = read_counts(
            [read_as[path] for path in options["files"]],
            read_as.get(options["metadata"]),
            read_as.get(options["taxonomy"]),
            **asdict(replace(reading, roles=roles)),
        )
    # Record the roles of --metadata and --taxonomy for the replay. A file that is also among FILES,
    # such as a workbook, holds other things too, and so is given no single role.
    told = {
        files[paths.index(p)]: role for p, role in companions.items() if p not in options["files"]
    }
    return table, files, replace(reading, roles=reading.roles | told)


def describe(verb: str, table: "CountTable", notes: tuple[str, ...]) -> None:
    click.echo(f"{verb} {table.size}, total {table.depths.sum():,.12g}")
    for note in notes:
        click.echo(f"  {note}")
