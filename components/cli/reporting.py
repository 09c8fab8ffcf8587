"""`alto report` and `alto methods`."""

from pathlib import Path
from typing import Any

import click

from alto_core.errors import InputError
from alto_core.options import Step

from .options import FILE, gene_sets, plan_options
from .output import check_file, out_option, write_file
from .saved import models_named, open_corrected

# The role of each attached table, by the name that --include gives it.
_ATTACHED = {
    "references": "reference",
    "gene-sets": "sets",
    "new-samples": "new",
    "second-study": "second",
}
_model = click.option("--model", metavar="NAME", help="Such as K7 or 7.  [default: the suggested]")


@click.command()
@click.argument("file", type=FILE)
@out_option("[default: FILE, as .html]", required=False, dir_okay=False)
@_model
@click.option("--neutral-ids", is_flag=True, help="Replace sample and subject IDs.")
@click.option(
    "--include",
    type=click.Choice(list(_ATTACHED)),
    multiple=True,
    help="An attached table whose results to show.  [default: none]",
)
@plan_options(Step.COLUMNS, Step.RESULTS, show_defaults=False)
@gene_sets
def report(
    file: Path,
    out: Path | None,
    model: str | None,
    neutral_ids: bool,
    include: tuple[str, ...],
    **options: Any,
) -> None:
    """Write a .alto FILE as one interactive HTML page that works offline.

    It opens at --model. The command lists what the page's readers get, and what they do not.

    FILE supplies every option that you leave out, and is not changed.
    """
    from alto_core.analysis.exposure import exposed

    from .. import disclosure
    from .. import report as page
    from ..screen.scene import Scene

    check_file(out := out or file.with_suffix(".html"), ".html")
    analysis = open_corrected(file, options)
    if absent := [name for name in include if _ATTACHED[name] not in analysis.attached]:
        raise InputError(f"{file.name} has no {absent[0].replace('-', ' ')} to include.")
    on = {_ATTACHED[name] for name in (*include, *(["gene-sets"] if options["gene_sets"] else []))}
    on |= {disclosure.NEUTRAL} if neutral_ids else set()
    query = {"model": models_named(analysis, model, only_one=True)[0]} if model else {}
    text = page.report(Scene(exposed(analysis, on, neutral_ids=neutral_ids), query))
    write_file(out, lambda written: written.write(text.encode()))
    lists = disclosure.report_lines(analysis, on)
    for title, lines in zip(("Its readers get:", "They do not get:"), lists, strict=True):
        click.echo("\n  ".join([title, *lines]))
    if left := [name for name, role in _ATTACHED.items() if role in analysis.attached.keys() - on]:
        click.echo(f"To show attached tables, add --include {' --include '.join(left)}.")
    click.echo(f"Saved {out}.")


@click.command()
@click.argument("file", type=FILE)
@_model
@plan_options(Step.COLUMNS, Step.RESULTS, show_defaults=False)
@gene_sets
def methods(file: Path, model: str | None, **options: Any) -> None:
    """Print the methods text of a .alto FILE, and the command that replays it.

    FILE supplies every option that you leave out, and is not changed.
    """
    import sys
    from contextlib import redirect_stdout

    from alto_core.analysis.findings import methods_text
    from alto_core.analysis.replay import replay_caveat, replay_command
    from alto_core.analysis.tasks import crossvalidation

    from ..screen.scene import Scene

    # What is said about the file must not end up in the text, if that is redirected.
    with redirect_stdout(sys.stderr):
        analysis = open_corrected(file, options)
    query = {"model": models_named(analysis, model, only_one=True)[0]} if model else {}
    crossvalidation.held_out(analysis)
    text = methods_text(analysis, Scene(analysis, query).model.name)
    click.echo("\n\n".join(filter(None, [text, replay_command(analysis), replay_caveat(analysis)])))
