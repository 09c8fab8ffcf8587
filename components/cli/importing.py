"""`alto import`."""

from pathlib import Path
from typing import Any

import click

from .columns import describe_roles
from .tables import (
    FILE,
    checked_ending,
    column_options,
    describe,
    preparing_options,
    read,
    reading_options,
    saving_options,
)


class _ManyModels(click.Command):
    """--models takes every word up to the next option, so that a shell pattern can follow it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            follows = spread[-2:-1] == ["--models"] and not word.startswith("-")
            spread += ["--models", word] if follows else [word]
        return super().parse_args(ctx, spread)


@click.command("import", cls=_ManyModels)
@reading_options
@column_options
@preparing_options
@click.option(
    "--models",
    required=True,
    multiple=True,
    type=FILE,
    metavar="PATH...",
    help="A gamma and a beta table for each model, or their folder or archive.",
)
@saving_options
def import_(
    models: tuple[Path, ...], out: Path, name: str | None, method: str, **options: Any
) -> None:
    """Align models that were fitted elsewhere to the table in FILES, and save the analysis."""
    from dataclasses import replace

    from alto_core.analysis.archive import save_analysis
    from alto_core.analysis.file_names import short_paths
    from alto_core.analysis.imports import import_models

    checked_ending(out, ".alto")
    table, plan = read(options)
    names = tuple(short_paths(models))
    plan = replace(plan, name=name or plan.name, method=method, model_files=names)
    analysis, found = import_models(table, models, plan)
    describe("Matched", analysis.table, analysis.table.notes)
    describe_roles(analysis)
    for one in found:
        changes = f" ({one.changes})" if one.changes else ""
        click.echo(f"{one.model.name}: {' and '.join(one.files)}{changes}")
    save_analysis(analysis, out)
    click.echo(f"Saved {out}. Drop it on the dashboard (alto serve) to browse it.")
