"""The `alto` command. Heavy imports wait until a command runs, so that `--help` is instant."""

import io
import re
import sys
from pathlib import Path
from typing import Any

import click

from alto_core.alignment.settings import METHODS
from alto_core.errors import InputError
from alto_core.models.settings import DEFAULT_MAX_K, LOSSES, MAX_K, MODELS, UNUSED, FitSettings

from .columns import describe_columns, describe_roles
from .fitting import fit_models, suggest
from .importing import import_
from .project import project
from .saved import check_overwrite, describe_reuse, with_saved_settings
from .simulate import simulate
from .tables import (
    FILE,
    checked_ending,
    column_options,
    describe,
    preparing_options,
    read,
    reading_options,
    saving_options,
    taken,
)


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
            raise click.ClickException(f"{error.strerror}: {error.filename}") from None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(package_name="alto-dashboard")
def main() -> None:
    """Fit topic models at many K, align them, and browse how topics split."""


main.add_command(import_)
main.add_command(project)
main.add_command(simulate)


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
@reading_options
@column_options
@preparing_options
def inspect(**options: Any) -> None:
    """Say how FILES are read, and what any filters leave."""
    from alto_core.analysis.analysis import Analysis
    from alto_core.analysis.columns import with_columns
    from alto_core.tables.prepare import prepare
    from alto_core.tables.table import Reading

    table, plan = read(options)
    reading = table.reading or Reading("Table")
    click.echo(f"{reading.format}, with samples in {reading.samples_in}")
    for name, role in reading.roles:
        click.echo(f"  {name}: {role}")
    typed = with_columns(table, plan)
    describe("Read", typed, typed.notes)
    click.echo(f"Samples: {', '.join(table.samples[:4])}{', …' * (len(table.samples) > 4)}")
    click.echo(f"Features: {', '.join(table.labels[:4])}{', …' * (len(table.features) > 4)}")
    if table.metadata is not None:
        click.echo(f"Metadata: {', '.join(table.metadata.columns)}")
        describe_columns(typed)
        describe_roles(Analysis(typed, plan))
    if table.taxonomy is not None:
        click.echo(f"Taxonomy: {', '.join(table.taxonomy.columns)}")
    prepared = prepare(table, plan.preparation)
    if prepared is not table:
        describe("Prepared", prepared, prepared.notes[len(table.notes) :])


@main.command()
@reading_options
@column_options
@preparing_options
@click.option(
    "--k",
    "ks",
    metavar="RANGE",
    help=f"Such as 1-18 or 2,4,8-10.  [default: 1-{DEFAULT_MAX_K}, or further if needed]",
)
@saving_options
@click.option(
    "--model", type=click.Choice(MODELS), default=FitSettings.model, help="NMF takes fractions too."
)
@click.option(
    "--loss", type=click.Choice(LOSSES), default=FitSettings.loss, help="What NMF minimises."
)
@click.option("--gamma-prior", default=FitSettings.gamma_prior, help="LDA's prior on memberships.")
@click.option("--beta-prior", default=FitSettings.beta_prior, help="LDA's prior on topics.")
@click.option(
    "--starts", type=int, help="Random starts for each K.  [default: as many as are needed]"
)
@click.option("--seed", default=FitSettings.seed)
@click.option("--refit", is_flag=True, help="Take only the table from a .alto, and fit every K.")
def fit(out: Path, name: str | None, refit: bool, **options: Any) -> None:
    """Fit a model for each K to the table in FILES, and save the analysis.

    Without --k, it also scores each K on held-out samples and suggests one.

    A .alto file supplies every option that you leave out. Its models and their names are kept,
    unless you change the filters or the fit settings.
    """
    from dataclasses import replace

    from alto_core.analysis.analysis import Analysis
    from alto_core.analysis.archive import open_analysis, save_analysis
    from alto_core.analysis.plan import Plan
    from alto_core.analysis.reuse import carry_over

    first, typed = options["files"][0], options
    saved = open_analysis(first) if first.suffix.lower() == ".alto" else None
    if saved and not refit:
        options = with_saved_settings(options, saved)
    for unused in UNUSED[model := options["model"]]:
        if typed[unused] != getattr(FitSettings, unused):
            flag = f"--{unused.replace('_', '-')}"
            raise InputError(f"{flag} does not apply to {model.upper()}. Drop it, or set --model.")
    numbers = _parse_ks(options["ks"]) if options["ks"] else ()
    checked_ending(out, ".alto")
    table, plan = read(options, saved)
    # A range that comes from a saved file stays as that file has it: set, or open.
    ranged = saved.plan if saved and numbers and not typed["ks"] else Plan(open_range=not numbers)
    plan = replace(
        plan,
        name=name or plan.name,
        ks=numbers,
        open_range=ranged.open_range,
        extended_from=ranged.extended_from,
        method=options["method"],
        fit=taken(FitSettings, options),
    )
    analysis = Analysis.create(table, plan)
    if saved:
        analysis = analysis if refit else carry_over(saved, analysis)
        check_overwrite(saved, analysis, first, out)
        describe_reuse(saved, analysis)
    if not analysis.results:  # No model was kept, so this run has extended nothing yet.
        analysis = replace(analysis, plan=replace(analysis.plan, extended_from=Plan.extended_from))
    describe("Fitting", analysis.table, analysis.table.notes)
    describe_roles(analysis)
    fit_models(analysis)
    if not typed["ks"]:
        analysis = suggest(analysis)
    save_analysis(analysis, out)
    click.echo(f"Saved {out}. Drop it on the dashboard (alto serve) to browse it.")


@main.command()
@click.argument("file", type=FILE)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to.",
)
@click.option("--method", type=click.Choice(METHODS), help="[default: the analysis's own]")
def export(file: Path, out: Path, method: str | None) -> None:
    """Write the models, weights, tests and scores of a .alto FILE as CSV."""
    from alto_core.analysis.archive import open_analysis
    from alto_core.analysis.export import csv_bytes, result_tables

    analysis = open_analysis(file)
    out.mkdir(parents=True, exist_ok=True)
    for name, frame in result_tables(analysis, method):
        (out / name).write_bytes(csv_bytes(frame))
    click.echo(f"Wrote the tables of {len(analysis.models)} models to {out}.")


@main.command()
@click.argument("file", type=FILE)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="[default: FILE, as .html]"
)
def report(file: Path, out: Path | None) -> None:
    """Write a .alto FILE as one interactive HTML page that works offline."""
    from alto_core.analysis.archive import open_analysis

    from .. import report as page
    from ..screen.scene import Scene

    out = checked_ending(out or file.with_suffix(".html"), ".html")
    out.write_text(page.report(Scene(open_analysis(file), {})), encoding="utf-8")
    click.echo(f"Saved {out}.")


def _parse_ks(text: str) -> tuple[int, ...]:
    ks: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d+)\s*(?:[-:–]\s*(\d+)\s*)?", part)
        if not match or not (span := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise InputError(f"--k takes a rising range such as 1-18 or 2,4,8-10, not {text!r}.")
        ks += span[: MAX_K + 1]
    return tuple(ks)
