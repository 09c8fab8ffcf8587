"""What the commands share: the options that name a table, and its reading."""

from dataclasses import asdict, replace
from functools import reduce
from pathlib import Path
from typing import Any

import click

from alto_core.alignment.settings import METHODS
from alto_core.errors import InputError

from . import columns

FILE = click.Path(exists=True, path_type=Path)


def _options(*options: Any) -> Any:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


reading_options = _options(
    click.argument("files", nargs=-1, required=True, type=FILE),
    click.option("--metadata", type=FILE, help="Sample metadata, if it is not among FILES."),
    click.option("--taxonomy", type=FILE, help="Feature taxonomy, if it is not among FILES."),
    click.option(
        "--samples-in", type=click.Choice(["rows", "columns"]), help="Say where the samples are."
    ),
    click.option("--part", help="The sheet, layer, R object, mothur label or rank to read."),
    *(
        click.option(flag, multiple=True, metavar="NAME", help=f"A row or column {words}")
        for flag, words in (
            ("--as-metadata", "to take as metadata. NAME may be a position: row:7 or column:3."),
            ("--as-features", "to take as counts."),
            ("--ignore", "to leave out."),
        )
    ),
    click.option(
        "--header", type=int, metavar="ROW", help="The row that names the columns; 0 for none."
    ),
    click.option(
        "--role",
        "roles",
        multiple=True,
        metavar="NAME=ROLE",
        help="What a file holds: counts, metadata, taxonomy or ignored.",
    ),
)
column_options = _options(*columns.OPTIONS)
saving_options = _options(
    click.option(
        "--out",
        required=True,
        type=click.Path(dir_okay=False, path_type=Path),
        help="The .alto file to write.",
    ),
    click.option("--name", help="What to call the analysis."),
    click.option(
        "--method", type=click.Choice(METHODS), default=METHODS[0], help="How topics are linked."
    ),
)
preparing_options = _options(
    click.option(
        "--keep", multiple=True, metavar="COLUMN=VALUE", help="Keep only samples with these values."
    ),
    click.option("--exclude", multiple=True, metavar="NAME", help="Leave out a feature or taxon."),
    click.option("--rank", help="Collapse features to this taxonomic rank."),
    click.option("--min-depth", type=float, help="Leave out samples with a smaller total."),
    click.option(
        "--min-prevalence",
        type=float,
        help="Leave out features in a smaller share of samples (0-1).",
    ),
    click.option(
        "--top", type=int, metavar="N", help="Keep the N most abundant or variable features."
    ),
    click.option(
        "--top-by", type=click.Choice(["abundant", "variable"]), help="[default: abundant]"
    ),
    click.option("--depth", type=int, help="Scale every sample to this total."),
)


def checked_ending(out: Path, ending: str) -> Path:
    """A slip of the hand must not overwrite a table."""
    if out.suffix.lower() != ending:
        raise InputError(f"--out must end in {ending}, which {out.name} does not.")
    out.parent.mkdir(parents=True, exist_ok=True)
    return out


def read(options: dict[str, Any], saved: Any = None) -> tuple[Any, Any]:
    """The table that the options name, and the plan for reading and preparing it.

    `saved` is the analysis in the first file, if the caller has opened it already.
    """
    from alto_core.analysis.archive import open_analysis
    from alto_core.analysis.plan import Plan, ReadOptions, table_name
    from alto_core.readers.joins.add_file import with_companion
    from alto_core.tables.preparation import Preparation

    roles = {}
    for name, equals, role in (pair.rpartition("=") for pair in options["roles"]):
        if not equals:
            raise InputError(f"--role takes NAME=ROLE, not {role!r}.")
        roles[name] = role
    reading = taken(ReadOptions, options | {"roles": roles})
    if (first := options["files"][0]).suffix.lower() == ".alto":
        saved = saved or open_analysis(first)
        if reading != ReadOptions():
            raise InputError(f"{first.name} has been read already, so it takes no reading options.")
        companions = filter(None, [*options["files"][1:], options["metadata"], options["taxonomy"]])
        table = reduce(with_companion, companions, saved.source or saved.table)
        plan = replace(saved.plan, topic_names={}, topic_colors={}, attached={})
    else:
        table, files, reading = _read_files(options, reading)
        plan = Plan(table_name(table) or Plan.name, files, reading)
    keep: dict[str, list[str]] = {}
    for column, value in (columns.split_pair("--keep", pair, table) for pair in options["keep"]):
        keep.setdefault(column, []).append(value)
    plan = replace(plan, preparation=taken(Preparation, options | {"keep": keep}))
    return table, columns.with_column_options(table, plan, options)


def _read_files(options: dict[str, Any], reading: Any) -> tuple[Any, tuple[str, ...], Any]:
    """The table, a distinct name for each file, and the reading options with each given role."""
    from alto_core.analysis.file_names import named_apart, short_paths
    from alto_core.readers.read import read_counts

    given = {options[role]: role for role in ("metadata", "taxonomy") if options[role]}
    paths = list(dict.fromkeys([*options["files"], *given]))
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
    # A file that is also among FILES, such as a workbook, holds more than its one role.
    told = {files[paths.index(p)]: role for p, role in given.items() if p not in options["files"]}
    return table, files, replace(reading, roles=reading.roles | told)


def taken(settings: Any, options: dict[str, Any]) -> Any:
    """A settings class, made of the options that are named like its fields and were given."""
    names = settings.__dataclass_fields__
    return settings(**{name: options[name] for name in names if options.get(name) is not None})


def describe(verb: str, table: Any, notes: tuple[str, ...]) -> None:
    click.echo(f"{verb} {table.size}, total {table.depths.sum():,.12g}")
    for note in notes:
        click.echo(f"  {note}")
