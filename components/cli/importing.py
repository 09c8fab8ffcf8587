"""`alto import`."""

from pathlib import Path
from typing import Any

import click

from alto_core.options import Step

from .columns import describe_roles
from .options import FILE, alto_out, gene_sets, input_files, plan_options
from .output import check_file
from .saved import save, with_result_options
from .tables import describe, read


class _ManyModels(click.Command):
    """--models takes every word up to the next option, so that a shell pattern can follow it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            follows = spread[-2:-1] == ["--models"] and not word.startswith("-")
            spread += ["--models", word] if follows else [word]
        return super().parse_args(ctx, spread)


@click.command("import", cls=_ManyModels)
@input_files
@click.option(
    "--models",
    required=True,
    multiple=True,
    type=FILE,
    metavar="PATH...",
    help="A gamma and a beta table for each model, or their folder or archive.",
)
@alto_out
@plan_options(*(step for step in Step if step is not Step.FIT))
@gene_sets
def import_(models: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Align models that were fitted elsewhere to the table in FILES, and save the analysis."""
    from dataclasses import replace

    from alto_core.analysis.file_names import short_paths
    from alto_core.analysis.imports import import_models

    check_file(out, ".alto")
    table, plan = read(options)
    plan = replace(plan, model_files=tuple(short_paths(models)))
    analysis, found = import_models(table, models, plan)
    analysis = with_result_options(analysis, options)
    describe("Matched", analysis.table, analysis.table.notes)
    describe_roles(analysis)
    for one in found:
        changes = f" ({one.changes})" if one.changes else ""
        click.echo(f"{one.model.name}: {' and '.join(one.files)}{changes}")
    save(analysis, out)
    click.echo(f"Saved {out}. Drop it on the dashboard (alto serve) to browse it.")
