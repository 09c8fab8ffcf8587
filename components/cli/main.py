"""The `alto` command. Heavy imports wait until a command runs, so that `--help` is instant."""

import io
import sys
from pathlib import Path
from typing import Any

import click

from alto_core.errors import InputError
from alto_core.options import Step

from .columns import describe_columns, describe_roles
from .decompose import decompose
from .fitting import fit
from .importing import import_
from .options import FILE, gene_sets, input_files, plan_options
from .output import check_file, out_option, write_file
from .project import project
from .reporting import methods, report
from .saved import models_named, open_corrected, write_tables
from .simulate import simulate
from .tables import describe, read
from .users import users


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        # Redirected output on Windows is otherwise in a code page that lacks most characters.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            words = filter(None, [error.strerror or error, error.filename])
            raise click.ClickException(": ".join(map(str, words))) from None
        except MemoryError:
            raise click.ClickException(
                "The memory ran out. Keep fewer features or samples, lower the largest K, or run "
                "this with more memory."
            ) from None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(package_name="alto-dashboard")
def main() -> None:
    """Fit topic models at many K, align them, and browse how topics split."""


main.add_command(decompose)
main.add_command(fit)
main.add_command(import_)
main.add_command(methods)
main.add_command(project)
main.add_command(report)
main.add_command(simulate)
main.add_command(users)


@main.command()
@click.option("--host", help="Address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(1, 65535), help="[default: 8050]")
@click.option("--data-dir", help="Where analyses are kept.  [default: your user data folder]")
@click.option(
    "--demo", is_flag=True, default=None, help="A public, read-only gallery of the examples."
)
def serve(**settings: Any) -> None:
    """Serve the dashboard."""
    from ..factory import create_app
    from ..server import serving
    from ..server.settings import Settings

    serving.serve(create_app(Settings.load(**settings)))


@main.command()
@click.option("--data-dir", help="The folder that the dashboard uses, shared with this machine.")
def worker(**settings: Any) -> None:
    """Fit models for a dashboard that has ALTO_REDIS_URL set."""
    from ..factory import create_app
    from ..server.settings import Settings

    if not (loaded := Settings.load(**settings)).redis_url:
        raise InputError("Set ALTO_REDIS_URL. Without it, the dashboard needs no separate worker.")
    create_app(loaded).server.extensions["alto"]["manager"].serve()


@main.command()
@input_files
@plan_options(Step.READING, Step.PREPARATION, Step.COLUMNS)
def inspect(**options: Any) -> None:
    """Say how FILES are read, and what any filters leave."""
    from alto_core.analysis.analysis import Analysis
    from alto_core.analysis.columns import with_columns
    from alto_core.tables.prepare import prepare
    from alto_core.tables.selections import with_selections
    from alto_core.tables.table import Reading

    table, plan = read(options)
    reading = table.reading or Reading("Table")
    click.echo(f"{reading.format}, with samples in {reading.samples_in}")
    for name, role in reading.roles:
        click.echo(f"  {name}: {role}")
    typed = with_columns(table, plan)
    describe("Read", typed, typed.notes)
    click.echo(f"Samples: {_first_few(table.samples)}")
    click.echo(f"Features: {_first_few(table.labels)}")
    if table.metadata is not None:
        click.echo(f"Metadata: {', '.join(table.metadata.columns)}")
        describe_columns(typed)
        describe_roles(Analysis(typed, plan))
    if table.taxonomy is not None:
        click.echo(f"Taxonomy: {', '.join(table.taxonomy.columns)}")
    table = with_selections(table, plan.selections)
    prepared = prepare(table, plan.preparation)
    if prepared is not table:
        describe("Prepared", prepared, prepared.notes[len(table.notes) :])


@main.command()
@click.argument("file", type=FILE)
@out_option("The folder to write to, or an .h5ad file for Scanpy.")
@click.option("--model", metavar="NAME", help="The model for an .h5ad file, such as K7 or 7.")
@plan_options(Step.COLUMNS, Step.RESULTS, show_defaults=False)
@gene_sets
def export(file: Path, out: Path, model: str | None, **options: Any) -> None:
    """Write the models and every other result of a .alto FILE as CSV.

    An --out that ends in .h5ad gets the fitted counts and one model's topics, as AnnData.

    FILE supplies every option that you leave out, and is not changed.
    """
    from alto_core.analysis.annotated import write_h5ad
    from alto_core.analysis.findings import result_tables

    analysis = open_corrected(file, options)
    if out.suffix.lower() == ".h5ad":
        check_file(out, ".h5ad")
        (name,) = models_named(analysis, model, only_one=True)
        write_file(out, lambda written: write_h5ad(analysis, name, written))
        click.echo(f"Saved {out}, with the topics of {name}.")
        return
    if model:
        raise InputError("--model is for an .h5ad file. A folder gets every model.")
    write_tables(out, analysis, result_tables(analysis), is_complete=True)
    click.echo(f"Wrote the tables of {len(analysis.models)} models to {out}.")


def _first_few(names: Any) -> str:
    return ", ".join([*names[:4], "…"] if len(names) > 4 else names)
